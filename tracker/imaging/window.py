"""The small picture round the object in which all tracking happens, whatever the video's size."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from tracker.imaging.flow import pyramid
from tracker.imaging.frame import Frame
from tracker.imaging.pixels import F32
from tracker.jit import kernel
from tracker.shapes import Box, Pose, Size

_OVERHANG = 2  # window pixels past the picture's edge, so that an outline can reach that edge
_LEAST = 32  # the coarsest flow level must hold a patch
_DEEPEST = 60


@dataclass(frozen=True, slots=True, eq=False)
class Window:
    pose: Pose
    """From the window's coordinates to the picture's; it never rotates."""
    pixels: np.ndarray
    """(H, W, 4), as `imaging.pixels` describes."""
    levels: list[np.ndarray]
    """The same, packed, at full, half and quarter size."""

    @property
    def size(self) -> Size:
        return self.pixels.shape[1], self.pixels.shape[0]

    @property
    def box(self) -> Box:
        """In the picture's pixels."""
        (width, height), step, corner = self.size, self.pose.scale, self.pose.shift
        return corner.real, corner.imag, width * step, height * step


def crop(frame: Frame, box: Box, step: float, margin: float) -> Window:
    """`box` and `margin` window pixels round it, at `step` picture pixels to the window pixel.

    Windows with one step share one grid, so a still scene gives the same pixels every time.
    """
    left, width = _span(box[0] / step - margin, box[2] / step + 2 * margin, frame.size[0] / step)
    top, height = _span(box[1] / step - margin, box[3] / step + 2 * margin, frame.size[1] / step)
    pose = Pose(complex(step), complex(left, top) * step)
    pixels = frame.read((left * step, top * step, width * step, height * step), (width, height))
    return Window(pose, pixels, pyramid(pixels))


def step_for(width: float, height: float, side: float, margin: float) -> float:
    """The step at which a box and its margin have as many pixels as a square of this `side`."""
    half, spare = margin * (width + height), side**2 - 4 * margin**2
    return (half + math.sqrt(half**2 + spare * width * height)) / spare


def signed_distance(cover: np.ndarray) -> np.ndarray:
    """How deep each pixel lies in a region, given the share of each that it covers."""
    cover = np.ascontiguousarray(cover, F32)
    return _signed(cover, cv2.distanceTransform(_away(cover), cv2.DIST_L2, 3))


def _span(start: float, length: float, limit: float) -> tuple[int, int]:
    end = math.ceil(limit) + _OVERHANG
    low, high = max(round(start), -_OVERHANG), min(round(start + length), end)
    count = max(-(-(high - low) // 8) * 8, _LEAST)
    return max(min(low - (count - high + low) // 2, end - count), -_OVERHANG), count


@kernel
def _away(cover: np.ndarray) -> np.ndarray:
    """0 for the pixels on either side of the outline."""
    height, width = cover.shape
    inside = np.empty((height + 2, width + 2), np.uint8)
    for y in range(height + 2):
        row = cover[min(max(y - 1, 0), height - 1)]
        for x in range(width):
            inside[y, x + 1] = row[x] > F32(0.5)
        inside[y, 0], inside[y, width + 1] = inside[y, 1], inside[y, width]
    away = np.empty((height, width), np.uint8)
    for y in range(height):
        for x in range(width):
            around = (
                inside[y, x + 1] + inside[y + 2, x + 1] + inside[y + 1, x] + inside[y + 1, x + 2]
            )
            away[y, x] = np.uint8(around) == np.uint8(4 * inside[y + 1, x + 1])
    return away


@kernel
def _signed(cover: np.ndarray, gaps: np.ndarray) -> np.ndarray:
    shares, depths = cover.ravel(), gaps.ravel()
    for i in range(len(shares)):
        gap, part = min(depths[i], F32(_DEEPEST)), shares[i] - F32(0.5)
        depths[i] = part + (gap if part > 0 else -gap)
    return gaps
