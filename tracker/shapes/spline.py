"""Uniform cubic B-splines: as a deformation basis along curves, and as curves themselves."""

import numpy as np

from tracker.jit import inline, kernel
from tracker.shapes.basis import Basis
from tracker.shapes.curves import Curves
from tracker.shapes.template import Template

_POINTS_PER_SPAN = 2  # at which an outline is fitted


def spline_basis(curves: Curves, points_per_span: float) -> Basis:
    """Local displacements along each piece, periodic where it is closed (Zhong 1997, 4.2).

    Coefficients `2k` and `2k + 1` move control point `k` in x and y; each has precision 1.
    """
    columns, vectors, controls = _rows(curves.starts, curves.closed, float(points_per_span))
    return Basis(columns, vectors, np.ones(2 * controls))


def spline_through(rings: Curves, knot_spacing: float) -> Curves:
    """The control points of closed splines that follow `rings`, about `knot_spacing` apart."""
    knots = rings.resampled(knot_spacing)
    return knots.at(_sharpen(knots.points, knots.starts))


def spline_template(controls: Curves) -> Template:
    """The closed splines with these control points, each of which moves along its normal.

    Moving along the curve would not change its shape, and leaving that out halves the unknowns.
    """
    points, columns, vectors = _along_normals(
        controls.points, controls.normals(), controls.starts, _POINTS_PER_SPAN
    )
    prototype = Curves(points, controls.starts * _POINTS_PER_SPAN, controls.closed)
    return Template.of(prototype, Basis(columns, vectors, np.ones(len(controls.points))))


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


@kernel
def _along_normals(
    controls: np.ndarray, normals: np.ndarray, starts: np.ndarray, points_per_span: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    count = len(controls) * points_per_span
    points, vectors = np.empty((count, 2)), np.empty((count, 4, 2))
    columns = np.empty((count, 4), np.int64)
    for piece in range(len(starts) - 1):
        first, end = starts[piece], starts[piece + 1]
        for span in range(first, end):
            for part in range(points_per_span):
                i, weights = span * points_per_span + part, _weights(part / points_per_span)
                k, x, y = span - 1 if span > first else end - 1, 0.0, 0.0
                for j in range(4):
                    columns[i, j], weight = k, weights[j]
                    x, y = x + weight * controls[k, 0], y + weight * controls[k, 1]
                    vectors[i, j, 0], vectors[i, j, 1] = (
                        weight * normals[k, 0],
                        weight * normals[k, 1],
                    )
                    k = k + 1 if k + 1 < end else first
                points[i, 0], points[i, 1] = x, y
    return points, columns, vectors


@kernel
def _sharpen(knots: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Undo, to second order, the (1, 4, 1) / 6 smoothing that a spline applies to its controls."""
    controls = np.empty((len(knots), 2))
    for piece in range(len(starts) - 1):
        first, last = starts[piece], starts[piece + 1] - 1
        for i in range(first, last + 1):
            before, after = i - 1 if i > first else last, i + 1 if i < last else first
            for axis in range(2):
                bend = knots[before, axis] + knots[after, axis] - 2 * knots[i, axis]
                controls[i, axis] = knots[i, axis] - bend / 6
    return controls
