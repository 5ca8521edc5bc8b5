"""The size and form of one outline."""

import math
from typing import NamedTuple

import numpy as np

from tracker.jit import kernel
from tracker.shapes import Curves, Size

_CHORD = 4.0  # px: shorter steps along an outline would measure the staircase of a mask's pixels
_CHORDS = 48  # at least, round a small piece


class Shape(NamedTuple):
    """The visible part of an object, in pixels. All is NaN where there is no outline."""

    cx: float = math.nan
    cy: float = math.nan
    area: float = math.nan
    at_edge: float = math.nan
    """1 where the picture's edge cuts the outline, and otherwise 0."""
    orientation: float = math.nan
    """Of the long axis, in degrees clockwise on screen from the x axis, -90 to 90."""
    perimeter: float = math.nan
    major: float = math.nan
    """With `minor`, the diameters of the ellipse that has the same second moments."""
    minor: float = math.nan


def shape_of(curves: Curves, size: Size) -> Shape:
    if not len(curves):
        return Shape()
    area, x, y, xx, xy, yy, perimeter, gap = _integrals(curves.points, curves.starts, *size)
    mean, spread = (xx + yy) / 2, math.hypot((xx - yy) / 2, xy)
    return Shape(
        x,
        y,
        area,
        gap < edge_margin(area),
        math.degrees(math.atan2(2 * xy, xx - yy) / 2),
        perimeter,
        4 * math.sqrt(max(mean + spread, 0)),
        4 * math.sqrt(max(mean - spread, 0)),
    )


def edge_margin(area: float) -> float:
    """How near the picture's edge an outline counts as cut. A larger outline is a coarser one."""
    return 0.5 + math.sqrt(max(area, 0)) / 80


@kernel
def _integrals(
    points: np.ndarray, starts: np.ndarray, width: int, height: int
) -> tuple[float, ...]:
    """Area, centroid and central second moments by Green's theorem; perimeter; gap to the edge.

    This runs for every row of the CSV, where `cv2.moments` and NumPy take several times as long.
    """
    area = sx = sy = sxx = sxy = syy = perimeter = 0.0
    gap = float(width)
    ox, oy = points[0, 0], points[0, 1]
    for piece in range(len(starts) - 1):
        first, last = starts[piece], starts[piece + 1] - 1
        length = 0.0
        for i in range(first, last + 1):
            j = i - 1 if i > first else last
            x0, y0, x1, y1 = (
                points[j, 0] - ox,
                points[j, 1] - oy,
                points[i, 0] - ox,
                points[i, 1] - oy,
            )
            cross = x0 * y1 - x1 * y0
            area += cross / 2
            sx += cross * (x0 + x1) / 6
            sy += cross * (y0 + y1) / 6
            sxx += cross * (x0 * x0 + x0 * x1 + x1 * x1) / 12
            syy += cross * (y0 * y0 + y0 * y1 + y1 * y1) / 12
            sxy += cross * (2 * x0 * y0 + x0 * y1 + x1 * y0 + 2 * x1 * y1) / 24
            length += np.sqrt((x1 - x0) ** 2 + (y1 - y0) ** 2)
            gap = min(min(gap, min(x1 + ox, y1 + oy)), min(width - x1 - ox, height - y1 - oy))
        anchor = last
        for i in range(first, last + 1):
            dx, dy = points[i, 0] - points[anchor, 0], points[i, 1] - points[anchor, 1]
            chord = np.sqrt(dx * dx + dy * dy)
            if i == last or chord >= min(_CHORD, length / _CHORDS):
                perimeter += chord
                anchor = i
    if abs(area) < 1e-9:
        return 0.0, ox, oy, 0.0, 0.0, 0.0, perimeter, gap
    x, y = sx / area, sy / area
    xx, xy, yy = sxx / area - x * x, sxy / area - x * y, syy / area - y * y
    return area, x + ox, y + oy, xx, xy, yy, perimeter, gap
