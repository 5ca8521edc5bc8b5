"""Draw the README's picture from the bundled clips: python -m scripts.make_picture"""

from pathlib import Path

import numpy as np
from PIL import Image

from scripts.benchmarks.datasets import Clip, follow
from tracker.render.overlay import Overlay
from tracker.render.style import Style

ROOT = Path(__file__).parent.parent
SHOWN = (("blob", 12), ("blob", 70), ("occlusion", 28))

if __name__ == "__main__":
    tiles = []
    for name, last in SHOWN:
        clip, overlay = (
            Clip(ROOT / "clips" / f"{name}.mp4"),
            Overlay(Style(("outline", "trail", "confidence"))),
        )
        frames = clip.frames(rgb=True)[: last + 1]
        for frame, result in zip(frames, follow(frames, mask=clip.masks()[0])[0], strict=True):
            picture = overlay.draw(frame, [result])
        left = (picture.shape[1] - 440) // 2
        tiles.append(
            np.pad(picture[-320:, left : left + 440], ((0, 0), (2, 2), (0, 0)), constant_values=255)
        )
    Image.fromarray(np.hstack(tiles)).save(ROOT / "docs" / "tracking.jpg", quality=88)
