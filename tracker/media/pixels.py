"""Between pictures (`Planes` or arrays) and PyAV's frames."""

import threading

import av
import numpy as np
from av.video.reformatter import ColorRange, VideoReformatter

from tracker.picture import Picture, Planes

# FFmpeg's numbers for colour matrices. Primaries and transfer curves number BT.709 alike.
BT709, UNSPECIFIED, BT601 = 1, 2, 6
LEFT, CENTRED = 1, 2  # and for where chroma samples lie

_local = threading.local()


def reformatter() -> VideoReformatter:
    """This thread's converter, which keeps its tables from frame to frame."""
    if not hasattr(_local, "reformatter"):
        _local.reformatter = VideoReformatter()
    return _local.reformatter


def _views(frame: av.VideoFrame) -> list[np.ndarray]:
    views = []
    for plane in frame.planes:
        rows = np.frombuffer(plane, np.uint8).reshape(plane.height, -1)[:, : plane.width]  # type: ignore[call-overload]
        views.append(rows if plane.line_size > 0 else rows[::-1].copy())  # stored bottom up
    return views


def planes_of(frame: av.VideoFrame) -> Planes:
    """Views of an 8-bit 4:2:0 frame. A decoder may still refer to it, so never write to them."""
    y, u, v = _views(frame)
    full_range = frame.color_range == ColorRange.JPEG or frame.format.name == "yuvj420p"
    centred = frame.chroma_location == CENTRED or (full_range and not frame.chroma_location)
    return Planes(y, u, v, frame.colorspace == BT709, full_range, centred)


def frame_of(picture: Picture) -> av.VideoFrame:
    """A copy of planes, or of a grey, RGB or RGBA array."""
    if not isinstance(picture, Planes):
        layout = "gray" if picture.ndim == 2 else ("rgb24", "rgba")[picture.shape[2] - 3]
        frame = av.VideoFrame.from_ndarray(np.array(picture, order="C"), layout)
        frame.color_range = ColorRange.JPEG
        return frame
    frame = av.VideoFrame(picture.shape[1], picture.shape[0], "yuv420p")
    for view, plane in zip(_views(frame), (picture.y, picture.u, picture.v), strict=True):
        view[...] = plane
    frame.colorspace = BT709 if picture.bt709 else BT601
    frame.color_range = ColorRange.JPEG if picture.full_range else ColorRange.MPEG
    frame.chroma_location = CENTRED if picture.centred else LEFT
    return frame


def rgb_of(frame: av.VideoFrame) -> np.ndarray:
    converted = reformatter().reformat(frame, format="rgb24", threads=1)
    return np.ascontiguousarray(converted.to_ndarray())


def to_rgb(picture: Picture) -> np.ndarray:
    """Planes as an RGB array; an array as it is."""
    return rgb_of(frame_of(picture)) if isinstance(picture, Planes) else picture
