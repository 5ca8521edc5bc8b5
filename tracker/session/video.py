"""Working on a video: tracking in the background, reviewing, measuring and finishing."""

import tempfile
import time
from contextlib import closing
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from tracker.media.source import Frame
from tracker.render.style import Style
from tracker.render.tweening import every_frame
from tracker.session import drawings, views
from tracker.session.base import Json, Task, command, picture_query, query
from tracker.session.editing import Editing
from tracker.session.finishing import Order, Previewer
from tracker.session.folder import Folder
from tracker.session.footage import Footage
from tracker.session.marking import MarkingSession
from tracker.session.marks import Mark, as_point
from tracker.session.products import products
from tracker.session.revising import Revision
from tracker.session.versions import ResultVersion
from tracker.tracking import Result, warm_up
from tracker.workflows.track.retracking import Watch

_GLIMPSE = 0.25  # seconds between the frames that are shown while tracking
_MOST_BINS = 10_000


class VideoSession(MarkingSession[ResultVersion]):
    """Every change is saved before its command returns."""

    kind = "video"

    def __init__(
        self,
        editing: Editing,
        folder: Folder,
        quality: str | None,
        style: Style | None = None,
        owned: bool = False,
    ) -> None:
        """If it is `owned`, `editing` is closed with the session."""
        options = editing.header.options
        if quality is None and options.quality != "balanced" and not options.fallback:
            quality = options.quality  # the default, unlike a choice, may fall back to `fast`
        super().__init__(editing.history, quality, style)
        self.editing, self.folder, self.title = editing, folder, editing.video.path.name
        self.newer = ""
        """A file with later edits of the result that was opened."""
        self.footage = Footage(editing.video)
        self._previewer = Previewer(self.footage.reopened)
        if owned:
            self.held.enter_context(editing)
        self.held.callback(self.footage.close)
        self.held.callback(self._previewer.close)
        for note in editing.notes:
            self.say(note)

    def frame(self, index: int) -> Frame:
        return self.footage.frame(index)

    def results(self, frame: int) -> list[Result]:
        """Frames that the run stepped over are filled in, as they are in a rendering."""
        version = self.history.now
        row, step = int(version.frames.searchsorted(frame)), version.options.step
        if step == 1 or not 0 < row < len(version.frames):
            return version.get(frame) or []
        before, after = version.frames[row - 1 : row + 1].tolist()
        around = iter([version[before], version[after]])
        return list(next(every_frame(around, range(frame, frame + 1), step or after - before)))

    @picture_query
    def preview(
        self, frame: int, name: str, values: dict, objects: list[int] | None, span: list[int] | None
    ) -> np.ndarray:
        """A frame as `make` would write it."""
        order = self._order(name, values, objects, span)
        return self._previewer.picture(self.history.now, order, frame)

    def view(self) -> Json:
        view, version, footage = super().view(), self.history.now, self.footage
        saved = None if self.editing.unsaved and not self.task else self.editing.saved
        shown = [*version.frames[:1].tolist(), *(frame for frame, _ in version.marks), 0]
        return view | {
            "size": footage.size,
            "rate": footage.rate,
            "timed": footage.real_time,
            "range": (0, footage.last),
            "start": shown[0],
            "tracked": bool(len(version.frames)),
            "saved": saved.name if saved else "",
            "newer": self.newer,
            "drawings": [asdict(drawing) for drawing in version.drawings],
        }

    def changed(self) -> None:
        super().changed()
        self.editing.autosave()

    def with_mark(
        self, version: ResultVersion, frame: int, object: int, mark: Mark
    ) -> ResultVersion:
        version.check_unapproved(frame, object)
        return version.with_mark(frame, object, mark)

    @query
    def timeline(self, first: int, last: int, bins: int) -> Json:
        return views.timeline_view(self.history.now, first, last, min(bins, _MOST_BINS))

    @query
    def doubt(self, frame: int, backwards: bool = False) -> Json | None:
        """Where the next doubtful span begins, going round at the end."""
        spans = self.history.now.doubtful()[:: -1 if backwards else 1]
        ahead = [span for span in spans if span[0] != frame and (span[0] < frame) == backwards]
        return next(({"frame": first, "object": id} for first, _, id in ahead + spans), None)

    @command
    def track(
        self,
        first: int | None = None,
        last: int | None = None,
        direction: str = "both",
        object: int | None = None,
    ) -> None:
        """Track from the marks, or track a span again. A stop keeps the frames that are done."""
        self.start("Tracking", lambda task: self._track(task, first, last, direction, object))

    @command
    def approve(self, first: int, last: int, object: int | None, approved: bool = True) -> None:
        self.check_idle()
        self.editing.approve(first, last, object, approved)

    @command
    def absent(self, frame: int, object: int, last: int | None = None) -> None:
        self.check_idle()
        first, last = self.editing.mark_absent(frame, object, last)
        frames = f"frame {first}" if first == last else f"frames {first} to {last}"
        self.say(f"{self.history.now.subject(object).title} is now absent in {frames}")

    @command
    def draw(self, kind: str, points: np.ndarray, frame: int, size: str = "") -> None:
        """A zone or a line, or a scale or a ground plane of a true `size`."""
        before = self.history.now.drawings
        name = drawings.free_name(before, kind) if kind in drawings.NAMED else ""
        corners = [as_point(point) for point in points.round(1)]
        self._draw(
            drawings.with_drawing(before, drawings.Drawing(kind, corners, frame, name, size))
        )

    @command
    def change_drawing(self, index: int, name: str | None = None, size: str | None = None) -> None:
        words: Json = {k: v.strip() for k, v in (("name", name), ("size", size)) if v is not None}
        every = enumerate(self.history.now.drawings)
        self._draw(tuple(replace(one, **words) if i == index else one for i, one in every))

    @command
    def erase_drawing(self, index: int) -> None:
        self._draw(tuple(one for i, one in enumerate(self.history.now.drawings) if i != index))

    @query
    def products(self) -> list[Json]:
        return [product.view() for product in products().values()]

    @query
    def command_line(
        self, name: str, values: dict, objects: list[int] | None, span: list[int] | None
    ) -> str:
        result = self.editing.saved or self.editing.path
        return self._order(name, values, objects, span).command_line(result)

    @command
    def make(
        self,
        name: str,
        values: dict,
        objects: list[int] | None = None,
        span: list[int] | None = None,
    ) -> int:
        """Make a product, and give the id that its download will have."""
        order = self._order(name, values, objects, span)

        def work(task: Task) -> Path:
            # An object that is marked and not tracked would otherwise be left out, or left in view.
            if self.history.now.settled_marks():
                task.title = "Tracking"
                self._track(task, None, None, "both", None)
            task.title, task.glimpse = f"Making {order.name}", (None, [])
            task.report(0, None)
            into = Path(tempfile.mkdtemp(dir=self.editing.scratch))
            path, notes = order.make(self.history.now, into, task.report)
            if notes:
                self.say(" ".join(notes))
            return path

        return self.start(f"Making {order.name}", work)

    def shows(self, path: Path) -> bool:
        own = self.editing.output == self.editing.path  # and not changes to some other result
        return path == self.editing.output or (own and path == self.footage.path)

    def _order(
        self, name: str, values: Json, objects: list[int] | None, span: list[int] | None
    ) -> Order:
        return Order.of(self.history.now, self.folder, self.colour, name, values, objects, span)

    def _draw(self, every: tuple[drawings.Drawing, ...]) -> None:
        drawings.check_drawings(every, self.footage.size)
        self.history.push(replace(self.history.now, drawings=every))

    def _track(
        self, task: Task, first: int | None, last: int | None, direction: str, object: int | None
    ) -> None:
        before, quality = self.history.now, self.settled_quality()
        fallback = quality == "fast" and self._asked is None
        with self.waiting("Getting the tracker ready. The first run compiles it, once."):
            warm_up()
        version = replace(
            before, options=replace(before.options, quality=quality, fallback=fallback)
        )
        with closing(self.footage.reopened()) as video:
            revision = Revision(
                version, video, self.editing.scratch, self._watcher(task), task.report
            )
            try:
                revision.track(first, last, direction, object)
            finally:
                if revision.version is not version:
                    with self.lock:
                        self.history.push(_merged(before, revision.version, self.history.now))
                        self.changed()

    def _watcher(self, task: Task) -> Watch:
        """Shows a frame now and then, once all of its objects have come."""
        current: Frame | None = None
        results: dict[int, Result] = {}
        due = 0.0

        def watch(frame: Frame, result: Result) -> None:
            nonlocal current, due
            task.check()
            if current and frame.index != current.index:
                if time.monotonic() > due:
                    due = time.monotonic() + _GLIMPSE
                    shown = {old.object: old for old in self.results(current.index)} | results
                    self.footage.offer(current)
                    task.glimpse = current.index, [views.result_view(r) for r in shown.values()]
                results.clear()
            current, results[result.object] = frame, result

        return watch


def _merged(before: ResultVersion, tracked: ResultVersion, now: ResultVersion) -> ResultVersion:
    """What tracking made of `before`, with the names, marks and drawings made in the meantime."""
    lives = {subject.id: subject for subject in tracked.subjects}
    subjects = (replace(lives.get(s.id, s), name=s.name, label=s.label) for s in now.subjects)
    newer = {key: mark for key, mark in now.marks.items() if mark is not before.marks.get(key)}
    return replace(
        tracked,
        subjects=tuple(subjects),
        marks={**tracked.marks, **newer},
        colours=now.colours,
        drawings=now.drawings,
    )
