"""What is learned about one object. Only learning changes it; the other steps only read it."""

import math

from tracker.cues.colour import ColourHistograms
from tracker.cues.prior import ShapePrior
from tracker.imaging.pixels import warp
from tracker.imaging.sampler import FrameSampler
from tracker.potentials.colour_distance import ColourDistance
from tracker.shapes import Curves, Pose
from tracker.tracking.correlation import CELLS, CorrelationFilter
from tracker.tracking.correspondence import Markings
from tracker.tracking.state import TrackState
from tracker.tracking.statistics import FitStatistics
from tracker.tracking.stiffness import Stiffness
from tracker.tracking.tuning import Tuning

FILTER_EVERY = 8
"""Frames between uses of the correlation filter, while the flow alone copes."""
_BUSY_EVERY = 3  # frames between its lessons otherwise
_SETTLING = (2, 5)  # after these frames, motion has shown what a rough start really meant
_MOSTLY_IN_VIEW = 0.6  # with less of the object, the filter would learn the picture's edge


class Appearance:
    def __init__(
        self,
        frame: FrameSampler,
        state: TrackState,
        stiffness: Stiffness,
        tuning: Tuning,
        phase: int,
    ) -> None:
        """Objects with different phases use their correlation filters on different frames."""
        self.tuning, self.markings = tuning, Markings()
        self._stiffness, self._phase, self._frames = stiffness, phase, 0
        self.memorise(frame, state)
        _, _, width, height = self.prior.prototype.box
        self.markings.realigned(state.outline.spline, state.window.pixels)
        self.filter = CorrelationFilter((width, height), tuning.filter)
        self._teach_filter(frame, state)

    @property
    def exact(self) -> bool:
        """Whether the first outline was given, not guessed."""
        return self._stiffness.exact

    @property
    def settling(self) -> bool:
        return not self.exact and self._frames < _SETTLING[-1]

    @property
    def stiffness(self) -> float:
        return self._stiffness.value(self.settling)

    @property
    def conviction(self) -> float:
        return self._stiffness.conviction

    @property
    def beat(self) -> int:
        """Counts the frames learned from, for work that is not done on each."""
        return self._frames + self._phase

    def whole(self, pose: Pose) -> Curves:
        """The first shape at this pose, hidden parts and all."""
        return self.prior.prototype.moved(pose)

    def learn(
        self, frame: FrameSampler, state: TrackState, statistics: FitStatistics
    ) -> TrackState:
        """Take in a frame. Returns the state with its pose and control points put right by it."""
        self._frames += 1
        if not self.exact and self._frames in _SETTLING:
            self.memorise(frame, state)
            state = state._replace(photometry=state.photometry._replace(luma=statistics.luma))
        grid, distance = self.prior.grid(state.window, state.pose), state.outline.distance
        self.colours.learn(state.window.levels[0], distance, grid)
        if self._frames % 2:  # the shape changes slowly enough
            self.prior.learn(distance, grid)
        every = FILTER_EVERY if state.calm else _BUSY_EVERY
        due = self.beat % every == every - 1 and statistics.in_view > _MOSTLY_IN_VIEW
        motion, outline = state.motion, state.outline
        if due:
            motion = motion.twisted(
                self._teach_filter(frame, state), self.stiffness, self.tuning.pose
            )
        self._stiffness.learn(statistics, state.motion.speed)
        controls = self.markings.realigned(outline.spline, state.window.pixels)
        return state._replace(
            motion=motion, outline=outline._replace(spline=outline.spline.at(controls.points))
        )

    def memorise(self, frame: FrameSampler, state: TrackState) -> None:
        """Take this view as the first, for colour and shape."""
        window, rings, distance = state.window, state.outline.rings, state.outline.distance
        self.prior = ShapePrior(window, rings, distance, state.pose, self.tuning.prior)
        grid, inside = self.prior.grid(window, state.pose), distance >= min(0.4, distance.max())
        self.colours = ColourHistograms(
            window.levels[0], distance, grid, self.tuning.colour, frame.grey
        )
        self.colour_distance = ColourDistance(frame, window.pose, inside, rings.resampled(1), grid)

    def _teach_filter(self, frame: FrameSampler, state: TrackState) -> complex:
        view, window = self.filter.view(state.pose), state.window.pose
        view[:, 2] -= window.shift.real, window.shift.imag
        distance = warp(state.outline.distance, view / window.scale, (CELLS, CELLS), -30)
        cell = math.hypot(view[0, 0], view[1, 0]) / window.scale
        return self.filter.learn(frame, state.pose, (distance / (3 * cell) + 0.8).clip(0, 1))
