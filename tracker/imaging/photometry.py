"""Colours as one object's tracker sees them: evenly lit, and enriched where the video is grey."""

from typing import NamedTuple

import numpy as np

from tracker.imaging.frame import Frame

_GREY = 2.0  # a spread of chroma, in levels, that is only noise
_MOST_GAIN = 8.0


class PhotometrySettings(NamedTuple):
    grey_stretch: float = 6.0
    """In grey video an idle chroma channel magnifies the levels round the background's."""
    light_rate: float = 0.01
    """How fast a change in the object's brightness is evened out."""


class Photometry:
    def __init__(
        self, pixels: np.ndarray, distance: np.ndarray, settings: PhotometrySettings
    ) -> None:
        colours, inside = pixels[..., :3].reshape(-1, 3), distance.ravel() >= min(distance.max(), 0)
        self._settings, self._gain = settings, 1.0
        self._luma = float(colours[inside, 0].mean())
        self._grey = bool(colours[:, 1:].std(axis=0).max() < _GREY)
        self._background = float(np.median(colours[~inside | inside.all(), 0]))

    def applied(self, frame: Frame) -> Frame:
        # In steps, since a gain that crept would move every level's rounding in a still scene.
        gain, stretch = round(self._gain, 2), self._settings.grey_stretch
        chroma: tuple[float, ...] = 0, gain, 0, 128 * (1 - gain), 0, 0, gain, 128 * (1 - gain)
        if self._grey:
            chroma = gain * stretch, 0, 0, 128 - stretch * self._background, 0, 0, 0, 0
        return frame.toned((gain, 0, 0, 0, *chroma), self._grey)

    def learn(self, luma: float) -> None:
        """`luma` is the object's mean, with this tone applied."""
        gain = self._gain * ((self._luma + 5) / (luma + 5)) ** self._settings.light_rate
        self._gain = min(max(gain, 1 / _MOST_GAIN), _MOST_GAIN)
