"""The coarse search: every position, angle and size, with parts that shift and limbs that turn."""

import math
from collections.abc import Iterator
from itertools import islice

import numpy as np

from tracker.localisation.pattern import SIZE, Candidate, Pattern
from tracker.localisation.probe import POSE, probe_of
from tracker.localisation.pyramid import STEPS, STRIDE, EdgePyramid, Level
from tracker.localisation.scan import SCORE, climb, find_peaks
from tracker.localisation.settings import Search
from tracker.shapes import Box, Pose

_TURN = 14.5  # degrees between the angles tried, at most
GROWTH = 0.12
"""A peak may climb this far from its level's scale, towards the next level's."""
_INSET = 0.1  # of its lesser side: how far inside the picture an object's centre must be
_CLIMBS, _CLIMBS_PER_DEGREE = 10, 0.08  # peaks that climb, at a level a hundred cells across
_PROMISING = 0.5  # and all with this score do, so that a crowd is found whole
_MOST_PEAKS = 3000  # at one level, in one tile
_SAME = 0.14  # poses that differ by less than this share of the size lead to the same fit
_LARGER = 0.05  # small likenesses arise by chance more often: this much is added per log of size
_OWN_SIZE = 0.07  # an example from a photo most often recurs at its own size, so that goes first
_SMALL = 0.1  # of the picture's size: smaller objects lose no more than this one


def propose(pattern: Pattern, pyramid: EdgePyramid, search: Search, count: int) -> list[Candidate]:
    """The best `count` places for `pattern` within the search's angles, scales and region."""
    return list(islice(candidates(pattern, pyramid, search), count))


def candidates(pattern: Pattern, pyramid: EdgePyramid, search: Search) -> Iterator[Candidate]:
    """Every place that beats its neighbours, best first."""
    scales = low, high = search.scale_range(pattern.size, pyramid.size)
    if (model := pattern.model_for(search)) is not None and not model.needs_edges:
        yield from model.propose(pyramid, search, scales)
        return
    tables = []
    if low > high:
        return
    for index in range(level_for(pattern, low), level_for(pattern, high) + 1):
        scale = min(max(SIZE / pattern.size * 2 ** (index / STEPS), low), high)
        for tile in pyramid.tiles(index, search.region_in(pyramid.size)):
            level = pyramid.level(index, surroundings(pattern, scale, tile))
            tables.append(_scan(pattern, level, scale, scales, tile, search))
    yield from _ranked(pattern, tables, math.sqrt(math.prod(pyramid.size)))


def _ranked(pattern: Pattern, tables: list[np.ndarray], across: float) -> Iterator[Candidate]:
    """The distinct peaks of all levels, best first."""
    table = np.concatenate(tables)
    scales = np.abs(table[:, 1])
    table[:, 0] += size_bonus(scales * pattern.size / across)
    own_size = (np.abs(np.log(scales)) < 0.1) & (pattern.shading is not None)
    table = table[np.argsort(-table[:, 0].real - _OWN_SIZE * own_size, kind="stable")]
    turns, centres = np.empty((2, len(table)), np.complex128)
    kept = 0
    for row in table:
        turn, centre = row[1:3].tolist()
        apart = np.abs(centres[:kept] - centre) / pattern.size + 0.5 * np.abs(turns[:kept] - turn)
        if (apart >= _SAME * np.abs(turns[:kept])).all():
            turns[kept], centres[kept], kept = turn, centre, kept + 1
            yield candidate_of(pattern, row)


def candidate_of(pattern: Pattern, row: np.ndarray) -> Candidate:
    """From a complex row of score, turn, centre and coefficients."""
    score, turn, centre = row[:3].tolist()
    pose = Pose(turn, centre - turn * pattern.centre)
    return Candidate(score.real, pose, tuple(row[3:].real.tolist()))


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


def angles_of(search: Search) -> tuple[float, ...]:
    """Those that are tried everywhere, in radians."""
    return tuple(np.radians(spread(*search.angles, _TURN)).tolist())


def size_bonus(shares: np.ndarray) -> np.ndarray:
    """What a score gains for an object that is such a share of its picture's size."""
    return _LARGER * np.log(np.maximum(shares, _SMALL))


def _scan(
    pattern: Pattern,
    level: Level,
    scale: float,
    scales: tuple[float, float],
    region: Box,
    search: Search,
) -> np.ndarray:
    """Complex rows of score, turn, centre and coefficients, for the peaks of about this scale."""
    probe, zoom = (
        probe_of(pattern, search.stiffness),
        scale * pattern.size * level.pose.scale / SIZE,
    )
    to_cells, (_, height, width) = Pose(1 / STRIDE + 0j) @ level.pose, level.responses.shape
    inset = int(_INSET * min(pattern.curves.box[2:]) * scale * to_cells.scale)
    corner = to_cells.at(complex(*region[:2]))
    far = corner + complex(*region[2:]) * to_cells.scale
    left, right = max(inset, int(corner.real)), min(width - inset, math.ceil(far.real))
    top, bottom = max(inset, int(corner.imag)), min(height - inset, math.ceil(far.imag))
    if left >= right or top >= bottom:
        return np.empty((0, 3 + len(probe.modes) - POSE), np.complex128)
    peaks = find_peaks(level.responses, (left, top, right, bottom), probe, zoom, angles_of(search))
    hundreds = max(math.sqrt((right - left) * (bottom - top)) / 100, 0.3)
    usual = (_CLIMBS + _CLIMBS_PER_DEGREE * np.ptp(search.angles)) * hundreds * search.effort
    count = max(math.ceil(usual), np.count_nonzero(peaks[:, SCORE] > _PROMISING))
    peaks = peaks[np.argsort(-peaks[:, SCORE], kind="stable")[: min(count, _MOST_PEAKS)]]
    growth = max(scales[0] / scale - 1, -GROWTH), min(scales[1] / scale - 1, GROWTH)
    table, back = (
        climb(level.responses, peaks, probe, zoom, growth, search.angles),
        to_cells.inverse(),
    )
    table[:, 1] *= scale
    table[:, 2] = back.turn * table[:, 2] + back.shift
    return table
