"""The order-statistic colour distance to the first frame (Zhong 1997, equations 5.1 and 5.2)."""

import cv2
import numpy as np

from tracker.cues.colour import GRID, colour_bin
from tracker.imaging.pixels import F32
from tracker.jit import kernel
from tracker.shapes import Curves

_ANCHORS = 24  # boundary points, each with a sample of the object's pixels near it
_SAMPLE = 24
_NEARBY = 2  # anchors that a place consults
_BINS = 16
_LOW, _HIGH = round(0.1 * _SAMPLE), round(0.4 * _SAMPLE)
_FAR = 254
_BAND = 6


class ColourDistance:
    """The first frame never changes, so each anchor's distance to a colour is worked out once."""

    def __init__(
        self, pixels: np.ndarray, inside: np.ndarray, rings: Curves, to_grid: np.ndarray
    ) -> None:
        anchors = rings.points[np.linspace(0, len(rings.points), _ANCHORS, False).astype(int)]
        rows, columns = np.nonzero(inside)
        gaps = np.hypot(columns + 0.5 - anchors[:, :1], rows + 0.5 - anchors[:, 1:])
        ranks = np.linspace(0, min(len(rows) - 1, 8 * _SAMPLE), _SAMPLE).astype(int)
        near = gaps.argsort(axis=1)[:, ranks]
        self._samples = np.ascontiguousarray(
            pixels[rows[near], columns[near], :3].transpose(0, 2, 1), F32
        )
        cells = (np.indices((2 * GRID, 2 * GRID))[::-1].reshape(2, -1).T + 0.5) / 2
        places = anchors @ to_grid[:, :2].T + to_grid[:, 2]
        order = np.linalg.norm(cells[:, None] - places, axis=2).argsort(axis=1)
        self._nearby = np.ascontiguousarray(order[:, :_NEARBY], np.uint32)
        self._known = np.full((_ANCHORS, _BINS**3), _FAR + 1, np.uint8)

    def measure(self, halved: np.ndarray, to_grid: np.ndarray, depth: np.ndarray) -> np.ndarray:
        """Bytes: the least distance near each pixel of a window, given the window at half size.

        It is measured only near the outline, where `depth` is about zero, and is far elsewhere.
        """
        near = _measure(
            halved, to_grid * (4, 4, 2), depth, self._samples, self._nearby, self._known
        )
        return cv2.resize(cv2.erode(near, None), depth.shape[::-1])


@kernel
def _order_statistic(sample: np.ndarray, colour: int, gaps: np.ndarray) -> int:
    width = F32(256 / _BINS)
    a = F32(colour % _BINS + 0.5) * width
    b, c = F32(colour // _BINS % _BINS) * width, F32(colour // _BINS**2) * width
    for i in range(_SAMPLE):
        gap = np.sqrt((sample[0, i] - a) ** 2 + (sample[1, i] - b) ** 2 + (sample[2, i] - c) ** 2)
        gaps[i] = gap + F32(1e-3) * F32(np.int32(i))  # no ties
    total = F32(0)
    for i in range(_SAMPLE):
        rank = F32(0)
        for j in range(_SAMPLE):
            rank += F32(1) if gaps[j] < gaps[i] else F32(0)
        total += gaps[i] if _LOW <= rank < _HIGH else F32(0)
    return min(int(total / (_HIGH - _LOW)), _FAR)


@kernel
def _measure(
    pixels: np.ndarray,
    to_cells: np.ndarray,
    depth: np.ndarray,
    samples: np.ndarray,
    nearby: np.ndarray,
    known: np.ndarray,
) -> np.ndarray:
    height, width = pixels.shape
    distances, gaps = np.empty((height, width), np.uint8), np.empty(_SAMPLE, F32)
    cells, colours = np.empty(width, np.uint32), np.empty(width, np.uint32)
    a, b, top = F32(to_cells[0, 0]), F32(to_cells[1, 0]), F32(2 * GRID - 1)
    for y in range(height):
        u, v = F32(to_cells[0, 1] * y + to_cells[0, 2]), F32(to_cells[1, 1] * y + to_cells[1, 2])
        for x in range(width):
            i = np.int32(min(max(u + a * F32(np.int32(x)), F32(0)), top))
            j = np.int32(min(max(v + b * F32(np.int32(x)), F32(0)), top))
            cells[x], colours[x] = j * 2 * GRID + i, colour_bin(pixels[y, x], _BINS, _BINS)
        for x in range(width):
            least = _FAR
            if abs(depth[2 * y, 2 * x]) < _BAND:
                for k in range(_NEARBY):
                    anchor, colour = nearby[cells[x], k], colours[x]
                    if known[anchor, colour] > _FAR:
                        known[anchor, colour] = _order_statistic(samples[anchor], colour, gaps)
                    least = min(least, known[anchor, colour])
            distances[y, x] = least
    return distances
