"""The region that a drawing stands for, even where its strokes do not meet."""

import math

import cv2
import numpy as np

from tracker.localisation.chains import lengths
from tracker.shapes import Curves, Pose, trace

_CANVAS = 256  # px along the drawing's longer side
_PEN = 3  # px on that canvas
_MOST_ENDS = 400


def enclosed(curves: Curves) -> Curves:
    """Rings round all that the strokes enclose once their loose ends are joined.

    Strokes that still enclose little, such as a cross, stand for their convex hull.
    """
    x, y, w, h = curves.box
    zoom = _CANVAS / max(w, h)
    pose = Pose(complex(zoom), complex(2 * _PEN, 2 * _PEN) - zoom * complex(x, y))
    placed = curves.moved(pose)
    strokes = [np.floor(piece).astype(np.int32) for piece in placed.pieces]
    canvas = np.zeros((int(h * zoom) + 4 * _PEN, int(w * zoom) + 4 * _PEN), np.uint8)
    for stroke, closed in zip(strokes, curves.closed, strict=True):
        cv2.polylines(canvas, [stroke], bool(closed), 1, _PEN)
    bridges = _bridges(placed)
    cv2.polylines(canvas, bridges, False, 1, _PEN)
    mostly_guessed = sum(math.dist(*ends) for ends in bridges) > 0.5 * lengths(placed).sum()
    outer, _ = cv2.findContours(canvas, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    cv2.drawContours(canvas, outer, -1, 1, cv2.FILLED)
    inside = cv2.erode(canvas, np.ones((_PEN + 2, _PEN + 2), np.uint8))
    hull = cv2.convexHull(np.concatenate(strokes))
    if np.count_nonzero(inside) <= (0.6 if mostly_guessed else 0.2) * cv2.contourArea(hull):
        inside = cv2.polylines(cv2.fillConvexPoly(inside, hull, 1), [hull], True, 1, _PEN)
    return trace(inside).resampled(3).moved(pose.inverse())


def _bridges(curves: Curves) -> list[np.ndarray]:
    """Lines that pair off the ends of open strokes, nearest first."""
    strokes = sorted(curves.select(~curves.closed).pieces, key=len, reverse=True)
    ends = np.array([stroke[[0, -1]] for stroke in strokes[: _MOST_ENDS // 2]]).reshape(-1, 2)
    gaps = np.linalg.norm(ends[:, None] - ends, axis=2)
    for i in range(0, len(ends), 2):
        # A dash should join its neighbours, and a loop itself.
        length = np.linalg.norm(np.diff(strokes[i // 2], axis=0), axis=1).sum()
        gaps[i, i + 1] += _CANVAS * (gaps[i, i + 1] > 0.5 * length)
    gaps[np.tril_indices(len(ends))] = np.inf
    bridges = []
    for _ in strokes[: _MOST_ENDS // 2]:
        pair = list(np.unravel_index(gaps.argmin(), gaps.shape))
        bridges.append(np.floor(ends[pair]).astype(np.int32))
        gaps[pair] = gaps[:, pair] = np.inf
    return bridges
