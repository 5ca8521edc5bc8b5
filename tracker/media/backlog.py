"""Frames that go by while a live run is busy with an earlier one."""

from typing import Generic, TypeVar

T = TypeVar("T")
_KEPT = 16


class Backlog(Generic[T]):
    """The earlier frame, and an even, bounded sample of those that have come since."""

    def __init__(self, first: T) -> None:
        self.frames = [first]
        self._seen, self._stride = 0, 1

    def add(self, frame: T) -> None:
        self._seen += 1
        if self._seen % self._stride == 0 and frame is not self.frames[-1]:
            self.frames.append(frame)
        if len(self.frames) > _KEPT:
            self.frames, self._stride = self.frames[::2], 2 * self._stride
