"""Time a live run on a stream served on this machine.

python -m scripts.benchmarks.live [--seconds 20]

It needs a screen (`xvfb-run -s "-screen 0 1920x1080x24"` will do) unless `--no-window` is given.
Delay runs from a packet's arrival, through decoding, tracking and drawing, until the window has
painted it. Frames in transit would show a queue in the network's buffers.
"""

import argparse
import os
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil

from scripts.scenes import Blob, Scene, sway
from scripts.streams import Camera
from tracker import MultiTracker, Start, track_live
from tracker.ui.watching import Watching
from tracker.ui.window import Event, Window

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
"""Seconds left out at the start, while the window is mapped."""


class Timed(Watching):
    """Notes when each frame arrived and when it was painted."""

    shown: list[tuple[float, float]]

    def handle(self, event: Event) -> None:
        if event.kind == "shown":
            self.shown.append((event.x, event.y))
        super().handle(event)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=20)
    parser.add_argument("--rate", type=float, default=30, help="of the stream")
    parser.add_argument("--objects", type=int, choices=(1, 2, 3), default=3)
    parser.add_argument("--codec", choices=("libx264", "mjpeg"), default="libx264")
    parser.add_argument("--slow", type=float, default=0, help="milliseconds added to tracking")
    parser.add_argument("--record", action="store_true", help="also write a video")
    parser.add_argument("--no-window", action="store_true")
    options = parser.parse_args()
    update, tracking = MultiTracker.update, []

    def timed_update(*given: object) -> list:
        began = time.perf_counter()
        if options.slow:
            time.sleep(options.slow / 1000)
        results = update(*given)
        tracking.append(1000 * (time.perf_counter() - began))
        return results

    MultiTracker.update = timed_update

    with (
        Camera(SCENE, options.rate, options.codec) as camera,
        tempfile.TemporaryDirectory() as folder,
    ):
        video = Path(folder, "live.mp4") if options.record else None
        live = track_live(camera.url, result=Path(folder, "live.jsonl"), output=video)
        behind = 0
        for id in range(1, options.objects + 1):
            live.add(Start(mask=SCENE.mask(0, id)))
        began, memory, marks = time.monotonic() + SETTLING, [], []
        process = psutil.Process()

        def check() -> None:
            nonlocal behind
            behind = len(camera.sent) - live.summary.frames - live.feed.skipped
            elapsed = time.monotonic() - began
            if elapsed >= len(memory) * options.seconds / 10:
                every = (process, *process.children())
                memory.append(sum(each.memory_info().rss for each in every) / 1e6)
                marks.append((live.summary.frames, live.feed.skipped, time.process_time()))
            if len(memory) > 10:
                raise TimeoutError

        shown: list[tuple[float, float]] = []
        with live, suppress(TimeoutError):
            if options.no_window:
                live.finish(check)
            with Window("pass --no-window") as window:
                stage = Timed(live, window.screen())
                stage.shown = shown
                stage.run(window, check)

        frames, skipped, busy = np.subtract(marks[-1], marks[0])
        states = {str(state): n for state, n in live.summary.states.items()}
        print(
            f"{os.cpu_count()} cores; {frames:.0f} frames tracked, {skipped:.0f} skipped; {states}"
        )
        print(f"processor time: {1000 * busy / frames:.1f} ms a frame, without the window's")
        print("memory, MB, at each tenth:", *(f"{size:.0f}" for size in memory))
        if shown := [(at, painted) for at, painted in shown if at >= began]:
            arrived, painted = np.transpose(shown)
            print(f"{len(shown)} frames painted")
            middle, high, most = np.percentile(1000 * (painted - arrived), (50, 95, 100))
            print(f"arrival to display, ms: median {middle:.1f}, 95% {high:.1f}, most {most:.1f}")
        middle, high = np.percentile(tracking[-int(frames) :], (50, 95))
        print(f"tracking alone, ms: median {middle:.1f}, 95% {high:.1f}")
        print(f"frames in transit at the end: {behind}")


if __name__ == "__main__":
    main()
