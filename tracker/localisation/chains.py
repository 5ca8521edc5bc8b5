"""From thin lines of pixels to curves."""

from typing import Any

import cv2
import numpy as np

from tracker.jit import kernel
from tracker.localisation.pyramid import sample
from tracker.shapes import Curves
from tracker.shapes.pose import as_complex


def link(thin: np.ndarray, shortest: int) -> Curves:
    """Smooth chains of at least `shortest` pixels, which run straight on through junctions."""
    left, total = np.pad(thin > 0, 1), np.count_nonzero(thin)
    points, trail = np.empty((total, 2)), np.empty((2 * total + 1, 2), np.int64)
    starts, closed = np.zeros(total + 1, np.int64), np.zeros(total, np.bool_)
    pieces = _link(left, max(shortest, 2), trail, points, starts, closed)
    points, starts, closed = points[: starts[pieces]], starts[: pieces + 1], closed[:pieces]
    return Curves(_smooth(points, starts, closed), starts, closed)


def centred(curves: Curves, ridge: np.ndarray, reach: float) -> Curves:
    """Each point moved along its normal to the middle of the float32 `ridge` that it lies on."""
    normals, offsets = curves.normals(), np.linspace(-reach, reach, 17)
    places = as_complex(curves.points)[:, None] + offsets * as_complex(normals)[:, None]
    heights = sample(ridge, places.ravel()).reshape(places.shape)
    heights = np.maximum(heights - 0.5 * heights.max(axis=1, keepdims=True), 1e-9)
    moved = curves.points + normals * (heights @ offsets / heights.sum(axis=1))[:, None]
    return curves.at(_smooth(moved, curves.starts, curves.closed))


def lengths(curves: Curves) -> np.ndarray:
    """The length of each piece."""
    return np.array(
        [
            cv2.arcLength(piece.astype(np.float32), bool(closed))
            for piece, closed in zip(curves.pieces, curves.closed, strict=True)
        ]
    )


def joined(*groups: Curves) -> Curves:
    """The pieces of all the groups, in order."""
    pieces = [piece for group in groups for piece in group.pieces]
    return Curves.of(pieces, [bool(closed) for group in groups for closed in group.closed])


@kernel
def _link(
    left: np.ndarray,
    shortest: int,
    trail: np.ndarray,
    points: np.ndarray,
    starts: np.ndarray,
    closed: np.ndarray,
) -> int:
    """Fill the last three with the chains through the pixels that are `left`, and count them."""
    total, pieces = len(points), 0
    for row in range(1, left.shape[0] - 1):
        for column in range(1, left.shape[1] - 1):
            if not left[row, column]:
                continue
            left[row, column] = False
            trail[total, 0], trail[total, 1] = column, row
            # With plain literals, numba would compile a walk for each.
            last = _walk(left, trail, total, total, np.int64(1))
            first = _walk(left, trail, total, last, np.int64(-1))
            count = last - first + 1
            if count >= shortest:
                for i in range(count):
                    for axis in range(2):
                        points[starts[pieces] + i, axis] = trail[first + i, axis] - 0.5
                gap = abs(trail[first, 0] - trail[last, 0]) + abs(trail[first, 1] - trail[last, 1])
                closed[pieces] = gap <= 2 and count > 8
                starts[pieces + 1] = starts[pieces] + count
                pieces += 1
    return pieces


@kernel
def _walk(left: np.ndarray, trail: np.ndarray, end: int, other_end: int, way: Any) -> int:
    """Extend `trail` from `end` over the pixels that are left, and return its new end."""
    while True:
        x, y = trail[end, 0], trail[end, 1]
        behind = end - way * min(5, abs(end - other_end))
        ahead_x, ahead_y = x - trail[behind, 0], y - trail[behind, 1]
        best, best_x, best_y = -np.inf, 0, 0
        for dy in range(-1, 2):
            for dx in range(-1, 2):
                if left[y + dy, x + dx]:
                    # Side neighbours come first, or a staircase would leave its corners behind.
                    merit = (dx * ahead_x + dy * ahead_y + 0.1) / (dx * dx + dy * dy)
                    if merit > best:
                        best, best_x, best_y = merit, x + dx, y + dy
        if best == -np.inf:
            return end
        end += way
        left[best_y, best_x] = False
        trail[end, 0], trail[end, 1] = best_x, best_y


@kernel
def _smooth(points: np.ndarray, starts: np.ndarray, closed: np.ndarray) -> np.ndarray:
    out = np.empty((len(points), 2))
    for piece in range(len(closed)):
        first, count = starts[piece], starts[piece + 1] - starts[piece]
        for i in range(count):
            reach = 2 if closed[piece] else min(2, i, count - 1 - i)
            for axis in range(2):
                total = 0.0
                for j in range(-reach, reach + 1):
                    total += (reach + 1 - abs(j)) * points[first + (i + j) % count, axis]
                out[first + i, axis] = total / (reach + 1) ** 2
    return out
