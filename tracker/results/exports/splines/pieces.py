"""Following each piece of an outline from frame to frame, with a fixed number of points on it."""

from dataclasses import dataclass
from functools import cached_property
from itertools import count

import numpy as np

from tracker.results.exports.polygons import bridged, with_holes
from tracker.results.exports.splines.seating import seat
from tracker.results.rings import along, as_points, registered, sides_of
from tracker.shapes import Curves, Pose
from tracker.shapes.overlap import box_overlap
from tracker.shapes.pose import as_complex
from tracker.tracking import Result

# The smallest rings are left out, up to this share of the area in all: they come and go too often
# to edit. The share is lower for rings that are there already, so that they do not flicker.
_SPECKS, _KEPT_SPECKS = 0.02, 0.01
# A ring with less than the first share of the largest one's area gets fewer points, until it has
# grown past the second.
_MINOR, _KEPT_MINOR = 0.08, 0.2
_MINOR_POINTS = 0.3  # of the number asked for
_LEAST_AREA = 0.01  # px²: a ring with less has no shape to follow
_LEAST_POINTS = 8
_LEAST_IDS = 8  # control points that two frames must share for those to say how the object moved
_MOST_STRAIN = 0.15  # of the object's size: if they typically move more, the ids mean other places


@dataclass(frozen=True, eq=False)
class Piece:
    """One ring of an object in one frame. Points are `x + iy`."""

    track: int
    """Counts from 0 within the object. The track of a piece that has ended goes to a later one."""
    first_id: int
    """Of its points, whose ids follow one another and are never used for another piece."""
    hole: bool
    ring: np.ndarray
    shares: np.ndarray
    """How far round the ring each point sits."""

    @cached_property
    def points(self) -> np.ndarray:
        return along(self.ring, self.shares)

    @property
    def arcs(self) -> np.ndarray:
        """The share of the ring from each point to the next."""
        return sides_of(self.shares) % 1


class PieceFollower:
    """Takes one object's outlines in order. With `slits`, holes become part of their pieces."""

    def __init__(self, points: int, slits: bool = False) -> None:
        self._points, self._slits = points, slits
        self._few = min(max(round(_MINOR_POINTS * points), _LEAST_POINTS), points)
        self._ids = count(0, points)
        self._tracks: list[tuple[bool, int]] = []  # whether each is for holes, and its points
        self._last: Result | None = None
        self._pieces: list[Piece] = []
        self._rings = Curves.of([])  # those that were kept, before any slits

    def follow(self, result: Result) -> list[Piece]:
        """The pieces of a result that has an outline, in order of track."""
        curves = result.curves.within(result.size)
        curves = curves.select(np.abs(curves.areas) >= _LEAST_AREA)
        if curves.area < _LEAST_AREA:
            return []
        shift = Pose()
        if self._last:
            shift = Pose(shift=complex(*curves.centroid) - complex(*self._last.curves.centroid))
        self._rings = curves = _without_specks(curves, self._rings.moved(shift))
        if self._slits:
            curves = Curves.of(map(bridged, with_holes(curves)))
        earlier = _matches(curves, self._pieces, shift)
        flow = _control_flow(self._last, result)
        taken, pieces = {piece.track for piece in earlier.values()}, []
        rings, areas = curves.pieces, curves.areas
        sizes = np.abs(areas) / (np.abs(areas).max() + 1e-12)
        for i in np.argsort(-sizes):
            ring, hole, old = as_complex(rings[i]), bool(areas[i] < 0), earlier.get(i)
            if old and (len(old.shares) == self._points or sizes[i] < _KEPT_MINOR):
                track, first_id = old.track, old.first_id
                shares = seat(ring, len(old.shares), _carried(old, ring, flow))
            else:
                shares = seat(ring, self._few if sizes[i] < _MINOR else self._points, None)
                track, first_id = self._free_track((hole, len(shares)), taken), next(self._ids)
            taken.add(track)
            pieces.append(Piece(track, first_id, hole, ring, shares))
        self._last, self._pieces = result, sorted(pieces, key=lambda piece: piece.track)
        return self._pieces

    def _free_track(self, kind: tuple[bool, int], taken: set[int]) -> int:
        for track, own in enumerate(self._tracks):
            if own == kind and track not in taken:
                return track
        self._tracks.append(kind)
        return len(self._tracks) - 1


def _boxes(curves: Curves) -> list[tuple[float, float, float, float]]:
    return [Curves.of([ring]).box for ring in curves.pieces]


def _without_specks(curves: Curves, before: Curves) -> Curves:
    areas, old = np.abs(curves.areas), _boxes(before)
    order = np.argsort(areas)
    up_to = np.empty(len(areas))
    up_to[order] = areas[order].cumsum()
    there = [any(box_overlap(box, other) > 0.3 for other in old) for box in _boxes(curves)]
    return curves.select(up_to >= np.where(there, _KEPT_SPECKS, _SPECKS) * curves.area)


def _matches(curves: Curves, pieces: list[Piece], shift: Pose) -> dict[int, Piece]:
    """The earlier piece that each ring continues. The best-overlapping boxes pair off first."""
    boxes, holes = _boxes(curves), curves.areas < 0
    pairs = [
        (box_overlap(box, old), i, piece)
        for piece in pieces
        for old in [Curves.of([as_points(piece.ring)]).moved(shift).box]
        for i, box in enumerate(boxes)
        if holes[i] == piece.hole
    ]
    found: dict[int, Piece] = {}
    for overlap, i, piece in sorted(pairs, key=lambda pair: -pair[0]):
        if overlap and i not in found and piece not in found.values():
            found[i] = piece
    return found


def _control_flow(before: Result | None, after: Result) -> tuple[np.ndarray, np.ndarray] | None:
    """Where the control points that both results have were, and where they are."""
    if before is None:
        return None
    _, old, new = np.intersect1d(before.control_ids, after.control_ids, return_indices=True)
    if len(old) < _LEAST_IDS:
        return None
    source, target = as_complex(before.control_points[old]), as_complex(after.control_points[new])
    pose = Pose.between(as_points(source), as_points(target))
    strain = np.median(np.abs(target - pose.turn * source - pose.shift))
    return (source, target) if strain < _MOST_STRAIN * np.sqrt(abs(after.area)) else None


def _carried(
    old: Piece, ring: np.ndarray, flow: tuple[np.ndarray, np.ndarray] | None
) -> np.ndarray:
    """A point moves with the two control points beside it, or else with the piece as a whole."""
    points = old.points
    if flow is None:
        pose = registered(old.ring, ring)
        return pose.turn * points + pose.shift
    source, target = flow
    distances = np.abs(points[:, None] - source)
    beside = np.argpartition(distances, 1)[:, :2]
    weights = 1 / (np.take_along_axis(distances, beside, axis=1) + 1e-9)
    turn = Pose.between(as_points(source), as_points(target)).turn
    return np.average(target[beside] + turn * (points[:, None] - source[beside]), 1, weights)
