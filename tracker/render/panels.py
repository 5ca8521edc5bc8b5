"""The strip under a frame that shows the three cues and their product."""

import cv2
import numpy as np

from tracker.picture import Picture
from tracker.render.canvas import Canvas, Layer, converted, planes, with_planes
from tracker.render.overlay import text_height
from tracker.render.text import draw_tag
from tracker.shapes import Size
from tracker.tracking.result import Panels

_NAMES = ("gradient", "motion", "colour", "product")


def strip_height(size: Size) -> int:
    return max(min(size[0] // 4, size[1] // 3) // 2 * 2, 2)


def add_panels(picture: Picture, panels: Panels | None) -> Picture:
    """`picture` (RGB or planes) made taller by `strip_height`. With no panels the strip is dark."""
    size = picture.shape[1], picture.shape[0]
    strip = draw_strip(panels, size[0], strip_height(size), text_height(size))
    below = planes(converted(strip, picture))
    return with_planes(
        picture, [np.vstack(pair) for pair in zip(planes(picture), below, strict=True)]
    )


def draw_strip(panels: Panels | None, width: int, height: int, lettering: int) -> np.ndarray:
    canvas = Canvas(np.full((height, width, 3), 16, np.uint8))
    assert isinstance(canvas.picture, np.ndarray)
    slot = width // len(_NAMES)
    for place, name in enumerate(_NAMES):
        left = place * slot
        if panels and slot > 2:
            cue = getattr(panels, name)
            scale = min((slot - 2) / cue.shape[1], height / cue.shape[0])
            w, h = (max(int(scale * side), 1) for side in cue.shape[::-1])
            left, top = left + (slot - w) // 2, (height - h) // 2
            heat = cv2.applyColorMap(cv2.convertScaleAbs(cue, alpha=255), cv2.COLORMAP_INFERNO)
            canvas.picture[top : top + h, left : left + w] = cv2.resize(heat[..., ::-1], (w, h))
            layer = Layer((left, top, w - 2, h - 2), 0, canvas.size)
            layer.stroke(panels.curves.at(panels.curves.points * scale + (left, top)), 1.0)
            canvas.paint_layer(layer, (0, 229, 255))
        draw_tag(canvas, name, left, 0, min(lettering, max(slot // 6, 6)), (40, 40, 40))
    return canvas.picture
