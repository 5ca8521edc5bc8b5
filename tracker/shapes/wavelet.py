"""Cubic B-spline wavelets along each piece, from coarse to fine (Zhong 1997, 4.2.3)."""

import numpy as np

from tracker.shapes.basis import Basis
from tracker.shapes.curves import Curves

_COARSEST = 4  # spans on the longest piece at the first level
_DECAY = 0.5  # each level's displacements are expected to be this share of the last one's
# The Chui-Wang wavelet as a sum of B-splines of half its spacing.
_TWO_SCALE = np.array([1, -124, 1677, -7904, 18482, -24264, 18482, -7904, 1677, -124, 1]) / 10800


def wavelet_basis(curves: Curves, levels: int) -> Basis:
    """B-splines for the broad shape of each piece, then up to `levels` of wavelets for detail.

    A piece half as long as the longest starts one level finer. Each coefficient has precision 1.
    """
    counts = np.diff(curves.starts)
    fields = []
    for first, count, closed in zip(curves.starts, counts, curves.closed, strict=False):
        skipped = min(round(np.log2(counts.max() / count)), levels)
        along = np.arange(count) / (count if closed else 2 * max(count - 1, 1))
        shapes = _periodic_functions(along, _COARSEST * (1 if closed else 2), levels - skipped)
        shapes = shapes[np.abs(shapes).max(axis=1) > 0.1 * _DECAY**levels]
        field = np.zeros((len(shapes), len(curves.points)))
        field[:, first : first + count] = shapes * _DECAY**skipped
        fields.append(field)
    scalars = np.concatenate(fields)
    modes = np.einsum("cn,ab->canb", scalars, np.eye(2)).reshape(-1, len(curves.points), 2)
    return Basis.dense(modes, np.ones(len(modes)))


def _periodic_functions(along: np.ndarray, spans: int, levels: int) -> np.ndarray:
    """Rows of functions with period 1, read at `along`; an open piece covers half a period."""
    rows = [_splines(along, spans)]
    for level in range(1, levels + 1):
        fine = _splines(along, spans << level)
        taps = (tap * np.roll(fine, 4 - shift, axis=0) for shift, tap in enumerate(_TWO_SCALE))
        rows.append(np.sum(list(taps), axis=0)[::2] * _DECAY**level)
    return np.concatenate(rows)


def _splines(along: np.ndarray, spans: int) -> np.ndarray:
    away = np.abs((along * spans - np.arange(spans)[:, None] + spans / 2) % spans - spans / 2)
    return (np.maximum(2 - away, 0) ** 3 - 4 * np.maximum(1 - away, 0) ** 3) / 6
