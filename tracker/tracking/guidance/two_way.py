"""Tracking for files, where a frame's result may wait for the frames after it."""

from collections.abc import Sequence

from tracker.picture import Picture
from tracker.shapes import Curves
from tracker.tracking.group import MultiTracker
from tracker.tracking.result import Result
from tracker.tracking.settings import Settings


class TwoWayTracker(MultiTracker):
    """A `MultiTracker` whose own results are provisional; `ready` and `flush` give the final ones.

    They give one list for the frame in which it starts, and then one for each `update`.
    """

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings=settings)
        self._finished: list[list[Result]] = []

    def update(
        self, frame: Picture, time: float | None = None, taken: Sequence[Curves] = ()
    ) -> list[Result]:
        self._finished.append(self.results)
        return super().update(frame, time, taken)

    def ready(self) -> list[list[Result]]:
        """The frames that have become final since the last call, oldest first."""
        finished, self._finished = self._finished, []
        return finished

    def flush(self) -> list[list[Result]]:
        """All the remaining frames, once there are no more."""
        return [*self.ready(), self.results]
