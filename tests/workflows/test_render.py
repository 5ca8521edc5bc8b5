import shutil
from contextlib import closing

import av
import cv2
import numpy as np
import pytest
from PIL import Image

from tests.media.making import card, circle, lost, make_result, make_video, number_on, seen
from tracker import TrackerError, open_result, render_result, track_video
from tracker.cli import main
from tracker.media.images import list_images, read_image
from tracker.media.video import open_video
from tracker.render.effects import SETTINGS, Effect
from tracker.results import Keyframe, Subject
from tracker.tracking import State
from tracker.workflows.report.preview import EffectPreview

SIZE = (320, 160)
Y, X = np.mgrid[: SIZE[1], : SIZE[0]] + 0.5
CHECKS = np.dstack([np.uint8((X // 2 + Y // 2) % 2 * 200 + 25)] * 3)


def place(frame):
    return 50 + 6 * frame, 80


def disc(frame, radius=20, **fields):
    return seen(circle(*place(frame), radius), size=SIZE, **fields)


def distance(frame):
    return np.hypot(X - place(frame)[0], Y - place(frame)[1])


def detail(rgb):
    """Where the fine checks can still be seen."""
    signed = (rgb[..., 1] - 125.0) * np.sign(CHECKS[..., 1] - 125.0)
    return cv2.blur(signed, (4, 4)) > 25


@pytest.fixture
def checks(tmp_path):
    return make_video(tmp_path / "in.mp4", [CHECKS] * 30, options={"crf": "5"})


def rendered(result, effect, **options):
    report = render_result(result, result.parent / "out", effect, overwrite=True, **options)
    return [read_image(file, alpha=effect == "cutout") for file in list_images(report.path)], report


@pytest.mark.parametrize("effect", ["blur", "pixelate"])
def test_hiding_covers_the_box_and_bridges_a_gap(checks, effect):
    frames = {i: [lost(size=SIZE) if 10 <= i < 20 else disc(i)] for i in range(30)}
    pictures, report = rendered(make_result(checks, frames), effect)
    for frame, picture in enumerate(pictures):
        x, y = place(frame)
        assert not detail(picture)[y - 20 : y + 20, x - 20 : x + 20].any()
    assert detail(pictures[0])[distance(0) > 65].all()
    assert not detail(pictures[10])[80, place(9)[0] : place(20)[0]].any()
    hidden = [(~detail(picture)).sum() for picture in pictures]
    assert hidden[4] < hidden[5] < hidden[14] > hidden[24] > hidden[25]
    assert report.doubtful == {1: [(5, 24)]}  # with a fifth of a second either side
    assert "5-24" in report.notes[0]


def test_hiding_distrusts_a_partial_or_doubtful_outline(checks):
    frames = {i: [disc(i)] for i in range(30)}
    frames[3] = [seen(circle(place(3)[0] - 14, 80, 5), size=SIZE)]
    frames[12] = [seen(circle(250, 30, 20), size=SIZE, confidence=0.1)]
    frames[20] = [seen(circle(place(20)[0], 66, 5), size=SIZE, state=State.OCCLUDED)]
    pictures, report = rendered(make_result(checks, frames), "blur")
    assert not any(detail(pictures[i])[distance(i) < 22].any() for i in (3, 12, 20))
    assert report.doubtful == {1: [(7, 25)]}


def test_an_object_that_stays_lost_is_covered_until_it_is_absent(checks):
    frames = {i: [disc(i)] if i < 9 else [lost(size=SIZE)] if i < 25 else [] for i in range(30)}
    pictures, report = rendered(make_result(checks, frames), "blur")
    assert not detail(pictures[16]).any()
    assert detail(pictures[25]).all()
    assert "whole picture is hidden in frames 9-24" in report.notes[1]
    assert "absent" in report.notes[2]


def test_hiding_keeps_to_the_box_that_was_drawn(checks):
    drawn = Keyframe(0, 1, box=(30, 50, 40, 60))
    frames = {i: [seen(circle(50, 92, 17), size=SIZE)] for i in range(3)}  # the lower half of it
    pictures, _ = rendered(make_result(checks, frames, keyframes=[drawn]), "blur")
    assert not detail(pictures[2])[50:110, 30:70].any()


def test_an_object_never_found_cannot_be_hidden(checks):
    with pytest.raises(TrackerError, match="never found"):
        rendered(make_result(checks, {0: [lost(size=SIZE)]}), "blur")


@pytest.mark.parametrize("effect", ["blur", "pixelate"])
def test_strength_follows_the_objects_size(tmp_path, effect):
    for radius in (16, 64):  # stripes a sixth of the object wide, about the size of eyes
        stripes = np.uint8(125 + 100 * np.sin(X * 3 * np.pi / radius))
        video = make_video(tmp_path / "in.mp4", [np.dstack([stripes] * 3)])
        (picture,), _ = rendered(make_result(video, {0: [disc(18, radius)]}), effect)
        assert picture[distance(18) < radius].std() < 0.35 * stripes.std()


def test_skipped_frames_are_hidden_and_untracked_ones_left_out(checks):
    result = make_result(checks, {i: [disc(i)] for i in range(4, 25, 5)}, first=4, last=24, step=5)
    pictures, report = rendered(result, "pixelate")
    assert len(pictures) == 21
    assert not any(detail(p)[distance(i) < 22].any() for i, p in enumerate(pictures, 4))
    assert "4 to 24" in report.notes[-1]
    mattes, _ = rendered(result, "matte", feather=0)
    assert all(
        ((m[..., 0] > 127) != (distance(i) < 20)).sum() < 20 for i, m in enumerate(mattes, 4)
    )


@pytest.mark.parametrize(("grow", "feather"), [(0, 0), (5, 0), (-4.5, 2), (30, 14)])
def test_the_matte_grows_and_feathers(checks, grow, feather):
    result = make_result(checks, {10: [disc(10)]})
    alpha = rendered(result, "matte", grow=grow, feather=feather)[0][0][..., 0] / 255
    assert np.sqrt(alpha.sum() / np.pi) == pytest.approx(20 + grow, abs=0.3)
    assert [np.average(v, weights=alpha) for v in (X, Y)] == pytest.approx(place(10), abs=0.3)
    band = ((alpha > 0.16) & (alpha < 0.84)).sum() / (2 * np.pi * (20 + grow))
    assert band == pytest.approx(max(feather, 0.6), rel=0.3)


def test_the_matte_stays_solid_at_the_pictures_edge(checks):
    cut = seen(np.clip(circle(0, 80, 40), 0, SIZE), size=SIZE)
    (matte,), _ = rendered(make_result(checks, {0: [cut]}), "matte", grow=-4, feather=4)
    assert matte[70:90, 0].min() == 255


def test_cutouts_carry_alpha_and_nothing_of_the_background(checks):
    result = make_result(checks, {0: [disc(0)]})
    render_result(result, movie := checks.with_name("out.mov"), "cutout")
    with av.open(str(movie)) as file:
        assert file.streams.video[0].profile == "4444"
        from_movie = next(file.decode()).to_ndarray(format="rgba")
    for rgba in (from_movie, rendered(result, "cutout")[0][0]):
        inside = distance(0) < 17
        assert rgba[inside, 3].min() == 255
        assert abs(rgba[inside, :3].astype(int) - CHECKS[inside]).mean() < 3
        assert rgba[distance(0) > 32].max() <= 2


def test_the_background_is_blurred_without_a_halo(tmp_path):
    picture = np.where(distance(0)[..., None] < 20, np.uint8((255, 0, 0)), CHECKS)
    result = make_result(make_video(tmp_path / "in.mp4", [picture]), {0: [disc(0)]})
    (shown,), _ = rendered(result, "blur-background", strength=3)
    assert shown[distance(0) < 15].mean(axis=0) == pytest.approx((255, 0, 0), abs=6)
    assert abs(shown[distance(0) > 24] - 125.0).max() < 20


def test_a_stepped_result_is_tracked_in_every_frame_before_it_is_hidden(tmp_path):
    heights = [110 - round(70 * abs(np.sin(i * np.pi / 20))) for i in range(24)]
    discs = [np.hypot(X - 60 - 4 * i, Y - y) < 20 for i, y in enumerate(heights)]
    pictures = [
        np.where(inside[..., None], CHECKS // (1, 2, 9), 60).astype("u1") for inside in discs
    ]
    video, result = make_video(tmp_path / "in.mp4", pictures), tmp_path / "run.jsonl"
    track_video(video, mask=discs[0], step=20, quality="fast", result=result).finish()
    shown, report = rendered(result, "blur")
    for picture, inside in zip(shown, discs, strict=True):
        assert np.abs(np.diff(picture[..., 0].astype(int)))[inside[:, 1:]].max() < 20
    assert "every frame was tracked first" in report.notes[0]


def test_the_full_length_is_written_safely(checks):
    result = make_result(checks, {i: [disc(i)] for i in range(10, 20)}, first=10, last=19)
    pictures, report = rendered(result, "blur", full_length=True)
    assert len(pictures) == 30
    assert not any(detail(pictures[i]).any() for i in (0, 29))
    assert report.doubtful == {1: [(0, 9), (20, 29)]}
    mattes, _ = rendered(result, "matte", full_length=True)
    assert [matte.any() for matte in mattes] == [10 <= i < 20 for i in range(30)]
    plain, report = rendered(result, None, full_length=True, last=12)
    assert len(plain) == 13
    assert detail(plain[0]).all()
    assert report.notes == []


@pytest.mark.parametrize("kind", ["colour", "picture", "video"])
def test_the_background_is_replaced(checks, kind):
    result = make_result(checks, {i: [disc(i)] for i in range(4, 12)})
    wide = np.full((50, 300, 3), (0, 0, 255), np.uint8)
    wide[:, 100:200] = 0, 128, 0  # only the middle shows, since it is not stretched
    Image.fromarray(wide).save(still := checks.with_name("behind.png"))
    film = make_video(checks.with_name("behind.mp4"), 3)
    background = {"colour": "green", "picture": still, "video": str(film)}[kind]
    pictures, _ = rendered(result, None, background=background)
    assert detail(pictures[0])[distance(4) < 12].all()
    if kind == "video":
        assert [number_on(picture) for picture in pictures] == [0, 1, 2, 0, 1, 2, 0, 1]
    else:
        assert abs(pictures[0][distance(4) > 35] - np.array([0, 128, 0])).mean() < 2


def test_a_background_is_never_written_over(checks):
    film = make_video(checks.with_name("behind.mp4"), 3)
    with pytest.raises(TrackerError, match="also an input"):
        render_result(make_result(checks, {0: [disc(0)]}), film, background=film, overwrite=True)


@pytest.mark.parametrize("effect", SETTINGS)
def test_a_preview_is_the_frame_that_is_written(checks, effect):
    frames = {i: [disc(i), seen(circle(280, 40, 15), object=2, size=SIZE)] for i in (0, 2, 4)}
    result = make_result(checks, frames, [Subject(1), Subject(2)], step=2)
    pictures, report = rendered(result, effect, objects=[1])
    with closing(
        EffectPreview(open_result(result), open_video(checks), Effect(effect), [1])
    ) as one:
        for frame in (3, 0, 4):
            assert (np.atleast_3d(one.picture(frame)) == pictures[frame]).all()
        assert one.doubtful == report.doubtful


def test_the_crop_is_steady_though_the_outline_shakes(tmp_path):
    spots = [np.dstack([np.uint8(255 * (distance(i) < 8))] * 3) for i in range(30)]
    frames = {
        i: [seen(circle(*place(i), 20) + (0, 3 * (-1) ** i * (0 < i < 29)), size=SIZE)]
        for i in range(30)
    }
    frames[15] = [lost(size=SIZE)]
    result = make_result(make_video(tmp_path / "in.mp4", spots), frames)
    for size in (None, "64x48"):
        pictures, _ = rendered(result, "crop", size=size)
        height, width = pictures[0].shape[:2]
        assert (width, height) == (64, 48) if size else 40 < width < 70
        for picture in pictures:
            rows, columns = np.nonzero(picture[..., 0] > 127)
            assert (columns.mean() + 0.5, rows.mean() + 0.5) == pytest.approx(
                (width / 2, height / 2), abs=0.7
            )


@pytest.fixture
def cards(tmp_path):
    video = make_video(tmp_path / "in.mp4", 20, sound="aac")
    frames = {i: [lost() if i == 9 else seen(circle(100 + i, 40, 15))] for i in range(20)}
    return make_result(video, frames, [Subject(1, "_$\\bad{$")])


def test_the_command_restyles_a_span(cards, capsys):
    path = cards.with_name("out.mp4")
    with pytest.raises(SystemExit) as ended:
        main(["render", str(cards), "-o", str(path), "--overlay", "outline", "--colour", "#00ff00",
              "--line-width", "6", "--from", "0.2s", "--to", "14", "--crf", "12"])  # fmt: skip
    assert not ended.value.code
    assert "10 frames" in capsys.readouterr().err
    shown = [frame.rgb() for frame in open_video(path).frames()]
    assert [number_on(picture) for picture in shown] == list(range(5, 15))
    assert shown[0][40, 120].tolist() == pytest.approx((0, 255, 0), abs=20)
    assert abs(shown[0].astype(int) - card(5))[:, :80].mean() < 3


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"effect": "sepia"}, "no effect"),
        ({"effect": "cutout"}, "transparency"),
        ({"effect": "crop", "grow": 2}, "does nothing"),
        ({"effect": "crop", "size": "999x10"}, "larger than"),
        ({"effect": "matte", "feather": float("nan")}, "out of range"),
        ({"background": "no such.jpg"}, "neither a colour nor a file"),
        ({"effect": "blur", "background": "red"}, "does nothing"),
        ({"grow": 2}, "needs an --effect"),
        ({"first": 9, "last": 3}, "no tracked frame"),
        ({"last": "9s"}, "outside"),
    ],
)
def test_bad_requests_write_nothing(cards, options, cause):
    with pytest.raises(TrackerError, match=cause):
        render_result(cards, cards.with_name("out.mp4"), **options)
    assert len(list(cards.parent.iterdir())) == 2


def test_a_moved_or_changed_video_is_noticed(cards):
    video, output = cards.with_name("in.mp4"), cards.with_name("out.mp4")
    shutil.move(video, moved := cards.with_name("moved.mp4"))
    with pytest.raises(TrackerError, match=r"moved.*--video"):
        render_result(cards, output)
    assert render_result(cards, output, video=moved).notes == []
    others = {
        "160x96": {"pictures": [card(0, (80, 48))]},
        "ends before": {"pictures": 5},
        "was tracked at": {"pictures": 20, "times": np.arange(20) / 10},
    }
    for cause, settings in others.items():
        make_video(video, **settings)
        with pytest.raises(TrackerError, match=r"changed.*--video"):
            render_result(cards, output, overwrite=True)
        with pytest.raises(TrackerError, match=cause):
            render_result(cards, output, video=video, overwrite=True)
