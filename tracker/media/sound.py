"""Carrying a video's sound into its copy, trimmed to the frames that are written."""

# PyAV's stubs make every timestamp optional, and do not tell audio streams and frames from others.
# mypy: disable-error-code="operator, arg-type, assignment, union-attr"

from collections.abc import Iterator
from contextlib import suppress

import av
from av.container import OutputContainer
from av.filter import Graph

from tracker.media.container import ContainerVideo
from tracker.media.streams import Clock, open_container, time_base_of

# What each container can take as it is, and players then accept. Matroska takes anything.
_COPIED = {
    "mp4": ("aac", "mp3", "opus", "flac"),
    "mov": ("aac", "mp3", "alac", "pcm_s16le", "pcm_s16be", "pcm_s24le", "pcm_s24be"),
    "webm": ("opus", "vorbis"),
    "matroska": ("aac", "mp3", "mp2", "opus", "vorbis", "ac3", "eac3", "dts", "pcm_s16le"),
}
_RATE = 48000
_SLOWEST_MP3 = 16000  # samples a second; MP4 refuses less


class Sound:
    """Every audio stream of `video`, from `start` seconds after its first frame."""

    def __init__(self, video: ContainerVideo, output: OutputContainer, start: float) -> None:
        self._input = open_container(video.path)
        self._output = output
        self._zero = video.origin + start
        streams = [
            s for s in self._input.streams.audio if getattr(s.codec_context, "sample_rate", 0)
        ]
        self._tracks = {stream.index: _Track(stream, output, self._zero) for stream in streams}
        self._packets = self._read(streams)
        self._waiting: av.Packet | None = None

    def copy_until(self, seconds: float) -> None:
        """Write the sound that begins before this time of the output."""
        while packet := self._waiting or next(self._packets, None):
            self._waiting = packet
            if packet.pts * packet.time_base - self._zero >= seconds:
                return
            self._waiting = None
            self._tracks[packet.stream.index].write(packet)

    def finish(self, seconds: float) -> None:
        for track in self._tracks.values():
            track.end = seconds
        self.copy_until(seconds)
        for track in self._tracks.values():
            track.flush()

    def close(self) -> None:
        self._input.close()

    def _read(self, streams: list[av.AudioStream]) -> Iterator[av.Packet]:
        if not streams:
            return
        clocks = {s.index: Clock(self._input, time_base_of(s)) for s in streams}
        with suppress(av.FFmpegError):  # the picture's reader reports damage
            for packet in self._input.demux(streams):
                if packet.size:
                    packet.pts = clocks[packet.stream.index].tick(packet.pts, packet.duration or 0)
                    yield packet


class _Track:
    """One stream: copied if the container takes it, and encoded again if not."""

    def __init__(self, source: av.AudioStream, output: OutputContainer, zero: float) -> None:
        self._source, self._output = source, output
        self._shift = round(zero / time_base_of(source))
        self.end = float("inf")
        kind = output.format.name
        # An MP4's edit list hides the packet or two that a decoder needs before the first sample.
        self._lead = 0.05 if kind in ("mp4", "mov") else 0.0
        self._graph: Graph | None = None
        self._built_for: tuple | None = None
        self._reached = 0.0
        """Seconds of sound that have been encoded."""
        decoder = source.codec_context
        name = decoder.codec.canonical_name
        too_slow = (kind, name) == ("mp4", "mp3") and decoder.sample_rate < _SLOWEST_MP3
        self._copied = name in _COPIED[kind] and not too_slow
        if self._copied:
            self._stream = output.add_stream_from_template(source)
        else:
            layout = {1: "mono", 6: "5.1"}.get(decoder.channels, "stereo")
            codec = "libopus" if kind == "webm" else "aac"
            self._stream = output.add_stream(codec, _RATE, layout=layout)
            self._stream.codec_context.bit_rate = 80_000 * self._stream.codec_context.channels
        if language := source.metadata.get("language"):
            self._stream.metadata["language"] = language

    def write(self, packet: av.Packet) -> None:
        packet.pts = packet.dts = packet.pts - self._shift
        begins = float(packet.pts * packet.time_base)
        ends = begins + float((packet.duration or 0) * packet.time_base)
        if not self._copied:
            if ends > -1:
                self._convert(packet)
        elif ends > -self._lead if self._lead else begins >= 0:
            packet.stream = self._stream
            self._output.mux(packet)

    def flush(self) -> None:
        if self._graph:
            self._filter(None)
            self._output.mux(self._stream.encode(None))

    def _convert(self, packet: av.Packet) -> None:
        try:
            frames = self._source.codec_context.decode(packet)
        except av.FFmpegError:
            return  # damaged sound becomes silence
        for frame in frames:
            # A filter takes one kind of sound, but broadcasts switch between stereo and 5.1.
            kind = frame.sample_rate, frame.format.name, frame.layout.name
            if kind != self._built_for:
                self._filter(None)
                self._graph, self._built_for = self._resampler(frame), kind
            self._filter(frame)

    def _resampler(self, frame: av.AudioFrame) -> Graph:
        graph, encoder = Graph(), self._stream.codec_context
        first = round(self._reached * frame.sample_rate)
        graph.link_nodes(
            graph.add_abuffer(
                sample_rate=frame.sample_rate,
                format=frame.format,
                layout=frame.layout,
                time_base=frame.time_base,
            ),
            # Trims, or fills with silence, so that samples lie where their timestamps say.
            graph.add("aresample", f"{_RATE}:async=1:min_hard_comp=0.02:first_pts={first}"),
            graph.add("aformat", f"{encoder.format.name}:{_RATE}:{encoder.layout.name}"),
            graph.add("abuffersink"),
        ).configure()
        graph.set_audio_frame_size(encoder.frame_size or 1024)
        return graph

    def _filter(self, given: av.AudioFrame | None) -> None:
        """Resample and encode a frame; None brings out what the filter still holds."""
        if self._graph is None:
            return
        self._graph.push(given)
        with suppress(av.BlockingIOError, av.EOFError):
            while True:
                frame = self._graph.pull()
                self._reached = frame.time + frame.samples / _RATE
                if frame.time < self.end:
                    self._output.mux(self._stream.encode(frame))
