"""CVAT for video 1.1: a track of polygons for each piece of an object, grouped by object."""

import re
import zlib
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path
from typing import TextIO
from xml.etree.ElementTree import Element, fromstring
from xml.sax.saxutils import escape, quoteattr

import numpy as np

from tracker.media.container import ContainerVideo
from tracker.media.source import Video
from tracker.results import polyline
from tracker.results.exports.labels import Labels, class_of
from tracker.results.exports.polygons import bridged, rings_of
from tracker.results.exports.splines.keying import SplineKey, keys_of
from tracker.results.exports.splines.pieces import Piece
from tracker.results.exports.spool import Spool
from tracker.results.records import FrameResults, Subject
from tracker.results.rings import along, arc_lengths, as_points, normals_of, sides_of
from tracker.shapes import Curves, Size
from tracker.shapes.pose import as_complex
from tracker.tracking import Result, State

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_NAME = (
    "<attribute><name>name</name><mutable>False</mutable><input_type>text</input_type>"
    "<default_value></default_value><values></values></attribute>"
)
_OUTLINES_VERSION = "1"
_SAMPLES = 8  # of the outline beside each side, to find how far it bulges


class Polygons:
    """CVAT as an `Editor`."""

    slits = marks_occlusion = fills_loops = True

    def shape(self, piece: Piece) -> np.ndarray:
        """Corners stand off a curve, so that the sides cut off as much as they add."""
        corners, parts = piece.points, (np.arange(_SAMPLES)[:, None] + 0.5) / _SAMPLES
        sides = sides_of(corners)
        beside = along(piece.ring, piece.shares + parts * piece.arcs) - corners
        bulges, lengths = (1j * beside * sides.conj()).real.mean(axis=0), np.abs(sides)
        offsets = (bulges + np.roll(bulges, 1)) / (lengths + np.roll(lengths, 1) + 1e-9)
        return corners + offsets * normals_of(corners)

    def between(self, first: np.ndarray, last: np.ndarray) -> Callable[[float], np.ndarray]:
        """CVAT pairs corners by how far round they lie, not by their number: each of the first
        with the nearest of the last, and then each of the last that is left over."""
        left, right = (
            lengths / (lengths[-1] + 1e-12) for lengths in map(arc_lengths, (first, last))
        )
        apart = np.abs(left[:, None] - right)
        paired = np.zeros(apart.shape, bool)
        paired[np.arange(len(left)), apart.argmin(axis=1)] = True
        spare = np.flatnonzero(~paired.any(axis=0))
        paired[apart.argmin(axis=0)[spare], spare] = True
        i, j = np.nonzero(paired)
        start, end = first[i % len(first)], last[j % len(last)]
        return lambda share: start + share * (end - start)


def write(labels: Labels, path: Path) -> None:
    with (
        path.open("w", encoding="utf-8", newline="\n") as stream,
        Spool(path.parent) as shapes,
        Spool(path.parent) as outlines,
    ):
        view = _view(labels)
        if labels.points:
            keys = keys_of(_noting(labels, outlines), labels, Polygons())
        else:
            keys = _every_frame(labels)
        for key in keys:
            shapes.add(key.object, key.track, _polygon(key, labels.size, *view))
        stream.write(_NOT_XML.sub("", _head(labels)))
        # An object's first track has the object's id; those of further pieces come after all ids.
        spare_ids = count(max((subject.id for subject in labels.header.objects), default=0) + 1)
        for subject in labels.header.objects:
            check = 0
            for track in shapes.tracks(subject.id):
                id = next(spare_ids) if track else subject.id
                check = _write_track(stream, id, subject, shapes.lines(subject.id, track), check)
            if outlines.tracks(subject.id):
                marks = f'version="{_OUTLINES_VERSION}" object="{subject.id}" check="{check}"'
                stream.write(f"  <outlines {marks}>\n")
                stream.writelines(outlines.lines(subject.id, 0))
                stream.write("  </outlines>\n")
        stream.write("</annotations>\n")


def full_outlines(root: Element) -> dict[int, dict[int, Curves]]:
    """By object and frame, the outlines that an export carries beside its few-point polygons.

    An object is left out if its polygons have been changed since. CVAT itself passes over these
    elements, so a file that comes back from it has none.
    """
    checks: dict[str | None, int] = {}
    for track in root.iter("track"):
        for polygon in track.iter("polygon"):
            checks[track.get("group_id")] = _checked(polygon, checks.get(track.get("group_id"), 0))
    return {
        int(group.attrib["object"]): {
            int(one.attrib["frame"]): polyline.decode(one.attrib["rings"].split()) for one in group
        }
        for group in root.iter("outlines")
        if group.get("version") == _OUTLINES_VERSION
        and group.get("check") == str(checks.get(group.get("object")))
    }


def view_of(video: Video) -> tuple[Size, tuple[bool, bool]]:
    """The picture's size in CVAT, and whether its x and y run the other way there. CVAT turns a
    video as its tag asks, but neither mirrors it nor makes its pixels square."""
    if not isinstance(video, ContainerVideo):
        return video.size, (False, False)
    shown = video.display
    flipped = shown.mirrored and shown.sideways, shown.mirrored and not shown.sideways
    return shown.unscaled, flipped


def _view(labels: Labels) -> tuple[Size, tuple[bool, bool]]:
    return view_of(labels.video) if labels.video else (labels.size, (False, False))


def _noting(labels: Labels, outlines: Spool) -> Iterator[tuple[FrameResults, list[Result]]]:
    for results, seen, _ in labels.outlined():
        for result in seen:
            rings = " ".join(polyline.encode(result.curves))
            outlines.add(
                result.object, 0, f'    <outline frame="{results.frame}" rings="{rings}"/>'
            )
        yield results, seen


def _every_frame(labels: Labels) -> Iterator[SplineKey]:
    """One polygon for each object. A track runs on until a shape that is `outside` ends it."""
    running: dict[int, np.ndarray] = {}
    last = 0
    for results, seen, _ in labels.outlined():
        going_on = {result.object for result in seen if labels.continues(last, results.frame)}
        for object in running.keys() - going_on:
            yield SplineKey(object, 0, last + 1, running.pop(object), outside=True)
        for result in seen:
            polygon = as_complex(bridged(rings_of(result.curves, labels.size, labels.tolerance)))
            running[result.object], occluded = polygon, result.state is State.OCCLUDED
            yield SplineKey(result.object, 0, results.frame, polygon, occluded=occluded)
        last = results.frame
    if last + 1 < labels.length:
        for object, polygon in running.items():
            yield SplineKey(object, 0, last + 1, polygon, outside=True)


def _polygon(key: SplineKey, size: Size, shown: Size, flipped: tuple[bool, bool]) -> str:
    corners = np.clip(as_points(key.shape), 0, size) * np.divide(shown, size)
    corners = np.where(flipped, shown - corners, corners)
    points = ";".join(f"{x:.2f},{y:.2f}" for x, y in corners.tolist())
    return (
        f'    <polygon frame="{key.frame}" keyframe="1" outside="{key.outside:d}" '
        f'occluded="{key.occluded:d}" points="{points}" z_order="0"></polygon>'
    )


def _write_track(
    stream: TextIO, id: int, subject: Subject, lines: Iterator[str], check: int
) -> int:
    label, name = (_NOT_XML.sub("", text) for text in (class_of(subject), subject.name))
    named = f'<attribute name="name">{escape(name)}</attribute>' if name else ""
    marks = f'id="{id}" label={quoteattr(label)} source="auto" group_id="{subject.id}"'
    stream.write(f"  <track {marks}>\n")
    for line in lines:
        check = _checked(fromstring(line), check)
        stream.write(line.replace("</polygon>", f"{named}</polygon>"))
    stream.write("  </track>\n")
    return check


def _checked(polygon: Element, check: int) -> int:
    """A running checksum of where and when polygons are."""
    told = " ".join(polygon.get(key, "") for key in ("frame", "outside", "points"))
    return zlib.crc32(told.encode(), check)


def _head(labels: Labels) -> str:
    named = _NAME if any(subject.name for subject in labels.header.objects) else ""
    classes = "".join(
        f"        <label><name>{escape(name)}</name><attributes>{named}</attributes></label>\n"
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
