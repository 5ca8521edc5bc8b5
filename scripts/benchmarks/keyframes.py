"""What keyframes and corrections gain: python -m scripts.benchmarks.keyframes DATA

Keyframes are the true masks of the first, middle and last frame, which are not scored. A correction
gives the middle frame's true mask to a track that began from the first mask or from its box.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np

from scripts.benchmarks.datasets import Clip, clips
from scripts.benchmarks.measures import boundary_accuracy
from tracker import Keyframe, edit_result, track_video
from tracker.shapes import trace
from tracker.shapes.overlap import mask_overlap

RIGHT, HARM = 0.8, 0.02
"""A frame is harmed if its J was above the first, and falls by more than the second."""


def keyed(clip: Clip, **options: object) -> np.ndarray:
    """Mean J and F."""
    truth = clip.masks()
    frames = (0, max(truth) // 2, max(truth))
    keyframes = [Keyframe(f, 1, trace(truth[f]), exact=True) for f in frames if truth[f].any()]
    scores = []
    for results in track_video(clip.video, keyframes=keyframes, **options):
        if results.frame in truth and results.frame not in frames:
            pair = results[0].mask(), truth[results.frame]
            scores.append((mask_overlap(*pair), boundary_accuracy(*pair)))
    return np.mean(scores, axis=0)


def corrected(clip: Clip, start: str, quality: str) -> list[tuple[float, float]]:
    """J before and after, for each frame that the correction changes, other than its own."""
    truth = clip.masks()
    middle, shape = max(truth) // 2, truth[0] if start == "mask" else trace(truth[0]).box
    if not truth[middle].any():
        return []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "result.jsonl")
        before = list(track_video(clip.video, **{start: shape}, quality=quality, result=path))
        with edit_result(path) as editing:
            first, last = editing.correct(middle, 1, mask=truth[middle])
            pairs = [
                [mask_overlap(results[f][0].mask(), truth[f]) for results in (before, editing)]
                for f in range(first, last + 1)
                if f != middle
            ]
    return [(old, new) for old, new in pairs if abs(new - old) > 1e-3]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds davis/")
    parser.add_argument("--quality", default="fast")
    parser.add_argument("--smooth", type=float, default=0)
    parser.add_argument("--every", type=int, default=1, help="take every Nth clip")
    arguments = parser.parse_args()
    chosen, quality = list(clips(arguments.data / "davis"))[:: arguments.every], arguments.quality
    scores = [keyed(clip, quality=quality, smooth=arguments.smooth) for clip in chosen]
    print("Three keyframes: J {:.3f}, F {:.3f}".format(*np.mean(scores, axis=0)), flush=True)
    print("| start | frames changed | their J before | after | harmed |\n|---|---|---|---|---|")
    for start in ("mask", "box"):
        old, new = np.transpose([pair for c in chosen for pair in corrected(c, start, quality)])
        harmed = np.count_nonzero((old > RIGHT) & (new < old - HARM))
        print(f"| {start} | {len(old)} | {old.mean():.3f} | {new.mean():.3f} | {harmed} |")


if __name__ == "__main__":
    main()
