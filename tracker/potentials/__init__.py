"""What an image asks of a template: a cost for each place where a point of it could lie."""

from typing import Protocol

import numpy as np

from tracker.shapes import Curves


class Potential(Protocol):
    def costs(self, curves: Curves, normals: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        """(N, K) float32: the cost of point `i` at `points[i] + offsets[k] * normals[i]`.

        Lower is better. Offsets are evenly spaced, in the image's pixels, with 0 in the middle.
        """
