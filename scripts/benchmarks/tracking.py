"""Accuracy and speed of `Tracker.update`, beside OpenCV's CSRT, on one thread each.

python -m scripts.benchmarks.tracking DATA/davis     masks: J, F and ms a frame
python -m scripts.benchmarks.tracking DATA/boxes     boxes: mean overlap
"""

import argparse
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np

from scripts.benchmarks import csrt
from scripts.benchmarks.datasets import Clip, bounds, clips, follow
from scripts.benchmarks.measures import boundary_accuracy, box_overlap, region_overlap
from tracker.tracking import CUES, warm_up


def stretched(mask: np.ndarray, box) -> np.ndarray:
    """The first mask, stretched to fill a box: the best outline that a box tracker can give."""
    if box is None:
        return np.zeros_like(mask)
    x, y, w, h = bounds(mask)
    across, down = box[2] / w, box[3] / h
    matrix = np.array([[across, 0, box[0] - across * x], [0, down, box[1] - down * y]])
    return cv2.warpAffine(mask.view(np.uint8), matrix, mask.shape[::-1]) > 0


def mask_rows(clip: Clip, peer: bool, variants: bool) -> dict[str, tuple[float, ...]]:
    frames, masks = clip.frames(rgb=True), clip.masks()
    first, scored = masks[0], [i for i in masks if 0 < i < len(frames) - 1]

    def score(found, seconds: float) -> tuple[float, ...]:
        pairs = ((found(i), masks[i]) for i in scored)
        return *np.mean(
            [(region_overlap(*p), boundary_accuracy(*p)) for p in pairs], 0
        ), 1e3 * seconds

    runs = {"tracker": {"mask": first}}
    if variants:
        runs["tracker, from the box"] = {"box": bounds(first)}
        for cue in CUES:
            runs[f"without {cue}"] = {"mask": first, "cues": [c for c in CUES if c != cue]}
    rows = {}
    for name, options in runs.items():
        results, seconds = follow(frames, **options)
        rows[name] = score(lambda i, results=results: results[i].mask(), seconds)
    if peer:
        boxes, seconds = csrt.track(clip.video, bounds(first))
        rows["CSRT"] = score(lambda i: stretched(first, boxes[i]), seconds)
    return rows


def box_rows(clip: Clip, peer: bool) -> dict[str, tuple[float, ...]]:
    results, seconds = follow(clip.frames(rgb=True), box=clip.boxes[0])
    runs = {"tracker": ([result.box for result in results], seconds)}
    if peer:
        runs["CSRT"] = csrt.track(clip.video, clip.boxes[0])
    return {
        name: (np.mean(list(map(box_overlap, boxes[1:], clip.boxes[1:]))), 1e3 * seconds)
        for name, (boxes, seconds) in runs.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--no-peer", action="store_true", help="leave CSRT out")
    parser.add_argument("--no-variants", action="store_true", help="only the defaults")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    warm_up()
    table = defaultdict(list)
    for clip in clips(options.folder):
        if has_masks := clip.video.with_suffix("").is_dir():
            rows = mask_rows(clip, not options.no_peer, not options.no_variants)
        else:
            rows = box_rows(clip, not options.no_peer)
        shown = (
            f"{name} {np.round(rows[name], 3)}" for name in ("tracker", "CSRT") if name in rows
        )
        print(f"{clip.name:18}", *shown, flush=True)
        for name, row in rows.items():
            table[name].append(row)
    print("\n| |", "J | F" if has_masks else "overlap", "| ms a frame |")
    means = {name: np.mean(rows, axis=0) for name, rows in table.items()}
    for name, (*scores, milliseconds) in means.items():
        print(f"| {name} |", *(f"{score:.3f} |" for score in scores), f"{milliseconds:.2f} |")
    if "CSRT" in means:
        print(f"\n{means['CSRT'][-1] / means['tracker'][-1]:.1f} times as fast as CSRT")


if __name__ == "__main__":
    main()
