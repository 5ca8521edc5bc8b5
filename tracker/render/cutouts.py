"""Effects that follow the object's edge: a matte, a cut-out, and a new or blurred background."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from tracker.picture import Picture
from tracker.render.canvas import Canvas, Layer, from_yuv, planes, rgb_of_yuv, with_planes, yuv_of
from tracker.render.edges import find_edge
from tracker.render.effects import Effect
from tracker.render.matting import unmix
from tracker.render.mixing import blurred, mix, shrunk
from tracker.render.overlay import line_width
from tracker.shapes import Curves, Size, coverage, trace
from tracker.tracking.result import Result

_BACKGROUND_BLUR = 1 / 80  # the standard deviation, as a share of the picture's size
_USUAL_PICTURE, _USUAL_OBJECT = 640, 100  # sizes in pixels, past which outlines err in proportion
_BAND = 16  # pixels round an outline of the usual size, in which its edge is sought


def matte(picture: Picture, results: Sequence[Result], effect: Effect) -> np.ndarray:
    """255 on the objects and 0 elsewhere."""
    layer, _ = foreground(picture, results, effect)
    whole = np.zeros(picture.shape[:2], np.uint8)
    whole[layer.place] = layer.alpha
    return whole


def cut_out(picture: Picture, results: Sequence[Result], effect: Effect) -> np.ndarray:
    """RGBA with straight alpha. What is fully transparent is black, so that it cannot leak."""
    layer, colours = foreground(picture, results, effect)
    whole = np.zeros((*picture.shape[:2], 4), np.uint8)
    if layer.alpha.size:
        rgba = cv2.cvtColor(rgb_of_yuv(colours, picture), cv2.COLOR_RGB2RGBA)
        rgba[..., 3] = layer.alpha
        cv2.copyTo(rgba, layer.alpha, whole[layer.place])
    return whole


def composite(
    picture: Picture, results: Sequence[Result], effect: Effect, behind: Picture
) -> Picture:
    """The objects laid on `behind`, which has the picture's size and form."""
    return _laid(*foreground(picture, results, effect), Canvas(behind).picture)


def blur_background(picture: Picture, results: Sequence[Result], effect: Effect) -> Picture:
    layer, colours = foreground(picture, results, effect)
    alpha = np.zeros(picture.shape[:2], np.uint8)
    alpha[layer.place] = layer.alpha
    sigma = _BACKGROUND_BLUR * alpha.size**0.5 * (effect.strength or 1)
    behind = [
        blurred(plane, sigma / scale, ignored=shrunk(alpha, scale))
        for plane, scale in zip(planes(picture), (1, 2, 2), strict=False)
    ]
    return _laid(layer, colours, Canvas(with_planes(picture, behind)).picture)


def _laid(layer: Layer, colours: np.ndarray, behind: Picture) -> Picture:
    if layer.alpha.size:
        parts = planes(from_yuv(colours, behind))
        for plane, part, scale in zip(planes(behind), parts, (1, 2, 2), strict=False):
            mix(plane, part, shrunk(layer.alpha, scale), layer.left // scale, layer.top // scale)
    return behind


def foreground(
    picture: Picture, results: Sequence[Result], effect: Effect
) -> tuple[Layer, np.ndarray]:
    """The objects' alpha, and their own colours there as `yuv_of` gives them.

    The edge is measured in the picture, unless the effect asks for a growth or a feather.
    """
    size = picture.shape[1], picture.shape[0]
    outlines = [result.curves for result in results if len(result.curves)]
    if not outlines:
        return Layer((*size, 0, 0), 0, size), np.empty((0, 0, 3), np.uint8)
    rings = Curves.of(piece for curves in outlines for piece in curves.pieces)
    if effect.grow is not None or effect.feather is not None:
        layer = feathered(rings, size, effect.grow or 0, effect.feather)
        return layer, yuv_of(picture, layer)
    largest = math.sqrt(max(abs(curves.area) for curves in outlines))
    scale = max(min(math.sqrt(size[0] * size[1]) / _USUAL_PICTURE, largest / _USUAL_OBJECT), 1)
    layer = Layer(rings.box, _BAND * scale, size)
    colours = yuv_of(picture, layer)
    if layer.alpha.size:
        rings = rings.at(rings.points - (layer.left, layer.top))
        if len(outlines) > 1:  # objects that touch have no edge between them
            rings = trace(coverage(rings, colours.shape[1::-1]), 0.4)
        rings = _past_edges(rings, np.subtract(size, (layer.left, layer.top)), _BAND * scale)
        if len(rings):
            layer.alpha, colours = unmix(colours, find_edge(colours, rings, None, scale))
    return layer, colours


def feathered(rings: Curves, size: Size, grow: float, feather: float | None) -> Layer:
    """The outline itself, moved out by `grow` pixels and faded over about `feather` on each side,
    which by default follows the picture's size."""
    feather = line_width(size) / 2 if feather is None else feather
    margin = abs(grow) + 2 * feather + 2
    layer = Layer(rings.box, margin, size)
    if not layer.alpha.size:
        return layer
    rings = _past_edges(rings, size, margin)
    local = rings.at(rings.points - (layer.left, layer.top))
    alpha = cv2.convertScaleAbs(coverage(local, layer.alpha.shape[::-1]), alpha=255)
    if grow:
        spaced = rings.resampled(abs(grow) / 8) if abs(grow) > 24 else rings  # wide strokes cost
        layer.stroke(spaced, 2 * abs(grow))
        alpha = cv2.add(alpha, layer.alpha) if grow > 0 else cv2.subtract(alpha, layer.alpha)
    layer.alpha = blurred(alpha, feather / 2) if feather else alpha
    return layer


def _past_edges(rings: Curves, size: Size | np.ndarray, margin: float) -> Curves:
    """Where the picture's edge cuts an object, its matte must not shrink or fade."""
    outward = (rings.points > np.subtract(size, 0.51)).astype(float) - (rings.points < 0.51)
    return rings.at(rings.points + margin * outward)
