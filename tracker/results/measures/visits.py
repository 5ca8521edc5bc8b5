"""An object's dealings with zones and lines. Its path runs straight between positions, so times
are not held to whole frames."""

from dataclasses import dataclass
from itertools import pairwise
from math import nan

import numpy as np
import shapely

from tracker.results.measures.places import Place
from tracker.results.measures.trajectory import Trajectory

_MARGIN = 1.0  # px: the path must get this far from a border before it counts as having crossed


@dataclass(frozen=True, slots=True)
class Stay:
    """All of an object's time in one zone, in the units of its trajectory."""

    time: float
    entries: int
    first_arrival: float
    distance: float
    pixel_distance: float
    top_speed: float
    gaps: int
    gap_time: float
    """The part of `time` that lies in bridged gaps."""


@dataclass(frozen=True, slots=True)
class Crossings:
    """Sides are as seen on screen by someone who walks the line from its first point."""

    to_left: int
    to_right: int
    first: float


def stay_in(path: Trajectory, zone: Place | None) -> Stay:
    """With no `zone`, anywhere. Being inside at the start counts as an entry."""
    start, end = path.steps
    known = np.flatnonzero(~np.isnan(path.x))
    if zone is None:
        share, arrivals = np.ones(len(start)), path.clock[known[:1]]
        within = np.ones(len(path.clock), bool)
    else:
        polygon = shapely.Polygon(zone.points)
        share, arrivals = _visits(path, polygon)
        within = shapely.intersects_xy(polygon, path.x, path.y)

    def total(values: np.ndarray) -> float:
        return float(share @ (values[end] - values[start]))

    return Stay(
        total(path.clock),
        len(arrivals),
        arrivals[0] if len(arrivals) else nan,
        total(path.distance),
        total(path.pixel_distance),
        np.fmax.reduce(path.smooth_speed[within], initial=nan),
        int(np.count_nonzero(share * path.gap[end])),
        float(share @ path.gap[end]),
    )


def unknown_time(path: Trajectory) -> float:
    """How long the object was looked for with no position, in gaps that are not bridged."""
    start, end = path.steps
    present = ~np.isnan(path.segment[:-1]) & ~np.isnan(path.segment[1:])
    return max(
        float(np.diff(path.clock) @ present - np.sum(path.clock[end] - path.clock[start])), 0
    )


def crossings_of(path: Trajectory, line: Place) -> Crossings:
    start, end = path.steps
    step, along, sides = _intersections(path, line.points)
    times = path.clock[start[step]] + along * (path.clock[end[step]] - path.clock[start[step]])
    known = ~np.isnan(path.x)
    points = shapely.points(path.x[known], path.y[known])
    clear = path.clock[known][~shapely.dwithin(shapely.LineString(line.points), points, _MARGIN)]
    # Between two moments at which it is clear of the line, only the net crossing counts.
    _, first, spell = np.unique(np.searchsorted(clear, times), True, True)
    net = np.bincount(spell, sides)
    real = times[first][net != 0]
    return Crossings(int(np.sum(net < 0)), int(np.sum(net > 0)), real[0] if len(real) else nan)


def _visits(path: Trajectory, polygon: shapely.Polygon) -> tuple[np.ndarray, np.ndarray]:
    """The share of each step that lies inside, and the time of each entry."""
    start, end = path.steps
    step, along, _ = _intersections(path, shapely.get_coordinates(polygon))
    # The steps are cut at the border, into parts that each lie wholly on one side.
    cuts = np.union1d(np.arange(len(start) + 1), step + along)
    step = cuts[:-1].astype(int)

    def at(values: np.ndarray, cut: np.ndarray) -> np.ndarray:
        return values[start[step]] + (cut - step) * (values[end[step]] - values[start[step]])

    middle = (cuts[:-1] + cuts[1:]) / 2
    known = np.flatnonzero(~np.isnan(path.x))
    # The positions themselves are judged too, since one may be joined to no other.
    times = np.concatenate([path.clock[known], at(path.clock, cuts[:-1])])
    x, y = (np.concatenate([values[known], at(values, middle)]) for values in (path.x, path.y))
    inside = shapely.intersects_xy(polygon, x, y)
    share = np.bincount(step, np.diff(cuts) * inside[len(known) :], len(start))
    clear = ~shapely.dwithin(polygon.exterior, shapely.points(x, y), _MARGIN)
    order = np.argsort(times, kind="stable")
    return share, _entries(times[order], inside[order], clear[order])


def _entries(times: np.ndarray, inside: np.ndarray, clear: np.ndarray) -> np.ndarray:
    """When it came in, each time that it went from clearly outside to clearly inside."""
    sure = np.flatnonzero(clear)
    rises = np.flatnonzero(np.diff(inside[sure].astype(int), prepend=0) > 0)
    last_outside = np.concatenate([[-1], sure])[rises]
    within = np.flatnonzero(inside)
    return times[within[np.searchsorted(within, last_outside)]]


def _intersections(path: Trajectory, chain: np.ndarray) -> tuple[np.ndarray, ...]:
    """In order of time: the step, the share of it, and 1 to the chain's right or -1 to its left."""
    start, end = path.steps
    points, corners = path.x + 1j * path.y, chain[:, 0] + 1j * chain[:, 1]
    before, after = points[start], points[end]
    found = [np.empty((3, 0))]
    for a, b in pairwise(corners):
        if a == b:
            continue
        # In these coordinates the side runs from 0 to 1, and its right is above 0.
        p, q = (before - a) / (b - a), (after - a) / (b - a)
        step = np.flatnonzero((p.imag > 0) != (q.imag > 0))
        p, q = p[step], q[step]
        along = p.imag / (p.imag - q.imag)
        place = p.real + along * (q.real - p.real)
        met = (place > -1e-9) & (place < 1 + 1e-9)
        found.append(np.array([step, along, np.sign(q.imag - p.imag)])[:, met])
    step, along, sides = np.concatenate(found, axis=1)
    order = np.argsort(step + along)
    return step[order].astype(int), along[order], sides[order]
