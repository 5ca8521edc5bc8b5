"""Averages of outlines: joining two tracks of one object, and smoothing one track over time."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tracker.shapes import Curves, Pose, coverage, trace
from tracker.tracking.disputes import apart  # noqa: F401
from tracker.tracking.result import Result, State
from tracker.tracking.window import signed_distance

_GRID = 160  # pixels across an average: twice what the tracker's own window resolves
_RIM = 3
_SPECK = 4  # grid pixels; a smaller piece is an accident of averaging


def blend(outlines: Sequence[Curves], weights: Sequence[float]) -> Curves:
    """Where the weighted mean of the outlines' signed distances is zero. It may be empty."""
    x, y, w, h = Curves.of(outline.points for outline in outlines).box
    step = max(math.sqrt(w * h), max(w, h) / 4, 1) / _GRID
    grid = Pose.of(x - _RIM * step, y - _RIM * step, scale=step)
    size = math.ceil(w / step) + 2 * _RIM, math.ceil(h / step) + 2 * _RIM
    mean = np.zeros(size[::-1], np.float32)
    for outline, weight in zip(outlines, weights, strict=True):
        mean += np.float32(weight) * signed_distance(coverage(outline.moved(grid.inverse()), size))
    rings = trace(mean, 0)
    return rings.select(np.abs(rings.areas) > _SPECK).resampled(2).moved(grid)


def join(forward: Result, backward: Result, along: float) -> Result:
    """One result from the tracks that left the keyframes on either side.

    `along` runs from 0 at the earlier keyframe to 1 at the later. Each track counts for more the
    nearer its keyframe is and the surer it is.
    """
    pair = forward, backward
    weights = [
        nearness * (result.confidence + 0.01) * (result.state is not State.LOST)
        for result, nearness in zip(pair, (1 - along, along), strict=True)
    ]
    best = backward if weights[1] > weights[0] else forward
    if not (len(forward.curves) and len(backward.curves)):
        return best
    # The mean of two outlines that are on different things would be on neither.
    (x0, y0), (x1, y1) = forward.curves.centroid, backward.curves.centroid
    if math.hypot(x1 - x0, y1 - y0) > math.sqrt(max(best.area, 0)) / 2:
        return best
    curves = blend([forward.curves, backward.curves], np.divide(weights, sum(weights)).tolist())
    return replace(best, curves=curves) if len(curves) else best


def smoothed(track: Sequence[Result], sigma: float) -> Result:
    """The middle one of consecutive tracked results, as a Gaussian mean of place and of shape."""
    middle = track[len(track) // 2]
    weights = np.exp(-0.5 * ((np.arange(len(track)) - len(track) // 2) / sigma) ** 2)
    weights /= weights.sum()
    centres = np.array([result.centroid for result in track])
    shifts = weights @ centres - centres
    outlines = [r.curves.at(r.curves.points + s) for r, s in zip(track, shifts, strict=True)]
    curves = blend(outlines, weights.tolist())
    return replace(middle, curves=curves.within(middle.size)) if len(curves) else middle
