"""Fit statistics: a few numbers that say how well an outline fits its frame."""

from typing import Any, NamedTuple

import cv2
import numpy as np

from tracker.cues.evidence import CERTAIN
from tracker.cues.prior import ShapePrior
from tracker.imaging.pixels import F32, byte, colour_bin
from tracker.jit import kernel
from tracker.shapes import Curves, Size
from tracker.tracking.observation import Observation
from tracker.tracking.state import Outline, TrackState

_RING = 6.0  # the width of the surroundings that the object is compared with
_BINS = 12
_ALL, _UNTEXTURED = (
    0xFFFFFF,
    0xFFFF,
)  # grey video's texture is too fickle for histograms this coarse
_LEAST_IN_VIEW = 0.3  # an area ratio to less of the object than this would be noise


class FitStatistics(NamedTuple):
    area_ratio: float
    """The outline's area over that of the remembered shape, as far as that is in the picture."""
    visible: float
    """The same, had the pose not shrunk with the outline of late."""
    in_view: float
    """How much of the remembered shape is in the picture."""
    response: float
    """The correlation filter's."""
    rigidity: float
    stiffness: float
    ambiguity: float
    """From 0 to 1: how little the cues have told this object from its surroundings."""
    colour_inside: float
    """The mean log ratio of the colours; "outside" is a narrow band round the outline."""
    colour_outside: float
    flow_inside: float
    """The mean of the motion cue."""
    flow_outside: float
    residual_inside: float
    """What the flow leaves unexplained; here "outside" is the rest of the window."""
    residual_outside: float
    detail: float
    """The mean slope over the window."""
    luma: float
    predicted_overlap: float
    """The overlap of the fitted outline with the one that the flow carried here."""
    prior_overlap: float
    """Its overlap with the remembered shape."""
    histograms: np.ndarray
    """(2, bins): coarse colour histograms inside and outside, each summing to 1."""

    @property
    def contrast(self) -> float:
        return (self.colour_inside - self.colour_outside) / CERTAIN

    def towards(self, other: "FitStatistics", rate: float) -> "FitStatistics":
        """One step of a running average."""
        numbers: Any = [a + rate * (b - a) for a, b in zip(self[:-1], other[:-1], strict=True)]
        histograms = cv2.addWeighted(self.histograms, 1 - rate, other.histograms, rate, 0)
        return FitStatistics._make([*numbers, histograms])


def measure_fit(
    state: TrackState, prior: ShapePrior, seen: Observation, outline: Outline, size: Size
) -> FitStatistics:
    whole, expected = prior.area * seen.pose.scale**2, prior.in_view(seen.pose, size)[0]
    ratio = in_frame(outline, seen, size).area / max(expected, _LEAST_IN_VIEW * whole)
    pixels, motion = seen.window.levels[0], seen.motion
    maps = seen.distance, seen.colour, seen.flow, seen.shape, motion.residual, pixels
    return FitStatistics(
        ratio,
        ratio * min(state.motion.shrinkage, 1),
        expected / whole,
        seen.prediction.response,
        motion.rigidity,
        seen.stiffness,
        seen.ambiguity,
        *_means(outline.distance, *maps),
        _histograms(outline.distance, pixels, _UNTEXTURED if seen.potential.frame.grey else _ALL),
    )


def in_frame(outline: Outline, seen: Observation, size: Size) -> Curves:
    return outline.rings.moved(seen.window.pose).within(size)


def resemblance(a: np.ndarray, b: np.ndarray) -> float:
    """The Bhattacharyya coefficient of two histograms: 1 if the same, 0 if they share nothing."""
    return float(np.sqrt(a * b).sum())


@kernel
def _means(
    distance: np.ndarray,
    carried: np.ndarray,
    colour: np.ndarray,
    flow: np.ndarray,
    shape: np.ndarray,
    residual: np.ndarray,
    pixels: np.ndarray,
) -> Any:
    inside = ring = outside = union = either = F32(1e-3)
    ours = theirs = our_flow = their_flow = unexplained = disturbed = detail = luma = both = (
        shared
    ) = F32(0)
    for y in range(0, distance.shape[0], 2):
        for x in range(distance.shape[1]):
            a = F32(1) if distance[y, x] > 0 else F32(0)
            b = (
                F32(1)
                if abs(distance[y, x] + F32(_RING / 2 + 0.75)) < F32(_RING / 2 - 0.75)
                else F32(0)
            )
            c = F32(1) if carried[y, x] > 0 else F32(0)
            inside, ring, outside = inside + a, ring + b, outside + F32(1) - a
            ours, theirs = ours + a * colour[y, x], theirs + b * colour[y, x]
            our_flow, their_flow = our_flow + a * flow[y, x], their_flow + b * flow[y, x]
            unexplained += a * residual[y, x]
            disturbed += (F32(1) - a) * residual[y, x]
            detail, luma = detail + byte(pixels[y, x], 3), luma + a * byte(pixels[y, x], 0)
            both, union = both + a * c, union + max(a, c)
            d = F32(1) if shape[y, x] > 0 else F32(0)
            shared, either = shared + a * d, either + max(a, d)
    return (
        ours / inside, theirs / ring, our_flow / inside, their_flow / ring, unexplained / inside,
        disturbed / outside, detail / (inside + outside), luma / inside, both / union,
        shared / either,
    )  # fmt: skip


@kernel
def _histograms(distance: np.ndarray, pixels: np.ndarray, channels: int) -> np.ndarray:
    histograms, counts = np.zeros((2, _BINS**3), F32), np.zeros(2, F32)
    for y in range(1, distance.shape[0], 3):
        for x in range(1, distance.shape[1], 3):
            side = np.uint32(distance[y, x] < 0)
            histograms[side, np.uint32(colour_bin(pixels[y, x] & channels, _BINS, _BINS))] += 1
            counts[side] += 1
    for row in range(2):
        for i in range(_BINS**3):
            histograms[row, i] /= counts[row] + F32(1e-3)
    return histograms
