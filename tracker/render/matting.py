"""Alpha and the object's own colours, in a band along its edge.

A pixel there is `alpha * foreground + (1 - alpha) * background`. Alpha follows from the edge's
place and softness alone: reading it from each pixel's colour would print texture into the matte.
The colours just inside and outside the band then tell the background's share, which is removed.
"""

import numpy as np

from tracker.jit import inline, kernel
from tracker.render.edges import F32, Edge, normals_of, pooled, sampled
from tracker.shapes import fill

_CLEAR = 2.05  # standard deviations of the edge's blur, beyond which a colour is unmixed
_BLEED = 1.6  # pixels more, over which video's half-size colour spreads
_COLOUR_POOLING = 0.7  # points along the edge; more would smear the object's pattern
_PROBES = np.outer([-1, 1], [0.5, 1, 1.5, 2]).astype(F32)  # inwards and outwards, in band depths


def unmix(yuv: np.ndarray, edge: Edge) -> np.ndarray:
    """Alpha, 0 to 255. The background's share is taken out of `yuv`, in place."""
    rings, softness = edge.rings, edge.softness.astype(F32)
    depth = _CLEAR * softness + _BLEED
    alpha = fill(rings, yuv.shape[1::-1]).view(np.uint8) * np.uint8(255)
    normals = normals_of(rings)
    # On a thin part, or in a narrow gap, the colour is taken from the middle.
    probes = sampled(alpha, rings.points, normals, depth[:, None] * _PROBES.ravel()) > 127
    own = probes.reshape(-1, *_PROBES.shape) == (_PROBES < 0)
    clear = np.logical_and.accumulate(own, axis=2).sum(axis=2, dtype=F32)
    across = depth[:, None] * _PROBES[:, 0] * np.minimum(clear + F32(0.5), _PROBES.shape[1]) / 2
    samples = sampled(yuv, rings.points, normals, across)
    colours = pooled(rings, samples.reshape(-1, 6), _COLOUR_POOLING)
    nearest, squared = _nearest(rings.points.astype(F32), rings.starts, depth, *alpha.shape)
    _unmix(yuv, alpha, nearest, squared, softness, colours)
    return alpha


@inline
def _unit(value: np.float32) -> np.float32:
    return min(max(value, F32(0)), F32(1))


@kernel
def _nearest(
    points: np.ndarray, starts: np.ndarray, reaches: np.ndarray, height: int, width: int
) -> tuple[np.ndarray, np.ndarray]:
    """For each pixel within reach of the rings, the nearest point and the squared distance."""
    nearest = np.empty((height, width), np.uint16)
    squared = np.full((height, width), np.inf, F32)
    for ring in range(len(starts) - 1):
        j = starts[ring + 1] - 1
        for i in range(starts[ring], starts[ring + 1]):
            x0, y0 = points[j, 0] - F32(0.5), points[j, 1] - F32(0.5)
            dx, dy = points[i, 0] - points[j, 0], points[i, 1] - points[j, 1]
            inverse, reach = F32(1 / (dx * dx + dy * dy + 1e-9)), reaches[i]
            left, right = int(x0 + min(dx, 0) - reach + 1), int(x0 + max(dx, 0) + reach + 1)
            top, bottom = int(y0 + min(dy, 0) - reach + 1), int(y0 + max(dy, 0) + reach + 1)
            for y in range(max(top, 0), min(bottom, height)):
                for x in range(max(left, 0), min(right, width)):
                    px, py = F32(x) - x0, F32(y) - y0
                    t = _unit((px * dx + py * dy) * inverse)
                    square = (px - t * dx) ** 2 + (py - t * dy) ** 2
                    if square < min(squared[y, x], reach * reach):
                        squared[y, x], nearest[y, x] = square, i if t > 0.5 else j
            j = i
    return nearest, squared


@kernel
def _unmix(
    yuv: np.ndarray,
    alpha: np.ndarray,
    nearest: np.ndarray,
    squared: np.ndarray,
    softness: np.ndarray,
    colours: np.ndarray,
) -> None:
    """`alpha` comes in as the hard mask. `colours` are the foreground's and the background's."""
    for y in range(alpha.shape[0]):
        for x in range(alpha.shape[1]):
            if squared[y, x] == np.inf:
                continue
            i = nearest[y, x]
            inward = np.sqrt(squared[y, x]) * F32(1 if alpha[y, x] else -1)
            mixed = F32(_CLEAR) * softness[i]
            # This cubic follows the normal distribution, and ends where that has all but ended.
            t = _unit(F32(0.5) + F32(0.5) * inward / mixed)
            a = t * t * (F32(3) - F32(2) * t)
            alpha[y, x] = F32(255) * a + F32(0.5)
            for c in range(3):
                # What the two colours leave unexplained is detail, as far as it is the object's.
                rest = yuv[y, x, c] - a * colours[i, c] - (F32(1) - a) * colours[i, 3 + c]
                kept = _unit((inward - mixed) / F32(_BLEED)) if c else a
                yuv[y, x, c] = min(max(colours[i, c] + kept * rest + F32(0.5), F32(0)), F32(255))
