"""Region evidence: the sum of the cues, smoothed within the picture's edges.

The fused product finds an edge but not its side, and is zero for a soft one. Region evidence
decides what belongs to the object, so the outline is fitted to both.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tracker.imaging.pixels import F32, squash
from tracker.imaging.smoothing import blurred, smooth
from tracker.imaging.window import Window
from tracker.jit import kernel

CERTAIN = 3.0
"""Evidence lies within this of zero."""


class EvidenceSettings(NamedTuple):
    bias: float = -0.3
    """The log odds of a pixel about which no cue has anything to say."""
    saturation: float = 3.0
    """A larger sum counts little more, so that smoothing is a vote and no pixel outshouts it."""
    reach: float = 4.0
    """How far evidence spreads over even colour, in window pixels."""
    contrast: float = 14.0
    """A step in colour that it hardly crosses."""
    detail: float = 0.14
    """The share of the evidence that is left unsmoothed, which keeps thin parts."""
    vagueness: float = 7.0
    """Evidence is blurred by this where no cue tells the object apart, as edges mean little."""


def combine(
    odds: Sequence[np.ndarray],
    weights: Sequence[float],
    bias: float,
    ambiguity: float,
    window: Window,
    s: EvidenceSettings,
) -> np.ndarray:
    total = np.full(odds[0].shape, bias, F32)
    for more, weight in zip(odds, weights, strict=True):
        _add(total, more, float(weight), 1.0)
    _saturate(total, 1 / s.saturation)
    _add(total, smooth(total, window.levels[0], s.reach, s.contrast), 1 - s.detail, s.detail)
    return blurred(total, s.vagueness * ambiguity)


@kernel
def _add(total: np.ndarray, more: np.ndarray, weight: float, keep: float) -> None:
    odds, others = total.ravel(), more.ravel()
    for i in range(len(odds)):
        odds[i] = F32(keep) * odds[i] + F32(weight) * others[i]


@kernel
def _saturate(total: np.ndarray, slope: float) -> None:
    odds = total.ravel()
    for i in range(len(odds)):
        odds[i] = F32(CERTAIN) * squash(odds[i] * F32(slope))
