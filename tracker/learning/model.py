"""A learned model as a template: its shape, and its patch experts if the examples had pictures."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from tracker.learning.detector import Detector
from tracker.learning.patches import PatchFilters
from tracker.learning.shape import ShapeModel
from tracker.localisation import AppearanceFit, Candidate, EdgePyramid, Pattern, Search
from tracker.shapes import Curves, Template

_EVEN = 0.5  # the likeness at which a fit is as likely false as true
_STEEPNESS = 12.0  # log odds for each unit of likeness
_RING = 20  # landmarks: fewer may join up by chance, with some inside the object
# Each level in turn, with the likeness below which a fit is given up after it.
_STAGES = ((0, 0.3), (0, 0.4), (1, 0.3), (2, 0.2), (2, 0.0))


@dataclass(frozen=True, eq=False)
class PatchExperts:
    """The last stage of a search with a model that knows what its landmarks look like."""

    patches: PatchFilters
    detector: Detector | None
    """Outlines lie on edges, and are found by them; other landmarks need this."""

    @property
    def needs_edges(self) -> bool:
        return self.detector is None

    def propose(
        self, pyramid: EdgePyramid, search: Search, scales: tuple[float, float]
    ) -> list[Candidate]:
        return [] if self.detector is None else self.detector.propose(pyramid, search, scales)

    def fit(self, image: np.ndarray, start: Template, score: float) -> AppearanceFit:
        """Fit from coarse to fine. An outline that looks unlike the examples keeps its edge fit."""
        fitted, likeness = start, {}
        for level, least in _STAGES:
            fitted, likeness[level] = self.patches.refit(image, fitted, level)
            if likeness[level] < least:
                break
        mean = sum(likeness.values()) / len(likeness)
        mean = mean if likeness[level] >= least else likeness[level]
        own = 1 / (1 + math.exp(min(_STEEPNESS * (_EVEN - mean), 50)))
        if not self.needs_edges:
            return AppearanceFit(fitted, own)
        return AppearanceFit(fitted, max(own, score)) if own > 0.5 else AppearanceFit(start, score)


@dataclass(frozen=True, eq=False)
class Model:
    shape: ShapeModel
    is_outline: bool
    """Whether the points are a region's rings, and not landmarks that people placed."""
    experts: PatchExperts | None = None

    def pattern(self) -> Pattern:
        """The model as `locate` and the tracker take it. Landmarks stand for the ring that they
        form, or else for their convex hull."""
        mean = region = self.shape.mean
        if not self.is_outline:
            is_ring = len(mean) == 1 and mean.closed[0] and len(mean.points) >= _RING
            ring = mean.points if is_ring else cv2.convexHull(mean.points.astype(np.float32))
            clockwise = ring if Curves.of([ring]).areas[0] > 0 else ring[::-1]
            region = Curves.of([clockwise]).resampled(self.shape.size / 16)
        return Pattern(mean, region, basis=self.shape.basis, appearance_model=self.experts)
