"""Fit the tracker's three small logistic models, and print weights to write into the source.

python -m scripts.tuning.calibrate starts DATA/davis                   tracking.snapping.WEIGHTS
python -m scripts.tuning.calibrate confidence DATA/davis DATA/boxes    tracking.presence.CONFIDENCE
python -m scripts.tuning.calibrate match DATA/davis                    tracking.recovery.MATCH
"""

import argparse
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np
from scipy.special import expit

from scripts.benchmarks.datasets import Clip, bounds, clips
from scripts.benchmarks.measures import box_overlap, region_overlap
from tracker.imaging.frame import Frame
from tracker.imaging.pixels import warp
from tracker.segmentation import hints, snapping
from tracker.shapes import Curves, fill, oriented
from tracker.tracking import Tracker
from tracker.tracking import visibility as presence
from tracker.tracking.redetection import Recovery

RANDOM = np.random.default_rng(0)


def logistic(rows, labels, ridge: float) -> np.ndarray:
    rows, weights = np.array(rows, float), np.zeros(len(rows[0]))
    for _ in range(12):
        chances = expit(rows @ weights)
        curvature = (rows.T * (chances * (1 - chances))) @ rows + ridge * np.eye(len(weights))
        weights += np.linalg.solve(curvature, rows.T @ (labels - chances) - ridge * weights)
    return weights.round(2)


def careless_polygon(mask: np.ndarray) -> Curves:
    size = np.sqrt(mask.sum())
    disc = cv2.getStructuringElement(
        cv2.MORPH_ELLIPSE, (int(RANDOM.uniform(0, 0.1) * size) * 2 + 1,) * 2
    )
    rings = cv2.findContours(cv2.dilate(mask.view(np.uint8), disc), 0, cv2.CHAIN_APPROX_NONE)[0]
    error = RANDOM.uniform(0.01, 0.07) * size
    corners = cv2.approxPolyDP(max(rings, key=cv2.contourArea), error, True)[:, 0] + 0.5
    return oriented(Curves.of([corners + RANDOM.normal(0, error / 2, corners.shape)]))


def clicks(mask: np.ndarray) -> np.ndarray:
    count, depth = (
        RANDOM.choice([1, 1, 3]),
        cv2.distanceTransform(mask.view(np.uint8), cv2.DIST_L2, 3),
    )
    return RANDOM.choice(np.argwhere(depth > depth.max() * 0.6 / count**0.6), count)[:, ::-1] + 0.5


def starts(everything: list[Clip]) -> None:
    examples = defaultdict(list)
    for clip in everything:
        frames, masks = clip.frames(), clip.masks()
        for i in np.linspace(0, len(frames) - 2, 5).astype(int):
            if (mask := masks[i]).sum() < 1000:
                continue
            frame, box, points = Frame.of(frames[i]), bounds(mask), clicks(mask)
            later = Frame.of(frames[i + 1]) if RANDOM.random() < 0.6 else None
            reach = max(box[2:]) * RANDOM.uniform(0.55, 1.2)
            view = (*(points.min(axis=0) - reach), *(np.ptp(points, axis=0) + 2 * reach))
            for hint in (
                hints.from_box(frame, box, later),
                hints.from_polygon(frame, careless_polygon(mask), later),
                hints.from_clicks(frame, points, view, later),
            ):
                truth = warp(mask.astype(np.float32), hint.window.pose.matrix, hint.window.size, 0)
                examples[hint.kind].append((hint, truth > 0.5))
    for kind, pairs in examples.items():
        chances = [hint.prior for hint, _ in pairs]
        labels = np.hstack([truth[hint.allowed][::9] for hint, truth in pairs])
        for _ in snapping.WEIGHTS[kind]:
            maps = [
                (hint, snapping.features(hint, p))
                for (hint, _), p in zip(pairs, chances, strict=True)
            ]
            weights = logistic(
                np.vstack([m[:, hint.allowed].T[::9] for hint, m in maps]), labels, 10
            )
            chances = [expit(np.tensordot(weights, m, 1)) * hint.allowed for hint, m in maps]
            print(kind, weights.tolist())


def confidence(everything: list[Clip]) -> None:
    rows, labels = [], []
    for clip in everything:
        frames, masks = clip.frames()[:300], clip.masks()
        box = {"box": bounds(masks[0]) if masks else clip.boxes[0]}
        for start in ({"mask": masks[0]}, box) if masks else (box,):
            follower = Tracker(frames[0], **start)
            for i in range(1, len(frames)):
                if (result := follower.update(frames[i])).outlines:
                    rows.append(presence.traits(follower._presence._last, "mask" in start))
                    if masks:
                        labels.append(region_overlap(result.mask(), masks[i]) >= 0.5)
                    else:
                        labels.append(box_overlap(result.box, clip.boxes[i]) >= 0.4)
    print(tuple(logistic(rows, np.array(labels), 2).tolist()))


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
            usual, cause = follower._presence.usual, presence.Verdict.VANISHED
            recovery = Recovery(follower._glimpses, follower._place, usual, cause)
            for picture, truth in later + elsewhere:
                frame = follower._follower.tone.applied(Frame.of(picture))
                if trial := recovery.trial(frame, follower._follower, []):
                    found = fill(trial.outline.rings.moved(trial.seen.window.pose), size)
                    rows.append(recovery.traits(trial))
                    overlaps.append(region_overlap(found, truth))
    clear = np.abs(np.array(overlaps) - 0.25) > 0.15
    print(tuple(logistic(np.array(rows)[clear], np.array(overlaps)[clear] > 0.25, 0.05).tolist()))


if __name__ == "__main__":
    tasks = {task.__name__: task for task in (starts, confidence, match)}
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("model", choices=tasks)
    parser.add_argument("folders", type=Path, nargs="+")
    options = parser.parse_args()
    tasks[options.model]([clip for folder in options.folders for clip in clips(folder)])
