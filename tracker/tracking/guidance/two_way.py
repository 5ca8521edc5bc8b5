"""Tracking for files, where a frame's result may wait for the guide's next look."""

from collections import deque
from collections.abc import Sequence
from typing import Any, NamedTuple

from tracker.imaging.photometry import Photometry
from tracker.imaging.sampler import FrameSampler
from tracker.picture import Picture
from tracker.segmentation import Start
from tracker.shapes import Curves, Pose
from tracker.tracking.disputes import apart
from tracker.tracking.engine import Engine
from tracker.tracking.group import MultiTracker
from tracker.tracking.guidance.effort import Effort
from tracker.tracking.guidance.filling import Interval, Key, Moment
from tracker.tracking.guidance.guided import (
    Finding,
    Guided,
    Opinion,
    doubted,
    drift_from,
    frames_that_fit,
    same_thing,
)
from tracker.tracking.result import Result, State
from tracker.tracking.settings import Settings

_OVERDUE = 0.6  # of a span: where looks were due as often as this, its middle gets one after all
_FOLLOWED = 0.15  # with less drift than this, the forward track needs no backward one beside it


class _Step(NamedTuple):
    frame: FrameSampler
    taken: Sequence[Curves]
    photometry: Photometry
    camera: Pose
    result: Result


class TwoWayGuided(Guided):
    """Keeps the frames since the last look, and fits them again when the next one corrects it."""

    def __init__(self, engine: Engine, frame: FrameSampler, effort: Effort) -> None:
        super().__init__(engine, frame, effort)
        room = frames_that_fit(frame)  # older ones stand as they were tracked
        self._steps: deque[_Step] = deque(maxlen=room + 1)
        self._restart(frame, engine.result)
        self._revised: list[Result] = []

    @property
    def pending(self) -> int:
        """How many of the latest frames may yet be revised."""
        return len(self._steps) - 1

    def revised(self) -> list[Result]:
        """New results for the frames up to the latest, if there are any since the last call."""
        revised, self._revised = self._revised, []
        return revised

    def finish(self) -> None:
        """No frame will follow, so look at the latest unless the last look was only just now."""
        frame, taken, *_, result = self._steps[-1]
        if self._since > max(self._interval / 3, 1):
            self._heed(frame, self._consult(frame, result, taken))
        self._restart(frame, self._reported())

    def marked(self, frame: FrameSampler) -> None:
        super().marked(frame)
        self._restart(frame, self.engine.result)

    def _follow(self, frame: FrameSampler, pace: float, taken: Sequence[Curves]) -> None:
        super()._follow(frame, pace, taken)
        self._steps.append(self._step(frame, taken, self._reported()))

    def _heed(self, frame: FrameSampler, opinion: Opinion) -> None:
        finding, look, _ = opinion
        super()._heed(frame, opinion)
        if finding in (Finding.CORRECTED, Finding.FOUND):
            self._revised = self._filled(opinion)
            self.engine.give_way(self._revised[-1])
        elif finding is Finding.ABSENT and self._denials == 1:
            self._revised = self._doubted()
        if opinion.sighted:
            self._restart(frame, self._reported(), look.certainty)
        elif finding is Finding.UNSURE and len(self.engine.result.curves):
            # No later look is carried back through a frame that the guide could not make out.
            self._restart(frame, self._reported(), self.engine.result.confidence)

    def _schedule(self, opinion: Opinion) -> None:
        if opinion.finding is not Finding.CORRECTED:  # which waits for what filling shows
            super()._schedule(opinion)

    def _filled(self, opinion: Opinion) -> list[Result]:
        moments, side, look = self._moments(opinion), self._effort.fill_side, opinion.look
        first = Key(self._steps[0].result.curves, self._certainty)
        last = Key(look.curves, look.certainty)
        span = Interval(moments, first, last, side)
        # What the flow foresees, such as detail too fine for the template, needs no more looks.
        drift = min(opinion.drift, drift_from(moments[-1].frame, span.foreseen(), look))
        if opinion.finding is Finding.CORRECTED:
            super()._schedule(opinion._replace(drift=drift))

        half = len(moments) // 2
        overdue = self._effort.interval_for(drift / self.pending) < _OVERDUE * self.pending
        if overdue and half >= self._effort.soonest and (middle := self._look_back(half, moments)):
            early = Interval(moments[: half + 1], first, middle, side).results()
            joint = moments[half]._replace(forward=early[-1])
            return early + Interval([joint, *moments[half + 1 :]], middle, last, side).results()
        return span.results()

    def _doubted(self) -> list[Result]:
        """The template left the object at some time since the last look, and likelier late."""
        for i in range(len(self._steps) // 2 + 1, len(self._steps)):
            self._steps[i] = self._steps[i]._replace(result=doubted(self._steps[i].result))
        return [step.result for step in self._steps][1:]

    def _moments(self, opinion: Opinion) -> list[Moment]:
        """The kept frames. Where the template went astray, it also goes back from the look."""
        steps = self._steps
        backward = [step.result for step in steps]
        backward[-1] = self.engine.result
        if opinion.drift > _FOLLOWED or not all(len(result.curves) for result in backward):
            twin = self.engine.fork(backwards=True)
            for i in reversed(range(1, len(steps) - 1)):
                if twin.result.state is not State.LOST:
                    twin.update(steps[i].frame, taken=steps[i].taken)
                backward[i] = twin.result
        return [
            Moment(step.photometry.applied(step.frame), step.camera, step.result, result)
            for step, result in zip(steps, backward, strict=True)
        ]

    def _look_back(self, i: int, moments: list[Moment]) -> Key | None:
        """The guide's outline in a frame that has passed, if it bears out either track."""
        tracks = [r.curves for r in (moments[i].forward, moments[i].backward) if len(r.curves)]
        if not tracks:
            return None
        look = self._guide.look(self._steps[i].frame, Curves.of(c.points for c in tracks).box)
        borne_out = look.usable and any(same_thing(look.curves, curves) for curves in tracks)
        return Key(look.curves, look.certainty) if borne_out else None

    def _step(self, frame: FrameSampler, taken: Sequence[Curves], result: Result) -> _Step:
        return _Step(frame, taken, self.engine.state.photometry, self.engine.state.camera, result)

    def _restart(self, frame: FrameSampler, result: Result, certainty: float = 1.0) -> None:
        self._steps.clear()
        self._steps.append(self._step(frame, (), result))
        self._certainty = certainty


class TwoWayTracker(MultiTracker):
    """A `MultiTracker` whose own results are provisional; `ready` and `flush` give the final ones.

    They give one list for the frame in which it starts, and then one for each `update`. It keeps
    some of the frames, so their buffers must not be reused.
    """

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings=settings)
        self._guidance = TwoWayGuided
        self._rows: deque[dict[int, Result]] = deque([{}])
        self._filling = settings.quality != "fast"

    def add(
        self, frame: Picture, start: Start | None = None, time: float | None = None, **where: Any
    ) -> Result:
        result = super().add(frame, start, time, **where)
        self._record()
        return result

    def correct(
        self, object: int, frame: Picture, start: Start | None = None, **where: Any
    ) -> Result:
        self._finish(object)
        result = super().correct(object, frame, start, **where)
        self._record()
        return result

    def remove(self, object: int) -> None:
        """The object keeps its result in the latest frame."""
        self._finish(object)
        super().remove(object)

    def update(
        self, frame: Picture, time: float | None = None, taken: Sequence[Curves] = ()
    ) -> list[Result]:
        results = super().update(frame, time, taken)
        self._rows.append({})
        self._record()
        return results

    def ready(self) -> list[list[Result]]:
        """The frames that have become final since the last call, oldest first."""
        waiting = max((guided.pending for guided in self._guided().values()), default=0)
        return [self._final() for _ in range(len(self._rows) - max(waiting, 1))]

    def flush(self) -> list[list[Result]]:
        """All the remaining frames, once there are no more."""
        for object in self._trackers:
            self._finish(object)
        return [self._final() for _ in range(len(self._rows))]

    def _guided(self) -> dict[int, TwoWayGuided]:
        everyone = ((id, tracker.guided) for id, tracker in self._trackers.items())
        return {id: guided for id, guided in everyone if isinstance(guided, TwoWayGuided)}

    def _finish(self, object: int) -> None:
        if guided := self._guided().get(object):
            guided.finish()
            self._revise(object, guided)

    def _record(self) -> None:
        for id, guided in self._guided().items():
            self._revise(id, guided)
        self._rows[-1].update((result.object, result) for result in self.results)

    def _revise(self, object: int, guided: TwoWayGuided) -> None:
        for row, result in zip(reversed(self._rows), reversed(guided.revised()), strict=False):
            row[object] = result

    def _final(self) -> list[Result]:
        results = list(self._rows.popleft().values())
        if self._filling:  # each was filled alone; the smaller is in front, as a face in a person
            results = apart(sorted(results, key=lambda result: result.area))
        return sorted(results, key=lambda result: result.object)
