"""The coarse search: every position, angle and size, with parts that shift a little each."""

import math
from dataclasses import dataclass

import numpy as np

from tracker.jit import kernel
from tracker.localisation.pattern import PART, SIZE, Pattern
from tracker.localisation.pyramid import DIRECTIONS, FULL, STEPS, STRIDE, EdgePyramid
from tracker.localisation.settings import Search
from tracker.shapes import Pose

_TURN = 12.0  # degrees between the angles tried, at most
_SECTOR = 4  # this many neighbouring angles compete for a place; farther ones may share it
_STRETCHES = (0.0, -0.14, 0.14, -0.28, 0.28)
_STRETCH_COST = 0.3  # times the stretch squared
_SHIFT_COST = 6  # of a part's 8 * FULL, for a shift of one cell
_OVERHANG = 0.25  # the share of its width or height by which an object may leave the picture
_OUTSIDE = 6  # the response there: about what clutter gives
_LARGER = 0.04  # small likenesses arise by chance more often: this much is added per log of size


@dataclass(frozen=True, slots=True)
class Candidate:
    """A place that is worth a fit."""

    score: float
    """About 0 to 1; comparable between pictures, but not with a `Match`'s score."""
    pose: Pose
    """From the pattern's pixels to the picture's."""
    stretch: float = 0.0
    """The pattern is `1 + stretch` times as wide and `1 - stretch` times as tall."""


def propose(pattern: Pattern, pyramid: EdgePyramid, search: Search, count: int) -> list[Candidate]:
    """The best `count` places for `pattern` within the search's angles, scales and region."""
    low, high = search.angles
    steps = math.ceil((high - low) / _TURN)
    angles = np.radians(low + (np.arange(max(steps, 1)) + 0.5) * (high - low) / max(steps, 1))
    sectors = np.array_split(angles, math.ceil(len(angles) / _SECTOR))
    stretches = np.array(_STRETCHES if search.stiffness < 1 and pattern.basis is None else [0.0])
    points, normals = pattern.parts
    scales = search.scale_range(pattern, pyramid.size)
    rows = []
    for index in level_indices(pattern, scales):
        level = pyramid.level(index)
        zoom = level.pose.scale
        scale = min(max(SIZE / (pattern.size * zoom), scales[0]), scales[1])
        cells = points * (scale * zoom / STRIDE)
        margin = math.ceil(np.abs(cells).max() * (1 + stretches.max())) + 3
        padded = _pad(level.responses, margin)
        bonus = _LARGER * math.log(scale * pattern.size / math.sqrt(math.prod(pyramid.size)))
        for sector in sectors:
            scores, choices = _score_places(padded, margin, cells, normals, sector, stretches)
            peaks = _peaks(
                scores,
                choices,
                padded.shape[2],
                _bounds(cells, sector, level.responses.shape, search, zoom),
            )
            peaks = peaks[np.argsort(-peaks[:, 0], kind="stable")[:count]]
            turns = scale * np.exp(1j * sector[peaks[:, 3] // len(stretches)])
            centres = (peaks[:, 1] + 0.5 + 1j * (peaks[:, 2] + 0.5)) * (STRIDE / zoom)
            merits = peaks[:, 0] / (FULL * points.size) + bonus
            rows.append(np.c_[merits, turns, centres, stretches[peaks[:, 3] % len(stretches)]])
    table = np.concatenate(rows)
    table = table[np.argsort(-table[:, 0].real, kind="stable")]
    return [
        Candidate(merit.real, Pose(turn, centre - turn * pattern.centre), stretch.real)
        for merit, turn, centre, stretch in table[_distinct(table, pattern.size, count)].tolist()
    ]


def level_indices(pattern: Pattern, scales: tuple[float, float]) -> range:
    """The levels at which objects of these scales are about `SIZE` pixels across."""
    first, last = (round(STEPS * math.log2(scale * pattern.size / SIZE)) for scale in scales)
    return range(first, last + 1)


def _bounds(
    cells: np.ndarray, sector: np.ndarray, shape: tuple[int, ...], search: Search, zoom: float
) -> tuple[int, int, int, int]:
    """The cells where the object's centre may lie: left, top, right, bottom."""
    turned = cells * np.exp(1j * sector.mean())
    inset_x = int(np.ptp(turned.real) * (0.5 - _OVERHANG) * 0.8)
    inset_y = int(np.ptp(turned.imag) * (0.5 - _OVERHANG) * 0.8)
    left, top, right, bottom = inset_x, inset_y, shape[2] - inset_x, shape[1] - inset_y
    if search.region is not None:
        x, y, w, h = (value * zoom / STRIDE for value in search.region)
        left, top = max(left, int(x)), max(top, int(y))
        right, bottom = min(right, math.ceil(x + w)), min(bottom, math.ceil(y + h))
    return left, top, right, bottom


def _pad(responses: np.ndarray, margin: int) -> np.ndarray:
    """Rows follow each other in memory, so one margin serves as both the left and the right."""
    _, height, width = responses.shape
    padded = np.full((DIRECTIONS, height + 4 * margin + 2, width + margin), _OUTSIDE, np.uint8)
    padded[:, 2 * margin + 1 : 2 * margin + 1 + height, :width] = responses
    return padded


@kernel
def _score_places(
    padded: np.ndarray,
    margin: int,
    cells: np.ndarray,
    normals: np.ndarray,
    angles: np.ndarray,
    stretches: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """For each cell, the best score over angles and stretches, and which of them gave it."""
    rows, pitch = padded.shape[1:]
    flat = padded.reshape(-1)
    length = (rows - 4 * margin - 2) * pitch
    slack = (margin // 3 + 4) * (pitch + 1)  # room for a part to shift and stretch
    origin = (2 * margin + 1) * pitch - slack
    part, spare = np.zeros(length + 2 * slack, np.uint8), np.zeros(length + 2 * slack, np.uint8)
    totals = np.empty((len(stretches), length), np.uint16)
    scores, choices = np.zeros(length, np.uint16), np.zeros(length, np.uint8)
    reads = np.empty(PART, np.int64)
    for a in range(len(angles)):
        turn = complex(np.cos(angles[a]), np.sin(angles[a]))
        totals[:] = 0
        for p in range(len(cells)):
            middle = 0j
            for j in range(PART):
                cell = cells[p, j] * turn
                way = round((normals[p, j] + angles[a]) * DIRECTIONS / np.pi) % DIRECTIONS
                reads[j] = (way * rows + round(cell.imag)) * pitch + round(cell.real) + origin
                middle += cells[p, j] / PART
            _add_points(flat, reads, part)
            _let_shift(part, spare, 1)
            _let_shift(spare, part, pitch)
            for s in range(len(stretches)):
                move = middle.conjugate() * stretches[s] * turn
                moved, total = (
                    part[slack + round(move.imag) * pitch + round(move.real) :],
                    totals[s],
                )
                for i in range(length):
                    total[i] += moved[i]
        for s in range(len(stretches)):
            cost = np.int32(_STRETCH_COST * stretches[s] ** 2 * FULL * cells.size)
            total, choice = totals[s], np.uint8(a * len(stretches) + s)
            for i in range(length):
                score = np.int32(total[i]) - cost
                choices[i] = choice if score > scores[i] else choices[i]
                scores[i] = max(score, np.int32(scores[i]))
    return scores, choices


@kernel
def _add_points(flat: np.ndarray, reads: np.ndarray, part: np.ndarray) -> None:
    for j in range(PART):
        reads[j] = min(max(reads[j], 0), len(flat) - len(part))
    a, b, c, d = flat[reads[0] :], flat[reads[1] :], flat[reads[2] :], flat[reads[3] :]
    e, f, g, h = flat[reads[4] :], flat[reads[5] :], flat[reads[6] :], flat[reads[7] :]
    for i in range(len(part)):
        part[i] = a[i] + b[i] + c[i] + d[i] + e[i] + f[i] + g[i] + h[i]


@kernel
def _let_shift(scores: np.ndarray, out: np.ndarray, step: int) -> None:
    """Each cell takes the best of itself and its neighbours `step` away, less a cost."""
    before, here, after, middle = scores, scores[step:], scores[2 * step :], out[step:]
    cost = np.uint8(_SHIFT_COST)
    for i in range(len(after)):
        middle[i] = max(here[i], np.uint8(max(max(before[i], after[i]), cost) - cost))


@kernel
def _peaks(
    scores: np.ndarray, choices: np.ndarray, pitch: int, bounds: tuple[int, int, int, int]
) -> np.ndarray:
    """Rows of score, x, y and choice for the cells that beat all others within two."""
    left, top, right, bottom = bounds
    peaks = np.empty((len(scores) // 4 + pitch, 4), np.int64)
    count = 0
    for y in range(top, bottom):
        for x in range(left, right):
            score = scores[y * pitch + x]
            if x + 1 < right and scores[y * pitch + x + 1] >= score:
                continue
            best = score > 0
            for row in range(max(y - 2, top), min(y + 3, bottom)):
                for column in range(max(x - 2, left), min(x + 3, right)):
                    other = scores[row * pitch + column]
                    if other > score or (other == score and (row - y) * pitch + column > x):
                        best = False
                if not best:
                    break
            if best and count < len(peaks):
                peaks[count, 0], peaks[count, 1], peaks[count, 2] = score, x, y
                peaks[count, 3] = choices[y * pitch + x]
                count += 1
    return peaks[:count]


@kernel
def _distinct(table: np.ndarray, size: float, count: int) -> np.ndarray:
    """The first `count` rows whose pose is unlike that of every row kept before."""
    kept = np.empty(count, np.int64)
    found = 0
    for i in range(len(table)):
        if found == count:
            break
        new = True
        for j in kept[:found]:
            turn, centre = table[i, 1] - table[j, 1], table[i, 2] - table[j, 2]
            if abs(centre) / size + 0.5 * abs(turn) < 0.14 * abs(table[j, 1]):
                new = False
                break
        if new:
            kept[found] = i
            found += 1
    return kept[:found]
