"""The one point of an object whose motion is measured: its centre or its foot."""

import math

import numpy as np

from tracker.results.measures.homography import NOWHERE, project, projected
from tracker.results.measures.shape import Shape
from tracker.shapes import Curves
from tracker.tracking import Result, State

_FOOT_BAND = 0.25  # of the height: enough to take in both feet of a walker
_FOOT_FRAMES = 15  # a lowest point trembles, so its way from the centre is averaged over these
_RISE = 0.04  # statures: if the centroid is further above the centre, the foot is hidden


class Anchor:
    """Takes one object's results in order. Points are `x + iy`."""

    def __init__(self) -> None:
        self._foot, self._sightings = 0j, 0  # from the centre, in statures
        self._stature = 0.0  # when it was last clear, in units of the pose's scale

    def place(self, result: Result, shape: Shape, kind: str, view: np.ndarray | None) -> complex:
        """In the reference frame, into which `view` leads if the camera moves."""
        pose, clear = result.pose, result.state is State.TRACKED and shape.at_edge == 0
        # The centroid of a part is not the object's, so only a pose places what is cut.
        if not (shape.area > 0 and (pose or clear)):
            return NOWHERE
        centre = pose.shift if pose else complex(shape.cx, shape.cy)
        centre = centre if view is None else project(view, centre)
        if kind == "centre" or math.isnan(centre.real):
            return centre

        curves = result.curves if view is None else projected(view, result.curves)
        scale = pose.scale * math.sqrt(abs(curves.area) / shape.area) if pose else 1.0
        stature = _stature(curves, centre.imag)
        hidden = self._sightings and pose and shape.cy < pose.shift.imag - _RISE * stature
        if clear and not hidden and stature > 0:
            self._stature, self._sightings = stature / scale, self._sightings + 1
            foot = (_foot_of(curves) - centre) / stature
            self._foot += (foot - self._foot) / min(self._sightings, _FOOT_FRAMES)
        return centre + scale * self._stature * self._foot if self._sightings else NOWHERE


def _stature(curves: Curves, level: float) -> float:
    """How far the part above `level` rises over it on average. That follows the object's height
    in perspective, is steadier than any one point, and holds when the foot is hidden."""
    return level - curves.at(np.minimum(curves.points, (np.inf, level))).centroid[1]


def _foot_of(curves: Curves) -> complex:
    """The outline's lowest row, under the middle of its lowest part."""
    _, top, _, height = curves.box
    x, y = curves.resampled(max(height / 100, 0.5)).points.T
    weights = np.maximum(y - y.max() + _FOOT_BAND * height, 0) + 1e-12
    return complex(np.average(x, weights=weights), top + height)
