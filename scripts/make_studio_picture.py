"""Makes docs/studio.jpg and docs/studio-export.jpg by using the studio in Chromium.

The video is a slow camera move over scikit-image's photo of a cup (Rachel Michetti, CC0).
"""

import io
import tempfile
from pathlib import Path

import av
import cv2
import numpy as np
from PIL import Image
from skimage import data

from scripts.browser import User, chromium, studio

DOCS = Path(__file__).parents[1] / "docs"
SIZE, FRAMES, SHOWN = (900, 560), 90, 45


def camera(frame):
    """From the photo to the frame."""
    t = frame / FRAMES
    matrix = cv2.getRotationMatrix2D((300, 200), 4 - 8 * t, 1.5 + 0.4 * (t - 0.5) ** 2)
    matrix[:, 2] += 150 + 25 * np.sin(2 * np.pi * t), 112
    return matrix


def place(x, y):
    return camera(0) @ (x, y, 1)


def write_video(path):
    photo = data.coffee()
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", 30, width=SIZE[0], height=SIZE[1])
        for frame in range(FRAMES):
            picture = cv2.warpAffine(
                photo, camera(frame), SIZE, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT
            )
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture)))
        container.mux(stream.encode())


def save(user, name):
    user.page.mouse.move(900, 24)
    user.page.wait_for_timeout(1500)
    user.page.locator(".hint.waiting").wait_for(state="detached")
    Image.open(io.BytesIO(user.page.screenshot())).convert("RGB").save(DOCS / name, quality=80)


def main():
    with tempfile.TemporaryDirectory() as folder:
        write_video(Path(folder, "espresso.mp4"))
        with studio(folder, "espresso.mp4") as server, chromium() as browser:
            user = User(browser, server.address, SIZE, device_scale_factor=1.25)
            user.sees_frame(0)
            user.drag(place(168, 12), place(412, 310))
            user.click(*place(222, 272))
            user.press("Tidy")
            user.click(*place(288, 150))
            user.type("Name", "cup")
            user.type("Class", "crockery")
            user.press("Add object")
            user.type("Name", "spoon", 1)
            user.type("Class", "cutlery", 1)
            user.click(*place(362, 280))
            user.click(*place(410, 80))
            user.press("Add object")
            user.type("Name", "espresso", 2)
            user.type("Class", "drink", 2)
            user.click(*place(288, 150))
            user.run("Track 3 objects", "track")
            user.page.locator(".objects li").first.click(position={"x": 5, "y": 40})
            user.go(20)
            user.page.keyboard.press("o")
            user.press("Approve")
            user.page.keyboard.press("Escape")
            user.go(SHOWN)
            user.press("Points")
            save(user, "studio.jpg")
            user.tab("Export")
            user.press("Cut out")
            save(user, "studio-export.jpg")


if __name__ == "__main__":
    main()
