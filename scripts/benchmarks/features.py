"""Time every feature: python -m scripts.benchmarks.features [FEATURE...] [start] [--earlier DIR]

Each runs through the command line (launch included) and through Python (in a process that has
used it once), on a small input and on one ten times larger. The inputs are synthetic, and made
here. `start` times `--help` and the very first run, which compiles.
"""

import argparse
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from scripts import make_scene, scenes
from scripts.benchmarks.pipeline import seconds, seconds_to_first_frame
from scripts.make_clips import save_video
from tracker.results.masks import save_labels

FRAMES, EXAMPLES, SCENES, PHOTOS = 30, 10, 2, 20  # in the small input
RATE = 150  # frames a second at which a file stands in for a camera


class Feature(NamedTuple):
    small: str
    command: str
    call: str
    """In both, `OUT` stands for a fresh name for the output, and `FAST` for that quality."""
    new: bool = False
    """Whether the earlier version lacks it."""


CLIP, ZONE = f"{FRAMES} frames", "a:300,100 600,100 600,400"
TRACK = "track_video('clip.mp4', csv='OUT.csv', "
FEATURES = {
    "track-csv": Feature(
        CLIP,
        "track clip.mp4 --mask start.png --csv OUT.csv FAST",
        TRACK + "mask='start.png', FAST).finish()",
    ),
    "track-video": Feature(
        CLIP,
        "track clip.mp4 --mask start.png -o OUT.mp4 FAST",
        "track_video('clip.mp4', mask='start.png', output='OUT.mp4', FAST).finish()",
    ),
    "track-click": Feature(
        CLIP,
        "track clip.mp4 --point 426,240 --csv OUT.csv FAST",
        TRACK + "point=(426, 240), FAST).finish()",
    ),
    "track-balanced": Feature(
        CLIP,
        "track clip.mp4 --point 426,240 --csv OUT.csv",
        TRACK + "point=(426, 240)).finish()",
        new=True,
    ),
    "live": Feature(
        CLIP,
        f"live clip.mp4 --mask start.png --rate {RATE} --no-window --csv OUT.csv FAST",
        f"track_live('clip.mp4', mask='start.png', rate={RATE}, csv='OUT.csv', FAST).finish()",
    ),
    "blur": Feature(
        CLIP,
        "render clip.jsonl --effect blur -o OUT.mp4",
        "render_result('clip.jsonl', 'OUT.mp4', 'blur')",
    ),
    "cutout": Feature(
        CLIP,
        "render clip.jsonl --effect cutout -o OUT.mov",
        "render_result('clip.jsonl', 'OUT.mov', 'cutout')",
    ),
    "background": Feature(
        CLIP,
        "render clip.jsonl --background green -o OUT.mp4",
        "render_result('clip.jsonl', 'OUT.mp4', background='green')",
        new=True,
    ),
    "export-cvat": Feature(
        CLIP, "export clip.jsonl -o OUT.xml", "export_result('clip.jsonl', 'OUT.xml')"
    ),
    "export-coco": Feature(
        CLIP,
        "export clip.jsonl --format coco -o OUT.json",
        "export_result('clip.jsonl', 'OUT.json', 'coco')",
    ),
    "summary": Feature(
        CLIP,
        f"export clip.jsonl --format summary --zone '{ZONE}' -o OUT.csv",
        f"export_result('clip.jsonl', 'OUT.csv', 'summary', zones='{ZONE}')",
        new=True,
    ),
    "plot": Feature(CLIP, "plot clip.jsonl -o OUT.png", "plot_result('clip.jsonl', 'OUT.png')"),
    "plot-edge": Feature(
        CLIP,
        "plot clip.jsonl --kind edge -o OUT.png",
        "plot_result('clip.jsonl', 'OUT.png', 'edge')",
        new=True,
    ),
    "locate": Feature(
        f"{SCENES} pictures",
        "locate sketch.png scenes --angles -30,30",
        "locate_files('sketch.png', ['scenes'], angles=(-30, 30))",
    ),
    "learn": Feature(
        f"{EXAMPLES} examples",
        "learn masks --video clip.mp4 -o OUT.npz",
        "learn('masks', 'OUT.npz', images='clip.mp4', figure='OUT.svg')",
    ),
    "index": Feature(
        f"{PHOTOS} pictures", "index photos -o OUT.db", "Index.build('photos', 'OUT.db')"
    ),
    "search": Feature(
        f"{PHOTOS} pictures",
        "search photos.db --like photos/0.jpg",
        "Index.open('photos.db').search(like='photos/0.jpg')",
    ),
    "search-sketch": Feature(
        f"{PHOTOS} pictures",
        "search photos.db --sketch sketch.png",
        "Index.open('photos.db').search(sketch='sketch.png')",
    ),
}
# Calls a feature once to load it, and prints the seconds that it then takes in each folder.
TIMER = """
import os, sys, time, tracker
for number, folder in enumerate(sys.argv[2:]):
    os.chdir(folder)
    began = time.perf_counter()
    eval("tracker." + sys.argv[1].replace("OUT", f"out-{time.time_ns()}"))
    print(time.perf_counter() - began if number else "")
"""


class Version(NamedTuple):
    """A checkout of the project, and the folders with its inputs."""

    root: Path
    folders: list[Path]

    def run(self, *words: str | Path, cwd: Path, **more: str) -> str:
        env = os.environ | {"PYTHONPATH": str(self.root), **more}
        return subprocess.check_output(
            [sys.executable, *words], cwd=cwd, env=env, text=True, stderr=subprocess.DEVNULL
        )

    def launch(self, command: str, folder: Path) -> float:
        command = command.replace("OUT", f"out-{time.time_ns()}").replace("FAST", self.fast)
        return seconds(lambda: self.run("-m", "tracker", *shlex.split(command), cwd=folder))

    def times(self, feature: Feature) -> list[float]:
        call = feature.call.replace("FAST", "quality='fast'" if self.fast else "")
        called = self.run("-c", TIMER, call, self.folders[0], *self.folders, cwd=self.root).split()
        return [*(self.launch(feature.command, f) for f in self.folders), *map(float, called)]

    @property
    def fast(self) -> str:
        return "--quality fast" if (self.root / "tracker" / "guide").exists() else ""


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


def snapshot(picture: np.ndarray, seed: int, size: tuple[int, int]) -> np.ndarray:
    """Some part of the picture, turned and scaled."""
    x, y, angle, zoom = np.random.default_rng(seed).uniform((0.3, 0.3, -20, 0.7), (0.7, 0.7, 20, 1))
    centre = x * picture.shape[1], y * picture.shape[0]
    matrix = cv2.getRotationMatrix2D(centre, angle, zoom)
    matrix[:, 2] += np.divide(size, 2) - centre
    return cv2.warpAffine(picture, matrix, size, borderMode=cv2.BORDER_REFLECT)


def prepared(root: Path, work: Path, name: str) -> Version:
    version = Version(root, [work / f"{name}-{times}" for times in (1, 10)])
    for folder, times in zip(version.folders, (1, 10), strict=True):
        if not (inputs := work / f"inputs-{times}").exists():
            inputs.mkdir()
            with chdir(inputs):
                make_inputs(times)
        if not folder.exists():
            shutil.copytree(inputs, folder)
            version.launch("track clip.mp4 --mask start.png --result clip.jsonl FAST", folder)
            version.launch("index photos -o photos.db", folder)
    return version


def features(names: list[str], versions: list[Version]) -> None:
    print("| feature | small input | command | ten times larger | Python | ten times larger |")
    for name in names:
        feature = FEATURES[name]
        now, *earlier = (version.times(feature) for version in versions[: 1 if feature.new else 2])
        cells = [f"{t:.2f}" + "".join(f" ({e[i]:.2f})" for e in earlier) for i, t in enumerate(now)]
        print("|", " | ".join([name, feature.small, *cells]), "|", flush=True)


def start(version: Version) -> None:
    folder = version.folders[0]
    helping = np.median([version.launch("--help", folder) for _ in range(5)])
    words = [
        sys.executable,
        "-m",
        "tracker",
        "track",
        "clip.mp4",
        "--point",
        "426,240",
        "--to",
        "1",
    ]
    with tempfile.TemporaryDirectory() as cache, chdir(folder):
        env = os.environ | {"NUMBA_CACHE_DIR": cache, "PYTHONPATH": str(version.root)}
        first, second = (
            seconds_to_first_frame(words + version.fast.split(), env) for _ in range(2)
        )
    print(f"--help {helping:.2f} s; to a tracked frame {second:.2f} s, and at first {first:.1f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(FEATURES)} and start")
    parser.add_argument("--earlier", type=Path, help="a checkout of 0.2.0, to time beside this one")
    parser.add_argument("--work", type=Path, help="keep the inputs here, for the next run")
    arguments = parser.parse_args()
    parts = arguments.parts or [*FEATURES, "start"]
    if unknown := set(parts) - {*FEATURES, "start"}:
        parser.error(f"there is no part {unknown.pop()}")
    with tempfile.TemporaryDirectory() as scratch:
        work = (arguments.work or Path(scratch)).resolve()
        work.mkdir(parents=True, exist_ok=True)
        roots = {"now": Path(__file__).parents[2], "earlier": arguments.earlier}
        versions = [prepared(root.resolve(), work, name) for name, root in roots.items() if root]
        features([name for name in FEATURES if name in parts], versions)
        for version in versions if "start" in parts else ():
            start(version)


if __name__ == "__main__":
    main()
