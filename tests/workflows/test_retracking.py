import numpy as np
import pytest

from scripts.make_clips import save_video
from tests.footage import TWO, ellipse, frame_of, overlap, tracked
from tracker.errors import TrackerError
from tracker.media.video import open_video
from tracker.results import Header, Keyframe, Source, Subject
from tracker.shapes import fill, trace
from tracker.workflows.track.retracking import Retracker
from tracker.workflows.track.spans import BACKWARD, BOTH, FORWARD

FRAMES = np.arange(24)
ASTRAY = ellipse(30, 135, 12, 12)


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    return open_video(save_video(TWO, tmp_path_factory.mktemp("video") / "two.mp4"))


def truth(frame, object=1):
    return trace(TWO.mask(frame, object))


def mark(frame, object=1):
    return Keyframe(frame, object, truth(frame, object), exact=True)


def result_with(astray=()):
    """The true outlines, but for object 1 in some frames."""
    return {
        f: frame_of(f, tracked(ASTRAY if f in astray else truth(f)), tracked(truth(f, 2), 2))
        for f in range(24)
    }


def retracker(video, standing, keyframes, approved=()):
    objects = (Subject(1, approved=approved), Subject(2))
    header = Header(Source.of(video), objects=objects, keyframes=tuple(keyframes))
    return Retracker(video, header, FRAMES, standing.get)


def mended(changes, standing, object=1):
    """The frames in which the object has changed; it must then be right, and the other the same."""
    new = {results.frame: results for results in changes}
    for frame, results in new.items():
        assert overlap(results.find(object).mask(), TWO.mask(frame, object)) > 0.8
        assert not standing or results.find(3 - object) is standing[frame].find(3 - object)
    return sorted(new)


def test_a_fresh_video_is_tracked_from_all_keyframes(video):
    reports = []
    changes = retracker(video, {}, [mark(6), mark(15, 2)]).retrack(
        [1, 2], 0, 23, progress=lambda *report: reports.append(report)
    )
    changes = list({results.frame: results for results in changes}.values())
    assert mended(changes, {}, 1) == mended(changes, {}, 2) == list(range(24))
    assert reports[-1] == (16 + 24, 16 + 24) and not any(results.draft for results in changes)


@pytest.mark.parametrize(
    ("first", "last", "direction"), [(7, 14, FORWARD), (8, 15, BACKWARD), (8, 14, BOTH)]
)
def test_a_span_is_tracked_from_the_outlines_that_stand(video, first, last, direction):
    standing = result_with(astray=range(8, 15))
    changes = retracker(video, standing, [mark(0)]).retrack([1], first, last, direction)
    assert mended(changes, standing) == list(range(8, 15))


def test_approved_frames_are_left_alone(video):
    standing, approved = result_with(astray=range(6, 15)), ((2, 5), (15, 17))
    marks = [mark(0), mark(9)]
    changes = retracker(video, standing, marks, approved).correct(marks[1])
    assert mended(changes, standing) == list(range(6, 15))
    changes = retracker(video, standing, marks, approved).retrack([1], 0, 23)
    assert mended(changes, standing) == [0, 1, *range(6, 15), *range(18, 24)]


def test_a_span_with_nothing_to_set_out_from_is_refused(video):
    with pytest.raises(TrackerError, match="no outline to track from in frames 5 to 9"):
        list(retracker(video, {}, [mark(0)]).retrack([1], 5, 9))


def test_a_correction_takes_nothing_from_a_smaller_neighbour(video):
    """Object 2 rides on object 1 and looks the same, so only its outline can keep them apart."""
    standing = result_with(astray=range(4, 20))
    for frame, results in standing.items():
        results[1] = tracked(ellipse(50 + 4 * frame, 30, 9, 7), 2, confidence=0.6)
    rider = standing[12][1].mask()
    horse = Keyframe(12, 1, trace(TWO.mask(12) & ~rider), exact=True)
    changes = list(retracker(video, standing, [horse]).correct(horse))
    assert len(changes) > 15
    for results in changes:
        was = standing[results.frame][1].mask()
        assert (results[1].mask() == was).all() and not (results[0].mask() & was).any()
        assert overlap(results[0].mask(), TWO.mask(results.frame) & ~was) > 0.7


def test_an_object_marked_inside_another_gets_its_pixels(video):
    standing = {f: frame_of(f, tracked(ellipse(50 + 4 * f, 50, 45, 45), 2)) for f in range(24)}
    marked = mark(12)
    changes = list(retracker(video, standing, [marked]).correct(marked))
    assert mended(changes, {}) == list(range(24))
    assert not any((results[0].mask() & results[1].mask()).any() for results in changes)


def test_a_correction_ends_with_the_mistake_that_it_mends(video):
    """The old track is true, but for a lump in frames 9 to 14; no track could improve the rest."""
    standing = result_with()
    for frame in range(9, 15):
        lump = fill(ellipse(50 + 4 * frame, 68, 12, 14), TWO.size)
        standing[frame][0] = tracked(trace(TWO.mask(frame) | lump))
    marks = [mark(0), mark(12)]
    changes = retracker(video, standing, marks).correct(marks[1])
    assert mended(changes, standing) == list(range(9, 15))
