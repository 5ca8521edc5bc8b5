"""Finding a lost object again, a little of the search on each frame."""

import cmath
import math
from collections.abc import Sequence
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from tracker.imaging.sampler import FrameSampler
from tracker.shapes import Curves, Pose
from tracker.shapes.pose import as_complex
from tracker.tracking.appearance import Appearance
from tracker.tracking.candidates import Candidates
from tracker.tracking.exemplar import Exemplar, same_markings
from tracker.tracking.motion_model import MotionModel
from tracker.tracking.observation import Observation
from tracker.tracking.observing import observe_at_rest
from tracker.tracking.outline import fit_outline
from tracker.tracking.state import Outline, TrackState
from tracker.tracking.statistics import FitStatistics, measure_fit, resemblance
from tracker.tracking.visibility import Verdict

# Logistic weights on `features`, for a trial being the object.
MATCH = (-5.9, 5.3, 7.2, 2.9, 5.5, 2.7)
_SIZES = (0.75, 1.33, 0.55, 1.8, 0.87)  # other sizes, of which one is tried each frame
_CLEARLY = 0.05  # how much better the correlation filter must like that one
_GUIDING = 0.3  # with a weaker response, the filter knows no better than the candidate's source
_PLAIN = 3.0  # colours with a greater separation show the object in whatever shape it now has
_LONG = 0.2  # from 0 for a disc to 1 for a line: a rounder shape has no axis
_SOON = 50  # frames
_SHAPE_EVERY = 4  # frames; the localiser costs more than the other sources together
_SAME_PLACE = 0.4  # of the object's size
_MIDDLE = 0.35  # of a rival's box, from its centre: a candidate there is that rival
_IN_VIEW, _THERE = 0.5, 0.15  # a trial needs this much of the object in the picture, and found


class Proof(NamedTuple):
    """What a trial must show: more, the likelier a lookalike is."""

    odds: float
    markings: float = -1.0


_NEARBY = Proof(-1.5)  # the scene is the same, and the object is where it could have gone
_AFTER_A_CUT = Proof(0.5)
_WHERE_IT_WAS = Proof(0.5, 0.3)
_ANYWHERE = Proof(1.5, 0.55)
# What comes into a scene that the object walked out of is, as a rule, something else. Only if it
# steps straight back may it have changed its pose, and so its markings.
_STRAIGHT_BACK, _ENTERING = Proof(4, 0.4), Proof(4, 0.8)
# In its own sizes, a hidden object may be `_REACH` from where it was, and each frame further by
# `_CREEP` and by `_HURRY` times its speed. Each size beyond that takes `_FURTHER` more log odds.
_REACH, _CREEP, _HURRY, _FURTHER = 0.6, 0.08, 1.5, 4.0
_WIDER = 3.0  # the further from where it is expected, the more places there are to be wrong
_JUMP = 2.0  # sizes that a jump may plainly take it


class Trial(NamedTuple):
    """A fit from `state`, which is the object put at rest in a likely place."""

    state: TrackState
    seen: Observation
    outline: Outline
    fit: FitStatistics
    markings: float


class Redetection:
    """`exemplars` are the first and the latest good views, and `centre` where it was last seen."""

    def __init__(
        self, exemplars: list[Exemplar], centre: complex, usual: FitStatistics, cause: Verdict
    ) -> None:
        self._exemplars, self._usual, self.cause = exemplars, usual, cause
        self._pose = Pose(exemplars[-1].pose.turn, centre)
        self._candidates = Candidates(exemplars[-1])
        self._frames = 0

    def trial(
        self,
        frame: FrameSampler,
        state: TrackState,
        appearance: Appearance,
        taken: Sequence[Curves],
    ) -> Trial | None:
        """Try the likeliest place that is not `taken` by another object."""
        found = self._likeliest(frame, appearance, taken)
        if found is None:
            return None
        response, pose = found
        trial = self._fitted(frame, state, appearance, pose, response)
        if trial and self.cause is Verdict.JUMPED and self._frames == 1:  # it may have turned too
            found_rings = trial.outline.curves
            onto = _by_axes(trial.state.curves, found_rings)
            trial = self._fitted(frame, state, appearance, onto @ pose, response) or trial
        return trial

    def proves(self, trial: Trial, motion: MotionModel) -> bool:
        odds = sum(w * x for w, x in zip(MATCH, self.features(trial), strict=True))
        proof = self._proof(trial.seen.pose.shift, motion)
        return odds > proof.odds and trial.markings > proof.markings

    def features(self, trial: Trial) -> tuple[float, ...]:
        now, usual = trial.fit, self._usual
        return (
            1,
            min(now.response, 1),
            *map(resemblance, now.histograms, usual.histograms),
            min(now.contrast - usual.contrast, 0),
            trial.markings,
        )

    def _fitted(
        self,
        frame: FrameSampler,
        state: TrackState,
        appearance: Appearance,
        pose: Pose,
        response: float,
    ) -> Trial | None:
        t, curves = appearance.tuning, self._candidates.curves.moved(pose)
        start = state.placed(frame, curves, pose, appearance.stiffness, t.window)
        trust = min(_PLAIN / max(state.reliability.colour, 1), 1) ** 4
        seen = observe_at_rest(frame, start, appearance, response, trust=trust)
        outline = fit_outline(start, seen, t.outline)
        fit = measure_fit(start, appearance.prior, seen, outline, frame.size)
        if fit.in_view < _IN_VIEW or fit.area_ratio < _THERE:
            return None
        view = Exemplar(seen.window, outline.rings.moved(seen.window.pose), pose)
        markings = max(same_markings(known, view) for known in self._exemplars)
        return Trial(start, seen, outline, fit, markings)

    def _proof(self, place: complex, motion: MotionModel) -> Proof:
        distance, astray = (
            abs(place - p.shift) / self._pose.scale for p in (self._pose, motion.pose)
        )
        if self.cause is Verdict.JUMPED and self._frames == 1:
            return Proof(_NEARBY.odds + _FURTHER * max(distance / _JUMP - 1, 0))
        if self.cause in (Verdict.HIDDEN, Verdict.JUMPED):
            further = max(min(distance, astray) - _REACH, 0)
            beyond = max(distance - _REACH - (_CREEP + _HURRY * motion.speed) * self._frames, 0)
            return Proof(_NEARBY.odds + _WIDER * math.log1p(further) + _FURTHER * beyond)
        if self.cause is Verdict.FADED and distance < _JUMP:
            return _WHERE_IT_WAS
        if self.cause is Verdict.LEFT:
            return _STRAIGHT_BACK if distance < 1 and self._frames < _SOON / 2 else _ENTERING
        return (
            _AFTER_A_CUT if self.cause is Verdict.VANISHED and self._frames < _SOON else _ANYWHERE
        )

    def _likeliest(
        self, frame: FrameSampler, appearance: Appearance, taken: Sequence[Curves]
    ) -> tuple[float, Pose] | None:
        """The correlation filter's response at the candidate that it likes best, and that pose."""
        count, likeness, turn = self._frames, appearance.colours.likeness, self._pose.turn
        self._frames += 1
        places = [
            self._pose.shift,
            *self._candidates.by_appearance(frame, self._pose, count, likeness),
        ]
        if count % _SHAPE_EVERY == _SHAPE_EVERY - 1:
            places += self._candidates.by_shape(frame, self._pose, count // _SHAPE_EVERY)

        def rated(near: Pose) -> tuple[float, float, Pose]:
            centre, response, merit = appearance.filter.find(frame, near, likeness)
            centre = centre if response > _GUIDING else near.shift
            free = not any(_holds(curves, centre) for curves in taken)
            return merit if free else -math.inf, response, Pose(near.turn, centre)

        distinct = (
            centre
            for i, centre in enumerate(places)
            if all(abs(centre - other) > _SAME_PLACE * abs(turn) for other in places[:i])
        )
        best = max((rated(Pose(turn, centre)) for centre in distinct), key=itemgetter(0))
        resized = rated(Pose(turn * _SIZES[count % len(_SIZES)], best[2].shift))
        merit, response, pose = resized if resized[0] > best[0] + _CLEARLY else best
        return None if merit == -math.inf else (response, pose)


def _holds(curves: Curves, point: complex) -> bool:
    x, y, w, h = curves.box
    across, down = (point.real - x) / max(w, 1) - 0.5, (point.imag - y) / max(h, 1) - 0.5
    return math.hypot(across, down) < _MIDDLE


def _by_axes(source: Curves, target: Curves) -> Pose:
    """The least turn, and the shift, that lay one region's centre and long axis on another's."""
    centres = [complex(*curves.centroid) for curves in (source, target)]
    arms = [
        as_complex(c.points) - centre for c, centre in zip((source, target), centres, strict=True)
    ]
    before, after = (complex(np.square(arm).sum() / np.square(abs(arm)).sum()) for arm in arms)
    turn = (
        cmath.rect(1, cmath.phase(after / before) / 2)
        if min(abs(before), abs(after)) > _LONG
        else 1
    )
    return Pose(turn, centres[1] - turn * centres[0])
