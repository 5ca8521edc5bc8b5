"""Draw the pictures of docs/render.md: python -m scripts.make_effect_pictures"""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps

import tracker

ROOT = Path(__file__).parent.parent
HEIGHT = 200
ALL = tracker.Style(("outline", "trail", "confidence", "name"), colours=("gold",))
PICTURES: dict[str, list[tuple[str, int, dict[str, Any]]]] = {
    "overlay": [
        ("blob", 40, {}),
        ("blob", 40, {"style": ALL}),
        ("blob", 40, {"style": tracker.Style(("points", "box"))}),
    ],
    "hiding": [
        ("occlusion", 5, {"effect": "blur"}),
        ("occlusion", 36, {"effect": "blur"}),
        ("occlusion", 70, {"effect": "pixelate"}),
    ],
    "cutout": [
        ("blob", 40, {"effect": "cutout"}),
        ("blob", 40, {"effect": "matte"}),
        ("blob", 40, {"background": ROOT / "clips/scene.jpg"}),
    ],
    "focus": [("blob", 40, {"effect": "blur-background"}), ("blob", 40, {"effect": "crop"})],
}


def tile(work: Path, clip: str, frame: int, options: dict[str, Any]) -> np.ndarray:
    result, clips = work / f"{clip}.jsonl", ROOT / "clips"
    if not result.exists():
        mask = clips / clip / "00000.png"
        tracker.track_video(
            clips / f"{clip}.mp4", mask=mask, quality="fast", result=result
        ).finish()
    tracker.render_result(result, work / "frames", last=frame, overwrite=True, **options)
    image = Image.open(work / f"frames/{frame:05d}.png").convert("RGBA")
    rows, columns = np.indices(image.size[::-1]) // 16
    board = Image.fromarray(np.uint8(200 + 40 * ((rows + columns) % 2))).convert("RGBA")
    shown = ImageOps.contain(Image.alpha_composite(board, image), (4 * HEIGHT, HEIGHT))
    return np.array(ImageOps.expand(shown.convert("RGB"), (2, 0), "white"))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for name, tiles in PICTURES.items():
            strip = np.hstack([tile(Path(folder), *shown) for shown in tiles])
            Image.fromarray(strip).save(ROOT / f"docs/render-{name}.jpg", quality=85)
