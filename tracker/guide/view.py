"""The part of a frame that the network is shown, and the way between their coordinates."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from tracker.imaging.sampler import FrameSampler
from tracker.imaging.sampling import shrink
from tracker.shapes import Box, Curves, Size, coverage, trace

_STRIDE = 32  # of the encoder's coarsest map


@dataclass(frozen=True, slots=True)
class View:
    """A `box` of the frame, stretched to `size` pixels. Both sides are multiples of 32."""

    box: Box
    size: Size

    @classmethod
    def of(cls, box: Box, side: float) -> "View":
        """`box` in about its own proportions, with about as many pixels as a square of `side`."""
        aspect = math.sqrt(box[2] / box[3])
        width = max(round(side * aspect / _STRIDE), 2)
        height = max(round((side / _STRIDE) ** 2 / width), 2)
        return cls(box, (width * _STRIDE, height * _STRIDE))

    def pixels(self, frame: FrameSampler) -> np.ndarray:
        """(H, W, 3) RGB."""
        channels = shrink(frame.picture, self.box, self.size).view(np.uint8)
        channels = cv2.cvtColor(channels.reshape(*self.size[::-1], 4), cv2.COLOR_RGBA2RGB)
        return FrameSampler(channels, self.size, frame.colours).rgb()

    def fractions(self, points: np.ndarray) -> np.ndarray:
        """The frame's points as fractions of the box's width and height."""
        return (np.reshape(points, (-1, 2)) - self.box[:2]) / self.box[2:]

    def coverage(self, curves: Curves, stride: int = 1) -> np.ndarray:
        """The share of each cell of `stride` pixels that lies inside the frame's `curves`."""
        size = self.size[0] // stride, self.size[1] // stride
        return coverage(curves.at(self.fractions(curves.points) * size), size)

    def logits(self, curves: Curves) -> np.ndarray:
        """An outline in the form of the network's own masks, to prompt it with."""
        return 20 * self.coverage(curves, 4) - 10

    def outline(self, logits: np.ndarray) -> Curves:
        """The rings round the positive logits, in the frame's coordinates."""
        rings = trace(cv2.resize(logits, self.size, interpolation=cv2.INTER_CUBIC), 0)
        return rings.at(rings.points / self.size * self.box[2:] + self.box[:2])
