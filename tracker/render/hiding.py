"""Blurring or pixelating objects beyond recognition."""

import math
from collections.abc import Sequence
from itertools import product

import cv2
import numpy as np

from tracker.picture import Picture
from tracker.render.canvas import Canvas, Layer, planes
from tracker.render.covers import Patch
from tracker.render.effects import Effect
from tracker.render.mixing import blurred, mix, shrunk
from tracker.shapes import Size

_BLOCKS = 4  # across the object at most; faces are still recognised at twice as many
_BLUR = 0.25  # the standard deviation, as a share of the object's size
_FADE = 0.03  # likewise, the width of the blur's soft edge
_ROUNDING = 0.3  # likewise, the radius of the corners, which cuts off less than the margin


def hide(picture: Picture, patches: Sequence[Patch], effect: Effect) -> Picture:
    """A copy with each patch hidden. A soft edge lies wholly outside its patch."""
    canvas = Canvas(picture)
    for patch in sorted(patches, key=lambda patch: patch.size):  # the strongest has the last word
        detail = patch.size * (effect.strength or 1)
        block = _block(detail) if effect.name == "pixelate" else None
        layer = opacity(patch, effect, canvas.size, grid=block or 2)
        if not layer.alpha.size:
            continue
        for plane, scale in zip(planes(canvas.picture), (1, 2, 2), strict=False):
            alpha = shrunk(layer.alpha, scale)
            left, top = layer.left // scale, layer.top // scale
            part = plane[top : top + alpha.shape[0], left : left + alpha.shape[1]]
            if block:
                hidden = _pixelated(part, block // scale)
            else:
                hidden = blurred(part, max(_BLUR * detail, 3) / scale)
            mix(plane, hidden, alpha, left, top)
    return canvas.picture


def opacity(patch: Patch, effect: Effect, size: Size, grid: int = 2) -> Layer:
    """How far each pixel round a patch is replaced."""
    usual = 0 if effect.name == "pixelate" else _FADE * patch.size
    fade = int((usual if effect.feather is None else effect.feather) / 2)
    radius = round(_ROUNDING * patch.size)
    beyond = radius + 2 * fade + 2  # far enough that no corner or soft edge shows in the picture
    outset = (effect.grow or 0) + fade
    low = np.floor(np.clip(patch.sides[:2] - outset, -beyond, np.add(size, beyond)))
    high = np.ceil(np.clip(patch.sides[2:] + outset, low, np.add(size, beyond)))
    layer = Layer((*low, *(high - low)), fade, size, grid)
    if layer.alpha.size and (high > low).all():
        origin = layer.left, layer.top
        _rounded_rectangle(layer.alpha, low - origin, high - origin - 1, radius)
        cv2.blur(layer.alpha, (2 * fade + 1,) * 2, layer.alpha, borderType=cv2.BORDER_REPLICATE)
    return layer


def _rounded_rectangle(alpha: np.ndarray, low: np.ndarray, high: np.ndarray, radius: int) -> None:
    radius = int(min(radius, *(high - low) // 2))
    (left, top), (right, bottom) = low.astype(int).tolist(), high.astype(int).tolist()
    cv2.rectangle(alpha, (left + radius, top), (right - radius, bottom), 255, cv2.FILLED)
    cv2.rectangle(alpha, (left, top + radius), (right, bottom - radius), 255, cv2.FILLED)
    for centre in product((left + radius, right - radius), (top + radius, bottom - radius)):
        cv2.circle(alpha, centre, radius, 255, cv2.FILLED)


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
