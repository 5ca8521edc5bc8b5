import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.footage import SIZE, ellipse
from tracker import TrackerError
from tracker.session import controls, regions
from tracker.session.marks import Mark, Version
from tracker.shapes import Curves, Spline, fill

discs = st.builds(lambda x, y, r: ellipse(x, y, r, r), *map(st.floats, (50, 50, 6), (190, 110, 45)))


@given(discs, discs)
def test_joining_and_cutting_agree_with_the_pixels(a, b):
    ours, theirs = fill(a, SIZE), fill(b, SIZE)
    edges = 0.1 * (len(a.resampled(1).points) + len(b.resampled(1).points))
    assert (fill(regions.joined(a, b), SIZE) ^ (ours | theirs)).sum() < edges
    assert (fill(regions.without(a, b), SIZE) ^ (ours & ~theirs)).sum() < edges


@pytest.mark.parametrize("way", [1, -1])
def test_a_loop_is_what_it_goes_round_within_the_picture(way):
    square = np.array([(-20, 10), (40, 10), (40, 60), (-20, 60)], float)[::way]
    rings = regions.looped(square, SIZE)
    assert rings.area == pytest.approx(40 * 50, rel=0.03)
    assert rings.box == pytest.approx((0, 10, 40, 50), abs=0.5)
    assert not len(regions.looped(square + 1000, SIZE))


def test_a_brush_leaves_a_round_ended_band_or_a_dot():
    band = regions.brushed(np.array([(50.0, 40), (150, 40)]), 8, SIZE)
    assert band.area == pytest.approx(100 * 16 + np.pi * 64, rel=0.06)
    dot = regions.brushed(np.array([(50.0, 40)]), 8, SIZE)
    assert dot.centroid == pytest.approx((50, 40), abs=0.3)


def test_tidying_fills_a_hole_or_deletes_a_piece_with_its_holes():
    ring, other = regions.without(ellipse(60, 60, 40, 40), ellipse(60, 60)), ellipse(180, 60)
    both = Curves.of([*ring.pieces, *other.pieces])
    filled = regions.tidied(both, np.array([60.0, 60]))
    assert filled.area == pytest.approx(np.pi * (1600 + 400), rel=0.01)
    assert regions.tidied(both, np.array([30.0, 60])).area == pytest.approx(other.area)
    with pytest.raises(TrackerError, match="no piece"):
        regions.tidied(both, np.array([5.0, 5]))


@given(st.integers(0, 1000), st.floats(-20, 20), st.floats(0, 500))
def test_a_dragged_point_lands_with_its_neighbours_following_and_the_far_side_still(i, by, reach):
    spline = Spline.through(Curves.of([*ellipse(60, 60).pieces, *ellipse(160, 60).pieces]), 5)
    count = int(spline.controls.starts[1])
    i, before = i % count, spline.controls.points
    after = controls.moved_point(spline, spline.ids[i], before[i] + (by, 0), reach)
    shift = np.abs(after.controls.points - before)[:, 0]
    assert shift[i] == pytest.approx(abs(by), abs=1e-9) and not shift[count:].any()
    assert 0.3 * abs(by) <= shift[(i + 1) % count] + 1e-9
    assert shift[(i + count // 2) % count] < 0.01


def test_added_and_deleted_points_leave_the_others_and_their_ids():
    spline = Spline.through(ellipse(60, 60, 40, 40), 20)
    more = controls.with_point(spline, np.array([110.0, 65]))
    (new,) = set(more.ids) - set(spline.ids)
    assert more.curves().area > spline.curves().area and more.curves().box[2] > 89
    again = controls.without_point(more, new)
    assert np.array_equal(again.ids, spline.ids) and again.next_id > new
    assert np.array_equal(again.controls.points, spline.controls.points)


def test_the_smaller_of_two_marks_keeps_what_they_share():
    horse, rider = ellipse(100, 80, 60, 40), ellipse(100, 60, 10, 10)
    marks = {(0, 1): Mark(horse), (0, 2): Mark(rider), (1, 1): Mark(horse), (2, 1): Mark()}
    areas = [mark.outline.area for mark in Version(marks=marks).settled_marks().values()]
    assert areas == pytest.approx([horse.area - rider.area, rider.area, horse.area], rel=0.01)
