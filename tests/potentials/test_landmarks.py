import numpy as np
import pytest
from scipy.signal import correlate as reference

from scripts.scenes import photograph
from tracker.fitting import Pass, fit
from tracker.potentials.landmarks import (
    CHANNELS,
    LandmarkPotential,
    correlate,
    describe,
    pins,
    windows,
)
from tracker.shapes import Basis, Curves, Template


def test_correlation_agrees_with_scipy():
    rng = np.random.default_rng(0)
    cells, filters = rng.normal(size=(1, CHANNELS, 31, 44)), rng.normal(size=(3, CHANNELS, 5, 7))
    expected = [reference(cells[0], own, "valid")[0] for own in filters]
    assert correlate(cells, filters) == pytest.approx(np.array(expected), abs=1e-3)


def test_turning_a_picture_turns_the_phase_of_its_cells():
    grey = np.ascontiguousarray(photograph("coffee")[100:140, 200:260, 1])
    cells, turned = describe(grey), describe(np.ascontiguousarray(np.rot90(grey, -1)))
    for k in (1, 2, 3):
        expected = np.rot90(cells[2 * k - 1] + 1j * cells[2 * k], -1) * 1j**k
        assert turned[2 * k - 1] + 1j * turned[2 * k] == pytest.approx(expected, abs=1e-4)


def test_windows_are_centred_and_hold_at_the_edge():
    y, x = np.indices((20, 30), np.float32) + np.float32(0.5)
    found = windows(np.array([x, y]), np.array([[12.25, 7.75], [-90.0, 1e9]]), 3)
    assert found[:, :, 1, 1] == pytest.approx(np.array([[12.25, 7.75], [0.5, 19.5]]))


def test_pins_let_landmarks_move_along_their_own_line():
    line = Curves.of([[(0, 0), (10, 0), (20, 0)]], False)
    y, x = np.mgrid[-3:4, -3:4]
    likelihoods = np.tile(-((x - 1.4) ** 2 + (y + 0.5) ** 2), (3, 1, 1)).astype(np.float32)
    potential = LandmarkPotential(likelihoods, line.points, 9.0)
    passes = [Pass(4, 0.5, smoothness=0, grip=0)]
    fitted = fit(Template.of(*pins(line, Basis.rigid(3))), potential, passes)
    assert fitted.pose.apply(line.points) == pytest.approx(line.points + (1.4, -0.5), abs=0.05)
