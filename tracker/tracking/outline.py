"""Fitting the spline to a frame's potential, and repairing its topology on the way."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from tracker.fitting import Pass, fit
from tracker.jit import kernel
from tracker.potentials.colour import GRID
from tracker.potentials.fused import FusedPotential
from tracker.potentials.pixels import F32
from tracker.shapes import Curves, coverage, trace
from tracker.shapes.raster import encloses
from tracker.shapes.spline import moved_controls, spline_template, spline_through
from tracker.tracking.window import signed_distance

_WIDE, _FINE = 5, 2  # how far the two passes look, in window pixels


class OutlineSettings(NamedTuple):
    knots: float = 2.5
    """The spacing of the control points, in window pixels."""
    smoothness: float = 0.1
    inertia: float = 0.01
    ridge: float = 0.05
    """The precision of the prior on a control point's move; stiffness adds to it."""
    add: float = 0.5
    """A patch with this much evidence joins the object; likewise `cut`, against."""
    cut: float = 0.5
    stray: float = 0.8
    """How far out a piece may lie, with the edge of the grid over the object as 1."""
    speck: float = 4.0
    """The area of the smallest piece or hole."""


@dataclass(frozen=True, slots=True, eq=False)
class Outline:
    """A spline in a window's pixels."""

    controls: Curves
    rings: Curves
    cover: np.ndarray
    depth: np.ndarray

    @classmethod
    def of(cls, rings: Curves, size: tuple[int, int], controls: Curves | None = None) -> "Outline":
        cover = coverage(rings, size)
        if controls is None:
            controls = spline_through(rings, OutlineSettings().knots)
        return cls(controls, rings, cover, signed_distance(cover))


def fit_outline(
    controls: Curves,
    potential: FusedPotential,
    stiffness: float,
    to_grid: np.ndarray,
    settings: OutlineSettings,
) -> Outline:
    """Fit from the warm start; let pieces and holes come and go; fit again, finely."""
    size = potential.evidence.shape[::-1]
    wide, fine = _passes(settings, round(stiffness**4, 2))
    rings = controls
    if len(controls):
        rings = fit(spline_template(controls, 1), potential, [wide]).template.curves
    inside = _repair(
        coverage(rings, size), potential.evidence, F32(settings.add), F32(settings.cut)
    )
    rings = trace(inside, 0)
    rings = rings.select(_belong(rings, to_grid, settings))
    if not len(rings):
        return Outline.of(rings, size, rings)
    controls = spline_through(rings, settings.knots)
    potential = FusedPotential(potential.evidence, potential.product, inside, potential.settings)
    template = fit(spline_template(controls), potential, [fine]).template
    return Outline.of(template.curves, size, moved_controls(controls, template))


@lru_cache(maxsize=128)
def _passes(settings: OutlineSettings, more_ridge: float) -> tuple[Pass, Pass]:
    # The warm start has the pose already, so the passes fit only the deformation.
    common = Pass(
        0,
        inertia=settings.inertia,
        stiffness=settings.ridge + more_ridge,
        grip=1,
        pose_damping=(1e6, 1e6, 1e6),
    )
    return (
        replace(common, reach=_WIDE, smoothness=settings.smoothness / 2),
        replace(common, reach=_FINE, step=0.5, smoothness=settings.smoothness),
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


@kernel
def _repair(
    cover: np.ndarray, evidence: np.ndarray, add: np.float32, cut: np.float32
) -> np.ndarray:
    """`cover` less a half, overruled wherever a whole 3x3 patch of evidence says otherwise."""
    height, width = cover.shape
    verdicts, rows = (
        np.zeros((height, width + 2), np.uint8),
        np.zeros((height + 2, width), np.uint8),
    )
    for y in range(height):
        for x in range(width):
            verdicts[y, x + 1] = (evidence[y, x] > add) + 2 * (evidence[y, x] < -cut)
    column = np.zeros(width + 2, np.uint8)
    core = np.zeros(width + 2, np.uint8)
    for y in range(1, height - 1):
        for x in range(width + 2):
            column[x] = verdicts[y - 1, x] & verdicts[y, x] & verdicts[y + 1, x]
        for x in range(width):
            core[x + 1] = column[x] & column[x + 1] & column[x + 2]
        for x in range(width):
            rows[y + 1, x] = core[x] | core[x + 1] | core[x + 2]
    inside = np.empty((height, width), F32)
    for y in range(height):
        for x in range(width):
            verdict = rows[y, x] | rows[y + 1, x] | rows[y + 2, x]
            share = F32(1) if verdict == 1 else (F32(0) if verdict == 2 else cover[y, x])
            inside[y, x] = share - F32(0.5)
    return inside
