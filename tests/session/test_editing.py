from dataclasses import replace

import numpy as np
import pytest

from scripts.make_clips import save_video
from scripts.scenes import Blob
from scripts.scenes import line as course
from tests.footage import ONE, TWO, ellipse, frame_of, overlap, tracked
from tests.spoiled import spoiled_result
from tracker import Keyframe, Result, State, TrackerError, edit_result, open_result, track_video
from tracker.media.video import open_video
from tracker.results import Header, ResultWriter, Source, Subject, codec
from tracker.results.codec import line
from tracker.shapes import trace


@pytest.fixture
def path(tmp_path):
    """Object 1 is astray in frames 9 to 13."""
    return spoiled_result(tmp_path, range(9, 14))


def fit(results, object=1):
    return overlap(results.find(object).mask(), TWO.mask(results.frame, object))


def test_a_correction_mends_its_span_and_touches_nothing_else(path):
    original, before = path.read_bytes(), list(open_result(path).records())
    with edit_result(path) as editing:
        assert editing.doubtful() == [(9, 13, 1)]
        first, last = editing.correct(11, 1, mask=TWO.labels(11))
        assert (first, last) == (9, 13)
        assert editing.unsaved and not editing.doubtful()
        saved = open_result(editing.save())
        assert not editing.unsaved
    assert saved.path.name == "r.edited.jsonl" and saved.complete and path.read_bytes() == original
    assert fit(saved[11]) == 1 and min(map(fit, saved)) > 0.8
    assert [(k.object, k.frame) for k in saved.header.keyframes] == [(1, 0), (1, 11), (2, 0)]
    for old, new in zip(before, saved.records(), strict=True):
        assert old["objects"][1] == new["objects"][1]
        assert old == new or first <= old["frame"] <= last


@pytest.mark.parametrize("marked", [12, 18])
def test_marking_a_sliver_does_not_spoil_the_frames_with_the_whole_object(tmp_path, marked):
    scene = replace(ONE, blobs=(Blob(course((30, 80), (6, 0)), 22),), length=31, pillar=(95, 145))
    clip, clear = save_video(scene, tmp_path / "clip.mp4"), [*range(6), *range(25, 31)]
    header = Header(Source.of(open_video(clip)), objects=(Subject(1),))
    with ResultWriter(tmp_path / "r", header) as writer:
        for index in range(31):
            state = State.TRACKED if index in clear else State.OCCLUDED
            writer.write(frame_of(index, replace(tracked(trace(scene.mask(index))), state=state)))
    with edit_result(tmp_path / "r") as editing:
        editing.correct(marked, 1, mask=scene.mask(marked))
        assert min(overlap(editing[i][0].mask(), scene.mask(i)) for i in clear) > 0.9


def test_a_track_shown_to_be_astray_does_not_stand_once_the_object_has_left(tmp_path):
    scene = replace(ONE, blobs=(Blob(course((170, 50), (8, 0)), 22),))
    header = Header(Source.of(open_video(save_video(scene, tmp_path / "clip.mp4"))))
    with ResultWriter(tmp_path / "r", header) as writer:
        for index in range(24):
            writer.write(frame_of(index, tracked(ellipse(30, 130))))
    with edit_result(tmp_path / "r") as editing:
        assert editing.correct(0, 1, mask=scene.mask(0)) == (0, 23)
        assert not editing[23][0].outlines


def test_it_stops_at_the_neighbouring_keyframes(tmp_path):
    path = spoiled_result(tmp_path, range(7, 16), keyframes=(0, 6, 16))
    with edit_result(path) as editing:
        assert editing.correct(14, 1, mask=TWO.mask(14)) == (7, 15)
        assert min(map(fit, editing)) > 0.8


def test_a_rough_start_snaps_and_only_tracked_frames_are_rewritten(tmp_path):
    clip = save_video(TWO, tmp_path / "clip.mp4")
    track_video(clip, mask=TWO.mask(4), first=4, last=20, step=2, result=tmp_path / "r").finish()
    with edit_result(tmp_path / "r") as editing:
        assert editing.add(10, outline=TWO.outline(10, 2)[::60]) == (4, 20)
        assert [results.frame for results in editing] == list(range(4, 21, 2))
        assert min(fit(results, 2) for results in editing) > 0.7
        with pytest.raises(TrackerError, match="has no frame 11"):
            editing.correct(11, 1, point=(94, 40))


def test_absence_removal_and_undo(path):
    with edit_result(path) as editing:
        assert editing.mark_absent(9, 1) == (9, 23)
        assert editing.correct(14, 1, mask=TWO.mask(14)) == (14, 23)
        editing.remove(2)
        saved = open_result(editing.save())
        assert [len(results) for results in saved] == [1] * 9 + [0] * 5 + [1] * 10
        assert [subject.id for subject in saved.objects] == [1] and not editing.doubtful()
        for _ in range(4):
            editing.undo()
        assert editing.unsaved and editing.doubtful() == [(9, 13, 1)] and len(editing[11]) == 2


def test_frames_and_objects_may_be_numpy_integers(path):
    with edit_result(path) as editing:
        editing.correct(editing.frames[11], np.int64(1), mask=TWO.mask(11))
        editing.mark_absent(editing.frames[20], np.int64(2))
        keyframes = open_result(editing.save()).header.keyframes
    assert [(k.object, k.frame) for k in keyframes] == [(1, 0), (1, 11), (2, 0), (2, 20)]


def test_a_cancelled_or_refused_correction_changes_nothing(path):
    def cancel(frame, result):
        raise KeyboardInterrupt

    with edit_result(path) as editing:
        with pytest.raises(KeyboardInterrupt):
            editing.correct(11, 1, mask=TWO.mask(11), watch=cancel)
        for object, box, cause in (
            (7, (9, 9, 30, 30), "no object 7"),
            (1, (900, 9, 9, 9), "covers"),
        ):
            with pytest.raises(TrackerError, match=cause):
                editing.correct(11, object, box=box)
        assert not editing.unsaved and fit(editing[11]) == 0


def test_a_save_that_fails_leaves_the_earlier_one(path, monkeypatch):
    def full(record):
        if record.get("frame") == 12:
            raise OSError(28, "No space left on device")
        return line(record)

    with edit_result(path) as editing:
        earlier = editing.save().read_bytes()
        editing.remove(2)
        monkeypatch.setattr(codec, "line", full)
        with pytest.raises(TrackerError, match="no space left"):
            editing.save()
        assert editing.unsaved and editing.saved.read_bytes() == earlier
    assert len(list(path.parent.iterdir())) == 3


def test_no_file_of_another_session_is_replaced(path):
    names = []
    for source in (path, path, path.with_name("r.edited.jsonl")):
        with edit_result(source) as editing:
            assert editing.save() == editing.save()
            names.append(editing.saved.name)
    assert names == ["r.edited.jsonl", "r.edited-2.jsonl", "r.edited-3.jsonl"]
    with pytest.raises(TrackerError, match="also an input"):
        edit_result(path, path, overwrite=True)
    with pytest.raises(TrackerError, match="already exists"):
        edit_result(path, editing.saved)


def test_a_keyframe_ends_an_absence_that_covers_it(tmp_path):
    clip = save_video(replace(TWO, length=16), tmp_path / "clip.mp4")
    shown = [Keyframe(f, 1, trace(TWO.mask(f)), exact=True) for f in (0, 14)]
    track_video(clip, keyframes=[*shown, Keyframe(4, 1, until=11)], result=tmp_path / "r").finish()
    with edit_result(tmp_path / "r") as editing:
        editing.correct(8, 1, mask=TWO.mask(8))
        assert [len(results) for results in editing] == [1] * 4 + [0] * 4 + [1] * 8


def test_absence_on_a_lost_frame_takes_only_the_lost_span(tmp_path):
    clip = save_video(TWO, tmp_path / "clip.mp4")
    mark = Keyframe(20, 1, trace(TWO.mask(20)), exact=True)
    header = Header(Source.of(open_video(clip)), objects=(Subject(1),), keyframes=(mark,))
    with ResultWriter(tmp_path / "r", header) as writer:
        for index in range(24):
            lost = Result(1, State.LOST, 0, TWO.size)
            writer.write(frame_of(index, lost if index < 6 else tracked(trace(TWO.mask(index)))))
    with edit_result(tmp_path / "r") as editing:
        assert editing.mark_absent(0, 1) == (0, 5)
        assert [len(results) for results in editing] == [0] * 6 + [1] * 18
        assert editing.mark_absent(8, 1, last=10) == (8, 10)
        editing.retrack()
        assert [results.frame for results in editing if not results] == [*range(6), 8, 9, 10]


def test_adding_and_subtracting_keep_the_rest_of_the_outline(path):
    with edit_result(path) as editing:
        whole, (x, _) = editing[3].find(1).mask(), editing[3].find(1).centroid
        editing.subtract(3, 1, box=(round(x), 0, 60, 100))
        half = whole & (np.arange(240) < round(x))
        assert overlap(editing[3].find(1).mask(), half) > 0.97
        editing.add_to(3, 1, mask=whole & ~half)
        assert overlap(editing[3].find(1).mask(), whole) > 0.97
        editing.add_to(3, 1, outline=[(150, 10), (180, 10), (180, 40), (150, 40)])
        assert editing[3].find(1).area == pytest.approx(whole.sum() + 900, rel=0.03)
        editing.exclude(3, 1, (165, 25))
        mask = editing[3].find(1).mask()
        assert not mask[25, 165] and overlap(mask & whole, whole) > 0.95
        with pytest.raises(TrackerError, match="mark it absent"):
            editing.subtract(3, 1, box=(0, 0, 240, 160))


def test_names_and_classes_reach_the_file_and_can_be_redone(path):
    with edit_result(path) as editing:
        editing.rename(1, '<b>&"\n')
        editing.relabel(1, "stone")
        editing.undo()
        assert editing[0].find(1).label == ""
        editing.redo()
        result = open_result(editing.save())[5].find(1)
    assert (result.name, result.label) == ('<b>&"', "stone")


def test_retracking_a_span_mends_it_but_leaves_approved_frames(path):
    with edit_result(path) as editing:
        editing.approve(12, 13, 1)
        assert editing.doubtful() == [(9, 11, 1)]
        before = [editing[frame].find(1).curves.points for frame in (12, 13, 16)]
        assert editing.retrack(8, 14, 1, direction="forward") == (9, 14)
        assert min(fit(editing[frame]) for frame in (9, 10, 11)) > 0.8
        for frame, points in zip((12, 13, 16), before, strict=True):
            assert np.array_equal(editing[frame].find(1).curves.points, points)
        with pytest.raises(TrackerError, match="approved"):
            editing.correct(12, 1, mask=TWO.mask(12))
        editing.approve(12, object=1, approved=False)
        assert open_result(editing.save()).objects[0].approved == ((13, 13),)


def test_frames_beyond_the_result_have_the_other_objects_lost_and_not_absent(tmp_path):
    clip, result = save_video(TWO, tmp_path / "clip.mp4"), tmp_path / "r"
    track_video(clip, mask=TWO.labels(0), last=9, result=result, quality="fast").finish()
    with edit_result(result) as editing:
        assert editing.retrack(9, 15, 1, direction="forward") == (10, 15)
        assert fit(editing[15]) > 0.8 and editing[15].find(2).state == "lost"


def test_an_output_that_appears_meanwhile_is_not_replaced(path):
    with edit_result(path, path.with_name("out.jsonl")) as editing:
        path.with_name("out.jsonl").write_text("theirs")
        with pytest.raises(TrackerError, match="already exists"):
            editing.save()
