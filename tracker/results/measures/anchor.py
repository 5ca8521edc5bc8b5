"""The one point of an object whose motion is measured: its centre or its foot."""

import math

import numpy as np

from tracker.results.measures.homography import NOWHERE, project, projected
from tracker.results.measures.shape import Shape
from tracker.shapes import Curves
from tracker.tracking import Result, State

_FOOT_BAND = 0.25  # of the height: enough to take in both feet of a walker
_COVERED = 0.06  # of its size: an outline whose middle is further from the centre lacks a part
_FOOT_FRAMES = 8  # a lowest point trembles, so its way from the centre is averaged over these


class Anchor:
    """Takes one object's results in order. Points are `x + iy`."""

    def __init__(self) -> None:
        self._foot, self._sightings = 0j, 0  # from the middle, in statures
        self._from_centre = NOWHERE  # the foot when it was last seen, in units of the pose's scale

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
        # The outline knows its own height best; sideways, the pose is not misled by what it passes.
        middle = complex(centre.real, curves.centroid[1])
        covered = self._sightings and abs(middle - centre) > _COVERED * math.sqrt(abs(curves.area))
        if clear and not covered and (stature := _stature(curves, middle.imag)) > 0:
            self._sightings += 1
            foot = (_foot_of(curves) - middle) / stature
            self._foot += (foot - self._foot) / min(self._sightings, _FOOT_FRAMES)
            self._from_centre = (middle + stature * self._foot - centre) / scale
        return centre + scale * self._from_centre


def _stature(curves: Curves, level: float) -> float:
    """How far the part above `level` rises over it on average. That follows the object's height
    in perspective, and is steadier than any one point."""
    return level - curves.at(np.minimum(curves.points, (np.inf, level))).centroid[1]


def _foot_of(curves: Curves) -> complex:
    """The outline's lowest row, under the middle of its lowest part."""
    _, top, _, height = curves.box
    x, y = curves.resampled(max(height / 100, 0.5)).points.T
    weights = np.maximum(y - y.max() + _FOOT_BAND * height, 0) + 1e-12
    return complex(np.average(x, weights=weights), top + height)
