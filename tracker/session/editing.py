"""Correcting a result from Python: each change can be undone, and none touches the file."""

import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from tracker.errors import TrackerError
from tracker.formats.starts import gather, named
from tracker.guide import settle_quality
from tracker.media.outputs import PathLike, check_outputs, claimed, writing
from tracker.media.source import Video
from tracker.render.tracks import Span
from tracker.results import FrameResults, Header, Options, ResultFile, Source, Subject, open_result
from tracker.segmentation import Start, is_exact, prompt_of
from tracker.segmentation.regions import rectangle
from tracker.session.history import History
from tracker.session.marks import Mark, clear_of
from tracker.session.regions import joined, without
from tracker.session.revising import Revision
from tracker.session.saving import Journal, free_name, save_version
from tracker.session.versions import ResultVersion
from tracker.shapes import Curves
from tracker.tracking import Tracker
from tracker.workflows import OnProgress
from tracker.workflows.report.reopening import Reopened
from tracker.workflows.track.retracking import Watch
from tracker.workflows.track.starts import start_of


def edit_result(
    result: PathLike | ResultFile,
    output: PathLike | None = None,
    *,
    video: PathLike | None = None,
    overwrite: bool = False,
    quality: str | None = None,
) -> "Editing":
    """Open a result to correct it. The file itself is never changed.

        with edit_result("clip.jsonl") as editing:
            editing.correct(40, 1, box=(210, 95, 150, 130))
            editing.save()

    It saves to `output`, or else to `NAME.edited.jsonl` or the next such name that is free.
    Changes are tracked with the result's own settings, except for a `quality` that is given.
    """
    source = Reopened(result, None, video)
    file, pictures = source.file, source.video()
    check_outputs([output or free_name(file.path)], inputs=source.inputs, overwrite=overwrite)
    version = ResultVersion.of(file, replace(Source.of(pictures), rate=file.header.source.rate))
    if quality is not None:
        version = replace(version, options=replace(file.header.options, quality=quality))
    target = None if output is None else Path(output)
    editing = Editing(version, pictures, file.path, target, overwrite and target is not None)
    editing.notes = source.notes
    return editing


def edit_video(video: Video, output: Path) -> "Editing":
    """Begin a result for a video, or go on with the one that `output` holds."""
    source = Source.of(video)
    blank = ResultVersion(source=source, options=Options(quality="balanced", scale=video.scale))
    editing = Editing(blank, video, output, output, overwrite=True)
    with ExitStack() as failing:
        failing.callback(editing.close)
        editing.claim()
        if output.exists():
            # Saving replaces `output`, so the frames are read under another name.
            copy = editing.scratch / output.name
            try:
                copy.hardlink_to(output)
            except OSError:  # it is on another disk
                with writing(copy):
                    shutil.copyfile(output, copy)
            try:
                editing.history = History(ResultVersion.of(open_result(copy), source))
            except TrackerError as error:
                raise TrackerError(str(error).replace(str(copy), str(output))) from error
            editing.saved, editing.kept = output, editing.history.now
        failing.pop_all()
    return editing


def _unwatched(*_: object) -> None:
    """Nobody follows the tracking."""


class Editing:
    """Index it by frame for the results as they stand.

    Calls that change frames give the first and last that changed. Their `watch(frame, result)`
    hears of each frame as it is tracked; if it raises, nothing changes.
    """

    def __init__(
        self, version: ResultVersion, video: Video, path: Path, output: Path | None, overwrite: bool
    ) -> None:
        self.video, self.path, self.output = video, path, output
        self.history = History(version)
        self.notes: list[str] = []
        self.saved: Path | None = None
        """Where the latest save went."""
        self.kept = version
        """The version that is on disk."""
        self._overwrite = overwrite
        self._journal: Journal | None = None
        self._held = ExitStack()
        self.scratch = Path(
            self._held.enter_context(tempfile.TemporaryDirectory(prefix="tracker-"))
        )

    @property
    def header(self) -> Header:
        """With the objects and keyframes as they stand."""
        return self.history.now.header

    @property
    def frames(self) -> np.ndarray:
        """The numbers of the frames that the result has."""
        return self.history.now.frames

    @property
    def unsaved(self) -> bool:
        return self.history.now is not self.kept

    @property
    def next_object(self) -> int:
        """The id that `add` gives next."""
        return max((s.id for v in self.history.versions for s in v.subjects), default=0) + 1

    def __getitem__(self, frame: int) -> FrameResults:
        return self.history.now[frame]

    def __iter__(self) -> Iterator[FrameResults]:
        return iter(self.history.now)

    def confidence(self, object: int | None = None) -> np.ndarray:
        """For each of `frames`, of one object or the least sure; NaN where there is none."""
        return self.history.now.confidence(object)

    def doubtful(self) -> list[tuple[int, int, int]]:
        """The first frame, last frame and object of each span that is worth a look, in order."""
        return self.history.now.doubtful()

    def correct(
        self,
        frame: int,
        object: int,
        start: Start | None = None,
        *,
        watch: Watch = _unwatched,
        **shape: Any,
    ) -> Span:
        """Mark an outline anew, by a `Start` or its keywords, and re-track the frames round it."""
        start = start or Start(**shape)
        return self._mark(frame, object, lambda _: self._outline(frame, object, start), watch)

    def add(
        self, frame: int, start: Start | None = None, *, watch: Watch = _unwatched, **shape: Any
    ) -> Span:
        """Track a new object both ways from `frame`. Its id is `next_object`."""
        start, id = start or Start(**shape), self.next_object
        (subject,) = named([Subject(id, start.name, start.label)], (), ())
        return self._mark(frame, id, lambda _: self._outline(frame, id, start), watch, subject)

    def add_to(self, frame: int, object: int, *, watch: Watch = _unwatched, **shape: Any) -> Span:
        """Add to an outline what is at a `point` or in a `box`, or just an `outline` or `mask`."""
        if set(shape) == {"point"}:
            return self._click(frame, object, shape["point"], True, watch)
        part = self._outline(frame, object, Start(**shape, exact="outline" in shape))
        return self._mark(frame, object, lambda outline: joined(outline, part), watch)

    def subtract(self, frame: int, object: int, *, watch: Watch = _unwatched, **shape: Any) -> Span:
        """Take a region from an outline: a `box`, an `outline` or a `mask`, just as it is given."""
        if "box" in shape and (box := prompt_of(Start(**shape), self.video.size).box):
            shape = {"outline": rectangle(box)}
        part = self._outline(frame, object, Start(**shape, exact="outline" in shape))
        return self._mark(frame, object, lambda outline: without(outline, part), watch)

    def exclude(
        self, frame: int, object: int, point: ArrayLike, *, watch: Watch = _unwatched
    ) -> Span:
        """Take from an outline whatever is at a point, or at several, that is not the object."""
        return self._click(frame, object, point, False, watch)

    def retrack(
        self,
        first: int | None = None,
        last: int | None = None,
        object: int | None = None,
        *,
        direction: str = "both",
        watch: Watch = _unwatched,
        progress: OnProgress | None = None,
    ) -> Span:
        """Track a span again, for one object or for all. It may reach beyond the result.

        `both` tracks from the keyframes in it and the outlines beside it. `forward` and `backward`
        set out from the outline in the frame at that end.
        """
        revision = self._revision(self.history.now, watch, progress)
        revision.track(first and int(first), last and int(last), direction, object)
        return self._accept(revision)

    def mark_absent(self, frame: int, object: int, last: int | None = None) -> Span:
        """Say that an object is not there, from `frame` to `last`.

        By default that is up to its next keyframe or, if it is lost in `frame`, until it is found.
        """
        revision = Revision(self.history.now, self.video, self.scratch)
        revision.mark_absent(int(frame), int(object), last)
        return self._accept(revision)

    def approve(
        self, first: int, last: int | None = None, object: int | None = None, approved: bool = True
    ) -> None:
        """Vouch for a frame or a span, of one object or of all: no tracking changes it then."""
        last = first if last is None else last
        self.history.push(self.history.now.approving(first, last, object, approved))

    def rename(self, object: int, name: str) -> None:
        self._describe(object, name=name)

    def relabel(self, object: int, label: str) -> None:
        """Give an object another class."""
        self._describe(object, label=label)

    def remove(self, object: int) -> None:
        """Drop an object from every frame."""
        self.history.push(self.history.now.without_object(object))

    def undo(self) -> None:
        """Take back the latest change, if there is one."""
        self.history.undo()

    def redo(self) -> None:
        """Make the change that was last undone again, if there is one."""
        self.history.redo()

    def save(self, path: PathLike | None = None) -> Path:
        """Write the whole result, and only then put it in place. A `path` must be a new file."""
        if path is not None:
            check_outputs([path])
        target, version = Path(path or self.output or free_name(self.path)), self.history.now
        if self._journal and self._journal.path == target:
            self._journal.keep(version)
            self._journal.compact()
        else:
            with self._claimed(target):
                save_version(version, target)
        self.output, self.saved, self.kept = target, target, version
        return target

    def claim(self) -> Journal:
        """Keep every other program from writing the output, until this is closed."""
        if self._journal is None:
            path = self.output or free_name(self.path)
            self._held.enter_context(self._claimed(path))
            self.output, self._journal = path, Journal(path)
            self._held.callback(self._journal.compact)
        return self._journal

    def autosave(self) -> None:
        """Save what has changed, quickly enough to be called after every change."""
        if self.unsaved:
            version, journal = self.history.now, self.claim()
            journal.keep(version)
            self.saved, self.kept = journal.path, version

    def close(self) -> None:
        """It does not save."""
        self.video.close()
        self._held.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _claimed(self, path: Path) -> AbstractContextManager[None]:
        """Another program may have written there since this was opened."""
        ours = path == self.saved or (self._overwrite and path == self.output)
        return claimed([path], overwrite=ours)

    def _describe(self, object: int, **words: Any) -> None:
        (subject,) = named([replace(self.history.now.subject(object), **words)], (), ())
        self.history.push(self.history.now.with_subject(subject))

    def _options(self) -> Options:
        """The result's, at a quality that this machine has."""
        options = self.header.options
        return replace(options, quality=settle_quality(options.quality))

    def _revision(
        self, version: ResultVersion, watch: Watch, progress: OnProgress | None = None
    ) -> Revision:
        version = replace(version, options=self._options())
        return Revision(version, self.video, self.scratch, watch, progress)

    def _accept(self, revision: Revision) -> Span:
        span = revision.span
        self.history.push(revision.version)
        return span

    def _others(self, frame: int, object: int) -> list[Curves]:
        return [result.curves for result in self[frame] if result.object != object]

    def _outline(self, frame: int, object: int, start: Start) -> Curves:
        """A rough start is kept as the outline that it snaps to."""
        others = self._others(frame, object)
        _, keyframes = gather([replace(start, object=None)], self.video.size, int(frame))
        own = [k for k in keyframes if len(keyframes) == 1 or k.object == object]
        if not own:
            raise TrackerError(f"the mask has no object {object}; mark it there")
        start = start_of(own[0], Subject(object))
        if own[0].outline is not None and is_exact(start):
            return own[0].outline
        picture = self.video.frame(frame).picture
        outline = Tracker(picture, start, settings=self._options()).result.curves
        if not len(outline):
            raise TrackerError(f"the template is not in frame {frame}; mark the object instead")
        return clear_of(outline, others)

    def _click(self, frame: int, object: int, point: ArrayLike, on: bool, watch: Watch) -> Span:
        clicks, others = (
            prompt_of(Start(point=point), self.video.size).point,
            self._others(frame, object),
        )

        def change(outline: Curves) -> Curves:
            picture, quality = self.video.frame(frame).picture, self._options().quality
            sides = (clicks, ()) if on else ((), clicks)
            return Mark(outline).clicked(picture, quality, others, *sides).outline

        return self._mark(frame, object, change, watch)

    def _mark(
        self,
        frame: int,
        object: int,
        change: Callable[[Curves], Curves],
        watch: Watch,
        new: Subject | None = None,
    ) -> Span:
        version = self.history.now.with_subject(new) if new else self.history.now
        frame, object = version[frame].frame, version.subject(object).id
        version.check_unapproved(frame, object)
        mark = Mark.of(version[frame].find(object))
        mark = mark.redrawn(change(mark.outline))
        if not len(mark.outline):
            raise TrackerError(f"nothing would be left of object {object}; mark it absent instead")
        revision = self._revision(version, watch)
        revision.correct(mark.keyframe(frame, object))
        return self._accept(revision)
