"""An outline as closed splines whose control points have ids."""

import math
from dataclasses import dataclass, field

import numpy as np

from tracker.jit import inline, kernel
from tracker.shapes.basis import Basis
from tracker.shapes.curves import Curves
from tracker.shapes.pose import Pose
from tracker.shapes.splicing import Splicing, splice
from tracker.shapes.template import Template

POINTS_PER_SPAN = 2
"""The outline's points for each control point, of which the first is that control point."""
_SPANS_ACROSS = 30  # by default, control points are this many to the outline's size
_DETAIL = 0.6  # pixels: the steps along a mask's edge are smaller than this


@dataclass(frozen=True, slots=True, eq=False)
class Spline:
    """Closed Catmull-Rom splines: cubics that pass through their control points."""

    controls: Curves = field(default_factory=lambda: Curves.of([]))
    ids: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))
    """(N,) int64, one for each control point."""
    next_id: int = 0
    """New points count from here, or from past the highest id, so that none is used twice."""

    @classmethod
    def through(cls, rings: Curves, spacing: float | None = None) -> "Spline":
        """Control points about `spacing` apart, and closer where the rings have finer detail."""
        return cls().refitted(rings, spacing)

    def curves(self, points_per_span: int = POINTS_PER_SPAN) -> Curves:
        controls = self.controls
        points = _evaluate(controls.points, controls.starts, points_per_span)
        return Curves(points, controls.starts * points_per_span, controls.closed)

    def at(self, points: np.ndarray) -> "Spline":
        """The same control points in other places."""
        return Spline(self.controls.at(points), self.ids, self.next_id)

    def select(self, keep: np.ndarray) -> "Spline":
        """The pieces whose flag in `keep` is set."""
        if all(keep.tolist()):
            return self
        ids = self.ids[keep.repeat(np.diff(self.controls.starts))]
        return Spline(self.controls.select(keep), ids, self._free_id())

    def moved(self, pose: Pose) -> "Spline":
        return self.at(pose.apply(self.controls.points))

    def refitted(self, rings: Curves, spacing: float | None = None) -> "Spline":
        """The spline moved onto `rings`. Control points that lie near them keep their ids."""
        if not len(rings):
            return Spline(next_id=self._free_id())
        _, _, width, height = rings.box
        spacing = spacing or max(math.sqrt(width * height) / _SPANS_ACROSS, 1.5)
        closest = min(max(spacing / 8, 1.0), spacing / 3)
        splicing = Splicing(float(spacing), closest, _DETAIL, 0.0, 1.5 * spacing)
        return self.spliced(rings.resampled(closest, 8), splicing)

    def spliced(self, rings: Curves, splicing: Splicing) -> "Spline":
        """The spline changed only where it departs from closely sampled `rings`."""
        return Spline(*splice(self.controls, self.ids, self.next_id, rings, splicing))

    def template(self) -> Template:
        """For the fitter. Each control point moves along its normal, and so keeps its place."""
        count = len(self.ids)
        columns, vectors = np.arange(count)[:, None], self.controls.normals()[:, None]
        return Template.of(self.controls, Basis(columns, vectors, np.ones(count)))

    def _free_id(self) -> int:
        return max(self.next_id, int(self.ids.max(initial=-1)) + 1)


@inline
def _weights(t: float) -> tuple[float, float, float, float]:
    u = 1 - t
    return -t * u * u / 2, 1 + t * t * (1.5 * t - 2.5), 1 + u * u * (1.5 * u - 2.5), -u * t * t / 2


@kernel
def _evaluate(controls: np.ndarray, starts: np.ndarray, points_per_span: int) -> np.ndarray:
    points = np.empty((len(controls) * points_per_span, 2))
    for piece in range(len(starts) - 1):
        first, end = starts[piece], starts[piece + 1]
        for span in range(first, end):
            for part in range(points_per_span):
                k, x, y = span - 1 if span > first else end - 1, 0.0, 0.0
                for weight in _weights(part / points_per_span):
                    x, y = x + weight * controls[k, 0], y + weight * controls[k, 1]
                    k = k + 1 if k + 1 < end else first
                i = span * points_per_span + part
                points[i, 0], points[i, 1] = x, y
    return points
