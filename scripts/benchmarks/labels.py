"""How well exported labels come back as keyframes.

python -m scripts.benchmarks.labels DATA/davis DATA/crowd

Each clip is tracked from its first mask, exported in each format with the default options, and
tracked again from that export. The table compares the two results, for each object and frame.
"""

import argparse
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np

import tracker
from scripts.benchmarks.datasets import clips
from tracker.shapes.overlap import mask_overlap

FILES = {"davis": "masks", "coco": "a.json", "cvat": "a.xml", "imagej": "a.zip"}


def overlaps(video: Path, frames: int, work: Path) -> dict[str, list[float]]:
    options = {"last": frames - 1, "quality": "fast"}
    first, result = min(video.with_suffix("").glob("*.png")), work / "result.jsonl"
    tracker.track_video(video, mask=first, result=result, **options).finish()
    original, found = tracker.open_result(result), defaultdict(list)
    for format, name in FILES.items():
        tracker.export_result(result, work / name, format)
        for results in tracker.track_video(video, keyframes=work / name, **options):
            before = original[results.frame]
            if format == "coco" and not all(len(one.curves) for one in before):
                continue  # COCO leaves out the frames in which an object is lost
            for one in (one for one in before if len(one.curves) and one.mask().any()):
                back = results.find(one.object)
                found[format].append(mask_overlap(back.mask(), one.mask()) if back else 0)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--frames", type=int, default=10, help="of each clip")
    arguments = parser.parse_args()
    found = defaultdict(list)
    for clip in (clip for folder in arguments.folders for clip in clips(folder)):
        with tempfile.TemporaryDirectory() as work:
            for format, own in overlaps(clip.video, arguments.frames, Path(work)).items():
                found[format] += own
    print("| format | outlines | mean IoU | lowest IoU |\n|---|---|---|---|")
    for format, own in found.items():
        print(f"| `{format}` | {len(own)} | {np.mean(own):.4f} | {min(own):.4f} |")


if __name__ == "__main__":
    main()
