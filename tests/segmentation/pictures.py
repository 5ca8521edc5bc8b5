"""Plain pictures whose true outlines are known."""

import numpy as np

from tracker.shapes import coverage, fill
from tracker.shapes.overlap import mask_overlap

SIZE = (320, 240)


def painted(*layers, ground=(215, 215, 205), size=SIZE):
    """Each layer is a region and its colour."""
    picture = np.full((*size[::-1], 3), ground, float)
    for rings, colour in layers:
        picture += coverage(rings, size)[..., None] * (np.array(colour) - picture)
    return np.random.default_rng(0).normal(picture, 2).clip(0, 255).round().astype(np.uint8)


def overlap(found, *truths, size=SIZE):
    return mask_overlap(fill(found, size), np.any([fill(each, size) for each in truths], axis=0))
