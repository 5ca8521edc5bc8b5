"""CVAT for video 1.1: a track of polygons for each object."""

import re
import tempfile
from array import array
from collections.abc import Iterator
from pathlib import Path
from xml.sax.saxutils import escape, quoteattr

import numpy as np

from tracker.media.container import ContainerVideo
from tracker.results.exports.labels import Labels, class_of
from tracker.results.exports.polygons import bridged, rings_of
from tracker.shapes import Size
from tracker.tracking import State

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def write(labels: Labels, path: Path) -> None:
    # Shapes come frame by frame but are written track by track, so they wait on disk.
    with (
        path.open("wb") as stream,
        tempfile.TemporaryFile(dir=path.parent) as waiting,
    ):
        places = {subject.id: array("q") for subject in labels.header.objects}
        for object, shape in _shapes(labels):
            places[object].append(waiting.tell())
            waiting.write(shape.encode())
        stream.write(_NOT_XML.sub("", _head(labels)).encode())
        for subject in labels.header.objects:
            if not places[subject.id]:
                continue
            label = quoteattr(_NOT_XML.sub("", class_of(subject)))
            stream.write(f'  <track id="{subject.id}" label={label} source="auto">\n'.encode())
            for place in places[subject.id]:
                waiting.seek(place)
                stream.write(waiting.readline())
            stream.write(b"  </track>\n")
        stream.write(b"</annotations>\n")


def _shapes(labels: Labels) -> Iterator[tuple[int, str]]:
    """Each object's lines. A track runs on until a shape that is `outside` ends it."""
    step = labels.header.options.step or 1
    running: dict[int, str] = {}
    last = 0
    size, flipped = _view(labels)
    for results, seen, _ in labels.outlined():
        # CVAT interpolates over the frames that --step skipped, but must not over a longer gap.
        going_on = {result.object for result in seen if results.frame - last <= step}
        for object in running.keys() - going_on:
            yield object, _polygon(last + 1, running.pop(object), outside=True)
        for result in seen:
            polygon = bridged(rings_of(result.curves, labels.size, labels.tolerance))
            polygon = polygon * np.divide(size, labels.size)
            polygon = np.where(flipped, size - polygon, polygon)
            running[result.object] = ";".join(f"{x:.2f},{y:.2f}" for x, y in polygon.tolist())
            occluded = result.state is State.OCCLUDED
            yield result.object, _polygon(results.frame, running[result.object], occluded=occluded)
        last = results.frame
    if last + 1 < labels.length:
        for object, points in running.items():
            yield object, _polygon(last + 1, points, outside=True)


def _view(labels: Labels) -> tuple[Size, tuple[bool, bool]]:
    """The picture's size in CVAT, and whether its x and y run the other way there. CVAT turns a
    video as its tag asks, but neither mirrors it nor makes its pixels square."""
    if not isinstance(labels.video, ContainerVideo):
        return labels.size, (False, False)
    shown = labels.video.display
    return shown.unscaled, (
        shown.mirrored and shown.sideways,
        shown.mirrored and not shown.sideways,
    )


def _polygon(frame: int, points: str, outside: bool = False, occluded: bool = False) -> str:
    return (
        f'    <polygon frame="{frame}" keyframe="1" outside="{outside:d}" occluded="{occluded:d}" '
        f'points="{points}" z_order="0"></polygon>\n'
    )


def _head(labels: Labels) -> str:
    classes = "".join(
        f"        <label><name>{escape(name)}</name><attributes></attributes></label>\n"
        for name in labels.classes
    )
    (width, height), _ = _view(labels)
    return f"""\
<?xml version="1.0" encoding="utf-8"?>
<annotations>
  <version>1.1</version>
  <meta>
    <task>
      <name>{escape(Path(labels.header.source.path).name)}</name>
      <size>{labels.length}</size>
      <mode>interpolation</mode>
      <overlap>0</overlap>
      <start_frame>0</start_frame>
      <stop_frame>{labels.length - 1}</stop_frame>
      <labels>
{classes}      </labels>
      <original_size>
        <width>{width}</width>
        <height>{height}</height>
      </original_size>
    </task>
  </meta>
"""
