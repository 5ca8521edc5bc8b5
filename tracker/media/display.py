"""From a decoded frame to the picture that a player shows."""

import threading
from fractions import Fraction

import av
import numpy as np
from av.filter import Graph
from av.video.reformatter import ColorTrc

from tracker.errors import TrackerError
from tracker.media.pixels import BT601, BT709, UNSPECIFIED, planes_of, rgb_of
from tracker.picture import Picture

_HDR = (ColorTrc.SMPTE2084, ColorTrc.ARIB_STD_B67)
_TONE_MAP = "out_transfer=bt709:out_primaries=bt709:out_color_matrix=bt709:intent=perceptual"
_PLAIN_MATRICES = (BT709, UNSPECIFIED, 5, BT601)  # 5 is BT.601 again, under PAL's name
_BT2020, _BT2020_CONSTANT = 9, 10
_MATRICES = (*_PLAIN_MATRICES, 0, 4, 7, _BT2020, _BT2020_CONSTANT)  # with RGB, FCC and SMPTE 240M
_PLAIN_FORMATS = ("yuv420p", "yuvj420p")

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
    """Turns, mirrors, squares the pixels and maps HDR to BT.709, as the first frame asks.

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
        self._stored = max(round(first.width * pixel_aspect), 1), first.height
        a, b, c, d = _orientation(first)
        self._turns = _TURNS.get((a, b, c, d), [])
        self.sideways, self.mirrored = bool(b), a * d < b * c
        self.size = self._stored[::-1] if self.sideways else self._stored
        self.unscaled = (
            (first.height, first.width) if self.sideways else (first.width, first.height)
        )
        """The size before pixels are made square."""
        self.hdr = first.color_trc in _HDR
        self.untagged = first.colorspace == UNSPECIFIED and first.format.name.startswith("yuv")
        even = self.size[0] % 2 == self.size[1] % 2 == 0
        self._planar = even and first.format.name.startswith(("yuv420", "yuvj420", "nv12"))
        self._lock = threading.Lock()
        self._built_for: tuple | None = None

    def picture(self, frame: av.VideoFrame) -> Picture:
        """`Planes` for 4:2:0 video of even size, and RGB otherwise."""
        if frame.colorspace == _BT2020_CONSTANT:  # the scaler has only its near twin
            frame.colorspace = _BT2020
        plain = frame.colorspace in _PLAIN_MATRICES and not self.hdr
        ready = plain and (frame.width, frame.height) == self._stored and not self._turns
        if not ready or (self._planar and frame.format.name not in _PLAIN_FORMATS):
            frame = self._filtered(frame, plain)
        return planes_of(frame) if self._planar else rgb_of(frame)

    def _filtered(self, frame: av.VideoFrame, plain: bool) -> av.VideoFrame:
        kind = frame.width, frame.height, frame.format.name, frame.colorspace, frame.color_range
        with self._lock:
            if kind != self._built_for:
                self._graph, self._built_for = self._build(frame, plain), kind
            if not self.hdr:  # the scaler refuses curves that it does not know, and needs none
                frame.color_trc = frame.color_primaries = UNSPECIFIED
            self._graph.vpush(frame)
            return self._graph.vpull()

    def _build(self, frame: av.VideoFrame, plain: bool) -> Graph:
        scale = "{}:{}".format(*self._stored)
        if self.hdr:
            scale += f":{_TONE_MAP}"
        elif not plain and self._planar:
            scale += ":out_color_matrix=bt709:flags=bicubic+accurate_rnd+full_chroma_int"
        layout = "|".join(_PLAIN_FORMATS) if self._planar else "rgb24"
        graph = Graph()
        source = graph.add(
            "buffer",
            video_size=f"{frame.width}x{frame.height}",
            pix_fmt=frame.format.name,
            time_base=str(frame.time_base or Fraction(1, 1000)),
            colorspace=str(frame.colorspace),
            range=str(frame.color_range),
        )
        steps = [("scale", scale), ("format", layout), *self._turns]
        filters = [graph.add(name, arguments) for name, arguments in steps]
        graph.link_nodes(source, *filters, graph.add("buffersink")).configure()
        return graph


def _orientation(frame: av.VideoFrame) -> tuple[int, ...]:
    data = frame.side_data.get("DISPLAYMATRIX")
    if data is None:
        return 1, 0, 0, 1
    matrix = np.frombuffer(bytes(data), np.int32)[[0, 1, 3, 4]].astype(float)
    upright = abs(matrix[0]) >= abs(matrix[1])
    return tuple(
        int(sign) for sign in np.sign(matrix) * ((1, 0, 0, 1) if upright else (0, 1, 1, 0))
    )
