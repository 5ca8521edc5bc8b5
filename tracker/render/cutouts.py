"""Effects that follow the object's edge: a matte, a cut-out, and a new or blurred background."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from tracker.picture import Picture, Planes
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
    return _spread(foreground(picture, results, effect)[0], (picture.shape[1], picture.shape[0]))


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
    layer, colours = foreground(picture, results, effect)
    canvas = Canvas(behind)
    if layer.alpha.size:
        parts = planes(from_yuv(colours, behind))
        for plane, part, scale in zip(planes(canvas.picture), parts, (1, 2, 2), strict=False):
            mix(plane, part, shrunk(layer.alpha, scale), layer.left // scale, layer.top // scale)
    return canvas.picture


def blur_background(picture: Picture, results: Sequence[Result], effect: Effect) -> Picture:
    """The background keeps its colours, so a plain edge leaves no fringe."""
    size = picture.shape[1], picture.shape[0]
    alpha = _spread(feathered(_rings(results), size, effect.grow or 0, effect.feather), size)
    sigma = _BACKGROUND_BLUR * alpha.size**0.5 * (effect.strength or 1)
    new = []
    for plane, scale in zip(planes(picture), (1, 2, 2), strict=False):
        kept = shrunk(alpha, scale)
        new.append(blurred(plane, sigma / scale, ignored=kept))
        mix(new[-1], plane, kept, 0, 0)
    return with_planes(picture, new)


def _rings(results: Sequence[Result]) -> Curves:
    return Curves.of(piece for result in results for piece in result.outlines)


def _spread(layer: Layer, size: Size) -> np.ndarray:
    whole = np.zeros(size[::-1], np.uint8)
    whole[layer.place] = layer.alpha
    return whole


def foreground(
    picture: Picture, results: Sequence[Result], effect: Effect
) -> tuple[Layer, np.ndarray]:
    """The objects' alpha, and their own colours there as `yuv_of` gives them.

    The edge is measured in the picture, unless the effect asks for a growth or a feather.
    """
    size = picture.shape[1], picture.shape[0]
    rings = _rings(results)
    if effect.grow is not None or effect.feather is not None or not len(rings):
        layer = feathered(rings, size, effect.grow or 0, effect.feather)
        return layer, yuv_of(picture, layer)
    largest = math.sqrt(np.abs(rings.areas).max())
    scale = max(min(math.sqrt(size[0] * size[1]) / _USUAL_PICTURE, largest / _USUAL_OBJECT), 1)
    layer = Layer(rings.box, _BAND * scale, size)
    colours = yuv_of(picture, layer)
    if layer.alpha.size:
        rings = rings.at(rings.points - (layer.left, layer.top))
        if len(results) > 1:  # objects that touch have no edge between them
            rings = trace(coverage(rings, colours.shape[1::-1]), 0.4)
        rings = _past_edges(rings, np.subtract(size, (layer.left, layer.top)), _BAND * scale)
        if len(rings):
            edge = find_edge(colours, rings, scale, subsampled=isinstance(picture, Planes))
            layer.alpha = unmix(colours, edge)
    return layer, colours


def feathered(rings: Curves, size: Size, grow: float, feather: float | None) -> Layer:
    """The outline itself, moved out by `grow` pixels and faded over about `feather` on each side,
    which by default follows the picture's size."""
    feather = line_width(size) / 2 if feather is None else feather
    margin = abs(grow) + 2 * feather + 2
    layer = Layer(rings.box, margin, size) if len(rings) else Layer((*size, 0, 0), 0, size)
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
