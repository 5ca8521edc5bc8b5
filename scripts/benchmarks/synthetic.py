"""The tracker against exact truth: precision, stillness, drift, frame size and several objects.

python -m scripts.benchmarks.synthetic [precision] [drift] [sizes] [crowd]
"""

import argparse
import time
from dataclasses import replace
from itertools import pairwise

import cv2
import numpy as np

from scripts import scenes, truths
from scripts.benchmarks.datasets import follow
from tracker.shapes import Curves
from tracker.tracking import MultiTracker, Tracker, warm_up


def precision() -> None:
    for radius in (4, 5, 7, 12, 30):
        errors = [truths.disc_error(radius, levels) for levels in ((40, 200), (200, 90))]
        print(f"a disc of radius {radius}: area at worst {max(errors, key=abs):+.1%}")
    for scene in truths.turning_blobs():
        alive, moved = truths.control_drift(scene)
        print(f"after 50 frames {alive:.0%} of ids live; their median drift is {moved:.1%}")
    scene = replace(scenes.still(), noise=3)
    resting = follow(list(scene), mask=scene.mask(0))[0][30:]
    moves = [truths.distance(b.curves.points, a.curves) for a, b in pairwise(resting)]
    print(f"a still object, with noise of 3 levels, moves {np.mean(moves):.3f} px a frame")


def drift(length: int = 20000) -> None:
    """A rigid object rests for 900 frames of each 1,000, while the light fades to 35%."""
    actor = scenes.Blob(scenes.sway((160, 120), (60, 25), 100), 45, wobble=0)
    scene = scenes.Scene(
        (actor,), length, (320, 240), "coffee", noise=2,
        clock=lambda i: i // 1000 * 100 + min(i % 1000, 100), light=lambda i: 1 - 0.65 * i / length,
    )  # fmt: skip
    follower = Tracker(scene.frame(0), mask=scene.mask(0))
    areas = np.array([follower.update(scene.frame(i)).area for i in range(1, length)])
    errors = np.abs(areas / Curves.of([scene.outline(0)]).areas.sum() - 1)
    print(
        f"area over {length} frames: {errors[-1]:.2%} off at the end, {errors.max():.2%} at worst"
    )


def sizes() -> None:
    scene = scenes.blob(30, 4 / 3)
    frames, mask = list(scene), scene.mask(0).view(np.uint8)
    clips = [
        ([cv2.resize(frame, size) for frame in frames], cv2.resize(mask, size))
        for size in (scene.size, (3840, 2160))
    ]
    # In turns, so that a busy moment falls on both.
    costs = np.median([[follow(f, mask=m)[1] for f, m in clips] for _ in range(7)], axis=0)
    print(f"a frame at 4K costs {costs[1] / costs[0]:.2f}x one at 480p")


def crowd() -> None:
    blobs = [
        scenes.Blob(scenes.sway((130 + i % 5 * 250, 190 + i // 5 * 340), (30, 30), 90), 60, phase=i)
        for i in range(10)
    ]
    scene = scenes.Scene(tuple(blobs), 30, (1280, 720), "coffee", 2)
    frames, costs = list(scene), []
    for members in ([[id] for id in range(1, 11)], [range(1, 11)]) * 5:
        spent = 0.0
        for ids in members:
            group = MultiTracker()
            for id in ids:
                group.add(frames[0], mask=scene.mask(0, id))
            began = time.perf_counter()
            for frame in frames[1:]:
                group.update(frame)
            spent += time.perf_counter() - began
        costs.append(spent)
    print(f"ten objects cost {10 * np.median(np.divide(costs[1::2], costs[::2])):.1f}x one")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (precision, drift, sizes, crowd)}
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("parts", nargs="*")
    cv2.setNumThreads(1)
    warm_up()
    for part in parser.parse_args().parts or parts:
        parts[part]()
