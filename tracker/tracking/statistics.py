"""Fit statistics: a few numbers that say how well an outline fits its frame."""

from typing import Any, NamedTuple

import cv2
import numpy as np

from tracker.cues.evidence import CERTAIN
from tracker.cues.prior import ShapePrior
from tracker.imaging.pixels import F32, byte, colour_bin
from tracker.jit import kernel
from tracker.shapes import Size
from tracker.tracking.observation import Observation
from tracker.tracking.state import Outline, TrackState

_GAP, _RING = 1.5, 6.0  # the object is compared with its surroundings between these distances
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
    separation: float
    """That of the colour cue, of late."""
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
    """The mean slope over the window; likewise `edge`, along the outline."""
    edge: float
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
    area = max(outline.curves.area, 0)
    ratio = area / max(expected, _LEAST_IN_VIEW * whole)
    pixels, motion = seen.window.levels[0], seen.motion
    maps = seen.distance, seen.shape, seen.colour, seen.flow, motion.residual, pixels
    fields = (
        ratio,
        ratio * min(state.motion.shrinkage, 1),
        expected / whole,
        seen.prediction.response,
        motion.rigidity,
        seen.stiffness,
        seen.reliability.colour,
        seen.ambiguity,
        *_means(outline.distance, *maps),
        _histograms(outline.distance, pixels, _UNTEXTURED if seen.potential.frame.grey else _ALL),
    )
    return FitStatistics._make(fields)


def resemblance(a: np.ndarray, b: np.ndarray) -> float:
    """The Bhattacharyya coefficient of two histograms: 1 if the same, 0 if they share nothing."""
    return float(np.sqrt(a * b).sum())


@kernel
def _means(
    distance: np.ndarray,
    carried: np.ndarray,
    shape: np.ndarray,
    colour: np.ndarray,
    flow: np.ndarray,
    residual: np.ndarray,
    pixels: np.ndarray,
) -> Any:
    """The statistics from `colour_inside` to `prior_overlap`, over every second row."""
    inside = ring = outside = rim = either = any_shape = F32(1e-3)
    colour_in = colour_out = flow_in = flow_out = F32(0)
    residual_in = residual_out = detail = edge = luma = both = in_shape = F32(0)
    for y in range(0, distance.shape[0], 2):
        for x in range(distance.shape[1]):
            d, slope = distance[y, x], byte(pixels[y, x], 3)
            a, on = F32(1) if d > 0 else F32(0), F32(1) if abs(d) < 1 else F32(0)
            b = F32(1) if abs(d + F32((_RING + _GAP) / 2)) < F32((_RING - _GAP) / 2) else F32(0)
            inside, ring, outside, rim = inside + a, ring + b, outside + F32(1) - a, rim + on
            colour_in, colour_out = colour_in + a * colour[y, x], colour_out + b * colour[y, x]
            flow_in, flow_out = flow_in + a * flow[y, x], flow_out + b * flow[y, x]
            residual_in += a * residual[y, x]
            residual_out += (F32(1) - a) * residual[y, x]
            detail, edge, luma = detail + slope, edge + on * slope, luma + a * byte(pixels[y, x], 0)
            c, e = F32(1) if carried[y, x] > 0 else F32(0), F32(1) if shape[y, x] > 0 else F32(0)
            both, either = both + a * c, either + max(a, c)
            in_shape, any_shape = in_shape + a * e, any_shape + max(a, e)
    return (
        colour_in / inside, colour_out / ring, flow_in / inside, flow_out / ring,
        residual_in / inside, residual_out / outside,
        detail / (inside + outside), edge / rim, luma / inside, both / either, in_shape / any_shape,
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
