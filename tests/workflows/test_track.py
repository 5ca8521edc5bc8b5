import errno
import json
from functools import partial
from itertools import islice, pairwise

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image

from scripts.make_clips import save_video
from tests.footage import ONE, SIZE, TWO, overlap, rows_of
from tracker.errors import TrackerError
from tracker.media.video import open_video
from tracker.results import Keyframe, ResultWriter, open_result
from tracker.results.masks import save_labels
from tracker.shapes import trace
from tracker.tracking import Start
from tracker.workflows.track import starts, video

track_video = partial(video.track_video, quality="fast")


@pytest.fixture(scope="module")
def one(tmp_path_factory):
    return save_video(ONE, tmp_path_factory.mktemp("video") / "one.mp4")


@pytest.fixture(scope="module")
def two(tmp_path_factory):
    return save_video(TWO, tmp_path_factory.mktemp("video") / "two.mp4")


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def assert_follows(frames, scene, indices, least=0.85):
    frames = list(frames)
    assert [results.frame for results in frames] == list(indices)
    for results in frames:
        for result in results:
            assert overlap(result.mask(), scene.mask(results.frame, result.object)) > least


def keyframes_file(folder, *objects):
    (folder / "k.json").write_text(json.dumps({"version": 1, "objects": objects}))
    return folder / "k.json"


def drawn(frame, scene=ONE, object=1):
    return {"frame": frame, "outline": scene.outline(frame, object)[::8].round(2).tolist()}


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_every_output_tells_the_same_true_story(one, tmp_path):
    summary = track_video(one, mask=ONE.mask(0), output="o.mp4", csv="o.csv", masks="m").finish()
    result = open_result("o.jsonl")
    assert summary.complete and summary.frames == 24 and result.complete
    assert_follows(result, ONE, range(24))
    assert (result[0][0].mask() == ONE.mask(0)).all()
    assert (np.asarray(Image.open("m/00000.png")) == ONE.labels(0)).all()
    assert overlap(np.asarray(Image.open("m/00023.png")) == 1, result[23][0].mask()) > 0.995
    rows = rows_of(tmp_path / "o.csv")
    assert [float(row["time"]) for row in rows] == pytest.approx(np.arange(24) / 25)
    assert np.mean([float(row["vx_px_per_s"]) for row in rows[1:]]) == pytest.approx(100, rel=0.05)
    assert (open_video("o.mp4").count(), open_video("o.mp4").size) == (24, SIZE)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["m", "o.csv", "o.jsonl", "o.mp4"]


def test_the_same_input_gives_the_same_output_and_nothing_unasked_is_written(one, tmp_path):
    a, b = ([r[0].curves.points for r in track_video(one, mask=ONE.mask(9), at=9)] for _ in "ab")
    assert all(map(np.array_equal, a, b)) and not contents(tmp_path)


def test_a_start_in_the_middle_is_tracked_both_ways(one, tmp_path):
    assert_follows(track_video(one, mask=ONE.mask(10), at="0.4s", result="r"), ONE, range(24))
    lines = [json.loads(line) for line in (tmp_path / "r").read_text().splitlines()]
    assert [line["frame"] for line in lines[1:-1]] == list(range(24))


def test_from_to_and_step(one):
    run = track_video(one, mask=ONE.mask(9), at=9, first=2, last=15, step=2, output="o.mp4")
    assert_follows(run, ONE, range(3, 16, 2))
    assert [frame.time for frame in open_video("o.mp4").frames()] == pytest.approx(
        np.arange(7) * 0.08
    )


def test_a_folder_of_images_is_measured_per_frame(tmp_path):
    (tmp_path / "frames").mkdir()
    for i in range(11):
        Image.fromarray(ONE.frame(i)).save(tmp_path / f"frames/f{i}.png", compress_level=0)
    assert_follows(track_video("frames", mask=ONE.mask(0), csv="frames/o.csv"), ONE, range(11))
    assert float(rows_of(tmp_path / "frames/o.csv")[5]["vx_px_per_frame"]) == pytest.approx(
        4, abs=1
    )
    assert open_result("frames/o.jsonl").video() == tmp_path / "frames"


def test_a_mask_keeps_its_ids_and_other_starts_take_free_ones(two):
    starts = [Start(outline=TWO.outline(0, 1), exact=True), Start(mask=TWO.mask(0, 2) * 2)]
    frames = list(track_video(two, starts, names=["blue", "green"], labels=["blob"]))
    assert_follows(frames, TWO, range(24), 0.8)
    assert [(r.object, r.name, r.label) for r in frames[-1]] == [
        (1, "blue", "blob"),
        (2, "green", "blob"),
    ]


@pytest.mark.parametrize("smooth", [0, 1.5])
def test_the_track_passes_exactly_through_each_keyframe(one, tmp_path, smooth):
    (tmp_path / "keys").mkdir()
    for frame in (3, 12, 21):
        save_labels(ONE.labels(frame), tmp_path / f"keys/mask_{frame}.png")
    frames = list(track_video(one, keyframes="keys", smooth=smooth))
    assert_follows(frames, ONE, range(24))
    assert all((frames[frame][0].mask() == ONE.mask(frame)).all() for frame in (3, 12, 21))


def test_a_later_keyframe_corrects_the_frames_before_it(two, tmp_path):
    path = keyframes_file(tmp_path, {"keyframes": [drawn(0, TWO, 1), drawn(23, TWO, 2)]})
    frames = list(track_video(two, keyframes=path))
    assert overlap(frames[3][0].mask(), TWO.mask(3, 1)) > 0.8
    assert overlap(frames[20][0].mask(), TWO.mask(20, 2)) > 0.8


def test_a_programs_keyframes_may_hold_arrays_and_a_start_may_come_alone(two):
    keyframes = [Keyframe(f, 1, TWO.outline(int(f))[::8], exact=True) for f in np.array([0, 6])]
    track_video(two, Start(mask=TWO.mask(0, 2)), keyframes=keyframes, last=6, result="r").finish()
    assert_follows(open_result("r"), TWO, range(7), least=0.8)
    assert len(open_result("r").objects) == 2


def test_keyframes_between_steps_are_visited_too(one, tmp_path):
    path = keyframes_file(tmp_path, {"keyframes": [drawn(0), drawn(5)]})
    assert_follows(track_video(one, keyframes=path, step=2, last=8), ONE, [0, 2, 4, 5, 6, 8])


def test_objects_begin_end_and_are_absent(two, tmp_path):
    away = {"frame": 6, "absent": True, "until": 9}
    path = keyframes_file(
        tmp_path,
        {"keyframes": [drawn(0, TWO), away, drawn(14, TWO), {"frame": 20, "absent": True}]},
        {"begin": 4, "end": "0.6s", "keyframes": [drawn(8, TWO, 2)]},
    )
    frames = list(track_video(two, keyframes=path, csv="o.csv"))
    assert_follows(frames, TWO, range(24), 0.8)
    assert [r.frame for r in frames if r.find(1)] == [*range(6), *range(10, 20)]
    assert [r.frame for r in frames if r.find(2)] == list(range(4, 16))
    assert len(rows_of(tmp_path / "o.csv")) == 48


def test_an_object_that_a_mask_lacks_is_absent_there(two, tmp_path):
    (tmp_path / "keys").mkdir()
    for frame, hidden in ((0, 0), (8, 1), (16, 0), (20, 2)):
        labels = TWO.labels(frame)
        save_labels(labels * (labels != hidden), tmp_path / f"keys/{frame:05d}.png")
    run = track_video(two, keyframes="keys")
    missing = [(r.frame, id) for r in run for id in (1, 2) if not r.find(id)]
    assert missing == [(8, 1), (20, 2), (21, 2), (22, 2), (23, 2)]
    assert "Object 2 ends" in run.summary.notes[0]


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"frame": 24, "box": [9, 9, 30, 30]}, "no frame 24"),
        ({"frame": 4, "box": [9, 9, 30]}, "X,Y,W,H"),
        ({"frame": 4, "box": [900, 9, 30, 30]}, "240x160"),
        ({"frame": 4, "outline": [[1, 1], [5, "a"], [9, 1]]}, "outline"),
        ({"frame": 4, "mask": "gone.png"}, "gone.png"),
        ({"frame": 4, "bbox": [9, 9, 30, 30]}, "unknown field 'bbox'"),
        ({"frame": 4, "box": [9, 9, 30, 30], "absent": True}, "exactly one"),
        ({"frame": 4.5, "absent": True}, "4.5s"),
        ({"point": [9, 9]}, "missing"),
        (7, "expected"),
    ],
)
def test_a_bad_keyframe_is_named(one, tmp_path, entry, message):
    path = keyframes_file(tmp_path, {"keyframes": [drawn(0), entry]})
    with pytest.raises(TrackerError, match=rf"k\.json, objects\[0\]\.keyframes\[1\]: .*{message}"):
        track_video(one, keyframes=path)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"mask": None}, "nothing to track"),
        ({"mask": np.zeros(SIZE[::-1])}, "empty"),
        ({"mask": np.ones((10, 10))}, "shape"),
        ({"box": (5, 5, 0, 9)}, "no area"),
        ({"box": (np.nan, 5, 9, 9)}, "numbers"),
        ({"point": (500, 5)}, "240x160"),
        ({"outline": [(0, 0), (5, 5), (9, 9)]}, "covers nothing"),
        ({"at": "9s"}, "--at: 9s is outside"),
        ({"starts": (5, 5, 30, 30)}, "box="),
        ({"keyframes": [Keyframe(2, 7, box=(900, 5, 9, 9))]}, r"keyframes\[0\]: the box covers"),
        ({"at": 3, "first": 5}, "between --from and --to"),
        ({"first": 5, "last": 2}, "before"),
        ({"step": 0}, "--step"),
        ({"smooth": np.nan}, "--smooth"),
        ({"fps": 0}, "--fps"),
        ({"cues": "smell"}, "smell"),
        ({"names": ["a", "b"]}, "--name"),
        ({"output": "o.xyz"}, "mp4"),
        ({"output": "kept.mp4"}, "exists"),
        ({"csv": "kept.csv"}, r"kept\.jsonl already exists"),
        ({"csv": "no/o.csv"}, "no folder"),
        ({"csv": "o.jsonl"}, "two outputs"),
        ({"show_potential": True}, "-o"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(one, tmp_path, options, message):
    (tmp_path / "kept.mp4").write_text("mine")
    (tmp_path / "kept.jsonl").write_text("mine")
    before = contents(tmp_path)
    with pytest.raises(TrackerError, match=message):
        track_video(one, **{"mask": ONE.mask(0), "csv": "o.csv"} | options)
    assert contents(tmp_path) == before


def test_starts_are_asked_for_only_once_the_rest_is_known_to_be_good(one):
    asked = []

    def choose(video, *frames):
        asked.append(frames)
        return [Start(mask=ONE.mask(4))], 4

    with pytest.raises(TrackerError, match="no folder"):
        track_video(one, csv="no/o.csv", choose=choose)
    with pytest.raises(TrackerError, match="--at 9 is not between"):
        track_video(one, last=6, at=9, choose=choose)
    with pytest.raises(TrackerError, match="--label is given 2 time"):
        track_video(one, names="Cup", labels=["cup", "mug"], choose=choose)
    assert_follows(track_video(one, first=2, last=6, choose=choose), ONE, range(2, 7))
    track_video(one, names="Cup", labels="cup", choose=choose)
    assert asked == [(2, 6, None, None), (0, None, None, 1)]


def test_no_input_is_ever_overwritten(one, tmp_path):
    save_labels(ONE.labels(0), tmp_path / "00000.png")
    for output in ({"output": one}, {"csv": "00000.png"}, {"masks": "."}):
        with pytest.raises(TrackerError, match="input"):
            track_video(one, mask="00000.png", overwrite=True, **output)


@pytest.mark.parametrize("stop_after", [4, 20])  # on the backward pass, and on the forward one
def test_a_stopped_run_is_valid_and_resumes(one, tmp_path, stop_after):
    totals = []

    def stop(done, total):
        totals.append(total)
        if len(totals) == stop_after:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        track_video(
            one, mask=ONE.mask(12), at=12, output="o.mp4", csv="o.csv", progress=stop
        ).finish()
    stopped = open_result("o.jsonl")
    assert not stopped.complete
    assert_follows(stopped, ONE, range(9 if stop_after == 4 else 0, 13))
    assert set(totals[:stop_after]) == {13 + 24}
    shown = range(9, 13) if stop_after == 4 else range(7)
    assert [int(row["frame"]) for row in rows_of(tmp_path / "o.csv")] == list(shown)
    assert open_video("o.mp4").count() == len(shown)
    assert_follows(track_video(one, output="o.mp4", csv="o.csv", resume=True), ONE, range(24))
    assert open_result("o.jsonl").complete
    assert open_video("o.mp4").count() == len(rows_of(tmp_path / "o.csv")) == 24


def test_resuming_keeps_what_was_done_and_touches_nothing_else(one, two, tmp_path):
    options = {"mask": ONE.mask(0), "csv": "o.csv", "resume": True}
    assert len(list(islice(track_video(one, **options), 10))) == 10
    done = (tmp_path / "o.jsonl").read_bytes()
    (tmp_path / "mine.mp4").write_text("mine")
    for clip, change, message in (
        (two, {}, "another video"),
        (one, {"mask": ONE.mask(1)}, "other starts"),
        (one, {"step": 2}, "other options"),
        (one, {"output": "mine.mp4", "result": "o.jsonl"}, "exists"),
    ):
        with pytest.raises(TrackerError, match=message):
            track_video(clip, **options | change)
    assert_follows(track_video(one, **options), ONE, range(24))
    assert (tmp_path / "o.jsonl").read_bytes().startswith(done)


def test_a_full_disk_leaves_earlier_files_whole_and_the_result_readable(one, tmp_path, monkeypatch):
    options = {
        "mask": ONE.mask(0),
        "output": "o.mp4",
        "csv": "o.csv",
        "masks": "m",
        "overwrite": True,
    }
    track_video(one, **options).finish()
    before, write = contents(tmp_path), ResultWriter.write

    def fill_up(writer, results):
        if results.frame == 5:
            raise OSError(errno.ENOSPC, "No space left on device")
        write(writer, results)

    with monkeypatch.context() as patch, pytest.raises(TrackerError, match=r"o\.jsonl: no space"):
        patch.setattr(ResultWriter, "write", fill_up)
        track_video(one, **options).finish()
    assert_follows(open_result("o.jsonl"), ONE, range(5))
    after = contents(tmp_path)
    after[tmp_path / "o.jsonl"] = after.pop(tmp_path / "o.jsonl.earlier")
    assert after == before
    track_video(one, resume=True, **options).finish()
    assert contents(tmp_path).keys() == before.keys()


def test_the_potential_is_shown_below_the_picture(one):
    track_video(one, mask=ONE.mask(0), last=3, output="o.mp4", show_potential=True).finish()
    strip = open_video("o.mp4").frame(3).rgb()[SIZE[1] :]
    assert len(strip) > 30 and strip[15:].std() > 20


def drifts(frames):
    """How far each control point moves on the object from one frame to the next, and the share of
    points that live through each step."""
    places = [
        dict(zip(r.control_ids, r.control_points - ONE.outline(results.frame).mean(0), strict=True))
        for results in frames
        for r in results
    ]
    steps = [
        [np.hypot(*(b[id] - a[id])) for id in a.keys() & b.keys()] for a, b in pairwise(places)
    ]
    return max(map(np.median, steps)), min(
        len(s) / len(p) for s, p in zip(steps, places, strict=False)
    )


@pytest.mark.parametrize(
    "options",
    [
        {"mask": ONE.mask(9), "at": 9},
        {"mask": ONE.mask(0), "smooth": 1.5},
        {"keyframes": [Keyframe(f, 1, trace(ONE.mask(f)), exact=True) for f in (4, 12, 20)]},
    ],
)
def test_control_ids_go_on_through_passes_keyframes_smoothing_and_resuming(one, options):
    list(islice(track_video(one, result="r", **options), 15))
    track_video(one, result="r", resume=True).finish()
    drift, alive = drifts(open_result("r"))
    assert drift < 2.5 and alive > 0.7


def test_with_no_guide_the_default_falls_back_and_is_recorded(one, tmp_path, monkeypatch):
    monkeypatch.setenv("TRACKER_GUIDE", str(tmp_path / "nowhere"))
    notes = video.track_video(one, mask=ONE.mask(0), last=2, result="r").finish().notes
    options = open_result("r").header.options
    assert (options.quality, options.fallback) == ("fast", True)
    assert len(notes) == 1 and "--quality fast" in notes[0]
    with pytest.raises(TrackerError, match="TRACKER_GUIDE"):
        track_video(one, mask=ONE.mask(0), quality="best")


def test_a_rough_start_is_outlined_once_for_both_passes(one, monkeypatch):
    outlined, first_outlines = [], starts.first_outlines
    monkeypatch.setattr(
        starts, "first_outlines", lambda *a: outlined.append(a) or first_outlines(*a)
    )
    run = track_video(one, point=(100, 80), exclude=(200, 20), at=10, result="r")
    assert_follows(run, ONE, range(24), 0.6)
    assert len(outlined) == 1 and open_result("r").header.keyframes[0].exclude == ((200, 20),)


def test_the_files_own_pixel_size_and_interval_are_used_unless_others_are_given(tmp_path):
    stack = np.stack([ONE.frame(i)[..., 2] for i in range(3)])
    metadata = {"axes": "TYX", "unit": "um", "finterval": 30}
    tifffile.imwrite("s.tif", stack, imagej=True, resolution=(2, 2), metadata=metadata)
    for name, options, unit, length, time in (
        ("own", {}, "um", 0.5, 30),
        ("given", {"scale": "2mm/px", "fps": 4}, "mm", 2, 0.25),
    ):
        track_video(
            "s.tif", mask=ONE.mask(0), csv=f"{name}.csv", output=f"{name}.mp4", **options
        ).finish()
        row = rows_of(tmp_path / f"{name}.csv")[1]
        assert float(row[f"cx_{unit}"]) == pytest.approx(length * float(row["cx"]), rel=1e-3)
        assert float(row["time"]) == time and open_video(f"{name}.mp4").frame(2).time < 1


@pytest.mark.filterwarnings("ignore:No encoder or the muxer")  # a raw stream has no index to move
def test_a_change_of_size_is_noted_stored_and_not_measured_across(tmp_path):
    parts = []
    for first, size in ((0, SIZE), (6, (480, 320))):
        frames = (cv2.resize(ONE.frame(i), size) for i in range(first, first + 6))
        parts.append(save_video(frames, tmp_path / "part.h264").read_bytes())
    (tmp_path / "both.h264").write_bytes(b"".join(parts))
    notes = track_video("both.h264", mask=ONE.mask(0), csv="o.csv").finish().notes
    assert any("480x320" in note for note in notes)
    assert [r.stored_size for r in open_result("o.jsonl")] == [None] * 6 + [(480, 320)] * 6
    speeds = [
        value
        for row in rows_of(tmp_path / "o.csv")
        for name, value in row.items()
        if name.startswith("speed")
    ]
    assert [frame for frame, speed in enumerate(speeds) if not speed] == [0, 6]
