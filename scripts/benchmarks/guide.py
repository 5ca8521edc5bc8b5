"""Accuracy with the guide, as a whole job gets it: filled from both sides.

python -m scripts.benchmarks.guide DATA/davis [--quality best] [--start box] [--every 3]

The folder may also be DATA/cells, DATA/crowd or DATA/boxes, or `synthetic` for scenes of our own.
"""

import argparse
import time
from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from scripts import scenes
from scripts.benchmarks.datasets import Clip, clips, start_from
from scripts.benchmarks.measures import boundary_accuracy, box_overlap, region_overlap
from tracker.guide import QUALITIES, load
from tracker.picture import Picture
from tracker.tracking import Result, Settings, warm_up
from tracker.tracking.guidance import TwoWayTracker


def follow(
    frames: Iterable[Picture], quality: str, *starts: dict
) -> tuple[list[list[Result]], float]:
    """Every frame's results, and the processor's seconds a frame after the starts."""
    group, rows, frames = TwoWayTracker(Settings(quality=quality)), [], iter(frames)
    first = next(frames)
    for start in starts:
        group.add(first, **start)
    began = time.process_time()
    for frame in frames:
        group.update(frame)
        rows += group.ready()
    rows += group.flush()
    return rows, (time.process_time() - began) / (len(rows) - 1)


def prepare() -> None:
    """One thread, with everything compiled and loaded."""
    cv2.setNumThreads(1)
    warm_up()
    load()


def masks(everything: list[Clip], quality: str, start: str) -> None:
    means, scored = [], []
    for clip in everything:
        frames, truth = clip.frames(), clip.masks()
        rows, seconds = follow(frames, quality, start_from(truth[0], start))
        scores = []
        for i in (i for i in truth if 0 < i < len(frames) - 1):
            pair = rows[i][0].mask(), truth[i]
            scores.append((region_overlap(*pair), boundary_accuracy(*pair)))
            if truth[i].any():
                scored.append((scores[-1][0], rows[i][0].confidence))
        means.append((*np.mean(scores, axis=0), 1e3 * seconds))
        print("{:18} J {:.3f}  F {:.3f}  {:.0f} ms".format(clip.name, *means[-1]), flush=True)
    print("| {} | {} | {:.3f} | {:.3f} | {:.0f} ms".format(quality, start, *np.mean(means, axis=0)))
    overlap, confidence = np.transpose(scored)
    for name, chosen in (("J < 0.5", overlap < 0.5), ("J > 0.7", overlap > 0.7)):
        print(f"doubtful: {(confidence[chosen] < 0.5).sum()} of {chosen.sum()} frames with {name}")


def boxes(everything: list[Clip], quality: str) -> None:
    means = []
    for clip in everything:
        rows, seconds = follow(clip.frames(), quality, {"box": tuple(clip.boxes[0])})
        found = [row[0].box for row in rows[1:]]
        overlaps = np.array(list(map(box_overlap, found, clip.boxes[1:])))
        means.append((np.mean(overlaps >= 0.3), overlaps.mean(), 1e3 * seconds))
        print(
            "{:12} on it {:.3f}  overlap {:.3f}  {:.0f} ms".format(clip.name, *means[-1]),
            flush=True,
        )
    print("| {} | {:.3f} | {:.3f} | {:.0f} ms".format(quality, *np.mean(means, axis=0)))


def crowd(clip: Clip, quality: str) -> None:
    labels = [np.array(Image.open(p)) for p in sorted(clip.video.with_suffix("").glob("*.png"))]
    ids = np.unique(labels[0])[1:]
    rows, seconds = follow(clip.frames(), quality, *({"mask": labels[0] == id} for id in ids))
    later = list(zip(rows[1:], labels[1:], strict=True))
    cells = [
        np.mean([region_overlap(row[k].mask(), truth == id) for row, truth in later if id in truth])
        for k, id in enumerate(ids)
    ]
    print(f"| {quality} | {np.mean(cells):.3f} | {1e3 * seconds:.0f} ms")


def synthetic(quality: str) -> None:
    for make in (scenes.blob, scenes.still, scenes.occlusion, scenes.ring):
        scene = make()
        rows, _ = follow(scene, quality, {"mask": scene.mask(0)})
        overlaps = [region_overlap(row[0].mask(), scene.mask(i)) for i, row in enumerate(rows)]
        print(f"| {make.__name__} | {quality} | {np.mean(overlaps[1:]):.3f} |")


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--quality", choices=QUALITIES, default="balanced")
    parser.add_argument("--start", choices=("mask", "box", "click"), default="mask")
    parser.add_argument("--every", type=int, default=1, help="take only every Nth clip")
    options = parser.parse_args()
    prepare()
    everything = clips(options.folder)[:: options.every]
    if options.folder.name == "synthetic":
        synthetic(options.quality)
    elif options.folder.name == "crowd":
        crowd(everything[0], options.quality)
    elif options.folder.name == "boxes":
        boxes(everything, options.quality)
    else:
        masks(everything, options.quality, options.start)


if __name__ == "__main__":
    main()
