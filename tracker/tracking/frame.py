"""Reading small pictures out of a frame, in the tracker's pixel format."""

import math
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

import cv2
import numpy as np
from numba import types

from tracker.errors import TrackerError
from tracker.jit import inline, kernel
from tracker.picture import Picture, Planes
from tracker.potentials.pixels import F32, add_gradient, add_texture, warp
from tracker.shapes import Size

_CHROMA = 2.2  # chroma varies far less than luma, and says more about what a thing is


@dataclass(frozen=True, slots=True, eq=False)
class Frame:
    picture: Picture
    size: Size
    colours: np.ndarray
    """The 3x4 affine map from the picture's channels to luma and stretched chroma."""
    grey: bool = False
    """Whether `read` puts texture in place of the second chroma."""

    @classmethod
    def of(cls, picture: Picture, bgr: bool = False) -> "Frame":
        if isinstance(picture, Planes):
            colours = _from_yuv(picture.bt709, picture.full_range)
        else:
            picture, colours = _checked(picture), _from_rgb(bgr)
        return cls(picture, (picture.shape[1], picture.shape[0]), colours)

    def toned(self, tone: tuple[float, ...], grey: bool) -> "Frame":
        """The same frame with a 3x4 affine map, given row by row, applied to its colours."""
        return Frame(self.picture, self.size, _product(tone, self.colours.tobytes()), grey)

    def rgb(self) -> np.ndarray:
        """The whole frame, for the localiser."""
        picture = self.picture
        if isinstance(picture, Planes):
            chroma = (cv2.resize(plane, self.size) for plane in (picture.u, picture.v))
            picture = cv2.merge((picture.y, *chroma))
        elif picture.ndim == 2:
            picture = cv2.cvtColor(picture, cv2.COLOR_GRAY2RGB)
        to_rgb = np.linalg.inv(np.vstack([_from_rgb(False), (0, 0, 0, 1)]))[:3]
        return cv2.transform(picture, to_rgb @ np.vstack([self.colours, (0, 0, 0, 1)]))

    def read(self, matrix: np.ndarray, size: Size) -> np.ndarray:
        """(H, W, 4) interpolated pixels, from where the affine `matrix` puts them in the frame."""
        picture = self.picture
        if isinstance(picture, Planes):
            chroma = (warp(plane, matrix / 2, size) for plane in (picture.u, picture.v))
            part = cv2.merge((_shrunk(picture.y, matrix, size), *chroma))
        else:
            part = _shrunk(picture, matrix, size)
            if part.ndim == 2:
                part = cv2.cvtColor(part, cv2.COLOR_GRAY2RGB)
        pixels = cv2.cvtColor(cv2.transform(part, self.colours), cv2.COLOR_RGB2RGBA)
        add_gradient(pixels)
        if self.grey:
            add_texture(pixels)
        return pixels

    def glance(self, matrix: np.ndarray, size: Size) -> np.ndarray:
        """(H, W) packed pixels without a gradient: rougher than `read`, and far quicker where
        much of the view lies outside the frame."""
        picture = self.picture
        if isinstance(picture, Planes):
            planes, halved = (picture.y, picture.u, picture.v), 1
        else:
            planes, halved = (picture,) * 3 if picture.ndim == 2 else picture.transpose(2, 0, 1), 0  # type: ignore[assignment]
        return _any_layout()(*planes, halved, matrix, self.colours, *size)


def _checked(picture: np.ndarray) -> np.ndarray:
    array = np.asarray(picture)
    shaped = array.ndim == 2 or (array.ndim == 3 and array.shape[2] in (1, 3, 4))
    if array.dtype != np.uint8 or not shaped or not array.size:
        found = "None" if picture is None else f"{array.dtype} of shape {array.shape}"
        raise TrackerError(f"a frame must be a uint8 RGB or grey array, not {found}; convert it")
    if array.ndim == 3:
        return array[..., 0] if array.shape[2] == 1 else array[..., :3]
    return array


def _shrunk(image: np.ndarray, matrix: np.ndarray, size: Size) -> np.ndarray:
    """Where pixels would be skipped, average four samples for each."""
    if math.hypot(matrix[0, 0], matrix[1, 0]) < 1.5:
        return warp(image, matrix, size)
    double = warp(image, matrix * (0.5, 0.5, 1), (2 * size[0], 2 * size[1]))
    return cv2.resize(double, size, interpolation=cv2.INTER_AREA)


def _to_yuv(red: float, blue: float) -> np.ndarray:
    luma = np.array([red, 1 - red - blue, blue])
    return np.array([luma, ((0, 0, 1) - luma) / (2 - 2 * blue), ((1, 0, 0) - luma) / (2 - 2 * red)])


def _conversion(to_rgb: np.ndarray, zero: tuple[int, int, int]) -> np.ndarray:
    matrix = np.diag((1, _CHROMA, _CHROMA)) @ _to_yuv(0.299, 0.114) @ to_rgb
    return np.column_stack([matrix, (0, 128, 128) - matrix @ zero]).astype(F32)


@lru_cache(maxsize=64)
def _product(tone: tuple[float, ...], colours: bytes) -> np.ndarray:
    first = np.vstack([np.frombuffer(colours, F32).reshape(3, 4), (0, 0, 0, 1)])
    return (np.reshape(tone, (3, 4)) @ first).astype(F32)


@cache
def _from_rgb(bgr: bool) -> np.ndarray:
    return _conversion(np.eye(3)[:: -1 if bgr else 1], (0, 0, 0))


@cache
def _from_yuv(bt709: bool, full_range: bool) -> np.ndarray:
    to_rgb = np.linalg.inv(_to_yuv(0.2126, 0.0722) if bt709 else _to_yuv(0.299, 0.114))
    gain = (1, 1, 1) if full_range else (255 / 219, 255 / 224, 255 / 224)
    return _conversion(to_rgb * gain, (0 if full_range else 16, 128, 128))


@cache
def _any_layout() -> Any:
    """One signature for every kind of view, where numba would compile one for each."""
    plane, number = types.Array(types.uint8, 2, "A", readonly=True), types.int64
    compiled: Any = _glance
    compiled.compile(
        (plane, plane, plane, number, types.float64[:, ::1], types.float32[:, ::1], number, number)
    )
    compiled.disable_compile()
    return compiled


@inline
def _four(plane: np.ndarray, xs: np.ndarray, ys: np.ndarray, x: int) -> np.int32:
    top = plane[ys[0, x], xs[0, x]] + plane[ys[1, x], xs[1, x]]
    return np.int32(top + plane[ys[2, x], xs[2, x]] + plane[ys[3, x], xs[3, x]])


@kernel
def _glance(
    first: np.ndarray,
    second: np.ndarray,
    third: np.ndarray,
    halved: int,
    matrix: np.ndarray,
    colours: np.ndarray,
    width: int,
    height: int,
) -> np.ndarray:
    """Each pixel's luma is the mean of four source pixels; from planes, its chroma is one's."""
    out, sums = np.empty((height, width), np.uint32), np.empty((3, width), F32)
    xs, ys = np.empty((4, width), np.uint32), np.empty((4, width), np.uint32)
    right = F32(min(first.shape[1], second.shape[1] << halved) - 1)
    bottom = F32(min(first.shape[0], second.shape[0] << halved) - 1)
    a, b, one = F32(matrix[0, 0]), F32(matrix[1, 0]), np.uint32(1)
    for y in range(height):
        for k in range(4):
            u, v = 0.25 + 0.5 * (k % 2), y + 0.25 + 0.5 * (k // 2)
            x0 = F32(matrix[0, 0] * u + matrix[0, 1] * v + matrix[0, 2])
            y0 = F32(matrix[1, 0] * u + matrix[1, 1] * v + matrix[1, 2])
            for x in range(width):
                xs[k, x] = np.int32(min(max(F32(0), x0 + a * F32(np.int32(x))), right))
            for x in range(width):
                ys[k, x] = np.int32(min(max(F32(0), y0 + b * F32(np.int32(x))), bottom))
        for x in range(width):
            sums[0, x] = _four(first, xs, ys, x)
            if halved:
                i, j = (xs[0, x] + xs[3, x]) >> (one + one), (ys[0, x] + ys[3, x]) >> (one + one)
                sums[1, x], sums[2, x] = 4 * np.int32(second[j, i]), 4 * np.int32(third[j, i])
            else:
                sums[1, x], sums[2, x] = _four(second, xs, ys, x), _four(third, xs, ys, x)
        for x in range(width):
            out[y, x] = 0
        for c in range(3):
            p, q, r, zero = colours[c, 0], colours[c, 1], colours[c, 2], colours[c, 3] + F32(0.5)
            for x in range(width):
                level = (p * sums[0, x] + q * sums[1, x] + r * sums[2, x]) * F32(0.25) + zero
                out[y, x] |= np.uint32(np.int32(min(max(F32(0), level), F32(255)))) << np.uint32(
                    8 * c
                )
    return out
