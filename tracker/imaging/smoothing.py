"""Smoothing that stops at the picture's edges."""

import cv2
import numpy as np

from tracker.imaging.pixels import F32, byte
from tracker.jit import kernel


def blurred(field: np.ndarray, sigma: float) -> np.ndarray:
    """A Gaussian blur, unless it is too slight to matter."""
    return cv2.GaussianBlur(field, (2 * round(2 * sigma) + 1,) * 2, sigma) if sigma > 0.5 else field


def smooth(field: np.ndarray, pixels: np.ndarray, reach: float, contrast: float) -> np.ndarray:
    """A recursive filter along the rows and down the columns (after Gastal and Oliveira 2011).

    Values spread about `reach` pixels over even colour, and hardly cross a step of `contrast`.
    """
    keep, scale = F32(reach / (1 + reach)), F32(1 / contrast**2)
    across = _spread(cv2.transpose(field), cv2.transpose(pixels.view(np.int32)), keep, scale)
    return _spread(cv2.transpose(across), pixels.view(np.int32), keep, scale)


@kernel
def _spread(
    field: np.ndarray, pixels: np.ndarray, keep: np.float32, scale: np.float32
) -> np.ndarray:
    """Each value becomes the mean of its column, weighted by the product of the links between."""
    height, width = field.shape
    out, masses = np.empty((height, width), F32), np.empty((height, width), F32)
    links = np.zeros((height + 1, width), F32)
    total, mass = np.zeros(width, F32), np.zeros(width, F32)
    for y in range(height):
        for x in range(width if y else 0):
            gap = F32(0)
            for c in range(3):
                gap += (byte(pixels[y, x], c) - byte(pixels[y - 1, x], c)) ** 2
            links[y, x] = keep / (F32(1) + gap * scale)
        for x in range(width):
            total[x] = out[y, x] = field[y, x] + links[y, x] * total[x]
        for x in range(width):
            mass[x] = masses[y, x] = F32(1) + links[y, x] * mass[x]
    for y in range(height - 1, -1, -1):
        for x in range(width):
            below, weight = links[y + 1, x] * total[x], links[y + 1, x] * mass[x]
            out[y, x] = (out[y, x] + below) / (masses[y, x] + weight)
            total[x], mass[x] = field[y, x] + below, F32(1) + weight
    return out
