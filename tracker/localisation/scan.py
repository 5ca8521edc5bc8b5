"""The coarse search's inner loops, over one level's response maps.

A probe is first tried at every second cell, in bytes, so that the processor does many places at
once. The best peaks then climb to the pose and the coefficients that suit them best.
"""

from functools import lru_cache
from typing import Any

import cv2
import numpy as np

from tracker.jit import inline, kernel
from tracker.localisation.probe import PART, PARTS, POSE, Probe
from tracker.localisation.pyramid import DIRECTIONS, FULL

SCORE, X, Y, ANGLE, VARIANT = range(5)
"""The columns of a table of peaks. Places are in cells, and angles in radians."""
_SECTOR = 5  # this many neighbouring angles compete for a place; farther ones may share it
_SHIFT_COST = 6  # of a part's PART * FULL, for a shift of one cell
_OUTSIDE = 8  # the response beyond the picture: about what clutter gives
_PERFECT = PARTS * PART * FULL
_WORTHWHILE = 0.6  # of the best score at a level: weaker places are not listed
_ROUNDS = 4  # of trying every step, at most


def find_peaks(
    responses: np.ndarray,
    window: tuple[int, int, int, int],
    probe: Probe,
    zoom: float,
    angles: tuple[float, ...],
) -> np.ndarray:
    """The places in `window` (left, top, right and bottom cells) that beat their neighbours."""
    left, top, right, bottom = window
    width, height = (right - left + 1) // 2, (bottom - top + 1) // 2
    margin, slack, reads, sums = _offsets(probe, zoom, angles, width, height)
    pitch, sectors = width + 2 * margin, -(-len(angles) // _SECTOR)
    phases = np.full((DIRECTIONS, 2, 2, height + 2 * margin + 2, pitch), _OUTSIDE, np.uint8)
    _deal(responses, left - 2 * margin, top - 2 * margin - 2, phases)
    parts = np.zeros((PARTS + 1, height * pitch + 2 * slack), np.uint8)
    costs = np.minimum(probe.variants**2 @ probe.costs * (_PERFECT / 16), 255).astype(np.uint8)
    halves = np.empty((2, height * pitch), np.uint8)
    scores, choices = np.zeros((2, sectors, height * pitch), np.uint8)
    _score_places(phases.ravel(), reads, sums, costs, pitch, parts, halves, scores, choices)
    scores = scores.reshape(sectors * height, pitch)
    scores[:, width:] = 0
    floor = max(int(int(scores.max()) * _WORTHWHILE), 1)
    peaks = np.flatnonzero((scores >= floor) & (scores == cv2.dilate(scores, None)))
    sector, row, column = np.unravel_index(peaks, (sectors, height, pitch))
    angle, variant = np.divmod(choices.ravel()[peaks], len(costs))
    score, angle = (
        scores.ravel()[peaks] * (16 / _PERFECT),
        np.take(angles, sector * _SECTOR + angle),
    )
    return np.column_stack([score, left + 2 * column, top + 2 * row, angle, variant])


def climb(
    responses: np.ndarray,
    peaks: np.ndarray,
    probe: Probe,
    zoom: float,
    growth: tuple[float, float],
    angles: tuple[float, float],
) -> np.ndarray:
    """Complex rows of score, turn, centre in cells, and coefficients, at the top of each peak.

    Each may grow by a share within `growth`, and keeps within `angles`, which are in degrees.
    """
    coefficients = probe.variants[peaks[:, VARIANT].astype(np.int64)]
    bounds = np.empty((len(peaks), 2, len(probe.modes)))
    bounds[:] = -probe.limits, probe.limits
    bounds[..., 2] = growth
    if angles[1] - angles[0] < 360:
        bounds[..., 3] = np.radians(angles) - peaks[:, ANGLE, None]
    coefficients = coefficients.clip(bounds[:, 0], bounds[:, 1])
    moves = coefficients @ probe.modes.reshape(len(probe.modes), -1)
    shapes = (probe.points + moves.reshape(-1, *probe.points.shape)).astype(np.float32)
    steps = probe.steps, _changes(probe), probe.costs
    scores = _climb(responses, peaks, zoom, shapes, *steps, coefficients, bounds)
    x, y, grown, spun = coefficients[:, :POSE].T
    turns = np.exp(1j * peaks[:, ANGLE])
    cells = peaks[:, X] + 1j * peaks[:, Y] + (0.5 + 0.5j) + (x + 1j * y) * turns * zoom
    return np.column_stack([scores, turns * (1 + grown + 1j * spun), cells, coefficients[:, POSE:]])


@lru_cache(maxsize=32)
def _changes(probe: Probe) -> np.ndarray:
    """What each step does to the points; and last, standing still."""
    steps = np.pad(probe.steps, ((0, 1), (0, 0)))
    return np.tensordot(steps, probe.modes, 1).astype(np.float32)


@lru_cache(maxsize=32)
def _offsets(
    probe: Probe, zoom: float, angles: tuple[float, ...], width: int, height: int
) -> tuple[int, int, np.ndarray, np.ndarray]:
    """For so many places: the margin that the maps need, and the slack at each end of a part's
    scores; where each angle reads each point; and where each variant then reads each part."""
    points, moves = (probe.points[0] + 1j * probe.points[1]) * zoom, probe.moves * zoom
    turns = np.array(angles)[:, None]
    cells = np.rint((points * np.exp(1j * turns)).view(np.float64)).astype(np.int64)
    steps = np.rint((moves * np.exp(1j * turns[..., None]) / 2).view(np.float64)).astype(np.int64)
    shift = int(np.abs(steps).max()) + 1
    margin = int(np.abs(cells).max()) // 2 + 2 + shift
    rows, pitch = height + 2 * margin + 2, width + 2 * margin
    slack, x, y = shift * (pitch + 1), cells[:, ::2], cells[:, 1::2]
    ways = np.rint(probe.points[2] + turns * (DIRECTIONS / np.pi)).astype(np.int64) % DIRECTIONS
    planes = ways * 4 + (y & 1) * 2 + (x & 1)
    reads = (planes * rows + (y >> 1) + margin + 1) * pitch + (x >> 1) + margin - slack
    starts = slack + np.arange(PARTS) * (height * pitch + 2 * slack)
    return margin, slack, reads, steps[..., 1::2] * pitch + steps[..., ::2] + starts


@kernel
def _deal(responses: np.ndarray, left: int, top: int, phases: np.ndarray) -> None:
    """Sort the cells from `left, top` on by the parity of their row and column."""
    for k in range(DIRECTIONS):
        for y in range(max(top, 0), min(top + 2 * phases.shape[3], responses.shape[1])):
            for odd in range(2):
                first = max((1 - left - odd) // 2, 0)
                row = responses[k, y, left + odd + 2 * first :]
                out = phases[k, (y - top) & 1, odd, (y - top) >> 1, first:]
                for x in range(min(len(out), (len(row) + 1) // 2)):
                    out[x] = row[2 * x]


@kernel
def _score_places(
    flat: np.ndarray,
    reads: np.ndarray,
    sums: np.ndarray,
    costs: np.ndarray,
    pitch: int,
    parts: np.ndarray,
    halves: np.ndarray,
    scores: np.ndarray,
    choices: np.ndarray,
) -> None:
    """For each sector and place, the best score over angles and variants, and which gave it.

    Maps are flat, so that a shift in x and y is one offset; their rows end in spare cells.
    """
    spare, every = parts[PARTS], parts.ravel()
    one, other = halves[0], halves[1]
    for a in range(len(reads)):
        for p in range(PARTS):
            _add_eight(flat, reads[a, p * PART :], parts[p])
            _let_shift(parts[p], spare, 1, 0)
            _let_shift(spare, parts[p], pitch, 4)  # sixteenths, so that all parts fit a byte
        best, chosen = scores[a // _SECTOR], choices[a // _SECTOR]
        for v in range(len(costs)):
            _add_eight(every, sums[a, v], one)
            _add_eight(every, sums[a, v, 8:], other)
            cost, choice = costs[v], np.uint8(a % _SECTOR * len(costs) + v)
            for i in range(len(best)):
                score, last = np.uint8(max(np.uint8(one[i] + other[i]), cost) - cost), chosen[i]
                chosen[i] = np.uint8(last + np.uint8(score > best[i]) * np.uint8(choice - last))
                best[i] = max(score, best[i])


@kernel
def _add_eight(flat: np.ndarray, reads: np.ndarray, out: np.ndarray) -> None:
    for j in range(8):
        reads[j] = min(max(reads[j], 0), len(flat) - len(out))
    a, b, c, d = flat[reads[0] :], flat[reads[1] :], flat[reads[2] :], flat[reads[3] :]
    e, f, g, h = flat[reads[4] :], flat[reads[5] :], flat[reads[6] :], flat[reads[7] :]
    for i in range(len(out)):
        out[i] = a[i] + b[i] + c[i] + d[i] + e[i] + f[i] + g[i] + h[i]


@inline
def _let_shift(scores: np.ndarray, out: np.ndarray, step: int, bits: int) -> None:
    """Each place takes the best of itself and its neighbours `step` away, less a cost."""
    before, here, after, middle = scores, scores[step:], scores[2 * step :], out[step:]
    cost = np.uint8(3 * _SHIFT_COST)
    for i in range(len(after)):
        middle[i] = max(here[i], np.uint8(max(max(before[i], after[i]), cost) - cost)) >> bits


@kernel
def _climb(
    responses: np.ndarray,
    peaks: np.ndarray,
    zoom: float,
    shapes: np.ndarray,
    steps: np.ndarray,
    changes: np.ndarray,
    costs: np.ndarray,
    coefficients: np.ndarray,
    bounds: np.ndarray,
) -> np.ndarray:
    """Take one step after another for as long as the score rises, and return the scores."""
    scores, reads = np.empty(len(peaks)), np.empty(PARTS * PART, np.int32)
    flat, (_, height, width) = responses.ravel(), responses.shape
    for n in range(len(peaks)):
        shape, own = shapes[n], coefficients[n]
        best, step, idle = -np.inf, len(steps), 0
        for _ in range(_ROUNDS * len(steps)):
            moving, score = step < len(steps), 0.0
            for m in range(len(own)):
                to = own[m] + (steps[step, m] if moving else 0.0)
                score -= costs[m] * to * to if bounds[n, 0, m] <= to <= bounds[n, 1, m] else np.inf
            if score > -np.inf:
                _locate(shape, changes[step], peaks[n], zoom, width, height, reads)
                score += _score(flat, reads, width) / _PERFECT
            if score > best and moving:
                for m in range(len(own)):
                    own[m] += steps[step, m]
                for axis in range(3):
                    for i in range(len(reads)):
                        shape[axis, i] += changes[step, axis, i]
                idle = 0
            elif idle == len(steps):
                break
            else:
                step, idle = step + 1 if step + 1 < len(steps) else 0, idle + 1
            best = max(best, score)
        scores[n] = best
    return scores


@inline
def _locate(
    shape: np.ndarray,
    change: np.ndarray,
    peak: np.ndarray,
    zoom: float,
    width: int,
    height: int,
    reads: np.ndarray,
) -> None:
    """Where the 3×3 cells round each point start, after `change`; or -1 outside."""
    cosine, sine = np.float32(zoom * np.cos(peak[ANGLE])), np.float32(zoom * np.sin(peak[ANGLE]))
    left, top = np.float32(peak[X] - 0.5), np.float32(peak[Y] - 0.5)
    spin = np.float32(peak[ANGLE] * (DIRECTIONS / np.pi) + 8 * DIRECTIONS + 0.5)
    for i in range(len(reads)):
        u, v = shape[0, i] + change[0, i], shape[1, i] + change[1, i]
        x, y = np.int32(left + u * cosine - v * sine), np.int32(top + u * sine + v * cosine)
        way = np.int32(shape[2, i] + change[2, i] + spin) & (DIRECTIONS - 1)
        inside = (x >= 0) & (x < width - 3) & (y >= 0) & (y < height - 2)
        reads[i] = np.int32((way * height + y) * width + x) if inside else np.int32(-1)


@inline
def _score(flat: np.ndarray, reads: np.ndarray, width: int) -> int:
    """The sum of the parts, each at its best shift. A word holds the sums of a row of shifts."""
    total = 0
    for p in range(PARTS):
        above = level = below = outside = 0
        for j in range(p * PART, (p + 1) * PART):
            if reads[j] < 0:
                outside += _OUTSIDE
            else:
                above += _word(flat, np.uint64(reads[j]))
                level += _word(flat, np.uint64(reads[j] + width))
                below += _word(flat, np.uint64(reads[j] + 2 * width))
        total += outside + max(_best(level), max(_best(above), _best(below)) - _SHIFT_COST)
    return total


@inline
def _word(flat: np.ndarray, at: np.uint64) -> Any:
    one, two, three = at + np.uint64(1), at + np.uint64(2), at + np.uint64(3)
    low = np.int64(flat[at]) | np.int64(flat[one]) << 8
    return low | np.int64(flat[two]) << 16 | np.int64(flat[three]) << 24


@inline
def _best(word: int) -> int:
    return max(word >> 8 & 255, max(word & 255, word >> 16 & 255) - _SHIFT_COST)
