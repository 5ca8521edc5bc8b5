"""Time and memory of outputs.

python -m scripts.benchmarks.export DATA [transcode] [memory]

`transcode` needs `ffmpeg`. The footage is that of `pipeline`.
"""

import statistics
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np

import tracker
from scripts.benchmarks.pipeline import TURN, footage, peak_megabytes, run_parts, seconds
from tracker.media.encoders import CRF, PRESET, SHORT_LOOKAHEAD
from tracker.media.video import open_video
from tracker.media.writer import VideoWriter
from tracker.results import FrameResults, Header, ResultWriter, Source, Subject
from tracker.results.source import fingerprint
from tracker.shapes import Curves

EXPORTS = {"csv": "a.csv", "coco": "a.json"}


def words(*arguments: object) -> list[str]:
    return [sys.executable, "-m", "tracker", *map(str, arguments), "--overwrite"]


def timed(command: list) -> float:
    return seconds(partial(subprocess.run, command, check=True, capture_output=True))


def transcode(data: Path, work: Path, repeats: int) -> None:
    """Whole commands, start-up included, taken in turn."""
    loops, output = 3, work / "out.mp4"
    video, mask = footage(data, work, "1080p", loops)
    result = output.with_suffix(".jsonl")
    encoder = ["-c:v", "libx264", "-crf", str(CRF), "-movflags", "+faststart"]
    encoder += ["-preset", PRESET, "-x264-params", SHORT_LOOKAHEAD]
    commands = {
        "ffmpeg": ["ffmpeg", "-nostdin", "-y", "-i", video, *encoder, output],
        "tracker track -o": words(
            "track", video, "--mask", mask, "-o", output, "--quality", "fast"
        ),
        "tracker render": words("render", result, "-o", output),
    }
    timed([*commands["tracker track -o"], "--to", "3"])  # compiles the kernels
    rounds = [[timed(command) for command in commands.values()] for _ in range(repeats)]
    medians = [statistics.median(times) for times in zip(*rounds, strict=True)]
    print(f"| {2 * TURN * loops} frames at 1080p | seconds | times ffmpeg's |\n|---|---|---|")
    for name, median in zip(commands, medians, strict=True):
        print(f"| `{name}` | {median:.1f} | {median / medians[0]:.2f} |")
    before, after = (open_video(path).frames(0, TURN, 5) for path in (video, output))
    # The top quarter holds neither the object nor its name.
    levels = [
        abs(a.rgb()[:270].astype(int) - b.rgb()[:270]).mean()
        for a, b in zip(before, after, strict=True)
    ]
    print(f"Untouched pixels change by {np.mean(levels):.2f} levels on average.")


def long_result(work: Path, minutes: int) -> Path:
    """A tiny video at 30 frames a second, with a disc that goes round and a result that fits."""
    video, path = work / f"{minutes}min.mp4", work / f"{minutes}min.jsonl"
    if path.exists():
        return path
    angles = np.linspace(0, 2 * np.pi, 90, endpoint=False)
    ring = np.column_stack([np.cos(angles), np.sin(angles)])
    y, x = np.mgrid[:48, :64] + 0.5
    centres = 8 * ring + (32, 24)
    pictures = [np.uint8(40 + 180 * (np.hypot(x - a, y - b) < 12)) for a, b in centres]
    frames = range(minutes * 60 * 30)
    with VideoWriter(video, rate=30) as writer:
        for frame in frames:
            writer.write(pictures[frame % 90])
    source = Source(str(video.absolute()), (64, 48), 30, fingerprint(video))
    with ResultWriter(path, Header(source, objects=(Subject(1),))) as lines:
        for frame in frames:
            curves = Curves.of([12 * ring + centres[frame % 90]])
            one = tracker.Result(1, tracker.State.TRACKED, 0.9, source.size, curves)
            lines.write(FrameResults(frame, frame / 30, [one]))
        lines.finish()
    return path


def memory(_: Path, work: Path, __: int) -> None:
    """The picture is tiny, so that anything kept for each frame would show."""
    jobs = {
        "render --effect blur": ("render", "-o", work / "a.mp4", "--effect", "blur"),
        **{f"export {n}": ("export", "-o", work / EXPORTS[n]) for n in EXPORTS},
    }
    results = [long_result(work, minutes) for minutes in (1, 10)]
    print("| peak MB | a minute | ten minutes |\n|---|---|---|")
    for name, job in jobs.items():
        short, long = (peak_megabytes(words(*job, path)) for path in results)
        print(f"| {name} | {short:.0f} | {long:.0f} |", flush=True)


if __name__ == "__main__":
    run_parts(__doc__, transcode, memory)
