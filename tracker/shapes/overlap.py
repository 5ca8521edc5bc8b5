"""How much two boxes, masks or regions share."""

import math

import numpy as np

from tracker.shapes.curves import Box, Curves
from tracker.shapes.pose import Pose
from tracker.shapes.raster import coverage

_GRID = 64  # cells each way over the part that two regions' boxes share


def boxes_meet(a: Box, b: Box) -> bool:
    return a[0] < b[0] + b[2] and b[0] < a[0] + a[2] and a[1] < b[1] + b[3] and b[1] < a[1] + a[3]


def shared_box(a: Box, b: Box) -> Box:
    """The intersection, which has no area if they do not meet."""
    x, y = max(a[0], b[0]), max(a[1], b[1])
    right, bottom = min(a[0] + a[2], b[0] + b[2]), min(a[1] + a[3], b[1] + b[3])
    return x, y, max(right - x, 0), max(bottom - y, 0)


def shared_area(a: Curves, b: Curves) -> float:
    """The area inside both regions, to about a hundredth of it."""
    if not (len(a) and len(b)):
        return 0.0
    x, y, width, height = shared_box(a.box, b.box)
    if not width * height:
        return 0.0
    step = max(math.sqrt(width * height), max(width, height) / 8) / _GRID
    inward = Pose.of(x, y, scale=step).inverse()
    size = math.ceil(width / step), math.ceil(height / step)
    ours, theirs = (coverage(region.moved(inward), size) for region in (a, b))
    return float(np.minimum(ours, theirs).sum()) * step * step


def box_overlap(a: Box, b: Box) -> float:
    """Intersection over union, as for `mask_overlap` and `region_overlap`."""
    _, _, width, height = shared_box(a, b)
    return _over_union(width * height, a[2] * a[3], b[2] * b[3])


def mask_overlap(a: np.ndarray, b: np.ndarray) -> float:
    return _over_union(*(int(np.count_nonzero(mask)) for mask in (a & b, a, b)))


def region_overlap(a: Curves, b: Curves) -> float:
    return min(_over_union(shared_area(a, b), a.area, b.area), 1.0)


def _over_union(shared: float, first: float, second: float) -> float:
    """Two empty things are the same."""
    return float(shared / (first + second - shared)) if first + second > shared else 1.0
