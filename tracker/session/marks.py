"""An outline that a user is making, and the objects and marks of a session at one moment."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from tracker.errors import TrackerError
from tracker.parsing import Point
from tracker.picture import Picture
from tracker.results import Keyframe, Subject
from tracker.segmentation import Start, first_outlines
from tracker.segmentation.regions import depth_at
from tracker.session.regions import NOTHING, joined, without
from tracker.shapes import Curves, Spline
from tracker.shapes.overlap import shared_area
from tracker.tracking import Result

_SAME_SPOT = 6  # pixels
_SMOOTH = 4  # points to a span, in the outline of a spline that was edited by hand
_WITHIN = 0.5  # of an outline; if another object holds more, the outline is meant to take it


@dataclass(frozen=True, eq=False)
class Mark:
    """One object's outline in one frame."""

    outline: Curves = NOTHING
    origin: Spline | None = None
    """The control points that it had last, whose ids it keeps where it can."""
    fitted: bool = False
    """Whether `origin` still is the outline."""
    on: tuple[Point, ...] = ()
    """With `off`, the clicks that it has had, which later ones must not undo."""
    off: tuple[Point, ...] = ()
    alternatives: tuple[Curves, ...] = ()

    @classmethod
    def of(cls, result: Result | None) -> "Mark":
        return cls(result.curves, result.spline) if result else cls()

    @cached_property
    def spline(self) -> Spline:
        if self.origin and self.fitted:
            return self.origin
        return (self.origin or Spline()).refitted(self.outline)

    def redrawn(self, outline: Curves) -> "Mark":
        return Mark(outline, self.origin)

    def bent(self, spline: Spline, size: tuple[int, int]) -> "Mark":
        return Mark(spline.curves(_SMOOTH).within(size), spline, fitted=True)

    def clicked(
        self,
        picture: Picture,
        quality: str,
        others: Iterable[Curves],
        on: Iterable[Point] = (),
        off: Iterable[Point] = (),
    ) -> "Mark":
        """Clicks on the object only add to the outline, and clicks off it only take away."""
        on, off = tuple(on), tuple(off)
        if not len(self.outline):
            if not on:
                raise TrackerError("there is no outline to take from yet; click the object first")
            found = proposals(picture, Start(point=on, exclude=off or None), quality, others)
            return Mark(found[0], self.origin, False, on, off, found)
        others = [other for other in others if not any(holds(other, click) for click in on)]
        inside = bool(on) and all(holds(self.outline, click) for click in on)
        on, off = (*_apart(self.on, off), *on), (*_apart(self.off, on), *off)
        # A click that is inside already asks for the rest of the thing there, such as its holes.
        given = None if inside else self.outline
        start = Start(outline=given, exact=not inside, point=on or None, exclude=off or None)
        outline = proposals(picture, start, quality, others)[0]
        outline = joined(self.outline, outline) if inside else outline
        return Mark(outline, self.origin, False, on, off)

    def keyframe(self, frame: int, object: int) -> Keyframe:
        spline = self.spline if self.origin else None
        return Keyframe(frame, object, self.outline, exact=True, spline=spline)


def proposals(
    picture: Picture, start: Start, quality: str, others: Iterable[Curves]
) -> tuple[Curves, ...]:
    """What a rough start may mean, the likeliest first, less what other objects hold."""
    others = list(others)
    found = first_outlines(picture, start, quality)
    return tuple(clear_of(outline, others) for outline in found)


def clear_of(outline: Curves, others: Iterable[Curves]) -> Curves:
    """A horse's outline without its rider's, but not a rider's without the horse's round it."""
    for other in others:
        if 0 < shared_area(outline, other) < _WITHIN * outline.area:
            outline = without(outline, other)
    return outline


def _apart(earlier: Iterable[Point], opposite: tuple[Point, ...]) -> list[Point]:
    """The earlier clicks that are not taken back by one of the other kind on the same spot."""
    return [a for a in earlier if all(math.dist(a, b) > _SAME_SPOT for b in opposite)]


def holds(outline: Curves, point: Point) -> bool:
    return len(outline) > 0 and depth_at(outline, point) > 0


def as_point(array: np.ndarray) -> Point:
    x, y = array.reshape(2).tolist()
    return x, y


@dataclass(frozen=True, eq=False)
class Version:
    """What can be undone. Each kind of session adds its own fields."""

    subjects: tuple[Subject, ...] = ()
    marks: Mapping[tuple[int, int], Mark] = field(default_factory=dict)
    """By frame and object: outlines that have not been tracked from yet."""
    colours: Mapping[int, str] = field(default_factory=dict)
    """By object, where the user has chosen one."""

    def subject(self, object: int) -> Subject:
        for subject in self.subjects:
            if subject.id == object:
                return subject
        known = ", ".join(str(subject.id) for subject in self.subjects[:12])
        remedy = f"choose from {known}" if known else "mark one first"
        raise TrackerError(f"there is no object {object}; {remedy}")

    def with_subject(self, subject: Subject) -> Self:
        subjects = {other.id: other for other in (*self.subjects, subject)}
        return replace(self, subjects=tuple(subjects[id] for id in sorted(subjects)))

    def without_object(self, object: int) -> Self:
        gone = self.subject(object)
        subjects = tuple(subject for subject in self.subjects if subject is not gone)
        marks = {key: mark for key, mark in self.marks.items() if key[1] != object}
        return replace(self, subjects=subjects, marks=marks)

    def with_mark(self, frame: int, object: int, mark: Mark) -> Self:
        return replace(self, marks={**self.marks, (frame, object): mark})

    def settled_marks(self) -> dict[tuple[int, int], Mark]:
        """The marks that have an outline. Where two overlap, the smaller keeps the pixels."""
        settled: dict[tuple[int, int], Mark] = {}
        for (frame, id), mark in sorted(self.marks.items(), key=lambda pair: pair[1].outline.area):
            for (other_frame, _), other in settled.items():
                if other_frame == frame and shared_area(mark.outline, other.outline):
                    mark = mark.redrawn(without(mark.outline, other.outline))
            if len(mark.outline):
                settled[frame, id] = mark
        return dict(sorted(settled.items()))
