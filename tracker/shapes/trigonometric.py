"""Smooth warps of the whole plane, which suit any sketch (Zhong 1997, 4.2.1)."""

import numpy as np

from tracker.shapes.basis import Basis
from tracker.shapes.curves import Curves

_MARGIN = 0.25  # the warps hold the unit square's sides still, so the curves keep clear of them


def trigonometric_basis(curves: Curves, order: int) -> Basis:
    """The fields `2 sin(πnx) cos(πmy)` along x, and their transposes along y, over `n² + m²`.

    `n` runs from 1 to `order` and `m` from 0 to `order - 1`. Each coefficient has precision 1.
    """
    left, top, width, height = curves.box
    side = max(width, height) * (1 + 2 * _MARGIN)
    x, y = np.pi * ((curves.points - (left + width / 2, top + height / 2)) / side + 0.5).T
    n, m = np.mgrid[1 : order + 1, :order].reshape(2, -1, 1)
    modes = np.zeros((2, order * order, len(x), 2))
    modes[0, ..., 0] = 2 * np.sin(n * x) * np.cos(m * y) / (n * n + m * m)
    modes[1, ..., 1] = 2 * np.cos(m * x) * np.sin(n * y) / (n * n + m * m)
    return Basis.dense(modes.reshape(-1, len(x), 2), np.ones(2 * order * order))
