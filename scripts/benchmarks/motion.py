"""Speeds and zone times of tracked objects, against exact truth.

python -m scripts.benchmarks.motion [--start mask|box] [--quality fast] [WORD]
"""

import argparse
import csv
import tempfile
from pathlib import Path

import numpy as np

import tracker
from scripts.scenes import RATE
from scripts.steady_scenes import SCENES, Steady, behind_a_post


def table(result: Path, format: str, **options) -> list[dict[str, str]]:
    path = tracker.export_result(
        result, result.with_suffix(".csv"), format, overwrite=True, **options
    ).path
    with path.open(encoding="utf-8", newline="") as stream:
        return list(csv.DictReader(stream))


def speed_errors(scene: Steady, result: Path) -> dict[str, np.ndarray]:
    """As shares of the true speed; NaN in a frame that has none."""
    rows, unit = table(result, "csv", **scene.options), "m" if "plane" in scene.options else "px"
    errors = {
        name: np.array([float(row[f"{name}_{unit}_per_s"] or "nan") for row in rows]) / scene.speed
        - 1
        for name in ("speed", "smooth_speed")
    }
    truth = scene.speed * (scene.length - 1) / RATE
    return errors | {"distance": np.array(float(rows[-1][f"distance_{unit}"]) / truth - 1)}


def zone_errors(result: Path) -> np.ndarray:
    """In frames, for `behind_a_post`: of the time inside each of many zones, and the arrival."""
    lefts = np.arange(90, 300, 13)
    zones = [f"{x}:{x},0 {x + 70},0 {x + 70},320 {x},320" for x in lefts]
    rows = table(result, "summary", zones=zones)[1:]
    start = tracker.open_result(result)[0][0].centroid[0]
    found = RATE * np.array([(row["time_s"], row["first_arrival_s"]) for row in rows], float)
    return found - np.column_stack([np.full(len(lefts), 70), lefts - start]) / 5


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "word", nargs="?", default="", help="only the scenes with this in their name"
    )
    parser.add_argument("--start", choices=("mask", "box"), default="mask")
    parser.add_argument("--quality", default="fast")
    given = parser.parse_args()
    print("| scene | distance | smooth speed | its worst frame | raw speed | frames |")
    print("|---|---|---|---|---|---|")
    for name, make in SCENES.items():
        if given.word not in name:
            continue
        with tempfile.TemporaryDirectory() as folder:
            scene = make()
            result = scene.tracked(Path(folder), given.start, quality=given.quality)
            errors = speed_errors(scene, result)
            smooth, raw = np.abs(errors["smooth_speed"]), np.abs(errors["speed"])
            shares = np.nanmean(smooth), np.nanmax(smooth), np.nanmean(raw)
            cells = " | ".join(f"{share:.1%}" for share in shares)
            measured = np.isfinite(smooth).mean()
            print(f"| {name} | {errors['distance']:+.1%} | {cells} | {measured:.0%} |", flush=True)
            if make is behind_a_post:
                zones = np.abs(zone_errors(result)).max(axis=0)
                print("Zones, worst in frames: {:.2f} inside, {:.2f} on arrival".format(*zones))


if __name__ == "__main__":
    main()
