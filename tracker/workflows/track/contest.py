"""A corrected track against the old one: where it replaces it, and when it has done its work."""

import math
from enum import IntEnum

import cv2
import numpy as np

from tracker.shapes import Pose, fill
from tracker.shapes.overlap import shared_area
from tracker.tracking import Result, State

SETTLED = 3
"""Frames in a row on which the old track must stand, for a correction to end."""

_SHARED = 0.5  # of the smaller outline; two that share less are on different things
# Outlines are compared on a grid that moves and grows with the object.
_GRID, _ACROSS = 160, 50  # cells along the grid's side, and along a square of the object's area
_SLIVER = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))  # any two tracks differ by slivers
_LEEWAY = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (9, 9))  # for a mistake to move by


class _Sight(IntEnum):
    """How much of its object a result sees."""

    NOTHING, PART, WHOLE = range(3)


class Contest:
    """The new track against the old, frame by frame from a correction.

    The new track makes mistakes of its own. So it replaces the old one only where that sees less of
    the object, is on something else, or differs from it mostly by the mistake that was corrected.
    """

    def __init__(self, marked: Result, old: Result | None) -> None:
        self._stood, self._misled = 0, False
        self._judge(marked, old)
        differences = _differences(marked, old)
        self._fine = not _opened(differences).any()
        """Whether the correction was itself only a sliver."""
        corrected = differences if self._fine else _opened(differences)
        self._mistake = np.stack([cv2.dilate(side, _LEEWAY) for side in corrected])

    @property
    def over(self) -> bool:
        """Whether the correction makes no difference any more."""
        return self._stood >= SETTLED

    @property
    def proved(self) -> bool:
        """Whether the new track has come to the same thing as the old."""
        return self.over or self._met

    def replaces(self, new: Result, old: Result | None) -> bool:
        """Take in the next frame, and say whether its new result is the better."""
        self._judge(new, old)
        if self._misled or _sight(new) is not _sight(old) or _sight(new) is _Sight.NOTHING:
            better = self._misled or _sight(new) >= _sight(old)
        else:
            differences = _differences(new, old)
            differences = differences if self._fine else _opened(differences)
            better = 2 * np.count_nonzero(differences & self._mistake) > differences.sum()
        if better or _sight(old) is _Sight.WHOLE:  # an occlusion may only be hiding the mistake
            self._stood = 0 if better else self._stood + 1
        return bool(better)

    def _judge(self, new: Result, old: Result | None) -> None:
        self._met = old is not None and on_one_thing(new, old)
        if _sight(old) is _Sight.NOTHING:
            self._misled = False  # whatever it finds next is a fresh start
        elif _sight(new) is _Sight.WHOLE:
            self._misled = not self._met


def on_one_thing(a: Result, b: Result) -> bool:
    return shared_area(a.curves, b.curves) > _SHARED * min(a.area, b.area)


def _sight(result: Result | None) -> _Sight:
    if result is None or not len(result.curves):
        return _Sight.NOTHING
    return _Sight.WHOLE if result.state is State.TRACKED else _Sight.PART


def _differences(new: Result, old: Result | None) -> np.ndarray:
    """Two uint8 masks: what the new outline adds to the old, and what it takes from it."""
    x, y = new.centroid or (0, 0)
    step = math.sqrt(max(new.area, 1)) / _ACROSS
    grid = Pose.of(x - step * _GRID / 2, y - step * _GRID / 2, scale=step).inverse()
    ours = fill(new.curves.moved(grid), (_GRID, _GRID))
    theirs = fill(old.curves.moved(grid), (_GRID, _GRID)) if old else np.zeros_like(ours)
    return np.stack([ours & ~theirs, theirs & ~ours]).view(np.uint8)


def _opened(differences: np.ndarray) -> np.ndarray:
    return np.stack([cv2.morphologyEx(side, cv2.MORPH_OPEN, _SLIVER) for side in differences])
