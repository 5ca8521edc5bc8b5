"""Rings as short strings: the Encoded Polyline Algorithm Format, at two decimal places."""

from itertools import pairwise

import numpy as np

from tracker.jit import kernel
from tracker.shapes import Curves

DECIMALS = 2
_UNITS = 10**DECIMALS
_CHUNKS = 7  # of five bits each, enough for any coordinate under _REACH
_REACH = 1e7


def rounded(rings: Curves) -> Curves:
    """The rings as they are after `decode(encode(rings))`."""
    return rings.at(np.rint(rings.points * _UNITS) / _UNITS)


def encode(rings: Curves) -> list[str]:
    characters, ends = _encode(rings.points, rings.starts)
    text = characters.tobytes().decode("ascii")
    return [text[a:b] for a, b in pairwise(ends.tolist())]


def decode(text: str) -> np.ndarray:
    """The (N, 2) points of one ring."""
    chunks = np.frombuffer(text.encode("ascii"), np.uint8).astype(np.int64) - 63
    ends = np.flatnonzero(chunks < 32) + 1
    starts = np.concatenate([[0], ends[:-1]])
    places = np.arange(len(chunks)) - np.repeat(starts, ends - starts)
    zigzag = np.add.reduceat((chunks & 31) << 5 * places, starts)
    return ((zigzag >> 1) ^ -(zigzag & 1)).reshape(-1, 2).cumsum(axis=0) / _UNITS


@kernel
def _encode(points: np.ndarray, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    characters = np.empty(2 * _CHUNKS * len(points), np.uint8)
    ends = np.zeros(len(starts), np.int64)
    previous = np.zeros(2, np.int64)
    count = 0
    for piece in range(len(starts) - 1):
        previous[0] = previous[1] = 0
        for i in range(starts[piece], starts[piece + 1]):
            for axis in range(2):
                value = points[i, axis] if abs(points[i, axis]) < _REACH else 0.0
                units = int(np.rint(value * _UNITS))
                step, previous[axis] = units - previous[axis], units
                zigzag = 2 * step if step >= 0 else -2 * step - 1
                while zigzag >= 32:
                    characters[count] = (zigzag & 31) + 95
                    count += 1
                    zigzag >>= 5
                characters[count] = zigzag + 63
                count += 1
        ends[piece + 1] = count
    return characters[:count], ends
