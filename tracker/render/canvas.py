"""Painting on a picture in the form it came in, so that video planes never go through RGB."""

from dataclasses import replace
from functools import cache

import cv2
import numpy as np

from tracker.jit import kernel
from tracker.picture import Picture, Planes
from tracker.render.mixing import shrunk
from tracker.render.style import Colour
from tracker.shapes import Box, Curves, Size

_FRACTION_BITS = 4  # of OpenCV's fixed-point coordinates
_FAR = 1e6  # pixels; coordinates are held within it, so that they fit those


class Layer:
    """Opacity, 0 to 255, over the part of a picture round `box`. Its edges lie on a `grid`."""

    def __init__(self, box: Box, margin: float, size: Size, grid: int = 2) -> None:
        x, y, w, h = box
        self.left, right = _span(x - margin, x + w + margin, size[0], grid)
        self.top, bottom = _span(y - margin, y + h + margin, size[1], grid)
        self.alpha = np.zeros((bottom - self.top, right - self.left), np.uint8)

    @property
    def place(self) -> tuple[slice, slice]:
        """The index of its pixels in the picture."""
        height, width = self.alpha.shape
        return slice(self.top, self.top + height), slice(self.left, self.left + width)

    def fill(self, rings: Curves, opacity: float) -> None:
        """To within half a pixel, which does not show in a tint."""
        if self.alpha.size:
            centred = np.clip(rings.points - (self.left + 0.5, self.top + 0.5), -_FAR, _FAR)
            fixed = np.rint(centred * 2**_FRACTION_BITS).astype(np.int32)
            pieces = np.split(fixed, rings.starts[1:-1])
            cv2.fillPoly(self.alpha, pieces, round(255 * opacity), shift=_FRACTION_BITS)

    def stroke(self, curves: Curves, width: float, dashed: bool = False) -> None:
        """Anti-aliased, with round ends, so a piece of one point is a dot."""
        points = curves.points - (self.left + 0.5, self.top + 0.5)
        dash = 3.0 * width + 2 if dashed else 0.0
        _stroke(self.alpha, points, curves.starts, curves.closed, width / 2, dash)


class Canvas:
    """A copy of a picture. A grey one becomes RGB."""

    def __init__(self, picture: Picture) -> None:
        self.size = picture.shape[1], picture.shape[0]
        self.picture: Picture
        if isinstance(picture, Planes):
            self.picture = with_planes(picture, [plane.copy() for plane in planes(picture)])
        else:
            self.picture = np.dstack([picture] * 3) if picture.ndim == 2 else picture.copy()

    def paint(self, alpha: np.ndarray, left: int, top: int, colour: Colour) -> None:
        """Lay `colour` on with this opacity. `left` and `top` are even; the picture clips it."""
        if not alpha.size:
            return
        if not isinstance(self.picture, Planes):
            rows = self.picture.reshape(self.size[1], -1)
            _blend(rows, alpha, left, top, np.array(colour, np.uint8))
            return
        values = encoded(colour, self.picture)
        half = shrunk(alpha, 2)
        _blend(self.picture.y, alpha, left, top, values[:1])
        _blend(self.picture.u, half, left // 2, top // 2, values[1:2])
        _blend(self.picture.v, half, left // 2, top // 2, values[2:])

    def paint_layer(self, layer: Layer, colour: Colour) -> None:
        self.paint(layer.alpha, layer.left, layer.top, colour)


def planes(picture: Picture) -> list[np.ndarray]:
    """Luma and the two half-size chroma planes, or just the array."""
    return [picture.y, picture.u, picture.v] if isinstance(picture, Planes) else [picture]


def with_planes(picture: Picture, new: list[np.ndarray]) -> Picture:
    """A picture of the same kind and colour space, from what `planes` gives."""
    if isinstance(picture, Planes):
        return replace(picture, y=new[0], u=new[1], v=new[2])
    return new[0]


def yuv_matrix(like: Picture) -> np.ndarray:
    """The 3x4 affine map from RGB to the Y, U and V of these planes, or else of JPEG."""
    return _yuv_matrix(
        *((like.bt709, like.full_range) if isinstance(like, Planes) else (False, True))
    )


@cache
def _yuv_matrix(bt709: bool, full_range: bool) -> np.ndarray:
    red, blue = (0.2126, 0.0722) if bt709 else (0.299, 0.114)
    luma = np.array([red, 1 - red - blue, blue])
    rows = [luma, ((0, 0, 1) - luma) / (2 - 2 * blue), ((1, 0, 0) - luma) / (2 - 2 * red)]
    gains, black = ((255, 255, 255), 0) if full_range else ((219, 224, 224), 16)
    return np.column_stack([np.array(rows) * np.array(gains)[:, None] / 255, (black, 128, 128)])


def yuv_of(picture: Picture, layer: Layer) -> np.ndarray:
    """A copy of the part under a layer, as an (H, W, 3) array of Y, U and V."""
    rows, columns = layer.place
    height, width = layer.alpha.shape
    if not layer.alpha.size:
        return np.empty((height, width, 3), np.uint8)
    if not isinstance(picture, Planes):
        part = picture[rows, columns]
        return cv2.transform(np.dstack([part] * 3) if part.ndim == 2 else part, yuv_matrix(picture))
    halves = np.s_[rows.start // 2 : -(-rows.stop // 2), columns.start // 2 : -(-columns.stop // 2)]
    u, v = (cv2.resize(plane[halves], None, fx=2, fy=2) for plane in (picture.u, picture.v))
    return cv2.merge([picture.y[rows, columns], u[:height, :width], v[:height, :width]])


def rgb_of_yuv(yuv: np.ndarray, like: Picture) -> np.ndarray:
    return cv2.transform(yuv, np.linalg.inv(np.vstack([yuv_matrix(like), (0, 0, 0, 1)]))[:3])


def from_yuv(yuv: np.ndarray, like: Picture) -> Picture:
    """What `yuv_of` gives, as planes if `like` is planes, and otherwise as RGB."""
    if not isinstance(like, Planes):
        return rgb_of_yuv(yuv, like)
    y, u, v = cv2.split(yuv)
    return with_planes(like, [y, shrunk(u, 2), shrunk(v, 2)])


def converted(rgb: np.ndarray, like: Picture) -> Picture:
    """An RGB array as planes in the colour space of `like`, if that is planes."""
    return from_yuv(cv2.transform(rgb, yuv_matrix(like)), like) if isinstance(like, Planes) else rgb


def encoded(colour: Colour, like: Planes) -> np.ndarray:
    return np.clip(yuv_matrix(like) @ (*colour, 1) + 0.5, 0, 255).astype(np.uint8)


def _span(low: float, high: float, limit: int, grid: int) -> tuple[int, int]:
    first = int(min(max(low, 0), limit)) // grid * grid
    return first, max(min(int(min(high, limit)) // grid * grid + grid, limit), first)


@kernel
def _stroke(
    alpha: np.ndarray,
    points: np.ndarray,
    starts: np.ndarray,
    closed: np.ndarray,
    radius: float,
    dash: float,
) -> None:
    height, width = alpha.shape
    reach = radius + 0.5
    for piece in range(len(closed)):
        first, last = starts[piece], starts[piece + 1] - 1
        along = 0.0
        for i in range(first, last + 1):
            j = i + 1 if i < last else (first if closed[piece] else last)
            x0, y0 = points[i, 0], points[i, 1]
            dx, dy = points[j, 0] - x0, points[j, 1] - y0
            squared = dx * dx + dy * dy + 1e-12
            length = np.sqrt(squared)
            left = int(min(max(x0 + min(dx, 0.0) - reach + 1, 0.0), width))
            right = int(max(min(x0 + max(dx, 0.0) + reach + 1, width), 0.0))
            top = int(min(max(y0 + min(dy, 0.0) - reach + 1, 0.0), height))
            bottom = int(max(min(y0 + max(dy, 0.0) + reach + 1, height), 0.0))
            for y in range(max(top, 0), min(bottom, height)):
                for x in range(max(left, 0), min(right, width)):
                    t = min(max(((x - x0) * dx + (y - y0) * dy) / squared, 0.0), 1.0)
                    ex, ey = x - x0 - t * dx, y - y0 - t * dy
                    if dash:  # the distance on to the nearest dash adds to that from the line
                        phase = (along + t * length) % (2 * dash)
                        gap = max(min(phase - 0.8 * dash, 2 * dash - phase), 0.0)
                        ex, ey = np.sqrt(ex * ex + ey * ey), gap
                    cover = min(reach - np.sqrt(ex * ex + ey * ey), 1.0, 2 * radius) * 255
                    if cover > alpha[y, x]:
                        alpha[y, x] = cover
            along += length


@kernel
def _blend(rows: np.ndarray, alpha: np.ndarray, left: int, top: int, colour: np.ndarray) -> None:
    channels = len(colour)
    first, last = max(-left, 0), min(alpha.shape[1], rows.shape[1] // channels - left)
    if first >= last:
        return
    for y in range(max(-top, 0), min(alpha.shape[0], rows.shape[0] - top)):
        weights = alpha[y, first:last]
        row = rows[top + y, (left + first) * channels : (left + last) * channels]
        if channels == 1:  # one channel and three are written out, so that both vectorise
            value = np.uint16(colour[0])
            for x in range(len(weights)):
                weight = np.uint16(weights[x] + (weights[x] >> 7))
                row[x] = np.uint16(row[x] * np.uint16(256 - weight) + value * weight + 128) >> 8
            continue
        red, green, blue = np.uint16(colour[0]), np.uint16(colour[1]), np.uint16(colour[2])
        for x in range(len(weights)):
            weight = np.uint16(weights[x] + (weights[x] >> 7))
            rest = np.uint16(256 - weight)
            row[3 * x] = np.uint16(row[3 * x] * rest + red * weight + 128) >> 8
            row[3 * x + 1] = np.uint16(row[3 * x + 1] * rest + green * weight + 128) >> 8
            row[3 * x + 2] = np.uint16(row[3 * x + 2] * rest + blue * weight + 128) >> 8
