"""Benchmark clips: `NAME.mp4` with masks in `NAME/`, or with one box a line in `NAME.txt`."""

import time
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from PIL import Image

from scripts.benchmarks.marks import deepest
from tracker.media.video import open_video
from tracker.picture import Picture
from tracker.shapes import trace
from tracker.tracking import Result, Tracker


@dataclass(frozen=True)
class Clip:
    video: Path

    @property
    def name(self) -> str:
        return self.video.stem

    def frames(self, rgb: bool = False) -> list[Picture]:
        """Every frame, as the command line gives it to the tracker, or as RGB."""
        return [frame.rgb() if rgb else frame.picture for frame in open_video(self.video).frames()]

    def masks(self) -> dict[int, np.ndarray]:
        """The true masks, by frame number."""
        return {index: labels > 0 for index, labels in self.labels().items()}

    def labels(self) -> dict[int, np.ndarray]:
        paths = sorted(self.video.with_suffix("").glob("*.png"))
        return {int(path.stem): np.array(Image.open(path)) for path in paths}

    @cached_property
    def boxes(self) -> np.ndarray:
        return np.loadtxt(self.video.with_suffix(".txt"), delimiter=",")


def clips(folder: Path) -> list[Clip]:
    return [Clip(video) for video in sorted(folder.glob("*.mp4"))]


def follow(frames: list[Picture], **options) -> tuple[list[Result], float]:
    """Every frame's result, and the seconds that `Tracker.update` took on each."""
    follower = Tracker(frames[0], **options)
    results, began = [follower.result], time.perf_counter()
    results += [follower.update(frame) for frame in frames[1:]]
    return results, (time.perf_counter() - began) / (len(frames) - 1)


def bounds(mask: np.ndarray) -> tuple[float, float, float, float]:
    return trace(mask).box


def start_from(mask: np.ndarray, kind: str) -> dict:
    """`Tracker`'s keyword for a true mask, its bounding box, or a click on its deepest pixel."""
    if kind == "click":
        return {"point": deepest(mask)}
    return {"mask": mask} if kind == "mask" else {"box": bounds(mask)}
