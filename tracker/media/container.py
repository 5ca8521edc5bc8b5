"""Video files, numbered by the frames that decode and timed by their own timestamps."""

import heapq
import os
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Generator, Iterator
from contextlib import closing
from itertools import chain
from pathlib import Path

import av
from av.container import InputContainer

from tracker.errors import TrackerError
from tracker.media.display import Display
from tracker.media.source import Frame, Frames, Video, check_frame_size
from tracker.media.streams import (
    Clock,
    index_overruns,
    is_timed,
    main_stream,
    open_container,
    promised_seconds,
    rate_of,
    time_base_of,
)

THREADS = min(os.cpu_count() or 1, 4)
"""For a decoder. Each holds frames, so more would cost memory and only wait for the tracker."""

# In MP4 and Matroska, these put one frame in each packet, so frames can be listed undecoded.
_LISTABLE = {"h264", "hevc", "vp9", "av1", "prores", "mjpeg", "ffv1", "dnxhd"}

Decoded = Generator[tuple[int, av.VideoFrame], None, None]


class ContainerVideo(Video):
    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            with open_container(path) as container:
                self._describe(container)
        except av.FFmpegError as error:
            raise TrackerError(
                f"cannot read {path} as video: {str(error.strerror).lower()}; check that it plays"
            ) from None

    def _describe(self, container: InputContainer) -> None:
        stream = main_stream(container, self.path)
        check_frame_size(self.path, (stream.width, stream.height))
        self._stream = stream.index
        self.time_base = time_base_of(stream)
        rate = rate_of(stream)
        self._period = max(round(1 / (rate * self.time_base)), 1)
        first = next(self._decode(container, threads=1, trouble=[]), (0, None))[1]
        if first is None:
            raise TrackerError(f"{self.path} has no readable frames; check that it plays")
        self.display = Display(first, float(stream.sample_aspect_ratio or 1))
        super().__init__(self.path, self.display.size)
        self.hdr = self.display.hdr
        self.rate = rate if is_timed(container) else None
        self._promised = promised_seconds(container, stream)
        seconds = self._promised or (container.duration or 0) / av.time_base
        self.expected = stream.frames or round(seconds * rate) or None
        self._cut_short = index_overruns(container, stream)

        self._stamps = array("q", [first.best_effort_timestamp or 0])
        """The timestamps of the frames met so far."""
        self._complete = False
        self._seekable = self.rate is not None
        self._listable = (
            container.format.name.startswith(("mov", "matroska"))
            and stream.codec_context.codec.canonical_name in _LISTABLE
            and not first.interlaced_frame
        )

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
        # Half a millisecond, so that a time printed to three places names its own frame.
        stamp = self._stamps[0] + (seconds + 0.00051) / self.time_base
        self._explore(float("inf"), stamp)
        end = self._seconds(self._stamps[-1] + self._period)
        if not 0 <= seconds <= end + 0.00051:
            raise TrackerError(f"{seconds:g}s is outside {self.path}; give 0s to {end:.2f}s")
        return bisect_right(self._stamps, stamp) - 1

    def _seconds(self, stamp: int) -> float:
        return (stamp - self._stamps[0]) * self.time_base.numerator / self.time_base.denominator

    def _read(self, start: int, stop: int | None, step: int) -> Frames:
        if stop is not None and stop <= start:
            return
        with closing(self._numbered(start)) as frames:
            for index, frame in frames:
                if (index - start) % step:
                    continue
                time = self._seconds(self._stamps[index]) if self.rate else None
                duration = float(frame.duration * self.time_base) if self.rate else None
                yield Frame(index, time, duration or None, self.display.picture(frame))
                if stop is not None and index + step >= stop:
                    return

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
            trouble: list[str] = []
            listed = [p.pts for p in self._packets(container, trouble) if not p.is_discard]
        stamps = array("q", sorted(s for s in listed if s is not None and s >= self._stamps[0]))
        sound = not trouble and None not in listed and len(set(stamps)) == len(stamps)
        if sound and stamps[: len(self._stamps)] == self._stamps:
            self._stamps, self._complete = stamps, True
        else:
            self._listable = False

    def _numbered(self, start: int) -> Decoded:
        """Frames from `start` on, with their numbers."""
        if start >= len(self._stamps):
            self._list_packets()
        if self._complete and start >= len(self._stamps):
            return
        known = min(start, len(self._stamps) - 1) if self._seekable else 0
        back = 0
        # A seek lands on a keyframe, sometimes a later one: go further back until it does not.
        while not (yield from self._numbered_from(max(known - back, 0), known, start)):
            back = 4 * back + 4

    def _numbered_from(
        self, aim: int, known: int, start: int
    ) -> Generator[tuple[int, av.VideoFrame], None, bool]:
        """Seek towards frame `aim`. False, with nothing yielded, if that lands after `known`."""
        trouble: list[str] = []
        index = -1
        with open_container(self.path) as container:
            stream = container.streams[self._stream]
            if aim:
                try:
                    container.seek(self._stamps[aim], stream=stream)
                except av.FFmpegError:
                    return False
            clock = Clock(container, self.time_base)
            # An MPEG program stream can lend the first keyframe after a seek a neighbour's time.
            keyframes, needed = 0, 2 if container.format.name == "mpeg" else 1
            for stamp, frame in self._decode(container, THREADS, trouble):
                if aim and index < 0:
                    place = bisect_left(self._stamps, stamp)
                    if place > known:
                        return False
                    keyframes += frame.key_frame
                    if not frame.key_frame or keyframes < needed or self._stamps[place] != stamp:
                        continue
                    index = place - 1
                    trouble.clear()  # frames before the keyframe are bound to fail
                index += 1
                steady = clock.tick(frame.best_effort_timestamp and stamp, self._period)
                if index == len(self._stamps):
                    self._seekable &= steady == stamp
                    self._stamps.append(steady)
                if trouble:
                    self._report(index, "is damaged near")
                if index >= start:
                    yield index, frame
        if index >= 0:
            self._reach_end(index, bool(trouble))
        return index >= 0 or not aim

    def _reach_end(self, last: int, troubled: bool) -> None:
        self._stamps, self._complete = self._stamps[: last + 1], True
        early = self._seconds(self._stamps[last] + 3 * self._period) + 0.25 < self._promised
        if self._cut_short or troubled or early:
            self._report(last, "breaks off after")

    def _report(self, index: int, verb: str) -> None:
        when = f" ({self._seconds(self._stamps[index]):.2f}s)" if self.rate else ""
        self._broke(index, f"{self.path} {verb} frame {index}{when}; its readable frames were used")

    def _packets(self, container: InputContainer, trouble: list[str]) -> Iterator[av.Packet]:
        try:
            for packet in container.demux(container.streams[self._stream]):
                if packet.is_corrupt:
                    trouble.append("corrupt packet")
                if packet.size:
                    yield packet
        except av.FFmpegError as error:
            trouble.append(str(error))

    def _decode(self, container: InputContainer, threads: int, trouble: list[str]) -> Decoded:
        """Timestamps and frames, going on past damage, which is noted in `trouble`.

        Where frames can be listed, one that is lost is filled with the one before, as in a player.
        Numbers are then the same whether reading starts before the damage or after it.
        """
        decoder = container.streams[self._stream].codec_context
        assert isinstance(decoder, av.VideoCodecContext)
        decoder.thread_type, decoder.thread_count = "AUTO", threads
        packets = self._packets(container, trouble)
        awaited: list[int] = []
        previous = None
        for packet in chain(packets, [None]):
            if packet and packet.pts is not None and not packet.is_discard:
                heapq.heappush(awaited, packet.pts)
            try:
                frames = decoder.decode(packet)
            except av.FFmpegError as error:
                trouble[:] = [str(error)]
                continue
            for frame in frames:
                stamp = frame.best_effort_timestamp or 0
                if frame.is_corrupt:
                    trouble[:] = ["corrupt frame"]
                mending = bool(trouble and previous and self._listable)
                if mending and previous and stamp <= previous[0]:
                    continue  # it came too late, and has been filled
                while awaited and awaited[0] <= stamp:
                    lost = heapq.heappop(awaited)
                    if mending and previous and previous[0] < lost < stamp:
                        yield lost, previous[1]
                previous = stamp, frame
                yield previous
