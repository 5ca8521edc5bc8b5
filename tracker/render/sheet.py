"""A contact sheet: search results side by side, each with what matched drawn on it."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from tracker.render.canvas import Canvas
from tracker.render.overlay import draw_curves
from tracker.render.text import draw_tag
from tracker.shapes import Curves, Pose, Size

TILE = 256
"""The longer side of each picture."""
_MARGIN, _CAPTION = 12, 24
_PAPER, _OUTLINE = (40, 40, 44), (0, 225, 255)
_LONGEST_NAME = 25


def draw_tile(
    image: np.ndarray | None, size: Size, curves: Curves | None, label: str, name: str
) -> np.ndarray:
    """One RGB tile. `curves` are in the pixels of a picture of `size`; `image` may be smaller."""
    zoom = TILE / max(size)
    width, height = (max(round(side * zoom), 1) for side in size)
    tile = np.full((TILE + 2 * _MARGIN + _CAPTION, TILE + 2 * _MARGIN, 3), _PAPER, np.uint8)
    left, top = _MARGIN + (TILE - width) // 2, _MARGIN + (TILE - height) // 2
    if image is not None:
        small = cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA)
        tile[top : top + height, left : left + width] = small
    if curves:
        shadow, line = (curves.moved(Pose.of(left + d, top + d, 0, zoom)) for d in (1, 0))
        tile = draw_curves(tile, [shadow, line], colours=[_PAPER, _OUTLINE])
    if len(name) > _LONGEST_NAME:
        name = "…" + name[1 - _LONGEST_NAME :]
    canvas = Canvas(tile)
    draw_tag(canvas, f"{label} {name}", _MARGIN, len(tile) - 6, 13, _PAPER)
    return np.asarray(canvas.picture)


def draw_sheet(tiles: Sequence[np.ndarray]) -> np.ndarray:
    """The tiles in rows, somewhat wider than tall."""
    columns = min(len(tiles), math.ceil(math.sqrt(1.6 * len(tiles))))
    padded = [*tiles, *[np.full_like(tiles[0], _PAPER)] * (-len(tiles) % columns)]
    return np.vstack([np.hstack(padded[i : i + columns]) for i in range(0, len(padded), columns)])
