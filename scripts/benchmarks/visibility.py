"""Do the states and the confidence mean something? Cuts, exits, false losses, and their cost.

python -m scripts.benchmarks.visibility DATA/davis
"""

import argparse
import time
from pathlib import Path

import cv2
import numpy as np

from scripts.benchmarks.datasets import bounds, clips, follow
from scripts.benchmarks.measures import area_under_roc, region_overlap
from tracker.tracking import State, Tracker, warm_up

CUT, SOON, PAN = 20, 5, 60  # frames


def cut_in(frames: list, masks: dict, foreign: list, replace: bool) -> tuple[float, bool, float]:
    """With `foreign` frames inserted, or put in place of others: the share of them that are not
    `tracked`, whether the object is soon back, and the seconds that each took."""
    at = (len(frames) - (CUT + SOON) * replace) // 2 or 1
    follower = Tracker(frames[0], mask=masks[0])
    for frame in frames[1:at]:
        follower.update(frame)
    began = time.perf_counter()
    states = [follower.update(frame).state for frame in foreign]
    seconds, at = (time.perf_counter() - began) / CUT, at + CUT * replace
    after = [(follower.update(frames[i]), masks[i]) for i in range(at, min(at + SOON, len(frames)))]
    back = any(r.state is State.TRACKED and region_overlap(r.mask(), m) > 0.3 for r, m in after)
    return np.mean([state is not State.TRACKED for state in states]), back, seconds


def pan_away(frames: list, masks: dict) -> tuple[bool, float]:
    """With the picture slid aside until the object is out of it, and back: whether the object is
    tracked at the end, and the share of frames that are `tracked` on something else."""
    count, (height, width) = min(len(frames), PAN), masks[0].shape
    far = max(x + w for x, _, w, _ in (bounds(masks[i]) for i in range(count) if masks[i].any()))
    follower, overlaps = Tracker(frames[0], mask=masks[0]), []
    for i in range(1, count):
        shift = round(far * np.interp(i / count, (0, 0.3, 0.45, 0.75), (0, 1, 1, 0)))
        slide = np.float32([[1, 0, -min(shift, width - 1)], [0, 1, 0]]), (width, height)
        result = follower.update(cv2.warpAffine(frames[i], *slide, borderMode=cv2.BORDER_REPLICATE))
        truth = cv2.warpAffine(masks[i].view(np.uint8), *slide) > 0
        tracked = result.state is State.TRACKED
        overlaps.append(region_overlap(result.mask(), truth) if tracked else np.nan)
    return overlaps[-1] > 0.3, np.mean(np.less(overlaps, 0.3))


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("folder", type=Path)
    everything = clips(parser.parse_args().folder)
    cv2.setNumThreads(1)
    warm_up()
    uncut, cuts, pans, costs = [], [], [], []
    for number, clip in enumerate(everything):
        frames, masks = clip.frames(rgb=True), clip.masks()
        results, seconds = follow(frames, mask=masks[0])
        costs.append(seconds)
        uncut += [
            (r.confidence, region_overlap(r.mask(), masks[i]), r.state is State.LOST)
            for i, r in enumerate(results)
            if i and masks[i].any()
        ]
        other = everything[(number + 7) % len(everything)].frames(rgb=True)[:CUT]
        foreign = [cv2.resize(frame, masks[0].shape[::-1]) for frame in other]
        cuts.append([cut_in(frames, masks, foreign, replace) for replace in (False, True)])
        pans.append(pan_away(frames, masks))
    confidence, overlap, lost = np.transpose(uncut)
    print(f"visible frames that are lost: {lost.mean():.1%}")
    area = area_under_roc(confidence, overlap >= 0.5)
    print(f"confidence against J < 0.5, area under ROC: {area:.3f}")
    found, wrong = np.mean(pans, 0)
    print(f"panned away and back: found in {found:.0%} of clips; {wrong:.1%} wrongly tracked")
    for kind, (quiet, back, seconds) in zip(
        ("inserted", "replacing"), np.mean(cuts, 0), strict=True
    ):
        print(
            f"{CUT} foreign frames, {kind}: {quiet:.1%} not tracked; back within {SOON} frames in "
            f"{back:.0%} of clips; a lost frame costs {seconds / np.mean(costs):.1f}x a tracked one"
        )


if __name__ == "__main__":
    main()
