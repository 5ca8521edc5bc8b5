"""From each frame's results to positions, speeds and distances, holding only a few frames."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from tracker.errors import TrackerError
from tracker.results.measures.anchor import Anchor
from tracker.results.measures.homography import NOWHERE, project
from tracker.results.measures.shape import Shape, shape_of
from tracker.results.measures.smoothing import derivatives
from tracker.results.records import FrameResults, Header
from tracker.shapes import Size
from tracker.tracking import Result

if TYPE_CHECKING:
    from tracker.results.measures.places import Plane

WINDOW = 15
"""Tracked frames to a smoothed value: half a second of ordinary video."""
MAX_WINDOW = 1001
ANCHORS = ("centre", "foot")

# A gap is brief, and is bridged by a straight line, if it is within any of these.
_BRIEF_SECONDS = 2.0
_BRIEF_STEPS = 5  # of the run, for time-lapse
_BRIEF_FRAMES = 50  # where there is no timing
# A position jitters by less than the larger of these, and jitter is not distance.
_JITTER_PIXELS = 1.0
_JITTER_SHARE = 0.02  # of the object's size
_BATCH = 16  # frames that are smoothed together, to spread the cost of the call
_LIVE_DELAY = 1.0  # s: the longest that a live frame is held back


@dataclass(frozen=True, slots=True, eq=False)
class Setup:
    """How a place in the picture becomes a position, and how positions are smoothed."""

    plane: "Plane | None" = None
    camera: Mapping[int, np.ndarray] | None = None
    """If it moves: by frame, the homography into the reference frame, where that is known."""
    anchor: str = "centre"
    """The point of the object that is followed."""
    window: int = WINDOW

    def __post_init__(self) -> None:
        if self.anchor not in ANCHORS:
            raise TrackerError(f"there is no anchor {self.anchor!r}; give centre or foot")
        if self.window not in range(3, MAX_WINDOW + 1, 2):
            raise TrackerError(
                f"--window {self.window} will not do; give an odd number from 3 to {MAX_WINDOW}"
            )


@dataclass(slots=True, eq=False)
class Measures:
    """One object in one frame. Vectors are `x + iy`, and what is unknown is NaN."""

    result: Result
    shape: Shape
    pixel: complex
    """The anchor, in the pixels of the reference frame."""
    position: complex
    """The same in the measurer's `unit`, as are the speeds and the distance."""
    segment: int
    """Positions are joined only within a segment."""
    velocity: complex = NOWHERE
    """Since the last position."""
    gap: float = math.nan
    """The time since the last position, if frames without one came between; otherwise 0."""
    distance: float = 0.0
    pixel_distance: float = 0.0
    smooth_speed: float = math.nan
    acceleration: float = math.nan
    """Along the path, so negative in braking."""


class MeasuredFrame(NamedTuple):
    frame: int
    clock: float
    """True seconds; or the frame's number, where there is no timing."""
    measures: list[Measures]


class Measurer:
    """Takes frames in order. Smoothing looks ahead, so each comes out a few frames later."""

    def __init__(self, header: Header, setup: Setup | None = None) -> None:
        self.setup, self._options = setup or Setup(), header.options
        scale = header.options.scale
        self.timed = bool(header.source.rate or header.options.fps)
        """Whether the clock is in seconds; otherwise it is in frames."""
        self.unit = units.unit if (units := self.setup.plane or scale) else "px"
        """Of positions, speeds and distances."""
        self._length = scale.length if scale else 1.0
        self._paths: dict[int, _Path] = {}
        self._held: list[MeasuredFrame] = []
        self._stored_size: Size | None = None

    def measure(self, frames: Iterable[FrameResults]) -> Iterator[MeasuredFrame]:
        for results in frames:
            yield from self.push(results)
        yield from self.flush()

    def push(self, results: FrameResults) -> list[MeasuredFrame]:
        """Take a frame, and give those that are now finished."""
        clock = self._clock(results)
        if results.stored_size != self._stored_size:
            self._stored_size = results.stored_size
            for path in self._paths.values():
                path.cut()
        measures = [self._one(result, results.frame, clock) for result in results]
        if len(measures) < len(self._paths):
            for object, path in self._paths.items():
                if not results.find(object):  # it is known to be gone, so there is no gap to bridge
                    path.cut()
        held = self._held
        held.append(MeasuredFrame(results.frame, clock, measures))
        ready = len(held) - (self.setup.window - 1)
        if self._options.step is None and self.timed:
            late = sum(clock - frame.clock >= _LIVE_DELAY for frame in held)
            return self._release(max(ready, late))
        return self._release(ready) if ready >= _BATCH else []

    def flush(self) -> list[MeasuredFrame]:
        """Give the frames that are still held, when there are no more to come."""
        return self._release(len(self._held))

    def _clock(self, results: FrameResults) -> float:
        if self._options.fps:
            return results.frame / self._options.fps
        return results.time if self.timed and results.time is not None else results.frame

    def _one(self, result: Result, frame: int, clock: float) -> Measures:
        setup = self.setup
        path = self._paths.get(result.object) or self._paths.setdefault(result.object, _Path())
        shape = shape_of(result.curves, result.size)
        pixel = NOWHERE
        if setup.camera is None or frame in setup.camera:
            view = setup.camera[frame] if setup.camera else None
            pixel = path.anchor.place(result, shape, setup.anchor, view)
        position = project(setup.plane.homography, pixel) if setup.plane else pixel * self._length
        known = not math.isnan(position.real)
        measures = Measures(result, shape, pixel if known else NOWHERE, position, path.segment)
        if known:
            if path.last and not self._joins(frame - path.frame, clock - path.clock, path.missed):
                path.cut()
            path.extend(measures, frame, clock, self._options.step)
        path.record(measures, clock, known)
        return measures

    def _joins(self, frames: int, elapsed: float, missed: bool) -> bool:
        """Whether a position is joined to the last one, which came this long before."""
        step = self._options.step
        if frames <= _BRIEF_STEPS * (step or 1) or not (missed or step):
            return elapsed > 0
        return 0 < elapsed <= (_BRIEF_SECONDS if self.timed else _BRIEF_FRAMES)

    def _release(self, count: int) -> list[MeasuredFrame]:
        done, self._held = self._held[:count], self._held[count:]
        rows: dict[int, list[Measures]] = {}
        for frame in done:
            for measures in frame.measures:
                rows.setdefault(measures.result.object, []).append(measures)
        for object, own in rows.items():
            self._paths[object].smooth(own, self.setup.window)
        return done


class _Path:
    """What is remembered of one object's way so far."""

    def __init__(self) -> None:
        self.segment = 0
        self.last: Measures | None = None
        """The segment's latest measures with a position, from `frame` at `clock`."""
        self.frame, self.clock = 0, 0.0
        self.missed = False
        """Whether a frame since then had no position."""
        self.anchor = Anchor()
        self._ground, self._picture = _Odometer(), _Odometer()
        self._samples: list[tuple[float, float, float, int]] = []
        self._smoothed = 0  # of the samples

    def cut(self) -> None:
        self.segment += 1
        self.last = None

    def extend(self, now: Measures, frame: int, clock: float, step: int | None) -> None:
        if last := self.last:
            elapsed = clock - self.clock
            now.velocity = (now.position - last.position) / elapsed
            now.gap = elapsed if self.missed or frame - self.frame > (step or math.inf) else 0.0
            jitter = max(_JITTER_PIXELS, _JITTER_SHARE * math.sqrt(abs(now.shape.area)))
            moved = abs(now.pixel - self._picture.mark) >= jitter
            self._picture.advance(now.pixel, moved)
            self._ground.advance(now.position, moved)
        else:
            self._picture.restart(now.pixel)
            self._ground.restart(now.position)
        self.last, self.frame, self.clock = now, frame, clock

    def record(self, now: Measures, clock: float, known: bool) -> None:
        now.distance, now.pixel_distance = self._ground.reading, self._picture.reading
        now.segment, self.missed = self.segment, not known
        self._samples.append((clock, now.position.real, now.position.imag, self.segment))

    def smooth(self, rows: list[Measures], window: int) -> None:
        """Finish the oldest rows, and forget the samples that no later row needs."""
        stop = self._smoothed + len(rows)
        found = derivatives(np.array(self._samples), self._smoothed, stop, window).tolist()
        for row, (vx, vy, acceleration) in zip(rows, found, strict=True):
            row.smooth_speed, row.acceleration = math.hypot(vx, vy), acceleration
        self._smoothed = min(stop, window - 1)
        del self._samples[: stop - self._smoothed]


class _Odometer:
    """Sums a path in chords that are longer than its jitter, plus the way gone since the last."""

    def __init__(self) -> None:
        self.reading = self._chords = 0.0
        self.mark = NOWHERE
        """Where the last chord ended."""

    def restart(self, place: complex) -> None:
        self.mark, self._chords = place, self.reading

    def advance(self, place: complex, moved: bool) -> None:
        total = self._chords + abs(place - self.mark)
        self.reading = max(self.reading, total)
        if moved:
            self.mark, self._chords = place, total
