"""Searches whose right answers are known, for fitting and judging the localiser's score."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from scripts import stills
from scripts.benchmarks.ethz import CLASSES, model_path, photos
from tracker.localisation import Pattern, from_mask, from_rings
from tracker.media.images import list_images, read_image
from tracker.media.video import open_video
from tracker.shapes import Curves, Pose
from tracker.workflows.find.templates import open_template

_SIZE = (384, 288)


@dataclass(frozen=True)
class Question:
    name: str
    """Of the template's class."""
    pattern: Pattern
    boxes: np.ndarray
    """x, y, w, h of each instance in the picture."""


Case = tuple[np.ndarray, list[Question]]
"""A picture, and what is sought in it."""
NONE = np.empty((0, 4))


def ethz(data: Path) -> Iterator[Case]:
    """Each drawing in each photo."""
    patterns = {kind: open_template(model_path(data, kind)) for kind in CLASSES}
    for photo in photos(data):
        asked = (
            Question(k, p, photo.boxes if k == photo.kind else NONE) for k, p in patterns.items()
        )
        yield read_image(photo.path), list(asked)


def davis(data: Path, gaps: tuple[int, ...] = (6, 14)) -> Iterator[Case]:
    """Each clip's first silhouette in later frames, where it has bent, and in other clips."""
    clips = sorted((data / "davis").glob("*.mp4"))

    def mask(clip: Path, frame: int) -> np.ndarray:
        return np.array(Image.open(clip.with_suffix("") / f"{frame:05}.png")) > 0

    patterns = [from_mask(mask(clip, 0)) for clip in clips]
    for n, clip in enumerate(clips):
        video = open_video(clip)
        for gap in gaps:
            box = np.array([cv2.boundingRect(mask(clip, gap).view(np.uint8))], float)
            others = [(n + gap + k) % len(clips) for k in range(4)]
            asked = [Question(clips[k].stem, patterns[k], NONE) for k in others]
            yield video.frame(gap).rgb(), [Question(clip.stem, patterns[n], box), *asked]


def silhouettes(data: Path, member: int) -> dict[str, np.ndarray]:
    """One outline from each class of MPEG-7, about the origin and 100 pixels across."""
    rings = {}
    for path in list_images(data / "mpeg7"):
        name, number = path.stem.rsplit("-", 1)
        if int(number) == member:
            pattern = from_mask(read_image(path)[..., 0] > 127)
            ring = pattern.region.pieces[pattern.region.areas.argmax()]
            ring = stills.put(ring, 0, 0, 0, 100 / pattern.size)
            rings[name] = Curves.of([ring]).resampled(1.0).points
    return rings


def painted(data: Path, spoil: str, member: int = 1) -> Iterator[Case]:
    """Each silhouette on a photo or among crisp shapes, and two others that are not there.

    `spoil` is "mixed" (warped, drawn in lines or up to 30% hidden), "bent" (its two halves meet at
    40° to 60°) or "hidden" (40% to 50% of its outline is).
    """
    random, grounds = np.random.default_rng(member), list_images(data / "wang")
    rings = silhouettes(data, member)
    classes = len(rings)
    if spoil == "mixed":  # plain shapes are never asked for in vain, since clutter holds them
        for corners, breadth in product((3, 4, 5, 40), (1, 0.5)):
            turns = 2 * np.pi * (np.arange(corners) + member / 2) / corners
            ring = 60 * np.c_[np.cos(turns), breadth * np.sin(turns)]
            rings[f"{corners} by {breadth}"] = Curves.of([ring]).resampled(1.0).points
    names, patterns = list(rings), [from_rings(Curves.of([ring])) for ring in rings.values()]
    for n, ring in enumerate(rings.values()):
        photo, other = (cv2.resize(read_image(p), _SIZE) for p in random.choice(grounds, 2))
        image = stills.ground(_SIZE, 40, n + member) if n % 3 == 0 else photo.astype(np.float32)
        if spoil == "bent":
            ring = stills.folded(ring, random.choice([-1, 1]) * random.uniform(40, 60))
        elif spoil == "mixed":
            ring = stills.bent(ring, random.uniform(0, 4))
        scale = random.uniform(0.5, 1) * min(230 / np.ptp(ring), 1.5)
        ring = Pose.of(
            *random.uniform((150, 125), (234, 163)), random.uniform(-12, 12), scale
        ).apply(ring)
        pen = 2 if spoil == "mixed" and n % 6 == 0 else 0
        stills.paint(image, ring, random.uniform(0, 90 if n % 3 == 0 else 255, 3), pen)
        share = {"hidden": random.uniform(0.4, 0.5), "mixed": random.uniform(-0.4, 0.3)}.get(
            spoil, 0
        )
        if share > 0:
            way = np.exp(1j * random.uniform(0, 2 * np.pi))
            edge = np.quantile(ring @ (way.real, way.imag), 1 - share)
            y, x = np.mgrid[: _SIZE[1], : _SIZE[0]]
            cover = x * way.real + y * way.imag > edge
            image[cover] = other[cover]
        absent = [(n + step) % classes for step in (17 + member, 41 + member)]
        asked = [Question(names[k], patterns[k], NONE) for k in absent]
        own = Question(names[n], patterns[n], np.array([Curves.of([ring]).box]))
        yield stills.photographed(image, seed=n), [own, *asked]
