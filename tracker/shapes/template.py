"""A template is a prototype, a pose and a deformation."""

from dataclasses import dataclass

import numpy as np

from tracker.shapes.basis import Basis
from tracker.shapes.curves import Curves
from tracker.shapes.pose import Pose


@dataclass(frozen=True, slots=True, eq=False)
class Template:
    """A prototype, bent by `basis` with `coefficients` and then placed by `pose`."""

    prototype: Curves
    basis: Basis
    pose: Pose
    coefficients: np.ndarray
    curves: Curves
    """Where all that puts the prototype's points."""

    @classmethod
    def of(
        cls,
        prototype: Curves,
        basis: Basis,
        pose: Pose | None = None,
        coefficients: np.ndarray | None = None,
    ) -> "Template":
        if coefficients is None:
            bent, coefficients = prototype, np.zeros(len(basis))
        else:
            bent = prototype.at(prototype.points + basis.displacements(coefficients))
        return cls(
            prototype, basis, pose or Pose(), coefficients, bent.moved(pose) if pose else bent
        )

    @property
    def deformation_cost(self) -> float:
        return self.basis.cost(self.coefficients)
