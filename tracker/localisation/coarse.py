"""The coarse search: every position, angle and size, with parts that shift a little each."""

import cmath
import math
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

import cv2
import numpy as np

from tracker.jit import kernel
from tracker.localisation.pattern import PART, SIZE, Candidate, Pattern
from tracker.localisation.pyramid import DIRECTIONS, FULL, STEPS, STRIDE, EdgePyramid, Level
from tracker.localisation.settings import Search
from tracker.shapes import Box, Pose

_TURN = 13.5  # degrees between the angles tried, at most
_SECTOR = 5  # this many neighbouring angles compete for a place; farther ones may share it
# Stretches and shears that are tried at each angle, the largest last.
_STRETCHES = (
    0j,
    0.15,
    -0.15,
    0.08 + 0.13j,
    0.08 - 0.13j,
    -0.08 + 0.13j,
    -0.08 - 0.13j,
    0.29,
    -0.29,
)
_STRETCH_COST = 0.3  # times the stretch squared
_SHIFT_COST = 6  # of a part's 8 * FULL, for a shift of one cell
_INSET = 0.1  # of its width or height: how far inside the picture an object's centre must be
_WORTHWHILE = 0.5  # of the best score at a level: weaker places are not listed
_MOST_PEAKS = 1000  # at one level and sector, in one tile
_SAME = 0.14  # poses that differ by less than this share of the size lead to the same fit
_OUTSIDE = 8  # the response there: about what clutter gives
_LARGER = 0.05  # small likenesses arise by chance more often: this much is added per log of size
_OWN_SIZE = 0.07  # an example from a photo most often recurs at its own size, so that goes first
_SMALL = 0.1  # of the picture's size: smaller objects lose no more than this one


def propose(pattern: Pattern, pyramid: EdgePyramid, search: Search, count: int) -> list[Candidate]:
    """The best `count` places for `pattern` within the search's angles, scales and region."""
    return list(islice(candidates(pattern, pyramid, search), count))


def candidates(pattern: Pattern, pyramid: EdgePyramid, search: Search) -> Iterator[Candidate]:
    """Every place that beats its neighbours, best first."""
    low, high = search.scale_range(pattern.size, pyramid.size)
    if (model := pattern.model_for(search)) is not None and not model.needs_edges:
        yield from model.propose(pyramid, search, (low, high))
        return
    indices = range(level_for(pattern, low), level_for(pattern, high) + 1 if low <= high else -99)
    tables = [np.empty((0, 4), np.complex128)]
    for index in indices:
        scale = min(max(SIZE / pattern.size * 2 ** (index / STEPS), low), high)
        share = max(scale * pattern.size / math.sqrt(math.prod(pyramid.size)), _SMALL)
        for tile in pyramid.tiles(index, search.region_in(pyramid.size)):
            level = pyramid.level(index, surroundings(pattern, scale, tile))
            for table in _scan(pattern, level, scale, tile, search):
                table[:, 0] += _LARGER * math.log(share)
                tables.append(table)
    table = np.concatenate(tables)
    priority = table[:, 0].real
    if pattern.shading is not None:
        priority = priority + _OWN_SIZE * (np.abs(np.log(np.abs(table[:, 1]))) < 0.1)
    table = table[np.argsort(-priority, kind="stable")]
    kept = row = 0
    while (row := _next_distinct(table, kept, row, pattern.size)) < len(table):
        table[kept] = table[row]
        score, turn, centre, stretch = table[row].tolist()
        yield Candidate(score.real, Pose(turn, centre - turn * pattern.centre), stretch)
        kept, row = kept + 1, row + 1


def level_for(pattern: Pattern, scale: float) -> int:
    """The level at which an object of this scale is about `SIZE` pixels across."""
    return round(STEPS * math.log2(scale * pattern.size / SIZE))


def surroundings(pattern: Pattern, scale: float, centres: Box) -> Box:
    """All that an object of this scale may cover, with its centre in `centres`."""
    reach = scale * (0.65 * math.hypot(*pattern.curves.box[2:]) + 0.25 * pattern.size)
    x, y, w, h = centres
    return x - reach, y - reach, w + 2 * reach, h + 2 * reach


def spread(low: float, high: float, step: float) -> np.ndarray:
    """The middles of an odd number of equal parts of a range, none wider than `step`."""
    parts = math.ceil((high - low) / step) | 1
    return low + (np.arange(parts) + 0.5) * (high - low) / parts


def _scan(
    pattern: Pattern, level: Level, scale: float, region: Box, search: Search
) -> Iterator[np.ndarray]:
    """For each sector of angles, complex rows of score, turn, centre and stretch."""
    points, normals = pattern.parts
    per_pixel = level.pose.scale / STRIDE
    cells = points * (scale * per_pixel)
    _, height, width = level.responses.shape
    stretches = np.array(_STRETCHES if search.stiffness < 1 and pattern.basis is None else [0j])
    corner = level.pose.at(complex(*region[:2])) / STRIDE
    far = corner + complex(*region[2:]) * per_pixel
    for sector in _sectors(*search.angles):
        turned = cells.ravel() * cmath.rect(1, sector[len(sector) // 2])
        inset_x, inset_y = int(np.ptp(turned.real) * _INSET), int(np.ptp(turned.imag) * _INSET)
        left, right = max(inset_x, int(corner.real)), min(width - inset_x, math.ceil(far.real))
        top, bottom = max(inset_y, int(corner.imag)), min(height - inset_y, math.ceil(far.imag))
        if left >= right or top >= bottom:
            continue
        window = left, top, right - left, bottom - top
        scores, choices = _score_places(level.responses, window, cells, normals, sector, stretches)
        down, across = _peaks(scores[:, : right - left])
        angle, stretch = np.divmod(choices[down, across], len(stretches))
        table = np.empty((len(down), 4), np.complex128)
        table[:, 0] = scores[down, across] / (FULL * points.size)
        table[:, 1] = scale * np.exp(1j * sector[angle])
        table[:, 2] = (across + 1j * down + complex(left + 0.5, top + 0.5)) / per_pixel
        table[:, 2] += level.pose.inverse().shift
        table[:, 3] = stretches[stretch]
        yield table


@lru_cache(maxsize=8)
def _sectors(low: float, high: float) -> list[np.ndarray]:
    """Runs of evenly spread angles, in radians."""
    angles = np.radians(spread(low, high, _TURN))
    return np.array_split(angles, math.ceil(len(angles) / _SECTOR))


def _peaks(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rows and columns of the best cells among those that none within two beats."""
    best = cv2.dilate(scores, np.ones((5, 5), np.uint8))
    floor = max(int(int(best.max()) * _WORTHWHILE), 1)
    places = np.flatnonzero((scores == best) & (scores >= floor))
    if len(places) > _MOST_PEAKS:
        places = places[np.argpartition(best.ravel()[places], -_MOST_PEAKS)[-_MOST_PEAKS:]]
    return np.divmod(places, scores.shape[1])


@kernel
def _score_places(
    responses: np.ndarray,
    window: tuple[int, int, int, int],
    cells: np.ndarray,
    normals: np.ndarray,
    angles: np.ndarray,
    stretches: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """For each cell of `window`, the best score over angles and stretches, and which gave it.

    Maps are flat, so that a shift in x and y is one offset; their rows end in spare cells.
    """
    reach, shift = 0, 0
    for cell in cells.ravel():
        reach = max(reach, int(abs(cell)) + 2)
        shift = max(shift, int(abs(cell) * abs(stretches[-1])) + 3)
    flat, rows, pitch = _padded(responses, window, reach + shift)
    length, slack = window[3] * pitch, shift * (pitch + 1)
    origin = (reach + shift + 1) * pitch + reach + shift - slack
    part, spare = np.zeros(length + 2 * slack, np.uint8), np.zeros(length + 2 * slack, np.uint8)
    totals = np.empty((len(stretches), length), np.uint16)
    scores, choices = np.zeros(length, np.uint16), np.zeros(length, np.uint8)
    reads = np.empty(PART, np.int64)
    for a in range(len(angles)):
        turn = complex(np.cos(angles[a]), np.sin(angles[a]))
        totals.fill(0)
        for p in range(len(cells)):
            middle = 0j
            for j in range(PART):
                cell = cells[p, j] * turn
                way = round((normals[p, j] + angles[a]) * DIRECTIONS / np.pi) % DIRECTIONS
                reads[j] = (way * rows + round(cell.imag)) * pitch + round(cell.real) + origin
                middle += cells[p, j] * (1 / PART)
            _add_points(flat, reads, part)
            _let_shift(part, spare, 1)
            _let_shift(spare, part, pitch)
            for s in range(len(stretches)):
                move = middle.conjugate() * stretches[s] * turn
                _add(part[slack + round(move.imag) * pitch + round(move.real) :], totals[s])
        for s in range(len(stretches)):
            cost = int(_STRETCH_COST * abs(stretches[s]) ** 2 * FULL * cells.size)
            _keep_better(
                totals[s], np.uint16(cost), np.uint8(a * len(stretches) + s), scores, choices
            )
    return scores.reshape(-1, pitch), choices.reshape(-1, pitch)


@kernel
def _padded(
    responses: np.ndarray, window: tuple[int, int, int, int], margin: int
) -> tuple[np.ndarray, int, int]:
    """The responses within `margin` of `window`, flat, with their rows and columns."""
    left, top = window[0] - margin, window[1] - margin - 1
    pitch, rows = window[2] + 2 * margin, window[3] + 2 * margin + 3
    flat = np.full(DIRECTIONS * rows * pitch, _OUTSIDE, np.uint8)
    first, last = max(left, 0), min(left + pitch, responses.shape[2])
    for k in range(DIRECTIONS):
        for y in range(max(top, 0), min(top + rows, responses.shape[1])):
            row, out = responses[k, y, first:], flat[(k * rows + y - top) * pitch + first - left :]
            for x in range(last - first):
                out[x] = row[x]
    return flat, rows, pitch


@kernel
def _add(part: np.ndarray, total: np.ndarray) -> None:
    for i in range(min(len(part), len(total))):
        total[i] += part[i]


@kernel
def _keep_better(
    total: np.ndarray, cost: np.uint16, choice: np.uint8, scores: np.ndarray, choices: np.ndarray
) -> None:
    for i in range(len(total)):
        score, best, chosen = np.uint16(max(total[i], cost) - cost), scores[i], choices[i]
        choices[i] = np.uint8(chosen + np.uint8(score > best) * np.uint8(choice - chosen))
        scores[i] = max(score, best)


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
def _next_distinct(table: np.ndarray, kept: int, start: int, size: float) -> int:
    """The first row from `start` on whose pose is unlike that of each of the first `kept`."""
    for i in range(start, len(table)):
        for j in range(kept):
            turn, centre = table[i, 1] - table[j, 1], table[i, 2] - table[j, 2]
            if abs(centre) / size + 0.5 * abs(turn) < _SAME * abs(table[j, 1]):
                break
        else:
            return i
    return len(table)
