"""What goes behind a cut-out: a colour, a picture or a video."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from tracker.media.images import IMAGE_SUFFIXES, read_image
from tracker.media.video import VIDEO_SUFFIXES, Video, open_video
from tracker.picture import Picture
from tracker.render.canvas import converted
from tracker.render.style import Colour
from tracker.shapes import Size


class Backdrop:
    """It fills the frame without being stretched. A video plays at its own speed, and loops."""

    def __init__(self, source: Colour | Path, size: Size) -> None:
        self._size = size
        self._video: Video | None = None
        self._index = 0
        self._shown: Picture | None = None
        if not isinstance(source, Path):
            self._rgb = np.full((size[1], size[0], 3), source, np.uint8)
        elif source.suffix.lower() in IMAGE_SUFFIXES - VIDEO_SUFFIXES:
            self._rgb = _filling(read_image(source), size)
        else:
            self._video = open_video(source)
            self._rgb = _filling(self._video.frame(0).rgb(), size)

    def at(self, seconds: float, like: Picture) -> Picture:
        """In the form of `like`, which is the same at every call. Read it only."""
        if video := self._video:
            index = int(seconds * video.playback_rate + 0.01)  # times are rounded
            index = index if video.has(index) else index % video.count()
            if index != self._index:
                self._index, self._shown = index, None
                self._rgb = _filling(video.frame(index).rgb(), self._size)
        if self._shown is None:
            self._shown = converted(self._rgb, like)
        return self._shown

    def close(self) -> None:
        if self._video:
            self._video.close()


def _filling(image: np.ndarray, size: Size) -> np.ndarray:
    fitted = ImageOps.fit(Image.fromarray(image), size, Image.Resampling.BILINEAR)
    return np.asarray(fitted.convert("RGB"))
