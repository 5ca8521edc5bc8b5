"""Points, held as `x + iy`, under a change of perspective."""

import math

import numpy as np

NOWHERE = complex(math.nan, math.nan)


def project(homography: np.ndarray, point: complex) -> complex:
    """Where a point goes; `NOWHERE` if it lies beyond the horizon."""
    x, y, w = (homography @ (point.real, point.imag, 1)).tolist()
    return complex(x / w, y / w) if w > 0 else NOWHERE
