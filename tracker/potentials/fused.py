"""The tracking potential: gradient x motion x colour distance (Zhong 1997, equation 5.3), with
region evidence beside it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tracker.imaging.pixels import F32, bilinear, byte
from tracker.jit import kernel
from tracker.shapes import Curves

_OUTSIDE = -2.0  # the evidence past the window's edge


class FusionSettings(NamedTuple):
    """Each factor is `floor + x / (x + half)`: a floor keeps one factor from erasing the others.

    A half of zero switches its factor off.
    """

    pull: float = 4.0
    """The weight of the product against the region evidence."""
    polarity: float = 0.7
    """How much an edge needs the evidence to fall across it, outwards."""
    gradient_half: float = 30.0
    motion_half: float = 10.0
    motion_floor: float = 0.5
    colour_half: float = 30.0
    colour_floor: float = 0.5


@dataclass(frozen=True, slots=True, eq=False)
class FusedPotential:
    """Moving a point costs minus the evidence that it takes in, and minus the product there."""

    evidence: np.ndarray
    product: np.ndarray
    depth: np.ndarray
    """Positive inside the outline as it stands: a normal stops where it meets that again."""
    settings: FusionSettings

    def costs(self, curves: Curves, normals: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        pull, polarity = F32(self.settings.pull), F32(self.settings.polarity)
        maps = self.evidence, self.product, self.depth
        return _costs(*maps, curves.points, normals, offsets, pull, polarity)


def fuse(
    pixels: np.ndarray, change: np.ndarray, distance: np.ndarray, settings: FusionSettings
) -> np.ndarray:
    """(4, H, W): the gradient, motion and colour factors, and their product.

    `change` is the frame difference without the camera's motion; `distance` the colour distance.
    """
    return _fuse(pixels, change, distance, settings)


@kernel
def _fuse(
    pixels: np.ndarray, change: np.ndarray, distance: np.ndarray, s: FusionSettings
) -> np.ndarray:
    height, width = pixels.shape
    out, tiny = np.empty((4, height, width), F32), F32(1e-3)
    for y in range(height):
        gradient, motion, colour, product = out[0, y], out[1, y], out[2, y], out[3, y]
        for x in range(width):
            slope = byte(pixels[y, x], 3) + tiny
            gradient[x] = slope / (slope + F32(s.gradient_half))
        for x in range(width):
            motion[x] = (change[y, x] + tiny) / (change[y, x] + tiny + F32(s.motion_half))
        for x in range(width):
            gap = F32(distance[y, x]) if s.colour_half > 0 else F32(0)
            colour[x] = F32(1) - gap / (gap + tiny + F32(s.colour_half))
        for x in range(width):
            both = (F32(s.motion_floor) + motion[x]) * (F32(s.colour_floor) + colour[x])
            product[x] = gradient[x] * both
    return out


@kernel
def _costs(
    evidence: np.ndarray,
    product: np.ndarray,
    depth: np.ndarray,
    points: np.ndarray,
    normals: np.ndarray,
    offsets: np.ndarray,
    pull: np.float32,
    polarity: np.float32,
) -> np.ndarray:
    height, width = evidence.shape
    count, middle = len(offsets), len(offsets) // 2
    costs = np.empty((len(points), count), F32)
    region, edge, deep = np.empty(count + 2, F32), np.empty(count, F32), np.empty(count, F32)
    step = F32(offsets[1] - offsets[0] if count > 1 else 1)
    for n in range(len(points)):
        for k in range(count):
            x = F32(points[n, 0] - 0.5 + offsets[k] * normals[n, 0])
            y = F32(points[n, 1] - 0.5 + offsets[k] * normals[n, 1])
            if 0 <= x < F32(width - 1) and 0 <= y < F32(height - 1):
                i, j = np.uint32(x), np.uint32(y)
                region[k + 1] = bilinear(evidence, i, j, x - F32(i), y - F32(j))
                edge[k] = bilinear(product, i, j, x - F32(i), y - F32(j))
                deep[k] = depth[np.uint32(y + F32(0.5)), np.uint32(x + F32(0.5))]
            else:
                region[k + 1], edge[k], deep[k] = _OUTSIDE, 0, -offsets[k]
        region[0], region[count + 1] = region[1], region[count]
        taken = F32(0)
        for k in range(count):
            taken += (region[k] + region[k + 1]) * step * F32(0.5)
            fall = min(max((region[k] - region[k + 2]) * (F32(0.5) / step), F32(0)), F32(1))
            costs[n, k] = -taken - pull * edge[k] * (F32(1) - polarity + polarity * fall)
        for way in (1, -1):
            left = blocked = False
            for k in range(middle + way, count if way > 0 else -1, way):
                blocked |= left and deep[k] * way > 0
                left |= deep[k] * way < 0
                if blocked:
                    costs[n, k] = costs[n, k - way] + step
    return costs
