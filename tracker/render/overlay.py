"""Outlines, tints, names and trails, drawn on a copy of a frame."""

from collections import defaultdict, deque
from collections.abc import Sequence

import numpy as np

from tracker.picture import Picture
from tracker.render.canvas import Canvas, Layer
from tracker.render.style import Colour, Style
from tracker.render.text import draw_tag
from tracker.shapes import Box, Curves, Size, Spline
from tracker.tracking.result import Result, State

_TINT = 0.25
_TRAIL_FRAMES = 60
_GREY = (90, 90, 90)


def line_width(size: Size) -> float:
    """About 2 pixels at 480p and 3.5 at 1080p."""
    return max(1.5, (size[0] * size[1]) ** 0.5 / 400 + 0.2)


def text_height(size: Size) -> int:
    return max(10, round((size[0] * size[1]) ** 0.5 / 52))


class Overlay:
    """Draws one video's frames in order; it remembers where each object has been, for its trail.

    An occluded object is dashed and has no tint, a fully hidden one is a dashed box, and a lost
    one is named in the corner.
    """

    def __init__(self, style: Style | None = None) -> None:
        self.style = style or Style()
        self._trails: defaultdict[int, deque[tuple[float, float]]] = defaultdict(
            lambda: deque(maxlen=_TRAIL_FRAMES)
        )

    def draw(self, picture: Picture, results: Sequence[Result]) -> Picture:
        """A copy of `picture`, of the same kind (grey becomes RGB), with the results on it."""
        canvas = Canvas(picture)
        self.paint(canvas, results)
        return canvas.picture

    def paint(self, canvas: Canvas, results: Sequence[Result]) -> None:
        width = self.style.line_width or line_width(canvas.size)
        if "trail" in self.style.parts:
            self._draw_trails(canvas, results, width)
        boxes = [result.box for result in results]
        for result, box in zip(results, boxes, strict=True):
            if box:
                self._draw_shape(canvas, result, box, width)
        height = text_height(canvas.size)
        corner = 2 * height
        for result, box in zip(results, boxes, strict=True):
            if not (text := self._caption(result)):
                continue
            if box:
                draw_tag(
                    canvas, text, box[0], box[1] - width, height, self.style.colour(result.object)
                )
            else:
                corner += draw_tag(canvas, text, height // 2, corner, height, _GREY) + 2

    def _draw_shape(self, canvas: Canvas, result: Result, box: Box, width: float) -> None:
        parts, curves = self.style.parts, result.curves
        hidden = result.state is not State.TRACKED
        layer = Layer(box, 2 * width + 0.05 * max(box[2:]) * ("points" in parts), canvas.size)
        if len(curves):
            if "tint" in parts and not (hidden and "outline" in parts):
                layer.fill(curves, _TINT / 2 if hidden else _TINT)
            if "outline" in parts:
                layer.stroke(curves, width, dashed=hidden)
            if "points" in parts:
                spline = result.spline or Spline.through(curves)
                layer.stroke(_dots(spline.controls.points), 2.2 * width)
        if "box" in parts or ("outline" in parts and not len(curves)):
            layer.stroke(_rectangle(box), 0.7 * width, dashed=hidden)
        canvas.paint_layer(layer, self.style.colour(result.object))

    def _draw_trails(self, canvas: Canvas, results: Sequence[Result], width: float) -> None:
        centres = {result.object: centre for result in results if (centre := result.centroid)}
        for gone in self._trails.keys() - centres.keys():
            del self._trails[gone]  # a line across a gap would be a guess
        for object, centre in centres.items():
            self._trails[object].append(centre)
            path = Curves.of([np.array(self._trails[object])], closed=False)
            layer = Layer(path.box, 2 * width, canvas.size)
            layer.stroke(path, 0.7 * width)
            layer.stroke(_dots(path.points[-1:]), 2.5 * width)
            canvas.paint_layer(layer, self.style.colour(object))

    def _caption(self, result: Result) -> str:
        words = []
        if "name" in self.style.parts:
            words.append(result.name or f"{result.label} #{result.object}")
        if "confidence" in self.style.parts and result.state is not State.LOST:
            words.append(f"{result.confidence:.0%}")
        if "name" in self.style.parts and result.state is not State.TRACKED:
            words.append(f"({result.state})")
        return " ".join(words)


def draw_curves(
    image: np.ndarray,
    shapes: Sequence[Curves],
    captions: Sequence[str] = (),
    colours: Sequence[Colour] = (),
) -> np.ndarray:
    """An RGB copy of a still with each shape, open or closed, in its own colour and captioned."""
    canvas = Canvas(image)
    width = line_width(canvas.size)
    colours = colours or [Style().colour(number + 1) for number in range(len(shapes))]
    for shape, colour in zip(shapes, colours, strict=True):
        if len(shape):
            layer = Layer(shape.box, width, canvas.size)
            layer.stroke(shape, width)
            canvas.paint_layer(layer, colour)
    for shape, caption, colour in zip(shapes, captions, colours, strict=False):
        if caption:
            x, y = shape.box[:2] if len(shape) else (0, 0)
            draw_tag(canvas, caption, x, y - width, text_height(canvas.size), colour)
    assert isinstance(canvas.picture, np.ndarray)
    return canvas.picture


def _dots(points: np.ndarray) -> Curves:
    return Curves(points, np.arange(len(points) + 1), np.zeros(len(points), np.bool_))


def _rectangle(box: Box) -> Curves:
    x, y, w, h = box
    return Curves.of([np.array([(x, y), (x + w, y), (x + w, y + h), (x, y + h)])])
