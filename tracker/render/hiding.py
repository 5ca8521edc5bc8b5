"""Blurring or pixelating objects beyond recognition."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from tracker.picture import Picture
from tracker.render.canvas import Canvas, Layer, planes
from tracker.render.covers import Cover
from tracker.render.mixing import blurred, mix, shrunk
from tracker.render.paths import corners
from tracker.shapes import Curves

_BLOCKS = 4  # across the object at most; faces are still recognised at twice as many
_BLUR = 0.25  # the standard deviation, as a share of the object's size
_FADE = 0.08  # likewise, half the width of the blur's soft edge


def hide(
    picture: Picture,
    frame: int,
    covers: Sequence[Cover],
    *,
    pixelate: bool,
    strength: float,
    grow: float,
    feather: float | None,
) -> Picture:
    """A copy with each cover hidden. A soft edge lies wholly outside the cover."""
    canvas = Canvas(picture)
    for cover in covers:
        if not (found := cover.at(frame)):
            continue
        reach, size = found
        fade = round((0 if pixelate else _FADE * size) if feather is None else feather / 2)
        # The fade is a square blur, which reaches furthest along its diagonal.
        points = corners(reach + grow + 1.42 * fade + 1).astype(np.float32)
        region = Curves.of([cv2.convexHull(points)])
        block = _block(size * strength)
        layer = Layer(region.box, fade, canvas.size, grid=block if pixelate else 2)
        if not layer.alpha.size:
            continue
        layer.fill(region, 1)
        if fade:
            cv2.blur(layer.alpha, (2 * fade + 1,) * 2, layer.alpha, borderType=cv2.BORDER_REPLICATE)
        for plane, scale in zip(planes(canvas.picture), (1, 2, 2), strict=False):
            alpha = shrunk(layer.alpha, scale)
            left, top = layer.left // scale, layer.top // scale
            part = plane[top : top + alpha.shape[0], left : left + alpha.shape[1]]
            if pixelate:
                hidden = _pixelated(part, block // scale)
            else:
                hidden = blurred(part, max(_BLUR * size * strength, 3) / scale)
            mix(plane, hidden, alpha, left, top)
    return canvas.picture


def _block(size: float) -> int:
    """An even side, in steps of √2, since a grid that kept changing would show more over time."""
    side = 2 ** (math.ceil(2 * math.log2(max(size / _BLOCKS, 4))) / 2)
    return 2 * math.ceil(side / 2)


def _pixelated(image: np.ndarray, block: int) -> np.ndarray:
    height, width = image.shape[:2]
    block = min(block, max(height, width))
    padded = cv2.copyMakeBorder(image, 0, -height % block, 0, -width % block, cv2.BORDER_REFLECT)
    means = shrunk(padded, block)
    return cv2.resize(means, padded.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT)[
        :height, :width
    ]
