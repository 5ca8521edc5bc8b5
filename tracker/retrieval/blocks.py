"""Colour and texture from the DCT of 8×8 blocks in YCbCr (Zhong 1997, 7.2.1)."""

from dataclasses import dataclass

import cv2
import numpy as np

from tracker.jit import kernel
from tracker.retrieval.ranking import as_summary

BLOCK = 8
TEXTURE_TERMS = 9
"""A block's first terms: the mean absolute AC coefficient of luma in nine bands."""
TERMS = TEXTURE_TERMS + 5
"""Then those of the two chroma planes, and the three DC terms."""
UNIT = 20.0
"""Terms are stored as bytes; this difference between two is plain to see."""

_STEP = np.arange(BLOCK)
_COSINES = np.cos(np.pi * np.outer(_STEP, _STEP + 0.5) / BLOCK) * np.sqrt(2) / BLOCK
_COSINES[0] /= np.sqrt(2)
_DCT = np.kron(_COSINES, _COSINES).T.astype(np.float32)


def _bands() -> np.ndarray:
    u, v = np.divmod(np.arange(BLOCK**2), BLOCK)
    middle, high, slanted = (u + v > 1) & (u + v < 4), u + v >= 4, (2 * u >= v) & (2 * v >= u)
    bands = np.array([
        (u == 0) & (v == 1), middle & (u < v), high & (2 * u < v),  # upright stripes, ever finer
        (u == 1) & (v == 0), middle & (u > v), high & (2 * v < u),  # level ones
        (u == 1) & (v == 1), high & slanted & (u + v < 8), slanted & (u + v >= 8),  # neither
    ])  # fmt: skip
    return (bands / bands.sum(axis=1, keepdims=True)).T.astype(np.float32)


_BANDS = _bands()
_CHROMA_BAND = [1, 2, BLOCK, BLOCK + 1, 2 * BLOCK]

# The axes of the histograms, as mixes of the nine bands.
_TRAITS = np.array([
    [1, 1, 1, 1, 1, 1, 1, 1, 1],  # strength
    [1, 0, -1, 1, 0, -1, 1, -1, -1],  # coarseness
    [1, 1, 1, -1, -1, -1, 0, 0, 0],  # upright against level
    [1, 1, 1, 1, 1, 1, -2, -2, -2],  # either against slanted
], np.float32).T  # fmt: skip
_GRAIN = ((-10, 14, 6), (0, 8, 4), (-3.6, 3.6, 5))  # from, to, bins
_SLANT = ((-10, 14, 4), (0, 7, 4))
_ROUGH_COLOUR = ((-10, 14, 4), (-2.2, 2, 4))
_COLOUR = ((0.3, 6.6, 5), (-4, 6, 9), (-5, 4, 9))
TEXTURE_SUMMARY = 2 * (6 * 4 * 5 + 4 * 4)
SUMMARY = TEXTURE_SUMMARY + 4 * 4 + 5 * 9 * 9


@dataclass(frozen=True, slots=True, eq=False)
class Clusters:
    centres: np.ndarray
    """(count, terms) uint8."""
    labels: np.ndarray
    """uint8: the nearest centre to each block."""

    @property
    def shares(self) -> np.ndarray:
        return np.bincount(self.labels.ravel(), minlength=len(self.centres)) / self.labels.size


def block_terms(image: np.ndarray) -> np.ndarray:
    """(rows, columns, TERMS) float32 for an RGB picture, on scales that follow the eye."""
    rows, columns = (max(side // BLOCK, 1) for side in image.shape[:2])
    if min(image.shape[:2]) < BLOCK:
        image = cv2.resize(image, (columns * BLOCK, rows * BLOCK))
    planes = cv2.cvtColor(image, cv2.COLOR_RGB2YCrCb)[: rows * BLOCK, : columns * BLOCK]
    blocks = planes.reshape(rows, BLOCK, columns, BLOCK, 3).transpose(4, 0, 2, 1, 3)
    spectra = np.abs(np.ascontiguousarray(blocks, np.float32).reshape(3, -1, BLOCK**2) @ _DCT)
    energies = np.hstack([spectra[0] @ _BANDS, spectra[1:, :, _CHROMA_BAND].mean(axis=2).T])
    chroma = spectra[1:, :, 0].T - 128
    saturation = np.hypot(chroma[:, :1], chroma[:, 1:]) + 1e-6
    chroma *= ((saturation / 8 + 0.3) ** 0.6 - 0.3**0.6) / 0.6 / saturation
    terms = np.hstack([np.log(energies + 0.3), spectra[0, :, :1] / 36, chroma])
    return terms.reshape(rows, columns, TERMS)


def summary(image: np.ndarray, terms: np.ndarray) -> np.ndarray:
    """SUMMARY bytes: square roots of histograms. The first TEXTURE_SUMMARY rest on luma alone."""
    terms = terms.reshape(-1, TERMS)
    halved = block_terms(cv2.pyrDown(image)).reshape(-1, TERMS)
    fine, coarse = (each[:, :TEXTURE_TERMS] @ _TRAITS for each in (terms, halved))
    tint = terms[:, TEXTURE_TERMS : TEXTURE_TERMS + 2].sum(axis=1)
    histograms = (
        _histogram(fine[:, :3], _GRAIN),
        _histogram(fine[:, [0, 3]], _SLANT),
        _histogram(coarse[:, :3], _GRAIN),
        _histogram(coarse[:, [0, 3]], _SLANT),
        _histogram(np.stack([fine[:, 0], tint], axis=1), _ROUGH_COLOUR),
        _histogram(terms[:, -3:], _COLOUR),
    )
    return as_summary(np.sqrt(np.concatenate(histograms)))


def _histogram(values: np.ndarray, axes: tuple[tuple[float, float, int], ...]) -> np.ndarray:
    """Each value is shared between the bins on either side of it."""
    shares = []
    for column, (low, high, bins) in zip(values.T, axes, strict=True):
        place = ((column - low) * ((bins - 1) / (high - low))).clip(0, bins - 1)
        shares.append(np.maximum(1 - np.abs(place - np.arange(bins, dtype=np.float32)[:, None]), 0))
    first = shares[0] if len(axes) == 2 else (shares[0][:, None] * shares[1])
    return (first.reshape(-1, len(values)) @ shares[-1].T).ravel() / len(values)


def cluster(terms: np.ndarray, count: int) -> Clusters:
    """k-means from far-apart seeds, so that a small patch of its own colour keeps a centre.

    OpenCV's takes four times as long, draws its seeds at random, and fits rare blocks worse.
    """
    columns = np.ascontiguousarray(terms.reshape(-1, terms.shape[-1]).T, np.float32)
    centres, labels = _k_means(columns, count)
    stored = (centres * UNIT + 110.5).clip(0, 255).astype(np.uint8)
    return Clusters(stored, labels.astype(np.uint8).reshape(terms.shape[:-1]))


@kernel
def _k_means(columns: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    terms, blocks = columns.shape
    centres, labels = np.zeros((count, terms), np.float32), np.zeros(blocks, np.int32)
    least, squares = np.empty(blocks, np.float32), np.empty(blocks, np.float32)
    for sweep in range(4):
        least[:] = np.inf
        for c in range(count):
            farthest = 0
            for i in range(blocks if sweep == 0 else 0):  # numba's own `argmax` would load SciPy
                farthest = i if least[i] > least[farthest] else farthest
            squares[:] = 0
            for k in range(terms):
                if sweep == 0:
                    centres[c, k] = columns[k, farthest]
                centre = centres[c, k]
                for i in range(blocks):
                    squares[i] += (columns[k, i] - centre) * (columns[k, i] - centre)
            for i in range(blocks):
                labels[i] = c if squares[i] < least[i] else labels[i]
                least[i] = min(least[i], squares[i])
        members = np.zeros(count, np.float32)
        for i in range(blocks):
            c = labels[i]
            members[c] += 1
            for k in range(terms):
                centres[c, k] += (columns[k, i] - centres[c, k]) / members[c]
    return centres, labels
