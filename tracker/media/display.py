"""From a decoded frame to the picture that a player shows."""

import struct
import threading
from fractions import Fraction

import av
import cv2
import numpy as np
from av.filter import Graph
from av.video.reformatter import ColorTrc

from tracker.errors import TrackerError
from tracker.media.levels import Levels, coloured, to_8_bit
from tracker.media.pixels import BT601, BT709, UNSPECIFIED, planes_of, rgb_of
from tracker.picture import Picture

_HDR = (ColorTrc.SMPTE2084, ColorTrc.ARIB_STD_B67)
_TONE_MAP = "out_transfer=bt709:out_primaries=bt709:out_color_matrix=bt709:intent=perceptual"
_PLAIN_MATRICES = (BT709, UNSPECIFIED, 5, BT601)  # 5 is BT.601 again, under PAL's name
_BT2020, _BT2020_CONSTANT = 9, 10
_MATRICES = (*_PLAIN_MATRICES, 0, 4, 7, _BT2020, _BT2020_CONSTANT)  # with RGB, FCC and SMPTE 240M
_PLAIN_FORMATS = ("yuv420p", "yuvj420p")
_PLANAR = "|".join(_PLAIN_FORMATS)
_ON_WHITE = ("gif", "apng", "webp", "webp_anim")  # as a browser shows them; players are black

Filters = list[tuple[str, str | None]]
_UPSIDE_DOWN: Filters = [("vflip", None), ("copy", None)]  # vflip alone only negates the stride
# By the signs of the display matrix (a, b, c, d), which alone tell a mirror from a half turn.
_TURNS: dict[tuple[int, ...], Filters] = {
    (-1, 0, 0, 1): [("hflip", None)],
    (1, 0, 0, -1): _UPSIDE_DOWN,
    (-1, 0, 0, -1): [("hflip", None), *_UPSIDE_DOWN],
    (0, 1, -1, 0): [("transpose", "clock")],
    (0, -1, 1, 0): [("transpose", "cclock")],
    (0, 1, 1, 0): [("transpose", "cclock_flip")],
    (0, -1, -1, 0): [("transpose", "clock_flip")],
}


class Display:
    """Crops, turns, squares the pixels, and flattens HDR and transparency, as the first frame asks.

    Later frames of another size are scaled to match. Threads may share one, as they should,
    since tone mapping takes seconds to set up.
    """

    def __init__(self, first: av.VideoFrame, stream: av.VideoStream, name: str) -> None:
        if first.colorspace not in _MATRICES:
            raise TrackerError(
                f"{name} has colours that FFmpeg cannot convert, such as YCgCo or ICtCp; "
                "save it as BT.709"
            )
        pixel_aspect = float(stream.sample_aspect_ratio or 1)
        self._first_size = first.width, first.height
        self._crop, (width, height) = _cropping(stream, self._first_size)
        self._squared = max(round(width * pixel_aspect), 1), height
        a, b, c, d = _orientation(first)
        self._turns = _TURNS.get((a, b, c, d), [])
        self.sideways, self.mirrored = bool(b), a * d < b * c
        self.size = self._squared[::-1] if self.sideways else self._squared
        self.unscaled = (height, width) if self.sideways else (width, height)
        """The size before pixels are made square."""
        self.hdr = first.color_trc in _HDR
        self.untagged = first.colorspace == UNSPECIFIED and first.format.name.startswith("yuv")
        even = self.size[0] % 2 == self.size[1] % 2 == 0
        self._planar = even and first.format.name.startswith(("yuv420", "yuvj420", "nv12"))
        components = first.format.components
        self._transparent = first.format.has_palette or any(own.is_alpha for own in components)
        self._on_white = stream.codec_context.name in _ON_WHITE
        self._may_be_padding = stream.container.format.name == "avi"
        self.deep_layout = None if self.hdr or self._transparent else _deep_layout(first.format)
        """The format of `deep_values`, if these may be an instrument's and not a film's."""
        self.levels: Levels | None = None
        """The deep values that are shown as black and white, if not the format's own."""
        self._lock = threading.Lock()
        self._built_for: tuple | None = None

    def picture(self, frame: av.VideoFrame) -> Picture:
        """`Planes` for 4:2:0 video of even size, and RGB otherwise."""
        if frame.colorspace == _BT2020_CONSTANT:  # the scaler has only its near twin
            frame.colorspace = _BT2020
        plain = frame.colorspace in _PLAIN_MATRICES and not self.hdr
        if self.levels:
            return coloured(to_8_bit(self.deep_values(frame), self.levels))
        if self._transparent:
            return self._flattened(self._filtered(frame, "rgba").to_ndarray())
        ready = plain and (frame.width, frame.height) == self._squared
        if (
            not ready
            or self._crop
            or self._turns
            or (self._planar and frame.format.name not in _PLAIN_FORMATS)
        ):
            frame = self._filtered(frame, _PLANAR if self._planar else "rgb24")
        return planes_of(frame) if self._planar else rgb_of(frame)

    def stored_size(self, frame: av.VideoFrame) -> tuple[int, int] | None:
        """The frame's size, if it is not the first's."""
        return None if (size := (frame.width, frame.height)) == self._first_size else size

    def deep_values(self, frame: av.VideoFrame) -> np.ndarray:
        return self._filtered(frame, self.deep_layout or "rgb48le").to_ndarray()

    def _flattened(self, rgba: np.ndarray) -> np.ndarray:
        rgb, alpha = cv2.cvtColor(rgba, cv2.COLOR_RGBA2RGB), cv2.extractChannel(rgba, 3)
        # AVI's 32-bit colour does not say whether its fourth byte is used, and it is often all 0.
        if alpha.min() == 255 or (self._may_be_padding and not alpha.any()):
            return rgb
        shown = cv2.multiply(rgb, coloured(alpha), scale=1 / 255)
        return cv2.add(shown, coloured(255 - alpha)) if self._on_white else shown

    def _filtered(self, frame: av.VideoFrame, layout: str) -> av.VideoFrame:
        kind = (
            layout,
            frame.width,
            frame.height,
            frame.format.name,
            frame.colorspace,
            frame.color_range,
        )
        with self._lock:
            if kind != self._built_for:
                self._graph, self._built_for = self._build(frame, layout), kind
            if not self.hdr:  # the scaler refuses curves that it does not know, and needs none
                frame.color_trc = frame.color_primaries = UNSPECIFIED
            self._graph.vpush(frame)
            return self._graph.vpull()

    def _build(self, frame: av.VideoFrame, layout: str) -> Graph:
        scale = "{}:{}".format(*self._squared)
        if self.hdr:
            scale += f":{_TONE_MAP}"
        elif layout == _PLANAR and frame.colorspace not in _PLAIN_MATRICES:
            scale += ":out_color_matrix=bt709:flags=bicubic+accurate_rnd+full_chroma_int"
        graph = Graph()
        source = graph.add(
            "buffer",
            video_size=f"{frame.width}x{frame.height}",
            pix_fmt=frame.format.name,
            time_base=str(frame.time_base or Fraction(1, 1000)),
            colorspace=str(frame.colorspace),
            range=str(frame.color_range),
        )
        crop = [] if self.stored_size(frame) else self._crop
        steps = [*crop, ("scale", scale), ("format", layout), *self._turns]
        filters = [graph.add(name, arguments) for name, arguments in steps]
        graph.link_nodes(source, *filters, graph.add("buffersink")).configure()
        return graph


def resizing_note(name: str, stored: tuple[int, int], when: str = "") -> str:
    return (
        f"{name} changes size to {stored[0]}x{stored[1]}{when}. Such frames are scaled to the first"
        " size, so lengths and areas may differ there, and no movement is measured across a change."
    )


def _cropping(stream: av.VideoStream, size: tuple[int, int]) -> tuple[Filters, tuple[int, int]]:
    """The container's crop, such as a MOV's clean aperture, and the size that it leaves."""
    margins = stream.codec_context.coded_side_data.get("frame_cropping", bytes(16))
    top, bottom, left, right = struct.unpack_from("<4I", margins)
    width, height = size[0] - left - right, size[1] - top - bottom
    if (width, height) == size or min(width, height) < 1:
        return [], size
    return [("crop", f"{width}:{height}:{left}:{top}:exact=1")], (width, height)


def _deep_layout(layout: av.VideoFormat) -> str | None:
    """Cameras put 10 to 14 bits in grey or RGB formats of 16, and nothing says how many."""
    if layout.components[0].bits <= 8:
        return None
    return "rgb48le" if layout.is_rgb else "gray16le" if len(layout.components) == 1 else None


def _orientation(frame: av.VideoFrame) -> tuple[int, ...]:
    data = frame.side_data.get("DISPLAYMATRIX")
    if data is None:
        return 1, 0, 0, 1
    matrix = np.frombuffer(bytes(data), np.int32)[[0, 1, 3, 4]].astype(float)
    upright = abs(matrix[0]) >= abs(matrix[1])
    return tuple(
        int(sign) for sign in np.sign(matrix) * ((1, 0, 0, 1) if upright else (0, 1, 1, 0))
    )
