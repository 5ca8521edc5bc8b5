"""Localisation on ETHZ Shape Classes: python -m scripts.benchmarks.ethz DATA [ROW ...]

Every drawing is searched for in every image, within ±20° unless the row says otherwise.
"""

import argparse
import time
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from tracker.localisation import EdgePyramid, Search, locate
from tracker.media.images import read_image
from tracker.shapes.overlap import box_overlap
from tracker.workflows.find.templates import open_template

CLASSES = ("applelogo", "bottle", "giraffe", "mug", "swan")
LU_RECALLS = (0.864, 0.927, 0.703, 0.834, 0.939)
LU_PRECISIONS = (0.560, 0.480, 0.500, 0.278, 0.590)
UPRIGHT = {"angles": (-20, 20), "min_score": 0.1}
ROWS = {
    "default": {},
    "trigonometric": {"basis": "trigonometric"},
    "wavelet": {"basis": "wavelet"},
    "parts": {"parts": True},
    "all-angles": {"angles": (-180, 180), "min_score": 0.3},
}


@dataclass(frozen=True)
class Photo:
    path: Path
    kind: str
    boxes: np.ndarray
    """x, y, w, h of each object of that kind."""


def photos(data: Path) -> list[Photo]:
    found = []
    for kind in CLASSES:
        for path in sorted((data / "ethz" / kind).glob("*.jpg")):
            corners = np.loadtxt(path.with_suffix(".txt"), ndmin=2)
            found.append(Photo(path, kind, np.c_[corners[:, :2], corners[:, 2:] - corners[:, :2]]))
    return found


def model_path(data: Path, kind: str) -> Path:
    return data / "ethz" / "models" / f"{kind}.tif"


def judge(
    detections: list[tuple[float, tuple]], photo: Photo, kind: str
) -> list[tuple[float, bool]]:
    """Each score, best first, with whether its box is the first to overlap an object by half."""
    left = list(photo.boxes) if photo.kind == kind else []
    judged = []
    for score, box in sorted(detections, reverse=True):
        overlaps = [box_overlap(box, truth) for truth in left]
        judged.append((score, hit := max(overlaps, default=0) >= 0.5))
        if hit:
            del left[int(np.argmax(overlaps))]
    return judged


def ranked_hits(judged: list[list[tuple[float, bool]]]) -> np.ndarray:
    """Whether each detection is true, best first; among equals the false ones come first."""
    pooled = sorted((pair for one in judged for pair in one), key=lambda p: (-p[0], p[1]))
    return np.array([hit for _, hit in pooled], bool)


def detection_rate(judged: list[list[tuple[float, bool]]], objects: int) -> float:
    """At 0.4 false positives an image."""
    hits = ranked_hits(judged)
    return hits[np.cumsum(~hits) <= 0.4 * len(judged)].sum() / objects


def precision_at(judged: list[list[tuple[float, bool]]], objects: int, recall: float) -> float:
    found = np.cumsum(ranked_hits(judged))
    enough = np.flatnonzero(found >= recall * objects)
    return found[enough[0]] / (enough[0] + 1) if len(enough) else float("nan")


def count_objects(every: list[Photo], kind: str) -> int:
    return sum(len(photo.boxes) for photo in every if photo.kind == kind)


def run(data: Path, every: list[Photo], options: dict) -> dict[str, list]:
    patterns = {kind: open_template(model_path(data, kind)) for kind in CLASSES}
    judged = {kind: [] for kind in CLASSES}
    for photo in every:
        pyramid = EdgePyramid(read_image(photo.path))
        for kind, pattern in patterns.items():
            matches = locate(pattern, pyramid, **options)
            judged[kind].append(judge([(m.score, m.box) for m in matches], photo, kind))
    return judged


def report(every: list[Photo], judged: dict[str, list]) -> None:
    def line(name: str, values: list[float]) -> None:
        print(f"  {name:34}" + "".join(f"{value:10.3f}" for value in (*values, np.mean(values))))

    threshold = Search().threshold
    objects = {kind: count_objects(every, kind) for kind in CLASSES}
    found, quiet = [], []
    for kind in CLASSES:
        found.append(sum(hit and s >= threshold for one in judged[kind] for s, hit in one))
        without = [one for one, p in zip(judged[kind], every, strict=True) if p.kind != kind]
        quiet.append([all(score < threshold for score, _ in one) for one in without])
    print(" " * 36 + "".join(f"{name:>10}" for name in (*CLASSES, "mean")))
    line("detection rate at 0.4 FPPI", [detection_rate(judged[k], objects[k]) for k in CLASSES])
    pairs = zip(CLASSES, LU_RECALLS, strict=True)
    line(
        "precision at Lu et al.'s recall",
        [precision_at(judged[k], objects[k], r) for k, r in pairs],
    )
    line("Lu et al.'s precision", list(LU_PRECISIONS))
    line("objects found by default", [n / objects[k] for n, k in zip(found, CLASSES, strict=True)])
    line("images without it, and no match", [np.mean(flags) for flags in quiet])
    pooled = sum(found) / sum(objects.values()), np.concatenate(quiet).mean()
    print("  pooled over classes: {:.3f} found, {:.3f} with no match".format(*pooled), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=", ".join(ROWS))
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    every = photos(arguments.data)
    for name in arguments.rows or ROWS:
        start = time.process_time()
        judged = run(arguments.data, every, UPRIGHT | ROWS[name])
        each = (time.process_time() - start) / len(every) / len(CLASSES)
        print(f"{name}: {each * 1000:.0f} ms a search, with each image's edges shared")
        report(every, judged)


if __name__ == "__main__":
    main()
