"""What a box, a rough polygon or a few clicks say about each pixel round them.

Each function may also be given a `later` frame: whatever moves unlike its surroundings between the
two is probably the object.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from tracker.imaging.barrier import barrier_distance
from tracker.imaging.frame import Frame
from tracker.imaging.motion import MotionSettings, measure_motion
from tracker.imaging.pixels import F32
from tracker.imaging.smoothing import smooth
from tracker.imaging.window import Window, crop, signed_distance
from tracker.shapes import Box, Curves, Pose, coverage

_ACROSS, _MARGIN = 80, 18
_SLACK = 9  # window pixels by which a polygon may cut into its object


@dataclass(frozen=True, slots=True, eq=False)
class Hints:
    kind: str
    window: Window
    allowed: np.ndarray
    """Where the object may be."""
    prior: np.ndarray
    """A first guess at the chance of each pixel."""
    maps: list[np.ndarray]


def from_box(frame: Frame, box: Box, later: Frame | None) -> Hints:
    window, second = _windows(frame, later, box, _MARGIN)
    u, v = box_coordinates(window, box)
    inside, radius = (abs(u) <= 1) & (abs(v) <= 1), u * u + v * v
    maps = [radius, _enclosure(window, inside), _stir(window, second, inside)]
    return Hints("box", window, inside, inside * np.clip(1.1 - 0.6 * radius, 0, 1), maps)


def from_polygon(frame: Frame, rings: Curves, later: Frame | None) -> Hints:
    window, second = _windows(frame, later, rings.box, _MARGIN)
    depth = signed_distance(coverage(rings.moved(window.pose.inverse()), window.size))
    near, side = depth > -_SLACK, np.tanh(depth / 4)
    maps = [side, np.tanh(depth / 1.5), _enclosure(window, depth > -3), _stir(window, second, near)]
    return Hints("polygon", window, near, near * (0.5 + side / 2), maps)


def from_clicks(frame: Frame, points: np.ndarray, box: Box, later: Frame | None) -> Hints:
    """Supposing that the object lies well within `box`."""
    window, second = _windows(frame, later, box, 0)
    clicked = np.zeros(window.size[::-1], np.uint8)
    for point in window.pose.inverse().apply(points).astype(int).tolist():
        cv2.circle(clicked, point, 1, 1, -1)
    inside = np.pad(np.ones(np.subtract(clicked.shape, 6), np.bool_), 3)
    gap = cv2.distanceTransform(1 - clicked, cv2.DIST_L2, 3) / F32(_ACROSS / 2)
    apart = np.log(barrier_distance(_calm(window), clicked > 0) + 20)
    apart = _spread(window, apart - np.median(apart))
    maps = [gap, apart, _enclosure(window, inside), _kinship(window, second, gap)]
    return Hints("clicks", window, inside, np.exp(-6 * gap * gap), maps)


def box_coordinates(window: Window, box: Box) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's place in x and in y, from -1 to 1 across the box."""
    rows, columns = (np.indices(window.size[::-1], F32) + 0.5) * window.pose.scale
    x, y, w, h = map(float, box)
    corner = window.pose.shift
    return (columns + (corner.real - x)) * (2 / w) - 1, (rows + (corner.imag - y)) * (2 / h) - 1


def _windows(
    frame: Frame, later: Frame | None, box: Box, margin: float
) -> tuple[Window, Window | None]:
    long, short = max(box[2:]), min(box[2:])
    step = max(math.sqrt(long * max(short, long / 6)) / _ACROSS, 0.25)
    return crop(frame, box, step, margin), crop(later, box, step, margin) if later else None


def _calm(window: Window) -> np.ndarray:
    return cv2.GaussianBlur(window.pixels, (3, 3), 0.6)


def _spread(window: Window, field: np.ndarray) -> np.ndarray:
    return smooth(field.astype(F32), window.levels[0], 3, 14)


def _enclosure(window: Window, inside: np.ndarray) -> np.ndarray:
    """High where an edge must be crossed to get out."""
    distances = barrier_distance(_calm(window), ~inside) + 8
    return _spread(window, np.log(distances / np.percentile(distances[inside], 70)))


def _stir(window: Window, second: Window | None, inside: np.ndarray) -> np.ndarray:
    """High where the picture moves unlike what is outside."""
    if second is None:
        return np.zeros(inside.shape, F32)
    speeds = _departures(window, second, np.where(inside, F32(5), F32(-9)))[1]
    return _spread(window, np.log(speeds / np.percentile(speeds[inside], 65)).clip(-3, 1.5))


def _kinship(window: Window, second: Window | None, gap: np.ndarray) -> np.ndarray:
    """High where the picture moves as it does at the clicks, and not as it does far from them."""
    if second is None:
        return np.zeros(gap.shape, F32)
    ours, theirs = _departures(window, second, 8 - gap * F32(_ACROSS / 2) / (1 + gap))
    return _spread(window, np.log(theirs / ours).clip(-2, 2))


def _departures(window: Window, second: Window, depth: np.ndarray) -> list[np.ndarray]:
    """How far each pixel's flow is from the motion inside `depth`, and from that outside."""
    motion = measure_motion(window.levels, second.levels, depth, (Pose(), Pose()), MotionSettings())
    if motion.misfit.mean() > 1.3 * window.pixels[..., 3].mean() + 5:  # a cut: it tells nothing
        return [np.ones(depth.shape)] * 2
    return [motion.departure(pose) + 0.3 for pose in (motion.object, motion.background)]
