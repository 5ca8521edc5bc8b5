"""Several objects in the same frames."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np

from tracker.errors import TrackerError
from tracker.picture import Picture
from tracker.segmentation.outlining import resolve
from tracker.segmentation.start import Start
from tracker.shapes import Box, Curves
from tracker.shapes.overlap import boxes_meet
from tracker.tracking.disputes import disputed, without
from tracker.tracking.result import Panels, Result, State
from tracker.tracking.settings import CUES, Settings
from tracker.tracking.tracker import Tracker


class MultiTracker:
    """One `Tracker` for each object, with no pixel in two outlines. Objects count from 1.

    With `background`, the guide looks in another thread, so that `update` never waits for it.
    Results then depend on timing, and the group should be closed after use.
    """

    def __init__(
        self,
        bgr: bool = False,
        stiffness: float | None = None,
        cues: Any = CUES,
        quality: str = "fast",
        settings: Settings | None = None,
        background: bool = False,
    ) -> None:
        self._bgr, self._settings = bgr, settings or Settings(stiffness, cues, quality)
        self._trackers: dict[int, Tracker] = {}
        self._highest = 0
        self._nested: set[tuple[int, int]] = set()
        self._guidance: Any = None
        self._worker = None
        if background and self._settings.quality != "fast":
            from tracker.tracking.guidance.background import BackgroundGuided, GuideThread

            self._worker = GuideThread()
            self._guidance = partial(BackgroundGuided, worker=self._worker)

    @property
    def results(self) -> list[Result]:
        """The latest result of each object, in order of id."""
        return [self._trackers[id].result for id in sorted(self._trackers)]

    def add(
        self, frame: Picture, start: Start | None = None, time: float | None = None, **where: Any
    ) -> Result:
        """Start another object in the latest frame, as for `Tracker`. Ids are not used twice."""
        start = resolve(start, where)
        id = self._highest + 1 if start.object is None else start.object
        if id < 1 or id in self._trackers:
            raise TrackerError(f"object id {id} is taken or below 1; choose another, or give none")
        self._trackers[id] = Tracker(
            frame,
            replace(start, object=id),
            bgr=self._bgr,
            settings=self._settings,
            time=time,
            guidance=self._guidance,
        )
        self._highest = max(self._highest, id)
        self._note_nesting(id)
        self._separate()
        return self._trackers[id].result

    def correct(
        self, object: int, frame: Picture, start: Start | None = None, **where: Any
    ) -> Result:
        """Say anew where an object is in the latest frame."""
        self._tracker(object).correct(frame, start, **where)
        if not self._trackers[object].marked_in_part:
            self._note_nesting(object)
        self._separate()
        return self._trackers[object].result

    def remove(self, object: int) -> None:
        self._tracker(object)
        del self._trackers[object]
        self._nested = {pair for pair in self._nested if object not in pair}

    def update(
        self, frame: Picture, time: float | None = None, taken: Sequence[Curves] = ()
    ) -> list[Result]:
        """Follow every object into the next frame, keeping out of the regions that are `taken`."""
        reaches = {tracker: _reach(tracker.result) for tracker in self._trackers.values()}
        ahead = dict.fromkeys(reaches, 1)  # frames by which each is behind this one
        for tracker, reach in reaches.items():
            near = (
                t for t, other in reaches.items() if t is not tracker and boxes_meet(reach, other)
            )
            held = [*taken, *(other.territory(ahead[other]) for other in near)]
            tracker.update(frame, time, [curves for curves in held if len(curves)])
            ahead[tracker] = 0
        self._separate()
        return self.results

    def panels(self, object: int) -> Panels | None:
        return self._tracker(object).panels()

    def close(self) -> None:
        """End the guide's thread, if there is one."""
        if self._worker:
            self._worker.close()

    def _tracker(self, object: int) -> Tracker:
        if object not in self._trackers:
            raise TrackerError(f"there is no object {object}; the ids are {sorted(self._trackers)}")
        return self._trackers[object]

    def _note_nesting(self, object: int) -> None:
        """An object that is marked inside another, as a face in a person, is always in front."""
        ours = self._trackers[object].result
        for id, other in self._trackers.items():
            small, large = sorted((ours, other.result), key=lambda result: result.area)
            if id != object and len(disputed(small.curves, large.curves)) > 0.8 * small.area:
                self._nested.add((small.object, large.object))

    def _separate(self) -> None:
        """Where two outlines overlap, the object with the better evidence there is in front."""
        seen = [(t, t.result.curves.box) for t in self._trackers.values() if len(t.result.curves)]
        for (a, a_box), (b, b_box) in combinations(seen, 2):
            if boxes_meet(a_box, b_box) and len(
                points := disputed(a.result.curves, b.result.curves)
            ):
                ahead = self._claim(a, b, points) >= self._claim(b, a, points)
                front, back = (a, b) if ahead else (b, a)
                back.give_way(without(back.result, front.result.curves))

    def _claim(self, tracker: Tracker, rival: Tracker, points: np.ndarray) -> tuple[float, ...]:
        inner = (tracker.result.object, rival.result.object) in self._nested
        return inner, tracker.support(points), -tracker.result.area


def _reach(result: Result) -> Box:
    """Where an object may meet others in the next frame: anywhere, unless it is in plain view."""
    if result.state is not State.TRACKED or result.box is None:
        return 0, 0, *result.size
    x, y, w, h = result.box
    return x - 0.3 * w, y - 0.3 * h, 1.6 * w, 1.6 * h
