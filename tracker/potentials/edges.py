"""The directional edge potential: low on an edge that runs the way the template does.

Zhong (1997, eq. 4.36) takes the distance to Canny edges times `|cos β|`. Soft edges, each weighed
against its surroundings, need no threshold and keep texture from attracting the template.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from tracker.imaging.pixels import bilinear
from tracker.jit import inline, kernel
from tracker.shapes import Curves

_CHROMA = 2.2  # colour differences count this much more than YCrCb says
FAINT = 3.0
"""A slope, in grey levels over two pixels, that counts half on a plain ground."""
_SURROUND = 4  # an edge must stand out from all within this many times its breadth


@dataclass(frozen=True, slots=True, eq=False)
class EdgePotential:
    field: np.ndarray
    """(2, H, W) float32: strength from 0 to 1, times the cosine and sine of twice the normal's
    angle."""

    @classmethod
    def of(cls, colours: np.ndarray, faint: float = FAINT, breadth: float = 1.0) -> "EdgePotential":
        """From (H, W, 3) uint8 YCrCb.

        A larger `faint` favours strong edges and sharpens their peaks. Gradients within about
        `breadth` pixels of each other make one edge, if they agree in direction.
        """
        field = np.zeros((2, *colours.shape[:2]), np.float32)
        _tensor(np.ascontiguousarray(colours.transpose(2, 0, 1)), field)
        width = 2 * round(2 * breadth) + 1
        for plane in field:
            cv2.GaussianBlur(plane, (width, width), breadth, dst=plane)
        slope = cv2.sqrt(cv2.magnitude(field[0], field[1]))
        around = 2 * round(_SURROUND * breadth) + 1
        _normalise(field, slope, cv2.blur(slope, (around, around)), np.float32(faint))
        return cls(field)

    def costs(self, curves: Curves, normals: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        """`-strength * cos⁸ β`, and 0 outside the picture."""
        return _costs(self.field, curves.points, normals, offsets)


@inline
def agreement(u: np.float32, v: np.float32, cosine: np.float32, sine: np.float32) -> float:
    """`strength * cos⁸ β` for an edge `(u, v)` and a direction, both with doubled angles."""
    strength = np.sqrt(u * u + v * v) + np.float32(1e-6)
    square = np.float32(0.5) + np.float32(0.5) * (u * cosine + v * sine) / strength
    square *= square
    return strength * square * square


@kernel
def _tensor(planes: np.ndarray, field: np.ndarray) -> None:
    """The directed part of the colour structure tensor, from Scharr gradients."""
    height, width = planes.shape[1:]
    side, middle = np.float32(3 / 16), np.float32(10 / 16)
    for y in range(1, height - 1):
        u, v = field[0, y, 1:], field[1, y, 1:]
        for channel in range(3):
            gain = np.float32(_CHROMA**2 if channel else 1)
            above, row, below = planes[channel, y - 1], planes[channel, y], planes[channel, y + 1]
            for x in range(width - 2):
                falling = np.float32(below[x + 2]) - np.float32(above[x])
                rising = np.float32(above[x + 2]) - np.float32(below[x])
                dx = side * (falling + rising)
                dx += middle * (np.float32(row[x + 2]) - np.float32(row[x]))
                dy = side * (falling - rising)
                dy += middle * (np.float32(below[x + 1]) - np.float32(above[x + 1]))
                u[x] += gain * (dx * dx - dy * dy)
                v[x] += gain * (dx + dx) * dy


@kernel
def _normalise(
    field: np.ndarray, slope: np.ndarray, surround: np.ndarray, faint: np.float32
) -> None:
    for y in range(slope.shape[0]):
        u, v, own, near = field[0, y], field[1, y], slope[y], surround[y]
        for x in range(slope.shape[1]):
            total = own[x] + near[x] + faint
            gain = np.float32(1) / (own[x] * total + np.float32(1e-6))
            u[x] *= gain
            v[x] *= gain


@kernel
def _costs(
    field: np.ndarray, points: np.ndarray, normals: np.ndarray, offsets: np.ndarray
) -> np.ndarray:
    height, width = field.shape[1:]
    cosines, sines = field[0], field[1]
    table = np.zeros((len(points), len(offsets)), np.float32)
    for i in range(len(points)):
        nx, ny = normals[i, 0], normals[i, 1]
        cosine, sine = np.float32(nx * nx - ny * ny), np.float32(2 * nx * ny)
        for k in range(len(offsets)):
            x, y = points[i, 0] + offsets[k] * nx - 0.5, points[i, 1] + offsets[k] * ny - 0.5
            if 0 <= x < width - 1 and 0 <= y < height - 1:
                left, top = np.uint32(x), np.uint32(y)
                across, down = np.float32(x - left), np.float32(y - top)
                u = bilinear(cosines, left, top, across, down)
                v = bilinear(sines, left, top, across, down)
                table[i, k] = -agreement(u, v, cosine, sine)
    return table
