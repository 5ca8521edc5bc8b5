"""Pictures as they come from a camera or a network stream."""

import errno
import ssl
import sys
import threading
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import suppress
from http.client import HTTPException
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import av
import cv2
import numpy as np
from av.container import InputContainer

from tracker.errors import TrackerError
from tracker.media.display import Display
from tracker.media.outputs import PathLike
from tracker.media.streams import is_timed, main_stream, stated_rate
from tracker.media.tls import is_secure, trusting
from tracker.picture import Picture
from tracker.shapes import Size

SILENCE = 5.0
"""Seconds without data, after which a stream counts as dropped."""
RETRY = 0.5
"""Seconds between attempts to reconnect."""

_READ_TRIES = 30  # an unplugged camera fails at once, each time
_PERMISSION_TRIES, _PERMISSION_PAUSE = 10, 2.0  # seconds: long enough to read and answer a dialog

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
    stored_size: Size | None = None
    """As in `Frame`."""


Shots = Generator[Shot, None, None]


def camera_shots(
    device: int | str, size: Size | None, rate: float | None, notify: Callable[[str], None]
) -> Shots:
    """Until the camera is unplugged. It takes the size and rate as wishes."""
    camera = _opened_camera(device, notify)
    try:
        camera.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))  # raw HD overloads USB
        if size:
            camera.set(cv2.CAP_PROP_FRAME_WIDTH, size[0])
            camera.set(cv2.CAP_PROP_FRAME_HEIGHT, size[1])
        if rate:
            camera.set(cv2.CAP_PROP_FPS, rate)
        claimed = camera.get(cv2.CAP_PROP_FPS)  # 0 or less if the backend cannot tell
        while (bgr := _next_picture(camera)) is not None:
            now = time.monotonic()
            yield Shot(cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB), max(claimed, 0), None, now, now)
    finally:
        camera.release()


def _opened_camera(device: int | str, notify: Callable[[str], None]) -> cv2.VideoCapture:
    # Given a device's path, OpenCV would choose FFmpeg, which ignores size, rate and format.
    backend = cv2.CAP_V4L2 if isinstance(device, str) and sys.platform == "linux" else cv2.CAP_ANY
    level = cv2.utils.logging.getLogLevel()
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)  # each backend would complain
    try:
        camera = cv2.VideoCapture(device, backend)
        if sys.platform == "darwin" and not camera.isOpened():
            # There the first attempt only asks for permission, and does not wait for the answer.
            notify("Waiting for the camera; if macOS asks for permission, allow it.")
            for _ in range(_PERMISSION_TRIES):
                time.sleep(_PERMISSION_PAUSE)
                if (camera := cv2.VideoCapture(device, backend)).isOpened():
                    break
        return camera
    finally:
        cv2.utils.logging.setLogLevel(level)


def _next_picture(camera: cv2.VideoCapture) -> np.ndarray | None:
    """One failure is no unplugging: a buffer may be empty, and macOS gives up after a second."""
    began = time.monotonic()
    for _ in range(_READ_TRIES):
        with suppress(cv2.error):
            if (bgr := camera.read()[1]) is not None:
                return bgr
        if time.monotonic() - began > SILENCE:
            break
    return None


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
        trust, opener = trusting(self._address, self._ca_file, SILENCE)
        while True:
            try:
                with av.open(
                    self._address,
                    container_options=options | trust,
                    io_open=opener,
                    timeout=(3 * SILENCE, SILENCE),
                ) as container:
                    yield from self._decode(container)
            except (av.FFmpegError, OSError, HTTPException) as error:
                if self._display is None:
                    raise TrackerError(
                        f"cannot open {self._name}: {_cause(error, is_secure(self._address))}"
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
        rate, timed, stamp = stated_rate(stream), is_timed(container), None
        frames = _decoded(container, stream)
        first = list(islice(frames, 2 if timed and not rate else 0))
        if len(first) == 2 and (gap := (first[1][0].time or 0) - (first[0][0].time or 0)) > 0:
            rate = 1 / gap
        for frame, arrived in chain(first, frames):
            display = self._display = self._display or Display(frame, stream, self._name)
            # Timestamps are steadier than the network, but there are none across a drop.
            step = 0.0 if stamp is None or frame.time is None else frame.time - stamp
            self._time += step if 0 < step < SILENCE else max(arrived - self._arrived, 0.001)
            stamp, self._arrived = frame.time if timed else None, arrived
            due = self._time if paced else None
            yield Shot(
                display.picture(frame), rate, due, arrived, self._time, display.stored_size(frame)
            )


def _decoded(
    container: InputContainer, stream: av.VideoStream
) -> Iterator[tuple[av.VideoFrame, float]]:
    """Each frame, and when its packet came in."""
    for packet in container.demux(stream):
        arrived = time.monotonic()
        with suppress(av.InvalidDataError):  # as when joining between two keyframes
            yield from ((frame, arrived) for frame in packet.decode())


def _cause(error: Exception, secure: bool) -> str:
    """Never the error's own text, which has the whole address in it."""
    reason = getattr(error, "reason", error)
    # EIO is all that FFmpeg reports of a failed handshake.
    if secure and (isinstance(reason, ssl.SSLError) or getattr(error, "errno", 0) == errno.EIO):
        return (
            "no trusted connection could be made; if the camera signs its own certificate, give"
            " that with --ca-file, and use the name that is in it"
        )
    cause = reason if isinstance(reason, str) else getattr(reason, "strerror", None)
    cause = "no answer" if isinstance(error, av.ExitError) or not cause else cause.lower()
    return f"{cause}; check the address and password"
