"""Rings as short strings: the Encoded Polyline Algorithm Format, at two decimal places."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np

from tracker.jit import kernel
from tracker.shapes import Curves

DECIMALS = 2
_UNITS = float(10**DECIMALS)
_CHUNKS = 7  # of five bits each, enough for any step between values under _REACH
_REACH = 4e9
_FIRST, _MORE = 63, 32  # the format's first character, and its flag for "more chunks follow"


def rounded(rings: Curves) -> Curves:
    """The rings as they are after `decode(encode(rings))`."""
    return rings.at(np.rint(rings.points * _UNITS) / _UNITS)


def encode(rings: Curves) -> list[str]:
    characters, ends = _encode(rings.points, rings.starts, _UNITS)
    text = characters.tobytes().decode("ascii")
    return [text[a:b] for a, b in pairwise(ends.tolist())]


def decode(texts: Sequence[str]) -> Curves:
    values, starts = _decoded(texts, 2)
    return Curves(values / _UNITS, starts, np.ones(len(texts), np.bool_))


def encode_integers(values: np.ndarray) -> str:
    """A line with one coordinate and no decimals: a character for each number in a rising run."""
    column = values.astype(np.float64).reshape(-1, 1)
    return _encode(column, np.array([0, len(values)], np.int64), 1.0)[0].tobytes().decode("ascii")


def decode_integers(text: str) -> np.ndarray:
    return _decoded([text], 1)[0].ravel()


def is_every_second(some: Curves, rings: Curves) -> bool:
    """Whether `some` are exactly the first, third, ... points of each ring."""
    return _is_every_second(some.points, some.starts, rings.points, rings.starts)


def _decoded(texts: Sequence[str], axes: int) -> tuple[np.ndarray, np.ndarray]:
    characters = np.frombuffer("".join(texts).encode("ascii"), np.uint8)
    ends = np.array([0, *accumulate(map(len, texts))], np.int64)
    values, starts = _decode(characters, ends, axes)
    if starts[-1] < 0:
        raise ValueError("not an encoded polyline")
    return values, starts


@kernel
def _encode(points: np.ndarray, starts: np.ndarray, units: float) -> tuple[np.ndarray, np.ndarray]:
    characters = np.empty(_CHUNKS * points.size, np.uint8)
    ends = np.zeros(len(starts), np.int64)
    previous = np.zeros(2, np.int64)
    count = 0
    for piece in range(len(starts) - 1):
        previous[0] = previous[1] = 0
        for i in range(starts[piece], starts[piece + 1]):
            for axis in range(points.shape[1]):
                scaled = points[i, axis] * units
                value = int(np.rint(scaled)) if abs(scaled) < _REACH else 0
                step, previous[axis] = value - previous[axis], value
                zigzag = 2 * step if step >= 0 else -2 * step - 1
                while zigzag >= _MORE:
                    characters[count] = (zigzag & 31) + _MORE + _FIRST
                    count += 1
                    zigzag >>= 5
                characters[count] = zigzag + _FIRST
                count += 1
        ends[piece + 1] = count
    return characters[:count], ends


@kernel
def _decode(characters: np.ndarray, ends: np.ndarray, axes: int) -> tuple[np.ndarray, np.ndarray]:
    """The points, and where each piece starts; the last start is -1 if a piece is cut short."""
    values, starts = np.empty(len(characters), np.int64), np.zeros(len(ends), np.int64)
    count = 0
    for piece in range(len(ends) - 1):
        first, zigzag, shift = count, 0, 0
        for i in range(ends[piece], ends[piece + 1]):
            chunk = int(characters[i]) - _FIRST
            zigzag |= (chunk & 31) << min(shift, 5 * _CHUNKS)
            shift += 5
            if chunk < _MORE:
                before = values[count - axes] if count - axes >= first else 0
                values[count] = before + ((zigzag >> 1) ^ -(zigzag & 1))
                count, zigzag, shift = count + 1, 0, 0
        if shift or count % axes or count == first:
            starts[-1], count = -1, 0
            break
        starts[piece + 1] = count // axes
    return values[:count].reshape(count // axes, axes), starts


@kernel
def _is_every_second(
    some: np.ndarray, some_starts: np.ndarray, points: np.ndarray, starts: np.ndarray
) -> bool:
    if len(starts) != len(some_starts):
        return False
    for piece in range(len(starts)):
        if starts[piece] != 2 * some_starts[piece]:
            return False
    for i in range(len(some)):
        if some[i, 0] != points[2 * i, 0] or some[i, 1] != points[2 * i, 1]:
            return False
    return True
