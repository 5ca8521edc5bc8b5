"""The forms that a frame takes on its way to the tracker."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, slots=True, eq=False)
class Planes:
    """An upright 8-bit YUV 4:2:0 frame as a decoder leaves it, so that only a window is converted.

    The arrays may be views with padded rows.
    """

    y: np.ndarray
    u: np.ndarray
    v: np.ndarray
    bt709: bool
    """Whether the colour matrix is BT.709; otherwise it is BT.601."""
    full_range: bool
    centred: bool = False
    """Whether a chroma sample lies between its two columns, as in JPEG, or else on the left one."""

    @property
    def shape(self) -> tuple[int, int, int]:
        return self.y.shape[0], self.y.shape[1], 3


Picture = np.ndarray | Planes
"""An RGB or grey `uint8` array, or a decoder's planes."""
