"""Time live runs on a stream served on this machine.

python -m scripts.benchmarks.live [--seconds 10] [--quality fast]

Delay runs from a packet's arrival, through decoding and tracking, until its results are written.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

from scripts.scenes import Blob, Scene, sway
from scripts.streams import Camera
from tracker import Start, State, track_live

PERIOD = 90
"""Frames, after which the scene is as it began."""
SCENE = Scene(
    (
        Blob(sway((260, 250), (60, 30), PERIOD), 85, 0, 0),
        Blob(sway((660, 470), (-70, 35), PERIOD), 85, 0, 0, "gravel", (0.8, 1.3, 0.6), 1),
        Blob(sway((1030, 260), (50, -40), PERIOD), 85, 0, 0, tint=(1.25, 1, 0.4), phase=2),
    ),
    PERIOD,
    (1280, 720),
    "rocket",
    2.1,
)
SETTLING = 1.0
"""Seconds left out at the start, in which the run catches up with the stream."""


def measure(url: str, folder: Path, quality: str, seconds: float, record: bool) -> str:
    starts = [Start(mask=SCENE.mask(0, id)) for id in (1, 2, 3)]
    outputs = {"result": folder / "live.jsonl", "output": folder / "live.mp4" if record else None}
    with track_live(url, starts, quality=quality, overwrite=True, **outputs) as live:
        began = time.monotonic()
        while time.monotonic() < began + SETTLING:
            live.step()
        before, delays, tracked = live.feed.skipped, [], []
        while time.monotonic() < began + SETTLING + seconds:
            tracked += [result.state is State.TRACKED for result in live.step()]
            delays.append(1000 * (time.monotonic() - live.arrived))
        skipped, memory = live.feed.skipped - before, psutil.Process().memory_info().rss
    middle, high = np.percentile(delays, (50, 95))
    return (
        f"| {quality} | {skipped} of {skipped + len(delays)} | {middle:.0f} ms | {high:.0f} ms"
        f" | {np.mean(tracked):.0%} | {memory / 1e6:.0f} MB |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=10)
    parser.add_argument("--rate", type=float, default=30, help="of the stream")
    parser.add_argument("--quality", nargs="+", default=["fast", "balanced"])
    parser.add_argument("--codec", choices=("libx264", "mjpeg"), default="libx264")
    parser.add_argument("--record", action="store_true", help="also write a video")
    options = parser.parse_args()
    print("| quality | frames skipped | median delay | 95th percentile | tracked | memory |")
    print("|---|---|---|---|---|---|")
    with (
        Camera(SCENE, options.rate, options.codec) as camera,
        tempfile.TemporaryDirectory() as work,
    ):
        for quality in options.quality:
            row = measure(camera.url, Path(work), quality, options.seconds, options.record)
            print(row, flush=True)


if __name__ == "__main__":
    main()
