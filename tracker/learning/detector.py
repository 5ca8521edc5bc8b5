"""One coarse filter for the whole object, which finds places where the landmarks' fit can start."""

import cmath
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from tracker.learning.patches import covariance, discriminant, jittered
from tracker.learning.shape import ShapeModel
from tracker.localisation import Candidate, EdgePyramid, Search
from tracker.localisation.coarse import spread
from tracker.localisation.pyramid import STEPS
from tracker.potentials.landmarks import CELL, CHANNELS, HARMONICS, correlate, describe, look
from tracker.shapes import Box, Pose

ACROSS = 8
"""Cells across the object."""
_RIM = 1.5  # cells of its surroundings that the filter takes in
_TURN = 18.0  # degrees between the angles tried, at most
_GROWTH = 1.2  # between the sizes tried, at most
_JITTER = 0.07  # so examples are learned about this far off in log size and in radians
_RIDGE = 0.3
_WORTHWHILE = 0.35  # of a typical example's response: weaker places are not listed
_LIKELY = 0.6  # and from this share on, all are, so that a crowd is found whole
_DOUBTFUL = 8  # places listed between the two, and the most for each match that is asked for
_MOST_PLACES = 1000


@dataclass(frozen=True, eq=False)
class Detector:
    shape: ShapeModel
    weights: np.ndarray
    """(CHANNELS, side, side) float32 round the shape's centre; a typical example scores 1."""
    bias: float

    def propose(
        self, pyramid: EdgePyramid, search: Search, scales: tuple[float, float]
    ) -> list[Candidate]:
        """Places that beat their neighbours, best first."""
        low, high = max(scales[0], ACROSS * CELL / self.shape.size), scales[1]
        if low > high:
            return []
        tables = []
        for scale in np.exp(spread(math.log(low), math.log(high), math.log(_GROWTH))).tolist():
            level = round(STEPS * math.log2(scale * self.shape.size / (ACROSS * CELL)))
            for tile in pyramid.tiles(level, search.region_in(pyramid.size)):
                tables.append(self._scan(pyramid, tile, scale, search.angles))
        table = np.concatenate(tables)
        table = table[np.argsort(-table[:, 0].real)[: 8 * _MOST_PLACES]]
        places: list[Candidate] = []
        doubtful, most = _DOUBTFUL * search.effort, _DOUBTFUL * (search.most or _MOST_PLACES)
        while len(table) and doubtful > 0 and len(places) < min(most * search.effort, _MOST_PLACES):
            score, turn, centre = table[0].tolist()
            doubtful -= score.real < _LIKELY
            places.append(Candidate(score.real, Pose(turn, centre - turn * self.shape.centre)))
            apart = abs(table[:, 2] - centre) / self.shape.size + 0.5 * abs(table[:, 1] - turn)
            table = table[apart > 0.25 * abs(turn)]
        return places

    def _scan(
        self, pyramid: EdgePyramid, centres: Box, scale: float, angles: tuple[float, float]
    ) -> np.ndarray:
        """Complex rows of score, turn and centre."""
        turns, filters = _turned(self, *angles)
        cell, half = scale * self.shape.size / ACROSS, self.weights.shape[1] // 2
        x, y, w, h = centres
        reach = (half + 1) * cell
        level = pyramid.view(CELL / cell, (x - reach, y - reach, w + 2 * reach, h + 2 * reach))
        cells = describe(np.ascontiguousarray(level.colours[..., 0]))
        padded = np.pad(cells, ((0, 0), (half, half), (half, half)))
        padded[0] = np.pad(cells[0], half, constant_values=cells[0].mean())
        responses = correlate(padded[None], filters)
        best = responses.max(axis=0) - self.bias
        rows, columns = np.nonzero((best == cv2.dilate(best, None)) & (best > _WORTHWHILE))
        back = level.pose.inverse()
        places = back.turn * CELL * (columns + 1j * rows + (0.5 + 0.5j)) + back.shift
        within = np.maximum(
            abs(places.real - x - w / 2) - w / 2, abs(places.imag - y - h / 2) - h / 2
        )
        turn = scale * turns[responses[:, rows, columns].argmax(axis=0)]
        return np.column_stack([best[rows, columns], turn, places])[within <= cell / 2]


def detector_samples(
    shape: ShapeModel, image: np.ndarray, points: np.ndarray, count: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The filter's cells on one example, averaged over small errors of pose; and `count` rows of
    them from other poses, on it and round it."""
    taps = _taps(shape)
    pose, side = Pose.between(shape.mean.points, points), len(taps)
    cell = Pose(complex(shape.size / ACROSS), shape.centre)

    def cells_at(middle: Pose, width: int) -> np.ndarray:
        corner = Pose(shift=-width / 2 * (1 + 1j))
        return look(image, middle @ corner, (width, width))

    right = [cells_at(jittered(shape, pose, _JITTER, rng) @ cell, side + 4) for _ in range(4)]
    wrong = []
    for _ in range(math.ceil(count / 40)):
        turn = cmath.rect(math.exp(rng.uniform(-1.2, 0.5)), rng.uniform(0, math.tau))
        cells = cells_at(pose @ cell @ Pose(turn, complex(*rng.normal(0, ACROSS / 2, 2))), 2 * side)
        wrong += [
            cells[:, y : y + side, x : x + side][:, taps] for x, y in rng.integers(0, side, (40, 2))
        ]
    mean = np.mean(right, axis=0)[:, 2:-2, 2:-2]
    return mean[:, taps].ravel(), np.reshape(wrong, (len(wrong), -1))


def learn_detector(shape: ShapeModel, seen: Sequence[tuple[np.ndarray, np.ndarray]]) -> Detector:
    """From each example's `detector_samples`."""
    right, wrong = np.array([r for r, _ in seen]), np.concatenate([w for _, w in seen])
    usual = np.zeros((CHANNELS, right.shape[1] // CHANNELS), np.float32)
    usual[0] = wrong[:, : usual.shape[1]].mean()  # in the world at large, no direction is usual
    scatter = covariance(wrong)
    flat, left_out = discriminant(right - usual.ravel(), scatter, _RIDGE * np.trace(scatter))
    flat /= max(float(np.median(left_out)), 1e-3)
    taps = _taps(shape)
    weights = np.zeros((CHANNELS, *taps.shape), np.float32)
    weights[:, taps] = flat.reshape(CHANNELS, -1)
    return Detector(shape, weights, float(flat @ usual.ravel()))


@lru_cache(maxsize=1)
def _taps(shape: ShapeModel) -> np.ndarray:
    """A square of cells that holds the object at any angle, true where it lies upright."""
    middle = shape.centre.real, shape.centre.imag
    points = (shape.mean.points - middle) * (ACROSS / shape.size)
    half = math.ceil(np.hypot(*points.T).max() + _RIM)
    hull, steps = cv2.convexHull(points.astype(np.float32)), range(-half, half + 1)
    depths = [[cv2.pointPolygonTest(hull, (x, y), True) for x in steps] for y in steps]
    return np.array(depths) >= -_RIM


@lru_cache(maxsize=8)
def _turned(detector: Detector, low: float, high: float) -> tuple[np.ndarray, np.ndarray]:
    """Unit turns that cover a range of angles, and the detector's filter under each."""
    angles = spread(low, high, _TURN)
    side = detector.weights.shape[1]
    filters = np.empty((len(angles), *detector.weights.shape), np.float32)
    for angle, turned in zip(angles.tolist(), filters, strict=True):
        matrix = cv2.getRotationMatrix2D((side // 2, side // 2), -angle, 1)
        turned[:] = [cv2.warpAffine(plane, matrix, (side, side)) for plane in detector.weights]
        phases = np.exp(1j * math.radians(angle) * np.arange(1, HARMONICS + 1))
        harmonics = (turned[1::2] + 1j * turned[2::2]) * phases[:, None, None]
        turned[1::2], turned[2::2] = harmonics.real, harmonics.imag
    return np.exp(1j * np.radians(angles)), filters
