"""Which of several outlines round a click the user most probably meant.

People click near the middle of a thing that stands out from what is round it, and that moves as
one. `scripts/tuning/starts.py` fits the weights of these traits.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from tracker.imaging.frame import Frame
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

CHOICES = 3
"""How many outlines a click offers."""
_ACROSS, _MARGIN = 52, 14  # window pixels
_RING = 7  # window pixels round an outline, with which its inside is compared
_SAME = 0.85  # outlines that overlap more than this are one choice to a user


@dataclass(frozen=True, slots=True, eq=False)
class Candidate:
    outline: Curves
    certainty: float
    """Its segmenter's own opinion of it, from 0 to 1."""


def ranked(
    frame: Frame,
    later: Frame | None,
    prompt: Prompt,
    candidates: Sequence[Candidate],
    weights: dict[str, float],
) -> list[Candidate]:
    """The likeliest first, without repeats. Those that heed more of the clicks come before all."""

    def merit(candidate: Candidate) -> tuple[int, float]:
        found = traits(frame, later, prompt, candidate, candidates)
        heeded = -len(prompt.contradicted_by(candidate.outline))
        return heeded, sum(weight * found[name] for name, weight in weights.items())

    kept: list[Candidate] = []
    for candidate in sorted(candidates, key=merit, reverse=True):
        if all(region_overlap(candidate.outline, other.outline) < _SAME for other in kept):
            kept.append(candidate)
    return kept


def traits(
    frame: Frame,
    later: Frame | None,
    prompt: Prompt,
    candidate: Candidate,
    rivals: Sequence[Candidate],
) -> dict[str, float]:
    rings = candidate.outline
    frame, later = enriched(frame, later, rings.box)
    window = window_round(frame, rings.box, _ACROSS, _MARGIN)
    depth = signed_distance(cover_of(window, rings, frame))
    border = ~within_border(window, 1)
    inside, rim = depth >= min(depth.max(), 0), np.abs(depth) <= max(np.abs(depth).min(), 1)
    ring = (depth < -1) & (depth > -_RING)
    ring = ring if ring.any() else border
    second = later and window_round(later, rings.box, _ACROSS, _MARGIN)
    motion = parallax(window, second, (depth < -2) | border)
    speed = np.log1p(np.linalg.norm(motion.flow, axis=2))
    bins, slopes = colour_bins(window.pixels), cv2.dilate(window.pixels[..., 3].copy(), None) + 4.0
    share = math.log(rings.area / math.prod(frame.size))
    gaps = np.minimum(rings.points, frame.size - rings.points).min(axis=1)
    centred = depth_at(rings, prompt.point[0]) / window.pose.scale / max(depth.max(), 1)
    others = [region_overlap(rings, rival.outline) for rival in rivals if rival is not candidate]
    return {
        "certainty": candidate.certainty,
        "agreement": max(others, default=0),
        "size": share,
        "excess": max(share + 2, 0),
        "at frame edge": float(np.mean(gaps < 2 * window.pose.scale + 1)),
        "centred": float(np.clip(centred, 0, 0.7)),
        "ragged": math.log(rim.sum() / math.sqrt(inside.sum())),
        "shared colours": float(np.sqrt(histogram(bins, inside) * histogram(bins, ring)).sum()),
        "edge": float(np.log(slopes[rim]).mean() - np.log(slopes[ring]).mean()),
        "weakest edge": float(np.log(np.percentile(slopes[rim], 15) / np.median(slopes[inside]))),
        "own motion": float(speed[inside].mean() - speed[ring].mean()),
        "still part": float(np.percentile(speed[inside], 25)),
        "motion left out": float(np.percentile(speed[ring], 85)),
        "mismatch": float(motion.mismatch[inside].mean() - motion.mismatch[ring].mean()),
    }
