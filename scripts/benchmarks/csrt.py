"""OpenCV's CSRT tracker, as a peer for the benchmarks.

It is only in the contrib wheel, which would overwrite ours, so it runs in its own environment.
"""

import json
import os
import subprocess
import sys
import time
import venv
from pathlib import Path

ENVIRONMENT = Path(os.environ.get("CSRT_ENVIRONMENT", Path(__file__).parents[2] / ".venv-peers"))


def track(video: Path, box) -> tuple[list, float]:
    """Each frame's box (None where it reports a loss), and its seconds a frame on one thread."""
    python = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin") / "python"
    if not ENVIRONMENT.exists():
        venv.create(ENVIRONMENT, with_pip=True)
        subprocess.run(
            [python, "-m", "pip", "install", "-q", "opencv-contrib-python-headless"], check=True
        )
    command = [python, "-I", __file__, video, *(str(round(value)) for value in box)]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def _run(video: str, *corner_and_size: str) -> None:
    import cv2

    cv2.setNumThreads(1)
    capture, frames = cv2.VideoCapture(video), []
    while (frame := capture.read()[1]) is not None:
        frames.append(frame)
    boxes = [tuple(map(int, corner_and_size))]
    peer = cv2.TrackerCSRT_create()
    peer.init(frames[0], boxes[0])
    began = time.perf_counter()
    for frame in frames[1:]:
        found, box = peer.update(frame)
        boxes.append(box if found else None)
    print(json.dumps([boxes, (time.perf_counter() - began) / (len(frames) - 1)]))


if __name__ == "__main__":
    _run(*sys.argv[1:])
