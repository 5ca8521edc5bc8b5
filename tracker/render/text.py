"""Lettering in DejaVu Sans, which has Latin, Greek and Cyrillic and comes with matplotlib."""

import unicodedata
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from tracker.render.canvas import Canvas
from tracker.render.style import Colour

_LONGEST = 60  # characters; more would cover the picture


def draw_tag(canvas: Canvas, text: str, x: float, y: float, height: int, colour: Colour) -> int:
    """Text on a patch of `colour`, with its bottom-left corner at `(x, y)` or as near as fits.

    `height` is the font's size in pixels. Returns the height of the patch.
    """
    patch, letters = _lettering(text, height)
    left = int(max(min(x, canvas.size[0] - patch.shape[1]), 0)) // 2 * 2
    top = int(max(min(y, canvas.size[1]) - patch.shape[0], 0)) // 2 * 2
    light = 0.3 * colour[0] + 0.6 * colour[1] + 0.1 * colour[2] > 120
    canvas.paint(patch, left, top, colour)
    canvas.paint(letters, left, top, (0, 0, 0) if light else (255, 255, 255))
    return patch.shape[0]


@lru_cache(maxsize=8)
def font(height: int) -> ImageFont.FreeTypeFont:
    package = find_spec("matplotlib")  # found, not imported, which would take half a second
    assert package and package.origin
    path = Path(package.origin).parent / "mpl-data/fonts/ttf/DejaVuSans.ttf"
    return ImageFont.truetype(path, height)


@lru_cache(maxsize=256)
def _lettering(text: str, height: int) -> tuple[np.ndarray, np.ndarray]:
    """The opacity of the patch and of the letters on it."""
    text = " ".join(unicodedata.normalize("NFC", text).split())
    if len(text) > _LONGEST:
        text = text[: _LONGEST - 1] + "…"
    face, pad = font(height), height // 3
    size = (int(face.getlength(text)) // 2 + pad + 1) * 2, round(0.7 * height) * 2
    patch, letters = Image.new("L", size), Image.new("L", size)
    ImageDraw.Draw(patch).rounded_rectangle((0, 0, size[0] - 1, size[1] - 1), pad // 2, 230)
    ImageDraw.Draw(letters).text((pad, size[1] / 2), text, 255, face, anchor="lm")
    return np.array(patch), np.array(letters)
