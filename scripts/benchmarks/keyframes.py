"""J and F from three keyframes: python -m scripts.benchmarks.keyframes DATA

They are the true masks of the first, middle and last frame, which are not scored.
"""

import argparse
from pathlib import Path

import numpy as np

from scripts.benchmarks.datasets import Clip, clips
from scripts.benchmarks.measures import boundary_accuracy, region_overlap
from tracker.results import Keyframe
from tracker.shapes import trace
from tracker.workflows.track.video import track_video


def score(clip: Clip, smooth: float) -> np.ndarray:
    truth = clip.masks()
    keyed = (0, max(truth) // 2, max(truth))
    keyframes = [Keyframe(f, 1, trace(truth[f]), exact=True) for f in keyed if truth[f].any()]
    scores = []
    for results in track_video(clip.video, keyframes=keyframes, smooth=smooth):
        if results.frame in truth and results.frame not in keyed:
            pair = results[0].mask(), truth[results.frame]
            scores.append((region_overlap(*pair), boundary_accuracy(*pair)))
    return np.mean(scores, axis=0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds davis/")
    parser.add_argument("--smooth", type=float, default=0)
    arguments = parser.parse_args()
    print("| clip | J | F |\n|---|---|---|")
    scores = []
    for clip in clips(arguments.data / "davis"):
        scores.append(score(clip, arguments.smooth))
        print("| {} | {:.3f} | {:.3f} |".format(clip.name, *scores[-1]), flush=True)
    print("| mean | {:.3f} | {:.3f} |".format(*np.mean(scores, axis=0)))


if __name__ == "__main__":
    main()
