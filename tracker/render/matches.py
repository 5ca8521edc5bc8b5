"""A picture with the matches that were found in it."""

from collections.abc import Sequence

import cv2
import numpy as np

from tracker.localisation import Match
from tracker.render.canvas import Canvas
from tracker.render.overlay import draw_curves, line_width, text_height
from tracker.render.style import Colour, Style
from tracker.render.text import draw_tag, font
from tracker.shapes import Box, Curves, fill

_PASSED, _FAILED = (40, 200, 90), (240, 50, 50)
_DEFECTS = {"missing": (40, 140, 255), "extra": (255, 170, 0)}
_AROUND = np.c_[np.cos(_TURN := np.linspace(0, 2 * np.pi, 24, endpoint=False)), np.sin(_TURN)]
_SMALL = 4  # text heights: a smaller match gets only its number, which can stand close by
_REACH = 2  # text heights: a caption farther from its match could be taken for another's


def draw_matches(image: np.ndarray, matches: Sequence[Match]) -> np.ndarray:
    """An RGB copy with each outline drawn, and captioned where that hides no match.

    An inspected part is green if it passed and red if not. Missing material is ringed in blue, and
    extra material in orange.
    """
    canvas = Canvas(image)
    shapes = [match.curves for match in matches]
    colours = [
        Style().colour(number) if match.passed is None else _PASSED if match.passed else _FAILED
        for number, match in enumerate(matches, 1)
    ]
    gap = 3 * line_width(canvas.size)
    for defect in (defect for match in matches for defect in match.defects):
        widened = (defect.outline[:, None] + gap * _AROUND).reshape(-1, 2)
        shapes.append(Curves.of([cv2.convexHull(widened.astype(np.float32))]))
        colours.append(_DEFECTS[defect.kind])
    taken = np.zeros(image.shape[:2], np.uint8)
    for region in (*(match.region for match in matches), *shapes[len(matches) :]):
        taken |= fill(region, canvas.size)
    taken = cv2.dilate(taken, None, iterations=round(gap / 2))
    for number, (match, colour) in enumerate(zip(matches, colours, strict=False), 1):
        verdict = f"{'pass' if match.passed else 'FAIL'} {match.deviation or 0:.1f} px"
        note = f"{match.score:.2f}" if match.passed is None else verdict
        is_large = max(match.box[2:]) > _SMALL * text_height(canvas.size)
        if not (is_large and _caption(canvas, taken, f"{number}: {note}", match.box, colour)):
            _caption(canvas, taken, str(number), match.box, colour)
    return draw_curves(np.asarray(canvas.picture), shapes, colours=colours)


def _caption(canvas: Canvas, taken: np.ndarray, text: str, box: Box, colour: Colour) -> bool:
    """Draw `text` at the free place nearest the middle of `box`, if there is one close by."""
    height = text_height(canvas.size)
    width, tall = int(font(height).getlength(text)) + height + 2, int(1.5 * height) + 2
    x, y, w, h = map(int, box)
    left, top = max(x - width - height, 0), max(y - _REACH * height - tall // 2, 0)
    near = taken[
        top : max(y + h + _REACH * height + tall // 2, 0), left : max(x + w + width + height, 0)
    ]
    if not near.size:
        return False
    blocked = cv2.dilate(
        near, np.ones((tall, width)), anchor=(0, 0), borderType=cv2.BORDER_CONSTANT, borderValue=1
    )
    rows, columns = np.nonzero(blocked == 0)
    if not len(rows):
        return False
    best = np.hypot(columns + left + (width - w) / 2 - x, rows + top + (tall - h) / 2 - y).argmin()
    row, column = rows[best], columns[best]
    near[row : row + tall, column : column + width] = 1
    draw_tag(canvas, text, left + column + 2, top + row + tall, height, colour)
    return True
