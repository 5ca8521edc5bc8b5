"""What an object looks like inside its outline: its colours, its grain and its shading."""

from dataclasses import dataclass

import cv2
import numpy as np

from tracker.localisation.pyramid import Level, sample
from tracker.shapes import Curves, Pose, fill
from tracker.shapes.pose import as_complex

_LUMA, _CHROMA, _GRAIN = 8, 16, 10  # bins
_NOISE = 3.0  # grey levels: shading fainter than this correlates with nothing


def _blur(bins: int, width: float) -> np.ndarray:
    weights = np.exp(-0.5 * ((np.arange(bins)[:, None] - np.arange(bins)) / width) ** 2)
    return weights / weights.sum(axis=0)


# Neighbouring bins share their counts, so that a change of light costs little.
_SPREAD_LUMA, _SPREAD_CHROMA, _SPREAD_GRAIN = _blur(_LUMA, 1), _blur(_CHROMA, 0.6), _blur(_GRAIN, 1)


@dataclass(frozen=True, slots=True, eq=False)
class Histograms:
    """Square roots of histograms, a row for each example."""

    colours: np.ndarray
    grains: np.ndarray

    @classmethod
    def of(cls, level: Level, region: Curves) -> "Histograms":
        """Of the pixels within `region`, which is in the picture's own coordinates."""
        rings = region.moved(level.pose)
        x, y, w, h = rings.box
        height, width = level.colours.shape[:2]
        left, top = min(max(int(x), 0), width - 1), min(max(int(y), 0), height - 1)
        crop = level.colours[top : max(int(y + h), top) + 1, left : max(int(x + w), left) + 1]
        inside = fill(rings.at(rings.points - (left, top)), crop.shape[1::-1]).view(np.uint8)
        clipped = np.clip(crop, *np.array([[0, 48, 48], [255, 207, 207]], np.uint8))
        bins, ranges = [_LUMA, _CHROMA, _CHROMA], [0, 256, 48, 208, 48, 208]
        counts = _SPREAD_CHROMA @ cv2.calcHist([clipped], [0, 1, 2], inside, bins, ranges)
        colours = _SPREAD_LUMA @ (counts @ _SPREAD_CHROMA.T).reshape(_LUMA, -1)
        rough = cv2.morphologyEx(crop[..., 0], cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
        steps = np.log1p(rough[inside > 0] / 4) * (_GRAIN / np.log(65))
        grains = _SPREAD_GRAIN @ np.bincount(steps.astype(int), minlength=_GRAIN)
        return cls(*(np.sqrt(h / max(h.sum(), 1e-9)).reshape(1, -1) for h in (colours, grains)))

    def __add__(self, other: "Histograms") -> "Histograms":
        """The examples of both."""
        return Histograms(np.r_[self.colours, other.colours], np.r_[self.grains, other.grains])

    def likeness(self, other: "Histograms") -> float:
        """From 0 to 1: the Bhattacharyya coefficients of the closest examples, multiplied."""
        return float(((self.colours @ other.colours.T) * (self.grains @ other.grains.T)).max())


@dataclass(frozen=True, slots=True, eq=False)
class Shading:
    """An example's light and dark, place by place, by which the very same object is known."""

    places: np.ndarray
    """Complex, in the pattern's pixels."""
    values: np.ndarray
    """Luma there, with zero mean and unit length."""

    @classmethod
    def of(cls, level: Level, region: Curves) -> "Shading":
        inside = fill(region.moved(level.pose), level.colours.shape[1::-1])
        inside[0, 0] |= not inside[::2, ::2].any()
        pixels = np.argwhere(inside[::2, ::2])[:, ::-1] * 2 + 0.5
        places = as_complex(level.pose.inverse().apply(pixels))
        return cls(places, _standardised(level, as_complex(pixels)))

    def correlation(self, level: Level, pose: Pose) -> float:
        """From -1 to 1, with the pattern placed on `level` by `pose`."""
        return float(self.values @ _standardised(level, self.places * pose.turn + pose.shift))


def _standardised(level: Level, points: np.ndarray) -> np.ndarray:
    luma = sample(level.colours, points)[:, 0].astype(np.float64)
    luma -= luma.mean()
    return luma / np.sqrt(luma @ luma + _NOISE**2 * len(luma))
