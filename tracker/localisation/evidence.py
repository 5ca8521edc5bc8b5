"""How likely it is that a fitted template lies on its object.

Four measures are weighed into log odds. The weights come from logistic regression on ETHZ Shape
Classes and on synthetic scenes of other shapes; none belongs to any one class.
"""

import math
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from tracker.fitting import energy
from tracker.localisation.pattern import SIZE, Pattern, novelty
from tracker.localisation.pyramid import Level, sample
from tracker.shapes import Curves, Pose, Template, fill
from tracker.shapes.pose import as_complex

_COARSE, _ALIGNMENT, _CONTRAST, _PLAINNESS, _BIAS = 25.7, 10.7, 5.7, -37.1, -12.05
_SOFTNESS = 3.0  # log odds are divided by this, so that good matches do not all score 1
_BAND = 9  # level pixels round the region that count as its background


@dataclass(frozen=True, slots=True)
class Evidence:
    coarse: float
    """The coarse search's score: edges in the right places, less clutter, barely deformed."""
    alignment: float
    """From 0 to 1: how much of the fitted outline runs exactly along the edge beneath it."""
    region_contrast: float
    """From 0 to 1: how unlike the colours inside and outside are."""
    line_contrast: float
    """From 0 to 1: how unlike both of those the colours on the outline are."""
    plainness: float
    """Larger for a simple shape, which chance imitates more often."""

    @property
    def is_line(self) -> bool:
        """Whether the object is drawn in lines, rather than filled."""
        return self.line_contrast > 2 * self.region_contrast

    @property
    def log_odds(self) -> float:
        return (
            _COARSE * self.coarse
            + _ALIGNMENT * self.alignment
            + _CONTRAST * max(self.region_contrast, 2 * self.line_contrast - self.region_contrast)
            + _PLAINNESS * self.plainness
            + _BIAS
        )


def score_of(log_odds: float) -> float:
    return 0.5 + 0.5 * math.tanh(log_odds / (2 * _SOFTNESS))


def weigh(pattern: Pattern, fitted: Template, level: Level, coarse: float) -> Evidence:
    """The evidence for `fitted`, which is in the level's pixels."""
    offsets, anchors, groups, plainness = _probes(pattern, fitted.prototype)
    points = as_complex(fitted.curves.points)
    strength = np.hypot(*(sample(plane, points) for plane in level.edges.field))
    alignment = np.square(energy(fitted, level.edges) / (strength + 0.01)).mean()
    colours = sample(level.colours, points[anchors] + offsets * fitted.pose.turn)
    bins = cv2.LUT(colours[None], _BINS)[0].sum(axis=1, dtype=np.int64)
    counts = np.bincount(bins + 256 * groups, minlength=768).reshape(3, 256)
    inside, outside, on = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    region = _chi_square(inside, outside)
    line = _chi_square(on, (inside + outside) / 2) * (1 - region)
    return Evidence(coarse, float(alignment), region, line, plainness)


def _colour_bins() -> np.ndarray:
    """A table whose three channels add up to one of 4 × 8 × 8 bins of YCrCb."""
    values = np.arange(256)
    chroma = np.clip((values - 96) // 8, 0, 7)
    return np.stack([values // 64 * 64, chroma * 8, chroma], axis=1).astype(np.uint8)[None]


_BINS = _colour_bins()


def _chi_square(a: np.ndarray, b: np.ndarray) -> float:
    return float((a - b) ** 2 @ (0.5 / (a + b + 1e-9)))


@lru_cache(maxsize=16)
def _probes(pattern: Pattern, curves: Curves) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
    """Places inside (group 0), outside (1) and on (2) the curves, each an offset from a point of
    theirs so that it follows the fit; and the pattern's plainness."""
    zoom, (x, y, w, h) = SIZE / pattern.size, pattern.region.box
    pose = Pose(complex(zoom), complex(_BAND, _BAND) - zoom * complex(x, y))
    size = int(w * zoom) + 2 * _BAND, int(h * zoom) + 2 * _BAND
    mask = fill(pattern.region.moved(pose), size).view(np.uint8)
    inwards, outwards = (cv2.distanceTransform(m, cv2.DIST_L2, 3) for m in (mask, 1 - mask))
    depth = (inwards - outwards)[::2, ::2]
    bands = depth >= min(1.5, depth.max()), (depth < -1.5) & (depth > -_BAND)
    own = as_complex(curves.points)
    places = [as_complex(pose.inverse().apply(np.argwhere(b)[:, ::-1] * 2 + 0.5)) for b in bands]
    groups = np.repeat([0, 1, 2], [*map(len, places), len(own)])
    every = np.concatenate([*places, own])
    anchors = np.abs(every[:, None] - own).argmin(axis=1)
    plainness = float(novelty(pattern.samples, pattern.size).sum()) ** -0.5
    return every - own[anchors], anchors, groups, plainness
