"""How well `render --effect blur` hides: python -m scripts.benchmarks.hiding DATA [CLIP...]

Each clip in DATA/boxes is tracked from its first box. A pixel counts as covered only where the
effect replaces it entirely, but the soft edge counts towards the area that is hidden.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np

import tracker
from scripts.benchmarks.datasets import Clip
from tracker.render.covers import Cover
from tracker.render.effects import Effect
from tracker.render.hiding import opacity
from tracker.render.tracks import sides_of, tracks_of
from tracker.results import ResultFile

COVERED, EXPOSED = 0.99, 0.9  # shares of the true box


def score(result: ResultFile, boxes: np.ndarray) -> str:
    size, frames = result.header.source.size, range(len(boxes))
    cover = Cover(tracks_of(result, result.header)[1], result.header.source.rate, size)
    shares, hidden, truths = np.zeros((3, len(boxes)))
    for frame, box in enumerate(boxes):
        layer, alpha = opacity(cover.at(frame), Effect("blur"), size), np.zeros(size[::-1], "u1")
        alpha[layer.place] = layer.alpha
        left, top, right, bottom = np.maximum(np.rint(sides_of(tuple(box))), 0).astype(int)
        truth = alpha[top:bottom, left:right] == 255
        shares[frame], hidden[frame], truths[frame] = truth.mean(), (alpha > 0).sum(), truth.size
    listed = cover.doubtful(frames)
    return (
        f"{np.mean(shares >= COVERED):.1%} | {np.sum((shares <= EXPOSED) & ~listed)} | "
        f"{shares.min():.0%} | {np.median((hidden / truths)[~listed]):.2f} | {listed.mean():.0%} | "
        f"{np.mean(hidden == size[0] * size[1]):.0%}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds boxes/")
    parser.add_argument("clips", nargs="*", help="by default, all")
    parser.add_argument("--quality", default="balanced")
    parser.add_argument("--work", type=Path, help="keep the results here, and use those it holds")
    arguments = parser.parse_args()
    folder = arguments.data / "boxes"
    print(
        "| clip | frames covered | exposed and not listed | worst frame | "
        "area when sure, in boxes | frames listed | whole picture hidden |"
    )
    print("|---" * 7 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        for name in arguments.clips or sorted(path.stem for path in folder.glob("*.mp4")):
            clip = Clip(folder / f"{name}.mp4")
            path = (arguments.work or Path(scratch)) / f"{name}.jsonl"
            if not path.exists():
                start, quality = clip.boxes[0], arguments.quality
                tracker.track_video(clip.video, box=start, quality=quality, result=path).finish()
            print(f"| {name} | {score(tracker.open_result(path), clip.boxes)} |", flush=True)


if __name__ == "__main__":
    main()
