"""A template as the localiser uses it: curves, the region they stand for, and perhaps colours."""

import cmath
import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

import cv2
import numpy as np

from tracker.errors import TrackerError
from tracker.localisation.chains import lengths
from tracker.localisation.histograms import Histograms, Shading
from tracker.localisation.pyramid import EdgePyramid, Level
from tracker.localisation.settings import Search
from tracker.shapes import Basis, Curves, Pose, Template
from tracker.shapes.pose import as_complex

SIZE = 56.0
"""Objects are searched for at the level where they are this many pixels across."""
_SPACING = 2.0  # level pixels between points
_MOST_POINTS = 256
_PERIODS = (90.0, 60.0, 180.0)  # a disc takes the first, since its stretches need a quarter turn
_SAME = 0.01  # of the size: curves this close are the same


@dataclass(frozen=True, slots=True)
class Candidate:
    """A place that is worth a fit."""

    score: float
    """About 0 to 1; comparable between pictures, but not with a `Match`'s score."""
    pose: Pose
    """From the pattern's pixels to the picture's."""
    coefficients: tuple[float, ...] = ()
    """Of the pattern's `global_modes`: stretch, shear, and each limb's turn and lengthening."""


@dataclass(frozen=True, slots=True, eq=False)
class AppearanceFit:
    template: Template
    """The pattern's curves as fitted, in the picture's pixels."""
    score: float
    landmarks: np.ndarray | None = None


class AppearanceModel(Protocol):
    """The last stage of a pattern that knows more about its object than where its edges run."""

    @property
    def needs_edges(self) -> bool:
        """If not, its own `propose` takes the place of the coarse search and the edge fit."""

    def propose(
        self, pyramid: EdgePyramid, search: Search, scales: tuple[float, float]
    ) -> list[Candidate]:
        """Places within the search's angles and region and these scales, best first."""

    def fit(self, image: np.ndarray, start: Template, score: float) -> AppearanceFit:
        """Refit `start`, which was placed on the RGB `image` with that `score`."""


@dataclass(frozen=True, slots=True, eq=False)
class Photo:
    """The picture that a pattern came from, against which parts are inspected."""

    level: Level
    is_outlined: bool
    """Whether the pattern's region is the object's outline, and not merely round it."""


@dataclass(frozen=True, eq=False)
class Pattern:
    """What `locate` looks for. Lengths are the pixels of the drawing or photo that it came from."""

    curves: Curves
    region: Curves
    """Rings round the object: `curves` itself, where those are its outline and nothing more."""
    histograms: Histograms | None = None
    basis: Basis | None = None
    """Its own way of bending, with a row for each point of `curves`."""
    appearance_model: AppearanceModel | None = None
    shading: Shading | None = None
    photo: Photo | None = None

    def __post_init__(self) -> None:
        points = self.curves.points
        if not len(points) or not np.isfinite(points).all() or max(self.curves.box[2:]) <= 0:
            raise TrackerError("the template has no outline; give a drawing or a silhouette")

    def model_for(self, search: Search) -> AppearanceModel | None:
        """Its appearance model, unless the search asks for a generic basis or for none."""
        return self.appearance_model if search.basis is None and search.stiffness < 1 else None

    def narrowed(self, search: Search) -> Search:
        """Where fits start: `near` as a region and scales, and no angle that repeats another."""
        low, high = search.angles
        if high - low > self.period:
            middle, half = (low + high) / 2, self.period / 2
            search = replace(search, angles=(middle - half, middle + half))
        if search.near is None:
            return search
        x, y, w, h = search.near
        scale = math.hypot(w, h) / math.hypot(*self.curves.box[2:])
        scales = search.scales or (scale / 1.6, scale * 1.4)
        region = x + w / 5, y + h / 5, w * 0.6, h * 0.6
        return replace(search, near=None, region=region, scales=scales)

    @cached_property
    def centre(self) -> complex:
        x, y, w, h = self.curves.box
        return complex(x + w / 2, y + h / 2)

    @cached_property
    def size(self) -> float:
        return size_of(self.curves.points)

    @cached_property
    def period(self) -> float:
        """Degrees of turn about its centre after which it looks the same again."""
        if self.basis is None and self.shading is None:
            few, all_ = (as_complex(c.points) - self.centre for c in (self.samples, self.dense))
            for period in _PERIODS:
                turned = few * cmath.rect(1, math.radians(period))
                if all(np.abs(all_ - point).min() < _SAME * self.size for point in turned):
                    return period
        return 360.0

    @cached_property
    def samples(self) -> Curves:
        """Evenly spaced points on the curves, as many as the search needs."""
        each = lengths(self.curves)
        spacing = max(_SPACING * self.size / SIZE, each.sum() / _MOST_POINTS)
        return self.curves.select(each >= min(2 * spacing, each.max())).resampled(spacing, 3)

    @cached_property
    def dense(self) -> Curves:
        """The curves as a match gives them: close enough to bend smoothly and keep corners."""
        if self.basis is not None:
            return self.curves
        return self.curves.resampled(max(self.size / 120, lengths(self.curves).sum() / 2000))


def size_of(points: np.ndarray) -> float:
    """The geometric mean of their length and breadth, whichever way they lie."""
    short, long = sorted(cv2.minAreaRect(points.astype(np.float32))[1])
    return math.sqrt(long * max(short, long / 5))


def novelty(curves: Curves, size: float) -> np.ndarray:
    """(N,) how much each point tells: one over the number of points on the same straight line.

    One chance edge explains a whole straight side, so the side counts no more than a corner.
    """
    normals = curves.normals()
    depths = normals @ curves.points.T * (SIZE / size)
    apart = depths - depths.diagonal()[:, None]
    alike = np.exp(-(apart**2) / 8) * (normals @ normals.T) ** 16
    return 1 / np.maximum(alike.sum(axis=1), 1)
