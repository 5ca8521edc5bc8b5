"""A picture's edges at every size: made on demand, and kept for the next template."""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from tracker.errors import TrackerError
from tracker.jit import kernel
from tracker.potentials.edges import FAINT, EdgePotential, agreement
from tracker.shapes import Box, Pose

STEPS = 5
"""Levels to an octave."""
DIRECTIONS = 8
STRIDE = 2
"""Level pixels to a cell of the coarse search."""
FULL = 31
"""The largest response: eight of them add up within a byte."""
_TILE = 1400  # px: the side of the largest level that is kept, which bounds memory
_SMALL_PART = 0.1  # of the picture: a smaller part is not worth making the whole level for
_MOST_SAMPLES = 32_000  # that OpenCV takes in one row
_CLUTTER = 0.5  # this share of the mean over directions is taken off each


@dataclass(frozen=True, eq=False)
class Level:
    """The picture, or a part of it, at one size."""

    pose: Pose
    """From the picture's pixels to this level's."""
    colours: np.ndarray
    """(H, W, 3) uint8 YCrCb."""
    faint: float = FAINT
    breadth: float = 1.0

    @cached_property
    def edges(self) -> EdgePotential:
        return EdgePotential.of(self.colours, self.faint, self.breadth)

    @cached_property
    def roughness(self) -> np.ndarray:
        """uint8: the range of luma round each pixel."""
        return cv2.morphologyEx(cv2.extractChannel(self.colours, 0), cv2.MORPH_GRADIENT, None)

    @cached_property
    def responses(self) -> np.ndarray:
        """(DIRECTIONS, H / STRIDE, W / STRIDE) uint8: the best edge near each cell, each way."""
        planes = _split_directions(self.edges.field)
        for plane in planes:
            cv2.dilate(plane, np.ones((4, 4), np.uint8), dst=plane, anchor=(1, 1))
        cells = planes.shape[1] // STRIDE, planes.shape[2] // STRIDE
        responses = np.empty((DIRECTIONS, *cells), np.uint8)
        _without_clutter(planes, responses, np.zeros(cells, np.float32))
        return responses


class EdgePyramid:
    """A picture prepared for `locate`. One pyramid serves any number of templates."""

    def __init__(self, image: np.ndarray) -> None:
        self.image = as_rgb(image)
        self.size = self.image.shape[1], self.image.shape[0]
        self._octaves = [self.image]
        self._levels: dict[int, Level] = {}

    @cached_property
    def mirrored(self) -> "EdgePyramid":
        return EdgePyramid(cv2.flip(self.image, 1))

    def level(self, index: int, box: Box | None = None) -> Level:
        """The picture, halved in size every `STEPS` levels; level 0 is its own size.

        A level that is too large to keep, or far larger than `box`, is made only within `box`.
        """
        zoom = 2 ** (-index / STEPS)
        if index not in self._levels:
            if box is not None and (
                not self._is_kept(index) or box[2] * box[3] < _SMALL_PART * math.prod(self.size)
            ):
                return self.view(zoom, box)
            self._levels[index] = self.view(zoom, (0, 0, *self.size))
        return self._levels[index]

    def tiles(self, index: int, box: Box) -> list[Box]:
        """`box` cut into parts that are each small enough to make at this level."""
        if self._is_kept(index):
            return [box]
        x, y, w, h = box
        across, down = (math.ceil(side * 2 ** (-index / STEPS) / _TILE) for side in (w, h))
        w, h = w / across, h / down
        return [(x + i * w, y + j * h, w, h) for j in range(down) for i in range(across)]

    def _is_kept(self, index: int) -> bool:
        return math.prod(self.size) * 4 ** (-index / STEPS) <= _TILE**2

    def view(self, zoom: float, box: Box) -> Level:
        """The part of the picture within `box`, magnified by `zoom`."""
        octave = max(math.ceil(-math.log2(zoom) - 1.001), 0)
        while len(self._octaves) <= octave and min(self._octaves[-1].shape[:2]) > 1:
            self._octaves.append(
                cv2.resize(self._octaves[-1], None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
            )
        octave = min(octave, len(self._octaves) - 1)
        source, shrink = self._octaves[octave], 2**octave
        x, y, w, h = (value / shrink for value in box)
        left = min(max(int(x), 0), source.shape[1] - 1)
        top = min(max(int(y), 0), source.shape[0] - 1)
        part = source[top : max(math.ceil(y + h), top + 1), left : max(math.ceil(x + w), left + 1)]
        gain = zoom * shrink
        if min(part.shape[:2]) * gain < 2:  # too thin to hold an edge
            part = np.zeros((2, 2, 3), np.uint8)
        else:
            part = cv2.resize(part, None, fx=gain, fy=gain)
        pose = Pose(complex(zoom), -gain * complex(left, top))
        return Level(pose, cv2.cvtColor(part, cv2.COLOR_RGB2YCrCb), breadth=max(0.6 * zoom, 1.0))


def sample(image: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Values at complex points, interpolated, with the border repeated outwards."""
    if len(points) > _MOST_SAMPLES:
        return np.concatenate([sample(image, half) for half in np.array_split(points, 2)])
    places = (points - (0.5 + 0.5j)).astype(np.complex64).view(np.float32).reshape(1, -1, 2)
    return cv2.remap(image, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)[0]


def as_rgb(image: np.ndarray) -> np.ndarray:
    """An RGB or grey `uint8` array as RGB."""
    if (
        not isinstance(image, np.ndarray)
        or image.dtype != np.uint8
        or image.ndim < 2
        or image.shape[2:] not in ((), (3,))
        or not image.size
    ):
        raise TrackerError("a picture must be a uint8 array, height × width × 3 (RGB) or grey")
    return image if image.ndim == 3 else cv2.cvtColor(image, cv2.COLOR_GRAY2RGB)


@kernel
def _split_directions(field: np.ndarray) -> np.ndarray:
    height, width = field.shape[1:]
    planes = np.empty((DIRECTIONS, height, width), np.uint8)
    for k in range(DIRECTIONS):
        angle = 2 * np.pi * k / DIRECTIONS
        cosine, sine = np.float32(np.cos(angle)), np.float32(np.sin(angle))
        for y in range(height):
            u, v, out = field[0, y], field[1, y], planes[k, y]
            for x in range(width):
                out[x] = np.int32(np.float32(255) * agreement(u[x], v[x], cosine, sine))
    return planes


@kernel
def _without_clutter(planes: np.ndarray, responses: np.ndarray, clutter: np.ndarray) -> None:
    _, height, width = responses.shape
    for y in range(height):
        mean = clutter[y]
        for k in range(DIRECTIONS):
            row = planes[k, y * STRIDE]
            for x in range(width):
                mean[x] += np.float32(row[x * STRIDE]) * np.float32(_CLUTTER / DIRECTIONS)
        for k in range(DIRECTIONS):
            row, out = planes[k, y * STRIDE], responses[k, y]
            for x in range(width):
                left = (np.float32(row[x * STRIDE]) - mean[x]) * np.float32(FULL / 180)
                out[x] = min(max(np.int32(left + np.float32(0.5)), 0), FULL)
