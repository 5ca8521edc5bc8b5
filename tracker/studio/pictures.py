"""Pictures on their way to the page, and from its camera."""

import binascii
from pathlib import Path

import cv2
import numpy as np

from tracker.errors import TrackerError
from tracker.media.images import read_image
from tracker.media.pixels import to_rgb
from tracker.media.video import open_video
from tracker.picture import Picture

_QUALITY = 92
_LONGEST = 8192  # pixels: more than this, and some browsers' canvases give up
_THUMBNAIL = 400


def encoded(picture: Picture, shrink: int = 1) -> tuple[bytes, str]:
    """A JPEG, or a PNG if it has transparency, that is `shrink` times smaller; and its type."""
    pixels = to_rgb(picture)
    height, width = pixels.shape[:2]
    if (shrink := max(shrink, -(-max(width, height) // _LONGEST))) > 1:
        size = max(width // shrink, 1), max(height // shrink, 1)
        pixels = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
    if pixels.shape[2:] == (4,):
        bgra = cv2.cvtColor(pixels, cv2.COLOR_RGBA2BGRA)
        return cv2.imencode(".png", bgra, [cv2.IMWRITE_PNG_COMPRESSION, 1])[
            1
        ].tobytes(), "image/png"
    bgr = pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, _QUALITY])[
        1
    ].tobytes(), "image/jpeg"


def decoded(text: bytes) -> np.ndarray:
    """The RGB pixels of a JPEG in Base64."""
    try:
        pixels = cv2.imdecode(
            np.frombuffer(binascii.a2b_base64(text), np.uint8), cv2.IMREAD_COLOR_RGB
        )
    except (binascii.Error, cv2.error):
        pixels = None
    if pixels is None:
        raise TrackerError("the camera sent no picture; try again")
    return pixels


def thumbnail(path: Path, is_video: bool) -> tuple[bytes, str]:
    if not is_video:
        return encoded(read_image(path, _THUMBNAIL))
    video = open_video(path)
    try:
        return encoded(video.frame(0).picture, max(video.size) // _THUMBNAIL)
    finally:
        video.close()
