"""How likely it is that a fitted template lies on its object.

A few measures are weighed into log odds. `scripts/tuning/score.py` fits the weights by logistic
regression over a hundred templates, so that a score means the same for each.
"""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from tracker.localisation.pattern import SIZE, Pattern, novelty
from tracker.localisation.pyramid import DIRECTIONS, FULL, STRIDE, Level, sample
from tracker.shapes import Curves, Pose, Template, fill
from tracker.shapes.pose import as_complex

_SOFTNESS = 4.0  # log odds are divided by this, so that good matches do not all score 1
_BAND = 9  # level pixels round the region that count as its background
_STRETCH = 9.0  # level pixels: about so much of an outline is judged together
_STRONG = 0.5  # an edge that stands out this much from its surroundings is no mere texture
_SMOOTH = 1.5  # roughness below this is only noise and shading, which weaken no edge
_GRAINS = 8  # bins of roughness
_PLACES = np.random.default_rng(0).random((96, 1))  # at which the level of chance is measured


class Evidence(NamedTuple):
    coarse: float
    """The coarse search's score: edges in the right places, less clutter, barely deformed."""
    alignment: float
    """From 0 to 1: how much of the fitted outline runs exactly along the edge beneath it."""
    evenness: float
    """The same, but with a square root over each stretch, so that a missing part costs more."""
    contrast: float
    """How unlike the colours inside and outside are, or both of those and the outline's own."""
    grain_contrast: float
    """From 0 to 1: how unlike inside and outside are in roughness."""
    roughness: float
    """Of the inside. Texture weakens the edges beside it, so what is left of them means more."""
    inner_edges: float
    """The share of the inside on strong edges, as where an outline spans several things."""
    twist: float
    """Radians by which the fit turned the outline, on average, from where it started."""
    detail: float
    """The log of the template's number of telling points: chance imitates few more often."""
    misfit: float
    """What `evenness` lacks, weighed more heavily for a simple shape."""
    chance: float
    """How much the outline's support varies over random places in this picture."""


WEIGHTS = Evidence(
    coarse=60.9,
    alignment=-1.1,
    evenness=10.8,
    contrast=4.7,
    grain_contrast=4.0,
    roughness=3.8,
    inner_edges=-10.2,
    twist=-7.0,
    detail=7.6,
    misfit=-6.0,
    chance=-32.5,
)
BIAS = -63.91


def score_of(log_odds: float) -> float:
    return 0.5 + 0.5 * math.tanh(log_odds / (2 * _SOFTNESS))


def weigh(
    pattern: Pattern, start: Template, fitted: Template, level: Level, coarse: float
) -> tuple[Evidence, np.ndarray, bool]:
    """The evidence for `fitted`, which is in the level's pixels like its `start`; the strength of
    the edge under each point; and whether the object is drawn in lines, rather than filled."""
    layout, normals = _layout(pattern, fitted.prototype), fitted.curves.normals()
    points, ways = as_complex(fitted.curves.points), as_complex(normals)
    support = -level.edges.costs(fitted.curves, normals, np.zeros(1))[:, 0]
    # Places inside and outside hang on the outline's points, so that they follow the fit.
    places = points[layout.anchors] + layout.offsets * fitted.pose.turn
    strength = np.hypot(*(sample(plane, places) for plane in level.edges.field))
    aligned = np.square(support / (strength[-len(points) :] + 0.01))
    bins = cv2.LUT(sample(level.colours, places)[None], _BINS)[0].sum(axis=1, dtype=np.int64)
    inside, outside, on = layout.histograms(bins, 256)
    region = _chi_square(inside, outside)
    line = _chi_square(on, (inside + outside) / 2) * (1 - region)
    grain = np.log1p(sample(level.roughness, places) / np.float32(4))
    turns = ways * as_complex(start.curves.normals()).conj() * (start.pose.turn / fitted.pose.turn)
    evenness = layout.weights @ np.sqrt(layout.stretches @ aligned)
    evidence = Evidence(
        coarse=coarse,
        alignment=aligned.sum() / len(aligned),
        evenness=evenness,
        contrast=max(region, 2 * line - region),
        grain_contrast=_chi_square(*layout.histograms((1.5 * grain).astype(int), _GRAINS)[:2]),
        roughness=max(grain @ layout.inside, _SMOOTH),
        inner_edges=(strength > _STRONG) @ layout.clear,
        twist=layout.weights @ np.abs(np.angle(turns)),
        detail=math.log(layout.detail),
        misfit=(1 - evenness) / math.sqrt(layout.detail),
        chance=_chance(level.responses, points, ways, layout.weights),
    )
    return evidence, support, line > 2 * region


def _chance(
    responses: np.ndarray, points: np.ndarray, normals: np.ndarray, weights: np.ndarray
) -> float:
    """The spread of the support of the same points, laid at random places in the flat maps."""
    if not responses.size:
        return 0.0
    ways = np.rint(np.angle(normals) * (DIRECTIONS / np.pi)).astype(int) % DIRECTIONS
    _, height, width = responses.shape
    cells = (points.imag // STRIDE * width + points.real // STRIDE).astype(int)
    cells -= cells.min()
    starts = (_PLACES * max(height * width - cells.max(), 0.2 * height * width)).astype(int)
    supports = responses.take(ways * (height * width) + cells + starts, mode="clip") @ weights
    return float(supports.std()) / FULL


def _colour_bins() -> np.ndarray:
    """A table whose three channels add up to one of 4 × 8 × 8 bins of YCrCb."""
    values = np.arange(256)
    chroma = np.clip((values - 96) // 8, 0, 7)
    return np.stack([values // 64 * 64, chroma * 8, chroma], axis=1).astype(np.uint8)[None]


_BINS = _colour_bins()


def _chi_square(a: np.ndarray, b: np.ndarray) -> float:
    return float((a - b) ** 2 @ (0.5 / (a + b + 1e-9)))


@dataclass(frozen=True, slots=True, eq=False)
class _Layout:
    """Where a pattern's evidence is gathered: places inside, outside and then on its curves."""

    anchors: np.ndarray
    """For each place, the nearest point of the curves."""
    offsets: np.ndarray
    """Complex, from that point."""
    groups: np.ndarray
    """0 inside, 1 outside and 2 on the curves."""
    inside: np.ndarray
    """Weights that average over the places inside."""
    clear: np.ndarray
    """And over those of them that are clear of the pattern's own inner curves."""
    weights: np.ndarray
    """How much each point of the curves tells; they add up to 1."""
    stretches: np.ndarray
    """(N, N) weights that average over the stretch round each point."""
    detail: float

    def histograms(self, bins: np.ndarray, count: int) -> np.ndarray:
        """(3, count) shares, for each group."""
        counts = np.bincount(bins + count * self.groups, minlength=3 * count).reshape(3, count)
        return counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)


@lru_cache(maxsize=32)
def _layout(pattern: Pattern, curves: Curves) -> _Layout:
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
    offsets, weights = every - own[anchors], novelty(curves, pattern.size) ** 0.75
    inside = groups == 0
    clear = inside & (np.abs(offsets) * zoom > 2)
    stretches = np.exp(-0.5 * (np.abs(own[:, None] - own) * zoom / _STRETCH) ** 2) * weights
    return _Layout(
        anchors,
        offsets,
        groups,
        inside / inside.sum(),
        clear / max(clear.sum(), 1),
        weights / weights.sum(),
        stretches / stretches.sum(axis=1, keepdims=True),
        float(novelty(pattern.samples, pattern.size).sum()),
    )
