"""Everything that the index keeps of a picture."""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from tracker.retrieval.colour import describe_colour
from tracker.retrieval.figures import find_figure, is_flat
from tracker.retrieval.photos import describe_photo
from tracker.retrieval.ranking import frame_scale, shrunk_to_frame
from tracker.retrieval.shape import describe_shape
from tracker.retrieval.store import Description
from tracker.retrieval.structure import describe_structure
from tracker.shapes import Box, Curves, Pose, Size

LONGEST = 800
"""Pixels beyond this many on a picture's long side add nothing."""


@dataclass(frozen=True, eq=False)
class Still:
    """A picture to index or to search with."""

    image: np.ndarray
    """RGB, perhaps reduced; any transparency is filled with white or black, whichever contrasts."""
    alpha: np.ndarray | None
    size: Size
    """Before it was reduced."""

    @classmethod
    def of(cls, pixels: np.ndarray, size: Size) -> "Still":
        """From RGBA."""
        image, alpha = cv2.cvtColor(pixels, cv2.COLOR_RGBA2RGB), cv2.extractChannel(pixels, 3)
        if np.count_nonzero(alpha < 128) < 0.002 * alpha.size:
            return cls(image, None, size)
        ground = np.full_like(image, 0 if min(cv2.mean(image, alpha)[:3]) > 200 else 255)
        weights = alpha.astype(np.float32)
        return cls(cv2.blendLinear(image, ground, weights, 255 - weights), alpha, size)

    def cropped(self, box: Box) -> "Still":
        """The part within a box of the reduced picture."""
        x, y, w, h = box
        left, top = min(int(x), self.image.shape[1] - 1), min(int(y), len(self.image) - 1)
        part = np.s_[top : top + math.ceil(h), left : left + math.ceil(w)]
        image = self.image[part].copy()
        return Still(image, None if self.alpha is None else self.alpha[part], image.shape[1::-1])

    @cached_property
    def is_flat(self) -> bool:
        return is_flat(self.image)

    @cached_property
    def figure(self) -> Curves | None:
        """In the picture's frame."""
        curves = find_figure(self.image, self.alpha, self.is_flat)
        return curves and curves.moved(Pose(complex(frame_scale(self.image.shape))))

    def describe(self) -> Description:
        """An object on a plain ground is both a figure and a photo."""
        small = shrunk_to_frame(self.image)
        rows = describe_colour(small) | describe_structure(small)
        if self.figure:
            rows |= describe_shape(self.figure)
        if not (self.figure and self.is_flat):
            rows |= describe_photo(self.image)
        return Description(self.size, rows)


def describe_curves(curves: Curves) -> Description:
    """A vector drawing, as a picture just large enough to hold it, has a shape and nothing else."""
    x, y, w, h = curves.box
    zoom = LONGEST / max(w, h)
    size = max(round(w * zoom), 1), max(round(h * zoom), 1)
    zoom *= frame_scale(size)
    return Description(size, describe_shape(curves.moved(Pose.of(-x * zoom, -y * zoom, 0, zoom))))
