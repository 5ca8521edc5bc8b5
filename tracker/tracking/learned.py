"""Tracking with a learned model as the state, so that the object bends only as its class does."""

from dataclasses import dataclass

import cv2
import numpy as np

from tracker.fitting import Pass, fit, project
from tracker.imaging.frame import Frame
from tracker.learning.model import Looks
from tracker.localisation import Match, Pattern, locate
from tracker.localisation.deformation import at_rest, carried, reposed
from tracker.potentials import Potential
from tracker.potentials.edges import EdgePotential
from tracker.shapes import Curves, Pose, Template, trace
from tracker.tracking.follower import Follower, Sighting
from tracker.tracking.outline import Outline
from tracker.tracking.statistics import Signs
from tracker.tracking.tuning import Tuning

_CARRY = Pass(0, stiffness=0.1, grip=0.5)
_PASSES = tuple(
    Pass(reach, step, smoothness=0.1, inertia=0.01, stiffness=0.3, grip=0.02, contrast=1.0)
    for reach, step in ((6, 1), (3, 1), (1.5, 0.5))
)
_EDGE_PASSES = tuple(
    Pass(reach, smoothness=0.01, inertia=0.01, grip=0.2, contrast=0.2) for reach in (3, 2)
)
_LEAP = 0.3  # in size or radians: so large a change in one frame rests on too few points
_LEVELS = (0, 1)  # of the landmarks' looks; the window holds no finer detail
_RECOGNISED = 0.5  # a lower likeness is no ground to depart from the flow
_SEARCH_EVERY, _SEARCH_TURN, _SEARCH_GROWTH = 3, 40.0, 1.8  # frames, degrees, and times its size
_AGAINST = -0.5  # evidence below this says that something else is in front
_HIDDEN = 0.12  # a smaller share of the object is a blemish, which the model bridges
_PATCH = np.ones((5, 5), np.uint8)


@dataclass(frozen=True, slots=True, eq=False)
class _ModelOutline(Outline):
    template: Template
    """The whole model in the window's pixels; the rings are its visible part."""


@dataclass(frozen=True, slots=True, eq=False)
class _WithinReach:
    """A potential in which a point that finds no boundary has no say, so the model fills it in."""

    potential: Potential

    def costs(self, curves: Curves, normals: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        table = self.potential.costs(curves, normals, offsets)
        best = table.argmin(axis=1)
        table[(best == 0) | (best == len(offsets) - 1)] = 0
        return table


class ModelFollower(Follower):
    """A follower that fits a learned `pattern` where others fit a free spline.

    An outline is fitted to the frame's potential. Landmarks, which need not bound anything, are
    fitted by their looks, or else to edges, and carry their region along.
    """

    def __init__(
        self,
        pattern: Pattern,
        match: Match,
        frame: Frame,
        curves: Curves,
        exact: bool,
        stiffness: float | None,
        tuning: Tuning,
    ) -> None:
        super().__init__(frame, curves, exact, stiffness, tuning)
        self._pattern, self._misses = pattern, 0
        self._rest = at_rest(pattern, None, 0.5 if stiffness is None else min(stiffness, 0.99))
        # Kept relative to the anchor, it goes along when the object coasts or is tried elsewhere.
        self._template = reposed(self._through(match), self.anchor.inverse())

    def fit(self, seen: Sighting) -> Outline:
        last = reposed(self._template, self.window.pose.inverse() @ self.anchor)
        start = held = reposed(last, seen.window.pose.inverse() @ self.window.pose)
        if self.share > 0:  # or else the flow is that of whatever hides the object
            is_outline = self._pattern.region is self._pattern.curves
            flowed = seen.motion.advance(last.curves, self.tuning.window.inset * is_outline)
            start = project(reposed(last, seen.motion.object.inverse()), flowed.points, _CARRY)
            shift = (start.curves.points - held.curves.points).mean(axis=0)
            held = reposed(held, Pose.of(*shift))
        template = self._refit(start, seen) or held
        whole = Outline.of(carried(self._pattern.region, template), seen.window.size)
        part = _visible(whole, seen.potential.evidence)
        return _ModelOutline(part.rings, part.cover, part.depth, template)

    def move(
        self, frame: Frame, seen: Sighting, outline: Outline, signs: Signs, whole: bool = True
    ) -> None:
        super().move(frame, seen, outline, signs, whole)
        if isinstance(outline, _ModelOutline):
            self._template = reposed(outline.template, self.anchor.inverse() @ seen.window.pose)

    def _refit(self, start: Template, seen: Sighting) -> Template | None:
        """None where the frame gives no ground for a change of shape, size or angle."""
        pattern, pixels = self._pattern, seen.window.pixels
        if pattern.region is pattern.curves:
            fitted = fit(start, _WithinReach(seen.potential), _PASSES)
        elif isinstance(pattern.finisher, Looks):
            return self._recognise(start, pattern.finisher, np.ascontiguousarray(pixels[..., 0]))
        else:
            fitted = fit(start, EdgePotential.of(pixels[..., :3]), _EDGE_PASSES)
        return fitted if abs(fitted.pose.turn / start.pose.turn - 1) < _LEAP else None

    def _recognise(self, start: Template, looks: Looks, luma: np.ndarray) -> Template | None:
        """Fit by the landmarks' looks; failing that, search the whole window now and then."""
        fitted = start
        for level in _LEVELS:
            fitted, likeness = looks.patches.refit(luma, fitted, level)
        self._misses = 0 if likeness > _RECOGNISED else self._misses + 1
        if self._misses % _SEARCH_EVERY != 1:
            return None if self._misses else fitted
        angles = start.pose.angle - _SEARCH_TURN, start.pose.angle + _SEARCH_TURN
        scales = start.pose.scale / _SEARCH_GROWTH, start.pose.scale * _SEARCH_GROWTH
        found = locate(self._pattern, luma, angles=angles, scales=scales, max_matches=1, effort=0.3)
        return self._through(found[0]) if found else None

    def _through(self, match: Match) -> Template:
        points = match.curves.points
        placed = reposed(self._rest, Pose.between(self._rest.curves.points, points))
        return project(placed, points, Pass(0, stiffness=0.01, grip=1))


def _visible(whole: Outline, evidence: np.ndarray) -> Outline:
    """The outline less what is clearly something else, if that is much of it."""
    other = cv2.morphologyEx((evidence < _AGAINST).view(np.uint8), cv2.MORPH_OPEN, _PATCH)
    left = whole.cover * (1 - other)
    if left.sum() >= (1 - _HIDDEN) * whole.cover.sum():
        return whole
    rings = trace(left)
    return Outline.of(rings.select(np.abs(rings.areas) > _PATCH.size), evidence.shape[::-1])
