"""Pixels that two outlines both claim."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tracker.imaging.motion import Motion
from tracker.imaging.window import Window
from tracker.shapes import Curves, Pose, coverage, fill, trace
from tracker.shapes.overlap import boxes_meet
from tracker.tracking.result import Result, State

_OBJECTION = 10  # in log odds: more than colour and motion can say for a pixel
_VAGUE = 2  # the same where nothing tells the objects apart, and neither outline is sure
_FLOW_ERROR = 0.7  # window pixels
_NONE = np.empty((0, 2))


def disputed(a: Curves, b: Curves) -> np.ndarray:
    """(N, 2) centres of the pixels inside both."""
    if not (len(a) and len(b) and boxes_meet(a.box, b.box)):
        return _NONE
    (ax, ay, aw, ah), (bx, by, bw, bh) = a.box, b.box
    left, top = math.floor(max(ax, bx)), math.floor(max(ay, by))
    size = math.ceil(min(ax + aw, bx + bw)) - left, math.ceil(min(ay + ah, by + bh)) - top
    inward = Pose.of(-left, -top)
    both = fill(a.moved(inward), size) & fill(b.moved(inward), size)
    return np.argwhere(both)[:, ::-1] + (left + 0.5, top + 0.5)


class RivalCue(NamedTuple):
    """The evidence against pixels that others hold, which colour cannot give for a lookalike.

    Within its remembered `shape`, an object may still claim those that move as it does.
    """

    rivals: Sequence[Curves]
    motion: Motion
    shape: np.ndarray
    ambiguity: float

    def log_odds(self, window: Window) -> np.ndarray:
        inward, motion = window.pose.inverse(), self.motion
        held = np.maximum.reduce([coverage(r.moved(inward), window.size) for r in self.rivals])
        foreign = np.maximum(-2 * self.shape, motion.departure(motion.object) - _FLOW_ERROR)
        return -(_OBJECTION + (_VAGUE - _OBJECTION) * self.ambiguity) * held * foreign.clip(0, 1)


def without(result: Result, rival: Curves) -> Result:
    """The result less the rival's pixels; it gains none."""
    x, y, w, h = box = result.curves.box
    outward, size = Pose.of(math.floor(x) - 1, math.floor(y) - 1), (int(w) + 4, int(h) + 4)
    own, theirs = (rings.moved(outward.inverse()) for rings in (result.curves, rival))
    kept, cover = fill(own, size) & ~fill(theirs, size), coverage(own, size)
    # Clear of a half on the right side, so that rounding in a file moves no pixel.
    rings = trace(np.where(kept, np.maximum(cover, 0.6), np.minimum(cover, 0.4)))
    if not len(rings):
        return replace(result.with_outline(rings), state=State.OCCLUDED, predicted=box)
    return result.with_outline(rings.moved(outward).within(result.size))


def apart(results: Sequence[Result]) -> list[Result]:
    """The same results with no pixel in two; earlier ones keep what is disputed."""
    kept: list[Result] = []
    for result in results:
        for other in kept:
            if len(disputed(other.curves, result.curves)):
                result = without(result, other.curves)
        kept.append(result)
    return kept
