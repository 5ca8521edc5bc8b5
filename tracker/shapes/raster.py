"""From rings to pixels and back. Pixel `[row, column]` has its centre at `(column+.5, row+.5)`."""

import cv2
import numpy as np

from tracker.jit import inline, kernel
from tracker.shapes.curves import Curves

Size = tuple[int, int]
"""Width, height."""

_SCANLINES = 4  # to a pixel, for coverage: finer steps than this do not show


def fill(rings: Curves, size: Size) -> np.ndarray:
    """A bool mask of the pixels whose centres lie inside the rings."""
    mask = np.zeros(size[::-1], np.bool_)
    if len(rings.points):
        x, y, w, h = rings.box
        left, top = max(int(x), 0), max(int(y), 0)
        right, bottom = min(int(x + w) + 1, size[0]), min(int(y + h) + 1, size[1])
        if left < right and top < bottom:
            points = rings.points - (left, top)
            inside = _winding(points, rings.starts, right - left, bottom - top, 1)
            mask[top:bottom, left:right] = inside > 0.5
    return mask


def coverage(rings: Curves, size: Size) -> np.ndarray:
    """The share of each pixel that lies inside the rings, as float32."""
    return _winding(rings.points, rings.starts, size[0], size[1], _SCANLINES)


def trace(field: np.ndarray, level: float = 0.5) -> Curves:
    """The sub-pixel rings round the pixels above `level`; `fill(trace(mask))` is `mask` again."""
    x, y, w, h = cv2.boundingRect(np.ascontiguousarray(field > level).view(np.uint8))
    if not w:
        return Curves.of([])
    left, top = max(x - 1, 0), max(y - 1, 0)
    part = np.array(field[top : y + h + 1, left : x + w + 1], np.float32, order="C")
    points, starts = _trace(part, np.float32(level), left + 0.5, top + 0.5)
    return Curves(points, starts, np.ones(len(starts) - 1, np.bool_))


def oriented(rings: Curves) -> Curves:
    """Rings given in any direction, turned so that every second level of nesting is a hole."""
    pieces, areas = rings.pieces, rings.areas
    turned = []
    for i, piece in enumerate(pieces):
        larger = (other for j, other in enumerate(pieces) if abs(areas[j]) > abs(areas[i]))
        depth = sum(encloses(other, piece) for other in larger)
        turned.append(piece if (areas[i] > 0) == (depth % 2 == 0) else piece[::-1])
    return Curves.of(turned)


def encloses(ring: np.ndarray, points: np.ndarray) -> bool:
    """Whether all of a few of the points are inside the ring, or on it."""
    contour, few = ring.astype(np.float32), points[:: max(len(points) // 8, 1)].tolist()
    return all(cv2.pointPolygonTest(contour, point, False) >= 0 for point in few)


@kernel
def _winding(
    points: np.ndarray, starts: np.ndarray, width: int, height: int, scanlines: int
) -> np.ndarray:
    """Note where each edge crosses each upright scanline, then sum the crossings downwards."""
    inside = np.zeros((height + 2, width), np.float32)
    for piece in range(len(starts) - 1):
        j = starts[piece + 1] - 1
        for i in range(starts[piece], starts[piece + 1]):
            x0, y0 = points[j, 0] * scanlines - 0.5, points[j, 1]
            x1, y1 = points[i, 0] * scanlines - 0.5, points[i, 1]
            j = i
            sign, slope = (1.0 if x1 > x0 else -1.0) / scanlines, (y1 - y0) / (x1 - x0)
            low = int(np.ceil(max(min(x0, x1), 0.0)))
            high = int(np.ceil(min(max(x0, x1), width * scanlines)))
            for line in range(max(low, 0), min(high, width * scanlines)):
                y = y0 + (line - x0) * slope
                if scanlines == 1:
                    y = np.ceil(y - 0.5)
                y = min(y, height) if y > 0 else 0.0
                row, column = int(y), line // _SCANLINES if scanlines > 1 else line
                inside[row, column] += sign * (row + 1 - y)
                inside[row + 1, column] += sign * (y - row)
    total = np.zeros(width, np.float32)
    for row in range(height):
        for column in range(width):
            total[column] += inside[row, column]
            inside[row, column] = min(max(total[column], np.float32(0)), np.float32(1))
    return inside[:height]


@inline
def _above(field: np.ndarray, level: np.float32, x: int, y: int) -> bool:
    return 0 <= x < field.shape[1] and 0 <= y < field.shape[0] and field[y, x] > level


@kernel
def _trace(
    field: np.ndarray, level: np.float32, left: float, top: float
) -> tuple[np.ndarray, np.ndarray]:
    """Walk the cracks between inside and outside pixels, with the inside on the right."""
    height, width = field.shape
    cracks, tops = 2 * (width + height), np.empty((height, width), np.bool_)
    for y in range(height):
        line, up = field[y], field[max(y - 1, 0)]
        for x in range(width - 1):
            cracks += (line[x] > level) != (line[x + 1] > level)
        for x in range(width):
            cracks += (line[x] > level) != (up[x] > level)
            tops[y, x] = (line[x] > level) & ((y == 0) | (not up[x] > level))
    points = np.empty((cracks, 2))
    starts = np.zeros(cracks // 4 + 2, np.int64)
    count = rings = 0
    for row in range(height):
        for column in range(width):
            if not tops[row, column]:  # every ring has a top crack; walking it crosses it off
                continue
            x, y, dx, dy = column, row, 1, 0
            while dx != 1 or tops[y, x]:
                tops[y, x] &= dx != 1
                t = 0.5  # at the picture's edge, the ring follows the edge
                if 0 <= x + dy < width and 0 <= y - dx < height:
                    t = (field[y, x] - level) / (field[y, x] - field[y - dx, x + dy])
                points[count, 0], points[count, 1] = left + x + t * dy, top + y - t * dx
                count += 1
                if _above(field, level, x + dx + dy, y + dy - dx):
                    x, y, dx, dy = x + dx + dy, y + dy - dx, dy, -dx
                elif _above(field, level, x + dx, y + dy):
                    x, y = x + dx, y + dy
                else:
                    dx, dy = -dy, dx
            rings += 1
            starts[rings] = count
    return points[:count], starts[: rings + 1]
