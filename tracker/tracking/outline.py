"""Fitting the spline to a frame's potential, with pieces and holes that come and go."""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from tracker.cues.colour import GRID
from tracker.fitting import Pass, fit
from tracker.imaging.window import signed_distance
from tracker.jit import kernel
from tracker.potentials.fused import FusedPotential
from tracker.shapes import Curves, coverage, trace
from tracker.shapes.raster import encloses
from tracker.shapes.spline import spline_template, spline_through


class OutlineSettings(NamedTuple):
    knots: float = 2.5
    """The spacing of the control points, in window pixels."""
    smoothness: float = 0.1
    inertia: float = 0.01
    ridge: float = 0.05
    """The precision of the prior on a control point's move; stiffness adds to it."""
    hold: float = 0.3
    """The evidence that it takes to overrule the warm start."""
    reach: float = 2.0
    """How far a point looks along its normal."""
    stray: float = 0.8
    """How far out a piece may lie, with the edge of the grid over the object as 1."""
    speck: float = 4.0
    """The area of the smallest piece or hole."""


@dataclass(frozen=True, slots=True, eq=False)
class Outline:
    """A spline in a window's pixels."""

    rings: Curves
    cover: np.ndarray
    depth: np.ndarray

    @classmethod
    def of(cls, rings: Curves, size: tuple[int, int]) -> "Outline":
        cover = coverage(rings, size)
        return cls(rings, cover, signed_distance(cover))


def fit_outline(
    start: Curves,
    potential: FusedPotential,
    stiffness: float,
    to_grid: np.ndarray,
    settings: OutlineSettings,
) -> Outline:
    """Redraw the warm start where the evidence is against it, then fit a spline from there."""
    size = potential.evidence.shape[::-1]
    inside = cv2.addWeighted(
        coverage(start, size), 2 * settings.hold, potential.evidence, 1, -settings.hold
    )
    rings = trace(inside, 0)
    rings = rings.select(_belong(rings, to_grid, settings))
    if len(rings):
        template = spline_template(spline_through(rings, settings.knots))
        potential = FusedPotential(
            potential.evidence, potential.product, inside, potential.settings
        )
        rings = fit(template, potential, [_pass(settings, round(stiffness**4, 2))]).curves
    return Outline.of(rings, size)


@lru_cache(maxsize=128)
def _pass(settings: OutlineSettings, more_ridge: float) -> Pass:
    # The warm start has the pose already, so only the deformation is fitted.
    return Pass(
        settings.reach,
        step=0.5,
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
    pairs, large = list(zip(areas, remoteness, strict=True)), 0.3 * max(areas, default=0)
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
