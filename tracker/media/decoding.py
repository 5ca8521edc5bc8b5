"""One pass over a video stream that goes on past damage."""

import heapq
import os
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import cast

import av

THREADS = min(os.cpu_count() or 1, 4)
"""For a decoder. Each holds frames, so more would cost memory and only wait for the tracker."""

_SMALL = 960 * 540  # pixels that one thread decodes in less time than the tracker takes
_WITH_ALPHA = {"vp8": "libvpx", "vp9": "libvpx-vp9"}


def threads_beside_work(size: tuple[int, int]) -> int:
    """For a decoder whose every frame is worked on: small frames leave a core to that work."""
    spare = max((os.cpu_count() or 1) - 1, 1)
    return min(THREADS, spare) if size[0] * size[1] <= _SMALL else THREADS


def _decoder_of(stream: av.VideoStream) -> av.VideoCodecContext:
    """WebM keeps transparency beside the picture, where only libvpx looks for it."""
    name = _WITH_ALPHA.get(stream.codec_context.name)
    if (
        name
        and {key.lower(): value for key, value in stream.metadata.items()}.get("alpha_mode") == "1"
    ):
        return cast(av.VideoCodecContext, av.CodecContext.create(name, "r"))
    return stream.codec_context


class DecodingPass:
    """Reads on from wherever the stream's container stands."""

    def __init__(self, stream: av.VideoStream) -> None:
        self._stream = stream
        self.troubled = False
        """Whether it has met damage."""
        self.owed: int | None = None
        """The timestamp of the latest packet, until its frame has come out."""
        self.guessing = False
        """Whether FFmpeg has stopped trusting the timestamps, as it would not yet after a seek."""
        self._in_decoding_order = stream.container.format.name in ("avi", "asf")
        # A join breaks the count of packets as a loss does, so only the decoder can tell damage.
        self._joinable = stream.container.format.name == "mpegts"

    def packets(self) -> Iterator[av.Packet]:
        try:
            for packet in self._stream.container.demux(self._stream):  # type: ignore[attr-defined]
                self.troubled |= packet.is_corrupt and not self._joinable
                if packet.size:
                    yield packet
        except av.FFmpegError:
            self.troubled = True

    def frames(
        self,
        packets: Iterable[av.Packet],
        threads: int = THREADS,
        fill: bool = False,
        wanted: int | None = None,
    ) -> Iterator[tuple[int | None, av.VideoFrame]]:
        """Timestamps and frames. With `fill`, which needs a frame to each packet, a frame lost to
        damage is filled with the one before, as in a player. Frames then have the same numbers
        whether reading starts before the damage or after it. Before the timestamp `wanted`, frames
        that no other needs are left out."""
        decoder = _decoder_of(self._stream)
        decoder.thread_type, decoder.thread_count = "AUTO", threads
        awaited: list[int] = []
        last: tuple[int, av.VideoFrame] | None = None
        for packet in chain(packets, [None]):
            if packet and wanted is not None:
                decoder.skip_frame = "NONREF" if (packet.pts or 0) < wanted else "DEFAULT"
            if packet and packet.pts is not None and not packet.is_discard:
                self.owed = packet.pts
                if fill:
                    heapq.heappush(awaited, packet.pts)
            try:
                frames = decoder.decode(packet)
            except av.FFmpegError:
                frames, self.troubled = [], True
            for frame in frames:
                self.troubled |= frame.is_corrupt or (
                    self._joinable and bool(frame.decode_error_flags)
                )
                if frame.pts == self.owed:
                    self.owed = None
                stamp = self._stamp_of(frame)
                if fill and stamp is not None:
                    if self.troubled and last and stamp <= last[0]:
                        continue  # it came too late, and has been filled
                    while awaited and awaited[0] <= stamp:
                        lost = heapq.heappop(awaited)
                        if self.troubled and last and last[0] < lost < stamp:
                            yield lost, last[1]
                    last = stamp, frame
                yield stamp, frame

    def _stamp_of(self, frame: av.VideoFrame) -> int | None:
        if self._in_decoding_order:  # no times of showing are stored, so `pts` is made up
            return frame.dts
        self.guessing |= frame.pts not in (frame.best_effort_timestamp, None)
        return frame.best_effort_timestamp
