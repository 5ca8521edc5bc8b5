"""A live run that a user watches, freezes to mark, and records."""

import threading
import time
from collections import deque
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self, TypeVar

import numpy as np

from tracker.errors import TrackerError
from tracker.media.backlog import Backlog
from tracker.media.devices import PushedFrames
from tracker.media.outputs import replacing
from tracker.media.pictures import save_picture
from tracker.media.source import Frame
from tracker.render.effects import Effect
from tracker.render.overlay import Overlay
from tracker.results import Subject
from tracker.session.base import Json, command, reason
from tracker.session.folder import Folder
from tracker.session.history import History
from tracker.session.marking import MarkingSession
from tracker.session.marks import Mark, Version
from tracker.shapes import Curves
from tracker.tracking import Panels, Result, Start
from tracker.workflows.track.live import Live

T = TypeVar("T")

_POLL = 0.02  # seconds to wait for a frame, before commands get their turn
_RECENT = 16  # frames, of which a page that lags may still show any
_GREEN = "#00b140"  # the usual key colour, for a cut-out in a recording that has no transparency


@dataclass(frozen=True, slots=True, eq=False)
class Shown:
    """A frame that has been tracked."""

    frame: Frame
    results: list[Result]
    arrived: float
    """By `time.monotonic`."""
    painted: np.ndarray | None = None
    """With the effect, if there is one."""


@dataclass(frozen=True, slots=True, eq=False)
class _Seed:
    """Where an object was last pointed out, so that undoing can follow it again."""

    outline: Curves
    since: list[Frame]


@dataclass(frozen=True, eq=False)
class LiveVersion(Version):
    seeds: Mapping[int, _Seed] = field(default_factory=dict)
    """For each object that is followed."""

    def without_object(self, object: int) -> Self:
        seeds = {id: seed for id, seed in self.seeds.items() if id != object}
        return replace(super().without_object(object), seeds=seeds)


class LiveSession(MarkingSession[LiveVersion]):
    """Only the display freezes for marking: objects are still tracked, and outputs written."""

    kind = "live"

    def __init__(
        self,
        live: Live,
        folder: Folder,
        quality: str | None,
        camera: PushedFrames | None = None,
        mirror: bool = False,
    ) -> None:
        results = live.results
        subjects = tuple(Subject(r.object, r.name, r.label) for r in results)
        seeds = {result.object: _Seed(result.curves, [live.frame]) for result in results}
        super().__init__(History(LiveVersion(subjects, seeds=seeds)), quality, live.outputs.style)
        self.live, self.camera, self.title = live, camera, live.feed.name
        self._folder, self._mirror, self._following = folder, mirror, seeds
        self._recent = deque([Shown(live.frame, list(results), live.arrived)], maxlen=_RECENT)
        self._frozen: Shown | None = None
        self._backlog: Backlog[Frame] | None = None
        self._recording: Path | None = None
        self._watched = self._ended = False
        self.failure: Exception | None = None
        """What ended the run, if it did not end by itself."""
        self._arrival = threading.Condition()
        # A run is not safe for threads, so its frames and its commands take turns on one.
        self._runner = ThreadPoolExecutor(1, "live")
        self._runner.submit(self._step)

    def frame(self, index: int) -> Frame:
        if self._frozen is None or self._frozen.frame.index != index:
            raise TrackerError("the picture has moved on; freeze it, and mark again")
        return self._frozen.frame

    def results(self, frame: int) -> list[Result]:
        frozen, followed = self._frozen, self.history.now.seeds
        shown = frozen.results if frozen and frozen.frame.index == frame else []
        return [result for result in shown if result.object in followed]

    def next_shown(self, after: int, picture: np.ndarray | None, timeout: float) -> Shown | None:
        """The newest frame after this one, or else the frame that a browser's `picture` becomes."""
        self._watched = True
        if self.camera and picture is not None:
            after = self._recent[-1].frame.index
            self.camera.push(picture)
        with self._arrival:
            came = self._arrival.wait_for(lambda: self._recent[-1].frame.index > after, timeout)
            return self._recent[-1] if came else None

    def panels(self, object: int) -> Panels | None:
        """The potential round an object, or else round the first."""
        chosen = object if object in self._following else None
        return self._run(lambda: self.live.panels(chosen))

    def view(self) -> Json:
        live, frozen, view = self.live, self._frozen, super().view()
        if live.feed.reconnecting:
            view["status"] = f"{self.title} has dropped. Reconnecting…"
        return view | {
            "size": live.feed.size,
            "frozen": frozen and frozen.frame.index,
            "camera": self.camera is not None,
            "mirror": self._mirror,
            "recording": self._recording is not None,
            "potential": live.show_potential,
            "effect": live.effect.name if live.effect else "",
            "ended": self._ended,
        }

    def changed(self) -> None:
        super().changed()
        if not self._ended:
            self._run(self._follow_version)

    @command
    def freeze(self, frame: int) -> None:
        """Hold the frame that the user sees, or the newest if that has gone."""

        def hold() -> None:
            recent = list(self._recent)
            since = [shown for shown in recent if shown.frame.index >= frame]
            since = since if since and since[0].frame.index == frame else recent[-1:]
            self._frozen, self._backlog = since[0], Backlog(since[0].frame)
            for shown in since[1:]:
                self._backlog.add(shown.frame)

        if self._frozen is None:
            self._run(hold)

    @command
    def follow(self) -> None:
        """Follow what has been marked, from the frozen frame up to the present."""
        version, frozen, backlog = self.history.now, self._frozen, self._backlog
        if frozen and backlog and (marks := version.settled_marks()):
            since = self._run(lambda: list(backlog.frames))
            marked = {id: m for (at, id), m in marks.items() if at == frozen.frame.index}
            self._remember([result for result in frozen.results if result.object in marked], frozen)
            seeds = {id: _Seed(mark.outline, since) for id, mark in marked.items()}
            self.history.push(replace(version, seeds={**version.seeds, **seeds}, marks={}))
        self.thaw()

    @command
    def thaw(self) -> None:
        self._frozen = self._backlog = None
        self.history.amend(replace(self.history.now, marks={}))
        if self._ended:
            self.finished.set()

    @command
    def delete_object(self, object: int) -> None:
        shown = self._recent[-1]
        self._remember([result for result in shown.results if result.object == object], shown)
        super().delete_object(object)

    @command
    def undo(self) -> None:
        super().undo()
        self._drop_stale_marks()

    @command
    def redo(self) -> None:
        super().redo()
        self._drop_stale_marks()

    @command
    def effect(self, name: str) -> None:
        effect = Effect(name, background=_GREEN if name == "cutout" else None) if name else None
        self._run(lambda: setattr(self.live, "effect", effect))

    @command
    def potential(self, on: bool) -> None:
        self.live.show_potential = on

    @command
    def record(self, on: bool) -> None:
        transparent = self.live.effect and self.live.effect.transparent
        path = self._dated("recording", ".mov" if transparent else ".mp4") if on else None
        done, self._recording = self._recording, None
        self._run(lambda: self.live.record(path))
        self._recording = path
        if done:
            self._made(done)

    @command
    def snapshot(self) -> None:
        shown, path = self._frozen or self._recent[-1], self._dated("snapshot", ".png")
        picture = shown.painted
        if picture is None and self.live.effect and self.live.effect.hides:
            raise TrackerError("this picture is from before the effect; let it play, and try again")
        with replacing(path) as draft:
            drawn = Overlay(self.style).draw(shown.frame.picture, shown.results)
            save_picture(drawn if picture is None else picture, draft)
        self.live.written.append(path)
        self._made(path)

    @command
    def save_template(self, object: int) -> None:
        shown, path = self._frozen or self._recent[-1], self._dated("template", ".npz")
        result = next((result for result in shown.results if result.object == object), None)
        if result is None:
            raise TrackerError("that object is not being followed yet; mark it, and follow it")
        self.live.save_template(path, result, shown.frame)
        self._made(path)

    def with_mark(self, version: LiveVersion, frame: int, object: int, mark: Mark) -> LiveVersion:
        self.frame(frame)
        return version.with_mark(frame, object, mark)

    def close(self) -> None:
        super().close()
        self._ended = True
        if self.camera:
            self.camera.end()
        try:
            self._run(self.live.close)
        finally:
            self._runner.shutdown()

    def _run(self, work: Callable[[], T]) -> T:
        return self._runner.submit(work).result()

    def _step(self) -> None:
        live = self.live
        if self._ended:
            return
        try:
            # A file waits until someone is there to see it, and while it is being marked.
            results = live.step(_POLL, pause=self._frozen is not None or not self._watched)
            if results is not None:
                painted = live.picture() if live.effect else None
                if backlog := self._backlog:
                    backlog.add(live.frame)
                with self._arrival:
                    self._recent.append(Shown(live.frame, list(results), live.arrived, painted))
                    self._arrival.notify_all()
            if not live.ended:
                self._runner.submit(self._step)
                return
            self.say(f"{self.title} has ended")
        except Exception as error:
            self.failure = error
            self.say(reason(error), error=True)
        self._ended = True
        if self._frozen is None:
            self.finished.set()

    def _follow_version(self) -> None:
        """Make the run's objects those of the version, whether that was changed or undone."""
        version, live = self.history.now, self.live
        for id in {result.object for result in live.results} - version.seeds.keys():
            live.remove(id)
        before, self._following = self._following, dict(version.seeds)
        for id, seed in version.seeds.items():
            subject, result = version.subject(id), live.results.find(id)
            if seed is not before.get(id) and len(seed.outline):
                start = Start(outline=seed.outline, exact=True, object=id)
                result = (
                    live.correct(id, start, seed.since) if result else live.add(start, seed.since)
                )
            if result and (result.name, result.label) != (subject.name, subject.label):
                live.rename(id, subject.name, subject.label)

    def _remember(self, results: list[Result], shown: Shown) -> None:
        """Undoing a change to these objects should take them up where they are now."""
        seeds = {r.object: _Seed(r.curves, [shown.frame]) for r in results if len(r.curves)}
        version = self.history.now
        seeds = {id: seed for id, seed in seeds.items() if id in version.seeds}
        self._following = {**self._following, **seeds}
        self.history.amend(replace(version, seeds={**version.seeds, **seeds}))

    def _drop_stale_marks(self) -> None:
        version, frame = self.history.now, self._frozen and self._frozen.frame.index
        marks = {key: mark for key, mark in version.marks.items() if key[0] == frame}
        self.history.amend(replace(version, marks=marks))

    def _dated(self, kind: str, suffix: str) -> Path:
        return self._folder.free(f"{kind}-{time.strftime('%Y%m%d-%H%M%S')}{suffix}")

    def _made(self, path: Path) -> None:
        self.offer(path)
        self.say(f"Saved {path.name} in {path.parent}")
