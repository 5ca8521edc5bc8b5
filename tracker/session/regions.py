"""Adding to an outline, and taking from it."""

import cv2
import numpy as np

from tracker.errors import TrackerError
from tracker.segmentation.regions import Grid, rectangle, stamped
from tracker.shapes import Curves, Size
from tracker.shapes.raster import encloses

NOTHING = Curves.of([])

_SLIVER = 2.0  # square pixels: what is left where two edges nearly coincide
_WIDEST = 32767  # of the lines that OpenCV draws
_SUBPIXEL_BITS = 4


def joined(outline: Curves, part: Curves) -> Curves:
    return _without_slivers(stamped(outline, part, add=True)) if len(outline) else part


def without(outline: Curves, part: Curves) -> Curves:
    return _without_slivers(stamped(outline, part, add=False)) if len(outline) else outline


def looped(points: np.ndarray, size: Size) -> Curves:
    """All that a freehand line goes round, whichever way it runs and wherever it crosses itself."""
    rings = _painted(points, 0, size, filled=True)
    return rings.select(rings.areas > 0)


def brushed(points: np.ndarray, radius: float, size: Size) -> Curves:
    """The trace of a round brush."""
    return _painted(points, radius, size, filled=False)


def tidied(outline: Curves, point: np.ndarray) -> Curves:
    """Without the piece or the hole at this point, and whatever lies within that."""
    rings = list(zip(outline.pieces, np.abs(outline.areas), strict=True))
    around = [(ring, area) for ring, area in rings if encloses(ring, point.reshape(1, 2))]
    if not around:
        raise TrackerError("the selected object has no piece or hole there; click inside one")
    gone, most = min(around, key=lambda pair: pair[1])
    return outline.select(np.array([a > most or not encloses(gone, ring) for ring, a in rings]))


def _painted(points: np.ndarray, radius: float, size: Size, filled: bool) -> Curves:
    """Only the part in a picture of this size."""
    extent = np.clip([points.min(axis=0) - radius, points.max(axis=0) + radius], 0, size)
    grid = Grid.around(Curves.of([extent]))
    to_grid, image = grid.pose.inverse(), np.zeros(grid.size[::-1], np.uint8)
    # OpenCV puts pixel centres on whole numbers.
    line = np.round((to_grid.apply(points) - 0.5) * (1 << _SUBPIXEL_BITS)).astype(np.int32)
    if filled:
        cv2.fillPoly(image, [line], 1, shift=_SUBPIXEL_BITS)
    else:
        width = min(max(round(2 * radius * to_grid.scale), 1), _WIDEST)
        cv2.polylines(image, [np.vstack([line[:1], line])], False, 1, width, shift=_SUBPIXEL_BITS)
    inside = image * grid.cover(rectangle((0, 0, *size)))
    return _without_slivers(grid.outline(inside)).within(size)


def _without_slivers(rings: Curves) -> Curves:
    return rings.select(np.abs(rings.areas) > _SLIVER)
