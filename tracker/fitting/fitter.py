"""Fit a template to a potential: pick a move for each point, then explain the moves."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from tracker.fitting.offsets import choose_offsets
from tracker.fitting.ridge import solve_ridge
from tracker.potentials import Potential
from tracker.shapes import Template


@dataclass(frozen=True, slots=True)
class Pass:
    """One round of search and projection. Lengths are the potential's pixels."""

    reach: float
    """How far each point looks along its normal, either way."""
    step: float = 1.0
    """The spacing of those looks; a parabola refines the best."""
    smoothness: float = 0.1
    """The cost of neighbours moving unlike each other, times their difference squared."""
    inertia: float = 0.0
    """The cost of moving at all, times the move squared."""
    ridge: float = 1.0
    """The weight of the deformation cost against the sum of the points' squared misses."""
    grip: float = 0.1
    """How much a miss along the curve counts: 0 lets points slide, 1 pins them."""
    contrast: float = 0.0
    """A point whose best cost is this far below its mean cost counts half; 0 counts all alike."""
    pose_damping: tuple[float, float, float] = (0.0, 0.0, 0.0)
    """Resistance to a change of position, size and angle: 1 about halves it, 1e6 forbids it."""


def fit(template: Template, potential: Potential, passes: Iterable[Pass]) -> Template:
    """Move `template` from where it stands towards the nearest minimum of the objective."""
    for settings in passes:
        curves = template.curves
        normals = curves.normals()
        offsets = _offsets(settings.reach, settings.step)
        table = potential.costs(curves, normals, offsets)
        targets, _, weights = choose_offsets(
            curves,
            normals,
            table,
            offsets,
            settings.smoothness,
            settings.inertia,
            settings.contrast,
        )
        template = project(template, targets, settings, weights, normals)
    return template


def project(
    template: Template,
    targets: np.ndarray,
    settings: Pass,
    weights: np.ndarray | None = None,
    normals: np.ndarray | None = None,
) -> Template:
    """The pose and deformation that best explain (N, 2) `targets`, given the prior."""
    return solve_ridge(
        template,
        targets,
        np.ones(len(targets)) if weights is None else weights,
        template.curves.normals() if normals is None else normals,
        settings.grip,
        settings.ridge,
        settings.pose_damping,
    )


def energy(template: Template, potential: Potential) -> np.ndarray:
    """(N,) the potential at the template's own points."""
    return potential.costs(template.curves, template.curves.normals(), _offsets(0, 1))[:, 0]


@lru_cache(maxsize=256)
def _offsets(reach: float, step: float) -> np.ndarray:
    half = round(reach / step)
    return np.arange(-half, half + 1) * float(step)
