"""Lines, corners and ribbons (Khattak 2002, chapters 4 and 5). Lengths are those of the frame."""

import cv2
import numpy as np

from tracker.jit import is_cached, kernel
from tracker.retrieval.ranking import as_summary, frame_scale, shrunk_to_frame

MOST = 128
"""Vertices of each kind, at most."""
_SHORTEST = 9.0
_THIN = 5.0  # two edges this close, facing opposite ways, are one line
_GAP = 5.0  # between the pieces of a line
_CORNER_GAP = 9.0
_WIDEST_RIBBON = 32.0
_CELLS, _WAYS = 3, 8
SUMMARY = _CELLS**2 * _WAYS


def is_compiled() -> bool:
    """Whether a picture has been described before, which leaves machine code."""
    return is_cached(_merge)


def find_segments(image: np.ndarray) -> np.ndarray:
    """(N, 5) float32 for an RGB picture, longest first: x1, y1, x2, y2 and 1 for an edge, whose
    lighter side is always on the same hand, or 0 for a thin line."""
    grey = cv2.cvtColor(shrunk_to_frame(image), cv2.COLOR_RGB2GRAY)
    found = cv2.createLineSegmentDetector(cv2.LSD_REFINE_NONE).detect(grey)[0]
    if found is None:
        return np.empty((0, 5), np.float32)
    ends = ((found.reshape(-1, 4) + 0.5) * frame_scale(grey.shape)).astype(np.float32)
    ends = ends.view(np.complex64)
    ends = ends[np.argsort(-np.abs(ends[:, 1] - ends[:, 0]), kind="stable")[: 5 * MOST]]
    sided = _merge(ends)
    length = np.abs(ends[:, 1] - ends[:, 0])
    order = np.argsort(-length, kind="stable")[:MOST]
    order = order[length[order] >= _SHORTEST]
    return np.c_[ends.view(np.float32), sided][order]


def summary(segments: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """SUMMARY bytes: how much line runs each way in each part of a picture of this size."""
    start, end = np.ascontiguousarray(segments[:, :4]).view(np.complex64).T
    middle = (start + end) / 2 / frame_scale(size)
    cells = (np.arange(_CELLS)[:, None] + 0.5) / _CELLS
    across = np.exp(-8 * (middle.real / size[0] - cells) ** 2)
    down = np.exp(-8 * (middle.imag / size[1] - cells) ** 2)
    ways = np.cos(np.angle(end - start) - np.pi * np.arange(_WAYS)[:, None] / _WAYS) ** 24
    counts = np.einsum("in,jn,kn->ijk", down, across, ways * np.abs(end - start)).ravel()
    return as_summary(2 * np.sqrt(counts / max(counts.sum(), 1e-9)))


def vertices(segments: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Lines, corners and ribbons, as (N, 4) complex64: place, two directions, and size + i × side.

    A line's directions are both its angle doubled, and its side says which hand is lighter. A
    corner's are its arms. A ribbon's are like a line's; its size is its width, and its side says
    whether it is light or dark. A side of 0 is unknown.
    """
    ends = np.ascontiguousarray(segments[:, :4], np.float32).view(np.complex64)
    sided = np.ascontiguousarray(segments[:, 4], np.float32)
    return _vertices(ends, sided)


@kernel
def _merge(ends: np.ndarray) -> np.ndarray:
    """Join the two sides of thin lines, then the pieces of broken ones; those absorbed become 0."""
    sided = np.ones(len(ends), np.float32)
    for sweep in range(3):
        for i in range(len(ends)):
            for j in range(i + 1, len(ends)):
                run, other = ends[i, 1] - ends[i, 0], ends[j, 1] - ends[j, 0]
                turn = other * run.conjugate()
                if not abs(turn.imag) < 0.17 * abs(turn.real):
                    continue
                length, own = abs(run), abs(other)
                way = run * (1 / length)
                a = (ends[j, 0] - ends[i, 0]) * way.conjugate()
                b = (ends[j, 1] - ends[i, 0]) * way.conjugate()
                low, high, apart = min(a.real, b.real), max(a.real, b.real), (a.imag + b.imag) / 2
                overlap = min(high, length) - max(low, 0)
                if sweep == 0:
                    if not (turn.real < 0 and overlap > 0.5 * own and abs(apart) < _THIN):
                        continue
                    shift, sided[i] = apart / 2 * sided[i], 0
                elif overlap > -_GAP and abs(apart) < (1.5 if sided[i] * sided[j] else 2.5):
                    shift = apart * own / (own + length)
                    sided[i] *= turn.real > 0
                else:
                    continue
                ends[i, 1] = ends[i, 0] + complex(max(high, length), shift) * way
                ends[i, 0] += complex(min(low, 0), shift) * way
                ends[j, 0] = ends[j, 1] = 0
    return sided


@kernel
def _vertices(ends: np.ndarray, sided: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    lines = np.empty((len(ends), 4), np.complex64)
    corners, ribbons = np.empty((MOST, 4), np.complex64), np.empty((MOST, 4), np.complex64)
    lengths = np.abs(ends[:, 1] - ends[:, 0]) + np.float32(1e-6)
    ways = (ends[:, 1] - ends[:, 0]) / lengths
    found_corners = found_ribbons = 0
    for j in range(len(ends)):
        # The side is told by the direction, folded so that upright and level lines are stable.
        side = sided[j] * np.sign(ways[j].real + ways[j].imag)
        lines[j, 0], lines[j, 3] = (ends[j, 0] + ends[j, 1]) / 2, complex(lengths[j], side)
        lines[j, 1] = lines[j, 2] = ways[j] * ways[j]
        for i in range(j):
            back = ways[i].conjugate()
            a, turn = (ends[j, 0] - ends[i, 0]) * back, ways[j] * back
            if abs(turn.imag) > 0.4 and found_corners < MOST:
                t = -a.imag / turn.imag  # they cross this far along j, and s along i
                s = a.real + t * turn.real
                gaps = min(abs(s), abs(s - lengths[i])), min(abs(t), abs(t - lengths[j]))
                if max(gaps) < _CORNER_GAP:
                    first = ways[i] if 2 * s < lengths[i] else -ways[i]
                    second = ways[j] if 2 * t < lengths[j] else -ways[j]
                    if (second * first.conjugate()).imag < 0:
                        first, second = second, first
                    corner = corners[found_corners]
                    corner[0], corner[1], corner[2] = ends[i, 0] + s * ways[i], first, second
                    corner[3] = 1
                    found_corners += 1
            elif abs(turn.imag) < 0.17 and found_ribbons < MOST:
                b = a + turn * lengths[j]
                low, high = max(min(a.real, b.real), 0), min(max(a.real, b.real), lengths[i])
                width, edges = (a.imag + b.imag) / 2, sided[i] * sided[j]
                opposed = turn.real < 0 or not edges
                if (
                    opposed
                    and high - low > 0.5 * lengths[j]
                    and 3 < abs(width) < min(_WIDEST_RIBBON, high - low)
                ):
                    ribbon = ribbons[found_ribbons]
                    ribbon[0] = ends[i, 0] + complex(low + high, width) / 2 * ways[i]
                    ribbon[1] = ribbon[2] = ways[i] * ways[i]
                    ribbon[3] = complex(abs(width), edges * np.sign(width))
                    found_ribbons += 1
    return lines, corners[:found_corners], ribbons[:found_ribbons]
