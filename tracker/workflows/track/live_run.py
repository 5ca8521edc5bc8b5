"""A live run: each newest frame is tracked and written, and objects change between frames."""

import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, ExitStack, closing, nullcontext
from pathlib import Path
from typing import Any, Self

import numpy as np

from tracker import guide
from tracker.errors import TrackerError
from tracker.formats.starts import gather, named
from tracker.media.feed import Arrival, Feed
from tracker.media.outputs import PathLike
from tracker.media.pixels import to_rgb
from tracker.media.video import Frame
from tracker.render.effects import Effect
from tracker.render.live import LiveEffect
from tracker.results import FrameResults, Header, Subject
from tracker.tracking import Panels, Result, Start, State, warm_up
from tracker.workflows.find.templates import save_template
from tracker.workflows.track.live_objects import LiveObjects
from tracker.workflows.track.sinks import Draw, Outputs, Sinks
from tracker.workflows.track.spans import keyframe_from
from tracker.workflows.track.starts import start_of
from tracker.workflows.track.summary import Summary

# While a camera's starts are outlined, a frame is kept this often (in seconds), up to so many.
_CATCH_UP_EVERY, _CATCH_UP_FRAMES = 0.1, 30


class Live:
    """An iterator of `(frame, time, results)`. Objects can be added and changed between frames.

    However it ends, its outputs are whole up to that frame.
    """

    def __init__(
        self,
        feed: Feed,
        header: Header,
        outputs: Outputs,
        template: Path | None,
        effect: Effect | None,
        held: ExitStack,
    ) -> None:
        """It takes over what is `held`, the feed and the claim on its outputs, until it closes."""
        self.feed, self.header, self.outputs, self.summary = feed, header, outputs, Summary()
        self.show_potential = False
        self.written: list[Path] = []
        """The files that were made along the way: recordings and templates."""
        self._template_wanted = template
        self._sinks: Sinks | None = None
        self._recorder: Sinks | None = None
        self._recording = ExitStack()
        self._open, self._failed = True, False
        self._marked: set[int] = set()
        """Objects whose next outlines are the user's word, and are stored as keyframes."""
        self._unbroken: dict[int, bool] = {}
        """For each object that has been seen, whether it has been followed ever since its mark."""
        self._early: deque[Arrival] = deque()
        self._effect = effect
        self._painter = effect and LiveEffect(effect, feed.size, feed.rate)
        if self._painter:
            for keyframe in header.keyframes:
                self._painter.confirm(keyframe.object, keyframe.box)
        self._draw: Draw | None = None
        warm_up()
        if header.options.quality != "fast":
            guide.load()  # now, so that a camera's start is not made in a frame that is long past
        first = feed.take()
        assert first
        self.arrived = first.at
        """When the latest frame came in, by `time.monotonic`."""
        self._objects = self._started(first.frame)
        self._held = held.pop_all()

    def _started(self, first: Frame) -> LiveObjects:
        """Outlining can take a second, in which a camera's object would have moved out of reach."""
        subjects = {subject.id: subject for subject in self.header.objects}
        starts = [start_of(k, subjects[k.object]) for k in self.header.keyframes]
        with ThreadPoolExecutor(1, "start") as pool:
            objects = pool.submit(LiveObjects, first, self.header, starts)
            while self.feed.is_camera and len(self._early) < _CATCH_UP_FRAMES:
                if wait([objects], _CATCH_UP_EVERY).done:
                    break
                self._early += filter(None, [self.feed.take(0)])
        return objects.result()

    @property
    def frame(self) -> Frame:
        """The latest that was tracked."""
        return self._objects.frame

    @property
    def results(self) -> FrameResults:
        """Those of the latest frame."""
        return self._objects.results

    @property
    def next_object(self) -> int:
        """The id that `add` gives next; none is used twice."""
        return max(self._objects.subjects, default=0) + 1

    @property
    def recording(self) -> bool:
        return self._recorder is not None

    @property
    def ended(self) -> bool:
        return not self._open or (self._sinks is not None and not self._early and self.feed.ended)

    @property
    def effect(self) -> Effect | None:
        """What `picture` and recordings show in place of the overlay. Set it to one, or a name."""
        return self._effect

    @effect.setter
    def effect(self, effect: Effect | str | None) -> None:
        effect = Effect(effect) if isinstance(effect, str) else effect
        transparent = bool(effect and effect.transparent)
        for sinks in filter(None, (self._sinks, self._recorder)):
            shown = sinks.outputs
            if shown.video and (shown.transparent != transparent or shown.show_potential):
                raise TrackerError(f"{shown.video} cannot change to that effect; end it first")
        painter = effect and LiveEffect(effect, self.feed.size, self.feed.rate)
        for object, unbroken in self._unbroken.items():
            if painter and not unbroken:  # a new effect knows nothing of the frames before
                painter.distrust(object)
        self._close_painter()
        self._effect, self._painter = effect, painter
        self._draw = None

    def picture(self) -> np.ndarray:
        """The latest frame with the effect, if there is one: RGB, or RGBA for a cut-out."""
        draw = self._drawing()
        return to_rgb(draw()) if draw else self.frame.rgb()

    def step(
        self,
        timeout: float | None = None,
        pause: bool = False,
        around: Callable[[Frame], AbstractContextManager[object]] = nullcontext,
    ) -> FrameResults | None:
        """Track and write the newest frame. None if there is none in time, or it has `ended`.

        With `pause`, a file stands still until a step without it. A new frame is tracked
        within `around(frame)`, and written after it.
        """
        self.feed.hold(pause or self._sinks is None)
        if self._sinks is None:
            self._sinks, self._began = Sinks(self.outputs, self.header), time.perf_counter()
        elif arrival := (self._early.popleft() if self._early else self.feed.take(timeout)):
            self.arrived = arrival.at
            with around(arrival.frame):
                self._objects.update(arrival.frame)
        else:
            return None
        results = self.results
        self._draw = None
        for result in results:
            if result.state is not State.LOST and not result.refound:
                self._unbroken.setdefault(result.object, True)
            elif result.object in self._unbroken:
                self._unbroken[result.object] = False
        try:
            self._write(self._sinks, results)
        except TrackerError:
            self._failed = True
            raise
        self.summary.add(results)
        if self._template_wanted and results and results[0].state is State.TRACKED:
            path, self._template_wanted = self._template_wanted, None
            self.save_template(path, results[0], overwrite=True)  # checked at the start
        return results

    def add(self, start: Start | None = None, since: Sequence[Frame] = (), **shape: Any) -> Result:
        """Follow one more object, marked by a `Start` or by its keywords in the latest frame.

        If it was marked in an earlier one, `since` is that frame and some of those after it.
        """
        start = start or Start(**shape)
        subject = Subject(start.object or self.next_object, start.name, start.label)
        if self.results.find(subject.id):
            raise TrackerError(f"object {subject.id} exists; correct it, or give another id")
        return self._mark(subject, start, since)

    def correct(
        self, object: int, start: Start | None = None, since: Sequence[Frame] = (), **shape: Any
    ) -> Result:
        """Mark an object anew, as for `add`."""
        subject = self._objects.subjects[self._objects.result(object).object]
        return self._mark(subject, start or Start(**shape), since)

    def rename(self, object: int, name: str | None = None, label: str | None = None) -> None:
        """Give an object another name or class; None leaves one as it is."""
        old = self._objects.subjects[self._objects.result(object).object]
        words = (old.name if name is None else name), (old.label if label is None else label)
        (self._objects.subjects[object],) = (subject,) = named([old], *([word] for word in words))
        if self._sinks and self._sinks.result:
            with self._sinks.storing():
                self._sinks.result.write_subject(subject)

    def remove(self, object: int) -> None:
        self._objects.remove(object)

    def panels(self, object: int | None = None) -> Panels | None:
        """The potential round an object; by default the first."""
        return self._objects.panels(object)

    def save_template(
        self, path: PathLike, result: Result, frame: Frame | None = None, *, overwrite: bool = False
    ) -> None:
        """Store an object as it looks in `frame`, or now, for `template=` to find another time."""
        if result.state is not State.TRACKED:
            raise TrackerError(f"object {result.object} is {result.state}; save it in full view")
        save_template(path, (frame or self.frame).rgb(), result.mask(), overwrite=overwrite)
        self.written.append(Path(path))

    def record(self, path: PathLike | None) -> None:
        """Begin a recording, apart from any of the whole run; None ends it."""
        self._recorder = None
        self._recording.close()
        if path is None:
            return
        outputs = Outputs(
            Path(path),
            style=self.outputs.style,
            crf=self.outputs.crf,
            show_potential=self.show_potential and not self._effect,
            transparent=bool(self._effect and self._effect.transparent),
        )
        outputs.check(self.header, [], overwrite=False)
        self._recording.enter_context(outputs.claimed(overwrite=False))
        self._recorder = self._recording.enter_context(Sinks(outputs, self.header))
        self._recorder.write(self.frame, self.results, self.panels(), self._drawing())
        self.written.append(Path(path))

    def __iter__(self) -> Iterator[tuple[np.ndarray, float | None, FrameResults]]:
        with closing(self):
            while not self.ended:
                if (results := self.step()) is not None:
                    yield self.frame.rgb(), self.frame.time, results

    def finish(self, check: Callable[[], object] = lambda: None) -> Summary:
        """Track until the source ends, or until `check`, which is called often, raises."""
        with closing(self):
            while not self.ended:
                self.step(timeout=0.1)
                check()
        return self.summary

    def close(self) -> None:
        if not self._open:
            return
        self._open = False
        if self.feed.ended and self.feed.is_camera:
            self.summary.notes.append(f"{self.feed.name} stopped; was it unplugged?")
        if video := self.feed.video:
            self.summary.notes += video.notes + [f"{video.damage}."] * bool(video.damage)
        if self._template_wanted:
            self.summary.notes.append(
                f"Nothing was tracked, so {self._template_wanted} was not saved."
            )
        with self._held, ExitStack() as stack:
            stack.callback(self._objects.close)
            stack.callback(self._close_painter)
            stack.callback(self.record, None)
            if self._sinks:
                self.summary.seconds = time.perf_counter() - self._began
                stack.enter_context(self._sinks)
                if not self._failed:
                    self._sinks.finish()
                    self.summary.complete = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _mark(self, subject: Subject, start: Start, since: Sequence[Frame]) -> Result:
        _, keyframes = gather([start], self.feed.size)
        if len(keyframes) > 1:
            raise TrackerError("the mask marks several objects; add them one at a time")
        self._objects.mark(start_of(keyframes[0], subject), since)
        if start.template is None:
            self._marked.add(subject.id)
            self._unbroken[subject.id] = True
            if self._painter:
                self._painter.confirm(subject.id, keyframes[0].box)
        return self._objects.result(subject.id)

    def _write(self, run: Sinks, results: FrameResults) -> None:
        draw = self._drawing()
        for sinks in filter(None, (run, self._recorder)):
            panels = self.panels() if sinks.outputs.show_potential else None
            sinks.write(self.frame, results, panels, draw)
        marked, self._marked = self._marked, set()
        for result in results:
            if run.result and result.object in marked and result.state is State.TRACKED:
                with run.storing():
                    run.result.write_keyframe(keyframe_from(result, results.frame))

    def _drawing(self) -> Draw | None:
        """The effect on the latest frame. It must see each frame once, whoever asks."""
        if self._painter and not self._draw:
            self._draw = self._painter.step(self.frame.picture, self.results)
        return self._draw

    def _close_painter(self) -> None:
        if self._painter:
            self.summary.notes += self._painter.notes()
            self._painter.close()
