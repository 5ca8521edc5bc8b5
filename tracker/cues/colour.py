"""Colour histograms of the object and its surroundings: overall, and place by place."""

from typing import NamedTuple

import numpy as np

from tracker.imaging.pixels import F32, colour_bin, log_ratio
from tracker.imaging.window import Window
from tracker.jit import inline, kernel

GRID = 8
"""Cells each way of the grid that is laid over the object."""
# Bins of luma and of each chroma. Light changes luma far more, so its bins are wider.
_LUMAS, _CHROMAS = 12, 32
_CELL_LUMAS, _CELL_CHROMAS = 10, 14
_BINS = _LUMAS * _CHROMAS**2
_FIRST, _RECENT = 0, 2  # where each pair of object and background masses stands in a bin


class ColourSettings(NamedTuple):
    overall: float = 1.05
    """The weight of the overall histograms' log ratio; likewise `local`."""
    local: float = 1.35
    first_object: float = 0.7
    """The first frame's share in the object's overall histograms; likewise the next two."""
    first_background: float = 0.05
    first_local: float = 0.7
    object_rate: float = 0.05
    """How fast the object's recent overall histograms follow; likewise the next two."""
    background_rate: float = 0.25
    local_rate: float = 0.05
    overall_floor: float = 2.4
    """Added to both sides of a ratio, so that rare colours say little."""
    local_floor: float = 0.3
    inner_rim: float = 1.5
    """Pixels nearer the outline than this count less."""
    outer_rim: float = 1.5


class ColourCue(NamedTuple):
    odds: np.ndarray
    """The histograms' weighted log ratios."""
    shape: np.ndarray
    conviction: float
    """From 0 to 1: how far colour is disbelieved outside the remembered `shape`."""

    def log_odds(self, window: Window) -> np.ndarray:
        return (
            _doubted(self.odds, self.shape, F32(self.conviction)) if self.conviction else self.odds
        )


class ColourHistograms:
    """Each bin holds four masses: object and background, as first seen and as seen lately.

    Recent masses fade by a common factor that is applied on reading, so that learning touches only
    the bins of the colours in view. `distance` is positive on the object, and `to_grid` is the
    affine map from pixels to the grid.
    """

    def __init__(
        self,
        pixels: np.ndarray,
        distance: np.ndarray,
        to_grid: np.ndarray,
        settings: ColourSettings,
        grey: bool = False,
    ) -> None:
        self._settings, self._grey = settings, grey
        self._overall = np.zeros((_BINS, 4), F32)
        self._local = np.zeros((_CELL_LUMAS * _CELL_CHROMAS**2 * GRID * GRID, 4), F32)
        self._fade = (1.0, 1.0, 1.0)
        self._turn = 0
        for slot in (_FIRST, _RECENT):
            self._add(pixels, distance, to_grid, self._fade, slot, range(len(pixels)))

    def learn(self, pixels: np.ndarray, distance: np.ndarray, to_grid: np.ndarray) -> None:
        """Blend a window into the recent histograms, from every third row in turn."""
        s = self._settings
        a, b, c = self._fade
        if min(self._fade) < 1e-12:
            self._overall[:, _RECENT:] *= (a, b)
            self._local[:, _RECENT:] *= c
            for table in (self._overall, self._local):
                table[table < 1e-12] = 0  # denormal numbers are slow
            a = b = c = 1.0
        a, b, c = a * (1 - s.object_rate), b * (1 - s.background_rate), c * (1 - s.local_rate)
        self._fade, self._turn = (a, b, c), (self._turn + 1) % 3
        gains = (s.object_rate / a, s.background_rate / b, s.local_rate / c)
        self._add(pixels, distance, to_grid, gains, _RECENT, range(self._turn, len(pixels), 3))

    def evidence(self, pixels: np.ndarray, to_grid: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The weighted sum of the two log ratios, and the overall one alone."""
        return _evidence(pixels, to_grid, self._overall, self._local, self._fade, self._settings)

    def likeness(self, pixels: np.ndarray) -> np.ndarray:
        """The chance, from 0 to 1, that a pixel of this colour is the object's."""
        table = self._overall
        if self._grey:  # a wide view has no texture in its third byte
            table = table.reshape(_CHROMAS, -1, 4).sum(axis=0)
        return _likeness(pixels, table, self._fade, self._settings)

    def _add(
        self,
        pixels: np.ndarray,
        distance: np.ndarray,
        to_grid: np.ndarray,
        gains: tuple[float, float, float],
        slot: int,
        rows: range,
    ) -> None:
        tables = self._overall, self._local
        _learn(
            pixels, distance, to_grid, *tables, gains, slot, rows.start, rows.step, self._settings
        )


@inline
def _blend(fade: tuple[float, float, float], s: ColourSettings) -> tuple[np.float32, ...]:
    a, b = s.first_object, s.first_background
    return F32(a), F32(b), F32((1 - a) * fade[0]), F32((1 - b) * fade[1])


@inline
def _masses(table: np.ndarray, at: int, blend: tuple[np.float32, ...]) -> tuple[np.float32, ...]:
    ours = blend[0] * table[at, 0] + blend[2] * table[at, 2]
    return ours, blend[1] * table[at, 1] + blend[3] * table[at, 3]


@kernel
def _bins(row: np.ndarray, y: int, to_grid: np.ndarray, bins: np.ndarray) -> None:
    """One row's local and overall bins.

    Neighbouring pixels take different ones of the four cells round them, in the shares of a
    bilinear blend, at a quarter of its cost.
    """
    a, b = F32(to_grid[0, 0]), F32(to_grid[1, 0])
    u0 = F32(to_grid[0, 1] * (y + 0.5) + to_grid[0, 2] + a / 2 - 0.5)
    v0 = F32(to_grid[1, 1] * (y + 0.5) + to_grid[1, 2] + b / 2 - 0.5)
    for x in range(len(row)):
        across = F32(np.int32((3 * x + 5 * y) & 7)) * F32(1 / 8) + F32(1 / 16)
        down = F32(np.int32((5 * x + 2 * y) & 7)) * F32(1 / 8) + F32(1 / 16)
        i = np.int32(min(max(F32(0), u0 + a * F32(np.int32(x)) + across), F32(GRID - 1)))
        j = np.int32(min(max(F32(0), v0 + b * F32(np.int32(x)) + down), F32(GRID - 1)))
        bins[0, x] = (colour_bin(row[x], _CELL_LUMAS, _CELL_CHROMAS) * GRID + j) * GRID + i
    for x in range(len(row)):
        bins[1, x] = colour_bin(row[x], _LUMAS, _CHROMAS)


@kernel
def _learn(
    pixels: np.ndarray,
    distance: np.ndarray,
    to_grid: np.ndarray,
    overall: np.ndarray,
    local: np.ndarray,
    gains: tuple[float, float, float],
    slot: int,
    first_row: int,
    row_step: int,
    s: ColourSettings,
) -> None:
    height, width = pixels.shape
    bins = np.empty((2, width), np.uint32)
    inward, outward = F32(1 / s.inner_rim), F32(-1 / s.outer_rim)
    inside = outside = F32(1e-3)
    for y in range(first_row, height, row_step):
        for x in range(width):
            inside += min(max(distance[y, x] * inward, F32(0)), F32(1))
            outside += min(max(distance[y, x] * outward, F32(0)), F32(1))
    inside, outside, each = (
        F32(gains[0]) / inside,
        F32(gains[1]) / outside,
        F32(gains[2] * row_step),
    )
    for y in range(first_row, height, row_step):
        _bins(pixels[y], y, to_grid, bins)
        for x in range(width):
            out = distance[y, x] < 0
            weight = min(distance[y, x] * (outward if out else inward), F32(1))
            at, share = np.uint32(slot + out), weight * (outside if out else inside)
            overall[bins[1, x], at] += share
            local[bins[0, x], at] += weight * each


@kernel
def _evidence(
    pixels: np.ndarray,
    to_grid: np.ndarray,
    overall: np.ndarray,
    local: np.ndarray,
    fade: tuple[float, float, float],
    s: ColourSettings,
) -> tuple[np.ndarray, np.ndarray]:
    height, width = pixels.shape
    total, plain = np.empty((height, width), F32), np.empty((height, width), F32)
    bins = np.empty((2, width), np.uint32)
    found = np.empty((4, width), F32)
    blend, floor = _blend(fade, s), F32(s.overall_floor / _BINS)
    first, recent = F32(s.first_local), F32((1 - s.first_local) * fade[2])
    for y in range(height):
        _bins(pixels[y], y, to_grid, bins)
        for x in range(width):
            found[0, x], found[1, x] = _masses(local, bins[0, x], (first, first, recent, recent))
            found[2, x], found[3, x] = _masses(overall, bins[1, x], blend)
        for x in range(width):
            plain[y, x] = log_ratio(found[2, x] + floor, found[3, x] + floor)
        for x in range(width):
            ours, theirs = found[0, x] + F32(s.local_floor), found[1, x] + F32(s.local_floor)
            total[y, x] = F32(s.overall) * plain[y, x] + F32(s.local) * log_ratio(ours, theirs)
    return total, plain


@kernel
def _likeness(
    pixels: np.ndarray, overall: np.ndarray, fade: tuple[float, float, float], s: ColourSettings
) -> np.ndarray:
    chances, bins = np.empty(pixels.shape, F32), np.empty(pixels.shape[1], np.uint32)
    blend, floor = _blend(fade, s), F32(s.overall_floor / len(overall))
    for y in range(pixels.shape[0]):
        for x in range(len(bins)):
            bins[x] = colour_bin(pixels[y, x], _LUMAS, _CHROMAS)
        for x in range(len(bins)):
            ours, theirs = _masses(overall, bins[x], blend)
            chances[y, x] = ours / (ours + theirs + floor)
    return chances


@kernel
def _doubted(odds: np.ndarray, shape: np.ndarray, conviction: np.float32) -> np.ndarray:
    out = np.empty(odds.shape, F32)
    for y in range(len(out)):
        for x in range(odds.shape[1]):
            doubt = conviction * min(max(F32(-2) * shape[y, x], F32(0)), F32(1))
            out[y, x] = odds[y, x] - doubt * max(odds[y, x], F32(0))
    return out
