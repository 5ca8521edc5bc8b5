"""Uniform cubic B-splines as a deformation basis along curves."""

import numpy as np

from tracker.jit import inline, kernel
from tracker.shapes.basis import Basis
from tracker.shapes.curves import Curves


def spline_basis(curves: Curves, points_per_span: float) -> Basis:
    """Local displacements along each piece, periodic where it is closed (Zhong 1997, 4.2).

    Coefficients `2k` and `2k + 1` move control point `k` in x and y; each has precision 1.
    """
    columns, vectors, controls = _rows(curves.starts, curves.closed, float(points_per_span))
    return Basis(columns, vectors, np.ones(2 * controls))


@inline
def _weights(t: float) -> tuple[float, float, float, float]:
    u = 1 - t
    return u * u * u / 6, 2 / 3 + t * t * (t / 2 - 1), 2 / 3 + u * u * (u / 2 - 1), t * t * t / 6


@kernel
def _rows(
    starts: np.ndarray, closed: np.ndarray, points_per_span: float
) -> tuple[np.ndarray, np.ndarray, int]:
    columns = np.empty((starts[-1], 8), np.int64)
    vectors = np.zeros((starts[-1], 8, 2))
    first = 0
    for piece in range(len(closed)):
        intervals = max(starts[piece + 1] - starts[piece] - (0 if closed[piece] else 1), 1)
        spans = max(int(intervals / points_per_span + 0.5), 4 if closed[piece] else 1)
        controls = spans if closed[piece] else spans + 3
        for i in range(starts[piece], starts[piece + 1]):
            along = (i - starts[piece]) * spans
            span = min(along // intervals, spans - 1)
            weights = _weights(along / intervals - span)
            for j in range(4):
                control = first + ((span + j - 1) % controls if closed[piece] else span + j)
                for axis in range(2):
                    columns[i, 2 * j + axis] = 2 * control + axis
                    vectors[i, 2 * j + axis, axis] = weights[j]
        first += controls
    return columns, vectors, first
