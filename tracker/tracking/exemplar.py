"""A small picture of an object, kept for recognising it."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from tracker.imaging.pixels import F32, warp
from tracker.imaging.window import Window
from tracker.shapes import Curves, Pose, Size, coverage

_ACROSS = 28  # pixels across the object when markings are compared
_PLAY = 3  # how far they may be out of register
_NOISE = 150.0  # a variance too small to count as a marking


class Exemplar(NamedTuple):
    """The object in one frame: `curves` and `pose` are in the frame's pixels."""

    window: Window
    curves: Curves
    pose: Pose

    def picture(self, view: Pose, size: Size) -> np.ndarray:
        """The window as seen by a `view`, which maps its own pixels to the frame's."""
        to_window = self.window.pose.inverse() @ view
        calm = cv2.GaussianBlur(self.window.pixels, (0, 0), 0.4 * to_window.scale)
        return warp(calm, to_window.matrix, size)[..., :3].astype(F32)

    def framed(self, across: int) -> tuple[Pose, np.ndarray]:
        """A view that just holds the object, `across` pixels to its size, and its cover there."""
        x, y, w, h = self.curves.moved(self.pose.inverse()).box
        view = self.pose @ Pose(1 / across, complex(x, y))
        size = max(round(w * across), 3), max(round(h * across), 3)
        return view, coverage(self.curves.moved(view.inverse()), size)


def same_markings(known: Exemplar, found: Exemplar) -> float:
    """How alike the insides of two outlines look, from -1 to 1; two plain objects are alike.

    Lookalikes share colours and silhouette, so only the markings tell them apart.
    """
    view, cover = known.framed(_ACROSS)
    inner = cv2.erode(cover, np.ones((3, 3)), borderValue=0) + F32(1e-4)
    inner /= inner.sum()
    height, width = inner.shape
    ours = known.picture(view, (width, height))
    ours -= np.tensordot(inner, ours, 2)
    weights = np.repeat(inner[..., None], 3, axis=2)
    # Lay one outline on the other by centre and area.
    zoom = math.sqrt(max(found.curves.area, 1) / max(known.curves.area, 1))
    turn = found.pose.turn / known.pose.turn
    turn *= zoom / abs(turn)
    onto = Pose(turn, complex(*found.curves.centroid) - turn * complex(*known.curves.centroid))
    size = width + 2 * _PLAY, height + 2 * _PLAY
    theirs = found.picture(onto @ view @ Pose.of(-_PLAY, -_PLAY), size) - F32(128)
    means = (cv2.matchTemplate(plane, inner, cv2.TM_CCORR) for plane in cv2.split(theirs))
    spread = cv2.matchTemplate(theirs * theirs, weights, cv2.TM_CCORR) - sum(m * m for m in means)
    shared = cv2.matchTemplate(theirs, ours * weights, cv2.TM_CCORR)
    return float(((2 * shared + _NOISE) / (spread + (ours * ours * weights).sum() + _NOISE)).max())
