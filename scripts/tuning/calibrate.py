"""Fit the engine's two small logistic models, and print weights to write into the source.

python -m scripts.tuning.calibrate confidence DATA/davis DATA/boxes DATA/cells    CONFIDENCE
python -m scripts.tuning.calibrate match DATA/davis                               MATCH
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from scipy.signal import lfilter
from scipy.special import expit

from scripts.benchmarks.datasets import Clip, clips, start_from
from scripts.benchmarks.measures import box_overlap, region_overlap
from tracker.imaging.sampler import FrameSampler
from tracker.shapes import fill
from tracker.tracking import Tracker, visibility

RUNS = ("mask", 1), ("mask", -2), ("box", 1), ("box", -2), ("click", 1), ("click", 3)
"""Starts, and the steps between frames; those below 0 run backwards."""
FROZEN = [(kind, 0) for kind in ("mask", "box", "click")] * 2
"""The first frame over and over, so that the model does not doubt whatever stands still."""
BOX_TO_J = 1.6  # a box's overlap with a loose true box is lower than J by about this factor
FOLDS = 4


def logistic(rows, labels, ridge: float) -> np.ndarray:
    rows, weights = np.array(rows, float), np.zeros(len(rows[0]))
    penalty = ridge * np.diag(np.arange(len(weights)) > 0)
    for _ in range(12):
        chances = expit(rows @ weights)
        curvature = (rows.T * (chances * (1 - chances))) @ rows + penalty
        weights += np.linalg.solve(curvature, rows.T @ (labels - chances) - penalty @ weights)
    return weights.round(2)


def judged_runs(clip: Clip) -> Iterator[np.ndarray]:
    """For each run, a row for each frame with an outline: J, then the smoothed features."""
    frames, masks = clip.frames(), clip.masks()
    end = max((i for i in masks if masks[i].any()), default=len(frames) - 1)
    for kind, step in [*RUNS, *FROZEN] if masks else [("box", 2)]:
        first, *order = range(end + 1)[::step] if step else [0] * 10
        start = start_from(masks[first], kind) if masks else {"box": clip.boxes[0]}
        follower, rows = Tracker(frames[first], **start), []
        for i in order:
            if (result := follower.update(frames[i])).outlines and (i in masks or not masks):
                if masks:
                    overlap = region_overlap(result.mask(), masks[i])
                else:
                    overlap = BOX_TO_J * box_overlap(result.box, clip.boxes[i])
                last = follower._engine.visibility.last
                rows.append((overlap, *visibility.features(last, kind == "mask")))
        if len(table := np.array(rows)):
            new = visibility.SMOOTHING
            start_at = (1 - new) * table[:1, 1:]
            table[:, 1:] = lfilter([new], [1, new - 1], table[:, 1:], 0, start_at)[0]
            yield table


def confidence(everything: list[Clip]) -> None:
    tables = [np.vstack([*judged_runs(clip)]) for clip in everything]
    folds = np.hstack([np.full(len(table), i % FOLDS) for i, table in enumerate(tables)])
    overlaps, rows = np.hsplit(np.vstack(tables), [1])
    good, odds = overlaps[:, 0] >= 0.5, np.zeros(len(rows))
    for fold in range(FOLDS):
        out = folds == fold
        odds[out] = rows[out] @ logistic(rows[~out], good[~out], 3)
    doubtful = odds < visibility.CAUTION
    print(f"On held-out clips, doubtful: {doubtful[~good].mean():.0%} of frames with J < 0.5,")
    print(f"and {doubtful[overlaps[:, 0] > 0.7].mean():.0%} of those with J > 0.7")
    print(tuple(logistic(rows, good, 3).tolist()))


def match(everything: list[Clip]) -> None:
    """Trials in the next frames and 20 frames on are right or wrong; in another clip, wrong."""
    rows, overlaps = [], []
    for clip, other in zip(everything, everything[7:] + everything[:7], strict=True):
        frames, masks, foreign = clip.frames(), clip.masks(), other.frames(rgb=True)
        follower, size = Tracker(frames[0], mask=masks[0]), masks[0].shape[::-1]
        for i in range(1, len(frames) // 2 + 1):
            follower.update(frames[i])
            if i not in (len(frames) // 5, len(frames) // 2):
                continue
            later = [
                (frames[j], masks[j]) for j in (i + 1, i + 2, *range(i + 21, i + 26)) if j in masks
            ]
            elsewhere = [(cv2.resize(f, size), np.zeros_like(masks[0])) for f in foreign[:20:2]]
            twin = follower._engine.fork()
            twin.lose(visibility.Verdict.VANISHED)
            for picture, truth in later + elsewhere:
                frame = twin.state.photometry.applied(FrameSampler.of(picture))
                if trial := twin.redetection.trial(frame, twin.state, twin.appearance, []):
                    rows.append(twin.redetection.features(trial))
                    overlaps.append(region_overlap(fill(trial.outline.curves, size), truth))
    clear = np.abs(np.array(overlaps) - 0.25) > 0.15
    print(tuple(logistic(np.array(rows)[clear], np.array(overlaps)[clear] > 0.25, 0.05).tolist()))


if __name__ == "__main__":
    tasks = {task.__name__: task for task in (confidence, match)}
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("model", choices=tasks)
    parser.add_argument("folders", type=Path, nargs="+")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    tasks[options.model]([clip for folder in options.folders for clip in clips(folder)])
