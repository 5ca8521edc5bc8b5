"""The small picture round the object in which all tracking happens, whatever the video's size."""

import math
from dataclasses import dataclass

import numpy as np

from tracker.imaging.flow import pyramid
from tracker.imaging.pixels import F32
from tracker.imaging.sampler import FrameSampler
from tracker.jit import kernel
from tracker.shapes import Box, Pose, Size

_OVERHANG = 2  # window pixels past the picture's edge, so that an outline can reach that edge
_LEAST = 32  # the coarsest flow level must hold a patch
_DEEPEST = 30  # pixels; no step looks further from an outline
_ALONG, _ASLANT = 64, 90  # the chamfer's steps, in 64ths of a pixel


@dataclass(frozen=True, slots=True, eq=False)
class Window:
    pose: Pose
    """From the window's coordinates to the picture's; it never rotates."""
    pixels: np.ndarray
    """(H, W, 4), as `imaging.pixels` describes."""
    levels: list[np.ndarray]
    """The same, packed, at full, half and quarter size."""
    frame_size: Size

    @property
    def size(self) -> Size:
        return self.pixels.shape[1], self.pixels.shape[0]

    @property
    def box(self) -> Box:
        """In the picture's pixels."""
        (width, height), step, corner = self.size, self.pose.scale, self.pose.shift
        return corner.real, corner.imag, width * step, height * step


def crop(frame: FrameSampler, box: Box, step: float, margin: float) -> Window:
    """`box` and `margin` window pixels round it, at `step` picture pixels to the window pixel.

    Windows with one step share one grid, so a still scene gives the same pixels every time.
    """
    left, width = _span(box[0] / step - margin, box[2] / step + 2 * margin, frame.size[0] / step)
    top, height = _span(box[1] / step - margin, box[3] / step + 2 * margin, frame.size[1] / step)
    pose = Pose(complex(step), complex(left, top) * step)
    pixels = frame.read((left * step, top * step, width * step, height * step), (width, height))
    return Window(pose, pixels, pyramid(pixels), frame.size)


def step_for(width: float, height: float, side: float, margin: float) -> float:
    """The step at which a box and its margin have as many pixels as a square of this `side`."""
    half, spare = margin * (width + height), side**2 - 4 * margin**2
    return (half + math.sqrt(half**2 + spare * width * height)) / spare


def signed_distance(cover: np.ndarray) -> np.ndarray:
    """How deep each pixel lies in a region, given the share of each that it covers."""
    return _signed(np.ascontiguousarray(cover, F32))


def _span(start: float, length: float, limit: float) -> tuple[int, int]:
    end = math.ceil(limit) + _OVERHANG
    low, high = max(round(start), -_OVERHANG), min(round(start + length), end)
    count = max(-(-(high - low) // 8) * 8, _LEAST)
    return max(min(low - (count - high + low) // 2, end - count), -_OVERHANG), count


@kernel
def _signed(cover: np.ndarray) -> np.ndarray:
    """A chamfer distance to the pixels on either side of the outline, in passes that vectorise:
    along the rows in doubling strides, then down and up."""
    height, width = cover.shape
    pitch, far = width + _DEEPEST + 2, np.int16(_DEEPEST * _ALONG)
    size = (height + 4) * pitch
    inside, gaps, spare = np.empty(size, np.uint8), np.full(size, far), np.full(size, far)
    for y in range(-1, height + 1):
        row, at = cover[min(max(y, 0), height - 1)], np.uint64((y + 2) * pitch)
        line = inside[at:]
        for x in range(width):
            line[x + 1] = row[x] > F32(0.5)
        line[0], line[width + 1] = line[1], line[width]
    for y in range(2, height + 2):
        up, line, down = inside[(y - 1) * pitch :], inside[y * pitch :], inside[(y + 1) * pitch :]
        out = gaps[y * pitch :]
        for x in range(width):
            around = np.uint8(up[x + 1] + down[x + 1] + line[x] + line[x + 2])
            out[x] = far if around == np.uint8(4 * line[x + 1]) else np.int16(0)
    stride = 1
    while stride < _DEEPEST:
        cost, first = np.int16(stride * _ALONG), 2 * pitch
        left, middle, right = gaps[first - stride :], gaps[first:], gaps[first + stride :]
        out = spare[first:]
        for i in range(height * pitch):
            out[i] = min(middle[i], np.int16(min(left[i], right[i]) + cost))
        gaps, spare, stride = spare, gaps, 2 * stride
    for way in (1, -1):
        for n in range(height):
            y = 2 + (n if way > 0 else height - 1 - n)
            last, out = gaps[(y - way) * pitch - 1 :], gaps[y * pitch :]
            for x in range(width):
                aslant = np.int16(min(last[x], last[x + 2]) + np.int16(_ASLANT))
                out[x] = min(out[x], min(np.int16(last[x + 1] + np.int16(_ALONG)), aslant))
    distances = np.empty((height, width), F32)
    for y in range(height):
        out = gaps[(y + 2) * pitch :]
        for x in range(width):
            gap, part = F32(out[x]) * F32(1 / _ALONG), cover[y, x] - F32(0.5)
            distances[y, x] = part + (gap if part > 0 else -gap)
    return distances
