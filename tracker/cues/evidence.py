"""Region evidence: the sum of the cues, smoothed within the picture's edges.

The fused product finds an edge but not its side, and is zero for a soft one. Region evidence
decides what belongs to the object, so the outline is fitted to both.
"""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from tracker.imaging.pixels import F32, squash
from tracker.imaging.smoothing import smooth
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


def combine(
    odds: Sequence[np.ndarray], window: Window, bias: float, s: EvidenceSettings
) -> np.ndarray:
    total = odds[0] + odds[1]
    for more in odds[2:]:
        total += more
    _saturate(total, F32(s.bias + bias), F32(1 / s.saturation))
    smoothed = smooth(total, window.levels[0], s.reach, s.contrast)
    return cv2.addWeighted(smoothed, 1 - s.detail, total, s.detail, 0)


@kernel
def _saturate(total: np.ndarray, bias: np.float32, slope: np.float32) -> None:
    odds = total.ravel()
    for i in range(len(odds)):
        odds[i] = F32(CERTAIN) * squash((odds[i] + bias) * slope)
