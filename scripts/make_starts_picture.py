"""Draw the picture in docs/starts.md: python -m scripts.make_starts_picture"""

import cv2
import numpy as np
from PIL import Image

from scripts.scenes import photograph
from tracker.segmentation import Start, first_outlines, prompt_of

CUP = (170, 15, 245, 290)
STARTS = (Start(point=(365, 290)), Start(box=CUP), Start(box=CUP, point=(290, 145)))
WHITE, ON, OFF, OUTLINE = (255, 255, 255), (60, 220, 60), (255, 40, 40), (0, 255, 255)


def panel(start: Start) -> np.ndarray:
    picture = photograph("coffee").copy()
    prompt, rings = (
        prompt_of(start, picture.shape[1::-1]),
        first_outlines(picture, start, "balanced")[0],
    )
    cv2.polylines(
        picture, [p.astype(np.int32) for p in rings.pieces], True, OUTLINE, 3, cv2.LINE_AA
    )
    if prompt.box:
        cv2.rectangle(picture, [int(value) for value in prompt.box], WHITE, 2)
    for clicks, colour in ((prompt.point, ON), (prompt.exclude, OFF)):
        for x, y in clicks:
            for radius, paint in ((11, WHITE), (8, colour)):
                cv2.circle(picture, (int(x), int(y)), radius, paint, -1, cv2.LINE_AA)
    return picture


if __name__ == "__main__":
    Image.fromarray(np.hstack([panel(start) for start in STARTS])).reduce(2).save("docs/starts.jpg")
