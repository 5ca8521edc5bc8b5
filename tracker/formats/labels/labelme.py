"""labelme's JSON, a file for each picture."""

import base64
import io
from typing import Any

import msgspec
import numpy as np
from PIL import Image

from tracker.errors import TrackerError
from tracker.formats.labels.annotations import (
    Annotation,
    Annotations,
    box_between,
    check_size,
    ellipse,
)
from tracker.formats.schema import checked
from tracker.media.reading import reading
from tracker.shapes import Size, trace

_REMEDY = "save it from labelme again"
_NOT_OBJECTS = ("__ignore__", "_background_")  # the labels that labelme's own converters reserve


class LabelmeShape(msgspec.Struct):
    label: str | int
    points: list[tuple[float, float]]
    shape_type: str | None = None
    group_id: int | None = None
    mask: str | None = None

    @property
    def kind(self) -> str:
        return self.shape_type or "polygon"


class File(msgspec.Struct, rename="camel"):
    shapes: list[LabelmeShape]
    image_path: str | None = None
    image_width: int | None = None
    image_height: int | None = None


def is_labelme(document: Any) -> bool:
    return isinstance(document, dict) and "shapes" in document


def checked_labelme(document: Any, where: str) -> File:
    return checked(document, File, where, _REMEDY)


def read_labelme(document: Any, where: str, size: Size) -> Annotations:
    """The label is the class. Shapes with one label and group id are one object, in every file."""
    file, found = checked_labelme(document, where), Annotations()
    check_size(where, (file.image_width, file.image_height), size)
    picture = file.image_path or where.removesuffix(".json")
    for shape in file.shapes:
        if (label := str(shape.label).strip()) in _NOT_OBJECTS:
            continue
        if not (fields := _fields(shape, where, size)):
            found.skipped.append(f"the {shape.kind} {label!r}")
            continue
        track = None if shape.group_id is None else (label, shape.group_id)
        found.items.append(Annotation(picture, track, label, **fields))
        found.whole.add(picture)
    return found


def _fields(shape: LabelmeShape, where: str, size: Size) -> dict[str, Any]:
    points = np.reshape(shape.points, (-1, 2))
    match shape.kind, len(points):
        case _, 0:
            return {}
        case "polygon", _:
            return {"regions": [points]}
        case "rectangle", _:
            return {"box": box_between(points)}
        case "oriented_rectangle" | "rotation", _:
            return {"rough": points}
        case "circle", 2:
            return {"regions": [ellipse(points[0], np.hypot(*(points[1] - points[0])))]}
        case "point" | "points", _:
            return {"point": shape.points}
        case "mask", 2 if shape.mask:
            with reading(where, "labelme", _REMEDY):
                return _mask(shape.mask, points.min(axis=0).astype(int), where, size)
    return {}


def _mask(encoded: str, corner: np.ndarray, where: str, size: Size) -> dict[str, Any]:
    """A PNG of the shape's box."""
    with Image.open(io.BytesIO(base64.b64decode(encoded))) as image:
        if image.width > size[0] + 1 or image.height > size[1] + 1:
            raise TrackerError(f"{where} has a mask larger than the picture; {_REMEDY}")
        rings = trace(np.asarray(image.convert("L")) > 0)
    return {"regions": [rings.at(rings.points + corner)]} if len(rings) else {}
