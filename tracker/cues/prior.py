"""The shape prior: the object is probably where it just was, and shaped as it has been."""

from typing import NamedTuple

import cv2
import numpy as np

from tracker.cues.colour import GRID
from tracker.imaging.pixels import F32, squash, warp
from tracker.imaging.window import Window
from tracker.jit import kernel
from tracker.shapes import Curves, Pose

_SIDE = 64  # pixels each way of the remembered shape
_FAR_OUTSIDE = -30.0  # the signed distance that is assumed past the window's edge


class PriorSettings(NamedTuple):
    carried: float = 0.95
    """The weight of lying inside the last outline, carried by the flow."""
    carried_width: float = 2.3
    """How soft that outline's edge is, in window pixels; likewise `softness`, the shape's."""
    sureness: float = 0.5
    """How much more it counts where the flow explains the picture."""
    far: float = 0.06
    """The cost of each pixel of distance outside it and the remembered shape; likewise `deep`."""
    deep: float = 0.025
    shape: float = 0.3
    """The weight of lying inside the remembered shape, at no stiffness."""
    softness: float = 3.0
    vague: float = 0.65
    """The share of its weight that the prior gives up where the other cues have given up theirs."""
    border: float = 0.6
    """The grid over the object is wider than the object by this share of its size."""
    rate: float = 0.15
    """How fast the remembered shape follows."""
    first: float = 0.2
    """The first shape's share in it; stiffness raises that to 1."""


class ShapePrior:
    """The object's shape in its own coordinates, which its `pose` maps to the frame's."""

    def __init__(
        self, window: Window, rings: Curves, distance: np.ndarray, pose: Pose, s: PriorSettings
    ) -> None:
        self._settings = s
        self.prototype = rings.moved(pose.inverse() @ window.pose)
        self.area, self.centre = max(self.prototype.area, 1e-6), complex(*self.prototype.centroid)
        self._radius = float(np.hypot(*self.prototype.points.T).max())
        x, y, w, h = self.prototype.box
        self._middle = complex(x + w / 2, y + h / 2)
        self._cells = GRID / (w + s.border), GRID / (h + s.border)
        self._first = self._flatten(distance, self.grid(window, pose))
        self._recent = self._first.copy()

    def grid(self, window: Window, pose: Pose) -> np.ndarray:
        """The affine map from the window to the grid over the object."""
        turn = window.pose.turn / pose.turn
        shift = (window.pose.shift - pose.shift) / pose.turn - self._middle
        across, down = self._cells
        return np.array(
            [
                [across * turn.real, -across * turn.imag, across * shift.real + GRID / 2],
                [down * turn.imag, down * turn.real, down * shift.imag + GRID / 2],
            ]
        )

    def shape(self, window: Window, grid: np.ndarray, stiffness: float) -> np.ndarray:
        """From -1 outside the remembered shape to 1 inside, over the window."""
        first = self._settings.first + (1 - self._settings.first) * stiffness
        blend = cv2.addWeighted(self._first, first, self._recent, 1 - first, 0)
        return warp(blend, grid * (_SIDE / GRID), window.size, -1)

    def in_view(self, pose: Pose, size: tuple[int, int]) -> tuple[float, complex]:
        """The area and centre of as much of the prototype as lies in a frame of this size."""
        x, y = pose.shift.real, pose.shift.imag
        if min(x, y, size[0] - x, size[1] - y) > self._radius * pose.scale:
            return self.area * pose.scale**2, pose.at(self.centre)
        part = self.prototype.moved(pose).within(size)
        return part.area, complex(*part.centroid)

    def learn(self, distance: np.ndarray, grid: np.ndarray) -> None:
        cv2.accumulateWeighted(self._flatten(distance, grid), self._recent, self._settings.rate)

    def _flatten(self, distance: np.ndarray, grid: np.ndarray) -> np.ndarray:
        back = cv2.invertAffineTransform(grid * (_SIDE / GRID))
        steps = warp(distance, back, (_SIDE, _SIDE), _FAR_OUTSIDE)
        return steps / np.sqrt(steps * steps + F32(self._settings.softness**2))


class PriorCue(NamedTuple):
    distance: np.ndarray
    """The signed distance into the last outline, carried by the flow."""
    residual: np.ndarray
    """What that flow leaves unexplained."""
    shape: np.ndarray
    hold: float
    """The weight that stiffness adds to the remembered shape's."""
    settings: PriorSettings

    def log_odds(self, window: Window) -> np.ndarray:
        return _odds(*self)


@kernel
def _odds(
    distance: np.ndarray, residual: np.ndarray, shape: np.ndarray, hold: float, s: PriorSettings
) -> np.ndarray:
    out = np.empty(distance.shape, F32)
    for y in range(len(out)):
        for x in range(distance.shape[1]):
            d, sure = distance[y, x], F32(6) / (F32(6) + residual[y, x]) - F32(0.6)
            beyond = min(F32(1) - shape[y, x], F32(1)) * min(max(d + F32(4), F32(-12)), F32(0))
            out[y, x] = (
                (F32(s.carried) + F32(s.sureness) * sure) * squash(d * F32(1 / s.carried_width))
                + F32(s.far) * beyond
                + F32(s.deep) * min(max(d - F32(2), F32(0)), F32(8))
                + F32(s.shape + hold) * shape[y, x]
            )
    return out
