"""The commands for objects and their outlines, which videos, live runs and pictures share."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Generic, TypeVar

import numpy as np

from tracker import segmentation
from tracker.errors import TrackerError
from tracker.formats.starts import MAX_OBJECTS, named
from tracker.guide import QUALITIES, settle_quality
from tracker.media.source import Frame
from tracker.render.style import Style
from tracker.results import Subject
from tracker.segmentation.regions import rectangle
from tracker.session import controls, regions, views
from tracker.session.base import Json, Session, command, picture_query, query
from tracker.session.history import History
from tracker.session.marks import Mark, Version, as_point, holds, proposals
from tracker.shapes import Curves, Size, Spline
from tracker.tracking import Result, Start, warm_up

V = TypeVar("V", bound=Version)

_MOST_FRAMES = 64  # whose outlines are given at once
_MOST_RADIUS = 2000
_NO_CHANGE = 1.0  # square pixels


class MarkingSession(Session, ABC, Generic[V]):
    """A gesture acts on one object's outline in one frame, and gives that object's id.

    With no object, it makes one.
    """

    def __init__(self, history: History[V], quality: str | None, style: Style | None) -> None:
        super().__init__()
        self.history, self.style = history, style or Style()
        self._asked = quality
        """None is `balanced` where the guide can be had."""
        self._settled: str | None = None
        self._edition, self._seen = 0, history.now
        self._preparing = False

    @abstractmethod
    def frame(self, index: int) -> Frame: ...

    @abstractmethod
    def results(self, frame: int) -> Sequence[Result]:
        """What has been tracked there."""

    def marks(self) -> Mapping[tuple[int, int], Mark]:
        """Those that are on show, and that gestures act on."""
        return self.history.now.marks

    def view(self) -> Json:
        # In this order, a page may see a new edition late, but never before its outlines.
        view, edition, version = super().view(), self._edition, self.history.now
        return view | {
            "edition": edition,
            "objects": [self._subject_view(version, subject) for subject in version.subjects],
            "undo": self.history.can_undo,
            "redo": self.history.can_redo,
            "quality": self._settled or self._asked or "balanced",
            "style": {"parts": self.style.parts, "width": self.style.line_width},
        }

    def changed(self) -> None:
        if self.history.now is not self._seen:
            self._edition, self._seen = self._edition + 1, self.history.now

    def colour(self, object: int) -> str:
        chosen = self.history.now.colours.get(object)
        return chosen or "#{:02x}{:02x}{:02x}".format(*self.style.colour(object))

    def settled_quality(self) -> str:
        """It downloads the guide if need be, or falls back with a notice."""
        if self._settled is None:
            with self.waiting("Fetching the guide, a network of 156 MB. This happens once."):
                asked, settled = self._asked, settle_quality(self._asked, self.say)
            self._settled = settled if asked == self._asked else None
            return settled
        return self._settled

    @picture_query
    def shown(self, index: int) -> Frame:
        return self.frame(index)

    @query
    def outlines(self, first: int, last: int) -> dict[int, list[Json]]:
        """By frame. A mark takes the place of what was tracked."""
        marks, found = self.marks(), {}
        for frame in range(first, min(last + 1, first + _MOST_FRAMES)):
            shown = {result.object: views.result_view(result) for result in self.results(frame)}
            shown |= {id: views.mark_view(id, m) for (at, id), m in marks.items() if at == frame}
            found[frame] = list(shown.values())
        return found

    @query
    def prepare(self, frame: int) -> None:
        """Do the slow part of a first click on this frame, unless another is being prepared."""
        if self._preparing:
            return
        self._preparing = True
        try:
            segmentation.prepare(self.frame(frame).picture, self.settled_quality())
            warm_up()
        finally:
            self._preparing = False

    @query
    def handles(self, frame: int, object: int) -> list[Json]:
        """The outline's control points."""
        spline = self._mark(frame, object).spline
        points = spline.controls.points.round(2).tolist()
        return [{"id": id, "at": at} for id, at in zip(spline.ids.tolist(), points, strict=True)]

    @query
    def dragged(self, frame: int, object: int, id: int, point: np.ndarray, reach: float) -> list:
        """The outline that `move_point` would give."""
        mark = self._mark(frame, object)
        spline = controls.moved_point(mark.spline, id, point[0], reach)
        return views.rings_view(mark.bent(spline, self._size(frame)).outline)

    @command
    def click(
        self,
        frame: int,
        object: int | None,
        point: np.ndarray,
        adding: bool = True,
        taking: bool = False,
    ) -> int:
        """Add to the outline whatever is at a point, or take it away.

        A click on another object only gives that one's id, unless it is `taking` the part from it,
        or this object has no outline yet. So does a click on this object where it was tracked.
        """
        picture, clicks = self.frame(frame).picture, [as_point(point[0])]
        outlines = self._outlines(frame)
        if adding and object is not None and len(outlines.get(object, regions.NOTHING)):
            under = [id for id, outline in outlines.items() if holds(outline, clicks[0])]
            if object in under and (frame, object) not in self.marks():
                return object
            if under and object not in under and not taking:
                return under[0]

        def change(mark: Mark) -> Mark:
            others, sides = self._others(frame, object), (clicks, ()) if adding else ((), clicks)
            with self._outlining() as quality:
                new = mark.clicked(picture, quality, others, *sides)
            if abs(new.outline.area - mark.outline.area) < _NO_CHANGE:
                self.say("That click changed nothing. Loop and Brush do just what you draw.")
            return new

        return self._change(frame, object, change)

    @command
    def box(self, frame: int, object: int | None, corners: np.ndarray, adding: bool = True) -> int:
        """Add the thing that is in a box, or take the whole box away."""
        inside = corners.clip(0, self._size(frame))
        (left, top), (right, bottom) = inside.min(axis=0).tolist(), inside.max(axis=0).tolist()
        box = left, top, right - left, bottom - top
        if not adding:
            return self._paint(frame, object, rectangle(box), adding)
        if left == right or top == bottom:
            raise TrackerError("that box is beside the picture; drag one round the object")

        def change(mark: Mark) -> Mark:
            start, others = Start(box=box), self._others(frame, object)
            with self._outlining() as quality:
                found = proposals(self.frame(frame).picture, start, quality, others)
            choices = tuple(regions.joined(mark.outline, part) for part in found)
            return replace(mark.redrawn(choices[0]), alternatives=choices)

        return self._change(frame, object, change)

    @command
    def choose(self, frame: int, object: int, index: int) -> int:
        """Take another of the outlines that the last click or box may have meant."""

        def change(mark: Mark) -> Mark:
            if not 0 <= index < len(mark.alternatives):
                raise TrackerError("that alternative is gone, as the outline has changed")
            return replace(mark, outline=mark.alternatives[index])

        return self._change(frame, object, change)

    @command
    def loop(self, frame: int, object: int | None, points: np.ndarray, adding: bool = True) -> int:
        return self._paint(frame, object, regions.looped(points, self._size(frame)), adding)

    @command
    def brush(
        self, frame: int, object: int | None, points: np.ndarray, radius: float, adding: bool = True
    ) -> int:
        stroke = regions.brushed(points, min(abs(radius), _MOST_RADIUS), self._size(frame))
        return self._paint(frame, object, stroke, adding)

    @command
    def tidy(self, frame: int, object: int | None, point: np.ndarray) -> int:
        """Delete the piece, or fill the hole, that is at a point."""
        return self._change(frame, object, lambda m: m.redrawn(regions.tidied(m.outline, point[0])))

    @command
    def clear(self, frame: int, object: int) -> int:
        """Begin the outline again. What was tracked stands, unless a new one is marked."""
        return self._change(frame, object, lambda mark: mark.redrawn(regions.NOTHING))

    @command
    def move_point(self, frame: int, object: int, id: int, point: np.ndarray, reach: float) -> int:
        return self._bend(frame, object, lambda s: controls.moved_point(s, id, point[0], reach))

    @command
    def add_point(self, frame: int, object: int | None, point: np.ndarray) -> int:
        return self._bend(frame, object, lambda spline: controls.with_point(spline, point[0]))

    @command
    def delete_point(self, frame: int, object: int, id: int) -> int:
        return self._bend(frame, object, lambda spline: controls.without_point(spline, id))

    @command
    def add_object(self) -> int:
        subject = self._new_subject()
        self.history.push(self.history.now.with_subject(subject))
        return subject.id

    @command
    def describe(
        self, object: int, name: str | None = None, label: str | None = None, colour: str = ""
    ) -> None:
        version = self.history.now
        subject = version.subject(object)
        name, label = (
            subject.name if name is None else name,
            subject.label if label is None else label,
        )
        (subject,) = named([replace(subject, name=name, label=label)], (), ())
        if colour and not re.fullmatch("#[0-9a-f]{6}", colour):
            raise TrackerError(f"{colour!r} is not a colour; give #rrggbb")
        colours = {**version.colours, object: colour} if colour else version.colours
        self.history.push(replace(version.with_subject(subject), colours=colours))

    @command
    def delete_object(self, object: int) -> None:
        self.check_idle()
        self.history.push(self.history.now.without_object(object))

    @command
    def quality(self, quality: str) -> None:
        if quality not in QUALITIES:
            raise TrackerError(f"there is no quality {quality!r}; give {', '.join(QUALITIES)}")
        self._asked, self._settled = quality, None

    @command
    def undo(self) -> None:
        self.check_idle()
        self.history.undo()

    @command
    def redo(self) -> None:
        self.check_idle()
        self.history.redo()

    def with_mark(self, version: V, frame: int, object: int, mark: Mark) -> V:
        """A kind of session may refuse the mark, or change more."""
        return version.with_mark(frame, object, mark)

    @contextmanager
    def _outlining(self) -> Iterator[str]:
        quality = self.settled_quality()
        with self.waiting("Looking at this frame. Further clicks on it will be quick."):
            yield quality

    def _size(self, frame: int) -> Size:
        height, width = self.frame(frame).picture.shape[:2]
        return width, height

    def _new_subject(self) -> Subject:
        if len(self.history.now.subjects) >= MAX_OBJECTS:
            raise TrackerError(f"there are {MAX_OBJECTS} objects already; delete one first")
        ids = (subject.id for version in self.history.versions for subject in version.subjects)
        return Subject(max(ids, default=0) + 1)

    def _mark(self, frame: int, object: int) -> Mark:
        tracked = next((result for result in self.results(frame) if result.object == object), None)
        return self.marks().get((frame, object)) or Mark.of(tracked)

    def _outlines(self, frame: int) -> dict[int, Curves]:
        marked = {id: m.outline for (at, id), m in self.marks().items() if at == frame}
        return {result.object: result.curves for result in self.results(frame)} | marked

    def _others(self, frame: int, object: int | None) -> list[Curves]:
        return [outline for id, outline in self._outlines(frame).items() if id != object]

    def _paint(self, frame: int, object: int | None, part: Curves, adding: bool) -> int:
        def change(mark: Mark) -> Mark:
            if not len(part):
                raise TrackerError("that covers nothing in the picture; draw on the object")
            if adding:
                return mark.redrawn(regions.joined(mark.outline, part))
            if not len(mark.outline):
                raise TrackerError("there is no outline to take from yet; click the object first")
            return mark.redrawn(regions.without(mark.outline, part))

        return self._change(frame, object, change)

    def _bend(self, frame: int, object: int | None, bend: Callable[[Spline], Spline]) -> int:
        return self._change(frame, object, lambda m: m.bent(bend(m.spline), self._size(frame)))

    def _change(self, frame: int, object: int | None, change: Callable[[Mark], Mark]) -> int:
        version = self.history.now
        subject = self._new_subject() if object is None else version.subject(object)
        mark = change(self._mark(frame, subject.id))
        self.history.push(self.with_mark(version.with_subject(subject), frame, subject.id, mark))
        return subject.id

    def _subject_view(self, version: V, subject: Subject) -> Json:
        marks = version.marks.items()
        return {
            "id": subject.id,
            "name": subject.name,
            "label": subject.label,
            "title": subject.title,
            "colour": self.colour(subject.id),
            "marks": [frame for (frame, id), m in marks if id == subject.id and len(m.outline)],
            "approved": subject.approved,
        }
