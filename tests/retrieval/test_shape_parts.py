import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.gallery import KITE, ring
from tracker.imaging.sad import sad
from tracker.retrieval import invariants, neighbours
from tracker.retrieval.figures import Figure
from tracker.retrieval.hough import hough_poses
from tracker.retrieval.outlines import Outlines
from tracker.shapes import Curves

angles = st.floats(0, 2 * np.pi)


def figure(points, angle=0.0, mirrored=False, scale=50.0):
    points = (points.conj() if mirrored else points) * scale * np.exp(1j * angle) + 17 - 40j
    return Figure.of(Curves.of([np.c_[points.real, points.imag]]))


@given(st.integers(0, 999), angles, st.booleans(), st.floats(0.01, 1000))
def test_every_stage_ignores_rotation_size_and_mirroring(seed, angle, mirrored, scale):
    figures = figure(ring(seed)), figure(ring(seed), angle, mirrored, scale), figure(KITE)
    series = np.array([invariants.harmonics(each) for each in figures])
    summaries = np.array([*map(invariants.summary, figures, series)], float)
    for same, other in (
        Outlines(np.array([each.outlines for each in figures])).distances(0, np.array([1, 2])),
        invariants.harmonic_distances(series[0], series[1:]),
        np.linalg.norm(summaries[1:] - summaries[0], axis=1),
    ):
        assert same < 0.5 * other


@given(angles, st.booleans())
def test_the_hough_transform_finds_the_angle_and_the_handedness(angle, mirrored):
    [(flipped, pose)] = hough_poses(figure(KITE).marks, figure(KITE, angle, mirrored).marks, 1)
    assert flipped == mirrored
    assert abs(np.angle(pose.turn / np.exp(1j * angle), deg=True)) <= 10
    assert abs(pose.shift) <= 3


def test_the_large_ball_bridges_a_gap_that_the_small_one_falls_through():
    arc = 50 * np.exp(1j * np.linspace(0.05, 2 * np.pi - 0.05, 200))
    outlines = Figure.of(Curves.of([np.c_[arc.real, arc.imag]], closed=False)).outlines
    close, loose = np.abs(outlines - np.roll(outlines, 1, axis=1)).sum(axis=1) / (2 * np.pi * 24)
    assert close == pytest.approx(2, abs=0.15)
    assert loose == pytest.approx(1, abs=0.05)


def test_reranking_follows_a_chain_of_neighbours_past_a_nearer_crowd():
    rng = np.random.default_rng(0)
    chain, crowd = np.arange(1, 31) * 0.1, 2.2j + rng.normal(0, 0.15, (60, 2)) @ [1, 1j]
    places = np.r_[chain, crowd]
    assert (np.abs(places).argsort()[:30] < 30).sum() < 23
    found = neighbours.relevance(np.abs(places), lambda i, all: (all, abs(places[all] - places[i])))
    assert ((-found).argsort()[:30] < 30).all()


def test_the_vector_sum_of_differences_equals_the_plain_one():
    vector = sad(32)
    a, b = np.random.default_rng(0).integers(0, 256, (2, 100), np.uint8)
    total = numba.njit(lambda a, b: vector(a, 3, b, 61))(a, b)
    assert total == np.abs(a[3:35].astype(int) - b[61:93]).sum()
