"""Keeping each control point on its place on the object.

The fit moves a point only across the outline, and the flow that carries it errs a little in every
frame. So each id remembers the brightness just inside it, and slides along the outline to where
that is now.
"""

import numpy as np

from tracker.imaging.pixels import F32, sample
from tracker.jit import kernel
from tracker.shapes import Curves, Spline

_DEPTHS = (1.5, 3.0, 5.0, 7.5)  # window pixels inside the outline
_SLOTS = 4096  # far more than the ids that are alive at once
_REACH = 8  # control points either way that slide together
_PLAIN = 3.0  # levels: weaker markings than this hold nothing in place
_MOST = 0.4  # of the way to a neighbour, in one frame
_CHANGED = 3.0  # with more residual than a slide of this many points explains, it is learned anew
_RATE = 0.02
_CROWDED, _PUSH = 1.4, 0.3  # neighbours that are nearer push each other away, rather than merge


class Markings:
    def __init__(self) -> None:
        self._owners = np.full(_SLOTS, -1, np.int64)
        self._levels = np.zeros((_SLOTS, len(_DEPTHS)), F32)

    def realigned(self, spline: Spline, pixels: np.ndarray) -> Curves:
        """The control points, slid to their places in the window with these pixels. It also learns
        the markings of new ones."""
        controls = spline.controls
        arrays = controls.points, controls.starts, spline.ids, self._owners, self._levels
        return controls.at(_slide(pixels[..., 0], *arrays))


@kernel
def _slide(
    luma: np.ndarray,
    points: np.ndarray,
    starts: np.ndarray,
    ids: np.ndarray,
    owners: np.ndarray,
    known: np.ndarray,
) -> np.ndarray:
    """One step of Lucas-Kanade along each ring, in units of the control points' spacing."""
    levels, sums = np.empty((len(points), len(_DEPTHS)), F32), np.empty((len(points), 3), F32)
    out, keep = points.copy(), F32(_REACH / (_REACH + 1))
    for piece in range(len(starts) - 1):
        first, end = starts[piece], starts[piece + 1]
        count = end - first
        if count < 2 * _REACH:
            continue
        for k in range(first, end):
            a, b = k - 3 + (count if k - 3 < first else 0), k + 3 - (count if k + 3 >= end else 0)
            dx, dy = points[b, 0] - points[a, 0], points[b, 1] - points[a, 1]
            unit, slot = 1 / (np.sqrt(dx * dx + dy * dy) + 1e-9), ids[k] & (_SLOTS - 1)
            for d in range(len(_DEPTHS)):
                x, y = points[k, 0] - _DEPTHS[d] * dy * unit, points[k, 1] + _DEPTHS[d] * dx * unit
                levels[k, d] = sample(luma, x, y)
                if owners[slot] != ids[k]:
                    known[slot, d] = levels[k, d]
            owners[slot] = ids[k]
        for k in range(first, end):
            a, b, slot = (
                k - 1 if k > first else end - 1,
                k + 1 if k + 1 < end else first,
                ids[k] & (_SLOTS - 1),
            )
            pull = firmness = residual = F32(0)
            for d in range(len(_DEPTHS)):
                slope, miss = (
                    (levels[b, d] - levels[a, d]) * F32(0.5),
                    known[slot, d] - levels[k, d],
                )
                pull, firmness = pull + slope * miss, firmness + slope * slope
                residual += miss * miss
            sums[k, 0], sums[k, 1], sums[k, 2] = pull, firmness, residual
        for way in (1, -1):
            pull = firmness = residual = F32(0)
            for n in range(-2 * _REACH, count):  # the run-up hides the ring's seam
                k = n + (count if n < 0 else 0)
                k = first + k if way > 0 else end - 1 - k
                pull, firmness = (
                    sums[k, 0] + keep * (pull - sums[k, 0]),
                    sums[k, 1] + keep * (firmness - sums[k, 1]),
                )
                residual = sums[k, 2] + keep * (residual - sums[k, 2])
                if n >= 0:
                    sums[k, 0], sums[k, 1], sums[k, 2] = pull, firmness, residual
        for k in range(first, end):
            a, b, slot = (
                k - 1 if k > first else end - 1,
                k + 1 if k + 1 < end else first,
                ids[k] & (_SLOTS - 1),
            )
            firmness = sums[k, 1] + F32(_PLAIN**2)
            slide = min(max(sums[k, 0] / firmness, -_MOST), _MOST)
            behind = np.sqrt(
                (points[k, 0] - points[a, 0]) ** 2 + (points[k, 1] - points[a, 1]) ** 2
            )
            ahead = np.sqrt((points[k, 0] - points[b, 0]) ** 2 + (points[k, 1] - points[b, 1]) ** 2)
            slide += _PUSH * (max(_CROWDED - behind, 0) - max(_CROWDED - ahead, 0))
            rate = 0.5 if sums[k, 2] > _CHANGED**2 * firmness else _RATE
            for axis in range(2):
                out[k, axis] += slide * (points[b, axis] - points[a, axis]) / 2
            for d in range(len(_DEPTHS)):
                there = levels[k, d] + slide * (levels[b, d] - levels[a, d]) / 2
                known[slot, d] += rate * (there - known[slot, d])
    return out
