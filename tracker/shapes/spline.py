"""Uniform cubic B-splines: as a deformation basis along curves, and as curves themselves."""

import numpy as np

from tracker.jit import kernel
from tracker.shapes.basis import Basis
from tracker.shapes.curves import Curves
from tracker.shapes.template import Template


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


def spline_template(controls: Curves, points_per_span: int = 2) -> Template:
    """The closed splines with these control points, deformed by moving the control points."""
    starts = controls.starts * points_per_span
    columns, vectors, count = _rows(starts, controls.closed, float(points_per_span))
    prototype = Curves(_evaluate(columns, vectors, controls.points), starts, controls.closed)
    return Template.of(prototype, Basis(columns, vectors, np.ones(2 * count)))


def moved_controls(controls: Curves, template: Template) -> Curves:
    """The control points of a `spline_template(controls)` after it has been fitted."""
    return controls.at(template.pose.apply(controls.points + template.coefficients.reshape(-1, 2)))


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
            t = along / intervals - span
            u = 1 - t
            weights = (u * u * u, 4 + t * t * (3 * t - 6), 4 + u * u * (3 * u - 6), t * t * t)
            for j in range(4):
                control = first + ((span + j - 1) % controls if closed[piece] else span + j)
                for axis in range(2):
                    columns[i, 2 * j + axis] = 2 * control + axis
                    vectors[i, 2 * j + axis, axis] = weights[j] / 6
        first += controls
    return columns, vectors, first


@kernel
def _evaluate(columns: np.ndarray, vectors: np.ndarray, controls: np.ndarray) -> np.ndarray:
    points = np.zeros((len(columns), 2))
    for i in range(len(columns)):
        for j in range(0, 8, 2):
            points[i, 0] += vectors[i, j, 0] * controls[columns[i, j] // 2, 0]
            points[i, 1] += vectors[i, j, 0] * controls[columns[i, j] // 2, 1]
    return points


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
