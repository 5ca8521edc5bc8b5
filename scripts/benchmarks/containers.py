"""Compare each video in a folder with what `ffmpeg` gives.

python -m scripts.benchmarks.containers DIR

Frames, size, times and colours are compared as read. Then the file is tracked to an annotated MP4,
which `ffmpeg` reads in turn. It exits with 1 if any file differs.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

import tracker
from tracker.media.video import open_video

THUMB = (96, 96)
MOST_LEVELS = 3.0
LEAST_LIKENESS = 0.9  # for HDR, which plain ffmpeg leaves washed out, only the layout can agree
MOST_SECONDS = 0.002


@dataclass
class Reading:
    size: tuple[int, int]
    times: np.ndarray
    thumbs: np.ndarray


def by_ffmpeg(path: Path, *choice: str) -> Reading:
    filters = "showinfo=checksum=0,format=rgb24,scale={}:{}:flags=area".format(*THUMB)
    command = [
        "ffmpeg", "-nostdin", "-i", path.absolute(), *choice, "-an", "-fps_mode", "passthrough",
        "-vf", filters, "-f", "rawvideo", "-",
    ]  # fmt: skip
    done = subprocess.run(command, capture_output=True, check=True)
    log = done.stderr.decode(errors="replace")
    times = np.array(re.findall(r"pts_time:(\S+)", log), float)
    wide, high, width, height = map(int, re.search(r"sar:(\d+)/(\d+) s:(\d+)x(\d+)", log).groups())
    thumbs = np.frombuffer(done.stdout, np.uint8).reshape(-1, *THUMB, 3).astype(np.float32)
    return Reading((round(width * (wide / high if wide else 1)), height), times - times[0], thumbs)


def by_us(path: Path) -> Reading:
    video, times, thumbs = open_video(path), [], []
    for frame in video.frames():
        times.append(frame.time)
        thumbs.append(cv2.resize(frame.rgb(), THUMB, interpolation=cv2.INTER_AREA))
    return Reading(video.size, np.array(times), np.array(thumbs, np.float32))


def differences(ours: Reading, theirs: Reading, hdr: bool) -> tuple[str, bool]:
    """Table cells for time and colour, and whether the two agree. A side may be padded to even."""
    if len(ours.times) != len(theirs.times) or abs(np.subtract(ours.size, theirs.size)).max() > 1:
        return f"{len(theirs.times)} frames | {theirs.size}", False
    late = abs(ours.times - theirs.times).max()
    if hdr:
        likeness = np.corrcoef(ours.thumbs.ravel(), theirs.thumbs.ravel())[0, 1]
        colour, close = f"HDR, r = {likeness:.2f}", likeness > LEAST_LIKENESS
    else:
        levels = abs(ours.thumbs - theirs.thumbs).mean()
        colour, close = f"{levels:.2f}", levels < MOST_LEVELS
    return f"{1000 * late:.1f} | {colour}", close and late < MOST_SECONDS


def compare(path: Path, work: Path) -> bool:
    ours, output = by_us(path), work / "out.mp4"
    theirs, remark = by_ffmpeg(path), ""
    if len(theirs.times) == 1 < len(ours.times):  # a motion photo, of which ffmpeg takes the still
        theirs, remark = by_ffmpeg(path, "-map", "0:v:0"), ", with `-map 0:v:0`"
    read, same = differences(ours, theirs, open_video(path).hdr)
    mask = np.zeros(ours.size[::-1], bool)
    mask[len(mask) // 4 : -len(mask) // 4, ours.size[0] // 4 : -ours.size[0] // 4] = True
    at = int(ours.thumbs.std(axis=(1, 2, 3)).argmax())  # some begin with a blank frame
    tracker.track_video(
        path,
        mask=mask,
        at=at,
        output=output,
        style=tracker.Style(()),
        overwrite=True,
        quality="fast",
    ).finish()
    written, kept = differences(ours, by_ffmpeg(output), hdr=False)
    verdict = f"yes{remark}" if same and kept else "NO"
    size = "{}x{}".format(*ours.size)
    print(
        f"| {path.name} | {size} | {len(ours.times)} | {read} | {written} | {verdict} |", flush=True
    )
    return same and kept


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", default="*", help="a glob of file names")
    arguments = parser.parse_args()
    print("| file | size | frames | read: ms | levels | written: ms | levels | agrees |")
    print("|---" * 8 + "|")
    with tempfile.TemporaryDirectory() as work:
        agreed = [
            compare(path, Path(work)) for path in sorted(arguments.folder.glob(arguments.only))
        ]
    print(f"{sum(agreed)} of {len(agreed)} agree")
    sys.exit(not all(agreed))


if __name__ == "__main__":
    main()
