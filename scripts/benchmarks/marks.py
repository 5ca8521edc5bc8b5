"""Frames with true masks, and the marks that a user might make on them."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, pairwise
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from tracker.imaging.sampler import FrameSampler
from tracker.media.video import open_video
from tracker.parsing import Point
from tracker.segmentation.regions import ellipse
from tracker.shapes import Box, Curves, Pose, coverage, fill, oriented
from tracker.shapes.overlap import box_overlap, mask_overlap

SETS = ("davis", "cells", "crowd")
_FEWEST = 200  # pixels of an object that is worth marking


@dataclass(frozen=True, eq=False)
class Example:
    set: str
    clip: str
    frame: FrameSampler
    later: FrameSampler
    mask: np.ndarray

    def overlap(self, rings: Curves) -> float:
        """J, or the overlap of boxes where the truth is only a box."""
        if self.set == "boxes":
            return box_overlap(rings.box, tight_box(self.mask))
        return mask_overlap(fill(rings, self.frame.size), self.mask)


def examples(data: Path, count: int) -> Iterator[Example]:
    """From `count` evenly spaced frames of each clip. Of the crowd's many cells, the first only."""
    for name in SETS:
        for video in sorted((data / name).glob("*.mp4")):
            masks = sorted(video.with_suffix("").glob("*.png"))
            places = np.linspace(0, len(masks) - 2, 1 if name == "crowd" else count).astype(int)
            chosen = {int(masks[i].stem): masks[i] for i in places}
            frames = islice(open_video(video).frames(), max(chosen) + 2)
            for index, pair in enumerate(pairwise(frames)):
                if index in chosen:
                    labels = np.array(Image.open(chosen[index]))
                    labels = labels if name == "crowd" else labels > 0
                    frame, later = (FrameSampler.of(each.rgb()) for each in pair)
                    for label in np.unique(labels)[1:]:
                        if (mask := labels == label).sum() >= _FEWEST:
                            yield Example(name, video.stem, frame, later, mask)


def box_examples(data: Path, count: int) -> Iterator[Example]:
    """Every 50th frame of the clips whose truth is a box, with the ellipse in it as the mask."""
    for video in sorted((data / "boxes").glob("*.mp4")):
        boxes = np.loadtxt(video.with_suffix(".txt"), delimiter=",")[::50][:count]
        pairs = islice(pairwise(open_video(video).frames()), 0, None, 50)
        for box, pair in zip(boxes, pairs, strict=False):
            frame, later = (FrameSampler.of(each.rgb()) for each in pair)
            yield Example("boxes", video.stem, frame, later, fill(ellipse(box), frame.size))


def drawn_example(seed: int) -> Example:
    """A small, plain shape on a plain or mottled ground, as in a laboratory's video."""
    random, size = np.random.default_rng(seed), (160, 120)
    turns, long = np.linspace(0, 2 * np.pi, 90, endpoint=False), random.uniform(4, 30)
    points = np.column_stack(
        [long * np.cos(turns), max(long * random.uniform(0.35, 1), 3) * np.sin(turns)]
    )
    points *= 1 + random.choice([0, 0.3]) * np.cos(random.integers(2, 6) * turns)[:, None]
    rings = Curves.of([points]).moved(Pose(np.exp(3j * random.random()), 80 + 60j))
    ground = random.uniform(30, 220, 3 if seed % 2 else 1)
    colour = (ground + random.uniform(50, 200, len(ground))) % 255
    mottle = cv2.GaussianBlur(random.normal(0, random.choice([0, 40]), size[::-1]), (0, 0), 2)
    frames = []
    for shift in (0, complex(*random.normal(0, 1.5, 2)) * (seed % 3 > 0)):
        share = coverage(rings.moved(Pose(1, shift)), size)[..., None]
        picture = share * colour + (1 - share) * (ground + mottle[..., None])
        frames.append(FrameSampler.of(random.normal(picture, 2).clip(0, 255).astype(np.uint8)))
    return Example("drawn", f"shape {seed}", *frames, fill(rings, size))


def tight_box(mask: np.ndarray) -> Box:
    x, y, w, h = map(float, cv2.boundingRect(mask.view(np.uint8)))
    return x, y, w, h


def careless_box(mask: np.ndarray, random: np.random.Generator, low: float, high: float) -> Box:
    """Each side is moved outwards by between these shares of the box's size."""
    x, y, w, h = tight_box(mask)
    corners = np.array([x, y, x + w, y + h]) + random.uniform(low, high, 4) * (-w, -h, w, h)
    left, top, right, bottom = corners.clip(0, mask.shape[::-1] * 2).tolist()
    return left, top, right - left, bottom - top


def careless_polygon(mask: np.ndarray, random: np.random.Generator) -> Curves:
    """A few corners, up to a tenth of the object's size outside it, each a little misplaced."""
    size = np.sqrt(mask.sum())
    near = _depths(~mask, outside=True) <= random.uniform(0, 0.1) * size
    rings = cv2.findContours(near.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
    error = random.uniform(0.01, 0.07) * size
    corners = cv2.approxPolyDP(max(rings, key=cv2.contourArea), error, True)[:, 0] + 0.5
    corners = random.normal(corners, error / 2).clip(0, mask.shape[::-1])
    return oriented(Curves.of([corners]))


def deepest(mask: np.ndarray) -> Point:
    y, x = np.unravel_index(_depths(mask).argmax(), mask.shape)
    return float(x) + 0.5, float(y) + 0.5


def careless_click(mask: np.ndarray, random: np.random.Generator) -> Point:
    """Anywhere that is at least half as deep in the object as its deepest pixel."""
    depths = _depths(mask)
    y, x = random.choice(np.argwhere(depths >= depths.max() / 2))
    return float(x) + 0.5, float(y) + 0.5


def next_click(mask: np.ndarray, rings: Curves) -> tuple[Point, bool]:
    """The deepest pixel of an outline's errors, and whether it is on the object."""
    found = fill(rings, mask.shape[::-1])
    x, y = deepest(max(mask & ~found, found & ~mask, key=lambda error: _depths(error).max()))
    return (x, y), bool(mask[int(y), int(x)])


def _depths(mask: np.ndarray, outside: bool = False) -> np.ndarray:
    padded = np.pad(mask, 1, constant_values=outside).view(np.uint8)
    return cv2.distanceTransform(padded, cv2.DIST_L2, 5)[1:-1, 1:-1]
