"""One object, followed through frames that the caller supplies."""

import copy
import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from tracker.errors import TrackerError
from tracker.imaging.frame import Frame
from tracker.picture import Picture
from tracker.segmentation.outlining import first_outline, is_exact, resolve
from tracker.segmentation.start import Start
from tracker.shapes import Box, Curves, Pose, trace
from tracker.tracking.disputes import meet
from tracker.tracking.exemplar import Glimpse
from tracker.tracking.follower import Follower, Sighting
from tracker.tracking.redetection import Recovery
from tracker.tracking.result import Panels, Result, State
from tracker.tracking.settings import CUES, Settings
from tracker.tracking.tuning import Tuning
from tracker.tracking.visibility import Presence, Verdict
from tracker.tracking.watcher import Watcher

_NOTHING = Curves.of([])


class Tracker:
    """Follows one object's outline.

        follower = Tracker(first_frame, box=(40, 60, 120, 90))
        for frame in frames:
            result = follower.update(frame)

    Say where the object is with one of `mask`, `box`, `outline`, `point` and `template`, which
    `Start` describes. Frames are RGB or grey `uint8` arrays; pass `bgr=True` for OpenCV's.
    """

    result: Result
    """The latest result; at first, the start."""
    marked_in_part = False
    """Whether the latest outline that was given was of only a part of the object."""
    _follower: Follower | None = None
    _seen: Sighting | None
    _recovery: Recovery | None

    def __init__(
        self,
        frame: Picture,
        start: Start | None = None,
        *,
        bgr: bool = False,
        stiffness: float | None = None,
        cues: Any = CUES,
        quality: str = "fast",
        settings: Settings | None = None,
        time: float | None = None,
        tuning: Tuning = Tuning(),  # noqa: B008 (a tuple)
        **where: Any,
    ) -> None:
        self._settings = settings or Settings(stiffness, cues, quality)
        self._tuning, self._bgr = tuning.with_cues(self._settings.cues), bgr
        self._identity = start = resolve(start, where)
        self._size = Frame.of(frame, bgr).size
        self._time, self._interval = time, 0.0
        self.correct(frame, start)

    def update(
        self, frame: Picture, time: float | None = None, taken: Sequence[Curves] = ()
    ) -> Result:
        """Follow the object into the next frame.

        `time` helps where frames are unevenly spaced. The object keeps out of the regions that
        others have `taken`.
        """
        view, pace = self._read(frame), self._pace(time)
        follower = self._ready(view)
        if follower is None:
            return self._watch(view)
        view = follower.tone.applied(view)
        if self.result.state is State.LOST:
            return self._recover(view, follower, taken) or self._report(State.LOST, 0)

        guess = follower.predict(view, pace)
        window = follower.crop(view, guess)
        self._seen = seen = follower.observe(window, guess, taken)
        outline = follower.fit(seen)
        signs = follower.signs(view, seen, outline)
        if not guess.scouted and self._presence.is_surprised(signs):
            follower.alert()
            return self.update(frame, None, taken)
        verdict = self._presence.judge(signs)

        if verdict.is_loss:
            self._recovery = Recovery(self._glimpses, self._place, self._presence.usual, verdict)
            return self._recover(view, follower, taken) or self._report(State.LOST, 0)
        if verdict is Verdict.HIDDEN:
            follower.coast(seen, outline)
            found = self._recover(view, follower, taken)
            return found or self._hidden(follower.whole().within(view.size).box)
        follower.move(view, seen, outline, signs, whole=verdict is Verdict.SEEN)
        self._recovery = None
        if verdict is Verdict.PARTLY_HIDDEN:
            return self._report(State.OCCLUDED, self._presence.confidence, follower.curves)
        if signs.in_view > 0.3:
            follower.learn(view, signs)
        if signs.fullness > 0.7 and signs.in_view > 0.9 and self._presence.confidence > 0.6:
            self._glimpses[1:] = [Glimpse(follower.window, follower.curves, follower.anchor)]
        return self._report(State.TRACKED, self._presence.confidence, follower.curves)

    def correct(self, frame: Picture, start: Start | None = None, **where: Any) -> Result:
        """Say anew where the object is in `frame`, which takes the place of the latest one."""
        start, view = resolve(start, where), self._read(frame)
        if start.template is not None:
            self._follower, self.marked_in_part = None, False
            self._template, self._watcher = start.template, Watcher(start.template)
            self._seen = None
            self._rough: tuple[Frame, Start] | None = None
            return (start.match and self._lock_on(view, start.match)) or self._watch(view)
        curves = first_outline(view, start)
        self.marked_in_part = self._takes_as_part(view, curves)
        if self.marked_in_part:
            return self._report(State.TRACKED, 1, curves)
        result = self._begin(view, curves, is_exact(start))
        if not is_exact(start):
            self._rough = copy.deepcopy((view, start))  # callers reuse their buffers
        return result

    def panels(self) -> Panels | None:
        """The latest frame's potential, or None where there was none."""
        if self._seen is None or self.result.state is State.LOST:
            return None
        gradient, motion, colour, product = self._seen.factors
        curves = self.result.curves.moved(self._seen.window.pose.inverse())
        return Panels(gradient, motion, colour, product / max(float(product.max()), 1e-6), curves)

    def territory(self, frames_ahead: int) -> Curves:
        """Where the object is, or soon will be, hidden parts included."""
        if self._follower is None or not len(self.result.curves):
            return _NOTHING
        both = Curves.of([*self.result.curves.pieces, *self._follower.whole().pieces])
        return both.moved(Pose(1, frames_ahead * self._follower.course.velocity))

    def support(self, points: np.ndarray) -> float:
        """The mean evidence that these places are the object's; it settles disputed pixels."""
        if self._seen is None:
            return np.inf  # a start is the user's word
        evidence = self._seen.potential.evidence
        x, y = self._seen.window.pose.inverse().apply(points).astype(int).T
        return float(
            evidence[y.clip(0, len(evidence) - 1), x.clip(0, evidence.shape[1] - 1)].mean()
        )

    def give_way(self, result: Result) -> None:
        """Replace the latest result by one that leaves out other objects' pixels."""
        self.result = result
        if self._follower is not None:
            self._follower.give_way(result.curves)

    def _takes_as_part(self, view: Frame, curves: Curves) -> bool:
        """Go on from a correction that marks what little shows of an object that is mostly hidden.

        Starting afresh from that would forget the rest of the object.
        """
        follower = self._follower
        if type(follower) is not Follower or self.result.state is State.LOST:
            return False
        whole = follower.whole()
        if max(curves.area, self.result.area) > whole.area / 2 or not meet(curves.box, whole.box):
            return False
        view = follower.tone.applied(view)
        twin = follower.placed(view, curves, follower.anchor)
        signs = twin.signs(view, twin.observe_at_rest(0.0), twin.outline)
        if signs.colour < 0.5 * max(self._presence.usual.colour, 0):  # it has changed its looks
            return False
        self._follower, twin.course = twin, follower.course
        self._seen = self._recovery = self._rough = None
        self._presence.resume(signs)
        return True

    def _begin(
        self, view: Frame, curves: Curves, exact: bool, kind: Callable[..., Follower] = Follower
    ) -> Result:
        self._follower = follower = kind(
            view, curves, exact, self._settings.stiffness, self._tuning
        )
        follower.phase = (self._identity.object or 1) - 1
        first = follower.signs(view, follower.observe_at_rest(1.0), follower.outline)
        self._presence = Presence(exact, first)
        self._glimpses = [Glimpse(follower.window, curves, follower.anchor)]
        self._recovery = None
        self._seen = self._rough = None
        return self._report(State.TRACKED, 1, curves)

    def _ready(self, view: Frame) -> Follower | None:
        """The second frame shows what moves, so a rough start is snapped again with its help."""
        if self._rough is not None:
            (first, start), self._rough = self._rough, None
            with suppress(TrackerError):  # the first snap stands
                self._begin(first, first_outline(first, start, view), exact=False)
        return self._follower

    def _watch(self, view: Frame) -> Result:
        """Wait for the template to appear."""
        match = self._watcher.look(view)
        return (match and self._lock_on(view, match)) or self._report(State.LOST, 0)

    def _lock_on(self, view: Frame, match: Any) -> Result | None:
        """Start from a match of the template. A learned model goes on being fitted."""
        from tracker.tracking.learned import ModelFollower

        rings, learned = trace(match.mask()), self._template.basis is not None
        kind = partial(ModelFollower, self._template, match) if learned else Follower
        return self._begin(view, rings, True, kind) if len(rings) else None

    def _recover(self, view: Frame, follower: Follower, taken: Sequence[Curves]) -> Result | None:
        self._recovery = self._recovery or Recovery(
            self._glimpses, self._place, self._presence.usual, Verdict.HIDDEN
        )
        trial = self._recovery.search(view, follower, taken)
        if trial is None or not self._presence.would_keep(trial.signs):
            return None
        self._follower, self._seen, self._recovery = trial.follower, trial.seen, None
        trial.follower.move(view, trial.seen, trial.outline, trial.signs)
        self._presence.resume(trial.signs)
        return self._report(
            State.TRACKED, self._presence.confidence, trial.follower.curves, refound=True
        )

    def _hidden(self, box: Box) -> Result:
        return self._report(State.OCCLUDED, min(self._presence.confidence, 0.2), predicted=box)

    def _report(
        self, state: State, confidence: float, curves: Curves = _NOTHING, **more: Any
    ) -> Result:
        who = self._identity
        if len(curves):
            self._place = complex(*curves.centroid)
        self.result = Result(
            who.object or 1,
            state,
            float(confidence),
            self._size,
            curves,
            name=who.name,
            label=who.label,
            **more,
        )
        return self.result

    def _read(self, frame: Picture) -> Frame:
        view = Frame.of(frame, self._bgr)
        if view.size != self._size:
            sizes = ("x".join(map(str, size)) for size in (view.size, self._size))
            raise TrackerError("this frame is {} but the first was {}; resize it".format(*sizes))
        return view

    def _pace(self, time: float | None) -> float:
        if time is None or not math.isfinite(time):
            return 1
        before, self._time = self._time, time
        if before is None:
            return 1
        last, self._interval = self._interval, abs(time - before)
        return min(self._interval / last, 4) if last else 1
