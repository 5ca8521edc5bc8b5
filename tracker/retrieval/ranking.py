"""What every search shares: a shortlist by summary, and the form of its results."""

from dataclasses import dataclass

import cv2
import numpy as np

from tracker.jit import kernel
from tracker.shapes import Box, Curves

FRAME = 320.0
"""Positions are stored in a picture's *frame*: scaled so that it has this size squared as area."""


@dataclass(frozen=True, slots=True)
class Found:
    image: int
    """The picture's number in the store."""
    score: float
    curves: Curves | None = None
    """What matched, in the picture's frame."""


def boxed(box: Box) -> Curves:
    x, y, w, h = box
    return Curves.of([np.array([(x, y), (x + w, y), (x + w, y + h), (x, y + h)])])


def frame_scale(size: tuple[int, ...]) -> float:
    """From the pixels of a picture of this size to its frame."""
    return FRAME / (size[0] * size[1]) ** 0.5


def shrunk_to_frame(image: np.ndarray, times: float = 1.0) -> np.ndarray:
    """A picture at `times` the size of its frame, unless it is smaller already."""
    zoom = times * frame_scale(image.shape)
    if zoom > 0.99:
        return image
    size = [max(round(side * zoom), 1) for side in image.shape[1::-1]]
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA)


def score_of(distance: float) -> float:
    """1 at no distance, and a half at 1."""
    return float(1 / (1 + distance**2))


def best_first(found: list[Found], top: int) -> list[Found]:
    """The best `top`, with each picture once."""
    best = {each.image: each for each in sorted(found, key=lambda each: each.score)}
    return sorted(best.values(), key=lambda each: -each.score)[:top]


def as_summary(values: np.ndarray) -> np.ndarray:
    """Values from 0 to 1 as bytes."""
    return (values * 255 + 0.5).clip(0, 255).astype(np.uint8)


def summary_distances(summaries: np.ndarray, summary: np.ndarray) -> np.ndarray:
    """Euclidean distances to the first `len(summary)` columns, with a full byte counting 1."""
    if len(summary) > summaries.shape[1]:
        raise ValueError("the summary is longer than the rows")
    return _distances(summaries, summary)


def smallest(values: np.ndarray, count: int) -> np.ndarray:
    """The indices of the `count` least values, in order."""
    if count >= len(values):
        return np.argsort(values, kind="stable")
    kept = np.argpartition(values, count)[:count]
    return kept[np.argsort(values[kept], kind="stable")]


@kernel
def _distances(summaries: np.ndarray, summary: np.ndarray) -> np.ndarray:
    distances = np.empty(len(summaries))
    for n in range(len(summaries)):
        total = np.int32(0)
        for k in range(len(summary)):
            step = np.int16(np.int16(summaries[n, k]) - np.int16(summary[k]))
            total = np.int32(total + np.int32(step) * np.int32(step))
        distances[n] = np.sqrt(total) / 255
    return distances
