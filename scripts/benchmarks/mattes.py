"""How true a cut-out's edge is: python -m scripts.benchmarks.mattes DATA

Objects from DATA/davis are laid on frames of other clips with a known alpha, and compressed as
H.264. The matte is compared with a feathered mask of the same outline.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from tracker.media.video import open_video
from tracker.media.writer import VideoWriter
from tracker.picture import Picture
from tracker.shapes import Curves, coverage, trace

EDGES = ("sharp", "defocused", "moving", "hairy")
OUTLINES = ("exact", "a mask", "1 px off", "2 px off")
BAND = 10  # pixels on either side of the true edge, in which errors are counted


class Composite(NamedTuple):
    edge: str
    picture: Picture
    foreground: np.ndarray
    alpha: np.ndarray
    outlines: dict[str, Curves]


def composites(
    data: Path, clips: slice, zoom: float = 1, plain: bool = False
) -> Iterator[Composite]:
    videos = sorted((data / "davis").glob("*.mp4"))
    size = round(427 * zoom) * 2, round(240 * zoom) * 2
    for number in range(len(videos))[clips]:
        rng = np.random.default_rng(number)
        video, other = videos[number], videos[(number + 7) % len(videos)]
        front, back = (_sized(open_video(path).frame(0).rgb(), size) for path in (video, other))
        mask = np.float32(np.array(Image.open(video.with_suffix("") / "00000.png")) > 0)
        mask = cv2.GaussianBlur(_sized(mask, size), (0, 0), 2 * zoom)
        rings = trace(mask).resampled(1)
        # The clip's own edge is moved aside, or it would lie under the one that is made here.
        front = np.roll(front, (size[1] // 8, size[0] // 16), (0, 1))
        if plain:
            front, back = (rng.uniform(30, 225, 3) + (part - 128.0) / 8 for part in (front, back))
        for edge in EDGES:
            alpha, colours = _soft(edge, rings, np.float32(front), rng, zoom)
            mixed = alpha[..., None] * colours + (1 - alpha[..., None]) * back
            mixed = np.uint8(np.clip(mixed + rng.normal(0.5, 1.5, mixed.shape), 0, 255))
            astray = (_astray(rings, pixels * zoom, rng) for pixels in (1, 2))
            outlines = dict(zip(OUTLINES, (rings, trace(alpha > 0.5), *astray), strict=True))
            yield Composite(edge, _compressed(mixed), np.uint8(colours), alpha, outlines)


def _sized(image: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    return cv2.resize(image, size, interpolation=cv2.INTER_CUBIC)


def _soft(
    edge: str, rings: Curves, colours: np.ndarray, rng: np.random.Generator, zoom: float
) -> tuple[np.ndarray, np.ndarray]:
    alpha = coverage(rings, colours.shape[1::-1])
    if edge == "hairy":
        hair = np.zeros(alpha.shape, np.uint8)
        for point, normal in zip(rings.points[::3], rings.normals()[::3], strict=True):
            tip = point + (normal + rng.normal(0, 0.4, 2)) * rng.uniform(0, 4 * zoom)
            cv2.line(hair, *np.int32(16 * np.array([point, tip]) - 8), 160, 1, cv2.LINE_AA, 4)
        return np.maximum(alpha, hair / np.float32(255)), colours
    if edge == "moving":
        return cv2.blur(alpha, (streak := (int(3 * zoom) * 2 + 1, 1))), cv2.blur(colours, streak)
    if edge == "defocused":
        return cv2.GaussianBlur(alpha, (0, 0), 2 * zoom), cv2.GaussianBlur(
            colours, (0, 0), 2 * zoom
        )
    return alpha, colours


def _astray(rings: Curves, pixels: float, rng: np.random.Generator) -> Curves:
    """Shifted, swollen or shrunk, and wavy, by `pixels` along the normals as a root mean square."""
    normals, steps = rings.normals(), np.arange(len(rings.points))
    waves = sum(np.sin(steps / rng.uniform(6, 30) + rng.uniform(0, 7)) for _ in range(2))
    offsets = normals @ rng.normal(0, 1, 2) + rng.normal(0, 1) + 0.5 * waves
    moved = rings.points + normals * (pixels * offsets / np.sqrt(np.mean(offsets**2)))[:, None]
    return rings.at(moved).resampled(3)


def _compressed(rgb: np.ndarray) -> Picture:
    with tempfile.TemporaryDirectory() as folder:
        with VideoWriter(path := Path(folder, "composite.mp4"), crf=20) as writer:
            writer.write(rgb)
        video = open_video(path)
        picture = video.frame(0).picture
        video.close()
    return picture
