"""How true and how sparse the editable export is, under CVAT's own interpolation.

python -m scripts.benchmarks.splines DATA [--rigid] [--quality Q] [--points N] [--max-error PERCENT]
"""

import argparse
import tempfile
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

import tracker
from scripts import cvat_model
from scripts.benchmarks.datasets import Clip, clips
from tracker.shapes.overlap import mask_overlap

RIGID = ("boat", "bus", "car-turn", "drift-turn", "soccerball", "train")


def score(clip: Clip, path: Path, export: Path, **options) -> list[float]:
    """J of the result and of the export, their IoU, the share of frames with a keyframe on any
    piece, the number of tracks, and the most corners of a polygon."""
    result, truth = tracker.open_result(path), clip.masks()
    tracker.export_result(result, export, overwrite=True, **options)
    shown, rows = cvat_model.shown(export), []
    for results in list(result)[1:-1]:
        full = results[0].mask()
        drawn = cvat_model.mask_of(shown.get((results.frame, 1), []), results[0].size)
        pairs = (full, truth[results.frame]), (drawn, truth[results.frame]), (drawn, full)
        rows.append([mask_overlap(*pair) for pair in pairs])
    root = ElementTree.parse(export).getroot()
    keyed = {polygon.get("frame") for polygon in root.iter("polygon")}
    corners = max(len(cvat_model.corners_of(polygon)) for polygon in root.iter("polygon"))
    return [*np.mean(rows, axis=0), len(keyed) / len(result), len(root.findall("track")), corners]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--rigid", action="store_true", help="only the clips of rigid objects")
    parser.add_argument("--points", type=int)
    parser.add_argument("--max-error", type=float)
    parser.add_argument("--quality", default="fast")
    parser.add_argument("--results", type=Path, help="where tracked results are kept and reused")
    given = parser.parse_args()
    print("| clip | J of the result | J in CVAT | IoU of the two | keyframes | tracks | corners |")
    print("|---|---|---|---|---|---|---|")
    scores = {}
    with tempfile.TemporaryDirectory() as work:
        for clip in clips(given.data / "davis"):
            if given.rigid and clip.name not in RIGID:
                continue
            path = (given.results or Path(work)) / f"{clip.name}.jsonl"
            if not path.exists():
                start = clip.video.with_suffix("") / "00000.png"
                tracker.track_video(
                    clip.video, mask=start, result=path, quality=given.quality
                ).finish()
            options = {"points": given.points, "max_error": given.max_error}
            scores[clip.name] = score(clip, path, Path(work, "tracks.xml"), **options)
            _row(clip.name, scores[clip.name])
    _row("mean of the rigid", np.mean([scores[name] for name in RIGID], axis=0))
    if not given.rigid:
        _row("mean of all", np.mean(list(scores.values()), axis=0))


def _row(name: str, values: list[float]) -> None:
    print(
        "| {} | {:.3f} | {:.3f} | {:.3f} | {:.0%} | {:.2g} | {:.0f} |".format(name, *values),
        flush=True,
    )


if __name__ == "__main__":
    main()
