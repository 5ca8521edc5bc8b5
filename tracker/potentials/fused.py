"""The tracking potential: gradient x motion x colour distance (Zhong 1997, equation 5.3) on the
frame's own pixels, with the window's region evidence beside it.

The frame is sampled only along the template's normals, so the cost does not grow with its size.
"""

from typing import NamedTuple

import numpy as np

from tracker.imaging.pixels import F32, byte, colour_gap, packed, sample
from tracker.imaging.sampler import FrameSampler
from tracker.jit import inline, kernel
from tracker.potentials.colour_distance import ColourDistance
from tracker.shapes import Curves, Pose

_SIDE = 2  # the motion and colour factors look this many samples to either side of a place
_FLAT = 1e-3


class FusionSettings(NamedTuple):
    """Each factor runs from 0 to 1. A half, in levels, of zero switches its factor off."""

    pull: float = 8.0
    """The weight of the product against the region evidence."""
    gradient_half: float = 25.0
    """The step in colour that counts half, on a normal that has no stronger one."""
    rivalry: float = 1.2
    """How much the strongest step on the same normal raises that half."""
    mixing: float = 1.5
    """How far evidence is ignored on an edge, where a pixel mixes both sides."""
    motion_half: float = 12.0
    motion_floor: float = 0.5
    """A floor keeps one factor from erasing the others, as motion would for a still object."""
    colour_half: float = 20.0
    colour_floor: float = 0.5


class FusedPotential(NamedTuple):
    """Moving a point costs minus the evidence that it takes in, and minus the product there.

    Curves are in the pixels of the window, which `window` maps to the frame's.
    """

    frame: FrameSampler
    window: Pose
    evidence: np.ndarray
    background: np.ndarray
    """The background model, against which motion is seen."""
    colour_distance: ColourDistance
    grid: np.ndarray
    """The affine map from the window to the grid over the object."""
    settings: FusionSettings

    def costs(self, curves: Curves, normals: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        step = float(offsets[1] - offsets[0]) if len(offsets) > 1 else 1.0
        places = _places(curves.points, normals, step, len(offsets) + 2 * _SIDE)
        factors = self.factors(places, curves.points)
        return _costs(places, factors, self.evidence, F32(step), self.settings)

    def factors(self, places: np.ndarray, points: np.ndarray) -> np.ndarray:
        """(4, N, K): gradient, motion, colour and their product, at (2, N, K + 4) `places` that
        run outwards in lines through `points`."""
        pixels = self.frame.at(places, self.window)
        gaps = self.colour_distance.measure(pixels, points, self.grid)
        return _factors(
            pixels, gaps, places, packed(self.background), self.frame.channels, self.settings
        )

    def maps(self, distance: np.ndarray) -> np.ndarray:
        """(4, H, W): the factors all over the window, for an outline with this signed distance."""
        down, across = np.gradient(-distance.astype(np.float64))
        outward = np.stack([across, down], axis=2) / (np.hypot(across, down)[..., None] + _FLAT)
        points = np.indices(distance.shape)[::-1].reshape(2, -1).T + 0.5
        points = np.ascontiguousarray(points)
        places = _places(points, outward.reshape(-1, 2), 0.5, 1 + 2 * _SIDE)
        return self.factors(places, points).reshape(4, *distance.shape)


@kernel
def _places(points: np.ndarray, normals: np.ndarray, step: float, count: int) -> np.ndarray:
    places = np.empty((2, len(points), count), F32)
    for axis in range(2):
        for n in range(len(points)):
            stride = F32(step * normals[n, axis])
            first = F32(points[n, axis]) - F32(count // 2) * stride
            for k in range(count):
                places[axis, n, k] = first + F32(np.int32(k)) * stride
    return places


@inline
def _contrast(more: np.float32, less: np.float32, half: np.float32) -> np.float32:
    """Near 1 where `more` is much the larger, a half where they are alike, and 0 the other way."""
    return min(max(F32(0.5) + (more - less) / (more + less + F32(2) * half), F32(0)), F32(1))


@kernel
def _factors(
    pixels: np.ndarray,
    gaps: np.ndarray,
    places: np.ndarray,
    background: np.ndarray,
    channels: np.uint32,
    s: FusionSettings,
) -> np.ndarray:
    lines, length = pixels.shape
    words, far, xs, ys = pixels.ravel(), gaps.ravel(), places[0].ravel(), places[1].ravel()
    right, bottom = F32(background.shape[1] - 1), F32(background.shape[0] - 1)
    behind, change = np.empty(len(words), np.uint32), np.empty(len(words), F32)
    for i in range(len(words)):
        x, y = min(max(xs[i], F32(0)), right), min(max(ys[i], F32(0)), bottom)
        behind[i] = background[np.uint32(y), np.uint32(x)]
    for i in range(len(words)):
        change[i] = colour_gap(words[i], behind[i] & channels) * byte(behind[i], 3) * F32(1 / 255)
    # The lines are treated as one, which vectorises; what straddles two of them is dropped below.
    count = len(words) - 2 * _SIDE
    slope, motion, colour = np.empty(count, F32), np.ones(count, F32), np.ones(count, F32)
    for i in range(count):
        total = F32(0)
        for c in range(3):
            total += (byte(words[i + _SIDE + 1], c) - byte(words[i + _SIDE - 1], c)) ** 2
        slope[i] = total
    for i in range(count if s.motion_half else 0):
        motion[i] = _contrast(change[i], change[i + 2 * _SIDE], F32(s.motion_half))
    for i in range(count if s.colour_half else 0):
        colour[i] = _contrast(far[i + 2 * _SIDE], far[i], F32(s.colour_half))
    out = np.empty((4, lines, length - 2 * _SIDE), F32)
    for n in range(lines):
        first, strongest = n * length, F32(0)
        for k in range(out.shape[2]):
            strongest = max(strongest, slope[first + k])
        half = F32(s.gradient_half**2) + F32(s.rivalry) * strongest
        for k in range(out.shape[2]):
            at = np.uint64(first + k)
            edge = slope[at] / (slope[at] + half) if s.gradient_half else F32(1)
            out[0, n, k], out[1, n, k], out[2, n, k] = edge, motion[at], colour[at]
            both = (F32(s.motion_floor) + motion[at]) * (F32(s.colour_floor) + colour[at])
            out[3, n, k] = edge * both
    return out


@kernel
def _costs(
    places: np.ndarray,
    factors: np.ndarray,
    evidence: np.ndarray,
    step: np.float32,
    s: FusionSettings,
) -> np.ndarray:
    costs = np.empty(factors.shape[1:], F32)
    mixed = F32(s.mixing * (1 + s.rivalry) if s.gradient_half else 0)
    for n in range(len(costs)):
        taken = before = F32(0)
        for k in range(factors.shape[2]):
            here = sample(evidence, places[0, n, k + _SIDE], places[1, n, k + _SIDE])
            here *= max(F32(1) - mixed * factors[0, n, k], F32(0))
            taken += (before + here) * step * F32(0.5)
            costs[n, k], before = -taken - F32(s.pull) * factors[3, n, k], here
    return costs
