"""The ways in which a template may bend, and what each costs."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, slots=True, eq=False)
class Basis:
    """A matrix from coefficients to point displacements, with a Gaussian prior on the former.

    Rows are stored sparsely, so that a local basis fits in time linear in its size: point `i`
    moves by the sum over `j` of `vectors[i, j] * coefficients[columns[i, j]]`.
    """

    columns: np.ndarray
    """(N, terms) int64; no column stands twice in a row."""
    vectors: np.ndarray
    """(N, terms, 2) float64, in the prototype's units."""
    precision: np.ndarray
    """(C,) float64: the deformation cost is `sum(precision * coefficients**2)`."""
    limits: np.ndarray | None = None
    """(C,) float64 bounds on the size of each coefficient, if there are any."""

    @classmethod
    def dense(
        cls, modes: np.ndarray, precision: np.ndarray, limits: np.ndarray | None = None
    ) -> "Basis":
        """From (C, N, 2) displacement fields that each move every point."""
        count, points = modes.shape[:2]
        columns = np.tile(np.arange(count, dtype=np.int64), (points, 1))
        vectors = np.ascontiguousarray(modes.transpose(1, 0, 2), np.float64)
        return cls(columns, vectors, np.asarray(precision, np.float64), limits)

    @classmethod
    def rigid(cls, points: int) -> "Basis":
        """No deformation at all: only the pose is fitted."""
        return cls.dense(np.empty((0, points, 2)), np.empty(0))

    def __len__(self) -> int:
        return len(self.precision)

    def displacements(self, coefficients: np.ndarray) -> np.ndarray:
        """(N, 2) moves of the prototype's points."""
        return np.einsum("ijk,ij->ik", self.vectors, coefficients[self.columns])

    def cost(self, coefficients: np.ndarray) -> float:
        return float(self.precision @ coefficients**2)
