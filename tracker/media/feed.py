"""A live source, read on a thread that keeps only the newest frame."""

import atexit
import math
import os
import re
import sys
import threading
import time
from collections.abc import Callable
from contextlib import closing
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from tracker.errors import TrackerError
from tracker.media import devices
from tracker.media.addresses import is_url, public_name, redacted
from tracker.media.backlog import Backlog
from tracker.media.devices import PushedFrames, Shot, Shots, Stream, camera_shots
from tracker.media.display import resizing_note
from tracker.media.outputs import PathLike
from tracker.media.source import PLAYBACK_RATE
from tracker.media.video import Frame, Selection, Video, open_video
from tracker.shapes import Size

_LEAP = 1.0  # seconds off schedule, beyond which a stream's clock is taken to have been reset


class Arrival(NamedTuple):
    frame: Frame
    at: float
    """When it came in, by `time.monotonic`."""


class Feed:
    """A camera (a number or a device), a stream (a URL or a pipe), or a file at its own rate.

    Until `hold(False)`, a file waits at its first frame, and a stream keeps that and a sample of
    the rest, so that a start applies to the first picture however long the tracker takes to load.

    A file keeps its own frame numbers. Other frames are numbered as they are taken, which is how a
    recording numbers them.
    """

    def __init__(
        self,
        source: int | PathLike | PushedFrames,
        size: Size | None = None,
        rate: float | None = None,
        notify: Callable[[str], None] = lambda line: None,
        *,
        selection: Selection | None = None,
        ca_file: PathLike | None = None,
    ) -> None:
        if rate is not None and not 0 < rate < math.inf:
            raise TrackerError(f"--rate {rate:g} is not a rate; give frames a second, above 0")
        self.video: Video | None = None
        """The file, if it is one."""
        self.is_camera = self.reconnecting = False
        self.skipped = 0
        """How many frames were passed over for a newer one."""
        self._notify, self._changed = notify, threading.Condition()
        self._newest: tuple[int, Shot] | None = None
        self._early: Backlog[tuple[int, Shot]] | None = None
        self._taken, self._index, self._began = 0, -1, 0.0
        self._origin: float | None = None
        self._held_at: float | None = time.monotonic()
        self._closed = self._dry = self._resized = False
        self._error: Exception | None = None

        if isinstance(source, PushedFrames):
            self.name, shots = source.name, source.shots(lambda: self._closed)
        else:
            # `Path("0")` is a file, where `"0"` is a camera.
            typed = os.path.join(".", source) if isinstance(source, os.PathLike) else str(source)  # noqa: PTH118
            shots = self._open(typed, size, rate, selection, ca_file)
        first = next(shots, None)  # on this thread, where macOS asks for leave to use a camera
        if first is None:
            raise TrackerError(
                f"{self.name} is missing or busy; plug it in, close other programs that use it,"
                f"{' allow it under Privacy & Security > Camera,' * (sys.platform == 'darwin')}"
                " or give another number, a URL or a file"
                if self.is_camera
                else f"{self.name} sends no video; check the address"
            )
        self.size: Size = first.picture.shape[1], first.picture.shape[0]
        self.rate = first.rate if self.video else first.rate or PLAYBACK_RATE
        if size and size != self.size:
            notify("{} has no {}x{}; it gives {}x{}.".format(self.name, *size, *self.size))
        # A camera's first pictures are often dark, so only a stream's are kept.
        if first.due is None and not self.is_camera and not isinstance(source, PushedFrames):
            self._early = Backlog((0, first))
        self._thread = threading.Thread(
            target=self._run, args=(first, shots), name="capture", daemon=True
        )
        self._thread.start()
        atexit.register(self.close)  # a decoder that is still running would crash the exit

    def _open(
        self,
        source: str,
        size: Size | None,
        rate: float | None,
        selection: Selection | None,
        ca_file: PathLike | None,
    ) -> Shots:
        remote = is_url(source)
        path, is_number = Path(source), bool(re.fullmatch(r"[0-9]{1,4}", source))
        exists = not remote and os.path.exists(source)  # noqa: PTH110  (Path raises on some names)
        if is_number or (exists and path.is_char_device()):
            self.name, self.is_camera = f"camera {source}", True
            return camera_shots(int(source) if is_number else source, size, rate, self._notify)
        if size:
            raise TrackerError("--size is for a camera; leave it out")
        if remote or (exists and path.is_fifo()):
            if rate:
                raise TrackerError("a stream comes at its own rate; leave out --rate")
            self.name = public_name(source) if remote else source
            address = source if remote else str(path.absolute())
            return Stream(address, self.name, ca_file).shots(
                self._dropped if remote else lambda: False
            )
        if redacted(source) != source:  # not repeated: it may hold a password
            raise TrackerError("that is no file or URL; begin a URL with rtsp:// or http://")
        self.video = open_video(source, selection)
        self.name = self.video.path.name or source
        return _played(self.video, rate)

    @property
    def ended(self) -> bool:
        """Whether the last frame has been taken."""
        with self._changed:
            return self._dry and not self._next() and self._error is None

    def take(self, timeout: float | None = None) -> Arrival | None:
        """The newest frame not yet taken; None if none comes in time, or the feed has ended."""
        with self._changed:
            self._changed.wait_for(lambda: self._next() or self._dry, timeout)
            if not (waiting := self._next()):
                if self._error:
                    raise self._error
                return None
        index, shot = waiting
        if self._taken:
            self.skipped += index - self._index - 1
        else:
            self._began = shot.time or 0
        seconds = None if shot.time is None else shot.time - self._began
        frame = Frame(
            index if self.video else self._taken, seconds, None, shot.picture, shot.stored_size
        )
        if shot.stored_size and not self.video and not self._resized:
            self._resized = True
            self._notify(resizing_note(self.name, shot.stored_size))
        self._taken, self._index = self._taken + 1, index
        return Arrival(frame, shot.arrived)

    def _next(self) -> tuple[int, Shot] | None:
        for early in self._early.frames if self._early else ():
            if early[0] > self._index:
                return early
        if self._held_at is None:
            self._early = None
        return self._newest if self._newest and self._newest[0] > self._index else None

    def hold(self, held: bool) -> None:
        """Stop or restart a file's clock. Cameras and streams go on."""
        with self._changed:
            if held and self.video and self._held_at is None:
                self._held_at = time.monotonic()
            elif not held and self._held_at is not None:
                if self._origin is not None:
                    self._origin += time.monotonic() - self._held_at
                self._held_at = None
                self._changed.notify_all()

    def _run(self, first: Shot, shots: Shots) -> None:
        try:
            with closing(shots):
                for index, shot in enumerate(chain([first], shots)):
                    if self.reconnecting:
                        self.reconnecting = False
                        self._notify(f"{self.name} is back.")
                    with self._changed:
                        if shot.due is not None:
                            shot = shot._replace(arrived=self._await(shot.due))
                        if self._closed:
                            return
                        self._newest = index, shot
                        if self._early and index and self._held_at is not None:
                            self._early.add((index, shot))
                        self._changed.notify_all()
        except Exception as error:
            self._error = error
        finally:
            with self._changed:
                self._dry = True
                self._changed.notify_all()

    def _await(self, due: float) -> float:
        """Wait, letting go of the lock, until a frame is due; give that moment."""
        while not self._closed:
            now = time.monotonic() if self._held_at is None else self._held_at
            if self._origin is None or (not self.video and abs(self._origin + due - now) > _LEAP):
                self._origin = now - due
                break
            if self._held_at is None and self._origin + due <= now:
                return self._origin + due
            self._changed.wait(self._origin + due - now if self._held_at is None else None)
        return time.monotonic()

    def _dropped(self) -> bool:
        if not self.reconnecting and not self._closed:
            self.reconnecting = True
            self._notify(f"{self.name} dropped; reconnecting.")
        with self._changed:
            return not self._changed.wait_for(lambda: self._closed, devices.RETRY)

    def close(self) -> None:
        atexit.unregister(self.close)
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        self._thread.join(1)  # a silent stream is left to time out by itself


def _played(video: Video, rate: float | None) -> Shots:
    with closing(video.frames()) as frames:
        for frame in frames:
            own = video.real_time and rate is None
            due = frame.time if own else frame.index / (rate or PLAYBACK_RATE)
            yield Shot(
                frame.picture, video.rate, due, time=frame.time, stored_size=frame.stored_size
            )
