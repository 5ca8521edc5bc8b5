"""What is remembered of an object: its colours and its shape, laid out in its own coordinates."""

from typing import NamedTuple

import cv2
import numpy as np

from tracker.cues.colour import GRID, ColourMemory, ColourSettings
from tracker.cues.colour_distance import ColourDistance
from tracker.imaging.pixels import F32, warp
from tracker.imaging.window import Window
from tracker.shapes import Curves, Pose, oriented
from tracker.tracking.outline import Outline

_SHAPE = 64  # pixels each way of the remembered shape


class ShapeSettings(NamedTuple):
    border: float = 0.6
    """The grid is wider than the object by this share of its size."""
    softness: float = 3.0
    """The width of the remembered shape's edge, in window pixels."""
    rate: float = 0.15
    first: float = 0.2
    """The first shape's share; stiffness raises it to 1."""


class Appearance:
    """Outlines are in the window's pixels; `anchor` maps the object's to the frame's."""

    def __init__(
        self,
        window: Window,
        outline: Outline,
        anchor: Pose,
        exact: bool,
        colours: ColourSettings,
        settings: ShapeSettings,
    ) -> None:
        self._settings, rings, depth = settings, outline.rings, outline.depth
        self._lessons = 0
        self.prototype = rings.moved(anchor.inverse() @ window.pose)
        x, y, w, h = self.prototype.box
        self._centre = complex(x + w / 2, y + h / 2)
        self._cells = GRID / (w + settings.border), GRID / (h + settings.border)
        grid = self.grid(window, anchor)
        self.colours = ColourMemory(window.levels[0], depth, grid, colours)
        self.distance = ColourDistance(window.pixels, depth >= min(0.4, depth.max()), rings, grid)
        self._first = self._flatten(depth, grid)
        self._recent, self._rigid = self._first.copy(), self._first
        self.hollowness = 0.0
        """How much larger than the prototype the shape is that stiffness insists on."""
        if not exact:  # the hollows of a snapped outline are too doubtful to insist on
            hull = oriented(Curves.of([cv2.convexHull(rings.points.astype(F32))]))
            self.hollowness = hull.area / max(rings.area, 1) - 1
            self._rigid = self._flatten(Outline.of(hull, window.size).depth, grid)

    def grid(self, window: Window, anchor: Pose) -> np.ndarray:
        """The affine map from the window to the grid over the object."""
        turn = window.pose.turn / anchor.turn
        shift = (window.pose.shift - anchor.shift) / anchor.turn - self._centre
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
        if self._rigid is not self._first:
            blend = cv2.addWeighted(self._rigid, stiffness, blend, 1 - stiffness, 0)
        return warp(blend, grid * (_SHAPE / GRID), window.size, -1)

    def learn(self, window: Window, depth: np.ndarray, anchor: Pose) -> None:
        grid = self.grid(window, anchor)
        self.colours.learn(window.levels[0], depth, grid)
        self._lessons += 1
        if self._lessons % 2:  # the shape changes slowly enough
            cv2.accumulateWeighted(self._flatten(depth, grid), self._recent, self._settings.rate)

    def _flatten(self, depth: np.ndarray, grid: np.ndarray) -> np.ndarray:
        back = cv2.invertAffineTransform(grid * (_SHAPE / GRID))
        steps = warp(depth, back, (_SHAPE, _SHAPE), -30)
        return steps / np.sqrt(steps * steps + F32(self._settings.softness**2))
