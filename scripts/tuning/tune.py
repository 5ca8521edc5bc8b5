"""Tune the engine's weights by simultaneous perturbation (Spall 1992), and check on other clips.

python -m scripts.tuning.tune DATA/davis colour. evidence.bias ... [--trials 2000]

Each trial follows a short stretch of one clip twice, forwards or backwards and with frames
skipped, with every named field of `Tuning` a little higher in one run and lower in the other.
Every third clip is held out. Write the values that are printed into the source.
"""

import argparse
import math
from operator import attrgetter
from pathlib import Path

import cv2
import numpy as np

from scripts.benchmarks.datasets import clips, follow, start_from
from scripts.benchmarks.measures import boundary_accuracy, region_overlap
from tracker.tracking.tuning import Tuning

LENGTH = 42  # frames of a trial
NUDGE, GAIN, RETURN = 0.2, 0.016, 0.0004  # in the logarithm of a field
LUCK = 0.03  # a larger difference in score is one run's lucky or unlucky turn
SHARES = ("rate", "first", "fade", "lead", "spin", "detail", "least", "steadiness", "limbs")


def moved(name: str, step: float) -> float:
    """Shares and rates, which must stay below 1, move by their odds."""
    value = attrgetter(name)(Tuning())
    if 0 < value < 1 and any(word in name for word in SHARES):
        return 1 / (1 + (1 / value - 1) * math.exp(-1.6 * step))
    return value * math.exp(step)


def score(clip: tuple, order: list[int], start: str, values: dict[str, float]) -> float:
    frames, masks = clip
    where = start_from(masks[order[0]], start)
    results = follow([frames[i] for i in order], tuning=Tuning().changed(values), **where)[0]
    pairs = [(r.mask(), masks[i]) for r, i in zip(results[4::4], order[4::4], strict=True)]
    return np.mean([region_overlap(*pair) + boundary_accuracy(*pair) / 2 for pair in pairs])


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("prefixes", nargs="+")
    parser.add_argument("--trials", type=int, default=2000)
    parser.add_argument("--start", choices=("mask", "box", "click"), default="mask")
    options, random = parser.parse_args(), np.random.default_rng(0)
    cv2.setNumThreads(1)
    every = (f"{part}.{field}" for part, s in Tuning()._asdict().items() for field in s._fields)
    names = [name for name in every if name.startswith(tuple(options.prefixes))]
    loaded = [(clip.frames(), clip.masks()) for clip in clips(options.folder)]
    training = [clip for number, clip in enumerate(loaded) if number % 3]

    def values(steps: np.ndarray) -> dict[str, float]:
        return dict(zip(names, map(moved, names, steps), strict=True))

    steps, mean = np.zeros(len(names)), np.zeros(len(names))
    for trial in range(1, options.trials + 1):
        clip = training[random.integers(len(training))]
        order = [i for i, mask in clip[1].items() if mask.any()][:: random.choice([1, 2, -1, -2])]
        order = order[random.integers(max(len(order) - LENGTH, 2)) :][:LENGTH]
        nudge = NUDGE * random.choice([-1, 1], len(names))
        up, down = (
            score(clip, order, options.start, values(steps + way * nudge)) for way in (1, -1)
        )
        steps += GAIN * math.tanh((up - down) / LUCK) * nudge / NUDGE - RETURN * steps
        mean += max(1 / trial, 0.004) * (steps - mean)
    for name, value in values(mean).items():
        print(f"{name:28} {attrgetter(name)(Tuning()):g} -> {value:.3g}")
    for name, chosen in (("before", {}), ("after", values(mean))):
        held_out = [score(clip, sorted(clip[1]), options.start, chosen) for clip in loaded[::3]]
        print(f"J + F / 2 on the held-out clips, {name}: {np.mean(held_out):.4f}")


if __name__ == "__main__":
    main()
