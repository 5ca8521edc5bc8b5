"""What a container says about its streams, and how far to believe it."""

import re
from fractions import Fraction
from pathlib import Path

import av
from av.container import InputContainer
from av.format import Flags
from av.stream import Disposition, Stream

from tracker.errors import TrackerError

_MOST_REORDERED = 0.5  # seconds by which a frame may seem early and still be of the same recording
_LONGEST_GAP = 10  # seconds, as in `ffmpeg`
_CLOCK_RATE = 1000  # no camera that streams is this fast, but FLV counts in milliseconds


def open_container(path: Path) -> InputContainer:
    # An absolute path, since a relative one with a colon would be taken for a protocol.
    return av.open(str(path.absolute()))


class Clock:
    """Makes a stream's timestamps rise, across gaps in them and recordings joined end to end."""

    def __init__(self, container: InputContainer, time_base: Fraction) -> None:
        self._second = float(1 / time_base)
        self._may_leap = may_leap(container)
        self._offset = 0
        self._last: int | None = None
        self._due = 0

    def tick(self, stamp: int | None, duration: int, key: bool = False) -> int:
        """`key` says that the frame is a keyframe, with which any recording begins."""
        stamp = self._due if stamp is None else stamp + self._offset
        if self._last is not None:
            leap = (stamp - self._due) / self._second
            restarts = leap > _LONGEST_GAP or (key and stamp <= self._last)
            if leap < -_MOST_REORDERED or (self._may_leap and restarts):
                self._offset += self._due - stamp
                stamp = self._due
            stamp = max(stamp, self._last + 1)
        self._last, self._due = stamp, stamp + duration
        return stamp


def time_base_of(stream: Stream) -> Fraction:
    return Fraction(str(stream.time_base))  # PyAV's own rational type differs between versions


def may_leap(container: InputContainer) -> bool:
    """Whether timestamps may start afresh midway, as in MPEG transport and program streams."""
    return Flags.ts_discont in Flags(container.format.flags)


def is_timed(container: InputContainer) -> bool:
    """A bare stream or a still has no timing, though FFmpeg makes some up."""
    name, bare = container.format.name, Flags.no_timestamps in Flags(container.format.flags)
    return not (bare or name == "image2" or name.endswith("_pipe"))


def main_stream(container: InputContainer, path: Path) -> av.VideoStream:
    """The default stream or else the largest, as `ffmpeg` chooses, but never a lone still."""
    streams = [s for s in container.streams.video if not s.disposition & Disposition.attached_pic]
    if not streams:
        raise TrackerError(f"{path} has no video in it; give a video file or a folder of images")
    stream = max(
        (stream for stream in streams if stream.codec_context),
        key=lambda s: (
            s.frames != 1,
            bool(s.disposition & Disposition.default),
            s.codec_context.width * s.codec_context.height,
        ),
        default=None,
    )
    if stream is None:
        raise TrackerError(f"{path} uses a codec that cannot be decoded; convert it to H.264")
    return stream


def stated_rate(stream: av.VideoStream) -> float | None:
    """Frames a second, if any header gives that and not the rate of its clock."""
    rates = stream.average_rate, stream.guessed_rate, stream.codec_context.framerate
    return next((float(rate) for rate in rates if rate and 0 < rate < _CLOCK_RATE), None)


def rate_of(stream: av.VideoStream) -> float:
    """Frames a second in a file, which may be a high-speed camera's."""
    if stream.frames > 1 and stream.duration and stream.container.format.name == "gif":
        return float(stream.frames / (stream.duration * time_base_of(stream)))
    return stated_rate(stream) or float(stream.guessed_rate or 25)


def promised_seconds(container: InputContainer, stream: av.VideoStream) -> float:
    """How long an AVI or Matroska header says that the picture lasts, or 0."""
    if container.format.name == "avi":
        return float(stream.frames * time_base_of(stream))
    if end := re.fullmatch(r"(\d+):(\d+):(\d+\.?\d*)", stream.metadata.get("DURATION", "")):
        start = float((stream.start_time or 0) * time_base_of(stream))
        return 3600 * int(end[1]) + 60 * int(end[2]) + float(end[3]) - start
    return 0


def index_overruns(container: InputContainer, stream: av.VideoStream) -> bool:
    """Whether the file's index names frames beyond its end."""
    entries = stream.index_entries
    last = entries[len(entries) - 1] if len(entries) else None
    return bool(last and container.size and last.pos + last.size > container.size)
