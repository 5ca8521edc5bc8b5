"""A cue counts as far as it tells this object from its surroundings.

That is measured on each new frame before anything is learned from it: the separation (d') is the
difference between the cue's means inside the predicted outline and just outside it, over their
spread.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tracker.imaging.pixels import F32
from tracker.jit import kernel

_INSIDE, _NEAR, _FAR = 1.0, -1.5, -10.0  # signed distances that bound the two samples
_FADING = 0.99  # a frame: the first surroundings are left behind
_FLOOR = 0.1  # a variance of log odds that any cue has


class ReliabilitySettings(NamedTuple):
    """A cue's weight rises from `least` to 1 as its separation goes from `_low` to `_high`."""

    colour_low: float = 0.9
    colour_high: float = 2.0
    motion_low: float = 0.2
    motion_high: float = 0.7
    least: float = 0.15
    rate: float = 0.05
    assured: float = 0.75
    """The share of the first outline's colour separation that is counted on."""


class Reliability(NamedTuple):
    """Running means of the cues' separations."""

    colour: float = 0.0
    motion: float = 0.0
    background: float = 0.0
    frames: int = 0
    assured: float = 0.0
    """What colour's is at least, going by the first outline. A poor prediction of a lively object
    lowers the measured one, and must not pass for colours that say nothing."""

    @classmethod
    def first(
        cls, overall: np.ndarray, distance: np.ndarray, s: ReliabilitySettings
    ) -> "Reliability":
        """From the overall histograms, which are too coarse to learn an outline by heart."""
        return cls(assured=s.assured * separation(overall, distance))

    def learned(self, separations: Sequence[float], s: ReliabilitySettings) -> "Reliability":
        rate = max(s.rate, 1 / (self.frames + 1))
        a, b, c = (old + rate * (new - old) for old, new in zip(self, separations, strict=False))
        return Reliability(max(a, self.assured), b, c, self.frames + 1, self.assured * _FADING)

    def weights(self, s: ReliabilitySettings) -> tuple[float, float, float]:
        """For colour, motion and background. Until one has been measured, all count in full."""
        if not self.frames:
            return 1.0, 1.0, 1.0
        return (
            _ramp(self.colour, s.colour_low, s.colour_high, s.least),
            _ramp(self.motion, s.motion_low, s.motion_high, s.least),
            _ramp(self.background, s.motion_low, s.motion_high, s.least),
        )

    def ambiguity(self, s: ReliabilitySettings) -> float:
        """From 0, where some cue shows the object plainly, to 1, where none does."""
        return 1 - _ramp(max(self[:3]), s.colour_low, s.colour_high, 0) if self.frames else 0.0


def separation(odds: np.ndarray, distance: np.ndarray) -> float:
    return _separation(odds, distance)


def _ramp(value: float, low: float, high: float, least: float) -> float:
    return least + (1 - least) * min(max((value - low) / (high - low), 0), 1)


@kernel
def _separation(odds: np.ndarray, distance: np.ndarray) -> float:
    inside = outside = F32(1e-3)
    ours = theirs = our_square = their_square = F32(0)
    for y in range(0, len(odds), 3):
        for x in range(odds.shape[1]):
            d, value = distance[y, x], odds[y, x]
            a = F32(1) if d > F32(_INSIDE) else F32(0)
            b = F32(1) if abs(d - F32((_NEAR + _FAR) / 2)) < F32((_NEAR - _FAR) / 2) else F32(0)
            inside, ours, our_square = inside + a, ours + a * value, our_square + a * value * value
            outside, theirs = outside + b, theirs + b * value
            their_square += b * value * value
    ours, theirs = ours / inside, theirs / outside
    spread = our_square / inside - ours * ours + their_square / outside - theirs * theirs
    return (ours - theirs) / np.sqrt(spread + _FLOOR)
