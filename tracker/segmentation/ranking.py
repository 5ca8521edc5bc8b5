"""Which of several outlines round a click the user most probably meant.

People click near the middle of a thing that stands out from what is round it, and that moves as
one. `scripts/tuning/starts.py` fits the weights of these traits.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TypeVar

import cv2
import numpy as np

from tracker.imaging.sampler import FrameSampler
from tracker.imaging.window import signed_distance
from tracker.segmentation.fast.motion import parallax
from tracker.segmentation.fast.scene import (
    colour_bins,
    cover_of,
    enriched,
    histogram,
    window_round,
    within_border,
)
from tracker.segmentation.prompt import Prompt
from tracker.segmentation.regions import depth_at
from tracker.shapes import Curves
from tracker.shapes.overlap import region_overlap

_ACROSS, _MARGIN = 52, 14  # window pixels
_RING = 7  # window pixels round an outline, with which its inside is compared
_CENTRED = 0.7  # of an outline's greatest depth: nobody aims a click more exactly than this
# A plain patch with a strong rim is often a shirt, not its wearer. But nothing in a natural scene
# is much plainer than this, and a disc on a bare ground must not be marked down without limit.
_PLAINEST = 1.2
_ALIKE, _MOVING = 0.95, 0.3  # a patch with its surroundings' colours and motion is not a thing
_MOST_ZOOM = 1.5  # a speck that is enlarged further has only its own blur round it
_SAME = 0.85  # outlines that overlap more than this are one choice to a user


@dataclass(frozen=True, slots=True, eq=False)
class Candidate:
    outline: Curves
    certainty: float
    """Its segmenter's own opinion of it, from 0 to 1."""
    boxed: bool = field(default=False, kw_only=True)
    """Whether it answers a box that was drawn for the user, and not the click alone."""


C = TypeVar("C", bound=Candidate)


def ranked(
    frame: FrameSampler,
    later: FrameSampler | None,
    prompt: Prompt,
    candidates: Sequence[C],
    weights: dict[str, float],
) -> list[C]:
    """The likeliest first, without repeats. Mere patches of the background come last."""

    def merit(candidate: Candidate) -> tuple[bool, float]:
        found = traits(frame, later, prompt, candidate, candidates)
        stands_out = found["shared colours"] < _ALIKE or found["own motion"] > _MOVING
        return stands_out, sum(weight * found[name] for name, weight in weights.items())

    ordered = sorted(candidates, key=merit, reverse=True)
    kept = distinct([candidate.outline for candidate in ordered])
    return [candidate for candidate in ordered if candidate.outline in kept]


def distinct(outlines: Sequence[Curves]) -> list[Curves]:
    """Without those that are nearly the same as an earlier one."""
    kept: list[Curves] = []
    for rings in outlines:
        if all(region_overlap(rings, other) < _SAME for other in kept):
            kept.append(rings)
    return kept


def weakest_edge(frame: FrameSampler, rings: Curves) -> float:
    """The contrast, in levels, that all but a twentieth of an outline has."""
    window = window_round(frame, rings.box, 2 * _ACROSS, _MARGIN)
    slopes = cv2.dilate(cv2.extractChannel(window.pixels, 3), np.ones((3, 3), np.uint8))
    points = rings.moved(window.pose.inverse()).resampled(1).points
    x, y = points.astype(int).clip(0, np.subtract(window.size, 1)).T
    return float(np.percentile(slopes[y, x], 5))


def traits(
    frame: FrameSampler,
    later: FrameSampler | None,
    prompt: Prompt,
    candidate: Candidate,
    rivals: Sequence[Candidate],
) -> dict[str, float]:
    """What is known of a candidate, by the names that the weights use."""
    rings = candidate.outline
    frame, later = enriched(frame, later, rings.box)
    across = min(_ACROSS, _MOST_ZOOM * max(rings.box[2:]) + 1)
    window = window_round(frame, rings.box, across, _MARGIN)
    depth = signed_distance(cover_of(window, rings, frame))
    border = ~within_border(window, 1)
    inside, rim = depth >= min(depth.max(), 0), np.abs(depth) <= max(np.abs(depth).min(), 1)
    ring = (depth < -1) & (depth > -_RING)
    ring = ring if ring.any() else border
    second = window_round(later, rings.box, across, _MARGIN) if later else None
    motion = parallax(window, second, (depth < -2) | border)
    speed = np.log1p(np.linalg.norm(motion.flow, axis=2))
    bins, slopes = colour_bins(window.pixels), cv2.dilate(window.pixels[..., 3].copy(), None) + 4.0
    centred = depth_at(rings, prompt.point[0]) / window.pose.scale / max(depth.max(), 1)
    others = [region_overlap(rings, rival.outline) for rival in rivals if rival is not candidate]
    return {
        "certainty": candidate.certainty,
        "boxed": float(candidate.boxed),
        "agreement": max(others, default=0),
        "size": math.log(rings.area / math.prod(frame.size)),
        "centred": float(np.clip(centred, 0, _CENTRED)),
        "shared colours": float(np.sqrt(histogram(bins, inside) * histogram(bins, ring)).sum()),
        "edge": float(np.log(slopes[rim]).mean() - np.log(slopes[ring]).mean()),
        "plain": min(math.log(np.median(slopes[rim]) / np.median(slopes[inside])), _PLAINEST),
        "own motion": float(speed[inside].mean() - speed[ring].mean()),
        "mismatch": float(motion.mismatch[inside].mean() - motion.mismatch[ring].mean()),
    }
