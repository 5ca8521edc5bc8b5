"""Finding an object's true edge, and how soft it is, at full resolution near its outline.

The picture is sampled across the outline, and each profile is compared with a bank of blurred steps
of many offsets and softnesses. Texture has steps too, but only the object's edge runs on along the
outline, so likelihoods are pooled along it. The prior is learned from the whole outline (empirical
Bayes), so that one which is already right is left alone where the picture says little.
"""

import math
from dataclasses import dataclass
from functools import cached_property, partial

import cv2
import numpy as np

from tracker.jit import kernel
from tracker.shapes import Curves, fill

F32 = np.float32

_REACH = 7  # samples on either side of the outline
_SAMPLING_BLUR = 0.62  # pixels that interpolation and compression add to any edge
_CHROMA_BLUR = 1.0  # samples more, since video stores colour at half size
_SHARPEST = 0.28  # pixels: the blur of a perfect edge, averaged over a pixel
_NOISE = 0.8  # levels; a smaller difference between samples means nothing
_CHROMA_WEIGHT = 0.8  # against luma, since colour is the more coarsely stored
_EVIDENCE = 7.0  # the weight of a log likelihood: about half the samples, which are correlated
_FIRST_PRIOR = 0.05  # the share of the prior that is not learned, so that no step is ruled out
_SOFTNESS_POOLING = 4.0  # profiles; focus and motion change slowly along an outline
_THINNEST = 2.5  # samples; a thinner part shows no two steps, and keeps its outline
_LARGEST_EXPONENT = 75  # keeps a perfect step's likelihood within single precision
_MOST_POINTS = 30_000  # OpenCV resamples no more rows than 32,767


@dataclass(frozen=True)
class _Search:
    """Lengths are in samples, and poolings are standard deviations in profiles."""

    spacing: float
    offsets: np.ndarray
    softnesses: tuple[float, ...]
    error: float
    """The usual size of the offset, before the picture is looked at."""
    pooling: float
    rounds: int
    """Of expectation-maximisation on the prior."""

    @cached_property
    def steps(self) -> tuple[np.ndarray, np.ndarray]:
        """The offset and the softness of each step in the bank."""
        offsets, softnesses = np.meshgrid(self.offsets, self.softnesses)
        return offsets.ravel().astype(F32), softnesses.ravel().astype(F32)

    @cached_property
    def banks(self) -> list[np.ndarray]:
        """For a whole plane and for a half-size one, a unit column of each step's differences."""
        offset, softness = self.steps
        distance = offset - np.arange(-_REACH, _REACH + 1, dtype=F32)[:, None]
        banks = []
        for blur in (0, _CHROMA_BLUR):
            changes = np.diff(np.tanh(0.85 * distance / np.hypot(softness, blur)), axis=0)
            changes -= changes.mean(axis=0)  # so that even shading matches no step
            banks.append(changes / np.linalg.norm(changes, axis=0))
        return banks


_COARSE = _Search(4.0, np.linspace(-4, 4, 13), (0.9, 2.0), 1.5, 3.0, 3)
_FINE = _Search(2.0, np.linspace(-1.2, 1.2, 7), (0.6, 0.85, 1.15, 1.55, 2.2), 0.5, 2.0, 6)


@dataclass(frozen=True, slots=True, eq=False)
class Edge:
    rings: Curves
    softness: np.ndarray
    """For each point, the standard deviation in pixels of the blur across the edge."""


def find_edge(yuv: np.ndarray, rings: Curves, scale: float, subsampled: bool) -> Edge:
    """The edge within about 5 times `scale` pixels of the rings, in an (H, W, 3) picture.
    `subsampled` says whether its colour was stored at half size."""
    measure = partial(_measure, yuv, subsampled)
    points = _spaced(rings, _FINE.spacing * scale)
    sparse = _spaced(rings, _COARSE.spacing * scale)
    coarse = measure(sparse, normals_of(sparse), np.array([scale]), _COARSE)
    rows = np.interp(np.arange(len(points.points)), points.starts, sparse.starts)
    offsets, softness = (np.interp(rows, np.arange(len(values)), values) for values in coarse)
    normals = normals_of(points)
    inside = fill(rings, yuv.shape[1::-1]).view(np.uint8)
    thick = sampled(inside, points.points, normals, np.array([-_THINNEST * scale], F32))
    freedom = pooled(points, thick, 2.0)
    points = points.at(points.points + freedom * offsets[:, None] * normals)

    # A sharp edge is now sampled closely, and a soft one over its whole width.
    steps, normals = np.maximum(softness, math.sqrt(scale)), normals_of(points)
    offsets, softness = measure(points, normals, steps, _FINE)
    return Edge(points.at(points.points + freedom * offsets[:, None] * normals), softness)


def _spaced(rings: Curves, spacing: float) -> Curves:
    while len((spaced := rings.resampled(spacing)).points) > _MOST_POINTS:
        spacing, rings = 2 * spacing, rings.select(np.abs(rings.areas) > spacing**2)
    return spaced


def normals_of(rings: Curves) -> np.ndarray:
    """Outward, and steady along a mask's staircase."""
    return rings.at(pooled(rings, rings.points, 1.0).astype(float)).normals()


def _measure(
    yuv: np.ndarray,
    subsampled: bool,
    rings: Curves,
    normals: np.ndarray,
    steps: np.ndarray,
    search: _Search,
) -> tuple[np.ndarray, np.ndarray]:
    """For each point, the posterior means of the edge's offset and softness, in pixels.
    `steps` are the pixels between samples."""
    across = steps[:, None].astype(F32) * np.arange(-_REACH, _REACH + 1, dtype=F32)
    misfits = _misfits(
        sampled(yuv, rings.points, normals, across), search.banks[0], search.banks[subsampled]
    )
    exponents = -_EVIDENCE * pooled(rings, misfits, search.pooling)
    likelihoods = cv2.exp(np.minimum(exponents, _LARGEST_EXPONENT))
    prior, (offset, softness) = _prior(likelihoods, search), search.steps
    moments = likelihoods @ np.column_stack([prior, prior * offset, prior * np.log(softness)])
    offsets = pooled(rings, moments[:, 1:2] / moments[:, :1], 1.0)
    softnesses = np.exp(pooled(rings, moments[:, 2:] / moments[:, :1], _SOFTNESS_POOLING))
    variances = np.square(steps * softnesses[:, 0]) - _SAMPLING_BLUR**2
    return steps * offsets[:, 0], np.sqrt(np.maximum(variances, _SHARPEST**2))


def _misfits(profiles: np.ndarray, luma_bank: np.ndarray, chroma_bank: np.ndarray) -> np.ndarray:
    """(points, steps): the log of the share of a profile's changes that a step leaves over."""
    changes = np.diff(np.moveaxis(profiles, 2, 0).astype(F32, order="C"))
    shading = np.einsum("cnk->cn", changes) ** 2 / changes.shape[2]
    y, u, v = (np.einsum("cnk,cnk->cn", changes, changes) - shading + _REACH * _NOISE**2)[..., None]
    luma, chroma = np.square(changes[0] @ luma_bank), np.square(changes[1:] @ chroma_bank)
    return cv2.log(1 - luma / y) + _CHROMA_WEIGHT * cv2.log(1 - (chroma[0] + chroma[1]) / (u + v))


def _prior(likelihoods: np.ndarray, search: _Search) -> np.ndarray:
    """How common each step is on this outline, taking offset and softness to be independent."""
    first = np.exp(-0.5 * (search.steps[0] / search.error) ** 2)
    prior = first = first / first.sum()
    for _ in range(search.rounds):
        counts = prior * ((1 / (likelihoods @ prior)) @ likelihoods)
        table = counts.reshape(len(search.softnesses), -1) / counts.sum()
        learned = np.outer(table.sum(axis=1), table.sum(axis=0)).ravel()
        prior = (1 - _FIRST_PRIOR) * learned + _FIRST_PRIOR * first
    return prior


def sampled(
    image: np.ndarray, points: np.ndarray, normals: np.ndarray, across: np.ndarray
) -> np.ndarray:
    """(points, samples, 3): the colours at these distances along each normal."""
    points, normals = (points.T[..., None] - 0.5).astype(F32), normals.T[..., None].astype(F32)
    x, y = points + normals * across
    return cv2.remap(image, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def pooled(rings: Curves, values: np.ndarray, sigma: float) -> np.ndarray:
    """A Gaussian mean along each ring, of an array with a row for each point."""
    weights = cv2.getGaussianKernel(2 * math.ceil(2.5 * sigma) + 1, sigma, cv2.CV_32F)[:, 0]
    return _convolved(np.ascontiguousarray(values, F32), rings.starts, weights)


@kernel
def _convolved(values: np.ndarray, starts: np.ndarray, weights: np.ndarray) -> np.ndarray:
    width, flat = values.shape[1], values.ravel()
    sums = np.zeros(len(flat), F32)
    for ring in range(len(starts) - 1):
        first, stop = starts[ring] * width, starts[ring + 1] * width
        for k in range(len(weights) if stop > first else 0):
            # The ring is turned by this many values, and added in two straight runs.
            turn, weight = (k - len(weights) // 2) * width % (stop - first), weights[k]
            for low, high, source in (
                (first, stop - turn, first + turn),
                (stop - turn, stop, first),
            ):
                into, added = sums[low:high], flat[source : source + high - low]
                for i in range(len(into)):
                    into[i] += weight * added[i]
    return sums.reshape(values.shape)
