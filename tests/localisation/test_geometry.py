import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scripts.stills import BLOB, KEY, put
from tracker.localisation import EdgePyramid
from tracker.localisation.chains import link
from tracker.localisation.joints import global_modes, limbs
from tracker.localisation.regions import enclosed
from tracker.localisation.suppression import overlaps
from tracker.shapes import Curves


@given(st.floats(0.12, 3), st.floats(-30, 60), st.floats(-30, 40))
def test_a_view_is_where_its_pose_says(zoom, left, top):
    y, x = np.mgrid[:171, :233] + 0.5
    spot = (250 * np.exp(-((x - 120.3) ** 2 + (y - 90.8) ** 2) / 200)).round().astype(np.uint8)
    view = EdgePyramid(spot).view(zoom, (left, top, 220, 190))
    moments = cv2.moments(view.colours[..., 0])
    seen = complex(moments["m10"], moments["m01"]) / moments["m00"] + (0.5 + 0.5j)
    assert abs(seen - view.pose.at(120.3 + 90.8j)) < 0.1


def test_chains_run_straight_through_a_crossing_and_close_a_ring():
    canvas = np.zeros((80, 140), np.uint8)
    cv2.line(canvas, (5, 40), (65, 40), 1)
    cv2.line(canvas, (35, 10), (35, 70), 1)
    cv2.circle(canvas, (105, 40), 25, 1)
    chains = link(canvas, 5)
    assert chains.closed.sum() == 1 and len(chains.points) == canvas.sum()
    assert all(np.ptp(p, axis=0).min() < 1 for p in chains.select(~chains.closed).pieces)


@given(st.integers(1, 12), st.floats(0, 360), st.floats(0.01, 50))
def test_broken_strokes_enclose_their_shape(count, angle, scale):
    ring = Curves.of([put(BLOB, 0, 0, angle, scale)])
    dashes = [dash[1:-1] for dash in np.array_split(ring.points, count)]
    area = enclosed(Curves.of(dashes, closed=False)).areas.sum()
    assert area == pytest.approx(ring.areas[0], rel=0.06)


def test_strokes_that_enclose_nothing_stand_for_their_hull():
    cross = Curves.of([[(0, 50), (100, 50)], [(50, 0), (50, 100)]], closed=False)
    assert enclosed(cross).areas.sum() == pytest.approx(5000, rel=0.1)


@given(st.floats(0, 120))
def test_overlap_is_the_share_of_the_smaller_region(shift):
    square = np.array([(0, 0), (100, 0), (100, 100), (0, 100)], float)
    small, large = Curves.of([square + np.array([shift + 100, 0])]), Curves.of([square * 2])
    share = max(1 - shift / 100, 0)
    assert not overlaps(small, [large], share + 0.03)
    assert overlaps(large, [small], share - 0.03) or share < 0.03
    assert overlaps(Curves.of([KEY]), [Curves.of([KEY + 0.5])], 1)


@settings(max_examples=15, derandomize=True, deadline=None)
@given(st.floats(0, 360), st.floats(0.1, 10))
def test_a_joint_lies_at_the_root_of_a_limb_in_any_pose(angle, scale):
    pan = [(0, 0), (60, 0), (60, 25), (120, 25), (120, 35), (60, 35), (60, 60), (0, 60)]
    ring = Curves.of([put(np.array(pan, float), 0, 0, angle, scale)]).resampled(np.inf, 96)
    outline = ring.points @ (1, 1j)
    (limb,) = limbs(outline, 85 * scale)
    assert abs(outline[limb[[0, -1]]].mean()) < 6 * scale
    turn = global_modes(ring, ring, 85 * scale)[2]
    assert np.abs(turn).argmax() in limb and not np.delete(turn, limb).any()
