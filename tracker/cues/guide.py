"""The guide's outline as evidence: in the frame that it looked at, and carried to others."""

from typing import NamedTuple

import cv2
import numpy as np

from tracker.imaging.motion import Motion
from tracker.imaging.pixels import F32
from tracker.imaging.window import Window, signed_distance
from tracker.shapes import Curves, coverage

_SOFTNESS = 3.0  # window pixels over which an outline's evidence changes sides
_MISMATCH = 8.0  # a colour difference, in levels, at which a carried pixel counts half
_CHANNELS = np.array([[0.7, 0.3, 0.3, 0.0]])  # chroma is stretched, and the gradient is left out


def distance_into(curves: Curves, window: Window) -> np.ndarray:
    """The signed distance into the frame's `curves`, over the window."""
    return signed_distance(coverage(curves.moved(window.pose.inverse()), window.size))


class OutlineCue(NamedTuple):
    """Log odds of `weight` for the inside of `curves`, and as much against the outside."""

    curves: Curves
    weight: float

    def log_odds(self, window: Window) -> np.ndarray:
        return F32(self.weight) * np.tanh(distance_into(self.curves, window) / F32(_SOFTNESS))


class CarriedOutline:
    """An outline that is known in one frame, carried along the flow to the frames beside it.

    Each pixel keeps the place in that frame from which it came. So the outline is not blurred
    from step to step, and a pixel whose colour is not that of its source is known to be wrong.
    """

    def __init__(self, curves: Curves, window: Window) -> None:
        self.distance = self._distance = distance_into(curves, window)
        self._pixels, self._sources = window.pixels, _places(window)

    def carry(self, motion: Motion, window: Window) -> None:
        """Go on to the next `window`, from which `motion` leads back to the last."""
        self._sources = _read(self._sources, _places(window) + cv2.merge((motion.x, motion.y)))
        self.distance = _read(self._distance, self._sources)

    def log_odds(self, window: Window) -> np.ndarray:
        """From -1 to 1, in the window to which it was last carried."""
        gaps = cv2.absdiff(_read(self._pixels, self._sources), window.pixels)
        mismatch = cv2.boxFilter(cv2.transform(gaps, _CHANNELS), cv2.CV_32F, (5, 5))
        return np.tanh(self.distance / F32(_SOFTNESS)) / (1 + (mismatch / F32(_MISMATCH)) ** 2)


def _places(window: Window) -> np.ndarray:
    return cv2.merge(np.meshgrid(*(np.arange(length, dtype=F32) for length in window.size)))


def _read(image: np.ndarray, places: np.ndarray) -> np.ndarray:
    return cv2.remap(image, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
