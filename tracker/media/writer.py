"""Writing a video on a thread of its own, with its source's timing and sound."""

# PyAV's stubs make every timestamp optional.
# mypy: disable-error-code="operator, arg-type, index"

import os
from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction
from functools import partial
from pathlib import Path
from types import TracebackType

import av

from tracker.media.container import ContainerVideo
from tracker.media.encoders import Encoder, EncoderSettings, choose_encoding
from tracker.media.outputs import draft_of, may_keep, writing
from tracker.media.sound import Sound
from tracker.media.source import PLAYBACK_RATE, Video
from tracker.media.threads import Worker
from tracker.picture import Picture

_GIF_TICKS = 2  # hundredths of a second: browsers slow any shorter delay down to ten


class VideoWriter:
    """Use it in a `with` block. The file appears, whole, when the block ends. After an error
    nothing is left, and after Ctrl-C the part that was written is kept only if it replaces no file.

    A `recording` grows under its own name instead, and however the program ends, it plays up to
    about a second before. It has no sound.

    `source` lends its rate and sound. `rate` is for pictures that come without times, or without a
    source. With `alpha`, pictures are RGBA and the file is ProRes 4444.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        source: Video | None = None,
        *,
        rate: float | None = None,
        crf: float | None = None,
        alpha: bool = False,
        recording: bool = False,
    ) -> None:
        self.path = Path(path)
        self.kept = False
        """Whether a finished file has been put in place."""
        self._encoding = choose_encoding(self.path, crf, alpha, recording)
        self._source = source if isinstance(source, ContainerVideo) and source.rate else None
        self._rate = rate or (source.playback_rate if source else PLAYBACK_RATE)
        self._timed = source is None or source.real_time
        self._draft = None if recording else draft_of(path)
        self._file: _File | None = None
        self._worker: Worker | None = None
        self._count = 0

    def write(
        self,
        picture: Picture | Callable[[], Picture],
        time: float | None = None,
        duration: float | None = None,
    ) -> None:
        """Queue a picture, which must not change afterwards, or a function that draws one.

        `time` is in seconds on the source's clock, or on any other; the file starts at the first.
        `duration` matters for the last picture only. All pictures have one size.
        """
        if time is None or not self._timed:
            time, duration = self._count / self._rate, None
        self._count += 1
        self._worker = self._worker or Worker(depth=2)
        with writing(self.path):
            self._worker.submit(partial(self._encode, picture, time, duration))

    def close(self) -> None:
        """Finish the file. With no pictures written, there is none."""
        self._end(keep=True)

    def __enter__(self) -> "VideoWriter":
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self._end(keep=self._draft is None or may_keep(self.path, error))

    def _end(self, keep: bool) -> None:
        worker, self._worker = self._worker, None
        if worker is None:
            return
        try:
            with writing(self.path):
                try:
                    if keep:
                        worker.submit(self._finish)
                finally:
                    worker.finish()
                if keep:
                    worker.check()
        finally:
            if self._file:
                self._file.abandon()
            if self._draft:
                self._draft.unlink(missing_ok=True)

    def _encode(
        self, picture: Picture | Callable[[], Picture], time: float, duration: float | None
    ) -> None:
        picture = picture() if callable(picture) else picture
        if self._file is None:
            path = self._draft or self.path.resolve()
            self._file = _File(path, self._encoding, self._source, time)
            self._file.begin(picture, self._rate)
        self._file.add(picture, time, duration)

    def _finish(self) -> None:
        if self._file:
            self._file.finish()
            if self._draft:
                self._draft.replace(self.path.resolve())
            self.kept = True


class _File:
    """The open container. It holds one frame back, whose length the next one settles."""

    def __init__(
        self, path: Path, encoding: EncoderSettings, source: ContainerVideo | None, start: float
    ) -> None:
        self._output = av.open(
            str(path), "w", encoding.container, container_options=encoding.muxing
        )
        self._encoding, self._source, self._start = encoding, source, start
        self._gif = encoding.container == "gif"
        self._time_base = Fraction(1, 100) if self._gif else _time_base(source)
        self._sound: Sound | None = None
        self._held: av.VideoFrame | None = None
        self._lengths: dict[int, int] = {}

    def begin(self, first: Picture, rate: float) -> None:
        untagged = bool(self._source and self._source.display.untagged)
        self._encoder = Encoder(
            self._output, self._encoding, first, rate, self._time_base, untagged
        )
        self._length = self._ticks(1 / rate)
        if self._source and not self._gif:
            self._sound = Sound(self._source, self._output, self._start)
        self._output.start_encoding()

    def add(self, picture: Picture, time: float, duration: float | None) -> None:
        stamp = self._ticks(time - self._start)
        if self._held:
            gap = stamp - self._held.pts
            if self._gif and gap < _GIF_TICKS:
                return
            self._length = max(gap, 1)
            stamp = self._held.pts + self._length
            self._release(self._held)
        self._held = self._encoder.frame(picture)
        self._held.pts, self._held.time_base = stamp, self._time_base
        if duration:
            self._length = self._ticks(duration)

    def finish(self) -> None:
        assert self._held
        self._length = max(self._length, _GIF_TICKS if self._gif else 1)
        self._release(self._held)
        self._mux(self._encoder.stream.encode(None))
        if self._sound:
            self._sound.finish(float((self._held.pts + self._length) * self._time_base))
        self._output.close()

    def abandon(self) -> None:
        if self._sound:
            self._sound.close()
        with suppress(av.FFmpegError):
            self._output.close()

    def _ticks(self, seconds: float) -> int:
        return round(seconds / self._time_base)

    def _release(self, frame: av.VideoFrame) -> None:
        frame.duration = self._lengths[frame.pts] = self._length
        self._mux(self._encoder.stream.encode(frame))

    def _mux(self, packets: list[av.Packet]) -> None:
        for packet in packets:
            packet.duration = self._lengths.pop(packet.pts, self._length)
            if self._sound:
                self._sound.copy_until(float(packet.dts * self._time_base))
            self._output.mux(packet)


def _time_base(source: ContainerVideo | None) -> Fraction:
    """The source's clock, divided until it is fine enough for any container."""
    if source is None or source.time_base.denominator > 10**6:
        return Fraction(1, 90000)
    ticks = source.time_base.denominator
    return Fraction(1, ticks * -(-1000 // ticks))
