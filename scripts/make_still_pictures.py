"""Make the pictures in the manual's pages on stills: python -m scripts.make_still_pictures"""

import tempfile
from pathlib import Path

import numpy as np
from PIL import Image
from skimage import data

import tracker
from scripts.stills import PARTS, inspection_scene, part_picture
from tracker.media.images import read_image
from tracker.render.matches import draw_matches

ROOT = Path(__file__).parent.parent
CLIPS, DOCS = ROOT / "clips", ROOT / "docs"


def save(image: np.ndarray, name: str) -> None:
    picture = Image.fromarray(image)
    picture.thumbnail((900, 480))
    picture.save(DOCS / name, quality=80)


def main(work: Path) -> None:
    scene = read_image(CLIPS / "scene.jpg")
    save(draw_matches(scene, tracker.locate(CLIPS / "sketch.png", scene)), "locate.jpg")

    gear = tracker.open_template(part_picture(PARTS["gear"], photo=False))
    kinds = None, "missing", "extra"
    gears = np.hstack(
        [inspection_scene(PARTS["gear"], k, n)[0][:, 40:280] for n, k in enumerate(kinds)]
    )
    save(draw_matches(gears, tracker.locate(gear, gears, tolerance=1.5)), "inspect.jpg")

    tracker.learn(CLIPS / "ring", figure=work / "modes.png")
    save(read_image(work / "modes.png"), "learn.jpg")

    (work / "photos").mkdir()
    for name in ("astronaut", "chelsea", "coffee", "rocket"):
        Image.fromarray(getattr(data, name)()).save(work / "photos" / f"{name}.jpg")
    index = tracker.Index.build(work / "photos", work / "photos.db", jobs=1)
    index.search(sketch=CLIPS / "sketch.png", top=2, sheet=work / "sheet.png")
    save(read_image(work / "sheet.png"), "search.jpg")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
