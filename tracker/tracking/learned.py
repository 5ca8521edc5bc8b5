"""Tracking with a learned model as the state, so that the object bends only as its class does."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from tracker.fitting import Pass, fit, project
from tracker.learning.model import PatchExperts
from tracker.localisation import Match, Pattern, locate
from tracker.localisation.deformation import at_rest, carried, reposed
from tracker.potentials import Potential
from tracker.potentials.edges import EdgePotential
from tracker.shapes import Curves, Pose, Template, coverage, trace
from tracker.tracking.observation import Observation
from tracker.tracking.state import SPACING, Outline, TrackState

_CARRY = Pass(0, ridge=0.1, grip=0.5)
_PASSES = tuple(
    Pass(reach, step, smoothness=0.1, inertia=0.01, ridge=0.3, grip=0.02, contrast=1.0)
    for reach, step in ((6, 1), (3, 1), (1.5, 0.5))
)
_EDGE_PASSES = tuple(
    Pass(reach, smoothness=0.01, inertia=0.01, grip=0.2, contrast=0.2) for reach in (3, 2)
)
_LEAP = 0.3  # in size or radians: so large a change in one frame rests on too few points
_LEVELS = (0, 1)  # of the patch experts; the window holds no finer detail
_RECOGNISED = 0.5  # a lower likeness is no ground to depart from the flow
_SEARCH_EVERY, _SEARCH_TURN, _SEARCH_GROWTH = 3, 40.0, 1.8  # frames, degrees, and times its size
_AGAINST = -0.5  # evidence below this says that something else is in front
_HIDDEN = 0.12  # a smaller share of the object is a blemish, which the model bridges
_PATCH = np.ones((5, 5), np.uint8)


@dataclass(frozen=True, slots=True, eq=False)
class _WithinReach:
    """A potential in which a point that finds no boundary has no say, so the model fills it in."""

    potential: Potential

    def costs(self, curves: Curves, normals: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        table = self.potential.costs(curves, normals, offsets)
        best = table.argmin(axis=1)
        table[(best == 0) | (best == len(offsets) - 1)] = 0
        return table


@dataclass(frozen=True, slots=True, eq=False)
class ModelFit:
    """A learned `pattern`, which is fitted where other objects have a free spline.

    An outline is fitted to the frame's potential. Landmarks, which need not bound anything, are
    fitted by their patch experts, or else to edges, and carry their region along.
    """

    pattern: Pattern
    template: Template
    """The whole model, in the window's pixels."""
    misses: int = 0
    """Frames in a row in which its landmarks were not recognised."""

    @classmethod
    def of(cls, pattern: Pattern, match: Match, stiffness: float | None) -> "ModelFit":
        """In the frame's pixels, until it is moved to a window."""
        rest = at_rest(pattern, None, 0.5 if stiffness is None else min(stiffness, 0.99))
        return cls(pattern, _through(rest, match))

    def moved(self, window: Pose, pose: Pose, new_window: Pose, new_pose: Pose) -> "ModelFit":
        """It goes along when the object coasts, or is tried elsewhere."""
        move = new_window.inverse() @ new_pose @ pose.inverse() @ window
        return replace(self, template=reposed(self.template, move))

    def fit(self, state: TrackState, seen: Observation, inset: float) -> Outline:
        last, spline, motion = self.template, state.outline.spline, seen.motion
        start = held = reposed(last, seen.window.pose.inverse() @ state.window.pose)
        if state.area_ratio > 0:  # or else the flow is that of whatever hides the object
            is_outline = self.pattern.region is self.pattern.curves
            flowed = motion.advance(last.curves, inset * is_outline)
            start = project(reposed(last, motion.object.inverse()), flowed.points, _CARRY)
            shift = (start.curves.points - held.curves.points).mean(axis=0)
            held = reposed(held, Pose.of(*shift))
        template, misses = self._refit(start, seen)
        model = ModelFit(self.pattern, template or held, misses)
        rings = _visible(carried(self.pattern.region, model.template), seen.potential.evidence)
        spline = spline.at(motion.advance(spline.controls, inset).points).refitted(rings, SPACING)
        return Outline.of(spline, rings, seen.window, model)

    def _refit(self, start: Template, seen: Observation) -> tuple[Template | None, int]:
        """No template where the frame gives no ground for a change of shape, size or angle."""
        pattern, pixels = self.pattern, seen.window.pixels
        if pattern.region is pattern.curves:
            fitted = fit(start, _WithinReach(seen.potential), _PASSES)
        elif isinstance(pattern.appearance_model, PatchExperts):
            return self._recognise(
                start, pattern.appearance_model, np.ascontiguousarray(pixels[..., 0])
            )
        else:
            fitted = fit(start, EdgePotential.of(pixels[..., :3]), _EDGE_PASSES)
        return fitted if abs(fitted.pose.turn / start.pose.turn - 1) < _LEAP else None, 0

    def _recognise(
        self, start: Template, experts: PatchExperts, luma: np.ndarray
    ) -> tuple[Template | None, int]:
        """Fit by the patch experts; failing that, search the whole window now and then."""
        fitted = start
        for level in _LEVELS:
            fitted, likeness = experts.patches.refit(luma, fitted, level)
        misses = 0 if likeness > _RECOGNISED else self.misses + 1
        if misses % _SEARCH_EVERY != 1:
            return None if misses else fitted, misses
        angles = start.pose.angle - _SEARCH_TURN, start.pose.angle + _SEARCH_TURN
        scales = start.pose.scale / _SEARCH_GROWTH, start.pose.scale * _SEARCH_GROWTH
        found = locate(self.pattern, luma, angles=angles, scales=scales, max_matches=1, effort=0.3)
        return _through(
            Template.of(start.prototype, start.basis), found[0]
        ) if found else None, misses


def _through(rest: Template, match: Match) -> Template:
    points = match.curves.points
    placed = reposed(rest, Pose.between(rest.curves.points, points))
    return project(placed, points, Pass(0, ridge=0.01, grip=1))


def _visible(whole: Curves, evidence: np.ndarray) -> Curves:
    """The outline less what is clearly something else, if that is much of it."""
    other = cv2.morphologyEx((evidence < _AGAINST).view(np.uint8), cv2.MORPH_OPEN, _PATCH)
    cover = coverage(whole, (evidence.shape[1], evidence.shape[0]))
    left = cover * (1 - other)
    if left.sum() >= (1 - _HIDDEN) * cover.sum():
        return whole
    rings = trace(left)
    return rings.select(np.abs(rings.areas) > _PATCH.size)
