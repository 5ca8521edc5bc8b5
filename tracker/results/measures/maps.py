"""Maps: where objects spent their time, and how an outline's edge moved."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import cv2
import numpy as np

from tracker.results.measures.homography import projected
from tracker.results.measures.motion import MeasuredFrame, Measures, Setup
from tracker.results.measures.shape import edge_margin
from tracker.results.measures.smoothing import derivatives
from tracker.results.rings import evenly, nearest_on
from tracker.shapes import Box, Curves, Pose, Size, coverage
from tracker.shapes.pose import as_complex
from tracker.tracking import State

PLACES = 100
"""Round an outline, at which its edge's movement is measured."""

_CELLS = 400  # along an occupancy map's longer side, at most
_REACH = 4  # pictures to each side, which a moving camera's map may cover
_OUTLINES = 8  # at least, that are kept to be drawn; at most twice as many


@dataclass(frozen=True, slots=True, eq=False)
class Occupancy:
    time: np.ndarray
    """By row and column, how long objects covered each cell."""
    box: Box
    """What the cells cover, in the pixels of the reference frame."""


@dataclass(frozen=True, slots=True, eq=False)
class EdgeMovement:
    clock: np.ndarray
    velocity: np.ndarray
    """By frame and place: pixels outward in a unit of time; NaN where the edge is not seen."""
    outlines: list[tuple[float, np.ndarray]]
    """A few of the frames: the time, and the places as `x + iy`."""


def occupancy(frames: Iterable[MeasuredFrame], size: Size, setup: Setup) -> Occupancy:
    left, top, width, height = _extent(size, setup)
    cell = math.ceil(max(width, height) / _CELLS)
    time = np.zeros((math.ceil(height / cell), math.ceil(width / cell)))
    inward = Pose.of(left, top, scale=cell).inverse()
    for frame, duration in _with_durations(frames):
        for one in frame.measures:
            if curves := _in_reference(one.result.curves, frame.frame, setup):
                curves = curves.moved(inward).within(time.shape[::-1])
                x, y, w, h = curves.box
                patch = time[int(y) : int(y + h) + 1, int(x) : int(x + w) + 1]
                moved = curves.moved(Pose.of(-int(x), -int(y)))
                patch += duration * coverage(moved, patch.shape[::-1])
    return Occupancy(time, (left, top, cell * time.shape[1], cell * time.shape[0]))


def edge_movements(frames: Iterable[MeasuredFrame], setup: Setup) -> dict[int, EdgeMovement]:
    """For the largest piece of each object that is ever seen whole in two frames running."""
    edges: dict[int, _Edge] = {}
    for frame in frames:
        for one in frame.measures:
            edges.setdefault(one.result.object, _Edge()).add(frame, one, setup)
    movements = {id: edge.movement(setup.window) for id, edge in sorted(edges.items())}
    return {id: one for id, one in movements.items() if not np.isnan(one.velocity).all()}


@dataclass(slots=True)
class _Edge:
    clocks: list[float] = field(default_factory=list)
    segments: list[int] = field(default_factory=list)
    advances: list[np.ndarray] = field(default_factory=list)
    """How far the edge has come at each place since the start; NaN where it is not seen."""
    outlines: list[tuple[float, np.ndarray]] = field(default_factory=list)
    stride: int = 1
    total: np.ndarray = field(default_factory=lambda: np.zeros(PLACES))
    places: np.ndarray | None = None
    seen: np.ndarray = field(default_factory=lambda: np.zeros(PLACES, bool))

    def add(self, frame: MeasuredFrame, one: Measures, setup: Setup) -> None:
        result, before = one.result, self.seen
        curves = _in_reference(result.curves, frame.frame, setup)
        joined = bool(self.segments) and self.segments[-1] == one.segment
        self.clocks.append(frame.clock)
        self.segments.append(one.segment)
        if not curves or result.state is not State.TRACKED:
            self.advances.append(np.full(PLACES, np.nan, np.float32))
            return
        largest = int(curves.areas.argmax())
        ring = as_complex(curves.pieces[largest])
        if self.places is None:
            first, advance = nearest_on(ring, ring[[ring.imag.argmin()]])[0][0], np.zeros(PLACES)
        else:
            # The places are spread evenly again, starting where they slide least on the whole.
            shares, nearest, normals = nearest_on(ring, self.places)
            slides = np.exp(2j * np.pi * (shares - np.arange(PLACES) / PLACES))
            first, moves = np.angle(slides.sum()) / (2 * np.pi), nearest - self.places
            advance = np.copysign(np.abs(moves), (moves * normals.conj()).real)
        self.places = evenly(ring, PLACES, first)
        own = evenly(as_complex(result.curves.pieces[largest]), PLACES, first)
        room = np.min([own.real, own.imag, result.size[0] - own.real, result.size[1] - own.imag], 0)
        self.seen = room >= edge_margin(one.shape.area)
        self.total += np.where(self.seen & before & joined, advance, 0)
        self.advances.append(np.where(self.seen, self.total, np.nan).astype(np.float32))
        if not self.outlines or len(self.clocks) % self.stride == 0:
            self.outlines.append((frame.clock, self.places))
        if len(self.outlines) > 2 * _OUTLINES:
            self.outlines, self.stride = self.outlines[::2], 2 * self.stride

    def movement(self, window: int) -> EdgeMovement:
        advances = np.array(self.advances)
        samples = np.column_stack([self.clocks, *np.zeros((2, len(advances))), self.segments])
        velocity = np.empty_like(advances)
        for place in range(PLACES):
            samples[:, 1] = advances[:, place]
            velocity[:, place] = derivatives(samples, 0, len(samples), window)[:, 0]
        velocity[np.isnan(advances)] = np.nan
        return EdgeMovement(np.array(self.clocks), velocity, self.outlines)


def _with_durations(frames: Iterable[MeasuredFrame]) -> Iterator[tuple[MeasuredFrame, float]]:
    """A frame stands for the time up to the next, and the last for as long as the one before."""
    before, duration = None, 0.0
    for frame in frames:
        if before:
            duration = frame.clock - before.clock
            yield before, duration
        before = frame
    if before:
        yield before, duration


def _in_reference(curves: Curves, frame: int, setup: Setup) -> Curves | None:
    if setup.camera is None or not len(curves):
        return curves
    return projected(setup.camera[frame], curves) if frame in setup.camera else None


def _extent(size: Size, setup: Setup) -> Box:
    """All that the camera saw, in the pixels of the reference frame."""
    corners = np.array([[(0, 0), (1, 0), (1, 1), (0, 1)]], float) * size
    views = (setup.camera or {0: np.eye(3)}).values()
    seen = np.concatenate([cv2.perspectiveTransform(corners, view)[0] for view in views])
    seen = np.clip(seen.round(), np.multiply(size, -_REACH), np.multiply(size, _REACH + 1))
    return Curves.of([seen]).box
