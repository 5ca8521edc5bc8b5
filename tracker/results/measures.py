"""Shape and motion, for people who study them."""

import math
from dataclasses import dataclass

import numpy as np

from tracker.jit import kernel
from tracker.results.records import FrameResults, Options
from tracker.results.source import Source
from tracker.tracking import Result, State

_CHORD = 4.0  # px: shorter steps along an outline would measure the staircase of a mask's pixels
_CHORDS = 48  # at least, round a small piece


@dataclass(frozen=True, slots=True)
class Measures:
    """One object in one frame, in pixels and seconds (or frames, where there is no timing)."""

    centroid: tuple[float, float]
    area: float
    perimeter: float
    orientation: float
    """Of the long axis, in degrees clockwise on screen from the x axis, -90 to 90."""
    axes: tuple[float, float]
    """The long and short diameters of the ellipse with the same second moments."""
    at_edge: bool
    """Whether the picture's edge cuts the outline."""
    velocity: tuple[float, float] | None
    """Since the frame before; None unless the object was tracked, and uncut, in both."""
    distance: float
    """The length of the centroid's path so far, over the steps that have a velocity."""

    @property
    def speed(self) -> float | None:
        return self.velocity and math.hypot(*self.velocity)


class Measurer:
    """Measures frames that are given in order."""

    def __init__(self, source: Source, options: Options) -> None:
        self._options = options
        self.timed = bool(source.rate or options.fps)
        """Whether velocities are per second; otherwise they are per frame."""
        self._last: dict[int, tuple[int, float, float, float]] = {}  # frame, clock, x, y
        self._distances: dict[int, float] = {}

    def time(self, results: FrameResults) -> float | None:
        """True seconds, if they are known."""
        if self._options.fps:
            return results.frame / self._options.fps
        return results.time if self.timed else None

    def measure(self, results: FrameResults) -> list[Measures | None]:
        """One for each result; None where it has no outline."""
        time, last, self._last = self.time(results), self._last, {}
        clock = results.frame if time is None else time
        return [
            self._one(result, results.frame, clock, last.get(result.object)) for result in results
        ]

    def _one(
        self, result: Result, frame: int, clock: float, last: tuple[int, float, float, float] | None
    ) -> Measures | None:
        if not len(result.curves):
            return None
        area, x, y, xx, xy, yy, perimeter, gap = _shape(
            result.curves.points, result.curves.starts, *result.size
        )
        mean, spread = (xx + yy) / 2, math.hypot((xx - yy) / 2, xy)
        at_edge = gap < 0.5 + math.sqrt(max(area, 0)) / 80  # a larger outline is a coarser one
        velocity, step = None, self._options.step
        if result.state is State.TRACKED and not at_edge:
            self._last[result.object] = frame, clock, x, y
            if last and clock > last[1] and (step is None or frame - last[0] <= step):
                dx, dy, dt = x - last[2], y - last[3], clock - last[1]
                velocity = dx / dt, dy / dt
                travelled = self._distances.get(result.object, 0.0) + math.hypot(dx, dy)
                self._distances[result.object] = travelled
        return Measures(
            (x, y),
            area,
            perimeter,
            math.degrees(math.atan2(2 * xy, xx - yy) / 2),
            (4 * math.sqrt(max(mean + spread, 0)), 4 * math.sqrt(max(mean - spread, 0))),
            at_edge,
            velocity,
            self._distances.get(result.object, 0.0),
        )


@kernel
def _shape(points: np.ndarray, starts: np.ndarray, width: int, height: int) -> tuple[float, ...]:
    """Area, centroid and central second moments by Green's theorem; perimeter; gap to the edge."""
    area = sx = sy = sxx = sxy = syy = perimeter = 0.0
    gap = float(width)
    ox, oy = points[0, 0], points[0, 1]
    for piece in range(len(starts) - 1):
        first, last = starts[piece], starts[piece + 1] - 1
        length = 0.0
        for i in range(first, last + 1):
            j = i - 1 if i > first else last
            x0, y0, x1, y1 = (
                points[j, 0] - ox,
                points[j, 1] - oy,
                points[i, 0] - ox,
                points[i, 1] - oy,
            )
            cross = x0 * y1 - x1 * y0
            area += cross / 2
            sx += cross * (x0 + x1) / 6
            sy += cross * (y0 + y1) / 6
            sxx += cross * (x0 * x0 + x0 * x1 + x1 * x1) / 12
            syy += cross * (y0 * y0 + y0 * y1 + y1 * y1) / 12
            sxy += cross * (2 * x0 * y0 + x0 * y1 + x1 * y0 + 2 * x1 * y1) / 24
            length += np.sqrt((x1 - x0) ** 2 + (y1 - y0) ** 2)
            gap = min(min(gap, min(x1 + ox, y1 + oy)), min(width - x1 - ox, height - y1 - oy))
        anchor = last
        for i in range(first, last + 1):
            dx, dy = points[i, 0] - points[anchor, 0], points[i, 1] - points[anchor, 1]
            chord = np.sqrt(dx * dx + dy * dy)
            if i == last or chord >= min(_CHORD, length / _CHORDS):
                perimeter += chord
                anchor = i
    if abs(area) < 1e-9:
        return 0.0, ox, oy, 0.0, 0.0, 0.0, perimeter, gap
    x, y = sx / area, sy / area
    xx, xy, yy = sxx / area - x * x, sxy / area - x * y, syy / area - y * y
    return area, x + ox, y + oy, xx, xy, yy, perimeter, gap
