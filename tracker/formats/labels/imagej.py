"""ImageJ's ROIs."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from roifile import ROI_SUBTYPE, ROI_TYPE, ImagejRoi

from tracker.formats.labels.annotations import Annotation, Annotations, class_named, ellipse
from tracker.media.reading import reading
from tracker.shapes import Curves, oriented

SIGNATURE = b"Iout"

_POLYGONS = (ROI_TYPE.POLYGON, ROI_TYPE.FREEHAND, ROI_TYPE.TRACED)
_AUTOMATIC = re.compile(r"(?:(\d{4,6})-)?\d{4,6}-\d{4,6}(?:-\d{1,3})?|F\d+-C\d+")  # slice, y and x
_OURS = re.compile(r"\d{5,9}-([1-9]\d{0,2})-(.*)")  # frame, object, and its name or class


def read_rois(files: Iterable[tuple[str, bytes]]) -> Annotations:
    """From names and contents. ROIs that were given the same name are one object."""
    found = Annotations()
    for where, data in files:
        with reading(where, "an ImageJ ROI", "save it from the ROI Manager again"):
            roi = ImagejRoi.frombytes(data)
            # Early versions keep the name only as the file's.
            name = roi.name or re.sub(r"(?i).*[/\\]|\.roi$", "", where)
            if items := list(_shapes(roi, _described(roi, name))):
                found.items += items
            else:
                found.skipped.append(f"the ROI {name!r}, which encloses nothing")
    return found


def read_overlay(path: Path) -> Annotations:
    """The ROIs that ImageJ saved inside a TIFF."""
    with reading(path, "TIFF"), tifffile.TiffFile(path) as file:
        declared = file.imagej_metadata or {}
    stored = declared.get("Overlays") or declared.get("ROI") or []
    return read_rois(
        (f"{path}/", data) for data in ([stored] if isinstance(stored, bytes) else stored)
    )


def _described(roi: ImagejRoi, name: str) -> Annotation:
    automatic = _AUTOMATIC.fullmatch(name)
    position = (
        roi.t_position or roi.position or roi.z_position or int((automatic and automatic[1]) or 0)
    )
    frame = position - 1 if position else None
    # `roi.properties` would turn a name such as 007 into a number.
    told = {
        key: text.strip()
        for key, _, text in (line.partition(":") for line in roi.props.splitlines())
    }
    if told.get("object", "").isdecimal():
        return Annotation(frame, int(told["object"]), told.get("label", ""), told.get("name", ""))
    if ours := _OURS.fullmatch(name):
        return Annotation(frame, int(ours[1]), name=class_named(ours[2]))
    return Annotation(frame, name="" if automatic else name)


def _shapes(roi: ImagejRoi, blank: Annotation) -> Iterator[Annotation]:
    if roi.roitype == ROI_TYPE.POINT:
        # Each point of a multi-point marks an object, and names a pixel's centre by its corner.
        for place, point in enumerate((np.asarray(roi.coordinates()) + 0.5).tolist()):
            own = 0 if roi.counter_positions is None else int(roi.counter_positions[place])
            yield replace(blank, picture=own - 1 if own else blank.picture, point=[point])
    elif fields := _area(roi):
        yield replace(blank, **fields)


def _area(roi: ImagejRoi) -> dict[str, Any]:
    if roi.composite:
        rings = Curves.of(
            ring.astype(float) for ring in roi.coordinates(multi=True) if len(ring) > 2
        )
        return {"regions": [rings if (rings.areas < 0).any() else oriented(rings)]}
    if roi.roitype in _POLYGONS:
        kind = "rough" if roi.subtype == ROI_SUBTYPE.ROTATED_RECT else "regions"
        polygon = np.asarray(roi.coordinates(), float)
        return {kind: polygon if kind == "rough" else [polygon]}
    whole = (roi.left, roi.top, roi.right - roi.left, roi.bottom - roi.top)
    x, y, width, height = box = (
        (roi.xd, roi.yd, roi.widthd, roi.heightd) if roi.subpixelrect else whole
    )
    if roi.roitype == ROI_TYPE.OVAL:
        return {"regions": [ellipse((x + width / 2, y + height / 2), (width / 2, height / 2))]}
    is_box = roi.roitype == ROI_TYPE.RECT and roi.subtype == ROI_SUBTYPE.UNDEFINED
    return {"box": box} if is_box else {}
