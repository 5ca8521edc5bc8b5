"""A few numbers that say how well an outline fits its frame."""

from typing import Any, NamedTuple

import cv2
import numpy as np

from tracker.cues.colour import colour_bin
from tracker.imaging.pixels import F32, byte
from tracker.jit import kernel
from tracker.potentials.fused import FusedPotential

_RING = 6.0  # the width of the surroundings that the object is compared with
_BINS = 12


class Signs(NamedTuple):
    share: float
    """The outline's area over that of the remembered shape, as far as that is in the picture."""
    fullness: float
    """The same, had the anchor not shrunk with the outline of late."""
    in_view: float
    """How much of the remembered shape is in the picture."""
    response: float
    """The scout's."""
    rigidity: float
    stiffness: float
    colour: float
    """The mean log ratio of the colours inside; likewise `surroundings`, just outside."""
    surroundings: float
    kinship: float
    """The flow's mean log ratio inside; likewise `company`, just outside."""
    company: float
    misfit: float
    """What the flow leaves unexplained inside; likewise `upheaval`, outside."""
    upheaval: float
    detail: float
    """The mean slope over the window."""
    luma: float
    agreement: float
    """The overlap of the fitted outline with the one that the flow carried here."""
    conformity: float
    """Its overlap with the remembered shape."""
    palettes: np.ndarray
    """(2, bins): coarse colour histograms inside and outside, each summing to 1."""

    @property
    def contrast(self) -> float:
        return (self.colour - self.surroundings) / 3

    def towards(self, other: "Signs", rate: float) -> "Signs":
        """One step of a running average."""
        numbers: Any = (a + rate * (b - a) for a, b in zip(self[:-1], other[:-1], strict=True))
        return Signs._make(
            [*numbers, cv2.addWeighted(self.palettes, 1 - rate, other.palettes, rate, 0)]
        )


def resemblance(a: np.ndarray, b: np.ndarray) -> float:
    """The Bhattacharyya coefficient of two palettes: 1 if the same, 0 if they share nothing."""
    return float(np.sqrt(a * b).sum())


def survey(
    depth: np.ndarray,
    potential: FusedPotential,
    colour: np.ndarray,
    flow: np.ndarray,
    shape: np.ndarray,
    misfit: np.ndarray,
    pixels: np.ndarray,
) -> tuple:
    """The fields of `Signs` from `colour` on, for the outline with this signed distance."""
    return *_means(depth, potential.depth, colour, flow, shape, misfit, pixels), _palettes(
        depth, pixels
    )


@kernel
def _means(
    depth: np.ndarray,
    carried: np.ndarray,
    colour: np.ndarray,
    flow: np.ndarray,
    shape: np.ndarray,
    misfit: np.ndarray,
    pixels: np.ndarray,
) -> tuple[Any, ...]:
    inside = ring = outside = union = either = F32(1e-3)
    ours = theirs = kinship = company = unexplained = upheaval = detail = luma = both = shared = (
        F32(0)
    )
    for y in range(0, depth.shape[0], 2):
        for x in range(depth.shape[1]):
            a = F32(1) if depth[y, x] > 0 else F32(0)
            b = (
                F32(1)
                if abs(depth[y, x] + F32(_RING / 2 + 0.75)) < F32(_RING / 2 - 0.75)
                else F32(0)
            )
            c = F32(1) if carried[y, x] > 0 else F32(0)
            inside, ring, outside = inside + a, ring + b, outside + F32(1) - a
            ours, theirs = ours + a * colour[y, x], theirs + b * colour[y, x]
            kinship, company = kinship + a * flow[y, x], company + b * flow[y, x]
            unexplained += a * misfit[y, x]
            upheaval += (F32(1) - a) * misfit[y, x]
            detail, luma = detail + byte(pixels[y, x], 3), luma + a * byte(pixels[y, x], 0)
            both, union = both + a * c, union + max(a, c)
            d = F32(1) if shape[y, x] > 0 else F32(0)
            shared, either = shared + a * d, either + max(a, d)
    return (
        ours / inside, theirs / ring, kinship / inside, company / ring, unexplained / inside,
        upheaval / outside, detail / (inside + outside), luma / inside, both / union,
        shared / either,
    )  # fmt: skip


@kernel
def _palettes(depth: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    palettes, counts = np.zeros((2, _BINS**3), F32), np.zeros(2, F32)
    for y in range(1, depth.shape[0], 3):
        for x in range(1, depth.shape[1], 3):
            side = np.uint32(depth[y, x] < 0)
            palettes[side, np.uint32(colour_bin(pixels[y, x], _BINS, _BINS))] += 1
            counts[side] += 1
    for row in range(2):
        for i in range(_BINS**3):
            palettes[row, i] /= counts[row] + F32(1e-3)
    return palettes
