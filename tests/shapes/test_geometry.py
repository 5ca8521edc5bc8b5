import numpy as np
import pytest

from tracker.shapes import Curves, Pose, Spline, coverage, fill, oriented, trace
from tracker.shapes.spline import spline_basis


def circle(x, y, radius, count=200):
    angles = np.linspace(0, 2 * np.pi, count, endpoint=False)
    return np.column_stack([x + radius * np.cos(angles), y + radius * np.sin(angles)])


@pytest.mark.parametrize("seed", range(20))
def test_any_mask_survives_tracing_and_filling(seed):
    random = np.random.default_rng(seed)
    mask = random.random((23, 37)) < random.uniform(0.05, 0.95)
    assert np.array_equal(fill(trace(mask), (37, 23)), mask)


def test_a_box_covers_exactly_its_area():
    box = Curves.of([[(3, 2), (7, 2), (7, 8), (3, 8)]])
    assert fill(box, (20, 10)).sum() == 24
    assert trace(fill(box, (20, 10))).box == (3, 2, 4, 6)


def test_coverage_and_tracing_are_sub_pixel():
    disc = Curves.of([circle(30.3, 20.6, 12.2)])
    soft = coverage(disc, (64, 40))
    assert soft.sum() == pytest.approx(np.pi * 12.2**2, rel=0.003)
    radii = np.linalg.norm(trace(soft).points - (30.3, 20.6), axis=1)
    assert np.abs(radii - 12.2).max() < 0.2
    assert trace(soft).centroid == pytest.approx((30.3, 20.6), abs=0.03)


def test_rings_far_outside_the_picture_are_clipped():
    assert fill(Curves.of([circle(5, 5, 1e6)]), (12, 8)).all()
    assert not coverage(Curves.of([circle(-1e9, 1e9, 10)]), (12, 8)).any()


def test_nested_rings_become_holes_whichever_way_they_run():
    rings = oriented(Curves.of([circle(20, 20, 15)[::-1], circle(20, 20, 8)]))
    assert rings.areas == pytest.approx([np.pi * 225, -np.pi * 64], rel=0.01)
    assert np.allclose(rings.normals()[200:], (20 - rings.points[200:]) / 8, atol=1e-6)


@pytest.mark.parametrize("seed", range(10))
def test_poses_compose_invert_and_are_recovered(seed):
    random = np.random.default_rng(seed)
    a, b = (Pose.of(*random.uniform(-90, 90, 3), random.uniform(0.2, 4)) for _ in range(2))
    points = random.normal(size=(9, 2))
    assert np.allclose((a @ b).apply(points), a.apply(b.apply(points)))
    assert np.allclose(a.inverse().apply(a.apply(points)), points)
    assert np.allclose(Pose.between(points, a.apply(points)).matrix, a.matrix)


def test_resampling_spaces_points_evenly_and_keeps_open_ends():
    line = Curves.of([[(0, 0), (1, 0), (10, 0)]], closed=False).resampled(2)
    assert np.allclose(line.points[:, 0], [0, 2, 4, 6, 8, 10])


def test_a_spline_through_a_circle_stays_on_it():
    outline = Spline.through(Curves.of([circle(0, 0, 10)]), 3).curves()
    assert np.abs(np.linalg.norm(outline.points, axis=1) - 10).max() < 0.01


def test_spline_weights_sum_to_one_on_open_and_closed_pieces():
    curves = Curves.of([circle(0, 0, 9, 31), circle(0, 0, 5, 17)], [True, False])
    basis = spline_basis(curves, 4.5)
    assert np.allclose(basis.displacements(np.tile([2.0, -1.0], len(basis) // 2)), (2, -1))
