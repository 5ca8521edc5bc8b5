"""The directional edge potential (Zhong 1997, eq. 4.36) of edges that are stored as points."""

from dataclasses import dataclass

import numpy as np

from tracker.jit import kernel
from tracker.shapes import Curves


@dataclass(frozen=True, slots=True, eq=False)
class MarkPotential:
    marks: np.ndarray
    """(M, 4) float32: x, y and the unit normal of points along the edges."""
    width: float
    """The distance from an edge at which its pull has halved."""

    def costs(self, curves: Curves, normals: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        """`-cos² β / (1 + (distance / width)²)` of the most attractive mark."""
        scale = np.float32(1 / self.width)
        x, y = self.marks[:, 0] * scale, self.marks[:, 1] * scale
        steps = offsets.astype(np.float32) * scale
        return _costs(x, y, self.marks, curves.points, normals, steps, scale)


def marks_of(curves: Curves) -> np.ndarray:
    return np.hstack([curves.points, curves.normals()], dtype=np.float32)


@kernel
def _costs(
    x: np.ndarray,
    y: np.ndarray,
    marks: np.ndarray,
    points: np.ndarray,
    normals: np.ndarray,
    steps: np.ndarray,
    scale: np.float32,
) -> np.ndarray:
    table = np.zeros((len(points), len(steps)), np.float32)
    near = np.empty(len(marks), np.bool_)
    reach = steps[-1] + np.float32(3)
    for i in range(len(points)):
        px, py = np.float32(points[i, 0]) * scale, np.float32(points[i, 1]) * scale
        nx, ny = np.float32(normals[i, 0]), np.float32(normals[i, 1])
        for j in range(len(marks)):
            dx, dy = x[j] - px, y[j] - py
            near[j] = (abs(dx * nx + dy * ny) < reach) & (abs(dy * nx - dx * ny) < np.float32(3))
        row = table[i]
        for j in range(len(marks)):
            if near[j]:
                dx, dy = x[j] - px, y[j] - py
                across, along = dx * nx + dy * ny, dy * nx - dx * ny
                pull = (marks[j, 2] * nx + marks[j, 3] * ny) ** 2
                # Marks are samples of a line, so distance along it counts for less.
                rest = np.float32(1) + np.float32(0.15) * along * along
                for k in range(len(steps)):
                    row[k] = min(row[k], -pull / (rest + (across - steps[k]) ** 2))
    return table
