import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.footage import SIZE, ellipse, tracked
from tracker.shapes import Curves
from tracker.tracking import Result, State
from tracker.tracking.blending import join, smoothed
from tracker.tracking.disputes import apart


@given(st.floats(0, 1), st.floats(10, 40))
def test_a_join_lies_between_its_tracks(along, radius):
    joined = join(tracked(ellipse(90, 70, 30, 30)), tracked(ellipse(90, 70, radius, radius)), along)
    radii = np.hypot(*(joined.curves.points - (90, 70)).T)
    assert min(30, radius) - 0.5 < radii.min() and radii.max() < max(30, radius) + 0.7


def test_tracks_that_agree_keep_their_outline_and_its_hole():
    ring = Curves.of([ellipse(90, 70, 40, 30).points, ellipse(90, 70, 10, 10).points[::-1]])
    joined = join(tracked(ring), tracked(ring), 0.5)
    assert sorted(joined.curves.areas) == pytest.approx(sorted(ring.areas), rel=0.005)


def test_a_part_that_one_track_shed_is_kept_except_near_that_tracks_keyframe():
    body = ellipse(60, 70)
    whole = Curves.of([body.points, ellipse(100, 70, 8, 8).points])
    pieces = [len(join(tracked(body), tracked(whole), along).curves) for along in (0.1, 0.45, 0.9)]
    assert pieces == [1, 2, 2]


def test_a_join_never_mixes_two_things_and_fills_in_for_a_lost_track():
    forward, elsewhere = tracked(ellipse(60, 70)), tracked(ellipse(150, 70))
    assert join(forward, elsewhere, 0.4) is forward and join(forward, elsewhere, 0.6) is elsewhere
    assert join(Result(1, State.LOST, 0, SIZE), elsewhere, 0.1) is elsewhere


def test_smoothing_removes_jitter_and_keeps_steady_motion():
    track = [tracked(ellipse(50 + 9 * i, 70 + (-1) ** i, *[20 + (-1) ** i] * 2)) for i in range(7)]
    result = smoothed(track, 1.5)
    assert result.centroid == pytest.approx((77, 70), abs=0.1)
    assert result.area == pytest.approx(np.pi * 400, rel=0.02)


@given(st.floats(-45, 45), st.floats(-10, 10))
def test_no_pixel_is_left_in_two_and_none_is_dropped(dx, dy):
    first, second = tracked(ellipse(100, 70, 25, 25)), tracked(ellipse(100 + dx, 70 + dy), 2)
    kept, cut = apart([first, second])
    assert kept is first and not (kept.mask() & cut.mask()).any()
    assert (cut.mask() ^ (second.mask() & ~first.mask())).sum() < 8
