"""Finding an object's true edge, and how soft it is, at full resolution near its outline.

The picture is sampled across the outline. Each profile is compared with a bank of blurred steps, of
every offset and softness. Texture has steps too, but only the object's edge runs on along the
outline, so the likelihoods are pooled along it before the posterior mean is taken.
"""

import math
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from tracker.shapes import Curves

_SPACING = 2.0  # pixels between profiles
_REACH = 8  # samples on either side of the outline
_OFFSETS = np.arange(-3.5, 3.6, 0.5, dtype=np.float32)  # in samples, outwards
_SOFTNESS = np.array([0.35, 0.7, 1.3, 2.2], np.float32)  # standard deviations, in samples
_SAMPLING = 0.45  # samples of blur that bilinear sampling adds
_CHROMA = 0.8  # samples more, since video stores colour at half size
_CORRELATION = 0.7  # of texture from one sample to the next
_NOISE = (4.0, 1.5, 1.5)  # levels of luma and chroma, below which a difference means nothing
_EVIDENCE = 8.0  # the weight of a profile's log likelihood
_POOLING = 2.5  # profiles along the outline
_SOFTNESS_POOLING = 6.0
_ERROR = 1.5  # samples: the usual error of an outline
_SOFT_COST = 0.3
_CHROMA_WEIGHT = 0.5
_SECOND = 0.6


@dataclass(frozen=True, slots=True, eq=False)
class Edge:
    rings: Curves
    softness: np.ndarray
    """For each point, the standard deviation in pixels of the blur across the edge."""
    error: np.ndarray
    """For each point, the standard deviation in pixels of its place."""


def find_edge(yuv: np.ndarray, rings: Curves, inside: np.ndarray, scale: float) -> Edge:
    passes = [(scale, _ERROR), (math.sqrt(scale), _SECOND)] if _SECOND else [(scale, _ERROR)]
    for step, error in passes:
        edge = _refined(yuv, rings.resampled(_SPACING * step), inside, step, error)
        rings = edge.rings
    return edge


def _refined(yuv: np.ndarray, rings: Curves, inside: np.ndarray, step: float, error: float) -> Edge:
    normals = rings.at(along(rings, rings.points, 1.0)).normals()
    across = step * np.arange(-_REACH, _REACH + 1)
    profiles = sampled(yuv, rings.points, normals, across)
    score = np.zeros((len(normals), len(_SOFTNESS) * len(_OFFSETS)), np.float32)
    for channel, noise in enumerate(_NOISE):
        changes = _whitened(profiles[..., channel].astype(np.float32))
        explained = np.square(changes @ _steps(channel > 0))
        total = np.square(changes).sum(axis=1, keepdims=True) + _REACH * noise**2
        score -= (_CHROMA_WEIGHT if channel else 1) * cv2.log(1 - explained / total)
    score = _EVIDENCE * along(rings, score, _POOLING).reshape(-1, len(_SOFTNESS), len(_OFFSETS))
    score -= (
        0.5 * (_OFFSETS / error) ** 2
        + _SOFT_COST * np.arange(len(_SOFTNESS), dtype=np.float32)[:, None]
    )
    score = score.reshape(len(score), -1)
    posterior = cv2.exp(np.maximum(score - score.max(axis=1, keepdims=True), -30))
    offsets, softness = np.meshgrid(_OFFSETS, _SOFTNESS)
    moments = posterior @ np.stack([offsets**0, offsets, offsets**2, np.log(softness)], -1).reshape(
        -1, 4
    )
    offset, square, soft = (moments[:, 1:] / moments[:, :1]).T
    spread = np.sqrt(np.maximum(square - offset**2, 0))
    offset = along(rings, offset[:, None], 1.0)
    soft = np.exp(along(rings, soft[:, None], _SOFTNESS_POOLING)[:, 0])
    return Edge(rings.at(rings.points + step * offset * normals), step * soft, step * spread)


def sampled(
    image: np.ndarray, points: np.ndarray, normals: np.ndarray, across: np.ndarray
) -> np.ndarray:
    x, y = (np.float32(points[:, k, None] - 0.5 + normals[:, k, None] * across) for k in (0, 1))
    return cv2.remap(image, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def along(rings: Curves, values: np.ndarray, sigma: float) -> np.ndarray:
    """A Gaussian mean along each ring, of an array with a row for each point."""
    reach = math.ceil(2.5 * sigma)
    parts = []
    for ring in np.split(values, rings.starts[1:-1]):
        padded = ring.take(np.arange(-reach, len(ring) + reach), axis=0, mode="wrap")
        parts.append(cv2.GaussianBlur(padded, (1, 2 * reach + 1), 0, sigmaY=sigma)[reach:-reach])
    return np.concatenate(parts)


def _whitened(profiles: np.ndarray) -> np.ndarray:
    changes = profiles[:, 1:] - _CORRELATION * profiles[:, :-1]
    return changes - changes.mean(axis=1, keepdims=True)


@lru_cache
def _steps(chroma: bool) -> np.ndarray:
    blur = np.sqrt(_SOFTNESS**2 + _SAMPLING**2 + chroma * _CHROMA**2)[:, None, None]
    distance = _OFFSETS[:, None] - np.arange(-_REACH, _REACH + 1)
    steps = _whitened(np.tanh(0.85 * distance / blur).reshape(-1, 2 * _REACH + 1))
    return np.float32(steps / np.linalg.norm(steps, axis=1, keepdims=True)).T.copy()
