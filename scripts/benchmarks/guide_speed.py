"""What the guide costs: processor time beside its peers, live frames, and memory.

python -m scripts.benchmarks.guide_speed DATA/davis [csrt] [sam2] [steady] [live] [memory]

Stock SAM 2 takes a quarter of an hour, so with `--stock FOLDER` its masks are kept there, and
later runs only scale its times by those of two frames that are run again.
"""

import argparse
import time
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import psutil

from scripts import scenes
from scripts.benchmarks import csrt, sam2
from scripts.benchmarks.datasets import Clip, bounds, clips
from scripts.benchmarks.guide import follow, prepare
from scripts.benchmarks.measures import region_overlap
from tracker.tracking import MultiTracker, Settings
from tracker.tracking.guidance import TwoWayTracker

_STOCK_SIZE, _STOCK_FRAMES = (1024, 1024), 16


def _row(name: str, ours: float, theirs: float) -> None:
    print(f"| {name} | {ours:.1f} | {theirs:.1f} | {theirs / ours:.1f} |", flush=True)


def beside_csrt(everything: list[Clip]) -> None:
    seconds = []
    for clip in everything[::2]:
        first = clip.masks()[0]
        ours = follow(clip.frames(), "balanced", {"mask": first})[1]
        seconds.append((ours, csrt.track(clip.video, bounds(first))[1]))
    ours, theirs = 1e3 * np.mean(seconds, axis=0)
    _row("`balanced` beside CSRT", ours, theirs)


def _stock(clip: Clip, count: int) -> dict[str, np.ndarray]:
    frames = [cv2.resize(frame, _STOCK_SIZE) for frame in clip.frames(rgb=True)[:count]]
    mask = cv2.resize(np.float32(clip.masks()[0]), _STOCK_SIZE) >= 0.5
    return sam2.track(np.array(frames), mask=mask)


def beside_sam2(everything: list[Clip], folder: Path | None, retime: bool, count: int) -> None:
    overlaps, seconds, timed = [], [], False
    for clip in everything[::6][:count]:
        if folder and (kept := folder / f"{clip.name}.npz").exists():
            stock = dict(np.load(kept))
        else:
            stock, timed = _stock(clip, _STOCK_FRAMES), True
            if folder:
                np.savez(kept, **stock)
        truth = clip.masks()
        rows, ours = follow(clip.frames()[:_STOCK_FRAMES], "best", {"mask": truth[0]})
        theirs = [cv2.resize(logits, truth[0].shape[::-1]) > 0 for logits in stock["logits"]]
        overlaps += [
            (region_overlap(rows[i][0].mask(), truth[i]), region_overlap(theirs[i], truth[i]))
            for i in range(1, _STOCK_FRAMES)
        ]
        seconds.append((ours, stock["seconds"][1:].mean()))
    ours, theirs = np.mean(seconds, axis=0)
    if retime and not timed:
        theirs *= _stock(clip, 3)["seconds"][1:].sum() / stock["seconds"][1:3].sum()
    print("J of best: {:.3f}; of stock SAM 2.1 tiny: {:.3f}".format(*np.mean(overlaps, axis=0)))
    _row("`best` beside stock SAM 2.1 tiny", 1e3 * ours, 1e3 * theirs)


def steady() -> None:
    actor = scenes.Blob(scenes.sway((240, 160), (80, 40), 150), wobble=0.05)
    scene = scenes.Scene((actor,), 600, noise=2)
    frames, start = list(scene), {"mask": scene.mask(0)}
    fast, balanced = (1e3 * follow(frames, q, start)[1] for q in ("fast", "balanced"))
    _row("`fast` beside `balanced`, on steady footage", fast, balanced)


def live(clip: Clip) -> None:
    """Three copies of a real object, side by side in 720p frames that come 30 to the second."""

    def tripled(image: np.ndarray, only: int | None = None) -> np.ndarray:
        part = cv2.resize(image, (640, 360))
        tiles = [part if only in (None, i) and i < 3 else 0 * part for i in range(4)]
        return np.vstack([np.hstack(tiles[:2]), np.hstack(tiles[2:])])

    frames, first = [tripled(frame) for frame in clip.frames(rgb=True)], clip.masks()[0]
    group, spent = MultiTracker(quality="balanced", background=True), []
    for i in range(3):
        group.add(frames[0], mask=tripled(first.view(np.uint8), i))
    for frame in (frames[1:] + frames[-2::-1]) * 2:
        began = time.perf_counter()
        group.update(frame)
        spent.append(time.perf_counter() - began)
        time.sleep(max(1 / 30 - spent[-1], 0))
    group.close()
    mean, slow = 1e3 * np.mean(spent), 1e3 * np.percentile(spent, 99)
    print(f"live: {mean:.0f} ms a frame, and {slow:.0f} ms for the slowest in a hundred")


def memory(clip: Clip) -> None:
    frames, process = clip.frames(), psutil.Process()
    group, peak = TwoWayTracker(Settings(quality="balanced")), 0
    group.add(frames[0], mask=clip.masks()[0])
    for lap in range(10):
        for frame in frames[-2::-1] if lap % 2 else frames[1:]:
            group.update(replace(frame, y=frame.y.copy(), u=frame.u.copy(), v=frame.v.copy()))
            group.ready()
            peak = max(peak, process.memory_info().rss)
        if lap in (0, 9):
            print(f"memory: {peak / 1e6:.0f} MB in {(lap + 1) * (len(frames) - 1)} frames")


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", default=["memory", "csrt", "sam2", "steady", "live"])
    parser.add_argument("--stock", type=Path)
    parser.add_argument("--no-retime", action="store_true", help="use the kept times as they are")
    parser.add_argument("--stock-clips", type=int, default=5)
    options = parser.parse_args()
    everything, horse = clips(options.folder), Clip(options.folder / "horsejump-low.mp4")
    prepare()
    parts = {
        "csrt": lambda: beside_csrt(everything),
        "sam2": lambda: beside_sam2(
            everything, options.stock, not options.no_retime, options.stock_clips
        ),
        "steady": steady,
        "live": lambda: live(horse),
        "memory": lambda: memory(horse),
    }
    for part in options.parts:
        parts[part]()


if __name__ == "__main__":
    main()
