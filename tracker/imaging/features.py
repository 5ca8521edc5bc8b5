"""What the correlation filter sees: gradient orientation and colour in cells, in any light."""

import numpy as np

from tracker.imaging.pixels import F32, byte
from tracker.jit import kernel

CELL = 2
_GRADIENTS, _CHANNELS = 7, 10


def describe(pixels: np.ndarray, luma: float, chroma: float, flat: float) -> np.ndarray:
    """(10, H / 2, W / 2): the first, second and fourth harmonics of the gradient's direction, its
    strength, and the three colours."""
    return _describe(pixels, F32(luma), F32(chroma), F32(flat))


@kernel
def _describe(
    pixels: np.ndarray, luma: np.float32, chroma: np.float32, flat: np.float32
) -> np.ndarray:
    height, width = pixels.shape
    rows, columns = height // CELL, width // CELL
    out, sums = np.empty((_CHANNELS, rows, columns), F32), np.empty((_CHANNELS, width), F32)
    dx, dy, slope = np.zeros(width, F32), np.zeros(width, F32), np.empty(width, F32)
    for j in range(rows):
        for c in range(_CHANNELS):
            for x in range(width):
                sums[c, x] = 0
        for y in range(j * CELL, (j + 1) * CELL):
            up, row, down = pixels[max(y - 1, 0)], pixels[y], pixels[min(y + 1, height - 1)]
            for x in range(width - 2):
                dx[x + 1] = byte(row[x + 2], 0) - byte(row[x], 0)
            for x in range(width):
                dy[x] = byte(down[x], 0) - byte(up[x], 0)
                slope[x] = np.sqrt(dx[x] * dx[x] + dy[x] * dy[x]) + F32(1e-3)
            for x in range(width):
                sums[0, x] += F32(0.7) * dx[x]
                sums[1, x] += F32(0.7) * dy[x]
                sums[6, x] += slope[x]
            for x in range(width):
                inverse = F32(1) / slope[x]
                cos, sin = (
                    (dx[x] * dx[x] - dy[x] * dy[x]) * inverse,
                    F32(2) * dx[x] * dy[x] * inverse,
                )
                sums[2, x] += cos
                sums[3, x] += sin
                sums[4, x] += F32(0.6) * (cos * cos - sin * sin) * inverse
                sums[5, x] += F32(1.2) * cos * sin * inverse
            for x in range(width):
                for c in range(3):
                    sums[_GRADIENTS + c, x] += byte(row[x], c)
        for c in range(_CHANNELS):
            for i in range(columns):
                out[c, j, i] = (sums[c, 2 * i] + sums[c, 2 * i + 1]) * F32(0.25)
    strength, near = out[6].copy(), np.empty(columns + 2, F32)
    for j in range(rows):
        up, down = strength[max(j - 1, 0)], strength[min(j + 1, rows - 1)]
        for i in range(columns):
            near[i + 1] = up[i] + strength[j, i] + down[i]
        near[0], near[columns + 1] = near[1], near[columns]
        for i in range(columns):
            slope[i] = F32(1) / ((near[i] + near[i + 1] + near[i + 2]) * F32(1 / 9) + flat)
        for c in range(_GRADIENTS):
            for i in range(columns):
                out[c, j, i] *= slope[i]
    for c in range(6, _CHANNELS):
        values, mean, square = out[c].ravel(), F32(0), F32(0)
        for i in range(len(values)):
            mean += values[i]
            square += values[i] * values[i]
        mean /= F32(len(values))
        spread = np.sqrt(max(square / F32(len(values)) - mean * mean, F32(0)))
        gain = F32(1) if c == 6 else (luma if c == _GRADIENTS else chroma) / (spread + F32(15))
        for i in range(len(values)):
            values[i] = (values[i] - mean) * gain
    return out
