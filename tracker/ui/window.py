"""The tracker's side of the window: it sends pictures to `screen.py` and hears events from it."""

import json
import os
import queue
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, TYPE_CHECKING, NamedTuple, Self

from tracker.errors import TrackerError

if TYPE_CHECKING:
    import numpy as np

PATIENCE = 30.0
"""Seconds that a display may take to answer."""

_SLOTS = 3  # pictures in shared memory, so that the one being read is not written over


class Event(NamedTuple):
    kind: str
    """`key`; `press`, `move` or `release`; `grab` or `drop` for the other buttons; `wheel`; `size`;
    `shown`, with the times when a frame arrived and was painted; or `close`."""
    key: str = ""
    x: float = 0
    y: float = 0


class Window:
    """It starts up while the caller does other things, and appears with its first picture.

    `remedy` ends the message where there can be no window.
    """

    def __init__(self, remedy: str) -> None:
        self._remedy = remedy
        if sys.platform == "linux" and not any(map(os.getenv, ("DISPLAY", "WAYLAND_DISPLAY"))):
            raise TrackerError(f"there is no screen for a window; {remedy}")
        self._start()

    def _start(self) -> None:
        self._shared = _nameless_file()
        self._pages: np.ndarray | None = None
        self._slot = 0
        self._process = subprocess.Popen(
            [sys.executable, "-P", Path(__file__).with_name("screen.py")],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._shared,  # a standard stream is inherited on every system
        )
        self._events: queue.SimpleQueue[Event] = queue.SimpleQueue()
        self._screen: tuple[int, int] | None = None
        threading.Thread(target=_listen, args=(self._process, self._events), daemon=True).start()

    def screen(self) -> tuple[int, int]:
        """The room that the screen has. It waits until the window is known to work."""
        if self._screen is None:
            event = next(self.events(PATIENCE), Event("close"))
            if event.kind == "headless":
                raise TrackerError(
                    "this OpenCV has no windows; install opencv-python in place of"
                    f" opencv-python-headless, or {self._remedy}"
                )
            if event.kind != "ready":
                raise TrackerError(
                    f"cannot open a window on the screen (check DISPLAY); {self._remedy}"
                )
            self._screen = int(event.x), int(event.y)
        return self._screen

    def show(
        self, strips: "Sequence[np.ndarray]", title: str, arrived: float | None = None
    ) -> None:
        """RGB arrays of one width, top to bottom. With `arrived`, a `shown` event follows."""
        import cv2
        import numpy as np

        shape = _SLOTS, sum(len(strip) for strip in strips), strips[0].shape[1], 3
        if self._pages is None or self._pages.shape != shape:
            self._pages = np.memmap(self._shared, np.uint8, "r+", shape=shape)
        self._slot, top = (self._slot + 1) % _SLOTS, 0
        for strip in strips:
            cv2.cvtColor(strip, cv2.COLOR_RGB2BGR, self._pages[self._slot, top : top + len(strip)])
            top += len(strip)
        with suppress(OSError):  # it has been closed, and the event that says so is on its way
            assert self._process.stdin
            line = json.dumps([title, arrived, shape, self._slot])
            self._process.stdin.write(f"{line}\n".encode())
            self._process.stdin.flush()

    def events(self, timeout: float = 0) -> Iterator[Event]:
        """Those that have come, after waiting this long at most for the first."""
        with suppress(queue.Empty):
            yield self._events.get(timeout=max(timeout, 0))
            while True:
                yield self._events.get_nowait()

    def reopen(self) -> None:
        """OpenCV cannot refuse its close button, so a last question needs a new window."""
        self.close()
        self._start()
        self.screen()

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        with suppress(OSError):
            assert self._process.stdin
            self._process.stdin.close()
        self._shared.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


def _nameless_file() -> IO[bytes]:
    """For both processes to map. Linux can keep it off the disk."""
    if sys.platform == "linux":
        return os.fdopen(os.memfd_create("pages"), "r+b")
    return tempfile.TemporaryFile()


def _listen(process: subprocess.Popen, events: queue.SimpleQueue[Event]) -> None:
    assert process.stdout
    with process.stdout as lines:
        for line in lines:
            if line.startswith(b'["'):  # some of OpenCV's backends print remarks
                event = Event(*json.loads(line))
                shown = event.kind == "shown"
                events.put(Event("shown", "", event.x, time.monotonic()) if shown else event)
    events.put(Event("close"))
