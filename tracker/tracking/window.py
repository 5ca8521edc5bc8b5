"""The small picture round the object in which all tracking happens, whatever the video's size."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from tracker.jit import kernel
from tracker.potentials.flow import pyramid
from tracker.potentials.pixels import F32
from tracker.shapes import Box, Pose, Size
from tracker.tracking.frame import Frame

_OVERHANG = 2  # window pixels past the picture's edge, so that an outline can reach that edge
_LEAST = 32  # the coarsest flow level must hold a patch
_DEEPEST = 60


@dataclass(frozen=True, slots=True, eq=False)
class Window:
    pose: Pose
    """From the window's coordinates to the picture's; it never rotates."""
    pixels: np.ndarray
    """(H, W, 4), as `potentials.pixels` describes."""
    levels: list[np.ndarray]
    """The same, packed, at full, half and quarter size."""

    @property
    def size(self) -> Size:
        return self.pixels.shape[1], self.pixels.shape[0]


def crop(frame: Frame, box: Box, step: float, margin: float) -> Window:
    """`box` and `margin` window pixels round it, at `step` picture pixels to the window pixel.

    Windows with one step share one grid, so a still scene gives the same pixels every time.
    """
    left, width = _span(box[0] / step - margin, box[2] / step + 2 * margin, frame.size[0] / step)
    top, height = _span(box[1] / step - margin, box[3] / step + 2 * margin, frame.size[1] / step)
    pose = Pose(complex(step), complex(left, top) * step)
    pixels = frame.read(pose.matrix, (width, height))
    return Window(pose, pixels, pyramid(pixels))


def signed_distance(cover: np.ndarray) -> np.ndarray:
    """How deep each pixel lies in a region, given the share of each that it covers."""
    inside = (cover > 0.5).view(np.uint8)
    inner, outer = (cv2.distanceTransform(side, cv2.DIST_L2, 3) for side in (inside, 1 - inside))
    return _join(cover, inner, outer)


def _span(start: float, length: float, limit: float) -> tuple[int, int]:
    end = math.ceil(limit) + _OVERHANG
    low, high = max(round(start), -_OVERHANG), min(round(start + length), end)
    count = max(-(-(high - low) // 8) * 8, _LEAST)
    return max(min(low - (count - high + low) // 2, end - count), -_OVERHANG), count


@kernel
def _join(cover: np.ndarray, inner: np.ndarray, outer: np.ndarray) -> np.ndarray:
    depth = np.empty(cover.shape, F32)
    for y in range(cover.shape[0]):
        for x in range(cover.shape[1]):
            whole = inner[y, x] - outer[y, x]
            whole = min(
                max(whole - (F32(1) if whole > 0 else F32(-1)), F32(-_DEEPEST)), F32(_DEEPEST)
            )
            depth[y, x] = whole + cover[y, x] - F32(0.5)
    return depth
