"""COCO instances: run-length masks, which every reader turns into the same pixels, or polygons."""

import json
import shutil
import tempfile
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from pycocotools import mask as rle

from tracker.results.exports.labels import Labels, class_of, stem_of
from tracker.results.exports.polygons import bridged, patch_of, rings_of
from tracker.shapes import Curves, Size
from tracker.tracking import Result, State


def write(labels: Labels, path: Path) -> None:
    """To a file; or, with `labels.save_image`, to a folder that also gets the pictures."""
    pictures = path / "images"
    files = labels.video.names if labels.video and not labels.save_image else ()
    if labels.save_image:
        pictures.mkdir()
        path /= "annotations.json"
    classes = {name: id for id, name in enumerate(labels.classes, 1)}
    categories = [{"id": id, "name": name, "supercategory": ""} for name, id in classes.items()]
    info = {"description": Path(labels.header.source.path).name, "generator": "deformable-tracker"}
    head = {"info": info, "licenses": []}
    width, height = labels.size
    ids = count(1)
    # Both lists grow frame by frame, so the second waits on disk rather than in memory.
    with (
        path.open("w", encoding="ascii") as stream,
        tempfile.TemporaryFile("w+", encoding="ascii", dir=path.parent) as waiting,
    ):
        stream.write(json.dumps({**head, "categories": categories})[:-1] + ', "images": [')
        for place, (frame, seen) in enumerate(labels.whole()):
            name = files[frame] if files else f"{stem_of(frame)}.jpg"
            if labels.save_image:
                labels.save_image(frame, pictures / name)
            image = {"file_name": name, "width": width, "height": height, "frame_id": frame}
            stream.write(_item({"id": frame + 1, **image}, first=place == 0))
            for result in seen:
                if shape := _shape(result, labels):
                    id = next(ids)
                    own = {
                        "id": id,
                        "image_id": frame + 1,
                        "category_id": classes[class_of(result)],
                    }
                    waiting.write(_item(own | shape, first=id == 1))
        stream.write('\n], "annotations": [')
        waiting.seek(0)
        shutil.copyfileobj(waiting, stream, 1 << 16)
        stream.write("\n]}\n")


def _item(record: dict[str, Any], first: bool) -> str:
    return ("\n" if first else ",\n") + json.dumps(record, separators=(",", ":"))


def _shape(result: Result, labels: Labels) -> dict[str, Any] | None:
    """None where the outline is too thin to hold a pixel."""
    mask = _encoded(result.curves, labels.size)
    if not (area := int(rle.area(mask))):
        return None
    segmentation: Any = {"size": mask["size"], "counts": mask["counts"].decode()}
    if labels.tolerance:
        rings = rings_of(result.curves, labels.size, labels.tolerance)
        # COCO joins an object's polygons, so a hole needs a slit.
        polygons = [bridged(rings)] if (result.curves.areas < 0).any() else rings
        segmentation = [polygon.round(2).ravel().tolist() for polygon in polygons]
    attributes = {"track_id": result.object, "occluded": result.state is State.OCCLUDED}
    return {
        "segmentation": segmentation,
        "area": area,
        "bbox": rle.toBbox(mask).tolist(),
        "iscrowd": 0,
        "attributes": attributes | ({"name": result.name} if result.name else {}),
    }


def _encoded(curves: Curves, size: Size) -> dict[str, Any]:
    """Runs down the columns, found within the outline's box so that frame size costs nothing."""
    patch, left, top = patch_of(curves, size)
    width, height = size
    columns, rows = np.nonzero(np.diff(patch.T, axis=1, prepend=False, append=False))
    changes, times = np.unique((columns + left) * height + rows + top, return_counts=True)
    # A run may go on in the next column.
    changes = changes[(times == 1) & (changes < width * height)]
    runs = np.diff(changes, prepend=0, append=width * height)
    return rle.frPyObjects({"size": [height, width], "counts": runs.tolist()}, height, width)
