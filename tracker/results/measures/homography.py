"""Points, held as `x + iy`, under a change of perspective."""

import math

import cv2
import numpy as np

from tracker.shapes import Curves

NOWHERE = complex(math.nan, math.nan)


def project(homography: np.ndarray, point: complex) -> complex:
    """Where a point goes; `NOWHERE` if it lies beyond the horizon."""
    x, y, w = (homography @ (point.real, point.imag, 1)).tolist()
    return complex(x / w, y / w) if w > 0 else NOWHERE


def projected(homography: np.ndarray, curves: Curves) -> Curves:
    return curves.at(cv2.perspectiveTransform(curves.points[None], homography)[0])
