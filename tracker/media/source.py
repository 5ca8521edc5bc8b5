"""What every kind of video offers: frames forwards, backwards and at random."""

import math
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Generator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tracker.errors import TrackerError
from tracker.media.pixels import to_rgb
from tracker.media.selection import Selection
from tracker.media.threads import ahead
from tracker.parsing import Scale
from tracker.picture import Picture, Planes

MAX_FRAME_PIXELS = 16384 * 8192
"""Four times 8K."""
MAX_PIXELS = 256_000_000
"""For a still: above the 200 megapixels of the largest phone cameras."""
TIME_SLACK = 0.00051
"""Half a millisecond, so that a time printed to three places names its own frame."""
PLAYBACK_RATE = 25.0
"""Frames a second for a source that is not played in real time. Nothing is measured by it."""

# Frames that wait for the tracker. Many bridge the decoding of a keyframe, where memory allows.
_QUEUES = ((960 * 540, 32), (1280 * 720, 4), (math.inf, 2))  # up to so many pixels
_BLOCK_BYTES = 48 << 20  # frames held to go backwards; more would save decoding them again


@dataclass(frozen=True, slots=True, eq=False)
class Frame:
    index: int
    time: float | None
    """Seconds from the first frame; None where the source has no timing."""
    duration: float | None
    """How long it is shown, if the file says."""
    picture: Picture
    """Upright, with square pixels. Read it only: it may be the decoder's own memory."""
    stored_size: tuple[int, int] | None = None
    """Its size in the file, if that is not the first frame's and it was scaled to match."""

    def rgb(self) -> np.ndarray:
        """Converted on each call, if `picture` is `Planes`."""
        return to_rgb(self.picture)


Frames = Generator[Frame, None, None]


class Video(ABC):
    """It holds no open file between reads, except for the decoder that `frame` leaves waiting."""

    path: Path
    size: tuple[int, int]
    """Width and height as a player shows them."""
    rate: float | None = None
    """Frames a second on average; None where the source has no timing."""
    expected: int | None = None
    """Roughly how many frames there are, for a progress bar."""
    hdr = False
    """Whether frames are converted from HDR."""
    damage: str | None = None
    """One line on where the file first broke, once reading has passed that place."""
    scale: Scale | None = None
    """The length of a pixel, if the file declares it."""
    selection = Selection()
    """What `open_video` was given; the same again gives the same pictures."""
    names: Sequence[str] = ()
    """The file name of each frame, where a folder has one picture for each."""

    def __init__(self, path: Path, size: tuple[int, int]) -> None:
        self.path, self.size = path, size
        self.notes: list[str] = []
        """Lines for the user on how the file is read. Reading may add more."""
        self._recent: deque[Frame] = deque()
        self._cursor: Frames | None = None
        self._broke_at = 0

    @property
    def real_time(self) -> bool:
        """Whether frames are played at their own times, which a time-lapse stack's are not."""
        return self.rate is not None

    @property
    def playback_rate(self) -> float:
        """Frames a second for showing it."""
        return self.rate if self.rate and self.real_time else PLAYBACK_RATE

    @abstractmethod
    def count(self) -> int:
        """The exact number of frames. It may take a pass over the file, once."""

    @abstractmethod
    def _read(self, start: int, stop: int | None, step: int) -> Frames: ...

    def index_at(self, when: int | float) -> int:
        """The frame with this number (an int), or on show at this many seconds (a float)."""
        if isinstance(when, float):
            return self._index_at_time(when)
        if when < 0 or not self.has(when):
            raise TrackerError(
                f"{self.path} has no frame {when}; give one from 0 to {self.count() - 1}"
            )
        return when

    def frames(self, start: int = 0, stop: int | None = None, step: int = 1) -> Frames:
        """The frames of `range(start, stop, step)` that exist, decoded ahead on a thread."""
        return ahead(self._read(start, stop, step), self._queue_depth())

    def backwards(self, start: int, stop: int = -1, step: int = 1) -> Frames:
        """The frames of `range(start, stop, -step)`, decoded a block at a time on a thread."""
        return ahead(self._reversed(range(start, stop, -step)), self._queue_depth())

    def frame(self, index: int) -> Frame:
        """Any frame. Playing on, or stepping back, from the last one asked for is quick."""
        recent = self._recent
        if not recent or not recent[0].index <= index <= recent[-1].index + 8:
            back = bool(recent) and 0 < recent[0].index - index <= 8
            start = max(index - self._fit(recent[0].picture) + 1, 0) if back else index
            self.close()
            self._cursor = self._read(self.index_at(start), None, 1)
        while not recent or recent[-1].index < index:
            frame = next(self._cursor, None) if self._cursor else None
            if frame is None:
                raise TrackerError(f"{self.path} ends before frame {index}; give an earlier one")
            recent.append(frame)
            if len(recent) > self._fit(frame.picture):
                recent.popleft()
        return recent[index - recent[0].index]

    def close(self) -> None:
        """Let go of what `frame` keeps. The video can still be read afterwards."""
        if self._cursor:
            self._cursor.close()
        self._cursor = None
        self._recent.clear()

    def has(self, index: int) -> bool:
        """Whether there is such a frame; it reads no further than it must."""
        return index < self.count()

    def _index_at_time(self, seconds: float) -> int:
        raise TrackerError(f"{self.path} has no timing; give a frame number, not {seconds:g}s")

    def _broke(self, index: int, message: str) -> None:
        if self.damage is None or index < self._broke_at:
            self.damage, self._broke_at = message, index

    def _reversed(self, indices: range) -> Frames:
        length = 1  # until a frame has shown how large they are; the first also comes sooner
        while indices:
            wanted, indices = indices[:length], indices[length:]
            block = list(self._read(wanted[-1], wanted[0] + 1, -wanted.step))
            while block:
                length = self._fit(block[-1].picture)
                yield block.pop()

    def _fit(self, picture: Picture) -> int:
        size = picture.y.size * 3 // 2 if isinstance(picture, Planes) else picture.size
        return min(max(_BLOCK_BYTES // size, 2), 250)

    def _queue_depth(self) -> int:
        return next(depth for most, depth in _QUEUES if math.prod(self.size) <= most)


def check_frame_size(path: Path, size: tuple[int, int], most: int = MAX_FRAME_PIXELS) -> None:
    if min(size) < 1:
        raise TrackerError(f"{path} declares pictures of no size; check the file")
    if size[0] * size[1] > most:
        raise TrackerError(
            f"{path} is {size[0]}x{size[1]}, over the limit of {most // 10**6} "
            "megapixels a frame; scale it down"
        )
