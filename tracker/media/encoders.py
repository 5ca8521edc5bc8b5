"""How each kind of video file is encoded."""

import os
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import count
from pathlib import Path

import av
import cv2
from av.container import OutputContainer
from av.filter import Graph
from av.video.reformatter import ColorRange, Colorspace, Interpolation

from tracker.errors import TrackerError
from tracker.media.pixels import (
    BT601,
    BT709,
    CENTRED,
    LEFT,
    UNSPECIFIED,
    frame_of,
    reformatter,
    to_rgb,
)
from tracker.picture import Picture, Planes

CRF = 17
"""On x264's scale of 0 to 51. It keeps even small, detailed pictures within 3 levels."""
PRESET = "veryfast"
SHORT_LOOKAHEAD = "rc-lookahead=3:sync-lookahead=1"
"""For x264 above 720p, where the frames that the preset holds would take too much memory."""

_PIXELS_IN_FLIGHT = 3 * 1920 * 1088  # each frame being encoded holds 25 MB at 1080p
_CONTAINERS = {
    ".mp4": "mp4", ".m4v": "mp4", ".mov": "mov", ".mkv": "matroska", ".webm": "webm", ".gif": "gif",
}  # fmt: skip
# What makes each container playable while it is written: pieces of half a second, flushed at once.
_MP4_PIECES = {"movflags": "+delay_moov+default_base_moof", "frag_duration": "500000"}
_MATROSKA_PIECES = {"cluster_time_limit": "500"}
_PIECES = {
    "mp4": _MP4_PIECES, "mov": _MP4_PIECES, "matroska": _MATROSKA_PIECES, "webm": _MATROSKA_PIECES,
}  # fmt: skip
# What keeps each encoder from holding frames back, which at a low rate would be many seconds.
_NO_DELAY = {"libx264": {"tune": "zerolatency"}, "libvpx-vp9": {"lag-in-frames": "0"}}
_SCALING = Interpolation.BICUBIC | Interpolation.ACCURATE_RND


@dataclass(frozen=True, slots=True)
class EncoderSettings:
    container: str
    codec: str
    layout: str
    options: dict[str, str] = field(default_factory=dict)
    largest: int = 16384
    """The longest side that the codec takes."""
    muxing: dict[str, str] = field(default_factory=dict)
    """The container's options."""
    recording: bool = False


def choose_encoding(
    path: Path, crf: float | None = None, alpha: bool = False, recording: bool = False
) -> EncoderSettings:
    """By the file's extension. A `recording` is playable at every moment while it is written."""
    encoding = _codec_for(path, crf, alpha)
    if recording:
        options = encoding.options | _NO_DELAY.get(encoding.codec, {})
        muxing = _PIECES.get(encoding.container, {}) | {"flush_packets": "1"}
        return replace(encoding, options=options, muxing=muxing, recording=True)
    if encoding.container in ("mp4", "mov"):
        return replace(encoding, muxing={"movflags": "+faststart"})
    return encoding


def _codec_for(path: Path, crf: float | None, alpha: bool) -> EncoderSettings:
    container = _CONTAINERS.get(path.suffix.lower())
    if container is None:
        raise TrackerError(
            f"cannot tell how to write {path}; end it .mp4, .mov, .mkv, .webm or .gif"
        )
    crf = CRF if crf is None else crf
    if not 0 <= crf <= 51:
        raise TrackerError(f"--crf {crf:g} is out of range; give 0 (best) to 51 (smallest)")
    if alpha:
        if container != "mov":
            raise TrackerError(f"{path} cannot hold transparency; give a .mov file or a folder")
        # A fixed quantiser, 2 in FFmpeg's units of 118, spares a slow search for the bit rate.
        options = {"profile": "4444", "global_quality": str(2 * 118)}
        return EncoderSettings(container, "prores_ks", "yuva444p10le", options)
    if container == "gif":
        return EncoderSettings(container, "gif", "pal8", largest=65535)
    if container == "webm":
        options = {"deadline": "realtime", "cpu-used": "6", "row-mt": "1", "b": "0"}
        options["crf"] = str(round(crf * 63 / 51))
        return EncoderSettings(container, "libvpx-vp9", "yuv420p", options)
    # Below 1, x264 turns to a lossless profile that browsers cannot play.
    return EncoderSettings(
        container, "libx264", "yuv420p", {"preset": PRESET, "crf": str(max(crf, 1))}
    )


class Encoder:
    """A video stream that converts pictures to the colours that it is tagged with."""

    def __init__(
        self,
        output: OutputContainer,
        encoding: EncoderSettings,
        first: Picture,
        rate: float,
        time_base: Fraction,
        untagged: bool,
    ) -> None:
        height, width = first.shape[:2]
        if max(width, height) > encoding.largest:
            raise TrackerError(
                f"{width}x{height} is too large for {encoding.codec}; write a folder"
            )
        self._layout = encoding.layout
        self._count = count()
        # H.264 at 4:2:0 has no odd sizes; a repeated row or column keeps every pixel in its place.
        self._padding = (height % 2, width % 2) if encoding.codec == "libx264" else (0, 0)
        stream = output.add_stream(
            encoding.codec, Fraction(rate).limit_denominator(1001), encoding.options
        )
        assert isinstance(stream, av.VideoStream)
        self.stream, codec = stream, stream.codec_context
        codec.height, codec.width = height + self._padding[0], width + self._padding[1]
        if encoding.codec == "libx264" and width * height > 1280 * 720 and not encoding.recording:
            codec.options["x264-params"] = SHORT_LOOKAHEAD
        codec.pix_fmt = encoding.layout
        stream.time_base = codec.time_base = time_base
        codec.thread_type, codec.thread_count = _threads(width * height, encoding.recording)
        self._palette = _palette_graph(width, height) if encoding.layout == "pal8" else None
        if encoding.layout == "yuv420p":  # planes keep their siting; converting RGB centres it
            kept = isinstance(first, Planes) and not any(self._padding) and not first.centred
            codec.chroma_sample_location = LEFT if kept else CENTRED
        self._bt709 = first.bt709 if isinstance(first, Planes) else True
        # Players guess differently about untagged HD; staying untagged keeps each one's guess.
        guessed = untagged and isinstance(first, Planes) and (width >= 1280 or height > 576)
        if not self._palette and not guessed:
            codec.colorspace = BT709 if self._bt709 else BT601
            codec.color_primaries = codec.color_trc = BT709 if self._bt709 else UNSPECIFIED
            codec.color_range = ColorRange.MPEG

    def frame(self, picture: Picture) -> av.VideoFrame:
        if self._palette:
            frame = frame_of(to_rgb(picture))
            frame.pts = next(self._count)
            self._palette.vpush(frame)
            return self._palette.vpull()
        if any(self._padding):
            rows, columns = self._padding
            picture = cv2.copyMakeBorder(to_rgb(picture), 0, rows, 0, columns, cv2.BORDER_REPLICATE)
        return reformatter().reformat(
            frame_of(picture),
            format=self._layout,
            dst_colorspace=Colorspace.ITU709 if self._bt709 else Colorspace.ITU601,
            dst_color_range=ColorRange.MPEG,
            interpolation=_SCALING,
            threads=1,
        )


def _threads(pixels: int, recording: bool) -> tuple[str, int]:
    """A frame to each thread is fastest; they share one where that would take too much memory, or
    hold a recording's frames back."""
    count = min((os.cpu_count() or 1) * 3 // 2, 8)  # x264's own choice, up to a limit
    return "AUTO" if count * pixels <= _PIXELS_IN_FLIGHT and not recording else "SLICE", count


def _palette_graph(width: int, height: int) -> Graph:
    """Gives each frame its own 256 colours, which needs no first pass over the video."""
    graph = Graph()
    source = graph.add_buffer(width=width, height=height, format="rgb24", time_base=Fraction(1))
    split = graph.add("split")
    choose = graph.add("palettegen", "stats_mode=single:reserve_transparent=0")
    apply = graph.add("paletteuse", "new=1:dither=none")
    source.link_to(split)
    split.link_to(apply, 0, 0)
    split.link_to(choose, 1, 0)
    choose.link_to(apply, 0, 1)
    apply.link_to(graph.add("buffersink"))
    graph.configure()
    return graph
