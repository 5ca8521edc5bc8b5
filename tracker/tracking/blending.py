"""Averages of outlines: joining two tracks of one object, and smoothing one track over time."""

import math
from collections.abc import Sequence

import numpy as np

from tracker.imaging.window import signed_distance
from tracker.shapes import Curves, Pose, coverage, trace
from tracker.tracking.result import Result, State

_GRID = 160  # pixels across an average: twice what the tracker's own window resolves
_RIM = 3
_SPECK = 4  # grid pixels; a smaller piece is an accident of averaging
_EDGE = 3  # grid pixels; outlines that are closer are averaged, and beyond it they vote
_BENEFIT = 0.2  # tracks shed parts more often than they gain clutter, so the doubtful is kept
_SHARED = 0.5  # of the smaller outline; two that share less are on different things


def join(forward: Result, backward: Result, along: float) -> Result:
    """One result from the tracks that left the keyframes on either side.

    `along` runs from 0 at the earlier keyframe to 1 at the later. Each track counts for more the
    nearer its keyframe is and the surer it is.
    """
    ahead, behind = (
        nearness * (result.confidence + 0.01) * (result.state is not State.LOST)
        for result, nearness in ((forward, 1 - along), (backward, along))
    )
    best = backward if behind > ahead else forward
    if not (len(forward.curves) and len(backward.curves)):
        return best
    depths, grid = _depths([forward.curves, backward.curves])
    a, b = np.tanh(depths / _EDGE)
    if np.count_nonzero((a > 0) & (b > 0)) <= _SHARED * min((a > 0).sum(), (b > 0).sum()):
        return best
    share = float(behind / (ahead + behind))
    return _outlined(best, a + share * (b - a) + _BENEFIT * np.abs(b - a), grid)


def smoothed(track: Sequence[Result], sigma: float) -> Result:
    """The middle one of consecutive tracked results, as a Gaussian mean of place and of shape."""
    middle = track[len(track) // 2]
    weights = np.exp(-0.5 * ((np.arange(len(track)) - len(track) // 2) / sigma) ** 2)
    weights /= weights.sum()
    centres = np.array([result.centroid for result in track])
    shifts = weights @ centres - centres
    outlines = [r.curves.at(r.curves.points + s) for r, s in zip(track, shifts, strict=True)]
    depths, grid = _depths(outlines)
    return _outlined(middle, np.average(depths, axis=0, weights=weights), grid)


def _depths(outlines: Sequence[Curves]) -> tuple[np.ndarray, Pose]:
    """The outlines' signed distances on one grid, and the map from that grid to the frame."""
    x, y, w, h = Curves.of(outline.points for outline in outlines).box
    step = max(math.sqrt(w * h), max(w, h) / 4, 1) / _GRID
    grid = Pose.of(x - _RIM * step, y - _RIM * step, scale=step)
    size = math.ceil(w / step) + 2 * _RIM, math.ceil(h / step) + 2 * _RIM
    covers = (coverage(outline.moved(grid.inverse()), size) for outline in outlines)
    return np.stack([signed_distance(cover) for cover in covers]), grid


def _outlined(result: Result, field: np.ndarray, grid: Pose) -> Result:
    """The result with its outline round where `field` is positive, if that is anywhere."""
    rings = trace(field, 0)
    rings = rings.select(np.abs(rings.areas) > _SPECK)
    if not len(rings):
        return result
    return result.with_outline(rings.resampled(2).moved(grid).within(result.size))
