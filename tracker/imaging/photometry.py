"""Photometric normalisation: colours as one object's tracker sees them, evenly lit, and enriched
where the video is grey."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from tracker.imaging.sampler import FrameSampler
from tracker.imaging.window import Window

_GREY = 2.0  # a spread of chroma, in levels, that is only noise
_MOST_GAIN = 8.0
_GREY_STRETCH = 6.0  # in grey video an idle chroma channel magnifies the levels by this
_LIGHT_RATE = 0.01  # how fast a change in the object's own brightness is evened out
_SLIGHT = 0.04  # a smaller change of light does no harm
_QUANTILES = np.linspace(0.1, 0.9, 7)
_EVENLY = 0.3  # of a change of light: how far any quantile may depart from it
_DARK, _CLIPPED = 3, 250  # levels beyond which brightness says nothing of the light


class Photometry(NamedTuple):
    gain: float = 1.0
    luma: float = 0.0
    """The object's first brightness."""
    background: float | None = None
    """In grey video, the level round the object."""

    @classmethod
    def of(cls, window: Window, distance: np.ndarray) -> "Photometry":
        colours = window.pixels[..., :3].reshape(-1, 3)
        inside = distance.ravel() >= min(distance.max(), 0)
        grey = colours[:, 1:].std(axis=0).max() < _GREY
        background = float(np.median(colours[~inside | inside.all(), 0])) if grey else None
        return cls(1.0, float(colours[inside, 0].mean()), background)

    def applied(self, frame: FrameSampler) -> FrameSampler:
        # In steps, since a gain that crept would move every level's rounding in a still scene.
        gain = round(self.gain, 2)
        chroma: tuple[float, ...] = 0, gain, 0, 128 * (1 - gain), 0, 0, gain, 128 * (1 - gain)
        if self.background is not None:
            chroma = gain * _GREY_STRETCH, 0, 0, 128 - _GREY_STRETCH * self.background, 0, 0, 0, 0
        return frame.toned((gain, 0, 0, 0, *chroma), self.background is not None)

    def adapted(self, luma: float) -> "Photometry":
        """A little nearer to undoing the change in the object's mean, which is now `luma`."""
        change = (luma + 5) / (self.luma + 5)
        return self._times(change**-_LIGHT_RATE) if abs(change - 1) > _SLIGHT else self

    def relit(self, last: Window, now: Window) -> "Photometry | None":
        """The normalisation that undoes a sudden change of light, if there was one.

        Light scales dark and bright parts alike, which a change of content does not.
        """
        coarse = [window.levels[-1][..., None].view(np.uint8) for window in (last, now)]
        before, after = (cv2.mean(pixels)[0] + 1 for pixels in coarse)
        if abs(math.log(after / before)) < _SLIGHT:
            return None
        old, new = (
            np.sort(p[..., 0], None)[(_QUANTILES * p[..., 0].size).astype(int)] for p in coarse
        )
        usable = (np.minimum(old, new) > _DARK) & (np.maximum(old, new) < _CLIPPED)
        if usable.sum() < len(usable) / 3:
            return None
        old, new = old[usable].astype(float), new[usable].astype(float)
        change = new.sum() / old.sum()
        even = np.abs(new - change * old) < _EVENLY * abs(change - 1) * np.minimum(old, new) + 1
        return self._times(1 / change) if even.all() and abs(change - 1) > _SLIGHT else None

    def _times(self, factor: float) -> "Photometry":
        return Photometry(min(max(self.gain * factor, 1 / _MOST_GAIN), _MOST_GAIN), *self[1:])
