"""The records of a result file, as Python values."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from tracker.errors import TrackerError
from tracker.parsing import Point, Scale
from tracker.results.source import Source
from tracker.shapes import Box, Curves, Size, Spline
from tracker.tracking import Result, Settings


class FrameResults(list[Result]):
    """The results of one frame, in order of object. An object known to be absent has none."""

    __slots__ = ("draft", "frame", "stored_size", "time")

    def __init__(
        self,
        frame: int,
        time: float | None,
        results: Iterable[Result] = (),
        draft: bool = False,
        stored_size: Size | None = None,
    ) -> None:
        super().__init__(results)
        self.frame = frame
        self.time = time
        """Seconds from the source's first frame; None where it has no timing."""
        self.draft = draft
        """Whether only the backward pass has been here, as in a run that was stopped."""
        self.stored_size = stored_size
        """The frame's size in the file, if that is not the video's and it was scaled to match.
        Lengths and places cannot be compared between frames that differ in it."""

    def holding(self, results: Iterable[Result]) -> "FrameResults":
        """The same frame with other results."""
        ordered = sorted(results, key=lambda result: result.object)
        return FrameResults(self.frame, self.time, ordered, self.draft, self.stored_size)

    def find(self, object: int) -> Result | None:
        return next((result for result in self if result.object == object), None)


@dataclass(frozen=True, slots=True, eq=False)
class Keyframe:
    """What a user said of one object in one frame. With no shape, it is absent from here on."""

    frame: int
    object: int
    outline: Curves | None = None
    exact: bool = False
    """Whether the outline is taken as it is; a mask is kept as an exact outline."""
    box: Box | None = None
    point: tuple[Point, ...] | None = None
    template: Any = None
    """A template's file, or an open template, which a result file cannot keep."""
    until: int | None = None
    """The last frame of an absence; by default it lasts up to the object's next keyframe."""
    exclude: tuple[Point, ...] | None = None
    """Clicks that are off the object, beside a rough shape."""
    spline: Spline | None = None
    """The control points of an exact outline, whose ids tracking then keeps. It is not stored."""

    @property
    def absent(self) -> bool:
        return all(shape is None for shape in (self.outline, self.box, self.point, self.template))


@dataclass(frozen=True, slots=True)
class Subject:
    """An object that is tracked."""

    id: int
    name: str = ""
    label: str = ""
    begin: int | None = None
    """Its first frame, where that is not the run's."""
    end: int | None = None
    """Its last frame, where that is not the run's."""
    approved: tuple[tuple[int, int], ...] = ()
    """The first and last frame of each span that a user has approved. Re-tracking leaves those."""

    @property
    def title(self) -> str:
        """What messages and pictures call it."""
        return self.name or f"{self.label or 'object'} {self.id}"

    def is_approved(self, frame: int) -> bool:
        return any(first <= frame <= last for first, last in self.approved)


@dataclass(frozen=True, slots=True)
class Options(Settings):
    """How a run was asked for: the engine's settings, and the frames and units of a whole job."""

    first: int = 0
    last: int | None = None
    """The last frame to track, included; None for the video's last."""
    step: int | None = 1
    """Frames between results; None for a live run, which skips frames as it must."""
    smooth: float = 0
    """The standard deviation of smoothing over time, in tracked frames."""
    scale: Scale | None = None
    fps: float | None = None
    """The true rate of capture, which measurements use in place of the file's times."""
    fallback: bool = False
    """Whether the quality is `fast` only because the guide could not be had."""

    def __post_init__(self) -> None:
        Settings.__post_init__(self)
        if self.fps is not None and not 0 < self.fps < math.inf:
            raise TrackerError(f"--fps {self.fps} is not a rate; give frames a second, above 0")


@dataclass(frozen=True, slots=True, eq=False)
class Header:
    source: Source
    options: Options = field(default_factory=Options)
    objects: tuple[Subject, ...] = ()
    keyframes: tuple[Keyframe, ...] = ()
    outputs: tuple[str, ...] = ()
    """The run's other outputs, from the result's folder: those that resuming it may replace."""
    session: dict[str, Any] = field(default_factory=dict)
    """JSON that the studio keeps with a result, such as colours and zones."""
