"""The fit: the last spline is carried by the flow, spliced where the evidence demands it, and
settled on the potential."""

from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from tracker.cues.colour import GRID
from tracker.fitting import Pass, fit
from tracker.jit import kernel
from tracker.potentials.fused import FusedPotential
from tracker.shapes import Curves, coverage, trace
from tracker.shapes.outline import POINTS_PER_SPAN
from tracker.shapes.raster import encloses
from tracker.shapes.splicing import Splicing
from tracker.tracking.observation import Observation
from tracker.tracking.state import SPACING, Outline, TrackState

_MAIN = 0.3  # of the largest piece's area: so large a piece is kept wherever it lies


class OutlineSettings(NamedTuple):
    """Lengths are in window pixels."""

    inset: float = 1.5
    """A control point moves with the flow this far inside it."""
    hold: float = 0.3
    """The evidence that it takes to overrule the warm start."""
    closest: float = 0.7
    detail: float = 2.5
    tolerance: float = 0.7
    capture: float = 3.0
    """These four are those of `Splicing`, where the last is its reach."""
    reach: float = 2.0
    """How far a point looks along its normal."""
    step: float = 0.5
    smoothness: float = 0.1
    inertia: float = 0.01
    ridge: float = 0.05
    """The precision of the prior on a control point's move; stiffness adds to it."""
    stray: float = 0.8
    """How far out a piece may lie, with the edge of the grid over the object as 1."""
    speck: float = 4.0
    """The area of the smallest piece or hole."""


def fit_outline(state: TrackState, seen: Observation, s: OutlineSettings) -> Outline:
    if state.outline.model:
        return state.outline.model.fit(state, seen, s.inset)
    spline, potential = state.outline.spline, seen.potential
    spline = spline.at(seen.motion.advance(spline.controls, s.inset).points)
    cover = coverage(spline.curves(), seen.window.size)
    inside = cv2.addWeighted(cover, 2 * s.hold, potential.evidence, 1, -s.hold)
    rings = trace(inside, 0)
    rings = rings.select(_belong(rings, seen.grid, s))
    spline, _ = spline.spliced(
        rings, Splicing(SPACING, s.closest, s.detail, s.tolerance, s.capture)
    )
    if len(rings):
        potential = FusedPotential(
            potential.evidence, potential.product, inside, potential.settings
        )
        rings = fit(spline.template(), potential, [_pass(s, round(seen.stiffness**4, 2))]).curves
        spline = spline.at(rings.points[::POINTS_PER_SPAN].copy())
    return Outline.of(spline, rings, seen.window)


@lru_cache(maxsize=128)
def _pass(settings: OutlineSettings, more_ridge: float) -> Pass:
    # The warm start has the pose already, so only the deformation is fitted.
    return Pass(
        settings.reach,
        step=settings.step,
        smoothness=settings.smoothness,
        inertia=settings.inertia,
        stiffness=settings.ridge + more_ridge,
        grip=0.3,
        pose_damping=(1e6, 1e6, 1e6),
    )


def _belong(rings: Curves, to_grid: np.ndarray, settings: OutlineSettings) -> np.ndarray:
    """Which rings to keep: not specks, nor pieces that have wandered off with something else."""
    areas = rings.areas.tolist()
    remoteness = _remoteness(rings.points, rings.starts, to_grid).tolist()
    pairs, large = list(zip(areas, remoteness, strict=True)), _MAIN * max(areas, default=0)
    limit = max(settings.stray, min((far for area, far in pairs if area >= large), default=0))
    keep = [abs(area) > settings.speck and (area < 0 or far <= limit) for area, far in pairs]
    if any(area > settings.speck and not kept for area, kept in zip(areas, keep, strict=True)):
        pieces = rings.pieces  # a piece takes its holes with it
        homes = [piece for i, piece in enumerate(pieces) if keep[i] and areas[i] > 0]
        for i, piece in enumerate(pieces):
            keep[i] &= areas[i] > 0 or any(encloses(home, piece) for home in homes)
    return np.array(keep, np.bool_)


@kernel
def _remoteness(points: np.ndarray, starts: np.ndarray, to_grid: np.ndarray) -> np.ndarray:
    remoteness = np.zeros(len(starts) - 1)
    for piece in range(len(remoteness)):
        for axis in range(2):
            total = 0.0
            for i in range(starts[piece], starts[piece + 1]):
                total += to_grid[axis, 0] * points[i, 0] + to_grid[axis, 1] * points[i, 1]
            middle = total / (starts[piece + 1] - starts[piece]) + to_grid[axis, 2]
            remoteness[piece] = max(remoteness[piece], abs(2 * middle / GRID - 1))
    return remoteness
