"""The group trackers as whole jobs call them, until `MultiTracker` takes these arguments."""

from typing import Any

from tracker import tracking


class MultiTracker(tracking.MultiTracker):
    def __init__(self, settings: Any, background: bool = False) -> None:
        super().__init__(settings=settings)

    def close(self) -> None:
        pass


class TwoWayTracker(MultiTracker):
    def __init__(self, settings: Any) -> None:
        super().__init__(settings)
        self._finished: list[Any] = []
        self._removed: list[Any] = []

    def remove(self, object: int) -> None:
        self._removed += [r for r in self.results if r.object == object]
        super().remove(object)

    def update(self, frame: Any, time: Any = None, taken: Any = ()) -> Any:
        self._finished.append(sorted(self.results + self._removed, key=lambda r: r.object))
        self._removed = []
        return super().update(frame, time, taken)

    def ready(self) -> Any:
        finished, self._finished = self._finished, []
        return finished

    def flush(self) -> Any:
        return [*self.ready(), sorted(self.results + self._removed, key=lambda r: r.object)]
