import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.footage import SIZE, ellipse, tracked
from tracker.shapes import Curves
from tracker.tracking import Result, State
from tracker.tracking.blending import blend, join, smoothed
from tracker.tracking.disputes import apart


@given(st.floats(0, 1), st.floats(10, 40))
def test_circles_blend_to_the_radius_between(share, radius):
    mean = blend([ellipse(90, 70, 30, 30), ellipse(90, 70, radius, radius)], [1 - share, share])
    radii = np.hypot(*(mean.points - (90, 70)).T)
    assert np.abs(radii - (30 + share * (radius - 30))).max() < 0.5


def test_blending_an_outline_with_itself_keeps_it_and_its_hole():
    ring = Curves.of([ellipse(90, 70, 40, 30).points, ellipse(90, 70, 10, 10).points[::-1]])
    assert sorted(blend([ring, ring], [0.5, 0.5]).areas) == pytest.approx(
        sorted(ring.areas), rel=0.005
    )


def test_a_join_leans_to_the_nearer_keyframe_and_never_lands_between_two_things():
    forward, backward = tracked(ellipse(60, 70)), tracked(ellipse(64, 70))
    assert join(forward, backward, 0.25).centroid == pytest.approx((61, 70), abs=0.2)
    elsewhere = tracked(ellipse(150, 70))
    assert join(forward, elsewhere, 0.4) is forward and join(forward, elsewhere, 0.6) is elsewhere
    assert join(Result(1, State.LOST, 0, SIZE), backward, 0.1) is backward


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
