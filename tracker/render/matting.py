"""Alpha and the object's own colours, in a band along its edge.

A pixel there is `alpha * foreground + (1 - alpha) * background`. The edge's place and softness give
a prior for alpha. The pixel's colour, between those just inside and just outside, corrects it as
far as the two differ by more than their own texture.
"""

import numpy as np

from tracker.jit import kernel
from tracker.render.edges import Edge, along, sampled
from tracker.shapes import fill

_CLEAR = 2.2  # standard deviations of the edge's blur, beyond which a colour is unmixed
_BLEED = 1.5  # pixels more
_NOISE = 3.0
_FREEDOM = 0.25
_TAIL = 1.5
_TEXTURE = 1.0
_COLOUR_POOLING = 0.7


def unmix(yuv: np.ndarray, edge: Edge) -> tuple[np.ndarray, np.ndarray]:
    rings = edge.rings
    normals = rings.normals()
    depth = _CLEAR * edge.softness + _BLEED
    across = np.concatenate([-depth[:, None] - (0, 1.5), depth[:, None] + (0, 1.5)], axis=1)
    samples = sampled(yuv, rings.points, normals, across).astype(np.float32)
    flat = samples.reshape(len(samples), -1)
    means = along(rings, flat, _COLOUR_POOLING).reshape(-1, 4, 3)
    front, back = means[:, 0], means[:, 2]
    contrast = front - back
    squared = np.square(contrast).sum(axis=1) + 1e-3
    deviation = np.einsum("nkc,nc->nk", samples - means[:, [0, 0, 2, 2]], contrast)
    texture = np.square(deviation).mean(axis=1) / squared
    variance = (_TEXTURE * along(rings, texture[:, None], 2.0)[:, 0] + _NOISE**2) / squared
    alpha = fill(rings, yuv.shape[1::-1]).view(np.uint8) * np.uint8(255)
    table = np.column_stack([edge.softness, edge.error, depth, variance, front, back]).astype(
        np.float32
    )
    colours = yuv.copy()
    _solve(colours, alpha, rings.points.astype(np.float32), rings.starts, table, _FREEDOM, _TAIL)
    return alpha, colours


@kernel
def _solve(
    yuv: np.ndarray,
    alpha: np.ndarray,
    points: np.ndarray,
    starts: np.ndarray,
    table: np.ndarray,
    freedom: float,
    tail: float,
) -> None:
    height, width = alpha.shape
    squares = np.full((height, width), np.inf, np.float32)
    nearest = np.empty((height, width), np.int32)
    for ring in range(len(starts) - 1):
        j = starts[ring + 1] - 1
        for i in range(starts[ring], starts[ring + 1]):
            x0, y0 = points[j, 0] - np.float32(0.5), points[j, 1] - np.float32(0.5)
            dx, dy = points[i, 0] - points[j, 0], points[i, 1] - points[j, 1]
            inverse, reach = np.float32(1 / (dx * dx + dy * dy + 1e-9)), table[i, 2] + 1
            for y in range(
                max(int(y0 + min(dy, 0) - reach) + 1, 0),
                min(int(y0 + max(dy, 0) + reach) + 1, height),
            ):
                for x in range(
                    max(int(x0 + min(dx, 0) - reach) + 1, 0),
                    min(int(x0 + max(dx, 0) + reach) + 1, width),
                ):
                    px, py = np.float32(x) - x0, np.float32(y) - y0
                    t = min(max((px * dx + py * dy) * inverse, np.float32(0)), np.float32(1))
                    square = (px - t * dx) ** 2 + (py - t * dy) ** 2
                    if square < squares[y, x]:
                        squares[y, x], nearest[y, x] = square, i if t > 0.5 else j
            j = i
    for y in range(height):
        for x in range(width):
            if squares[y, x] == np.inf:
                continue
            i = nearest[y, x]
            softness, error, depth, variance = table[i, 0], table[i, 1], table[i, 2], table[i, 3]
            distance = np.sqrt(squares[y, x])
            if distance > depth + 1:
                continue
            inward = distance if alpha[y, x] else -distance
            prior = min(max(0.5 + 0.52 * np.tanh(0.82 * inward / softness), 0.0), 1.0)
            dot, norm = 0.0, 1e-3
            for c in range(3):
                contrast = table[i, 4 + c] - table[i, 7 + c]
                dot += (yuv[y, x, c] - table[i, 7 + c]) * contrast
                norm += contrast * contrast
            spread = (
                freedom * np.exp(-0.5 * (distance / (softness + tail * (error + 0.5))) ** 2)
            ) ** 2
            a = prior + spread / (spread + variance) * (min(max(dot / norm, 0.0), 1.0) - prior)
            a = min(max(0.5 + 1.06 * (a - 0.5), 0.0), 1.0)
            alpha[y, x] = 255 * a + 0.5
            for c in range(3):
                rest = yuv[y, x, c] - a * table[i, 4 + c] - (1 - a) * table[i, 7 + c]
                own = a if c == 0 else min(max(2 * inward / depth - 1, 0.0), 1.0)
                yuv[y, x, c] = min(max(table[i, 4 + c] + own * rest + 0.5, 0), 255)
