import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.interpolate import CubicHermiteSpline

from tracker.shapes import Curves, Spline, fill, trace
from tracker.shapes.overlap import box_overlap, mask_overlap, region_overlap

SIZE = (240, 180)


def blobs(seed):
    noise = np.random.default_rng(seed).normal(size=SIZE[::-1])
    return cv2.GaussianBlur(noise, (0, 0), 9) > 0.01


def disc(x, y, radius):
    rows, columns = np.indices(SIZE[::-1]) + 0.5
    return np.hypot(columns - x, rows - y) < radius


def test_the_curve_is_the_catmull_rom_spline_of_its_control_points():
    points = np.random.default_rng(0).uniform(0, 100, (7, 2))
    slopes = (np.roll(points, -1, 0) - np.roll(points, 1, 0)) / 2
    twin = CubicHermiteSpline(range(8), points[[*range(7), 0]], slopes[[*range(7), 0]])
    curves = Spline(Curves.of([points]), np.arange(7)).curves(5)
    assert np.allclose(curves.points, twin(np.arange(35) / 5))


@given(st.integers(0, 999), st.integers(0, 999))
def test_a_spline_follows_any_rings_and_never_uses_an_id_twice(first, second):
    before = Spline.through(trace(blobs(first)))
    after = before.refitted(trace(blobs(second)))
    for spline, seed in ((before, first), (after, second)):
        assert mask_overlap(fill(spline.curves(), SIZE), blobs(seed)) > 0.96
        assert len(set(spline.ids)) == len(spline.ids) == len(spline.controls.points)
        assert np.diff(spline.controls.starts).min() >= 4
    assert (np.setdiff1d(after.ids, before.ids) >= before.next_id).all()


def test_a_limb_a_hole_and_a_piece_leave_the_other_points_alone():
    body = disc(100, 90, 60)
    before = Spline.through(trace(body))
    changed = (body | disc(165, 90, 18) | disc(215, 30, 10)) & ~disc(90, 90, 15)
    after = before.refitted(trace(changed))
    assert sorted(np.sign(after.curves().areas)) == [-1, 1, 1]
    places = dict(zip(after.ids, after.controls.points, strict=True))
    for id, point in zip(before.ids, before.controls.points, strict=True):
        if point[0] < 145:
            assert np.linalg.norm(places[id] - point) < 0.5


def test_a_loop_is_cut():
    spline = Spline.through(rings := trace(disc(100, 90, 60)))
    points = spline.controls.points.copy()
    points[10:14] = points[10:14][::-1]
    x, y = (spline.at(points).refitted(rings).controls.points - (100, 90)).T
    assert (np.diff(np.unwrap(np.arctan2(y, x))) > 0).all()


def test_ids_are_not_used_again_after_an_empty_outline():
    spline = Spline.through(rings := trace(disc(100, 90, 60)))
    assert spline.refitted(Curves.of([])).refitted(rings).ids.min() > spline.ids.max()


@given(st.integers(0, 999))
def test_regions_overlap_as_their_masks_do(seed):
    a, b = blobs(seed), blobs(seed + 1)
    assert region_overlap(trace(a), trace(b)) == pytest.approx(mask_overlap(a, b), abs=0.02)


def test_box_overlap():
    assert box_overlap((0, 0, 4, 2), (2, 1, 4, 2)) == pytest.approx(2 / 14)
    assert box_overlap((0, 0, 4, 2), (5, 5, 1, 1)) == 0
