"""Averages of outlines: joining two tracks of one object, and smoothing one track over time."""

import math
from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from tracker.shapes import Curves, Pose, coverage, fill, trace
from tracker.tracking.result import Result, State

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
        mean += np.float32(weight) * _depth(coverage(outline.moved(grid.inverse()), size))
    rings = trace(mean, 0)
    return rings.select(np.abs(rings.areas) > _SPECK).resampled(2).moved(grid)


def _depth(cover: np.ndarray) -> np.ndarray:
    """The signed distance to the outline, positive inside."""
    inside = (cover > 0.5).view(np.uint8)
    depth = cv2.distanceTransform(inside, cv2.DIST_L2, 3)
    depth -= cv2.distanceTransform(1 - inside, cv2.DIST_L2, 3)
    return depth - np.sign(depth) + cover - 0.5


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
    best = pair[weights[1] > weights[0]]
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
    inside = curves.at(np.clip(curves.points, 0, middle.size))
    return replace(middle, curves=inside) if len(curves) else middle


def apart(results: Sequence[Result]) -> list[Result]:
    """The same results with no pixel in two; earlier ones keep what is disputed."""
    kept: list[Result] = []
    for result in results:
        rivals = [other.curves for other in kept if _near(other.curves, result.curves)]
        kept.append(_without(result, rivals) if rivals else result)
    return kept


def _near(a: Curves, b: Curves) -> bool:
    if not (len(a) and len(b)):
        return False
    (ax, ay, aw, ah), (bx, by, bw, bh) = a.box, b.box
    return ax < bx + bw and bx < ax + aw and ay < by + bh and by < ay + ah


def _without(result: Result, rivals: list[Curves]) -> Result:
    x, y, w, h = box = result.curves.box
    corner, size = np.floor([x, y]) - 1, (int(w) + 4, int(h) + 4)
    own, *others = (rings.at(rings.points - corner) for rings in (result.curves, *rivals))
    taken = np.logical_or.reduce([fill(other, size) for other in others])
    if not (fill(own, size) & taken).any():
        return result
    rings = trace(coverage(own, size) * ~taken)
    if not len(rings):
        return replace(result, state=State.OCCLUDED, curves=rings, predicted=box)
    return replace(result, curves=rings.at(rings.points + corner))
