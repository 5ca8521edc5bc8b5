"""Tune the tracker's weights, cross-validated over clips.

python -m scripts.tune DATA/davis region.bias colour.local ...

Each named field of `tracker.tracking.tuning.Tuning` is tried higher and lower on every clip. The
changes that help the training clips are then made together and scored on the clips held out, so
the reported gain is one that carries over. Write the values that are printed into the source.
"""

import argparse
from operator import attrgetter
from pathlib import Path

import cv2
import numpy as np

from scripts.datasets import clips, follow
from scripts.measures import region_overlap
from tracker.tracking.tuning import Tuning

FOLDS = 3
MOST = 0.02  # of J: a larger change in one clip is a lucky or unlucky turn, and counts as this
WORTH = 0.0007

Change = tuple[str, float]


def changed(changes: list[Change]) -> Tuning:
    tuning = Tuning()
    for name, value in changes:
        part, field = name.split(".")
        tuning = tuning._replace(**{part: getattr(tuning, part)._replace(**{field: value})})
    return tuning


def neighbours(name: str, factor: float) -> list[Change]:
    """Shares and rates, which must stay below 1, move by their odds."""
    value = attrgetter(name)(Tuning())
    if any(word in name for word in ("rate", "first", "fade", "lead", "spin", "polarity")):
        return [(name, round(1 / (1 + (1 / value - 1) * f), 3)) for f in (factor**2, factor**-2)]
    return [(name, round(value * f, 3)) for f in (factor, 1 / factor)]


def scores(data: list[tuple], changes: list[Change]) -> np.ndarray:
    means = []
    for frames, masks in data:
        results = follow(frames, mask=masks[0], tuning=changed(changes))[0]
        scored = range(1, len(frames) - 1, 3)
        means.append(np.mean([region_overlap(results[i].mask(), masks[i]) for i in scored]))
    return np.array(means)


def helpful(gains: dict[Change, np.ndarray], among: np.ndarray) -> list[Change]:
    ranked = sorted((gain[among].mean(), change) for change, gain in gains.items())
    return list({name: (name, value) for gain, (name, value) in ranked if gain > WORTH}.values())


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="+")
    parser.add_argument("--factor", type=float, default=1.5)
    options = parser.parse_args()
    cv2.setNumThreads(1)
    data = [(clip.frames(), clip.masks()) for clip in clips(options.folder)]
    before, gains = scores(data, []), {}
    for change in (c for name in options.names for c in neighbours(name, options.factor)):
        gains[change] = (scores(data, [change]) - before).clip(-MOST, MOST)
        print(*change, f"{gains[change].mean():+.4f}", flush=True)
    after = np.empty(len(data))
    for fold in range(FOLDS):
        held = np.arange(len(data)) % FOLDS == fold
        after[held] = scores(data[fold::FOLDS], helpful(gains, ~held))
    print(f"J {before.mean():.4f} before, {after.mean():.4f} on held-out clips")
    print("From all the clips:", dict(helpful(gains, np.ones(len(data), bool))))


if __name__ == "__main__":
    main()
