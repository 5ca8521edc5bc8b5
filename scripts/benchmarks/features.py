"""Time every feature: python -m scripts.benchmarks.features [FEATURE...] [start]

Each runs through the command line (launch included) and through Python (in a process that has
used it once), on a small input and on one ten times larger. The inputs are synthetic, and made
here. `start` times `--help` and the very first run, which compiles.
"""

import argparse
import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import chdir
from itertools import count, cycle, islice
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

import tracker
from scripts import make_scene, scenes
from scripts.benchmarks.pipeline import seconds, seconds_to_first_frame
from scripts.make_clips import save_video
from tracker.results.masks import save_labels

TRACKER = (sys.executable, "-m", "tracker")
FRAMES, EXAMPLES, SCENES, PHOTOS = 30, 10, 2, 20  # in the small input
RATE = 150  # frames a second at which a file stands in for a camera


class Feature(NamedTuple):
    small: int
    unit: str
    command: str
    """`{}` stands for a fresh name for the output."""
    call: Callable[[str], object]


FEATURES = {
    "track": Feature(
        FRAMES,
        "frames",
        "track clip.mp4 --mask start.png -o {}.mp4",
        lambda out: tracker.track_video("clip.mp4", mask="start.png", output=f"{out}.mp4").finish(),
    ),
    "live": Feature(
        FRAMES,
        "frames",
        f"live clip.mp4 --mask start.png --rate {RATE} --no-window --csv {{}}.csv",
        lambda out: tracker.track_live(
            "clip.mp4", mask="start.png", rate=RATE, csv=f"{out}.csv"
        ).finish(),
    ),
    "render": Feature(
        FRAMES,
        "frames",
        "render clip.jsonl --effect blur -o {}.mp4",
        lambda out: tracker.render_result("clip.jsonl", f"{out}.mp4", "blur"),
    ),
    "export": Feature(
        FRAMES,
        "frames",
        "export clip.jsonl -o {}.xml",
        lambda out: tracker.export_result("clip.jsonl", f"{out}.xml"),
    ),
    "plot": Feature(
        FRAMES,
        "frames",
        "plot clip.jsonl -o {}.png",
        lambda out: tracker.plot_result("clip.jsonl", f"{out}.png"),
    ),
    "locate": Feature(
        SCENES,
        "pictures",
        "locate sketch.png scenes --angles -30,30",
        lambda _: tracker.locate_files("sketch.png", ["scenes"], angles=(-30, 30)),
    ),
    "learn": Feature(
        EXAMPLES,
        "examples",
        "learn masks --video clip.mp4 -o {}.npz",
        lambda out: tracker.learn("masks", f"{out}.npz", images="clip.mp4", figure=f"{out}.svg"),
    ),
    "index": Feature(
        PHOTOS,
        "pictures",
        "index photos -o {}.db",
        lambda out: tracker.Index.build("photos", f"{out}.db"),
    ),
    "search": Feature(
        PHOTOS,
        "pictures",
        "search photos.db --like photos/0.jpg",
        lambda _: tracker.Index.open("photos.db").search(like="photos/0.jpg"),
    ),
    "search-sketch": Feature(
        PHOTOS,
        "pictures",
        "search photos.db --sketch sketch.png",
        lambda _: tracker.Index.open("photos.db").search(sketch="sketch.png"),
    ),
}


def make_inputs(times: int) -> None:
    """In the current folder: a 480p clip that plays to and fro, its masks, and photographs."""
    scene, table = scenes.blob(FRAMES, 4 / 3), make_scene.scene()
    order = list(islice(cycle([*range(FRAMES), *range(FRAMES - 2, 0, -1)]), FRAMES * times))
    frames = [frame[:, :852].copy() for frame in scene]  # an even width, for 4:2:0
    labels = [scene.labels(index)[:, :852] for index in range(FRAMES)]
    save_video((frames[index] for index in order), Path("clip.mp4"))
    save_labels(labels[0], Path("start.png"))
    Image.fromarray(make_scene.sketch()).save("sketch.png")
    for folder in ("masks", "scenes", "photos"):
        Path(folder).mkdir()
    for frame in range(0, FRAMES * times, FRAMES // EXAMPLES):
        save_labels(labels[order[frame]], Path(f"masks/{frame:05d}.png"))
    for number in range(SCENES * times):
        Image.fromarray(snapshot(table, number, (640, 480))).save(f"scenes/{number}.jpg")
    for number in range(PHOTOS * times):
        Image.fromarray(snapshot(table, number, (384, 256))).save(f"photos/{number}.jpg")
    tracker.track_video("clip.mp4", mask="start.png", result="clip.jsonl").finish()
    tracker.Index.build("photos", "photos.db")


def snapshot(picture: np.ndarray, seed: int, size: tuple[int, int]) -> np.ndarray:
    """Some part of the picture, turned and scaled."""
    x, y, angle, zoom = np.random.default_rng(seed).uniform((0.3, 0.3, -20, 0.7), (0.7, 0.7, 20, 1))
    centre = x * picture.shape[1], y * picture.shape[0]
    matrix = cv2.getRotationMatrix2D(centre, angle, zoom)
    matrix[:, 2] += np.divide(size, 2) - centre
    return cv2.warpAffine(picture, matrix, size, borderMode=cv2.BORDER_REFLECT)


def launch(command: str) -> None:
    subprocess.run([*TRACKER, *shlex.split(command)], check=True, capture_output=True)


def features(names: list[str], work: Path) -> None:
    small, large = work / "small", work / "large"
    for folder, times in ((small, 1), (large, 10)):
        if not folder.exists():
            folder.mkdir()
            with chdir(folder):
                make_inputs(times)
    outputs = (f"out-{time.time_ns()}" for _ in count())
    print("| feature | small input | command, s | x10 | Python, s | x10 | growth in Python |")
    print("|---|---|---|---|---|---|---|")
    for name in names:
        feature, typed, called = FEATURES[name], [], []
        with chdir(small):
            feature.call(next(outputs))
        for folder in (small, large):
            with chdir(folder):
                typed.append(seconds(launch, feature.command.format(next(outputs))))
                called.append(seconds(feature.call, next(outputs)))
        cells = " | ".join([*(f"{t:.2f}" for t in typed), *(f"{t:.3f}" for t in called)])
        growth = called[1] / called[0]
        print(f"| {name} | {feature.small} {feature.unit} | {cells} | {growth:.1f} |", flush=True)


def start(work: Path) -> None:
    print(f"--help: {np.median([seconds(launch, '--help') for _ in range(5)]):.2f} s")
    clip = make_scene.CLIPS / "blob"
    words = [*TRACKER, "track", f"{clip}.mp4", "--mask", str(clip / "00000.png"), "--to", "1"]
    with tempfile.TemporaryDirectory(dir=work) as cache:
        env = os.environ | {"NUMBA_CACHE_DIR": cache}
        for run in ("very first", "second"):
            print(f"To a tracked frame, {run} run: {seconds_to_first_frame(words, env):.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(FEATURES)} and start")
    parser.add_argument("--work", type=Path, help="keep the inputs here, for the next run")
    arguments = parser.parse_args()
    parts = arguments.parts or [*FEATURES, "start"]
    if unknown := set(parts) - {*FEATURES, "start"}:
        parser.error(f"there is no part {unknown.pop()}")
    with tempfile.TemporaryDirectory() as scratch:
        work = (arguments.work or Path(scratch)).resolve()
        work.mkdir(parents=True, exist_ok=True)
        if names := [name for name in FEATURES if name in parts]:
            features(names, work)
        if "start" in parts:
            start(work)


if __name__ == "__main__":
    main()
