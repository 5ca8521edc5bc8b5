"""A template as the coarse search tries it: a few short parts, and how they may move together."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from tracker.localisation.joints import global_modes
from tracker.localisation.pattern import SIZE, Pattern, novelty
from tracker.localisation.pyramid import DIRECTIONS, STRIDE
from tracker.localisation.settings import firmness
from tracker.shapes.pose import as_complex

PARTS, PART = 16, 8
"""Parts to a probe, and points to a part. A part's responses add up within a byte."""
POSE = 4
"""A probe's first modes are a shift in x and y, growth and rotation."""
_STRETCHES = (0, 0.15, -0.15, 0.08 + 0.13j, 0.08 - 0.13j, -0.08 + 0.13j, -0.08 - 0.13j, 0.29, -0.29)
_VARIANT_TURN = 0.45  # radians either way, at which each joint is tried everywhere
_SWINGS = (0.3, -0.3, 0.55, -0.55)  # radians: a thin limb finds nothing by small steps
# For the pose, a stretch or shear, a limb's turn and its lengthening: the score that is lost for
# the coefficient squared, and the size beyond which it makes another shape.
_COSTS, _LIMITS = np.array([0, 0.3, 0.04, 0.25]), np.array([np.inf, 0.36, 0.8, 0.35])
_STEP = 0.9  # cells, root mean square: how far one step along a mode moves the points


@dataclass(frozen=True, slots=True, eq=False)
class Probe:
    """Lengths are response cells, for an object `SIZE` pixels across."""

    points: np.ndarray
    """(3, PARTS * PART) x and y from the pattern's centre, and the normal's direction in steps of
    the response maps."""
    modes: np.ndarray
    """(modes, 3, PARTS * PART) how one unit of each coefficient changes those."""
    steps: np.ndarray
    """(steps, modes) the changes of coefficients by which a peak climbs."""
    costs: np.ndarray
    """(modes,) the score lost, for each coefficient squared."""
    limits: np.ndarray
    """(modes,) the largest size of each coefficient."""
    variants: np.ndarray
    """(variants, modes) the coefficients that are tried at every place."""
    moves: np.ndarray
    """(variants, PARTS) complex: how far each of those moves each part."""


@lru_cache(maxsize=64)
def probe_of(pattern: Pattern, stiffness: float) -> Probe:
    """Points are drawn more densely where they tell more, as at corners."""
    curves = pattern.samples
    own, normals = as_complex(curves.points) - pattern.centre, as_complex(curves.normals())
    cell = pattern.size * STRIDE / SIZE
    modes = np.array([np.full_like(own, cell), np.full_like(own, 1j * cell), own, 1j * own])
    if stiffness < 1 and pattern.basis is None:
        modes = np.r_[modes, global_modes(curves, pattern.region, pattern.size)]
    nudged = (curves.at(curves.points + 0.01 * np.c_[m.real, m.imag]).normals() for m in modes)
    spins = np.angle([as_complex(each) * normals.conj() for each in nudged]) / 0.01
    along = np.cumsum(novelty(curves, pattern.size) ** 0.75)
    chosen = np.searchsorted(along, (np.arange(PARTS * PART) + 0.5) * along[-1] / (PARTS * PART))
    modes = modes[:, chosen] / cell
    kinds = np.array([0] * POSE + [1, 1] + [2, 3] * len(modes))[: len(modes)]
    lengths = _STEP / np.sqrt(np.mean(np.abs(modes) ** 2, axis=1) + 1e-9)
    steps = [way * step for step in np.diag(lengths) for way in (1, -1)]
    variants = [np.zeros(len(modes))]
    if len(modes) > POSE:
        axes = np.eye(len(modes))
        variants = [s.real * axes[POSE] + s.imag * axes[POSE + 1] for s in map(complex, _STRETCHES)]
        for joint in np.flatnonzero(kinds == 2).tolist():
            steps = [_turned(axes, joint, angle) for angle in _SWINGS] + steps
            variants += [
                _shared(_turned(axes, joint, way * _VARIANT_TURN), modes) for way in (1, -1)
            ]
    points, way = own[chosen] / cell, DIRECTIONS / np.pi
    return Probe(
        points=np.array([points.real, points.imag, np.angle(normals[chosen]) * way]),
        modes=np.stack([modes.real, modes.imag, spins[:, chosen] * way], axis=1),
        steps=np.array(steps),
        costs=_COSTS[kinds] * firmness(stiffness),
        limits=_LIMITS[kinds],
        variants=np.array(variants),
        moves=np.array(variants) @ modes.reshape(-1, PARTS, PART).mean(axis=2),
    )


def _turned(axes: np.ndarray, joint: int, angle: float) -> np.ndarray:
    """The coefficients that turn a limb and keep its length."""
    return np.sin(angle) * axes[joint] + (np.cos(angle) - 1) * axes[joint + 1]


def _shared(coefficients: np.ndarray, modes: np.ndarray) -> np.ndarray:
    """The same shape, posed so that body and limb share the turn. A variant only shifts parts, so
    each must still run nearly as it did."""
    moves, basis = coefficients @ modes, modes[:POSE]
    pose = np.linalg.lstsq(np.c_[basis.real, basis.imag].T, np.r_[moves.real, moves.imag])[0]
    return np.r_[-pose, coefficients[POSE:]]
