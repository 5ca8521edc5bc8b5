"""The landmark potential: low where the picture round a point looks as it did in the examples.

A picture is described in cells of 2x2 pixels. Each holds the local contrast-normalised gradient
strength, and that strength times `exp(ikθ)` for k = 1, 2, 3: a smooth histogram of directions,
which a change of phase turns. Stored models depend on this description, so it must not change.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from tracker.jit import kernel
from tracker.shapes import Basis, Curves, Pose, Size
from tracker.shapes.pose import as_complex

CELL = 2
"""Pixels across a cell."""
HARMONICS = 3
CHANNELS = 1 + 2 * HARMONICS
PATCH = 7
"""Cells across a landmark's patch."""

_SURROUND = 4.0  # px: a slope is weighed against the others this near
_FAINT = 1.0  # grey levels a pixel: weaker slopes are mostly noise
_SAMPLES = 4  # at most this many each way are averaged into a pixel
_SURE = 0.2  # cells²: a landmark whose place has this variance counts half
_PIN = 1e-3 * np.exp(2j * np.pi * (np.arange(3) / 3 + 0.25))


def describe(grey: np.ndarray) -> np.ndarray:
    """(CHANNELS, H / CELL, W / CELL) float32."""
    dx, dy = (cv2.Sobel(grey, cv2.CV_32F, *order, scale=1 / 8) for order in ((1, 0), (0, 1)))
    slope = cv2.magnitude(dx, dy)
    return _cells(dx, dy, slope, cv2.GaussianBlur(slope, (21, 21), _SURROUND))


def look(image: np.ndarray, pose: Pose, size: Size) -> np.ndarray:
    """Describe the `size` cells that `pose` places in an RGB or grey `image`."""
    samples = min(int(pose.scale / CELL / 1.4) + 1, _SAMPLES)
    fine = CELL * samples
    matrix = pose.matrix / (fine, fine, 1)
    matrix[:, 2] += (matrix[:, 0] + matrix[:, 1] - 1) / 2  # OpenCV counts from pixel centres
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    view = cv2.warpAffine(
        image, matrix, (size[0] * fine, size[1] * fine), None, flags, cv2.BORDER_REPLICATE
    )
    if view.ndim == 3:
        view = cv2.cvtColor(view, cv2.COLOR_RGB2GRAY)
    return describe(cv2.resize(view, (size[0] * CELL, size[1] * CELL), None, 0, 0, cv2.INTER_AREA))


def windows(cells: np.ndarray, points: np.ndarray, width: int) -> np.ndarray:
    """(N, CHANNELS, width, width): the cells centred on each point, held at their edge."""
    return _windows(cells, np.ascontiguousarray(points, np.float64), width)


def correlate(cells: np.ndarray, filters: np.ndarray) -> np.ndarray:
    """Each of (N, CHANNELS, h, w) filters at every place where it fits within its own cells.

    `cells` is (N, CHANNELS, H, W), or (1, CHANNELS, H, W) if they all share them.
    """
    rows, columns = np.subtract(cells.shape[2:], filters.shape[2:]) + 1
    channels = {cells.shape[1], filters.shape[1]}
    if min(rows, columns) < 1 or channels != {CHANNELS} or len(cells) not in (1, len(filters)):
        raise ValueError(f"filters of {filters.shape} do not fit cells of {cells.shape}")
    flat = np.ascontiguousarray(cells, np.float32).reshape(len(cells), CHANNELS, -1)
    out = _correlate(flat, np.ascontiguousarray(filters, np.float32), cells.shape[3], int(rows))
    return out.reshape(len(filters), rows, -1)[:, :, :columns]


def pins(landmarks: Curves, basis: Basis) -> tuple[Curves, Basis]:
    """A tiny triangle round each landmark, which moves as the landmark does.

    The fitter moves points along their normals only; a pin's three let a landmark move any way.
    """
    corners = (as_complex(landmarks.points)[:, None] + _PIN).view(float)
    columns, vectors = (rows.repeat(len(_PIN), axis=0) for rows in (basis.columns, basis.vectors))
    return Curves.of(corners), Basis(columns, vectors, basis.precision, basis.limits)


@dataclass(frozen=True, slots=True, eq=False)
class LandmarkPotential:
    """For a template of `pins`. Lengths are cells."""

    likelihoods: np.ndarray
    """(N, K, K) float32: each landmark's log likelihood on a grid round its origin."""
    origins: np.ndarray
    """(N, 2)."""
    spread: float
    """How far a landmark is expected to be from where it now stands."""

    def costs(self, curves: Curves, normals: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        """A well at each landmark's expected place, deeper the surer that is along the normal."""
        if not len(normals) == len(_PIN) * len(self.origins) == len(_PIN) * len(self.likelihoods):
            raise ValueError("the landmark potential needs one pin for each landmark")
        shifts = curves.points[:: len(_PIN)] - self.origins
        return _wells(self.likelihoods, shifts, normals, offsets, float(self.spread))


@kernel
def _cells(dx: np.ndarray, dy: np.ndarray, slope: np.ndarray, surround: np.ndarray) -> np.ndarray:
    """Each pixel's channels, summed into cells by (1, 3, 3, 1) / 8 each way."""
    height, width = slope.shape[0] // CELL, slope.shape[1] // CELL
    cells = np.zeros((CHANNELS, height, width), np.float32)
    line, row = np.empty((CHANNELS, width * CELL + 2), np.float32), np.empty(width, np.float32)
    for y in range(height * CELL):
        for x in range(width * CELL):
            own = slope[y, x]
            strength = own / (own + np.float32(0.7) * surround[y, x] + np.float32(_FAINT))
            inverse = np.float32(1) / (own + np.float32(1e-4))
            cosine, sine = dx[y, x] * inverse, dy[y, x] * inverse
            u, v = strength, np.float32(0)
            line[0, x + 1] = u
            for k in range(HARMONICS):
                u, v = u * cosine - v * sine, u * sine + v * cosine
                line[2 * k + 1, x + 1], line[2 * k + 2, x + 1] = u, v
        near = y // CELL
        far = min(max(near + 2 * (y % CELL) - 1, 0), height - 1)
        for c in range(CHANNELS):
            line[c, 0], line[c, width * CELL + 1] = line[c, 1], line[c, width * CELL]
            for x in range(width):
                middle = line[c, 2 * x + 1] + line[c, 2 * x + 2]
                row[x] = line[c, 2 * x] + np.float32(3) * middle + line[c, 2 * x + 3]
            for x in range(width):
                cells[c, near, x] += np.float32(3 / 64) * row[x]
            for x in range(width):
                cells[c, far, x] += np.float32(1 / 64) * row[x]
    return cells


@kernel
def _windows(cells: np.ndarray, points: np.ndarray, width: int) -> np.ndarray:
    channels, rows, columns = cells.shape
    out = np.empty((len(points), channels, width, width), np.float32)
    xs, ys = np.empty(width + 1, np.uint32), np.empty(width + 1, np.uint32)
    for i in range(len(points)):
        x, y = points[i, 0] - width / 2, points[i, 1] - width / 2
        left, top = np.floor(x), np.floor(y)
        u, v = np.float32(x - left), np.float32(y - top)
        for k in range(width + 1):
            xs[k] = min(left + k, columns - 1) if left + k > 0 else 0
            ys[k] = min(top + k, rows - 1) if top + k > 0 else 0
        for c in range(channels):
            for r in range(width):
                upper, lower = cells[c, ys[r]], cells[c, ys[r + 1]]
                before = upper[xs[0]] + v * (lower[xs[0]] - upper[xs[0]])
                for k in range(width):
                    after = upper[xs[k + 1]] + v * (lower[xs[k + 1]] - upper[xs[k + 1]])
                    out[i, c, r, k] = before + u * (after - before)
                    before = after
    return out


@kernel
def _correlate(flat: np.ndarray, filters: np.ndarray, pitch: int, rows: int) -> np.ndarray:
    """Maps are flat, so that a shift is one offset; each row of the result ends in spare cells."""
    out = np.zeros((len(filters), rows * pitch), np.float32)
    length = rows * pitch - filters.shape[3] + 1
    for first in range(0, length, 512):  # a block at a time stays in the cache
        for i in range(len(filters)):
            own, total = flat[i % len(flat)], out[i, first : min(first + 512, length)]
            for y in range(filters.shape[2]):
                for x in range(filters.shape[3]):
                    w = filters[i, :, y, x]
                    w0, w1, w2, w3, w4, w5, w6 = w[0], w[1], w[2], w[3], w[4], w[5], w[6]
                    if w0 == 0 and w1 == 0:  # beyond a turned filter's outline
                        continue
                    at = first + y * pitch + x
                    a, b, c, d = own[0, at:], own[1, at:], own[2, at:], own[3, at:]
                    e, f, g = own[4, at:], own[5, at:], own[6, at:]
                    for j in range(len(total)):
                        part = w0 * a[j] + w1 * b[j] + w2 * c[j] + w3 * d[j]
                        total[j] += part + w4 * e[j] + w5 * f[j] + w6 * g[j]
    return out


@kernel
def _wells(
    likelihoods: np.ndarray,
    shifts: np.ndarray,
    normals: np.ndarray,
    offsets: np.ndarray,
    spread: float,
) -> np.ndarray:
    count, side = likelihoods.shape[:2]
    costs = np.empty((len(normals), len(offsets)), np.float32)
    for i in range(count):
        total = 1e-300
        x = y = xx = xy = yy = 0.0
        for r in range(side):
            for c in range(side):
                dx, dy = c - side // 2 - shifts[i, 0], r - side // 2 - shifts[i, 1]
                p = np.exp(likelihoods[i, r, c] - (dx * dx + dy * dy) / (2 * spread * spread))
                total, x, y = total + p, x + p * dx, y + p * dy
                xx, xy, yy = xx + p * dx * dx, xy + p * dx * dy, yy + p * dy * dy
        for j in range(3 * i, 3 * i + 3):
            a, b = normals[j, 0], normals[j, 1]
            move = (a * x + b * y) / total
            variance = (a * a * xx + 2 * a * b * xy + b * b * yy) / total - move * move
            for k in range(len(offsets)):
                costs[j, k] = -np.exp(-0.5 * (offsets[k] - move) ** 2) * _SURE / (variance + _SURE)
    return costs
