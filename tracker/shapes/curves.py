"""Polylines in several pieces: the geometry that templates and outlines share."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from tracker.jit import kernel
from tracker.shapes.pose import Pose

Box = tuple[float, float, float, float]
"""x, y, width, height."""


@dataclass(frozen=True, slots=True, eq=False)
class Curves:
    """Chains of `(x, y)` points, each open or closed, packed into one array for the kernels.

    Rings that bound a region run clockwise on screen, and its holes run anticlockwise, so that
    normals point out of the region.
    """

    points: np.ndarray
    """(N, 2) float64."""
    starts: np.ndarray
    """(pieces + 1,) int64: piece `i` is `points[starts[i]:starts[i + 1]]`."""
    closed: np.ndarray
    """(pieces,) bool."""

    @classmethod
    def of(cls, pieces: Iterable[np.ndarray], closed: bool | Sequence[bool] = True) -> "Curves":
        arrays = [np.asarray(piece, np.float64).reshape(-1, 2) for piece in pieces]
        starts = np.array([0, *map(len, arrays)], np.int64).cumsum()
        points = np.ascontiguousarray(np.concatenate(arrays)) if arrays else np.empty((0, 2))
        return cls(points, starts, np.full(len(arrays), closed, np.bool_))

    def __len__(self) -> int:
        return len(self.closed)

    @property
    def pieces(self) -> tuple[np.ndarray, ...]:
        return tuple(self.points[a:b] for a, b in pairwise(self.starts.tolist()))

    @property
    def box(self) -> Box:
        if not len(self.points):
            raise ValueError("curves without points have no box")
        return _box(self.points)

    @property
    def areas(self) -> np.ndarray:
        """Each piece's signed area; holes are negative."""
        return _moments(self.points, self.starts)[0]

    @property
    def area(self) -> float:
        """The area of the region, less its holes."""
        return _moments(self.points, self.starts)[1]

    @property
    def centroid(self) -> tuple[float, float]:
        """The centre of the enclosed region, or of the points where they enclose nothing."""
        _, area, x, y = _moments(self.points, self.starts)
        if abs(area) < 1e-9:
            area, (x, y) = 1, self.points.mean(axis=0).tolist()
        return x / area, y / area

    def normals(self) -> np.ndarray:
        """(N, 2) unit normals, outward on a region's rings."""
        return _normals(self.points, self.starts, self.closed)

    def at(self, points: np.ndarray) -> "Curves":
        """The same chains through other points."""
        return Curves(points, self.starts, self.closed)

    def moved(self, pose: Pose) -> "Curves":
        return self.at(pose.apply(self.points))

    def within(self, size: tuple[int, int]) -> "Curves":
        """The points pressed inside a picture of this width and height."""
        return self.at(_clamp(self.points, float(size[0]), float(size[1])))

    def select(self, keep: np.ndarray) -> "Curves":
        """The pieces whose flag in `keep` is set."""
        if all(keep.tolist()):
            return self
        return Curves(*_select(self.points, self.starts, keep), self.closed[keep])

    def resampled(self, spacing: float, least: int = 4) -> "Curves":
        """Evenly spaced points, about `spacing` apart and at least `least` to a piece."""
        points, starts = _resample(self.points, self.starts, self.closed, float(spacing), least)
        return Curves(points, starts, self.closed)


@kernel
def _box(points: np.ndarray) -> Box:
    left = right = points[0, 0]
    top = bottom = points[0, 1]
    for i in range(len(points)):
        left, right = min(left, points[i, 0]), max(right, points[i, 0])
        top, bottom = min(top, points[i, 1]), max(bottom, points[i, 1])
    return left, top, right - left, bottom - top


@kernel
def _select(
    points: np.ndarray, starts: np.ndarray, keep: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    out, new_starts, pieces = np.empty(points.shape), np.zeros(len(starts), np.int64), 0
    for piece in range(min(len(keep), len(starts) - 1)):
        if keep[piece]:
            shift = new_starts[pieces] - starts[piece]
            for i in range(starts[piece], starts[piece + 1]):
                out[i + shift, 0], out[i + shift, 1] = points[i, 0], points[i, 1]
            pieces += 1
            new_starts[pieces] = starts[piece + 1] + shift
    return out[: new_starts[pieces]], new_starts[: pieces + 1]


@kernel
def _clamp(points: np.ndarray, width: float, height: float) -> np.ndarray:
    out = np.empty(points.shape)
    for i in range(len(points)):
        out[i, 0] = min(max(points[i, 0], 0.0), width)
        out[i, 1] = min(max(points[i, 1], 0.0), height)
    return out


@kernel
def _moments(points: np.ndarray, starts: np.ndarray) -> tuple[np.ndarray, float, float, float]:
    """Each piece's area, and the whole region's area and first moments."""
    areas, total, x, y = np.zeros(len(starts) - 1), 0.0, 0.0, 0.0
    for piece in range(len(starts) - 1):
        j = starts[piece + 1] - 1
        for i in range(starts[piece], starts[piece + 1]):
            cross = points[j, 0] * points[i, 1] - points[i, 0] * points[j, 1]
            areas[piece] += cross / 2
            x += cross * (points[i, 0] + points[j, 0]) / 6
            y += cross * (points[i, 1] + points[j, 1]) / 6
            j = i
        total += areas[piece]
    return areas, total, x, y


@kernel
def _normals(points: np.ndarray, starts: np.ndarray, closed: np.ndarray) -> np.ndarray:
    normals = np.empty((len(points), 2))
    for piece in range(len(closed)):
        first, last = starts[piece], starts[piece + 1] - 1
        for i in range(first, last + 1):
            before = i - 1 if i > first else (last if closed[piece] else first)
            after = i + 1 if i < last else (first if closed[piece] else last)
            dx, dy = points[after, 0] - points[before, 0], points[after, 1] - points[before, 1]
            length = np.sqrt(dx * dx + dy * dy) + 1e-12
            normals[i, 0], normals[i, 1] = dy / length, -dx / length
    return normals


@kernel
def _resample(
    points: np.ndarray, starts: np.ndarray, closed: np.ndarray, spacing: float, least: int
) -> tuple[np.ndarray, np.ndarray]:
    ahead = np.empty((len(points), 3))  # to the next point: dx, dy, length
    steps = np.empty(len(closed))
    new_starts = np.zeros(len(starts), np.int64)
    for piece in range(len(closed)):
        first, last = starts[piece], starts[piece + 1] - 1
        length = 0.0
        for i in range(first, last + 1):
            j = i + 1 if i < last else (first if closed[piece] else last)
            dx, dy = points[j, 0] - points[i, 0], points[j, 1] - points[i, 1]
            ahead[i, 0], ahead[i, 1], ahead[i, 2] = dx, dy, np.sqrt(dx * dx + dy * dy)
            length += ahead[i, 2]
        ends = 0 if closed[piece] else 1
        count = max(int(length / spacing + 0.5) + ends, least)
        steps[piece] = length / (count - ends)
        new_starts[piece + 1] = new_starts[piece] + count
    out = np.empty((new_starts[-1], 2))
    for piece in range(len(closed)):
        i, along = starts[piece], 0.0
        for k in range(new_starts[piece], new_starts[piece + 1]):
            while along > ahead[i, 2] and i < starts[piece + 1] - 1:
                along -= ahead[i, 2]
                i += 1
            t = min(along / (ahead[i, 2] + 1e-12), 1.0)
            out[k, 0], out[k, 1] = points[i, 0] + t * ahead[i, 0], points[i, 1] + t * ahead[i, 1]
            along += steps[piece]
    return out, new_starts
