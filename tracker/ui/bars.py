"""The rows under the picture: timeline, status and keys. Each is drawn once for its contents."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from PIL import Image, ImageDraw

from tracker.render.style import Colour
from tracker.render.text import font

PANEL, KEY = (28, 30, 36), (62, 67, 79)
BRIGHT, DIM = (232, 235, 240), (158, 164, 176)
GOOD, WARNING, BAD = (56, 178, 160), (255, 196, 64), (255, 92, 92)
KEY_ROWS = 2

Words = tuple[tuple[str, Colour], ...]
Keys = tuple[tuple[str, str], ...]
"""What is written on each key, and what it does."""


def row_height(lettering: int) -> int:
    return 2 * lettering


@lru_cache(maxsize=16)
def text_row(left: Words, right: Words, width: int, lettering: int) -> np.ndarray:
    """Where there is no room for both, the left is cut short."""
    row, face = Image.new("RGB", (width, row_height(lettering)), PANEL), font(lettering)
    pen = ImageDraw.Draw(row)
    edge = width - sum(face.getlength(text) + lettering for text, _ in right)
    for words, x in ((left, 0.8 * lettering), (right, edge)):
        pen.rectangle((x - lettering, 0, width, row.height), PANEL)
        for text, colour in words:
            if x < width:
                pen.text((x, row.height / 2), " ".join(text[:300].split()), colour, face, "lm")
                x += face.getlength(text[:300]) + lettering
    return np.asarray(row)


@lru_cache(maxsize=16)
def key_rows(keys: Keys, width: int, lettering: int) -> tuple[np.ndarray, list[tuple[float, ...]]]:
    """The picture, and the left, top, right and bottom of each key in it, for clicking."""
    step = row_height(lettering)
    rows = Image.new("RGB", (width, KEY_ROWS * step + lettering // 3 * 2), PANEL)
    size = next((size for size in range(lettering - 1, 7, -1) if _fits(keys, width, step, size)), 7)
    pen, face, places = ImageDraw.Draw(rows), font(size), _places(keys, width, step, size)
    for (cap, action), (left, top, _, bottom) in zip(keys, places, strict=True):
        right, middle = left + face.getlength(cap) + size, (top + bottom) / 2
        pen.rounded_rectangle((left, top + 3, right, bottom - 3), size // 3, KEY)
        pen.text(((left + right) / 2, middle), cap, BRIGHT, face, "mm")
        pen.text((right + size / 2, middle), action, DIM, face, "lm")
    return np.asarray(rows), places


def _fits(keys: Keys, width: int, step: int, size: int) -> bool:
    return all(place[3] <= KEY_ROWS * step for place in _places(keys, width, step, size))


def _places(keys: Keys, width: int, step: int, size: int) -> list[tuple[float, ...]]:
    places: list[tuple[float, ...]] = []
    x, y = 0.4 * step, 0
    for cap, action in keys:
        length = font(size).getlength(cap + action) + 1.5 * size
        if places and x + length > width:
            x, y = 0.4 * step, y + step
        places.append((x, y, x + length, y + step))
        x += length + 1.4 * size
    return places


def timeline(confidence: np.ndarray, width: int, lettering: int) -> np.ndarray:
    """Each column shows its worst frame, so a single bad one is never missed; NaN is grey."""
    height, margin = row_height(lettering) + 4, lettering
    columns = width - 2 * margin
    worst = np.fmin.reduceat(confidence, np.arange(columns) * len(confidence) // columns)
    shades = zip(BAD, BAD, WARNING, GOOD, strict=True)
    colours = np.column_stack([np.interp(worst, (0, 0.2, 0.5, 0.8), shade) for shade in shades])
    colours[np.isnan(worst)] = KEY
    row = np.full((height, width, 3), PANEL, np.uint8)
    row[height // 2 - 2 : height - 4, margin:-margin] = colours.round()
    return row


def marked(
    line: np.ndarray, at: float, marks: Sequence[tuple[float, Colour]], lettering: int
) -> np.ndarray:
    """A timeline with its playhead and keyframes, whose places run from 0 to 1."""
    row = Image.fromarray(line)
    pen, columns, size = ImageDraw.Draw(row), row.width - 2 * lettering, lettering // 3
    for along, colour in marks:
        x, y = lettering + along * columns, row.height // 4
        pen.polygon([(x - size, y), (x, y - size), (x + size, y), (x, y + size)], colour)
    x = round(lettering + at * columns)
    pen.rectangle((x - 2, row.height // 2 - 5, x + 2, row.height - 1), BRIGHT, PANEL)
    return np.asarray(row)


def along_timeline(x: float, width: int, lettering: int) -> float:
    return min(max((x - lettering) / (width - 2 * lettering), 0), 1)
