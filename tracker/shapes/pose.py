"""Position, rotation and size."""

import cmath
import math
from dataclasses import dataclass

import numpy as np

from tracker.jit import kernel


@dataclass(frozen=True, slots=True)
class Pose:
    """A similarity, held as the complex map `z -> turn * z + shift` with `z = x + iy`."""

    turn: complex = 1 + 0j
    shift: complex = 0j

    @classmethod
    def of(cls, x: float = 0, y: float = 0, angle: float = 0, scale: float = 1) -> "Pose":
        """Scale, rotate by `angle` degrees (clockwise on screen), then move the origin to x, y."""
        return cls(cmath.rect(scale, math.radians(angle)), complex(x, y))

    @classmethod
    def between(cls, source: np.ndarray, target: np.ndarray) -> "Pose":
        """The least-squares (Procrustes) pose that takes `source` points to `target` points."""
        a, b = as_complex(source), as_complex(target)
        centred = a - a.mean()
        turn = complex(np.vdot(centred, b) / np.vdot(centred, centred))
        return cls(turn, complex(b.mean() - turn * a.mean()))

    @property
    def scale(self) -> float:
        return abs(self.turn)

    @property
    def angle(self) -> float:
        return math.degrees(cmath.phase(self.turn))

    @property
    def matrix(self) -> np.ndarray:
        """The 2x3 affine matrix."""
        a, b = self.turn.real, self.turn.imag
        return np.array([[a, -b, self.shift.real], [b, a, self.shift.imag]])

    def inverse(self) -> "Pose":
        return Pose(1 / self.turn, -self.shift / self.turn)

    def __matmul__(self, first: "Pose") -> "Pose":
        """`first`, then this pose."""
        return Pose(self.turn * first.turn, self.at(first.shift))

    def at(self, point: complex) -> complex:
        """Where one point goes."""
        return self.turn * point + self.shift

    def apply(self, points: np.ndarray) -> np.ndarray:
        """Where (N, 2) points go."""
        points = np.ascontiguousarray(points, np.float64).reshape(-1, 2)
        return _move(points, complex(self.turn), complex(self.shift))


def as_complex(points: np.ndarray) -> np.ndarray:
    """(N, 2) points as N numbers `x + iy`."""
    return np.ascontiguousarray(points, np.float64).view(np.complex128).reshape(-1)


@kernel
def _move(points: np.ndarray, turn: complex, shift: complex) -> np.ndarray:
    moved = np.empty(points.shape)
    for i in range(len(points)):
        point = turn * complex(points[i, 0], points[i, 1]) + shift
        moved[i, 0], moved[i, 1] = point.real, point.imag
    return moved
