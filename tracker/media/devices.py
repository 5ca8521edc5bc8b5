"""Pictures as they come from a camera or a network stream."""

import threading
import time
from collections.abc import Callable, Generator
from pathlib import Path
from typing import NamedTuple

import av
import cv2
import numpy as np
from av.container import InputContainer

from tracker.errors import TrackerError
from tracker.media.display import Display
from tracker.media.outputs import PathLike
from tracker.media.streams import ANY_TAGS, is_timed, main_stream, rate_of
from tracker.picture import Picture
from tracker.shapes import Size

SILENCE = 5.0
"""Seconds without data, after which a stream counts as dropped."""
RETRY = 0.5
"""Seconds between attempts to reconnect."""

# By default FFmpeg studies five seconds of a stream first, and lets RTSP lose packets over UDP.
_OPTIONS = {"analyzeduration": "100000"}
_RTSP_OPTIONS = _OPTIONS | {"rtsp_flags": "prefer_tcp"}  # for other streams, PyAV warns of it
_SEGMENTED = ("hls", "dash")
_ONE_THREAD_PIXELS = 1920 * 1088  # larger frames need frame threads, each of which adds delay


class Shot(NamedTuple):
    picture: Picture
    rate: float | None
    """Frames a second, as the source claims."""
    due: float | None = None
    """When to show it, in seconds from the first, if it comes faster than real time."""
    arrived: float = 0
    """Otherwise when it came in, before decoding, by `time.monotonic`."""
    time: float | None = None
    """When it was taken, in seconds on the source's clock."""


Shots = Generator[Shot, None, None]


def camera_shots(device: int | str, size: Size | None, rate: float | None) -> Shots:
    """Until the camera is unplugged. It takes the size and rate as wishes."""
    level = cv2.utils.logging.getLogLevel()
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)  # each backend would complain
    camera = cv2.VideoCapture(device)
    cv2.utils.logging.setLogLevel(level)
    try:
        camera.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))  # raw HD overloads USB
        if size:
            camera.set(cv2.CAP_PROP_FRAME_WIDTH, size[0])
            camera.set(cv2.CAP_PROP_FRAME_HEIGHT, size[1])
        if rate:
            camera.set(cv2.CAP_PROP_FPS, rate)
        claimed = camera.get(cv2.CAP_PROP_FPS)  # 0 or less if the backend cannot tell
        while (bgr := camera.read()[1]) is not None:
            now = time.monotonic()
            yield Shot(cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB), max(claimed, 0), None, now, now)
    finally:
        camera.release()


class PushedFrames:
    """A camera whose RGB pictures come from the caller, as a browser's do, timed on arrival."""

    def __init__(self, name: str, first: np.ndarray) -> None:
        self.name, self._size = name, first.shape[1::-1]
        self._changed = threading.Condition()
        self._newest: Shot | None = None
        self._ended = False
        self.push(first)

    def push(self, rgb: np.ndarray) -> None:
        """From any thread. A picture that has not been taken yet is dropped for this one."""
        if rgb.shape[1::-1] != self._size:
            rgb = cv2.resize(rgb, self._size, interpolation=cv2.INTER_AREA)
        with self._changed:
            now = time.monotonic()
            self._newest = Shot(rgb, None, None, now, now)
            self._changed.notify_all()

    def end(self) -> None:
        with self._changed:
            self._ended = True
            self._changed.notify_all()

    def shots(self, closed: Callable[[], bool]) -> Shots:
        while not closed():
            with self._changed:
                self._changed.wait_for(lambda: self._newest or self._ended, RETRY)
                shot, self._newest, ended = self._newest, None, self._ended
            if shot:
                yield shot
            elif ended:
                return


class Stream:
    """A URL or a pipe. Its pictures keep their first size, whatever later connections bring."""

    def __init__(self, address: str, name: str, ca_file: PathLike | None = None) -> None:
        self._address, self._name, self._ca_file = address, name, ca_file
        self._display: Display | None = None
        self._finite = False
        self._time, self._arrived = 0.0, time.monotonic()

    def shots(self, dropped: Callable[[], bool]) -> Shots:
        """After each drop it reconnects, if `dropped` says so. A recording just ends."""
        options = _RTSP_OPTIONS if self._address.startswith("rtsp") else _OPTIONS
        while True:
            try:
                with av.open(
                    self._address,
                    container_options=options,
                    timeout=(3 * SILENCE, SILENCE),
                    **ANY_TAGS,
                ) as container:
                    yield from self._decode(container)
            except av.FFmpegError as error:
                if self._display is None:  # the error's own text has the whole address in it
                    raise TrackerError(
                        f"cannot open {self._name}: {_cause(error)}; check the address and password"
                    ) from None
            if self._display is None or self._finite or not dropped():
                return

    def _decode(self, container: InputContainer) -> Shots:
        if not any(stream.codec_context for stream in container.streams.video):
            return
        stream = main_stream(container, Path(self._name))
        self._finite = bool(container.duration) and container.format.name != "rtsp"
        paced = self._finite or container.format.name in _SEGMENTED
        decoder = stream.codec_context
        large = decoder.width * decoder.height > _ONE_THREAD_PIXELS
        decoder.thread_type = "AUTO" if large else "SLICE"
        rate, timed, stamp = rate_of(stream), is_timed(container), None
        for packet in container.demux(stream):
            arrived = time.monotonic()
            try:
                frames = packet.decode()
            except av.InvalidDataError:  # as when joining between two keyframes
                continue
            for frame in frames:
                self._display = self._display or Display(frame, stream, self._name)
                # Timestamps are steadier than the network, but there are none across a drop.
                step = 0.0 if stamp is None or frame.time is None else frame.time - stamp
                self._time += step if 0 < step < SILENCE else max(arrived - self._arrived, 0.001)
                stamp, self._arrived = frame.time if timed else None, arrived
                due = self._time if paced else None
                yield Shot(self._display.picture(frame), rate, due, arrived, self._time)


def _cause(error: av.FFmpegError) -> str:
    return "no answer" if isinstance(error, av.ExitError) else str(error.strerror).lower()
