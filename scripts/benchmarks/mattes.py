"""How true a cut-out's edge is: python -m scripts.benchmarks.mattes DATA

Objects from DATA/davis are laid on frames of other clips with a known alpha, and compressed as
H.264. The cut-out is compared with a feathered mask of the same outline, which is `--grow 0`.
"""

import argparse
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
from tracker.render.cutouts import cut_out
from tracker.render.effects import Effect
from tracker.shapes import Curves, coverage, trace
from tracker.tracking import Result, State

EDGES = ("sharp", "defocused", "moving", "hairy")
OUTLINES = ("exact", "a mask", "1 px off", "2 px off")


class Composite(NamedTuple):
    edge: str
    picture: Picture
    foreground: np.ndarray
    alpha: np.ndarray
    outlines: dict[str, Curves]


def composites(data: Path, clips: slice, zoom: float = 1) -> Iterator[Composite]:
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


def errors(composite: Composite, outline: Curves, effect: Effect) -> tuple[float, float]:
    """Summed over the picture and divided by the outline's length: the error of alpha, and that of
    the premultiplied colour, which a fringe adds to."""
    result = Result(1, State.TRACKED, 1, composite.alpha.shape[::-1], outline)
    rgba = cut_out(composite.picture, [result], effect) / np.float32(255)
    truth = composite.alpha[..., None] * composite.foreground / 255
    edge = cv2.morphologyEx(composite.alpha, cv2.MORPH_GRADIENT, np.ones((9, 9))) > 0
    colour = np.abs(rgba[..., :3] * rgba[..., 3:] - truth).mean(axis=2)[edge].sum()
    length = len(composite.outlines["exact"].points)
    return np.abs(rgba[..., 3] - composite.alpha).sum() / length, colour / length


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds davis/")
    parser.add_argument("--zoom", type=float, default=1, help="2.25 makes 1080p")
    parser.add_argument("--every", type=int, default=3, help="take every Nth clip, from the second")
    arguments = parser.parse_args()
    effects = Effect("cutout", grow=0), Effect("cutout")
    table = [
        [[errors(one, outline, effect) for effect in effects] for outline in one.outlines.values()]
        for one in composites(arguments.data, slice(1, None, arguments.every), arguments.zoom)
    ]
    means = np.reshape(table, (-1, len(EDGES), len(OUTLINES), 2, 2)).mean(axis=0)
    print(f"| edge | {' | '.join(OUTLINES)} |\n" + "|---" * (len(OUTLINES) + 1) + "|")
    for edge, row in zip(EDGES, means[..., 0], strict=True):
        print(f"| {edge} | {' | '.join(f'{plain:.2f} → {true:.2f}' for plain, true in row)} |")
    plain, true = means.mean(axis=(0, 1))
    print(
        f"As a share of the mask's: alpha {true[0] / plain[0]:.2f}, colour {true[1] / plain[1]:.2f}"
    )


if __name__ == "__main__":
    main()
