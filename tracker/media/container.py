"""Video files, numbered by the frames that decode and timed by their own timestamps."""

import math
import sys
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer

from tracker.errors import TrackerError
from tracker.media.decoding import THREADS, DecodingPass, threads_beside_work
from tracker.media.display import Display, resizing_note
from tracker.media.levels import SURVEY_PIXELS, Levels, levels_of, spanning
from tracker.media.reading import reading
from tracker.media.source import TIME_SLACK, Frame, Frames, Video, check_frame_size
from tracker.media.streams import (
    Clock,
    index_overruns,
    is_timed,
    main_stream,
    may_leap,
    open_container,
    promised_seconds,
    rate_of,
    time_base_of,
)
from tracker.media.threads import ahead

# In MP4 and Matroska, these put one frame in each packet, so frames can be listed undecoded.
_LISTABLE = {"h264", "hevc", "vp9", "av1", "prores", "mjpeg", "ffv1", "dnxhd"}
_LONGEST_GROUP = 600  # packets from one keyframe to the next, beyond which seeking gives up
_DIM = 1 << 14  # a quarter of 16 bits: what spans more is shown as a player shows it
_SURVEY_RUNS = 8


class ContainerVideo(Video):
    def __init__(self, path: Path) -> None:
        self.path = path
        with reading(path, "video", "check that it plays"), open_container(path) as container:
            self._describe(container)

    def _describe(self, container: InputContainer) -> None:
        stream = main_stream(container, self.path)
        if all(declared := (stream.codec_context.width, stream.codec_context.height)):
            check_frame_size(self.path, declared)
        self._stream = container.streams.video.index(stream)
        self.time_base = time_base_of(stream)
        rate = rate_of(stream)
        self._period = max(round(1 / (rate * self.time_base)), 1)
        decoding = DecodingPass(stream)
        stamp, first = next(decoding.frames(decoding.packets(), threads=1), (None, None))
        if first is None:
            raise TrackerError(f"{self.path} has no readable frames; check that it plays")
        self.display = Display(first, stream, str(self.path))
        check_frame_size(self.path, self.display.size)
        super().__init__(self.path, self.display.size)
        self.hdr = self.display.hdr
        self.rate = rate if is_timed(container) else None
        self._promised = promised_seconds(container, stream)
        seconds = self._promised or (container.duration or 0) / av.time_base
        self.expected = stream.frames or round(seconds * rate) or None
        self._cut_short = index_overruns(container, stream)
        if self.display.deep_layout and (levels := self._dim_levels(first, seconds)):
            self.display.levels = levels

        self._stamps = array("q", [stamp or 0])
        """The timestamps of the frames met so far."""
        self._complete = False
        self._last_seekable = sys.maxsize if self.rate else 0
        """Frames after this one have mended timestamps, which the file cannot be searched by."""
        self._resized_at = sys.maxsize
        self._landmarks: set[tuple[int, int | None, int]] = set()
        self._codec = stream.codec_context.codec.canonical_name
        self._skippable = False
        """Whether frames that no other needs may be left undecoded on the way to a later one."""
        self._listable = self._frame_a_packet = (
            container.format.name.startswith(("mov", "matroska"))
            and self._codec in _LISTABLE
            and not first.interlaced_frame
        )

    def _dim_levels(self, first: av.VideoFrame, seconds: float) -> Levels | None:
        """The range of deep values that would otherwise be crushed to a few levels."""
        ranges = []
        for frame in chain([first], self._samples(seconds)):
            ranges.append(levels_of(self.display.deep_values(frame)))
            low, high = spanning(ranges)
            if high - low > _DIM:
                return None
        return low, high

    def _samples(self, seconds: float) -> Iterator[av.VideoFrame]:
        """As many frames as a survey may look at, in runs that are spread over the file."""
        most = max(SURVEY_PIXELS // math.prod(self.size), _SURVEY_RUNS)
        runs = _SURVEY_RUNS if seconds and (self.expected or 0) > most else 1
        for run in range(runs):
            with open_container(self.path) as container, suppress(av.FFmpegError):
                if run:
                    offset = seconds * run / runs * av.time_base
                    container.seek((container.start_time or 0) + int(offset))
                decoding = DecodingPass(container.streams.video[self._stream])
                for _, frame in islice(decoding.frames(decoding.packets(), 1), most // runs):
                    yield frame

    @property
    def origin(self) -> float:
        """The first frame's time on the file's own clock, which its sound shares."""
        return float(self._stamps[0] * self.time_base)

    def count(self) -> int:
        self._explore(float("inf"), float("inf"))
        return len(self._stamps)

    def has(self, index: int) -> bool:
        self._explore(index, float("inf"))
        return index < len(self._stamps)

    def _index_at_time(self, seconds: float) -> int:
        if self.rate is None:
            return super()._index_at_time(seconds)
        stamp = self._stamps[0] + (seconds + TIME_SLACK) / self.time_base
        self._explore(float("inf"), stamp)
        end = self._seconds(self._stamps[-1] + self._period)
        if not 0 <= seconds <= end + TIME_SLACK:
            raise TrackerError(f"{seconds:g}s is outside {self.path}; give 0s to {end:.2f}s")
        return bisect_right(self._stamps, stamp) - 1

    def _seconds(self, stamp: int) -> float:
        return (stamp - self._stamps[0]) * self.time_base.numerator / self.time_base.denominator

    def frames(self, start: int = 0, stop: int | None = None, step: int = 1) -> Frames:
        threads = threads_beside_work(self.size) if step == 1 else THREADS
        return ahead(self._read(start, stop, step, threads), self._queue_depth())

    def _read(self, start: int, stop: int | None, step: int, threads: int = THREADS) -> Frames:
        if stop is not None and stop <= start:
            return
        with closing(self._numbered(start, threads)) as frames:
            for index, frame in frames:
                if (index - start) % step:
                    continue
                time = self._seconds(self._stamps[index]) if self.rate else None
                duration = float(frame.duration * self.time_base) if self.rate else None
                if stored := self.display.stored_size(frame):
                    self._note_resizing(index, stored)
                yield Frame(index, time, duration or None, self.display.picture(frame), stored)
                if stop is not None and index + step >= stop:
                    return

    def _note_resizing(self, index: int, stored: tuple[int, int]) -> None:
        """One line, on the earliest such frame that has been met."""
        if index < self._resized_at:
            self._resized_at = index
            self.notes[:] = [resizing_note(f"{self.path}", stored, f" from frame {index}")]

    def _explore(self, index: float, stamp: float) -> None:
        """Learn the timestamps up to a frame or past a time, whichever comes first."""
        if index >= len(self._stamps) and stamp >= self._stamps[-1]:
            self._list_packets()
        if self._complete or index < len(self._stamps) or stamp < self._stamps[-1]:
            return
        with closing(self._numbered(len(self._stamps) - 1)) as frames:
            for reached, _ in frames:
                if reached >= index or self._stamps[reached] > stamp:
                    return

    def _list_packets(self) -> None:
        """Learn every timestamp without decoding, where the format allows."""
        if self._complete or not self._listable or self._cut_short:
            return
        with open_container(self.path) as container:
            decoding = DecodingPass(container.streams.video[self._stream])
            listed: list[Any] = [
                packet.pts for packet in decoding.packets() if not packet.is_discard
            ]
        stamps = array("q", sorted(s for s in listed if s is not None and s >= self._stamps[0]))
        sound = not decoding.troubled and None not in listed and len(set(stamps)) == len(stamps)
        if sound and stamps[: len(self._stamps)] == self._stamps:
            self._stamps, self._complete = stamps, True
            # Only reordered timestamps prove that each names its own frame.
            self._skippable = self._codec == "h264" and any(a > b for a, b in pairwise(listed))
        else:
            self._listable = False

    def _numbered(
        self, start: int, threads: int = THREADS
    ) -> Generator[tuple[int, av.VideoFrame], None, None]:
        """Frames from `start` on, with their numbers."""
        if start >= len(self._stamps):
            self._list_packets()
        if self._complete and start >= len(self._stamps):
            return
        known = min(start, len(self._stamps) - 1, self._last_seekable)
        back = 0
        # A seek lands on a keyframe, sometimes a later one: go further back until it does not.
        while not (yield from self._numbered_from(max(known - back, 0), known, start, threads)):
            back = 4 * back + 4

    def _numbered_from(
        self, aim: int, known: int, start: int, threads: int
    ) -> Generator[tuple[int, av.VideoFrame], None, bool]:
        """Seek towards frame `aim`. False, with nothing yielded, if that lands after `known`."""
        index = -1
        with open_container(self.path) as container:
            stream = container.streams.video[self._stream]
            if aim:
                try:
                    container.seek(self._stamps[aim], stream=stream)
                except av.FFmpegError:
                    return False
            decoding, clock = DecodingPass(stream), Clock(container, self.time_base)
            packets = decoding.packets()
            if may_leap(container):
                packets = self._from_landmark(packets, sought=bool(aim))
            wanted = self._stamps[start] if self._skippable else None
            for stamp, frame in decoding.frames(packets, threads, self._frame_a_packet, wanted):
                if aim and index < 0:
                    place = bisect_left(self._stamps, stamp or 0)
                    if place > known:
                        return False
                    if not frame.key_frame or self._stamps[place] != stamp:
                        continue
                    index, decoding.troubled = place - 1, False  # what came before had to fail
                index += 1
                if wanted is not None and index < start:
                    index = max(index, min(bisect_left(self._stamps, stamp or 0), start))
                steady = clock.tick(stamp, self._period, frame.key_frame)
                if index == len(self._stamps):
                    self._stamps.append(steady)
                    if decoding.guessing or stamp not in (steady, None):
                        self._last_seekable = min(self._last_seekable, index - 1)
                if decoding.troubled:
                    self._broke(index, self._describe_damage("is damaged near", index))
                if index >= start:
                    yield index, frame
        if index >= 0 and decoding.owed is not None and threads > 1:
            # Threads report damage late. If that is in the flush, PyAV drops the frames behind it.
            yield from self._numbered(max(index + 1, start), threads=1)
        elif index >= 0:
            self._reach_end(index, decoding.troubled)
        return index >= 0 or not aim

    def _from_landmark(self, packets: Iterator[av.Packet], sought: bool) -> Iterator[av.Packet]:
        """After a seek, start at a keyframe that has been met before. In MPEG streams a timestamp
        alone may be a neighbour's, or recur in a later recording."""
        for passed, packet in enumerate(packets):
            if packet.is_keyframe and packet.pts is not None:
                landmark = packet.pts, packet.pos, packet.size
                sought &= landmark not in self._landmarks
                if not sought:
                    self._landmarks.add(landmark)
            if not sought:
                yield packet
            elif passed > _LONGEST_GROUP:
                return

    def _reach_end(self, last: int, troubled: bool) -> None:
        self._stamps, self._complete = self._stamps[: last + 1], True
        early = self._seconds(self._stamps[last] + 3 * self._period) + 0.25 < self._promised
        if self._cut_short or early or troubled:
            # A cut shows as damage some frames ahead, by the decoder's delay; this says it better.
            self._broke(last - 2 * THREADS, self._describe_damage("breaks off after", last))

    def _describe_damage(self, verb: str, index: int) -> str:
        when = f" ({self._seconds(self._stamps[index]):.2f}s)" if self.rate else ""
        return f"{self.path} {verb} frame {index}{when}; its readable frames were used"
