"""A photo's edges at seven sizes in one small map, so that one scan looks for a sketch in all."""

import math
from functools import lru_cache

import numpy as np

from tracker.localisation import EdgePyramid, Pattern, Search
from tracker.localisation.coarse import GROWTH, angles_of, size_bonus
from tracker.localisation.pattern import SIZE
from tracker.localisation.probe import probe_of
from tracker.localisation.pyramid import DIRECTIONS, STRIDE
from tracker.localisation.scan import SCORE, X, Y, climb, find_peaks
from tracker.retrieval.store import Row
from tracker.shapes import Size

_SHARES = 0.245 * 2 ** (np.arange(7) / 3)  # of the photo's size: the objects that each level holds
# Each level's corner, in widths and heights of the first. Levels touch: to a template that reaches
# beyond one, the next is just more clutter.
_CORNERS = np.array([(0, 0), (0, 1), (1, 0), (0.8, 1), (1.3, 1), (1, 0.64), (1.33, 0.64)])
_EXTENT = (1.71, 1.81)
_STEP = 9  # of the responses, which are stored in two bits
_SHIFTS = np.arange(0, 8, 2, dtype=np.uint8)[:, None, None, None]
_INSET = 0.1  # of a level's sides: nearer its border, an object is mostly outside
_CLIMBS = 5  # peaks to a photo


def describe_edges(pyramid: EdgePyramid) -> Row:
    """The packed responses, and the size of the picture that they came from."""
    zooms, corners, owners = _layout(pyramid.size)
    atlas = np.zeros((DIRECTIONS, *owners.shape), np.uint8)
    for zoom, (x, y) in zip(zooms.tolist(), corners.tolist(), strict=True):
        responses = pyramid.view(zoom, (0, 0, *pyramid.size)).responses
        part = atlas[:, y : y + responses.shape[1], x : x + responses.shape[2]]
        part[:] = responses[:, : part.shape[1], : part.shape[2]]
    steps = np.minimum((atlas + _STEP // 2) // _STEP, 3).reshape(4, 2, *owners.shape)
    return np.bitwise_or.reduce(steps << _SHIFTS).ravel(), np.array(pyramid.size)


def likely_places(pattern: Pattern, row: Row, search: Search) -> np.ndarray:
    """Complex rows of score, turn, centre and coefficients, for `coarse.ranked`.

    With the search's `mirror`, they are the places in the photo's mirror image.
    """
    size = tuple(row[1].tolist())
    zooms, corners, owners = _layout(size)
    responses = row[0].reshape(2, *owners.shape) >> _SHIFTS
    responses &= 3
    responses *= _STEP
    responses = responses.reshape(DIRECTIONS, *owners.shape)
    flip, width = search.mirror, owners.shape[1]
    if flip:
        responses = np.ascontiguousarray(responses[-np.arange(DIRECTIONS), :, ::-1])
    probe = probe_of(pattern, search.stiffness)
    peaks = find_peaks(responses, (0, 0, *owners.shape[::-1]), probe, 1.0, angles_of(search))
    x, y = peaks[:, X].astype(int), peaks[:, Y].astype(int)
    levels = owners[y, width - 1 - x if flip else x]
    order = np.argsort(-peaks[:, SCORE] - size_bonus(_SHARES)[levels])
    order = order[levels[order] >= 0]
    if search.region is None:
        order = order[:_CLIMBS]
    levels, scale = levels[order], SIZE / pattern.size
    table = climb(responses, peaks[order], probe, 1.0, (-GROWTH, GROWTH), search.angles)
    cells = width - table[:, 2].conj() if flip else table[:, 2]
    centres = (cells - corners[levels] @ (1, 1j)) * STRIDE / zooms[levels]
    table[:, 1] *= scale / zooms[levels]
    table[:, 2] = size[0] - centres.conj() if flip else centres
    return table


@lru_cache(maxsize=64)
def _layout(size: Size) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each level's zoom and corner; and for each cell its level, or -1 if no centre lies there."""
    zooms = SIZE / (_SHARES * math.sqrt(math.prod(size)))
    sides = np.outer(zooms, size) / STRIDE
    corners = np.ceil(_CORNERS * sides[0]).astype(int)
    owners = np.full(np.ceil(sides[0] * _EXTENT).astype(int)[::-1] + 1, -1, np.int8)
    for level, (corner, side) in enumerate(zip(corners, sides, strict=True)):
        (left, top), (right, bottom) = np.int64(corner + np.outer((_INSET, 1 - _INSET), side))
        owners[top:bottom, left:right] = level
    return zooms, corners, owners
