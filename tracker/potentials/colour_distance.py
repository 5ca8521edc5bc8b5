"""The order-statistic colour distance to the first frame (Zhong 1997, equations 5.1 and 5.2)."""

import numpy as np

from tracker.imaging.pixels import F32, colour_bin
from tracker.imaging.sampler import FrameSampler
from tracker.jit import kernel
from tracker.shapes import Curves, Pose

_ANCHORS = 24  # boundary points, each with a sample of the object's pixels near it
_SAMPLE = 24
_NEAR = 8 * _SAMPLE  # window pixels from which that sample is drawn
_BINS = 16
_LOW, _HIGH = round(0.1 * _SAMPLE), round(0.4 * _SAMPLE)
_FAR = 254


class ColourDistance:
    """The first frame never changes, so each anchor's distance to a colour is worked out once.

    `inside` and `rings` are in a window, which `window` maps to the frame and `grid` to a grid
    that moves with the object.
    """

    def __init__(
        self, frame: FrameSampler, window: Pose, inside: np.ndarray, rings: Curves, grid: np.ndarray
    ) -> None:
        anchors = rings.points[np.linspace(0, len(rings.points), _ANCHORS, False).astype(int)]
        centres = (np.array(np.nonzero(inside)[::-1]) + 0.5).astype(F32)
        gaps = np.square(centres[:, None] - anchors.T[..., None].astype(F32)).sum(axis=0)
        ranks = np.linspace(0, min(centres.shape[1] - 1, _NEAR), _SAMPLE).astype(int)
        places = np.ascontiguousarray(centres[:, gaps.argsort(axis=1)[:, ranks]])
        colours = frame.at(places, window).view(np.uint8).reshape(_ANCHORS, _SAMPLE, 4)
        self._samples = np.ascontiguousarray(colours[..., :3].transpose(0, 2, 1), F32)
        self._anchors = np.ascontiguousarray((anchors @ grid[:, :2].T + grid[:, 2]).T, F32)
        self._known = np.full((_ANCHORS, _BINS**3), _FAR + 1, np.uint8)

    def measure(self, pixels: np.ndarray, points: np.ndarray, grid: np.ndarray) -> np.ndarray:
        """(N, K): how far each of a point's K colours is from the object's, near that point."""
        return _measure(pixels, points, grid, self._anchors, self._samples, self._known)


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
    points: np.ndarray,
    grid: np.ndarray,
    anchors: np.ndarray,
    samples: np.ndarray,
    known: np.ndarray,
) -> np.ndarray:
    distances, gaps = np.empty(pixels.shape, F32), np.empty(_SAMPLE, F32)
    words, colours = pixels.ravel(), np.empty(pixels.size, np.uint32)
    for i in range(len(words)):
        colours[i] = colour_bin(words[i], _BINS, _BINS)
    for n in range(len(pixels)):
        u = F32(grid[0, 0] * points[n, 0] + grid[0, 1] * points[n, 1] + grid[0, 2])
        v = F32(grid[1, 0] * points[n, 0] + grid[1, 1] * points[n, 1] + grid[1, 2])
        anchor, least = 0, F32(np.inf)
        for i in range(_ANCHORS):
            gap = (anchors[0, i] - u) ** 2 + (anchors[1, i] - v) ** 2
            anchor, least = (i, gap) if gap < least else (anchor, least)
        for k in range(pixels.shape[1]):
            colour = colours[n * pixels.shape[1] + k]
            if known[anchor, colour] > _FAR:
                known[anchor, colour] = _order_statistic(samples[anchor], colour, gaps)
            distances[n, k] = known[anchor, colour]
    return distances
