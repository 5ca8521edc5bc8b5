"""The fit: the last spline is carried by the flow, spliced where the evidence demands it, and
settled on the potential."""

from typing import NamedTuple

import numpy as np

from tracker.cues.colour import GRID
from tracker.fitting import Pass, fit
from tracker.imaging.pixels import F32, sample
from tracker.jit import inline, kernel
from tracker.shapes import trace
from tracker.shapes.splicing import Splicing
from tracker.tracking.observation import Observation
from tracker.tracking.state import SPACING, Outline, TrackState

_POSE_IS_KNOWN = (1e6, 1e6, 1e6)  # the warm start has it, so only the deformation is fitted
_MAIN = 0.3  # of the largest piece's area: so large a piece is kept wherever it lies


class OutlineSettings(NamedTuple):
    """Lengths are in window pixels."""

    inset: float = 1.5
    """A control point moves with the flow this far inside it."""
    hold: float = 0.3
    """The evidence that it takes to overrule the warm start."""
    closest: float = 0.7
    detail: float = 2.5
    tolerance: float = 0.55
    capture: float = 3.0
    """These four are those of `Splicing`, where the last is its reach."""
    slack: float = 0.9
    """The least tolerance, in the frame's pixels."""
    reach: float = 1.6
    """How far a point looks along its normal."""
    step: float = 0.4
    finest: float = 0.72
    """The spacing of those looks, and its least in the frame's pixels."""
    smoothness: float = 1.0
    inertia: float = 0.4
    ridge: float = 0.05
    """The precision of the prior on a control point's move; stiffness adds to it."""
    vague: float = 1.0
    """What is added to it where no cue tells the object apart."""
    stray: float = 0.8
    """How far out a piece may lie, with the edge of the grid over the object as 1."""
    speck: float = 4.0
    """The area of the smallest piece or hole."""
    birth: float = 12.0
    """The same for one that is new."""


def fit_outline(state: TrackState, seen: Observation, s: OutlineSettings) -> Outline:
    if state.outline.model:
        return state.outline.model.fit(state, seen, s.inset)
    spline, potential, scale = state.outline.spline, seen.potential, seen.window.pose.scale
    spline = spline.at(seen.motion.advance(spline.controls, s.inset).points)

    rings = trace(_held(potential.evidence, seen.distance, s.hold), 0)
    areas = rings.areas
    keep = _belong(rings.points, rings.starts, areas, seen.distance, seen.grid, s)
    tolerance = max(s.tolerance, s.slack / scale)
    splicing = Splicing(SPACING, s.closest, s.detail, tolerance, s.capture)
    spline = spline.spliced(rings.select(keep), splicing)

    if len(spline.ids) and s.reach:
        step = max(s.step, round(s.finest / scale, 1))
        ridge = s.ridge + seen.stiffness**4 + s.vague * seen.ambiguity
        settling = Pass(s.reach, step, s.smoothness, s.inertia, ridge, pose_damping=_POSE_IS_KNOWN)
        spline = spline.at(fit(spline.template(), potential, [settling]).curves.points)
    # A sliver whose sides have passed each other has turned inside out.
    spline = spline.select(spline.controls.areas * areas[keep] > 0)
    return Outline.of(spline, spline.curves(), seen.window)


@kernel
def _held(evidence: np.ndarray, distance: np.ndarray, hold: float) -> np.ndarray:
    """Positive inside the carried outline, except where the evidence overrules it."""
    out = np.empty(evidence.shape, F32)
    for y in range(len(out)):
        for x in range(evidence.shape[1]):
            out[y, x] = evidence[y, x] + F32(hold) * min(
                max(F32(2) * distance[y, x], F32(-1)), F32(1)
            )
    return out


@kernel
def _belong(
    points: np.ndarray,
    starts: np.ndarray,
    areas: np.ndarray,
    distance: np.ndarray,
    grid: np.ndarray,
    s: OutlineSettings,
) -> np.ndarray:
    """Which rings to keep: not specks, nor pieces that have wandered off with something else."""
    remoteness, keep = np.zeros(len(areas)), np.empty(len(areas), np.bool_)
    largest, nearest, least = 0.0, np.inf, np.full(len(areas), s.birth)
    for ring in range(len(areas)):
        for i in range(starts[ring], starts[ring + 1] if abs(areas[ring]) < s.birth else 0):
            if sample(distance, points[i, 0], points[i, 1]) * np.sign(areas[ring]) > 0:
                least[ring] = s.speck
        largest = max(largest, areas[ring])
        for axis in range(2):
            total = 0.0
            for i in range(starts[ring], starts[ring + 1]):
                total += grid[axis, 0] * points[i, 0] + grid[axis, 1] * points[i, 1]
            middle = total / (starts[ring + 1] - starts[ring]) + grid[axis, 2]
            remoteness[ring] = max(remoteness[ring], abs(2 * middle / GRID - 1))
    for ring in range(len(areas)):
        if areas[ring] >= _MAIN * largest:
            nearest = min(nearest, remoteness[ring])
    for ring in range(len(areas)):
        keep[ring] = areas[ring] > least[ring] and remoteness[ring] <= max(s.stray, nearest)
    for hole in range(len(areas)):
        for ring in range(len(areas) if areas[hole] < -least[hole] else 0):
            if keep[ring] and areas[ring] > -areas[hole]:  # a piece takes its holes with it
                keep[hole] |= _encloses(points, starts[ring], starts[ring + 1], starts[hole])
    return keep


@inline
def _encloses(points: np.ndarray, first: int, end: int, index: int) -> bool:
    x, y, inside, j = points[index, 0], points[index, 1], False, end - 1
    for i in range(first, end):
        if (points[i, 1] > y) != (points[j, 1] > y):
            share = (y - points[i, 1]) / (points[j, 1] - points[i, 1])
            inside ^= x < points[i, 0] + share * (points[j, 0] - points[i, 0])
        j = i
    return inside
