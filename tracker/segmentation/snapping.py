"""From a box, a rough polygon or a few clicks to the outline of the object there."""

import math

import cv2
import numpy as np

from tracker.cues.colour import ColourMemory, ColourSettings
from tracker.imaging.frame import Frame
from tracker.imaging.pixels import F32
from tracker.imaging.smoothing import smooth
from tracker.segmentation.hints import Hints, box_coordinates, from_box, from_clicks, from_polygon
from tracker.segmentation.prompt import Prompt
from tracker.shapes import Box, Curves, fill, trace

# Logistic weights on `features`, for each round; `scripts/tuning/calibrate.py` fits them.
WEIGHTS = {
    "box": [
        [-0.41, 1.15, 1.66, 1.29, 0.38, 1.0, 0.3, 1.9, -3.64],
        [-2.84, 0.95, 0.22, 0.29, 0.34, 0.19, 1.22, 0.99, 2.46],
        [-1.9, 0.49, 0.42, 0.44, 0.24, 0.26, 1.28, 0.76, 1.48],
    ],
    "polygon": [
        [-0.41, 2.13, -0.09, 0.62, 0.85, 0.53, 0.7, 2.19, 0.91, -4.39],
        [-1.0, 1.11, 0.58, 0.32, 0.66, 0.37, 0.42, 1.37, 1.07, -1.6],
    ],
    "clicks": [
        [-0.91, 0.52, -2.43, 1.76, 1.0, 0.43, 0.44, 0.96, 0.44, -3.95],
        [-2.07, 0.0, -0.87, 0.77, 0.48, 0.13, 0.33, 0.91, 1.2, 0.79],
        [-1.51, -0.24, -1.22, 0.97, 0.58, 0.19, 0.28, 0.53, 0.67, 0.4],
    ],
}
_LOCAL = ColourSettings()._replace(overall=0.0, local=1.0)
_SIZES = (0.12, 0.2, 0.33, 0.55, 0.9, 1.4)  # of the frame's size: the views tried round a click
_SPECK = 0.03  # of the largest piece


class Snapper:
    def prepare(self, frame: Frame) -> None:
        pass

    def segment(self, frame: Frame, prompt: Prompt, later: Frame | None) -> list[Curves]:
        if prompt.box:
            x, y, w, h = prompt.box
            corners = Curves.of([np.array([(x, y), (x + w, y + h)])])
            return [snap_box(frame, corners.within(frame.size).box, later)]
        if prompt.outline is not None:
            return [snap_polygon(frame, prompt.outline, later)]
        return [snap_clicks(frame, np.array(prompt.point), later)]


def snap_box(frame: Frame, box: Box, later: Frame | None = None) -> Curves:
    hints = from_box(frame, box, later)
    odds = _segment(hints)
    u, v = box_coordinates(hints.window, box)
    for outward in (u, -u, v, -v):  # a box is drawn to touch its object on every side
        edge = hints.allowed & (outward > 0.88)
        if edge.any():
            lack = np.clip(0.5 - np.percentile(odds[edge], 92), 0, 2)
            odds = odds + F32(lack) * np.clip((outward - 0.3) / 0.6, 0, 1)
    return _rings(hints, odds)


def snap_polygon(frame: Frame, rings: Curves, later: Frame | None = None) -> Curves:
    hints = from_polygon(frame, rings, later)
    return _rings(hints, _segment(hints))


def snap_clicks(frame: Frame, points: np.ndarray, later: Frame | None = None) -> Curves:
    """A click does not say how large its object is: take the outline that views of several sizes
    agree on, and that its colours set apart."""
    low, high = points.min(axis=0), points.max(axis=0)
    found = []
    for share in _SIZES:
        reach = share * math.sqrt(frame.size[0] * frame.size[1]) / 2
        box = (*(low - reach), *(high - low + 2 * reach))
        hints = from_clicks(frame, points, box, later)
        found.append(_round_clicks(hints, _segment(hints), points))
    merits = [_merit(i, found) for i in range(len(found))]
    return found[int(np.argmax(merits))][0]


def features(hints: Hints, chances: np.ndarray) -> np.ndarray:
    """The hints, and what the last round's `chances` imply about colour and neighbourhood."""
    pixels = hints.window.levels[0]
    chances = chances.astype(F32)
    grid = np.array([[5 / pixels.shape[1], 0, 1.5], [0, 5 / pixels.shape[0], 1.5]])
    local, overall = ColourMemory(pixels, chances * 3 - 1.5, grid, _LOCAL).evidence(pixels, grid)
    near = cv2.blur(chances, (5, 5))
    # The likeliest pixel of each row and column is probably the object's.
    best = np.maximum(*(near / (near.max(axis, keepdims=True) + 0.05) for axis in (0, 1)))
    spread = [smooth(field, pixels, 3, 14) for field in (local, overall, best)]
    wide = smooth(chances, pixels, 20, 20), cv2.blur(chances, (15, 15))
    return np.array([np.ones_like(chances), *hints.maps, *spread, *wide], F32)


def _segment(hints: Hints) -> np.ndarray:
    chances = hints.prior
    for weights in WEIGHTS[hints.kind]:
        odds = np.tensordot(np.array(weights, F32), features(hints, chances), 1)
        chances = hints.allowed * (0.5 + np.tanh(odds / 2) / 2)
    return odds


def _rings(hints: Hints, odds: np.ndarray) -> Curves:
    rings = trace(np.where(hints.allowed, odds.clip(-2, 2), -2), -0.2)
    areas = np.abs(rings.areas)
    return rings.select(areas > _SPECK * areas.max(initial=0)).moved(hints.window.pose)


def _round_clicks(hints: Hints, odds: np.ndarray, points: np.ndarray) -> tuple[Curves, float]:
    """The pieces that hold a click, and how decisively they stand out."""
    _, pieces = cv2.connectedComponents(((odds > -0.2) & hints.allowed).view(np.uint8))
    x, y = hints.window.pose.inverse().apply(points).astype(int).T
    clicked = pieces[y.clip(0, len(pieces) - 1), x.clip(0, pieces.shape[1] - 1)]
    inside = np.isin(pieces, clicked[clicked > 0])
    if not inside.any():
        return Curves.of([]), -np.inf
    rim = (cv2.dilate(inside.view(np.uint8), np.ones((7, 7), np.uint8)) > 0) & ~inside
    chances = np.tanh(odds / 2)
    rings = _rings(hints, np.where(inside | (pieces == 0), odds, -2))
    return rings, float(chances[inside].mean() - chances[rim].mean()) / 2


def _merit(index: int, found: list[tuple[Curves, float]]) -> float:
    rings, decisiveness = found[index]
    if not len(rings):
        return -np.inf
    x, y, w, h = rings.box
    others = [found[i][0] for i in (index - 1, index + 1) if 0 <= i < len(found)]
    ours, *theirs = (
        fill(c.at((c.points - (x - w, y - h)) * (32 / w, 32 / h)), (96, 96))
        for c in (rings, *others)
    )
    agreement = max((ours & mask).sum() / max((ours | mask).sum(), 1) for mask in theirs)
    return decisiveness + 0.2 * agreement + 0.05 * math.log(max(rings.area, 1))
