"""Remembering costly work on the last few pictures, by what was in them.

Callers therefore need pass nothing along for further clicks and other objects to be quick, and a
buffer that a camera has filled again is never taken for the picture that it held before.
"""

import zlib
from collections import OrderedDict
from collections.abc import Callable, Hashable
from threading import Lock
from typing import Generic, TypeVar

import numpy as np

from tracker.imaging.sampler import FrameSampler
from tracker.picture import Planes
from tracker.segmentation.prompt import Prompt

T = TypeVar("T")
_OBJECTS = 8  # that a user goes back and forth between


def checksum(frame: FrameSampler) -> Hashable:
    picture = frame.picture
    planes = (picture.y, picture.u, picture.v) if isinstance(picture, Planes) else (picture,)
    return frame.size, *(zlib.crc32(np.ascontiguousarray(a).data) for a in (*planes, frame.colours))


class Recent(Generic[T]):
    """Keeps the `count` values that were last asked for. Threads may share it."""

    def __init__(self, count: int) -> None:
        self._count, self._lock = count, Lock()
        self._values: OrderedDict[Hashable, T] = OrderedDict()

    def get(self, key: Hashable, make: Callable[[], T]) -> T:
        with self._lock:  # held throughout, so that a value under way is awaited, not made twice
            if key not in self._values:
                self._values[key] = make()
            self._values.move_to_end(key)
            if len(self._values) > self._count:
                self._values.popitem(last=False)
            return self._values[key]


class FirstClicks(Generic[T]):
    """What `find` gives for a prompt's first click alone, found once for all that follow it."""

    def __init__(
        self, find: Callable[[FrameSampler, Prompt, FrameSampler | None], list[T]]
    ) -> None:
        self._find, self._recent = find, Recent[list[T]](_OBJECTS)

    def get(self, frame: FrameSampler, prompt: Prompt, later: FrameSampler | None) -> list[T]:
        first = Prompt(point=prompt.point[:1])
        key = checksum(frame), later and checksum(later), first.point
        return list(self._recent.get(key, lambda: self._find(frame, first, later)))
