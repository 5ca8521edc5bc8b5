"""A logo, silhouette or sketch in the form in which shapes are compared."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from tracker.jit import kernel
from tracker.localisation.chains import joined, lengths, link
from tracker.retrieval.marks import marks_of
from tracker.shapes import Curves, Pose, trace
from tracker.shapes.pose import as_complex

RADIUS = 24.0
"""Figures are scaled so that this is their strokes' root-mean-square distance from the centre."""
OUTLINE_POINTS = 64
_MOST_MARKS = 256
_MOST_PIECES = 2000
_BALLS = (1.5, 8.0)  # radii, on a canvas that reaches 64 px from the centre
_FAINTEST = 24  # grey levels between a figure and its ground
_LARGEST = 256  # px across a figure when it is traced


@dataclass(frozen=True, eq=False)
class Figure:
    strokes: Curves
    """Closely spaced points, centred on the origin and scaled to `RADIUS`."""
    pose: Pose
    """From there to the picture's pixels."""

    @classmethod
    def of(cls, curves: Curves) -> "Figure":
        each, extent = lengths(curves), max(curves.box[2:])
        longest = np.argsort(-each, kind="stable")[:_MOST_PIECES]
        kept = np.zeros(len(each), np.bool_)
        kept[longest] = each[longest] >= min(extent / 25, each.max())
        strokes = curves.select(kept).resampled(max(extent / 150, each[kept].sum() / 3000))
        points = as_complex(strokes.points)
        pose = Pose(complex(max(points.std(), 1e-9) / RADIUS), complex(points.mean()))
        return cls(strokes.moved(pose.inverse()), pose)

    @cached_property
    def marks(self) -> np.ndarray:
        """(N, 4) float32: evenly spread points of the strokes, each with its normal."""
        total = len(self.strokes.points)
        count = min(total // 2, _MOST_MARKS)
        return marks_of(self.strokes)[np.arange(count) * total // count]

    @cached_property
    def outlines(self) -> np.ndarray:
        """(2, OUTLINE_POINTS) complex: where a small and a large ball touch as they roll round it.

        The large one bridges cracks, gaps in a sketch and the spaces between a logo's pieces.
        """
        zoom = 64 / np.abs(as_complex(self.strokes.points)).max()
        points = self.strokes.points * zoom
        corner = points.min(axis=0) - _BALLS[-1] - 2
        cells = (points - corner + 0.5).astype(np.int32)
        blank = np.ones(cells.max(axis=0)[::-1] + int(_BALLS[-1]) + 3, np.uint8)
        blank[cells[:, 1], cells[:, 0]] = 0
        distance = cv2.distanceTransform(blank, cv2.DIST_L2, 5)
        x, y = np.ascontiguousarray(points.T, np.float32)
        outlines = []
        for ball in _BALLS:
            near = (distance <= ball).view(np.uint8)
            tracks, _ = cv2.findContours(near, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
            touched = _nearest(max(tracks, key=len)[::-1, 0] + corner, x, y) / zoom
            ring = Curves.of([touched]).resampled(np.inf, 4 * OUTLINE_POINTS)
            outlines.append(as_complex(ring.points).reshape(OUTLINE_POINTS, 4).mean(axis=1))
        return np.array(outlines, np.complex64)


def find_figure(image: np.ndarray, alpha: np.ndarray | None, flat: bool) -> Curves | None:
    """The edges of what stands on a transparent or plain ground in an RGB picture, if any does."""
    if alpha is not None:
        away = alpha
    elif (ground := _ground(image, flat)) is not None:
        away = _strongest(cv2.absdiff(image, (*ground, 0)))
    else:
        return None
    x, y, w, h = cv2.boundingRect((away > _FAINTEST).view(np.uint8))
    if max(w, h) < 6:
        return None
    left, top = max(x - 2, 0), max(y - 2, 0)
    crop = np.s_[top : y + h + 2, left : x + w + 2]
    zoom = min(_LARGEST / max(w, h), 1.0)
    if min(w, h) * zoom < 1:
        return None
    away, colours = (
        cv2.resize(part[crop], None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
        for part in (away, image)
    )
    # Half the contrast of the palest colour that covers a fair part of the figure.
    peaks = cv2.dilate(away, None)[away > _FAINTEST]
    if not len(peaks):
        return None
    level = np.searchsorted(np.bincount(peaks).cumsum(), 0.2 * len(peaks)) / 2
    curves = trace(cv2.GaussianBlur(away, (3, 3), 0.6), level)
    if not len(curves) or max(curves.box[2:]) < 4:
        return None
    inside = cv2.erode((away > level).view(np.uint8), None, iterations=3)
    if cv2.meanStdDev(colours, mask=inside)[1].max() > _FAINTEST / 2:
        borders = cv2.Canny(cv2.GaussianBlur(colours, (0, 0), 1.0), 50, 100) * inside
        curves = joined(curves, link(borders, max(away.shape) // 10))
    return curves.moved(Pose(complex(1 / zoom), complex(left, top)))


def _ground(image: np.ndarray, flat: bool) -> list[float] | None:
    """The colour of the border, where that is one colour apart from a figure that touches it."""
    border = np.concatenate([image[0], image[-1], image[:, 0], image[:, -1]]).astype(np.int16)
    corners = image[[0, 0, -1, -1], [0, -1, 0, -1]].astype(np.int16)
    alike = np.abs(border - corners[:, None]).max(axis=2) < _FAINTEST / 2
    # A figure cropped tight may hold most of the border, but seldom most corners too.
    agreeing = (np.abs(corners - corners[:, None]).max(axis=2) < _FAINTEST / 2).mean(axis=1)
    best = np.argmax(alike.mean(axis=1) + 2 * agreeing)
    if alike[best].mean() < 0.8 and not flat:
        return None
    return border[alike[best]].mean(axis=0).round().tolist()


def is_flat(image: np.ndarray) -> bool:
    """Whether an RGB picture is a few flat colours, as a logo, silhouette or clean drawing is."""
    zoom = min(160 / max(image.shape), 1)
    size = [max(round(side * zoom), 1) for side in image.shape[1::-1]]
    sample = cv2.resize(image, size, interpolation=cv2.INTER_NEAREST)
    steps = _strongest(cv2.morphologyEx(sample, cv2.MORPH_GRADIENT, None))
    clear = (steps < 100).view(np.uint8)  # the blend along a sharp edge is no colour of its own
    counts = cv2.calcHist([sample], [0, 1, 2], clear, [24] * 3, [0, 256] * 3)
    counts = np.sort(counts[counts > 0])
    return bool(counts[-5:].sum() > 0.97 * counts.sum())


def _strongest(channels: np.ndarray) -> np.ndarray:
    red, green, blue = cv2.split(channels)
    return cv2.max(cv2.max(red, green), blue)


@kernel
def _nearest(track: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    touched = np.empty((len(track), 2))
    for i in range(len(track)):
        u, v = np.float32(track[i, 0]), np.float32(track[i, 1])
        best = np.int32(2**31 - 1)
        for j in range(len(x)):  # distance and index share a word, so that the loop vectorises
            square = min((x[j] - u) * (x[j] - u) + (y[j] - v) * (y[j] - v), np.float32(1000))
            best = min(best, np.int32(np.int32(square * np.float32(64)) << 15 | j))
        touched[i, 0], touched[i, 1] = x[best & 32767], y[best & 32767]
    return touched
