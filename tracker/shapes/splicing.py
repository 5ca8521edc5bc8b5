"""Changing a spline's control points locally, so that it follows given rings.

Each control point takes its place along the nearest ring that faces its way. Those with no place
go, which cuts loops and lost parts; stretches of ring with no control point get new ones, which
adds limbs, holes and pieces.
"""

from typing import NamedTuple

import numpy as np

from tracker.jit import inline, kernel
from tracker.shapes.curves import Curves

_FEWEST = 4  # control points to a piece
_WIDEST = 1.7  # times the spacing: a longer span is divided
_HASH = 32  # cells each way of the table in which ring points are looked up
_WRAP = _HASH - 1
_AHEAD = 8  # ring points
_CUSP = -0.8  # the cosine of a turn so sharp that the points have passed each other
_FACING = -0.3  # the least cosine between a control point's normal and its ring's


class Splicing(NamedTuple):
    """Lengths, in the rings' units."""

    spacing: float
    """Between control points, where the outline is smooth."""
    closest: float
    """Between control points, anywhere."""
    detail: float
    """A span from which the ring departs by more is divided."""
    tolerance: float
    """A control point this near a ring stays where it is; one further off is moved onto it."""
    reach: float
    """A control point further than this from every ring is dropped."""


def splice(
    controls: Curves, ids: np.ndarray, next_id: int, rings: Curves, splicing: Splicing
) -> tuple[Curves, np.ndarray, int]:
    """The new control points, their ids, and the next free id."""
    along, homes, keys, moved = _places(
        controls.points, controls.normals(), controls.starts,
        rings.points, rings.normals(), rings.starts, splicing,
    )  # fmt: skip
    points, starts, new_ids, free = _thread(
        moved,
        ids,
        next_id,
        keys.argsort(),
        homes,
        keys,
        rings.points,
        rings.starts,
        along,
        splicing,
    )
    return Curves(points, starts, rings.closed), new_ids, free


@inline
def _gap(a: np.ndarray, i: int, b: np.ndarray, j: int) -> float:
    return np.sqrt((a[i, 0] - b[j, 0]) ** 2 + (a[i, 1] - b[j, 1]) ** 2)


@inline
def _off_chord(ends: np.ndarray, a: int, b: int, x: float, y: float) -> float:
    """How far a point lies from the line through two of `ends`."""
    dx, dy = ends[b, 0] - ends[a, 0], ends[b, 1] - ends[a, 1]
    return abs((x - ends[a, 0]) * dy - (y - ends[a, 1]) * dx) / (np.sqrt(dx * dx + dy * dy) + 1e-9)


@inline
def _nearer(
    points: np.ndarray,
    outward: np.ndarray,
    i: int,
    x: float,
    y: float,
    nx: float,
    ny: float,
    best: int,
    least: float,
) -> tuple[int, float]:
    """Ring point `i` and its squared distance, if nearer than `best` and facing the same way."""
    at = np.uint64(i)
    gap = (points[at, 0] - x) ** 2 + (points[at, 1] - y) ** 2
    better = gap < least and outward[at, 0] * nx + outward[at, 1] * ny > _FACING
    return (i, gap) if better else (best, least)


@kernel
def _places(
    controls: np.ndarray,
    normals: np.ndarray,
    starts: np.ndarray,
    points: np.ndarray,
    outward: np.ndarray,
    rings: np.ndarray,
    s: Splicing,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The arc length at each ring point, counted on through all rings, and for each control point
    its nearest ring point (or -1), its arc length and its new position."""
    along, chain = np.empty(len(points) + 1), np.empty(len(points), np.int64)
    heads, cell = np.full(_HASH * _HASH, -1, np.int64), 0.5 / s.reach
    along[0] = 0
    for ring in range(len(rings) - 1):
        for i in range(rings[ring], rings[ring + 1]):
            after = i + 1 if i + 1 < rings[ring + 1] else rings[ring]
            along[i + 1] = along[i] + _gap(points, i, points, after) + 1e-6
            u, v = int(np.floor(points[i, 0] * cell)), int(np.floor(points[i, 1] * cell))
            at = (v & _WRAP) * _HASH + (u & _WRAP)
            chain[i], heads[at] = heads[at], i
    homes, keys = np.empty(len(controls), np.int64), np.empty(len(controls))
    moved = np.empty((len(controls), 2))
    for piece in range(len(starts) - 1):
        for k in range(starts[piece], starts[piece + 1]):
            x, y, best, least = controls[k, 0], controls[k, 1], -1, s.reach**2
            nx, ny = normals[k, 0], normals[k, 1]
            if k > starts[piece] and homes[k - 1] >= 0:  # as a rule, it is just past the last one
                for i in range(homes[k - 1], min(homes[k - 1] + _AHEAD, len(points))):
                    best, least = _nearer(points, outward, i, x, y, nx, ny, best, least)
            left, top = int(np.floor(x * cell - 0.5)), int(np.floor(y * cell - 0.5))
            for corner in range(
                4 if least > s.closest**2 or best == homes[k - 1] + _AHEAD - 1 else 0
            ):
                i = heads[((top + corner // 2) & _WRAP) * _HASH + ((left + corner % 2) & _WRAP)]
                while i >= 0:
                    best, least = _nearer(points, outward, i, x, y, nx, ny, best, least)
                    i = chain[i]
            homes[k], keys[k] = best, 1e30
            if best < 0:
                continue
            nx, ny = outward[best, 0], outward[best, 1]
            dx, dy = x - points[best, 0], y - points[best, 1]
            out, ahead = dx * nx + dy * ny, min(max(dy * nx - dx * ny, -s.closest), s.closest)
            keys[k] = along[best] + ahead
            if max(abs(out), np.sqrt(least) - s.closest) > s.tolerance:
                x, y = points[best, 0] - ahead * ny, points[best, 1] + ahead * nx
            elif k > starts[piece] and 0 <= keys[k - 1] - keys[k] < s.tolerance:
                keys[k] = keys[k - 1] + 1e-6  # detail that the ring lacks keeps its order
            moved[k, 0], moved[k, 1] = x, y
    return along, homes, keys, moved


@kernel
def _thread(
    controls: np.ndarray,
    ids: np.ndarray,
    free: int,
    order: np.ndarray,
    homes: np.ndarray,
    keys: np.ndarray,
    points: np.ndarray,
    rings: np.ndarray,
    along: np.ndarray,
    s: Splicing,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, int]:
    """Go round each ring, through the control points that have a place on it."""
    room = len(controls) + len(points) + _FEWEST * len(rings)
    out, sources = np.empty((room + 1, 2)), np.empty(room, np.int64)
    starts, kept = np.zeros(len(rings), np.int64), np.empty(len(controls) + 1, np.int64)
    stops, count = np.empty(64), 0
    for ring in range(len(rings) - 1):
        first, end = rings[ring], rings[ring + 1]
        length, many = along[end] - along[first], 0
        for k in order:
            if first <= homes[k] < end:
                many = _keep(controls, ids, kept, many, k, s)
        while many > 1 and _gap(controls, kept[many - 1], controls, kept[0]) < s.closest:
            many -= 1
        widest = min(_WIDEST * s.spacing, length / (_FEWEST - 0.5))
        for n in range(max(many, 1)):
            # Each span starts at `out[count - 1]`; `stops` holds the ends that are yet to come.
            if many:
                k, after = kept[n], kept[(n + 1) % many]
                here, stops[0] = keys[k], keys[after] + (length if n + 1 == many else 0.0)
                out[count, 0], out[count, 1], sources[count] = controls[k, 0], controls[k, 1], k
            else:
                here, stops[0], sources[count] = along[first], along[end], -1
                _ring_point(points, along, first, end, here, out, count)
            count, depth = count + 1, 0
            while depth >= 0:
                span = stops[depth] - here
                parts = max(np.rint(span / s.spacing), 2.0) if span > widest else 2.0
                middle = here + span * (parts // 2) / parts
                divide = span > widest
                if not divide and span > 2.5 * s.closest and s.detail < s.spacing:
                    _ring_point(points, along, first, end, stops[depth], out, count)
                    for share in (0.25, 0.5, 0.75):
                        _ring_point(points, along, first, end, here + share * span, out, room)
                        off = _off_chord(out, count - 1, count, out[room, 0], out[room, 1])
                        divide |= off > s.detail
                if divide and count + depth + 2 < room and depth + 1 < len(stops):
                    depth += 1
                    stops[depth] = middle
                else:
                    here, depth = stops[depth], depth - 1
                    if depth >= 0:
                        _ring_point(points, along, first, end, here, out, count)
                        sources[count], count = -1, count + 1
        starts[ring + 1] = count
    for k in range(len(ids)):
        free = max(free, ids[k] + 1)
    new_ids = np.empty(count, np.int64)
    for i in range(count):
        new_ids[i] = ids[sources[i]] if sources[i] >= 0 else free
        free += sources[i] < 0
    return out[:count], starts, new_ids, free


@inline
def _keep(
    controls: np.ndarray, ids: np.ndarray, kept: np.ndarray, many: int, k: int, s: Splicing
) -> int:
    """Append control point `k` to the `many` that are kept, less any that it makes needless."""
    if many > 1:
        a, b = kept[many - 2], kept[many - 1]
        x, y = controls[b, 0], controls[b, 1]
        onward = (x - controls[a, 0]) * (controls[k, 0] - x)
        onward += (y - controls[a, 1]) * (controls[k, 1] - y)
        before, after = _gap(controls, a, controls, b), _gap(controls, b, controls, k)
        crowded = before + after < s.spacing and _off_chord(controls, a, k, x, y) < s.closest / 4
        if crowded or onward < _CUSP * before * after:
            many -= 1
    if many and _gap(controls, kept[many - 1], controls, k) < s.closest:
        if ids[k] < ids[kept[many - 1]]:  # the older of the two lives on
            kept[many - 1] = k
        return many
    kept[many] = k
    return many + 1


@inline
def _ring_point(
    points: np.ndarray, along: np.ndarray, first: int, end: int, at: float, out: np.ndarray, to: int
) -> None:
    """Write the point at this arc length of one ring to `out[to]`."""
    at = along[first] + (at - along[first]) % (along[end] - along[first])
    low, high = first, end
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if along[middle] <= at else (low, middle)
    share, after = (at - along[low]) / (along[high] - along[low]), high if high < end else first
    for axis in range(2):
        out[to, axis] = points[low, axis] + share * (points[after, axis] - points[low, axis])
