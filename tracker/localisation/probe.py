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
_JOINT_TURN = 0.45  # radians either way, at which each joint is tried everywhere
_STRETCH_COST, _JOINT_COST = 0.3, 0.05  # of the score, times the coefficient squared
_MOST_STRETCH, _MOST_JOINT_TURN = 0.36, 0.8  # beyond these it is another shape
_STEP = 0.9  # cells, root mean square: how far one step along a mode moves the points


@dataclass(frozen=True, slots=True, eq=False)
class Probe:
    """Lengths are response cells, for an object `SIZE` pixels across."""

    points: np.ndarray
    """(PARTS * PART,) complex, from the pattern's centre."""
    ways: np.ndarray
    """The direction of each point's normal, in steps of the response maps."""
    modes: np.ndarray
    """(modes, points) complex: how one unit of each coefficient moves the points."""
    spins: np.ndarray
    """(modes, points): and how it turns their normals."""
    steps: np.ndarray
    """(modes,) a useful change of each coefficient."""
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
    modes = np.ascontiguousarray(modes[:, chosen] / cell)
    kinds = np.searchsorted([POSE, POSE + 2], np.arange(len(modes)), side="right")
    variants = np.zeros((1, POSE))
    if len(modes) > POSE:
        turns = _JOINT_TURN * np.eye(len(modes))[kinds == 2]
        stretches = np.zeros((len(_STRETCHES), len(modes)))
        stretches[:, kinds == 1] = np.c_[np.real(_STRETCHES), np.imag(_STRETCHES)]
        variants = np.r_[stretches, turns, -turns]
    return Probe(
        points=own[chosen] / cell,
        ways=np.angle(normals[chosen]) * (DIRECTIONS / np.pi),
        modes=modes,
        spins=np.ascontiguousarray(spins[:, chosen] * (DIRECTIONS / np.pi)),
        steps=_STEP / np.sqrt(np.mean(np.abs(modes) ** 2, axis=1) + 1e-9),
        costs=np.array([0, _STRETCH_COST, _JOINT_COST])[kinds] * firmness(stiffness),
        limits=np.array([np.inf, _MOST_STRETCH, _MOST_JOINT_TURN])[kinds],
        variants=variants,
        moves=variants @ modes.reshape(-1, PARTS, PART).mean(axis=2),
    )
