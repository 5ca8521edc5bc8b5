"""Moving, adding and deleting a spline's control points by hand."""

import numpy as np

from tracker.errors import TrackerError
from tracker.shapes import Curves, Spline

_FEWEST = 3  # control points, below which a piece has no area
_NEIGHBOURS = 1.2  # the least reach of a drag, in gaps between control points
_FINE = 8  # points to a span, in finding the span that is nearest


def moved_point(spline: Spline, id: int, to: np.ndarray, reach: float) -> Spline:
    """The point lands on `to`. Its neighbours follow less and less, over about `reach` pixels."""
    index = _index(spline, id)
    first, end = _piece(spline, index)
    points = spline.controls.points.copy()
    ring = points[first:end]
    gaps = np.linalg.norm(ring - np.roll(ring, 1, axis=0), axis=1)
    along, length = gaps.cumsum(), gaps.sum()
    distance = np.abs(along - along[index - first])
    distance = np.minimum(distance, length - distance)
    # On a small piece the far side must stay, or the drag would only shift it.
    reach = min(max(reach, _NEIGHBOURS * float(np.median(gaps))), length / 8) + 1e-9
    ring += np.exp(-((distance / reach) ** 2))[:, None] * (to - points[index])
    return spline.at(points)


def with_point(spline: Spline, at: np.ndarray) -> Spline:
    """One more control point, in the span that passes nearest."""
    if not len(spline.ids):
        raise TrackerError("there is no outline to add a point to; click the object first")
    span = int(np.linalg.norm(spline.curves(_FINE).points - at, axis=1).argmin()) // _FINE
    controls, id = spline.controls, max(spline.next_id, int(spline.ids.max()) + 1)
    points = np.insert(controls.points, span + 1, at, axis=0)
    longer = Curves(points, controls.starts + (controls.starts > span), controls.closed)
    return Spline(longer, np.insert(spline.ids, span + 1, id), id + 1)


def without_point(spline: Spline, id: int) -> Spline:
    index, controls = _index(spline, id), spline.controls
    first, end = _piece(spline, index)
    if end - first <= _FEWEST:
        raise TrackerError(f"a piece needs {_FEWEST} points; delete the whole piece with Tidy")
    points = np.delete(controls.points, index, axis=0)
    shorter = Curves(points, controls.starts - (controls.starts > index), controls.closed)
    return Spline(shorter, np.delete(spline.ids, index), max(spline.next_id, id + 1))


def _index(spline: Spline, id: int) -> int:
    for index in np.flatnonzero(spline.ids == id):
        return int(index)
    raise TrackerError("that control point is gone, as the outline has changed; take another")


def _piece(spline: Spline, index: int) -> tuple[int, int]:
    starts = spline.controls.starts
    piece = starts.searchsorted(index, "right")
    return int(starts[piece - 1]), int(starts[piece])
