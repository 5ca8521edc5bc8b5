"""Several objects in the same frames."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import combinations
from typing import Any

from tracker.errors import TrackerError
from tracker.picture import Picture
from tracker.tracking.disputes import disputed, without
from tracker.tracking.result import Panels, Result
from tracker.tracking.settings import CUES, Settings
from tracker.tracking.start import Start
from tracker.tracking.starts import resolve
from tracker.tracking.tracker import Tracker


class MultiTracker:
    """One `Tracker` for each object, with no pixel in two outlines. Objects count from 1."""

    def __init__(
        self, bgr: bool = False, stiffness: float | None = None, cues: Iterable[str] = CUES
    ) -> None:
        self._bgr, self._settings = bgr, Settings(stiffness, tuple(cues))
        self._trackers: dict[int, Tracker] = {}
        self._highest = 0

    @property
    def results(self) -> list[Result]:
        """The latest result of each object, in order of id."""
        return [self._trackers[id].result for id in sorted(self._trackers)]

    def add(
        self, frame: Picture, start: Start | None = None, time: float | None = None, **where: Any
    ) -> Result:
        """Start another object in the latest frame, as for `Tracker`. Ids are not used twice."""
        start, s = resolve(start, where), self._settings
        id = self._highest + 1 if start.object is None else start.object
        if id < 1 or id in self._trackers:
            raise TrackerError(f"object id {id} is taken or below 1; choose another, or give none")
        self._trackers[id] = Tracker(
            frame,
            replace(start, object=id),
            bgr=self._bgr,
            stiffness=s.stiffness,
            cues=s.cues,
            time=time,
        )
        self._highest = max(self._highest, id)
        self._separate()
        return self._trackers[id].result

    def correct(
        self, object: int, frame: Picture, start: Start | None = None, **where: Any
    ) -> Result:
        """Say anew where an object is in the latest frame."""
        self._tracker(object).correct(frame, start, **where)
        self._separate()
        return self._trackers[object].result

    def remove(self, object: int) -> None:
        self._tracker(object)
        del self._trackers[object]

    def update(self, frame: Picture, time: float | None = None) -> list[Result]:
        for tracker in self._trackers.values():
            others = (
                other.result.curves for other in self._trackers.values() if other is not tracker
            )
            tracker.update(frame, time, filter(len, others))
        self._separate()
        return self.results

    def panels(self, object: int) -> Panels | None:
        return self._tracker(object).panels()

    def _tracker(self, object: int) -> Tracker:
        if object not in self._trackers:
            raise TrackerError(f"there is no object {object}; the ids are {sorted(self._trackers)}")
        return self._trackers[object]

    def _separate(self) -> None:
        """Where two outlines overlap, the object with the better evidence there is in front."""
        for a, b in combinations(self._trackers.values(), 2):
            points = disputed(a.result.curves, b.result.curves)
            if len(points):
                front, back = (a, b) if a.support(points) >= b.support(points) else (b, a)
                back.give_way(without(back.result, front.result.curves))
