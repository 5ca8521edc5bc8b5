"""The template engine: the state machine that takes one object from frame to frame."""

import copy
import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tracker.cues import Cue
from tracker.cues.reliability import Reliability
from tracker.imaging.photometry import Photometry
from tracker.imaging.sampler import FrameSampler
from tracker.imaging.window import crop
from tracker.segmentation import Start
from tracker.shapes import Curves, Pose, Spline
from tracker.shapes.overlap import boxes_meet
from tracker.tracking.advancing import advance, coast
from tracker.tracking.appearance import Appearance
from tracker.tracking.exemplar import Exemplar
from tracker.tracking.observation import Observation
from tracker.tracking.observing import observe, observe_at_rest
from tracker.tracking.outline import fit_outline
from tracker.tracking.prediction import predict, window_for
from tracker.tracking.redetection import Redetection
from tracker.tracking.result import Panels, Result, State
from tracker.tracking.state import Outline, TrackState, outlined, place
from tracker.tracking.statistics import FitStatistics, measure_fit
from tracker.tracking.stiffness import Stiffness
from tracker.tracking.tuning import Tuning
from tracker.tracking.visibility import Verdict, Visibility

_HIDDEN_CONFIDENCE = 0.2  # the most that a predicted box deserves
_LEARNABLE = 0.3  # with less of the object in the picture, nothing is learned
_WHOLE, _IN_VIEW, _SURE = 0.7, 0.9, 0.6  # what a frame needs to serve as an exemplar
_LEAP = 4  # sizes: an object that is found this near, in the frame where it went, was never lost
_NO_SPLINE = Spline()


class Engine:
    """Holds the frozen `state` and the learned `appearance`, and calls the steps between them.

    `curves` are the first outline, which is `exact` if it was given rather than guessed. The
    control points of `spline` that lie on it keep their ids. `who` names the results.
    """

    veto: Callable[[Curves], bool] | None = None
    """Asked about the outline of an object that has been found again; true refuses it."""

    def __init__(
        self,
        frame: FrameSampler,
        curves: Curves,
        exact: bool,
        who: Start,
        stiffness: float | None,
        tuning: Tuning,
        spline: Spline = _NO_SPLINE,
        model: Any = None,
    ) -> None:
        self._who, self._size, self._learning = who, frame.size, True
        held = Stiffness(stiffness, exact, tuning.stiffness)
        _, _, width, height = curves.box
        pose = Pose(complex(math.sqrt(width * height)), complex(*curves.centroid))
        placing = curves, spline, pose, held.value(not exact), tuning.window
        state = place(frame, Photometry(), *placing)
        photometry = Photometry.of(state.window, state.outline.distance)
        frame = photometry.applied(frame)
        state = place(frame, photometry, *placing)
        if model:
            model = model.moved(Pose(), pose, state.window.pose, pose)
        state = state._replace(outline=state.outline._replace(model=model))
        self.appearance = Appearance(frame, state, held, tuning, (who.object or 1) - 1)
        seen = observe_at_rest(frame, state, self.appearance, 1.0)
        first = measure_fit(state, self.appearance.prior, seen, state.outline, self._size)
        reliability = Reliability.first(seen.colour, seen.distance, tuning.reliability)
        self.state, self.visibility = (
            state._replace(reliability=reliability),
            Visibility(exact, first),
        )
        self.exemplars = [Exemplar(state.window, curves, pose)]
        self.redetection: Redetection | None = None
        self._seen: Observation | None = None
        self._report(State.TRACKED, 1.0)

    def update(
        self,
        frame: FrameSampler,
        pace: float = 1,
        taken: Sequence[Curves] = (),
        cues: Sequence[Cue] = (),
    ) -> Result:
        """Follow the object into the next frame, keeping out of the regions `taken` by others."""
        state, appearance = self.state, self.appearance
        if self.result.state is State.LOST:
            return self._search(frame, taken)

        toned = state.photometry.applied(frame)
        prediction = predict(toned, state, appearance, pace)
        window = window_for(toned, state, appearance, prediction)
        if relit := state.photometry.relit(state.window, window):
            state, toned = state._replace(photometry=relit), relit.applied(frame)
            prediction = predict(toned, state, appearance, pace)
            window = window_for(toned, state, appearance, prediction)
        self._seen = seen = observe(toned, state, appearance, window, prediction, taken, cues)
        outline = fit_outline(state, seen, appearance.tuning.outline)
        fit = measure_fit(state, appearance.prior, seen, outline, self._size)
        if not prediction.searched and self.visibility.is_surprised(fit):
            self.state = self.state._replace(calm=False)
            return self.update(frame, pace, taken, cues)
        verdict = self.visibility.judge(fit)

        if verdict.is_loss:
            self.lose(verdict)
            return self._search(frame, taken)
        if verdict is Verdict.HIDDEN:
            self.state = coast(state, seen, outline, fit)
            if not self.redetection:
                self._begin_search(Verdict.JUMPED if state.area_ratio > _WHOLE else verdict)
            return self._redetect(toned, self.state, taken) or self._report_hidden()
        self._accept(state, seen, outline, fit, whole=verdict is Verdict.SEEN)
        if verdict is Verdict.PARTLY_HIDDEN:
            return self._report(State.OCCLUDED, self.visibility.confidence)
        result = self._report(State.TRACKED, self.visibility.confidence)
        self._learn(toned, fit)
        return result

    def refit(
        self, frame: FrameSampler, curves: Curves, cues: Sequence[Cue] = (), anew: bool = False
    ) -> Result:
        """Fit the latest frame again, from `curves` and with further cues, and go on from there.

        What is known of the object stays, unless its colours and shape are to be learned `anew`.
        If it was lost, or is now elsewhere, it is `refound`.
        """
        last, appearance = self.state, self.appearance
        frame, pose = last.photometry.applied(frame), last.pose
        refound = self.result.state is State.LOST or not boxes_meet(curves.box, last.window.box)
        if refound:
            size = math.sqrt(curves.area / appearance.prior.area)
            pose = Pose(pose.turn * (size / pose.scale), complex(*curves.centroid))
        start = self._placed(frame, curves, pose)
        if not refound:
            start = start._replace(motion=last.motion)
        self._seen = seen = observe_at_rest(frame, start, appearance, last.response, cues)
        outline = fit_outline(start, seen, appearance.tuning.outline)
        if not len(outline.rings):
            outline = start.outline
        fit = measure_fit(start, appearance.prior, seen, outline, self._size)
        self._accept(start, seen, outline, fit)
        if not refound:  # no time has passed, so the motion and the background are as they were
            motion = last.motion._replace(pose=self.state.pose)
            background = last.background_in(seen.window, outline)
            self.state = self.state._replace(
                motion=motion, camera=last.camera, background=background
            )
        if anew and self._learning:
            appearance.memorise(frame, self.state)
            fit = self._at_rest(frame, self.state, last.response)
            self.state = self.state._replace(area_ratio=1.0)
        self.visibility.resume(fit)
        result = self._report(State.TRACKED, self.visibility.confidence, refound)
        self._learn(frame, fit)
        return result

    def takes_as_part(self, frame: FrameSampler, curves: Curves) -> bool:
        """Go on from a correction that marks what little shows of an object that is mostly hidden.

        Starting afresh from that would forget the rest of the object.
        """
        whole = self.appearance.whole(self.state.pose)
        if self.state.outline.model or self.result.state is State.LOST:
            return False
        if max(curves.area, self.result.area) > whole.area / 2 or not boxes_meet(
            curves.box, whole.box
        ):
            return False
        frame = self.state.photometry.applied(frame)
        state = self._placed(frame, curves, self.state.pose)
        fit = self._at_rest(frame, state, 0.0)
        if fit.colour_inside < max(self.visibility.usual.colour_inside, 0) / 2:
            return False  # it has changed its looks
        self.state = state._replace(motion=self.state.motion)
        self._seen = self.redetection = None
        self.visibility.resume(fit)
        self._report(State.TRACKED, 1.0)
        return True

    def vouch(self) -> None:
        """The outline has been borne out. That ends the doubt about a box or polygon, but not about
        a click, which may have meant more than was outlined."""
        if self._who.box is not None or self._who.outline is not None:
            self.visibility.exact = True

    def lose(self, cause: Verdict) -> Result:
        """Give up the outline, and search for the object from the next frame on."""
        self._begin_search(cause)
        return self._report(State.LOST, 0)

    def give_way(self, result: Result) -> None:
        """Keep only this result's outline: the rest is another object's."""
        state, self.result = self.state, result
        spline = result.spline or state.spline
        spline = replace(spline, next_id=max(spline.next_id, state.spline.next_id))
        outline = outlined(state.window, result.curves, spline, state.outline.model)
        self.state = state._replace(outline=outline)

    def fork(self, backwards: bool = False) -> "Engine":
        """A twin that goes on, or back in time, from the latest frame. It learns nothing."""
        twin, state = copy.copy(self), self.state
        if backwards:
            twin.state = state._replace(
                motion=state.motion.reversed(), camera=state.camera.inverse()
            )
        twin.visibility, twin.exemplars = copy.copy(self.visibility), list(self.exemplars)
        twin.redetection, twin._learning = copy.copy(self.redetection), False
        return twin

    def territory(self, frames_ahead: int) -> Curves:
        """Where the object is, or soon will be, hidden parts included."""
        if not len(curves := self.result.curves):
            return curves
        both = Curves.of([*curves.pieces, *self.appearance.whole(self.state.pose).pieces])
        return both.moved(Pose(1, frames_ahead * self.state.motion.velocity))

    def support(self, points: np.ndarray) -> float:
        """The mean evidence that these places are the object's; it settles disputed pixels."""
        if self._seen is None:
            return np.inf  # a start is the user's word
        evidence = self._seen.potential.evidence
        x, y = self._seen.window.pose.inverse().apply(points).astype(int).T
        rows, columns = y.clip(0, len(evidence) - 1), x.clip(0, evidence.shape[1] - 1)
        return float(evidence[rows, columns].mean())

    def panels(self) -> Panels | None:
        if self._seen is None or self.result.state is State.LOST:
            return None
        gradient, motion, colour, product = self._seen.potential.maps(self.state.outline.distance)
        curves = self.result.curves.moved(self._seen.window.pose.inverse())
        return Panels(gradient, motion, colour, product / max(float(product.max()), 1e-6), curves)

    def _accept(
        self,
        start: TrackState,
        seen: Observation,
        outline: Outline,
        fit: FitStatistics,
        whole: bool = True,
    ) -> None:
        self.state = advance(start, self.appearance, seen, outline, fit, self._size, whole)
        self.redetection = None

    def _learn(self, frame: FrameSampler, fit: FitStatistics) -> None:
        if not self._learning or fit.in_view <= _LEARNABLE:
            return
        self.state = state = self.appearance.learn(frame, self.state, fit)
        if fit.visible > _WHOLE and fit.in_view > _IN_VIEW and self.visibility.chance > _SURE:
            self.exemplars[1:] = [Exemplar(state.window, state.curves, state.pose)]

    def _begin_search(self, cause: Verdict) -> None:
        self.redetection = Redetection(self.exemplars, self._centre, self.visibility.usual, cause)

    def _search(self, frame: FrameSampler, taken: Sequence[Curves]) -> Result:
        """Look for a lost object. The light may have changed since it was last seen."""
        state, window = self.state, self.state.window
        now = crop(state.photometry.applied(frame), window.box, window.pose.scale, 0)
        state = state._replace(photometry=state.photometry.relit(window, now) or state.photometry)
        found = self._redetect(state.photometry.applied(frame), state, taken)
        return found or self._report(State.LOST, 0)

    def _redetect(
        self, frame: FrameSampler, state: TrackState, taken: Sequence[Curves]
    ) -> Result | None:
        search = self.redetection
        trial = search and search.trial(frame, state, self.appearance, taken)
        if not (search and trial and search.proves(trial, state.motion)):
            return None
        found = trial.outline.curves
        if not self.visibility.would_keep(trial.fit) or (self.veto and self.veto(found)):
            return None
        self._seen = trial.seen
        self._accept(trial.state, trial.seen, trial.outline, trial.fit)
        self.visibility.resume(trial.fit)
        state, leap = self.state, complex(*self.state.curves.centroid) - self._centre
        never_lost = self.result.state is State.TRACKED and abs(leap) < _LEAP * state.pose.scale
        if never_lost and search.cause is Verdict.JUMPED:
            self.state = state._replace(motion=state.motion._replace(velocity=leap))
        return self._report(State.TRACKED, self.visibility.confidence, refound=not never_lost)

    def _placed(self, frame: FrameSampler, curves: Curves, pose: Pose) -> TrackState:
        return self.state.placed(
            frame, curves, pose, self.appearance.stiffness, self.appearance.tuning.window
        )

    def _at_rest(self, frame: FrameSampler, state: TrackState, response: float) -> FitStatistics:
        seen = observe_at_rest(frame, state, self.appearance, response)
        return measure_fit(state, self.appearance.prior, seen, state.outline, self._size)

    def _report_hidden(self) -> Result:
        box = self.appearance.whole(self.state.pose).within(self._size).box
        confidence = min(self.visibility.confidence, _HIDDEN_CONFIDENCE)
        self.result = named(
            self._who, State.OCCLUDED, confidence, self._size, predicted=box, pose=self.state.pose
        )
        return self.result

    def _report(self, verdict: State, confidence: float, refound: bool = False) -> Result:
        state, shown = self.state, dict[str, Any]()
        if verdict is not State.LOST:
            self._centre = complex(*state.curves.centroid)
            shown = {"curves": state.curves, "spline": state.spline, "pose": state.pose}
        self.result = named(self._who, verdict, confidence, self._size, refound=refound, **shown)
        return self.result


def named(
    who: Start, state: State, confidence: float, size: tuple[int, int], **more: Any
) -> Result:
    return Result(
        who.object or 1, state, float(confidence), size, name=who.name, label=who.label, **more
    )
