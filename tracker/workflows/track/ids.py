"""Keeping control points' ids where a result passes from one track of an object to another."""

from dataclasses import dataclass, replace

import numpy as np

from tracker.shapes import Spline
from tracker.tracking import Result


def with_ids_of(result: Result, other: Result) -> Result:
    """The result with the control points and pose of another outline of it in the same frame."""
    if other.spline is None or result.spline is other.spline or not len(result.curves):
        return result
    return replace(result, spline=other.spline.refitted(result.curves), pose=other.pose)


@dataclass(slots=True)
class _Numbering:
    """How one track's ids become the result's."""

    direction: int
    latest: Spline
    """As it was given out."""
    carried: dict[int, int]
    """The ids of points that were there before this track took over."""
    offset: int
    """Added to all others, which puts them past every id that was given out before."""


class IdKeeper:
    """The forward and the backward track each number their control points in their own way.

    Where one takes over from the other, its points inherit the ids of those that they lie on.
    """

    def __init__(self) -> None:
        self._objects: dict[int, _Numbering] = {}
        self._free: dict[int, int] = {}

    def keep(self, result: Result, direction: int) -> Result:
        """The next result of an object, from its track in this direction, with lasting ids."""
        spline, id = result.spline, result.object
        if spline is None or not len(spline.ids):
            return result
        numbering = self._objects.setdefault(id, _Numbering(direction, spline, {}, 0))
        if numbering.direction != direction:
            carried = _matched(spline, numbering.latest)
            numbering = self._objects[id] = _Numbering(direction, spline, carried, self._free[id])
        if offset := numbering.offset:
            ids = [numbering.carried.get(own, own + offset) for own in spline.ids.tolist()]
            spline = Spline(spline.controls, np.array(ids), spline.next_id + offset)
            result = replace(result, spline=spline)
        numbering.latest = spline
        self._free[id] = max(self._free.get(id, 0), spline.next_id, int(spline.ids.max()) + 1)
        return result


def _matched(new: Spline, old: Spline) -> dict[int, int]:
    """Old ids by new, for points that are each other's nearest and within a span of each other."""
    ours, theirs = new.controls.points, old.controls.points
    distances = np.linalg.norm(ours[:, None] - theirs, axis=2)
    nearest, own = distances.argmin(axis=1), np.arange(len(ours))
    spacing = np.median(np.linalg.norm(ours - np.roll(ours, 1, axis=0), axis=1))
    same = (distances.argmin(axis=0)[nearest] == own) & (distances[own, nearest] < spacing)
    return dict(zip(new.ids[same].tolist(), old.ids[nearest[same]].tolist(), strict=True))
