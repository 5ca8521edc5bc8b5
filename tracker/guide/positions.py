"""The fixed embeddings that tell the network where and when a token is."""

import math
from functools import lru_cache

import numpy as np

_PERIOD = 10_000  # the ratio of the longest wavelength to the shortest
_LONGEST_AGE = 15  # looks, which the network was trained to take as an age of 1


@lru_cache(maxsize=16)
def centres(rows: int, columns: int) -> np.ndarray:
    """(rows * columns, 2): each token's x and y, from 0 to 1."""
    return ((_cells(rows, columns) + 0.5) / (columns, rows)).astype(np.float32)


@lru_cache(maxsize=16)
def sine(rows: int, columns: int, channels: int) -> np.ndarray:
    """(rows * columns, channels): sines and cosines in turn, of y and then of x."""
    turns = (_cells(rows, columns) + 1) / (columns, rows)
    angles = 2 * math.pi * turns[:, ::-1, None] * _frequencies(channels // 4)
    return np.stack([np.sin(angles), np.cos(angles)], -1).reshape(-1, channels).astype(np.float32)


@lru_cache(maxsize=16)
def rotary(rows: int, columns: int, over: tuple[int, int]) -> np.ndarray:
    """(2, rows * columns, 128): the cosines and sines of a grid stretched `over` another one."""
    places = (_cells(rows, columns) + 0.5) / (columns, rows) * over[::-1] - 0.5
    angles = (places[..., None] * _frequencies(64)).reshape(-1, 128)
    return np.stack([np.cos(angles), np.sin(angles)]).astype(np.float32)


def ages(looks: list[int]) -> np.ndarray:
    """(N, 256): the embedding of how many looks ago each object pointer was made."""
    angles = np.array(looks)[:, None] / _LONGEST_AGE * _frequencies(64).repeat(2)
    return np.hstack([np.sin(angles), np.cos(angles)]).astype(np.float32)


def _cells(rows: int, columns: int) -> np.ndarray:
    return np.indices((rows, columns)).reshape(2, -1).T[:, ::-1]


def _frequencies(count: int) -> np.ndarray:
    return _PERIOD ** (-np.arange(count) / count)
