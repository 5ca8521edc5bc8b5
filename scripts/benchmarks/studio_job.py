"""Annotates DAVIS's horsejump-low in Chromium, and counts the actions that it takes.

python -m scripts.benchmarks.studio_job DATA
"""

import shutil
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from PIL import Image

from scripts.browser import User, chromium, studio
from tracker import open_result
from tracker.shapes.overlap import mask_overlap

CLIP, SIZE = "horsejump-low", (854, 480)


def annotate(user):
    """It yields after each action: a click, a drag, a key, or typing a name into a box."""
    yield user.press(f"{CLIP}.mp4")
    user.sees_frame(0)
    yield user.click(250, 260)
    yield user.page.get_by_label("Name", exact=True).click()
    yield user.type("Name", "horse")
    for place, name, box in (
        (1, "rider", ((298, 138), (364, 300))),
        (2, "wall", ((485, 249), (596, 296))),
    ):
        yield user.press("Add object")
        yield user.type("Name", name, place)
        yield user.drag(*box)
    yield user.page.keyboard.press("1")
    yield user.press("Loop")  # the saddle, which the horse's outline leaves out
    yield user.drag((283, 231), (300, 219), (352, 219), (352, 250), (290, 250))
    yield user.run("Track 3 objects", "track")
    yield user.press("Play")
    user.sees_frame(59)
    yield user.press("Export")
    yield user.press("CVAT")
    tracks = ElementTree.parse(user.download().path()).findall("track")
    assert {track.get("label") for track in tracks} == {"horse", "rider", "wall"}
    yield


def main():
    davis = Path(sys.argv[1], "davis")
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(davis / f"{CLIP}.mp4", folder)
        with studio(folder) as server, chromium() as browser:
            actions = len(list(annotate(User(browser, server.address, SIZE))))
        scores = []
        for results in list(open_result(Path(folder, f"{CLIP}.studio.jsonl")))[1:-1]:
            truth = np.array(Image.open(davis / CLIP / f"{results.frame:05d}.png")) > 0
            scores.append(mask_overlap(results.find(1).mask() | results.find(2).mask(), truth))
    print(f"| actions | 20 | {actions} |")
    print(f"| J of horse and rider together | 0.85 | {np.mean(scores):.3f} |")


if __name__ == "__main__":
    main()
