"""Marking one object on a still picture: clicks, a box or a loop, and then its control points."""

import math
from dataclasses import dataclass, replace

import numpy as np

from tracker.picture import Picture
from tracker.shapes import Curves, oriented
from tracker.shapes.spline import spline_basis
from tracker.tracking import Result, Start, State, Tracker

# In the screen's pixels.
SPACING = 34
"""Between control points."""
REACH = 10
"""From a control point, within which a press takes hold of it."""
_SLIP = 6  # a press that moves less is a click

_PER_SPAN = 12  # points of the outline from one control point to the next
_KNOT_WEIGHT = 2 / 3  # how far a cubic B-spline follows its control point


@dataclass(frozen=True, slots=True, eq=False)
class Draft:
    curves: Curves
    start: Start | None = None
    """What gives these curves; None while they are the object's own."""


class Selection:
    """Points are in the picture's pixels, and `scale` is the screen's pixels to one of those."""

    def __init__(self, picture: Picture, target: Result) -> None:
        self._picture, self.target = picture, target
        self._drafts = [Draft(target.curves)]
        self._path: list[np.ndarray] = []
        self._held: int | None = None
        self._scale = 1.0
        self._spaced = target.curves, math.nan, target.curves

    @property
    def object(self) -> int:
        return self.target.object

    @property
    def start(self) -> Start | None:
        """None until something has been marked."""
        return self._drafts[-1].start

    @property
    def busy(self) -> bool:
        """Whether the button is down."""
        return bool(self._path)

    @property
    def is_click(self) -> bool:
        """Whether letting go now would make a click, and not a drag."""
        return self._held is None and not self._dragged()

    @property
    def result(self) -> Result:
        """The object as it would be if this were accepted."""
        curves = self._drafts[-1].curves if self._held is None else self._bent()
        if curves is self.target.curves:
            return self.target
        return replace(self.target, state=State.TRACKED, confidence=1.0, curves=curves)

    def handles(self, scale: float) -> np.ndarray:
        """Where the control points act on the outline."""
        curves = self._dense(scale) if self._held is None else self._bent()
        return curves.points[::_PER_SPAN]

    def handle_at(self, point: np.ndarray, scale: float) -> int | None:
        distances = np.hypot(*(self.handles(scale) - point).T) * scale
        return int(distances.argmin()) if len(distances) and distances.min() <= REACH else None

    def sketch(self) -> Curves | None:
        """The box or loop that is being drawn."""
        if self._held is not None or not self._dragged():
            return None
        if self._is_loop():
            return Curves.of([np.array(self._path)], closed=False)
        (x0, y0), (x1, y1) = self._path[0], self._path[-1]
        box = np.array([(x0, y0), (x1, y0), (x1, y1), (x0, y1)])
        path = np.array(self._path)
        # A path that bends may yet become a loop, so it is shown too.
        bends = np.hypot(*np.diff(path, axis=0).T).sum() > 1.3 * math.hypot(x1 - x0, y1 - y0)
        return Curves.of([box, path], closed=[True, False]) if bends else Curves.of([box])

    def press(self, point: np.ndarray, scale: float) -> None:
        self._held = None
        self._held, self._scale = self.handle_at(point, scale), scale
        self._path = [self._inside(point)]

    def move(self, point: np.ndarray) -> None:
        if self._path:
            self._path.append(self._inside(point))

    def release(self) -> None:
        """A start that the tracker cannot hold raises, and leaves the draft as it was."""
        try:
            if self._held is None:
                start = self._gesture()
                self._drafts.append(Draft(Tracker(self._picture, start).result.curves, start))
            elif np.any(self._path[-1] != self._path[0]):
                curves = self._bent()
                self._drafts.append(Draft(curves, Start(outline=oriented(curves), exact=True)))
                self._spaced = curves, self._scale, curves  # so the other points stay put
        finally:
            self._path, self._held = [], None

    def undo(self) -> None:
        if len(self._drafts) > 1 and not self.busy:
            self._drafts.pop()

    def _gesture(self) -> Start:
        path = np.array(self._path)
        if not self._dragged():
            earlier = self.start.point if self.start else None
            return Start(point=np.vstack([path[:1]] if earlier is None else [earlier, path[:1]]))
        if self._is_loop():
            return Start(outline=oriented(Curves.of([path])))
        return Start(box=Curves.of([path[[0, -1]]]).box)

    def _dragged(self) -> bool:
        return self.busy and bool(np.ptp(self._path, axis=0).max() * self._scale > _SLIP)

    def _is_loop(self) -> bool:
        """A loop goes round something, and comes back towards where it began."""
        ring = Curves.of([np.array(self._path)])
        distances = np.hypot(*(ring.points - ring.points[0]).T)
        returns = distances[-1] < 0.6 * distances.max()
        return bool(returns and abs(ring.areas[0]) > 0.04 * distances.max() ** 2)

    def _dense(self, scale: float) -> Curves:
        """The draft with a whole number of spans in each piece; closer in, they are shorter."""
        curves = self._drafts[-1].curves
        if self._spaced[:2] != (curves, scale):
            spans = np.diff(curves.resampled(SPACING / scale, least=6).starts).tolist()
            pieces = (
                Curves.of([piece]).resampled(math.inf, least=_PER_SPAN * count).points
                for piece, count in zip(curves.pieces, spans, strict=True)
            )
            self._spaced = curves, scale, Curves.of(pieces)
        return self._spaced[2]

    def _bent(self) -> Curves:
        """The spline displaces the outline, which keeps its detail between control points."""
        assert self._held is not None
        curves = self._dense(self._scale)
        basis = spline_basis(curves, _PER_SPAN)
        moves = np.zeros((len(basis) // 2, 2))
        moves[self._held] = (self._path[-1] - self._path[0]) / _KNOT_WEIGHT
        return curves.at(self._inside(curves.points + basis.displacements(moves.ravel())))

    def _inside(self, points: np.ndarray) -> np.ndarray:
        return np.clip(points, 0.0, self.target.size)
