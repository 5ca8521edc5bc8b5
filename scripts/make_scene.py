"""Make clips/sketch.png and clips/scene.jpg: python -m scripts.make_scene

The scene is a scatter of prints of scikit-image's photographs; two of them show the same cup.
"""

from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from skimage import data

from tracker.shapes import Pose

CLIPS = Path(__file__).parent.parent / "clips"
SIZE = (800, 560)
# The photograph, then where its centre lies, its angle and its scale.
PRINTS = (
    ("rocket", 610, 140, 6, 0.55),
    ("chelsea", 385, 450, 5, 0.55),
    ("coffee", 240, 180, -12, 0.7),
    ("astronaut", 125, 455, -9, 0.34),
    ("coffee", 635, 400, 48, 0.45),
)


def scene() -> np.ndarray:
    table = cv2.resize(data.gravel(), SIZE)[..., None] * np.float32([0.3, 0.33, 0.3]) + 40
    for name, x, y, angle, scale in PRINTS:
        photo = cv2.resize(
            getattr(data, name)(), None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA
        )
        photo = cv2.copyMakeBorder(photo, 6, 6, 6, 6, cv2.BORDER_CONSTANT, value=(240, 240, 235))
        height, width = photo.shape[:2]
        matrix = (Pose.of(x, y, angle) @ Pose.of(-width / 2, -height / 2)).matrix
        cover = cv2.warpAffine(np.ones((height, width), np.float32), matrix, SIZE)[..., None]
        table = table * (1 - cover) + cv2.warpAffine(photo, matrix, SIZE)
    return table.clip(0, 255).astype(np.uint8)


def sketch() -> np.ndarray:
    """A cup on its saucer, roughly: the rim, the coffee, and the saucer where it shows."""
    arcs = [
        cv2.ellipse2Poly(centre, radii, 0, first, last, 5) * 0.3
        for centre, radii, first, last in (
            ((500, 250), (240, 180), 0, 360),
            ((495, 295), (160, 95), 0, 360),
            ((480, 470), (410, 330), -42, 236),
        )
    ]
    paper = np.full((280, 300), 255, np.uint8)
    for arc in arcs:
        wobbly = arc + 3 * np.sin(arc[:, ::-1] / 28 + (1, 2))
        cv2.polylines(paper, [(wobbly * 16).astype(np.int32)], False, 0, 2, cv2.LINE_AA, 4)
    return paper


if __name__ == "__main__":
    Image.fromarray(scene()).save(CLIPS / "scene.jpg", quality=85)
    Image.fromarray(sketch()).save(CLIPS / "sketch.png", optimize=True)
