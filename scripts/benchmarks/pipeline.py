"""Time and memory of whole runs, at the quality `fast`.

python -m scripts.benchmarks.pipeline DATA [speed] [launch] [memory]

The footage is one DAVIS clip, played to and fro and scaled to each size.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import av
import cv2

from scripts.make_clips import save_video
from tracker.formats.masks import read_mask
from tracker.media.video import open_video
from tracker.results.masks import save_labels
from tracker.workflows.track.video import track_video

SIZES = {"480p": (854, 480), "1080p": (1920, 1080), "4K": (3840, 2160)}
CLIP, TURN = "bear", 50  # frames 0 to 50 and back make a loop of 100


def footage(data: Path, work: Path, name: str, loops: int) -> tuple[Path, Path]:
    """A video of `loops` loops at the size with this name, and its first mask."""
    size, mask, loop = SIZES[name], work / f"{name}.png", work / f"{name}.mp4"
    if not mask.exists():
        there = [
            frame.rgb() for frame in open_video(data / f"davis/{CLIP}.mp4").frames(0, TURN + 1)
        ]
        frames = (
            cv2.resize(f, size, interpolation=cv2.INTER_CUBIC) for f in there + there[-2:0:-1]
        )
        save_video(frames, loop)
        labels = read_mask(data / f"davis/{CLIP}/00000.png")
        save_labels(cv2.resize(labels, size, interpolation=cv2.INTER_NEAREST_EXACT), mask)
    video = work / f"{name}-{loops}.mp4"
    with av.open(str(video), "w") as output:
        for turn in range(loops):
            with av.open(str(loop)) as source:
                stream = source.streams.video[0]
                copy = output.streams[0] if turn else output.add_stream_from_template(stream)
                for packet in (packet for packet in source.demux(stream) if packet.size):
                    packet.pts += turn * stream.duration
                    packet.dts += turn * stream.duration
                    packet.stream = copy
                    output.mux(packet)
    return video, mask


def decode(video: Path) -> None:
    with av.open(str(video)) as container:
        container.streams.video[0].codec_context.thread_type = "AUTO"
        for frame in container.decode(video=0):
            frame.to_ndarray(format="rgb24")


def seconds(work: Callable[..., object], *arguments: object) -> float:
    began = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - began


def speed(data: Path, work: Path, repeats: int) -> None:
    def to_csv(video: Path, mask: Path, last: int | None = None) -> float:
        run = track_video(
            video, mask=mask, last=last, csv=work / "out.csv", overwrite=True, quality="fast"
        )
        return seconds(run.finish)

    print("| size | frames | decode to RGB, ms a frame | file to CSV, ms a frame | ratio |")
    print("|---|---|---|---|---|")
    for name, loops in zip(SIZES, (6, 3, 2), strict=True):
        video, mask = footage(data, work, name, loops)
        to_csv(video, mask, 3)  # loads the kernels
        pairs = [(seconds(decode, video), to_csv(video, mask)) for _ in range(repeats)]
        frames = 2 * TURN * loops
        plain, ours = (1000 * statistics.median(t) / frames for t in zip(*pairs, strict=True))
        print(f"| {name} | {frames} | {plain:.2f} | {ours:.2f} | {ours / plain:.2f} |", flush=True)


def command(video: Path, mask: Path, *more: object) -> list[str]:
    words = (
        "-m",
        "tracker",
        "track",
        video,
        "--mask",
        mask,
        "--overwrite",
        "--quality",
        "fast",
        *more,
    )
    return [sys.executable, *map(str, words)]


def seconds_to_first_frame(words: list[str], env: dict[str, str] | None = None) -> float:
    """From the launch of a `track` command until it reports the frame after the start."""
    began, pipes = time.perf_counter(), {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([*words, "--result", "-"], env=env, **pipes) as process:
        next(line for line in process.stdout if b'"frame":1,' in line)
        elapsed = time.perf_counter() - began
        process.stdout.read()
    return elapsed


def launch(data: Path, work: Path, repeats: int) -> None:
    words = command(*footage(data, work, "480p", 1), "--to", 1)
    times = [seconds_to_first_frame(words) for _ in range(repeats + 1)]
    print(f"Launch to the first frame after the start: {statistics.median(times[1:]):.2f} s")


def memory(data: Path, work: Path, _: int) -> None:
    print("| 1080p run | peak MB, 100 frames | peak MB, 1,000 frames |\n|---|---|---|")
    for title, backwards in (("to video and CSV", False), ("from the last frame, to CSV", True)):
        peaks = []
        for loops in (1, 10):
            # The last frame of a loop is next to the first, so the same mask serves.
            more = ("--at", 2 * TURN * loops - 1) if backwards else ("-o", work / "out.mp4")
            words = command(*footage(data, work, "1080p", loops), "--csv", work / "out.csv", *more)
            peaks.append(f"{peak_megabytes(words):.0f}")
        print(f"| {title} | {' | '.join(peaks)} |", flush=True)


def peak_megabytes(words: list[str]) -> float:
    """Measured from a small parent, since a child's peak starts at the size of its parent."""
    parent = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    done = subprocess.run([sys.executable, "-c", parent, *words], capture_output=True, check=True)
    return int(done.stdout) * (1 if sys.platform == "darwin" else 1024) / 1e6


def run_parts(description: str | None, *parts: Callable[[Path, Path, int], None]) -> None:
    """Those that the command line names, or else all."""
    names = [part.__name__ for part in parts]
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder that holds davis/")
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(names)}; all by default")
    parser.add_argument("--work", type=Path, help="keep the scaled footage here, for the next run")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    print(f"{os.cpu_count()} cores")
    with tempfile.TemporaryDirectory() as scratch:
        work = arguments.work or Path(scratch)
        work.mkdir(parents=True, exist_ok=True)
        for part in parts:
            if part.__name__ in (arguments.parts or names):
                part(arguments.data, work, arguments.repeats)


if __name__ == "__main__":
    run_parts(__doc__, speed, launch, memory)
