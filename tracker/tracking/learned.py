"""Tracking with a learned model as the state, so that the object bends only as its class does."""

from dataclasses import dataclass

import cv2
import numpy as np

from tracker.fitting import Pass, fit, project
from tracker.learning.model import Looks
from tracker.localisation import Match, Pattern
from tracker.localisation.deformation import at_rest, carried, reposed
from tracker.potentials import Potential
from tracker.potentials.edges import EdgePotential
from tracker.shapes import Curves, Pose, Template, trace
from tracker.tracking.follower import Follower, Sighting
from tracker.tracking.frame import Frame
from tracker.tracking.outline import Outline
from tracker.tracking.signs import Signs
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
_RECOGNISED = 0.4  # a lower likeness is no ground to depart from the flow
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
        self._pattern, points = pattern, match.curves.points
        rest = at_rest(pattern, None, 0.5 if stiffness is None else min(stiffness, 0.99))
        found = reposed(rest, Pose.between(rest.curves.points, points))
        found = project(found, points, Pass(0, stiffness=0.01, grip=1))
        # Kept relative to the anchor, it goes along when the object coasts or is tried elsewhere.
        self._template = reposed(found, self.anchor.inverse())

    def fit(self, seen: Sighting) -> Outline:
        last = reposed(self._template, self.window.pose.inverse() @ self.anchor)
        if self.share > 0:
            is_outline = self._pattern.region is self._pattern.curves
            flowed = seen.motion.advance(last.curves, self.tuning.window.inset * is_outline)
            start = project(reposed(last, seen.motion.object.inverse()), flowed.points, _CARRY)
        else:  # the flow there is that of whatever hides it
            start = reposed(last, seen.window.pose.inverse() @ self.window.pose)
        template = self._refit(start, seen)
        if not abs(template.pose.turn / start.pose.turn - 1) < _LEAP:
            template = start
        whole = Outline.of(carried(self._pattern.region, template), seen.window.size)
        part = _visible(whole, seen.potential.evidence)
        return _ModelOutline(part.controls, part.rings, part.cover, part.depth, template)

    def move(self, frame: Frame, seen: Sighting, outline: Outline, signs: Signs) -> None:
        super().move(frame, seen, outline, signs)
        if isinstance(outline, _ModelOutline):
            self._template = reposed(outline.template, self.anchor.inverse() @ seen.window.pose)

    def _refit(self, start: Template, seen: Sighting) -> Template:
        pattern, pixels = self._pattern, seen.window.pixels
        if pattern.region is pattern.curves:
            return fit(start, _WithinReach(seen.potential), _PASSES).template
        if not isinstance(pattern.finisher, Looks):
            return fit(start, EdgePotential.of(pixels[..., :3]), _EDGE_PASSES).template
        luma, fitted = np.ascontiguousarray(pixels[..., 0]), start
        for level in _LEVELS:
            fitted, likeness = pattern.finisher.patches.refit(luma, fitted, level)
        return fitted if likeness > _RECOGNISED else start


def _visible(whole: Outline, evidence: np.ndarray) -> Outline:
    """The outline less what is clearly something else, if that is much of it."""
    other = cv2.morphologyEx((evidence < _AGAINST).view(np.uint8), cv2.MORPH_OPEN, _PATCH)
    left = whole.cover * (1 - other)
    if left.sum() >= (1 - _HIDDEN) * whole.cover.sum():
        return whole
    rings = trace(left)
    return Outline.of(rings.select(np.abs(rings.areas) > _PATCH.size), evidence.shape[::-1])
