"""A script that makes an animated mask in Blender for each object, of Bézier splines."""

import json
from collections.abc import Callable
from importlib.resources import files
from pathlib import Path

import numpy as np
import shapely

from tracker.results.exports.labels import Labels
from tracker.results.exports.splines.keying import keys_of
from tracker.results.exports.splines.pieces import Piece
from tracker.results.exports.spool import Spool
from tracker.results.records import Subject
from tracker.results.rings import along, as_points

_SAMPLES = (np.arange(16) / 16)[:, None]  # along each span
_BERNSTEIN = (
    np.array([1, 3, 3, 1]) * _SAMPLES ** np.arange(4) * (1 - _SAMPLES) ** np.arange(4)[::-1]
)
_UNTANGLINGS = 3  # rounds of straightening the spans that cross
_FIT = np.linalg.pinv(_BERNSTEIN[:, 1:3])


class Beziers:
    """Blender as an `Editor`. A shape has a row for each point: handle, point, handle."""

    slits = marks_occlusion = fills_loops = False

    def shape(self, piece: Piece) -> np.ndarray:
        """Handles are fitted to the outline by least squares, so corners stay sharp."""
        points = piece.points
        outline = along(piece.ring, piece.shares + _SAMPLES * piece.arcs)
        leaving, arriving = _FIT @ (outline - _BERNSTEIN[:, [0, 3]] @ [points, np.roll(points, -1)])
        controls = np.column_stack([points, leaving, arriving, np.roll(points, -1)])
        for _ in range(_UNTANGLINGS):
            if not (tangled := _tangled(controls @ _BERNSTEIN.T)).any():
                break
            start, end = controls[tangled, :1], controls[tangled, 3:]
            controls[tangled] = start + (end - start) * np.linspace(0, 1, 4)
        return np.column_stack([np.roll(controls[:, 2], 1), points, controls[:, 1]])

    def between(self, first: np.ndarray, last: np.ndarray) -> Callable[[float], np.ndarray]:
        start, end = (
            (np.hstack([shape[:, 1:], np.roll(shape[:, :2], -1, axis=0)]) @ _BERNSTEIN.T).ravel()
            for shape in (first, last)
        )
        return lambda share: start + share * (end - start)


def _tangled(spans: np.ndarray) -> np.ndarray:
    """Which of a ring's spans, each a row of points, cross another or themselves."""
    if shapely.is_simple(shapely.linearrings(as_points(spans))):
        return np.zeros(len(spans), bool)
    closed = np.column_stack([spans, np.roll(spans[:, 0], -1)])
    lines = shapely.linestrings(closed.real, closed.imag)
    tangled = ~shapely.is_simple(lines)
    tangled[shapely.STRtree(lines).query(lines, "crosses")[0]] = True
    return tangled


def write(labels: Labels, path: Path) -> None:
    script = files(__package__).joinpath("blender_script.txt").read_text(encoding="ascii")
    head, tail = script.split("@OBJECTS@\n")
    with path.open("w", encoding="ascii", newline="\n") as stream, Spool(path.parent) as keys:
        holes = {}
        frames = ((results, seen) for results, seen, _ in labels.outlined())
        for key in keys_of(frames, labels, Beziers()):
            holes[key.object, key.track] = key.hole
            shape = None if key.outside else as_points(key.shape).round(2).ravel().tolist()
            keys.add(key.object, key.track, f"[{key.frame}, {json.dumps(shape)}]")
        # The data is JSON, a record to a line, and json.dumps escapes every quote in a name.
        stream.write(head + json.dumps({"version": 1, "size": labels.size}) + "\n")
        for subject in labels.header.objects:
            for track in keys.tracks(subject.id):
                stream.write(json.dumps(_layer(subject, track, holes[subject.id, track])) + "\n")
                stream.writelines(keys.lines(subject.id, track))
        stream.write(tail)


def _layer(subject: Subject, track: int, hole: bool) -> dict[str, object]:
    name = f"{'hole' if hole else 'piece'} {track + 1}"
    return {"object": subject.id, "mask": subject.title, "layer": name, "hole": hole}
