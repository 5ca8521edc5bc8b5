"""The benchmarks' measures, as their publishers define them."""

import math

import cv2
import numpy as np

from tracker.shapes import overlap

region_overlap = overlap.mask_overlap
"""DAVIS's J."""


def boundary_accuracy(found: np.ndarray, truth: np.ndarray, reach: int | None = None) -> float:
    """DAVIS's F: the F-measure of boundary pixels, within 0.008 of the diagonal or `reach`."""
    ours, theirs = _boundary(found), _boundary(truth)
    if not (ours.any() and theirs.any()):
        return float(ours.any() == theirs.any())
    reach = reach or math.ceil(0.008 * math.hypot(*truth.shape))
    x, y, w, h = cv2.boundingRect((ours | theirs).view(np.uint8))
    ours, theirs = ours[y : y + h, x : x + w], theirs[y : y + h, x : x + w]
    disc = (np.hypot(*np.indices((2 * reach + 1,) * 2) - reach) <= reach).view(np.uint8)
    precision, recall = (
        cv2.dilate(b.view(np.uint8), disc)[a].mean() for a, b in ((ours, theirs), (theirs, ours))
    )
    return float(2 * precision * recall / max(precision + recall, 1e-9))


def box_overlap(a, b) -> float:
    """Intersection over union of two x, y, w, h boxes; 0 where the first is None."""
    return 0.0 if a is None else float(overlap.box_overlap(a, b))


def area_under_roc(scores: np.ndarray, good: np.ndarray) -> float:
    """The chance that a good frame scores above a bad one."""
    from scipy.stats import mannwhitneyu

    return float(mannwhitneyu(scores[good], scores[~good]).statistic / (good.sum() * (~good).sum()))


def _boundary(mask: np.ndarray) -> np.ndarray:
    padded = np.pad(mask, ((0, 1), (0, 1)), mode="edge")
    return (mask != padded[:-1, 1:]) | (mask != padded[1:, :-1]) | (mask != padded[1:, 1:])
