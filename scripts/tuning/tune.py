"""Tune the tracker's weights, cross-validated over clips.

python -m scripts.tuning.tune DATA/davis region.bias colour.local ...

Each trial sets every named field of `tracker.tracking.tuning.Tuning` higher or lower, in a balanced
design that gives each field's own effect. The changes that help the training clips are then made
together and scored on the clips held out, so the reported gain is one that carries over. Write the
values that are printed into the source.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from operator import attrgetter
from pathlib import Path

import cv2
import numpy as np
from scipy.linalg import hadamard

from scripts.benchmarks.datasets import Clip, clips, follow
from scripts.benchmarks.measures import region_overlap
from tracker.tracking.tuning import Tuning

FOLDS = 3
MOST = 0.03  # of J: a run further than this from its median took a lucky or unlucky turn
CLEAR = 2.0  # standard errors, over clips, by which a change must help


def moved(name: str, factor: float) -> float:
    """Shares and rates, which must stay below 1, move by their odds."""
    value = attrgetter(name)(Tuning())
    if any(word in name for word in ("rate", "first", "fade", "lead", "spin", "polarity")):
        return round(1 / (1 + (1 / value - 1) / factor**2), 3)
    return round(value * factor, 3)


def tuned(names: list[str], factors: np.ndarray) -> Tuning:
    tuning = Tuning()
    for name, factor in zip(names, factors.tolist(), strict=True):
        part, field = name.split(".")
        changed = getattr(tuning, part)._replace(**{field: moved(name, factor)})
        tuning = tuning._replace(**{part: changed})
    return tuning


def scores(names: list[str], clip: Clip, trials: np.ndarray) -> np.ndarray:
    """(trials, 4): J forwards and backwards, on every second frame and on every third."""
    cv2.setNumThreads(1)
    frames, masks = clip.frames(), clip.masks()
    shown = [i for i in masks if masks[i].any()]
    first, last = min(shown), max(shown)
    runs = [range(*ends) for k in (2, 3) for ends in ((first, last, k), (last, first, -k))]

    def score(run: range, tuning: Tuning) -> float:
        results = follow([frames[i] for i in run], mask=masks[run[0]], tuning=tuning)[0]
        pairs = zip(results[1::2], run[1::2], strict=True)
        return np.mean([region_overlap(result.mask(), masks[i]) for result, i in pairs])

    return np.array([[score(run, tuned(names, factors)) for run in runs] for factors in trials])


def directions(effects: np.ndarray) -> np.ndarray:
    """1, -1 or 0 for each field, given its effect on each clip."""
    mean, error = effects.mean(axis=0), effects.std(axis=0, ddof=1) / len(effects) ** 0.5
    return np.sign(mean) * (abs(mean) > CLEAR * error)


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="+")
    parser.add_argument("--factor", type=float, default=1.25)
    options = parser.parse_args()
    names, factor, everything = options.names, options.factor, clips(options.folder)
    design = hadamard(2 ** len(names).bit_length())[:, 1 : len(names) + 1]
    design = np.vstack([design, -design])  # so that no pair of fields passes for a third
    with ProcessPoolExecutor() as pool:
        each_clip = partial(pool.map, partial(scores, names), everything)
        found = np.array(list(each_clip([factor**design] * len(everything))))
        found = (found - np.median(found, axis=1, keepdims=True)).clip(-MOST, MOST)
        effects = found.mean(axis=2) @ design / len(design)
        folds = np.arange(len(everything)) % FOLDS
        chosen = [np.outer((0, 1), directions(effects[folds != fold])) for fold in folds]
        before, after = np.mean(list(each_clip(factor ** np.array(chosen))), axis=(0, 2))
    for name, effect, way in zip(names, effects.mean(axis=0), directions(effects), strict=True):
        print(f"{name:28} {effect:+.4f} a step up", f"-> {moved(name, factor**way)}" * bool(way))
    print(f"J {before:.4f} before, {after:.4f} on held-out clips")


if __name__ == "__main__":
    main()
