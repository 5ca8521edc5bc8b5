import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scripts.stills import BLOB, bent
from tracker.fitting import Pass, project
from tracker.shapes import Curves, Template
from tracker.shapes.trigonometric import trigonometric_basis
from tracker.shapes.wavelet import wavelet_basis


def residual(curves, basis, targets):
    template = Template.of(curves, basis)
    for _ in range(3):
        template = project(template, targets, Pass(0, ridge=1e-6, grip=1))
    return np.abs(template.curves.points - targets).max()


@pytest.mark.parametrize("closed", [True, False])
@pytest.mark.parametrize("make", [trigonometric_basis, wavelet_basis])
def test_more_detail_follows_a_warp_more_closely(make, closed):
    curves = Curves.of([Curves.of([BLOB]).resampled(1.0).points], closed)
    rough, fine = (residual(curves, make(curves, detail), bent(BLOB, 6)) for detail in (1, 4))
    assert fine < 0.1 and fine < rough / 5


def test_wavelets_of_different_levels_are_orthogonal():
    basis = wavelet_basis(Curves.of([BLOB]).resampled(np.inf, 512), 2)
    along_x = basis.vectors[:, ::2, 0]
    products = along_x.T @ along_x / 512
    level = np.repeat([0, 1, 2], [4, 4, 8])
    assert np.abs(products[level[:, None] != level]).max() < 1e-6 < products.diagonal().min()


@given(st.lists(st.tuples(st.integers(3, 90), st.booleans()), min_size=2, max_size=4))
def test_a_wavelet_moves_one_piece_and_every_point_can_move(pieces):
    curves = Curves.of([BLOB[:count] for count, _ in pieces], [closed for _, closed in pieces])
    moves = np.abs(wavelet_basis(curves, 2).vectors).sum(axis=2)
    assert ((np.add.reduceat(moves, curves.starts[:-1]) > 0).sum(axis=0) == 1).all()
    assert (moves.sum(axis=1) > 0).all()


@given(st.floats(0.01, 100), st.floats(-1e3, 1e3))
def test_trigonometric_modes_do_not_depend_on_size_or_place(scale, shift):
    here, there = (trigonometric_basis(Curves.of([p]), 3) for p in (BLOB, BLOB * scale + shift))
    assert np.allclose(here.vectors, there.vectors, atol=1e-6)
