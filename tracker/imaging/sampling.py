"""Small pictures out of large ones, as packed pixels with the source's own channels."""

from functools import cache
from typing import Any

import numpy as np
from numba import types

from tracker.imaging.pixels import F32, bilinear, packed
from tracker.jit import inline, kernel
from tracker.picture import Picture, Planes
from tracker.shapes import Box, Pose, Size

_PLANE, _WHOLE = types.Array(types.uint8, 2, "A", readonly=True), types.int64
_LEAST = 4  # pixels each way that interpolation needs, with chroma at half size


def shrink(picture: Picture, box: Box, size: Size) -> np.ndarray:
    """(H, W): an upright `box` of the picture, interpolated; past its edge, the edge repeats."""
    out = np.empty((size[1], size[0], 4), np.uint8)
    if isinstance(picture, Planes):
        x, y, w, h = box
        halved = x / 2 + _siting(picture), y / 2, w / 2, h / 2
        for channel, plane in enumerate((picture.y, picture.u, picture.v)):
            _shrinker()(plane, 1, *(halved if channel else box), out, channel)
    elif picture.ndim == 2:
        _shrinker()(picture, 1, *box, out, 0)
        out[..., 1] = out[..., 2] = out[..., 0]
    else:
        # Joining the channels of a strided view copies it, so only the box's surroundings are kept.
        x, y, w, h = box
        reach = max(w / size[0], h / size[1]) + 2
        left = min(max(int(x - reach), 0), picture.shape[1] - 1)
        top = min(max(int(y - reach), 0), picture.shape[0] - 1)
        part = picture[
            top : max(int(y + h + reach), top + 1), left : max(int(x + w + reach), left + 1)
        ]
        _shrinker()(part.reshape(len(part), -1), 3, x - left, y - top, w, h, out, 0)
    return packed(out)


def scatter(picture: Picture, matrix: np.ndarray, size: Size) -> np.ndarray:
    """(H, W): pixels from where the affine `matrix` puts them, without interpolation."""
    if isinstance(picture, Planes):
        return _scatterer()(picture.y, picture.u, picture.v, 1, matrix, *size)
    planes = (picture,) * 3 if picture.ndim == 2 else picture.transpose(2, 0, 1)
    return _scatterer()(*planes, 0, matrix, *size)


def probe(picture: Picture, places: np.ndarray, pose: Pose) -> np.ndarray:
    """(N, K): the picture, interpolated, where `pose` puts (2, N, K) places; it does not rotate."""
    if min(picture.shape[:2]) < _LEAST:
        return np.zeros(places.shape[1:], np.uint32)
    x, y, step = pose.shift.real, pose.shift.imag, pose.scale
    if isinstance(picture, Planes):
        return _prober()(picture.y, picture.u, picture.v, places, x, y, step, 0.5, _siting(picture))
    planes = (picture,) * 3 if picture.ndim == 2 else picture.transpose(2, 0, 1)
    return _prober()(*planes, places, x, y, step, 1.0, 0.0)


def _siting(picture: Planes) -> float:
    """How far right of the middle of its two luma columns a place is read in the chroma planes."""
    return 0.0 if picture.centred else 0.25


@cache
def _prober() -> Any:
    return kernel(_probe, (*[_PLANE] * 3, types.float32[:, :, ::1], *[types.float64] * 5))


@cache
def _shrinker() -> Any:
    """Held to one signature, where numba would compile one for each layout of array."""
    return kernel(_shrink, (_PLANE, _WHOLE, *[types.float64] * 4, types.uint8[:, :, ::1], _WHOLE))


@cache
def _scatterer() -> Any:
    return kernel(_scatter, (*[_PLANE] * 3, _WHOLE, types.float64[:, ::1], _WHOLE, _WHOLE))


@inline
def _tap(start: float, step: float, index: int, gap: int, length: int) -> tuple[int, np.float32]:
    """The first of the source pixels that a new pixel is made of, and how far on it lies."""
    at = min(start + step * (index + 0.5) - 0.5 - gap / 2, length - 1.0 - gap)
    return (int(at), F32(at - int(at))) if at > 0 else (0, F32(0))


def _shrink(
    rows: np.ndarray,
    channels: int,
    left: float,
    top: float,
    wide: float,
    tall: float,
    out: np.ndarray,
    first: int,
) -> None:
    """Each pixel is the mean of four bilinear samples, about half a step apart."""
    height, width, columns = len(out), out.shape[1], rows.shape[1] // channels
    across, down = wide / width, tall / height
    gap_x, gap_y = (
        min(int(across / 2 + 0.25), columns - 1),
        min(int(down / 2 + 0.25), len(rows) - 1),
    )
    places, parts = np.empty(width, np.uint32), np.empty(width, F32)
    low, high = columns, 0
    for x in range(width):
        i, parts[x] = _tap(left, across, x, gap_x, columns)
        places[x], low, high = i, min(low, i), max(high, min(i + gap_x + 2, columns))
    for x in range(width):
        places[x] = (places[x] - low) * channels
    start, count = np.uint64(low * channels), np.uint64((high - low) * channels)
    line = np.zeros((high - low + 1) * channels, F32)
    near, far = np.uint64(channels), np.uint64(gap_x * channels)
    for y in range(height):
        j, v = _tap(top, down, y, gap_y, len(rows))
        a, b = rows[j], rows[j + gap_y]
        c, d = rows[min(j + 1, len(rows) - 1)], rows[min(j + gap_y + 1, len(rows) - 1)]
        for k in range(count):
            upper = F32(np.int32(a[start + k]) + np.int32(b[start + k]))
            lower = F32(np.int32(c[start + k]) + np.int32(d[start + k]))
            line[k] = F32(0.25) * (upper + v * (lower - upper))
        for channel in range(channels):
            values, levels = line[channel:], out[y, :, first + channel]
            for x in range(width):
                at = np.uint64(places[x])
                here = values[at] + values[at + far]
                there = values[at + near] + values[at + near + far]
                levels[x] = np.int32(here + parts[x] * (there - here) + F32(0.5))


@inline
def _two(plane: np.ndarray, xs: np.ndarray, ys: np.ndarray, x: int) -> np.int64:
    return (np.int64(plane[ys[0, x], xs[0, x]] + plane[ys[1, x], xs[1, x]]) + 1) >> 1


def _scatter(
    first: np.ndarray,
    second: np.ndarray,
    third: np.ndarray,
    halved: int,
    matrix: np.ndarray,
    width: int,
    height: int,
) -> np.ndarray:
    """Each pixel's luma is the mean of two source pixels; from planes, its chroma is one's."""
    out = np.empty((height, width), np.uint32)
    xs, ys = np.empty((2, width), np.uint32), np.empty((2, width), np.uint32)
    right = F32(min(first.shape[1], second.shape[1] << halved) - 1)
    bottom = F32(min(first.shape[0], second.shape[0] << halved) - 1)
    a, b, two = F32(matrix[0, 0]), F32(matrix[1, 0]), np.uint32(2)
    for y in range(height):
        for k in range(2):
            u, v = 0.25 + 0.5 * k, y + 0.25 + 0.5 * k
            x0 = F32(matrix[0, 0] * u + matrix[0, 1] * v + matrix[0, 2])
            y0 = F32(matrix[1, 0] * u + matrix[1, 1] * v + matrix[1, 2])
            for x in range(width):
                xs[k, x] = np.int32(min(max(F32(0), x0 + a * F32(np.int32(x))), right))
            for x in range(width):
                ys[k, x] = np.int32(min(max(F32(0), y0 + b * F32(np.int32(x))), bottom))
        for x in range(width):
            if halved:
                i, j = (xs[0, x] + xs[1, x]) >> two, (ys[0, x] + ys[1, x]) >> two
                p, q = np.int64(second[j, i]), np.int64(third[j, i])
            else:
                p, q = _two(second, xs, ys, x), _two(third, xs, ys, x)
            out[y, x] = _two(first, xs, ys, x) | p << 8 | q << 16
    return out


def _probe(
    first: np.ndarray,
    second: np.ndarray,
    third: np.ndarray,
    places: np.ndarray,
    left: float,
    top: float,
    step: float,
    chroma: float,
    siting: float,
) -> np.ndarray:
    out = np.empty(places.shape[1:], np.uint32)
    words, xs, ys = out.ravel(), places[0].ravel(), places[1].ravel()
    corners, parts = np.empty((2, len(words)), np.uint32), np.empty((2, len(words)), F32)
    _locate(xs, left, step, first.shape[1], corners[0], parts[0])
    _locate(ys, top, step, first.shape[0], corners[1], parts[1])
    for n in range(len(words)):
        i, j, u, v = corners[0, n], corners[1, n], parts[0, n], parts[1, n]
        words[n] = np.int32(bilinear(first, i, j, u, v) + F32(0.5))
    if chroma != 1:
        _locate(xs, left * chroma + siting, step * chroma, second.shape[1], corners[0], parts[0])
        _locate(ys, top * chroma, step * chroma, second.shape[0], corners[1], parts[1])
    for n in range(len(words)):
        i, j, u, v = corners[0, n], corners[1, n], parts[0, n], parts[1, n]
        b, c = bilinear(second, i, j, u, v), bilinear(third, i, j, u, v)
        words[n] |= np.int32(b + F32(0.5)) << 8 | np.int32(c + F32(0.5)) << 16
    return out


@inline
def _locate(
    places: np.ndarray,
    start: float,
    step: float,
    length: int,
    corners: np.ndarray,
    parts: np.ndarray,
) -> None:
    """Along one axis: the first of the two pixels round each place, and how far on it lies."""
    for n in range(len(places)):
        at = min(max(F32(0), F32(start - 0.5) + F32(step) * places[n]), F32(length - 1))
        corner = np.int32(min(at, F32(length - 2)))
        corners[n], parts[n] = corner, at - F32(corner)
