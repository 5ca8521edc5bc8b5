"""The guide's outline as evidence: in the frame that it looked at, and carried to others."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from tracker.imaging.motion import Motion
from tracker.imaging.pixels import F32
from tracker.imaging.window import Window, signed_distance
from tracker.shapes import Curves, Size, coverage

# Window pixels over which the evidence changes sides. A carried outline keeps its thin parts.
_SOFT, _SHARP = F32(3.0), F32(1.2)
_MISMATCH = F32(14)  # a colour difference, in levels, at which a carried pixel counts half
_CHANNELS = np.array([[0.7, 0.3, 0.3, 0.0]])  # chroma is stretched, and the gradient is left out
_HISTOGRAM = [0, 1, 2], [16, 24, 24], [0, 256] * 3  # channels, bins and ranges
_BAND = 10  # window pixels on either side of an outline, whose colours are counted
_UNSEEN, _TELLING = 5, 3.0  # the count that every colour starts with, and the largest log ratio


def distance_into(curves: Curves, window: Window) -> np.ndarray:
    """The signed distance into the frame's `curves`, over the window."""
    return signed_distance(coverage(curves.moved(window.pose.inverse()), window.size))


class OutlineCue(NamedTuple):
    """Log odds of `weight` for the inside of `curves`, and as much against the outside."""

    curves: Curves
    weight: float

    def log_odds(self, window: Window) -> np.ndarray:
        return F32(self.weight) * np.tanh(distance_into(self.curves, window) / _SOFT)


class CarriedOutline:
    """An outline that is known in one frame, carried along the flow to the frames beside it.

    Each pixel keeps the place in that frame from which it came. So the outline is not blurred
    from step to step, and a pixel whose colour is not that of its source is known to be wrong.
    """

    def __init__(self, curves: Curves, window: Window) -> None:
        self.distance = self._distance = distance_into(curves, window)
        self._pixels, self._sources = window.pixels, _places(window.size)

    def carry(self, motion: Motion, window: Window) -> None:
        """Go on to the next `window`, from which `motion` leads back to the last."""
        moves = cv2.merge((motion.x, motion.y))
        self._sources = _read(self._sources, _places(window.size) + moves)
        self.distance = _read(self._distance, self._sources)

    def log_odds(self, window: Window) -> np.ndarray:
        """From -1 to 1, in the window to which it was last carried."""
        gaps = cv2.absdiff(_read(self._pixels, self._sources), window.pixels)
        mismatch = cv2.boxFilter(cv2.transform(gaps, _CHANNELS), cv2.CV_32F, (3, 3)) / _MISMATCH
        return np.tanh(self.distance / _SHARP) / (1 + mismatch * mismatch)


class BorderColourCue:
    """How much commoner each colour is just inside some known outlines than just outside."""

    def __init__(self, known: Sequence[tuple[Curves, Window]], weight: float) -> None:
        channels, bins, ranges = _HISTOGRAM
        counts = np.full((2, *bins), _UNSEEN, F32)
        for curves, window in known:
            distance = distance_into(curves, window)
            for count, depth in zip(counts, (distance, -distance), strict=True):
                band = cv2.inRange(depth, 0, _BAND)
                count += cv2.calcHist([window.pixels], channels, band, bins, ranges)
        self._odds = weight * np.log(counts[0] / counts[1]).clip(-_TELLING, _TELLING)

    def log_odds(self, window: Window) -> np.ndarray:
        channels, _, ranges = _HISTOGRAM
        table = cv2.Mat(self._odds, wrap_channels=False)
        return cv2.calcBackProject([window.pixels.astype(F32)], channels, table, ranges, 1)


@lru_cache(maxsize=8)
def _places(size: Size) -> np.ndarray:
    return cv2.merge(np.meshgrid(*(np.arange(length, dtype=F32) for length in size)))


def _read(image: np.ndarray, places: np.ndarray) -> np.ndarray:
    return cv2.remap(image, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
