"""The template engine alone (`fast`): its accuracy, what each part adds, and its speed beside CSRT.

python -m scripts.benchmarks.tracking DATA [accuracy] [ablation] [speed]
"""

import argparse
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np

from scripts import scenes, truths
from scripts.benchmarks import csrt
from scripts.benchmarks.datasets import Clip, bounds, clips, follow, start_from
from scripts.benchmarks.measures import boundary_accuracy, box_overlap, region_overlap
from tracker.tracking import CUES, MultiTracker, Result, warm_up
from tracker.tracking.tuning import Tuning

ON_THE_OBJECT = 0.3  # box overlap
ABLATIONS = {
    "the defaults": {},
    "no fit: the spline is only carried and spliced": {"outline.reach": 0},
    "a fit to the region evidence, without the product": {"fusion.pull": 0, "fusion.mixing": 0},
    "the product without its gradient": {"fusion.gradient_half": 0},
    "the product without its motion": {"fusion.motion_half": 0},
    "the product without its colour distance": {"fusion.colour_half": 0},
    "the gradient alone": {"fusion.motion_half": 0, "fusion.colour_half": 0},
}


def row(*cells: object) -> None:
    print("|", " | ".join(f"{c:.3f}" if isinstance(c, float) else str(c) for c in cells), "|")


def scored(found: list, masks: dict[int, np.ndarray]) -> np.ndarray:
    """(frames, 2): J and F of results, or of masks, without the first and the last frame."""
    pairs = ((found[i], masks[i]) for i in masks if 0 < i < len(found) - 1)
    pairs = ((a.mask() if isinstance(a, Result) else a, b) for a, b in pairs)
    return np.array([(region_overlap(*pair), boundary_accuracy(*pair)) for pair in pairs])


def box_scores(boxes: list, clip: Clip) -> tuple[float, float]:
    overlaps = np.array(list(map(box_overlap, boxes[1:], clip.boxes[1:])))
    return (overlaps >= ON_THE_OBJECT).mean(), overlaps.mean()


def crowd_overlap(clip: Clip) -> float:
    """J for each of the first frame's cells while its id exists, then the mean of the cells."""
    (first, *frames), labels, group = clip.frames(), clip.labels(), MultiTracker()
    for id in np.unique(labels[0])[1:].tolist():
        group.add(first, mask=labels[0] == id, object=id)
    overlaps = defaultdict(list)
    for index, frame in enumerate(frames, 1):
        for result in group.update(frame):
            if (truth := labels[index] == result.object).any():
                overlaps[result.object].append(region_overlap(result.mask(), truth))
    return np.mean([np.mean(each) for each in overlaps.values()])


def accuracy(data: Path) -> None:
    row("data", "start", "J", "F", "frames with J < 0.5", "of which doubtful", "J > 0.7, doubtful")
    for name, kinds in (("davis", ("mask", "box", "click")), ("cells", ("mask", "box"))):
        means, judged = defaultdict(list), defaultdict(list)
        for clip in clips(data / name):
            frames, masks = clip.frames(), clip.masks()
            for kind in kinds:
                results = follow(frames, **start_from(masks[0], kind))[0]
                means[kind].append((scores := scored(results, masks)).mean(axis=0))
                doubts = (results[i].confidence < 0.5 for i in masks if 0 < i < len(frames) - 1)
                judged[kind] += zip(scores[:, 0], doubts, strict=True)
        for kind in kinds:
            overlap, doubtful = np.transpose(judged[kind])
            bad, good = doubtful[overlap < 0.5], doubtful[overlap > 0.7]
            shares = (f"{each.mean():.0%}" if len(each) else "" for each in (bad, good))
            row(name, kind, *np.mean(means[kind], axis=0), len(bad), *shares)
    row("crowd", "labels", np.mean([crowd_overlap(clip) for clip in clips(data / "crowd")]))
    table = {
        clip.name: box_scores([r.box for r in follow(clip.frames(), box=clip.boxes[0])[0]], clip)
        for clip in clips(data / "boxes")
    }
    row("boxes", *table, "mean")
    for name, scores in zip(
        ("on the object", "overlap"), np.transpose([*table.values()]), strict=True
    ):
        row(name, *(f"{score:.2f}" for score in scores), scores.mean())


def ablation(data: Path) -> None:
    variants = {name: {"tuning": Tuning().changed(values)} for name, values in ABLATIONS.items()}
    variants |= {f"`--cues` without {off}": {"cues": set(CUES) - {off}} for off in CUES}
    means = defaultdict(list)
    for clip in clips(data / "davis"):
        frames, masks = clip.frames(), clip.masks()
        for name, options in variants.items():
            found = [result.mask() for result in follow(frames, mask=masks[0], **options)[0]]
            near = np.mean(
                [boundary_accuracy(found[i], masks[i], 2) for i in range(1, len(found), 4)]
            )
            means[name].append((*scored(found, masks).mean(axis=0), near))
    drawn = [(scene, list(scene)) for scene in (scenes.blob(50), *truths.turning_blobs())]
    row("", "J", "F", "F within 2 px", "error on blobs, px", "on a gear, px")
    for name, options in variants.items():
        error = np.mean([truths.outline_error(*pair, **options) for pair in drawn])
        row(name, *np.mean(means[name], axis=0), error, f"{truths.gear_error(**options):.2f}")


def stretched(mask: np.ndarray, box) -> np.ndarray:
    """The first mask, stretched to fill a box: the best outline that a box tracker can give."""
    if box is None:
        return np.zeros_like(mask)
    x, y, w, h = bounds(mask)
    across, down = box[2] / w, box[3] / h
    matrix = np.array([[across, 0, box[0] - across * x], [0, down, box[1] - down * y]])
    return cv2.warpAffine(mask.view(np.uint8), matrix, mask.shape[::-1]) > 0


def speed(data: Path) -> None:
    """`update` alone, on RGB frames, each clip beside the peer in turn."""
    row("data", "ms a frame", "CSRT's", "times as fast", "CSRT's J and F, or box scores")
    for name in ("davis", "boxes"):
        rows = []
        for clip in clips(data / name):
            masks = clip.masks()
            box = bounds(masks[0]) if masks else clip.boxes[0]
            start = {"mask": masks[0]} if masks else {"box": box}
            ours, (boxes, theirs) = (
                follow(clip.frames(rgb=True), **start)[1],
                csrt.track(clip.video, box),
            )
            if masks:
                scores = scored([stretched(masks[0], each) for each in boxes], masks).mean(axis=0)
            rows.append((1e3 * ours, 1e3 * theirs, *(scores if masks else box_scores(boxes, clip))))
        ours, theirs, *scores = np.mean(rows, axis=0)
        row(name, f"{ours:.2f}", f"{theirs:.1f}", f"{theirs / ours:.1f}", *scores)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (accuracy, ablation, speed)}
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    warm_up()
    for part in options.parts or parts:
        parts[part](options.data)
