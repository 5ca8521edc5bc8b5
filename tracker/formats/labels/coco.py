"""COCO instances: polygons, run-length masks or boxes."""

from typing import Any

import msgspec
import numpy as np
from pycocotools import mask as rle

from tracker.errors import TrackerError
from tracker.formats.labels.annotations import (
    Annotation,
    Annotations,
    PictureKey,
    check_size,
    class_named,
)
from tracker.formats.schema import checked
from tracker.media.reading import reading
from tracker.shapes import Curves, Size, trace

_REMEDY = "export it as COCO again"
_OURS = "deformable-tracker"


class _Image(msgspec.Struct):
    id: int | str
    file_name: str = ""
    width: int | None = None
    height: int | None = None
    frame_id: int | None = None


class _Category(msgspec.Struct):
    id: int | str
    name: str = ""


class _Runs(msgspec.Struct):
    size: tuple[int, int]
    counts: str | list[int]


class _Instance(msgspec.Struct):
    image_id: int | str
    category_id: int | str | None = None
    segmentation: _Runs | list[list[float]] | None = None
    bbox: list[float] | None = None
    track_id: int | str | None = None
    instance_id: int | str | None = None
    attributes: dict[str, Any] | list[Any] | None = None


class _File(msgspec.Struct):
    images: list[_Image]
    annotations: list[_Instance]
    categories: list[_Category] = []
    info: Any = None


def is_coco(document: Any) -> bool:
    return isinstance(document, dict) and "annotations" in document


def read_coco(document: Any, where: str, size: Size) -> Annotations:
    """Tools list every picture, labelled or not, so only our own empty ones mean an absence."""
    file, found = checked(document, _File, where, _REMEDY), Annotations()
    ours = isinstance(file.info, dict) and file.info.get("generator") == _OURS
    images = {str(image.id): image for image in file.images}
    classes = {str(category.id): class_named(category.name) for category in file.categories}

    def picture_of(image: _Image) -> PictureKey:
        check_size(where, (image.width, image.height), size)
        return image.frame_id if ours or not image.file_name else image.file_name

    if ours:
        found.whole.update(map(picture_of, file.images))
    for place, instance in enumerate(file.annotations):
        entry = f"{where}, annotations[{place}]"
        if (image := images.get(str(instance.image_id))) is None:
            raise TrackerError(f"{entry}: there is no image {instance.image_id!r}; {_REMEDY}")
        if not (shape := _shape(instance, entry, size)):
            found.skipped.append(f"annotations[{place}], which has no mask or box")
            continue
        told = instance.attributes if isinstance(instance.attributes, dict) else {}
        tracks = told.get("track_id"), instance.track_id, instance.instance_id
        track = next((str(id) for id in tracks if id not in (None, "", -1)), None)
        found.whole.add(picture := picture_of(image))
        found.items.append(
            Annotation(
                picture,
                int(track) if track and track.isdecimal() and len(track) < 10 else track,
                classes.get(str(instance.category_id), ""),
                str(told.get("name") or ""),
                **shape,
            )
        )
    return found


def _shape(instance: _Instance, entry: str, size: Size) -> dict[str, Any]:
    if isinstance(instance.segmentation, _Runs):
        if len(rings := _decoded(instance.segmentation, entry, size)):
            return {"regions": [rings]}
    elif polygons := [numbers for numbers in instance.segmentation or () if numbers]:
        if any(len(numbers) % 2 for numbers in polygons):
            raise TrackerError(f"{entry}: a polygon has an odd count of numbers; {_REMEDY}")
        return {"regions": [np.reshape(numbers, (-1, 2)) for numbers in polygons]}
    return {"box": tuple(instance.bbox)} if instance.bbox and len(instance.bbox) == 4 else {}


def _decoded(runs: _Runs, entry: str, size: Size) -> Curves:
    width, height = size
    if runs.size != (height, width):
        check_size(entry, (runs.size[1] or -1, runs.size[0] or -1), size)
    encoded = {"size": [height, width], "counts": runs.counts}
    with reading(entry, "a run-length mask", _REMEDY):
        if isinstance(runs.counts, list):
            encoded = rle.frPyObjects(encoded, height, width)
        mask = rle.decode(encoded)
        if np.count_nonzero(mask) != rle.area(encoded):  # pixels after the last run are left unset
            raise ValueError("its runs end early")
        return trace(mask)
