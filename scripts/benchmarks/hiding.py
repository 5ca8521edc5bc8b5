"""How well `render --effect blur` hides a face: python -m scripts.benchmarks.hiding DATA [CLIP...]

Each clip in DATA/boxes is tracked from its first box with the defaults. A pixel counts as covered
only where the effect replaces it entirely; the soft edge outside does not count.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np

import tracker
from scripts.benchmarks.datasets import Clip
from tracker.render.covers import Cover
from tracker.render.paths import corners, courses_of
from tracker.results import ResultFile
from tracker.shapes import Curves, fill

ENOUGH = 0.99


def score(result: ResultFile, boxes: np.ndarray) -> str:
    source = result.header.source
    cover = Cover(courses_of(result, result.header.keyframes)[1], source.rate)
    shares, areas, wholes = [], [], []
    for frame, (x, y, w, h) in enumerate(boxes):
        truth = fill(Curves.of([[(x, y), (x + w, y), (x + w, y + h), (x, y + h)]]), source.size)
        hidden = fill(Curves.of([corners(cover.at(frame)[0])]), source.size)
        shares.append(hidden[truth].mean())
        areas.append(hidden.sum() / truth.sum())
        wholes.append(hidden.mean())
    covered = np.mean(np.array(shares) >= ENOUGH)
    reported = sum(last - first + 1 for first, last in cover.doubtful) / len(boxes)
    return (
        f"{len(boxes)} | {covered:.1%} | {min(shares):.0%} | {np.median(areas):.1f} | "
        f"{np.mean(wholes):.0%} | {reported:.0%}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds boxes/")
    parser.add_argument("clips", nargs="*", default=["girl", "faceocc2"])
    parser.add_argument("--work", type=Path, help="keep the results here, and use those it holds")
    arguments = parser.parse_args()
    print(
        f"| clip | frames | with {ENOUGH:.0%} of the box covered | worst frame | "
        "median area hidden, in boxes | mean share of the picture | frames reported |"
    )
    print("|---" * 7 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        for name in arguments.clips:
            clip = Clip(arguments.data / f"boxes/{name}.mp4")
            path = (arguments.work or Path(scratch)) / f"{name}.jsonl"
            if not path.exists():
                tracker.track_video(clip.video, box=clip.boxes[0], result=path).finish()
            print(f"| {name} | {score(tracker.open_result(path), clip.boxes)} |", flush=True)


if __name__ == "__main__":
    main()
