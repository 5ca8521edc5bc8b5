"""The window of a live run."""

import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from itertools import count
from pathlib import Path

import numpy as np

from tracker.localisation import from_photo
from tracker.media.backlog import Backlog
from tracker.media.outputs import writing
from tracker.media.pictures import save_picture
from tracker.media.threads import Worker
from tracker.media.video import Frame
from tracker.picture import Picture
from tracker.render.canvas import Canvas
from tracker.render.overlay import Overlay
from tracker.render.panels import draw_strip, strip_height
from tracker.shapes import Size
from tracker.tracking import Result, Start
from tracker.ui import bars
from tracker.ui.stage import HOW_TO_MARK, Action, Stage
from tracker.ui.window import Event, Window
from tracker.workflows.track.live import Live

_POLL = 0.01  # seconds to wait for a frame before looking at the mouse and keys again
_READING = 0.3  # seconds for which figures stand still, so that they can be read
_UNDOS = 8


def watch(
    live: Live,
    window: Window | None = None,
    *,
    mirror: bool = False,
    check: Callable[[], object] = lambda: None,
) -> None:
    """Show a live run until its source ends or the user quits, and then close it.

    `check` is called often, and may raise to stop.
    """
    with live, window or Window("iterate over the run instead") as window:
        Watching(live, window.screen(), mirror).run(window, check)


class Watching(Stage):
    """Only the display freezes while an object is marked: the others are still tracked, and
    outputs written. A file pauses."""

    def __init__(self, live: Live, screen: Size, mirror: bool = False) -> None:
        self._live = live
        super().__init__(live.feed.size, screen, live.outputs.style, mirror)
        self._frame, self._results = live.frame, list[Result](live.results)
        self._frozen: Backlog[Frame] | None = None
        self._earlier = deque[tuple[Frame, Result]](maxlen=_UNDOS)
        """Objects as they were before each change; one that did not exist has no outline."""
        self._times, self._delays = deque[float](maxlen=30), deque[float](maxlen=30)
        self._figures: bars.Words = ()
        self._described: dict[int, bars.Words] = {}
        self._read_at = 0.0
        self._saver, self._scaler = Worker(4), ThreadPoolExecutor(1, "scale")

    def run(self, window: Window, check: Callable[[], object]) -> None:
        def show(canvas: Canvas) -> None:
            window.show(self.draw(canvas), self.title, self._live.arrived)

        self.rehearse()
        window.show(self.draw(), self.title)
        with self._saver, self._scaler:
            while not self.done and (self._frozen or not self._live.ended):
                waiting = bool(self._frozen) and (self._live.ended or bool(self._live.feed.video))
                self.advance(0 if waiting else _POLL, show)
                if self.stale:
                    window.show(self.draw(), self.title)
                self._take_reading()
                self.pump(window, 5 * _POLL * waiting)
                check()

    def rehearse(self) -> None:
        super().rehearse()
        stripes = np.indices((64, 64))[0].astype(np.uint8) // 16 * 80
        from_photo(stripes, np.pad(np.ones((48, 48), bool), 8))  # as saving a template does

    def advance(
        self, timeout: float, show: Callable[[Canvas], object] = lambda canvas: None
    ) -> None:
        """Track the newest frame. It is scaled meanwhile, and shown before outputs are written."""

        @contextmanager
        def showing(frame: Frame) -> Iterator[None]:
            canvas = self._scaler.submit(self.canvas, frame.picture)
            yield
            self._frame, self._results, self.stale = frame, self._live.results, True
            self._times.append(time.monotonic())
            show(canvas.result())

        if not self._frozen:
            self._live.step(timeout, around=showing)
        elif self._live.step(timeout, pause=True) is not None:
            self._frozen.add(self._live.frame)

    @property
    def picture(self) -> Picture:
        return self._frame.picture

    @property
    def results(self) -> list[Result]:
        return self._results

    @property
    def title(self) -> str:
        doing = (
            "marked"
            if self.marked
            else "frozen"
            if self._frozen
            else f"following {len(self._results)}"
        )
        return f"{self._live.feed.name}: {doing}{', recording' * self._live.recording} - tracker"

    def hint(self) -> str:
        if self.marked:
            return "Drag the points to adjust it, or mark it again. Enter accepts it."
        if self.selection and self._exists(self.selection.object):
            return "Drag its points, or mark it again, to correct it."
        return HOW_TO_MARK + " Click an outline to change it." * bool(self._results)

    def describe(self, result: Result) -> bars.Words:
        if self._frozen:
            return super().describe(result)
        return self._described.setdefault(result.object, super().describe(result))

    def facts(self) -> bars.Words:
        live = self._live
        recording = (("● REC", bars.BAD),) * (live.recording or bool(live.outputs.video))
        if live.feed.reconnecting:
            return (*recording, ("reconnecting…", bars.WARNING))
        return recording + ((("frozen", bars.WARNING),) if self._frozen else self._figures)

    def actions(self) -> list[Action]:
        some, frozen = bool(self._results), bool(self._frozen)
        shared = [
            Action("u z", "Undo" * (self.marked or bool(self._earlier)), self._undo),
            Action("tab", "Pick object" * some, self._pick),
            Action("del", "Remove" * self._exists(self.current), self._remove),
            Action("t", "Save template" * (some or self.marked), self._save_template),
            Action("p", "Potential" * (not frozen), self._toggle_panels),
            Action("r", "Stop recording" if self._live.recording else "Record", self._record),
            Action("s", "Snapshot", self._snapshot),
            Action("m", "Mirror", self._mirror),
            Action("q", "Quit", self.close),
        ]
        if not frozen:
            return [
                Action("space a", "Freeze", self._freeze),
                *shared,
                Action("esc", "", self.close),
            ]
        return [
            Action("enter space", "Accept" if self.marked else "Go on", self._finish),
            Action("a", "Add another" * self.marked, self._accept),
            Action("esc", "Cancel" * self.marked, self._thaw),
            *shared,
        ]

    def target(self) -> Result:
        return self.blank(self._live.next_object)

    def select(self, target: Result) -> None:
        self._freeze()
        super().select(target)

    def handle(self, event: Event) -> None:
        if event.kind == "shown":
            self._delays.append(event.y - event.x)
        else:
            super().handle(event)

    def extra_height(self) -> int:
        return strip_height((self.size[0], self.size[1] * 2 // 3)) * self._live.show_potential

    def strips(self) -> list[np.ndarray]:
        if not self._live.show_potential:
            return []
        panels = self._live.panels(self.current if self._exists(self.current) else None)
        return [draw_strip(panels, self.size[0], self.extra_height(), self.lettering)]

    def _take_reading(self) -> None:
        """Between two frames, so that drawing new figures delays neither."""
        if (now := time.monotonic()) > self._read_at + _READING:
            self._read_at, self._figures, self._described = now, self._measured(), {}
            self.stale |= self._live.feed.reconnecting
            self.draw_bars()

    def _measured(self) -> bars.Words:
        if len(self._times) < 2 or self._times[-1] == self._times[0]:
            return ()
        rate = (len(self._times) - 1) / (self._times[-1] - self._times[0])
        delay = f", {1000 * np.median(self._delays):.0f} ms delay" if self._delays else ""
        return ((f"{rate:.0f} frames/s{delay}", bars.DIM),)

    def _exists(self, object: int | None) -> bool:
        return any(result.object == object for result in self._results)

    def _freeze(self) -> None:
        if not self._frozen:
            self._frozen = Backlog(self._frame)

    def _thaw(self) -> None:
        self.selection = self._frozen = None
        self._times.clear()
        if not self._exists(self.current):
            self.current = None

    def _accept(self) -> None:
        selection = self.selection
        if selection and selection.start and self._frozen:
            if len(selection.target.curves) or not self._exists(selection.object):
                self._earlier.append((self._frame, selection.target))
            self._put(selection.result, selection.start, self._frozen.frames)
        self.selection = None

    def _put(self, result: Result, start: Start, since: list[Frame]) -> None:
        id = result.object
        if self._exists(id):
            self._live.correct(id, start, since)
        else:
            self._live.add(replace(start, object=id, name=result.name, label=result.label), since)
        others = [other for other in self._results if other.object != id]
        self._results = sorted([*others, result], key=lambda other: other.object)

    def _finish(self) -> None:
        self._accept()
        self._thaw()

    def _pick(self) -> None:
        self._accept()
        if self._results:
            id = self.following([result.object for result in self._results])
            self.select(next(result for result in self._results if result.object == id))

    def _forget(self, object: int) -> None:
        if self._exists(object):
            self._live.remove(object)
        self._results = [result for result in self._results if result.object != object]
        self.selection = self.current = None

    def _remove(self) -> None:
        for result in self._results:
            if result.object == self.current:
                self._earlier.append((self._frame, result))
                self._forget(result.object)
                self._thaw()

    def _undo(self) -> None:
        if self.selection and self.marked:
            self.selection.undo()
        elif self._earlier:
            (frame, result), self.selection = self._earlier.pop(), None
            if len(result.curves):
                self._put(result, Start(outline=result.curves, exact=True), [frame])
            else:
                self._forget(result.object)

    def _toggle_panels(self) -> None:
        self._live.show_potential = not self._live.show_potential
        self.lay_out()

    def _mirror(self) -> None:
        self.view = replace(self.view, mirrored=not self.view.mirrored)

    def _record(self) -> None:
        path = None if self._live.recording else _dated("recording", ".mp4")
        self._live.record(path)
        self.say(f"Recording to {path}." if path else "The recording is saved.")

    def _snapshot(self) -> None:
        path = _dated("snapshot", ".png")
        drawn = Overlay(self.style).draw(self.picture, self._results)
        with writing(path):
            path.touch(exist_ok=False)  # holds the name while the picture is compressed
            self._saver.submit(lambda: save_picture(drawn, path))
        self._live.written.append(path)
        self.say(f"Saved {path}.")

    def _save_template(self) -> None:
        self._accept()
        if self._results:
            result = next((r for r in self._results if r.object == self.current), self._results[0])
            path = _dated("template", ".npz")
            self._live.save_template(path, result, self._frame)
            self.say(f"Saved. Next time, start with --template {path}")


def _dated(kind: str, suffix: str) -> Path:
    """A free name in the current folder."""
    stem = f"{kind}-{time.strftime('%Y%m%d-%H%M%S')}"
    paths = (Path(f"{stem}{f'-{number}' * (number > 1)}{suffix}") for number in count(1))
    return next(path for path in paths if not path.exists())
