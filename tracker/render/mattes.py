"""Effects that follow the outline itself: a soft matte, a cut-out and a blurred background."""

from collections.abc import Sequence

import cv2
import numpy as np

from tracker.media.pixels import to_rgb
from tracker.picture import Picture
from tracker.render.canvas import Layer, planes, with_planes
from tracker.render.mixing import blurred, mix, shrunk
from tracker.render.overlay import line_width
from tracker.shapes import Curves, Size, coverage
from tracker.tracking.result import Result

_BACKGROUND_BLUR = 1 / 80  # the standard deviation, as a share of the picture's size


def matte(results: Sequence[Result], size: Size, grow: float, feather: float | None) -> np.ndarray:
    """255 on the objects and 0 elsewhere. The edge moves out by `grow` pixels, and fades over
    about `feather` on each side, which by default follows the picture's size."""
    feather = line_width(size) / 2 if feather is None else feather
    whole = np.zeros(size[::-1], np.uint8)
    rings = Curves.of(piece for result in results for piece in result.outlines)
    if not len(rings):
        return whole
    margin = abs(grow) + 2 * feather + 2
    layer = Layer(rings.box, margin, size)
    height, width = layer.alpha.shape
    if not layer.alpha.size:
        return whole
    # Where the picture's edge cuts an object, the matte must not shrink or fade.
    points = rings.points + margin * (rings.points > np.subtract(size, 0.51))
    rings = rings.at(points - margin * (points < 0.51))
    local = rings.at(rings.points - (layer.left, layer.top))
    alpha = cv2.convertScaleAbs(coverage(local, (width, height)), alpha=255)
    if grow:
        spaced = rings.resampled(abs(grow) / 8) if abs(grow) > 24 else rings  # wide strokes cost
        layer.stroke(spaced, 2 * abs(grow))
        alpha = cv2.add(alpha, layer.alpha) if grow > 0 else cv2.subtract(alpha, layer.alpha)
    if feather:
        alpha = blurred(alpha, feather / 2)
    whole[layer.top : layer.top + height, layer.left : layer.left + width] = alpha
    return whole


def cut_out(picture: Picture, alpha: np.ndarray) -> np.ndarray:
    """RGBA with straight alpha. What is fully transparent is black, so that it cannot leak."""
    rgba = cv2.cvtColor(to_rgb(picture), cv2.COLOR_RGB2RGBA)
    rgba[..., 3] = alpha
    return cv2.bitwise_and(rgba, rgba, mask=alpha)


def blur_background(picture: Picture, alpha: np.ndarray, strength: float) -> Picture:
    sigma = _BACKGROUND_BLUR * alpha.size**0.5 * strength
    new = []
    for plane, scale in zip(planes(picture), (1, 2, 2), strict=False):
        kept = shrunk(alpha, scale)
        new.append(blurred(plane, sigma / scale, ignored=kept))
        mix(new[-1], plane, kept, 0, 0)
    return with_planes(picture, new)
