"""A YOLO segmentation dataset: pictures, a polygon an object, and `data.yaml`."""

import json
from pathlib import Path

import cv2
import numpy as np

from tracker.results.exports.labels import Labels, class_of, stem_of
from tracker.results.exports.polygons import bridged, patch_of, simplified
from tracker.shapes import Curves

# Readers round or truncate corners to pixels, and fill those pixels too. So corners go on the
# mask's outermost pixels, just short of their centres, where both ways agree.
_CENTRE = 0.45


def write(labels: Labels, path: Path) -> None:
    assert labels.save_image
    classes = labels.classes
    for name in ("images", "labels"):
        (path / name).mkdir()
    for frame, seen in labels.whole():
        labels.save_image(frame, path / "images" / f"{stem_of(frame)}.jpg")
        lines = [
            f"{classes.index(class_of(result))} {' '.join(f'{value:.6f}' for value in polygon)}\n"
            for result in seen
            if (polygon := _polygon(result.curves, labels))
        ]
        (path / "labels" / f"{stem_of(frame)}.txt").write_text("".join(lines), encoding="ascii")
    # A JSON string is a YAML string, so a class called "no" or "3" stays text.
    names = "".join(
        f"  {i}: {json.dumps(name, ensure_ascii=False)}\n" for i, name in enumerate(classes)
    )
    (path / "data.yaml").write_text(
        f"train: images\nval: images\nnames:\n{names}", encoding="utf-8"
    )


def _polygon(curves: Curves, labels: Labels) -> list[float]:
    """x, y, x, y, ... as shares of the picture; empty where the outline holds no pixel."""
    patch, left, top = patch_of(curves, labels.size)
    contours, _ = cv2.findContours(patch.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    if not contours:
        return []
    polygon = bridged(simplified((contour[:, 0] for contour in contours), labels.tolerance))
    polygon = np.resize(polygon, (max(len(polygon), 3), 2))
    return ((polygon + (left + _CENTRE, top + _CENTRE)) / labels.size).ravel().tolist()
