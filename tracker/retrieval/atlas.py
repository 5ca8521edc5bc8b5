"""A photo's edges at seven sizes in one small map, so that one scan looks for a sketch in all."""

import math
from functools import lru_cache

import numpy as np

from tracker.localisation import Candidate, EdgePyramid, Pattern, Search
from tracker.localisation.coarse import GROWTH, angles_of, candidate_of, size_bonus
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
_BONUSES = size_bonus(_SHARES) / 2  # in full it would favour any large, vague likeness
_INSET = 0.1  # of a level's sides: nearer its border, an object is mostly outside
_CLIMBS = 4  # peaks to a photo


def describe_edges(pyramid: EdgePyramid) -> Row:
    """The packed responses, and the size of the picture that they came from."""
    zooms, corners, owners = _layout(pyramid.size)
    atlas = np.zeros((DIRECTIONS, *owners.shape), np.uint8)
    for zoom, corner in zip(zooms.tolist(), corners.tolist(), strict=True):
        x, y = int(corner.real), int(corner.imag)
        responses = pyramid.view(zoom, (0, 0, *pyramid.size)).responses
        part = atlas[:, y : y + responses.shape[1], x : x + responses.shape[2]]
        part[:] = responses[:, : part.shape[1], : part.shape[2]]
    low, high = np.split(atlas >> 1, 2)  # four bits each; with two, faint objects are lost
    return (low | high << 4).ravel(), np.array(pyramid.size)


def likeliest_place(pattern: Pattern, row: Row, search: Search, flip: bool) -> Candidate | None:
    """With `flip`, the search and the place are in the photo's mirror image."""
    size = tuple(row[1].tolist())
    zooms, corners, owners = _layout(size)
    packed, width = row[0].reshape(-1, *owners.shape), owners.shape[1]
    responses = np.concatenate([packed & 15, packed >> 4])
    responses += responses
    if flip:
        responses = np.ascontiguousarray(responses[-np.arange(DIRECTIONS), :, ::-1])
        owners = owners[:, ::-1]

    def in_photo(cells: np.ndarray, levels: np.ndarray) -> np.ndarray:
        points = (
            ((width - cells.conj() if flip else cells) - corners[levels]) * STRIDE / zooms[levels]
        )
        return size[0] - points.conj() if flip else points

    probe = probe_of(pattern, search.stiffness)
    peaks = find_peaks(responses, (0, 0, width, len(owners)), probe, 1.0, angles_of(search))
    levels = owners[peaks[:, Y].astype(int), peaks[:, X].astype(int)]
    order = np.argsort(-peaks[:, SCORE] - _BONUSES[levels])
    order = order[levels[order] >= 0]
    if search.region is not None:
        centres = in_photo(peaks[order, X] + 1j * peaks[order, Y], levels[order])
        order = order[[search.covers(centre, size) for centre in centres.tolist()]]
    peaks, levels = peaks[order[:_CLIMBS]], levels[order[:_CLIMBS]]
    if not len(peaks):
        return None
    table = climb(responses, peaks, probe, 1.0, (-GROWTH, GROWTH), search.angles)
    table[:, 0] += _BONUSES[levels]
    table[:, 1] *= SIZE / pattern.size / zooms[levels]
    table[:, 2] = in_photo(table[:, 2], levels)
    return candidate_of(pattern, table[table[:, 0].real.argmax()])


@lru_cache(maxsize=64)
def _layout(size: Size) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each level's zoom and complex corner; and each cell's level, or -1 near their borders."""
    zooms = SIZE / (_SHARES * math.sqrt(math.prod(size)))
    sides = np.outer(zooms, size) / STRIDE
    corners = np.ceil(_CORNERS * sides[0]).astype(int)
    owners = np.full(np.ceil(sides[0] * _EXTENT).astype(int)[::-1] + 1, -1, np.int8)
    for level, (corner, side) in enumerate(zip(corners, sides, strict=True)):
        (left, top), (right, bottom) = (corner + np.outer((_INSET, 1 - _INSET), side)).astype(int)
        owners[top:bottom, left:right] = level
    return zooms, corners @ (1, 1j), owners
