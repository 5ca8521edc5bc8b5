"""The window for reviewing and correcting a result."""

import time
from collections.abc import Callable
from functools import partial

import numpy as np

from tracker.errors import TrackerError
from tracker.media.video import Frame
from tracker.media.writer import PLAYBACK_RATE
from tracker.picture import Picture
from tracker.render.canvas import Canvas
from tracker.render.style import Style
from tracker.session.editing import Editing
from tracker.shapes import Size
from tracker.tracking import Result, warm_up
from tracker.ui import bars
from tracker.ui.stage import HOW_TO_MARK, Action, Stage
from tracker.ui.window import Event, Window

_REMEDY = "correct the result with `tracker track --keyframes`, or `edit_result` in Python"

_LEAP = 25  # frames, for Page Up and Page Down
_GLIMPSE = 0.08  # seconds between the pictures that re-tracking shows


class _Cancelled(Exception):
    """The user stopped a re-tracking."""


def review(
    editing: Editing,
    window: Window | None = None,
    *,
    style: Style | None = None,
    check: Callable[[], object] = lambda: None,
) -> None:
    """Let the user correct a result, until they quit. `check` is called often, and may raise.

    If it ends in any other way, unsaved work is kept in a new file: see `editing.saved`.
    """
    with window or Window(_REMEDY) as window:
        screen = window.screen()
        warm_up()
        stage = Reviewing(editing, screen, style or Style())
        try:
            stage.run(window, check)
        finally:
            if editing.unsaved and not stage.done:
                editing.rescue()


class Reviewing(Stage):
    has_timeline = True

    def __init__(self, editing: Editing, screen: Size, style: Style) -> None:
        super().__init__(editing.video.size, screen, style)
        self._editing, self._frames = editing, editing.frames
        self.row = 0
        """The place, among the result's frames, of the one on show."""
        self.asking = self.closed = False
        self.current = min(self._ids, default=None)
        self.between: Callable[[], object] = lambda: None
        """Called as re-tracking goes on, to keep the window alive."""
        self._playing: tuple[float, int] | None = None
        self._glimpse: tuple[Frame, Result] | None = None
        self._glimpsed, self._cancelled = 0.0, False
        self._loaded: tuple[tuple[int, object], list[Result]] | None = None
        self._line: tuple[tuple[int, object], np.ndarray] | None = None

    def run(self, window: Window, check: Callable[[], object]) -> None:
        def turn(timeout: float) -> None:
            if self.stale:
                window.show(self.draw(), self.title)
            self.pump(window, timeout)
            check()

        self.between = partial(turn, 0)
        self.rehearse()
        while not self.done:
            if self.closed:
                window.reopen()
                self.closed = False
            self.advance(time.monotonic())
            turn(0.005 if self._playing else 0.2)

    def advance(self, now: float) -> None:
        """Play in real time, passing over frames if it must."""
        if self._playing:
            began, frame = self._playing
            due = frame + (now - began) * (self._editing.video.rate or PLAYBACK_RATE)
            row = int(self._frames.searchsorted(int(due), "right")) - 1
            if row > self.row:
                self.row, self.stale = min(row, self.row + 8), True  # further would be a seek
            if self.row == len(self._frames) - 1:
                self._playing = None

    @property
    def index(self) -> int:
        return int(self._frames[self.row])

    @property
    def picture(self) -> Picture:
        return (
            self._glimpse[0] if self._glimpse else self._editing.video.frame(self.index)
        ).picture

    @property
    def results(self) -> list[Result]:
        if self._glimpse:
            return [self._glimpse[1]]
        key = self.row, self._editing.header
        if not self._loaded or self._loaded[0] != key:
            self._loaded = key, self._editing[self.index]
        return self._loaded[1]

    @property
    def title(self) -> str:
        states = {": save?": self.asking, ": re-tracking": self._glimpse, ": marked": self.marked}
        doing = next((word for word, holds in states.items() if holds), "")
        name = f"{'*' * self._editing.unsaved}{self._editing.path.name}"
        return f"{name}, frame {self.index}{doing} - tracker"

    def hint(self) -> str:
        if self._glimpse:
            return "Re-tracking…"
        if self.marked:
            return "Drag the points to adjust it, or mark it again. Enter makes it a keyframe."
        if self.current is None or self.current == self._editing.next_object:
            return HOW_TO_MARK
        return f"To correct {self._name} here, drag its points, or click, box or loop it anew."

    def facts(self) -> bars.Words:
        frame = self._glimpse[0] if self._glimpse else self._editing.video.frame(self.index)
        clock = "" if frame.time is None else f" · {frame.time // 60:.0f}:{frame.time % 60:05.2f}"
        unsaved = (("unsaved", bars.WARNING),) * self._editing.unsaved
        return (*unsaved, (f"frame {frame.index} of {self._frames[-1]}{clock}", bars.DIM))

    def actions(self) -> list[Action]:
        if self._glimpse:
            return [Action("esc", "Cancel", self._cancel)]
        if self.asking:
            return [
                Action("s enter", "Save and quit", self._save_and_quit),
                Action("d", "Discard changes", super().close),
                Action("esc", "Keep editing", self._stay),
            ]
        if self.marked:
            return [
                Action("enter", "Keyframe and re-track", self._accept),
                Action("u z", "Undo", self._undo),
                Action("esc", "Cancel", self._drop),
                Action("s", "Save", self._save),
                Action("q", "Quit", self._quit),
            ]
        exists = self.current in self._ids
        steps = {"pageup": -_LEAP, "pagedown": _LEAP, "home": -np.inf, "end": np.inf}
        return [
            Action("space", "Pause" if self._playing else "Play", self._toggle_play),
            Action("left ,", "Step back", lambda: self._go(self.row - 1)),
            Action("right .", "Step on", lambda: self._go(self.row + 1)),
            Action("n", "Next doubt", lambda: self._seek_doubt(forwards=True)),
            Action("b", "Previous", lambda: self._seek_doubt(forwards=False)),
            Action("tab", "Next object" * (len(self._ids) > 1), self._pick),
            Action("a", "Add object", lambda: self.select(self.blank(self._editing.next_object))),
            Action("x", "Absent from here" * exists, self._mark_absent),
            Action("del", "Remove object" * exists, self._remove),
            Action("u z", "Undo" * bool(self._editing.changes), self._undo),
            Action("s", "Save", self._save),
            Action("q", "Quit", self._quit),
            Action("esc", "", self._drop),
            *(Action(key, "", partial(self._go, self.row + by)) for key, by in steps.items()),
        ]

    def target(self) -> Result:
        id = self.current or self._editing.next_object
        return next((result for result in self.results if result.object == id), self.blank(id))

    def select(self, target: Result) -> None:
        self._playing = None
        super().select(target)

    def scrub(self, along: float) -> None:
        if self.marked:
            raise TrackerError("press Enter to keep this outline, or Esc to drop it")
        self._go(along * len(self._frames))

    def close(self) -> None:
        self.closed = self._cancelled = True
        if self.asking and self._editing.unsaved:  # with no answer, nothing is dropped
            self._editing.rescue()
        self.done = self.asking
        if not self.done:
            self._quit()

    def handle(self, event: Event) -> None:
        # While it works or asks, the picture and the timeline take no clicks.
        above_keys = event.y < self.view.area[1] + 2 * bars.row_height(self.lettering)
        if not (event.kind == "press" and above_keys and (self._glimpse or self.asking)):
            super().handle(event)

    def draw(self, canvas: Canvas | None = None) -> list[np.ndarray]:
        if not (self.selection or self._playing or self._glimpse or self.current is None):
            self.select(self.target())  # a paused outline shows its control points
        if self.asking:
            self.say("There is unsaved work. Save it?", bars.WARNING)
        return super().draw(canvas)

    def strips(self) -> list[np.ndarray]:
        key = self.size[0], self._editing.header
        if not self._line or self._line[0] != key:
            self._line = key, bars.timeline(self._editing.confidence(), key[0], self.lettering)
        keyframes = self._editing.header.keyframes
        places = self._along([keyframe.frame for keyframe in keyframes])
        colours = [bars.DIM if k.absent else self.style.colour(k.object) for k in keyframes]
        marks = dict(zip(np.round(places, 3).tolist(), colours, strict=True))
        at = float(self._along([self._glimpse[0].index if self._glimpse else self.index])[0])
        return [bars.marked(self._line[1], at, list(marks.items()), self.lettering)]

    @property
    def _ids(self) -> list[int]:
        return [subject.id for subject in self._editing.header.objects]

    @property
    def _name(self) -> str:
        names = (s.name for s in self._editing.header.objects if s.id == self.current)
        return next(names, "") or f"#{self.current}"

    def _along(self, frames: list[int]) -> np.ndarray:
        return (self._frames.searchsorted(frames) + 0.5) / len(self._frames)

    def _go(self, row: float) -> None:
        """An object that is being added stays the current one, while its frame is sought."""
        self.row = int(min(max(row, 0), len(self._frames) - 1))
        self.selection = self._playing = None

    def _drop(self) -> None:
        self.selection = None
        if self.current not in self._ids:
            self.current = min(self._ids, default=None)

    def _toggle_play(self) -> None:
        playing = self._playing
        self._go(0 if self.row == len(self._frames) - 1 else self.row)
        self._playing = None if playing else (time.monotonic(), self.index)

    def _seek_doubt(self, forwards: bool) -> None:
        spans, here = self._editing.doubtful(), (self.index, self.current or 0)
        ahead = [s for s in spans if (s[0], s[2]) != here and ((s[0], s[2]) > here) == forwards]
        if not ahead:
            where = "after this one" if forwards else "before this one"
            self.say(f"No doubtful frames {where}." if spans else "No frame is doubtful.")
            return
        first, last, self.current = (min if forwards else max)(ahead, key=lambda s: (s[0], s[2]))
        self._go(int(self._frames.searchsorted(first)))
        self.say(f"{self._name} is doubtful in frames {first} to {last}.")

    def _pick(self) -> None:
        if self._ids:
            self.current, self.selection = self.following(self._ids), None

    def _accept(self) -> None:
        editing, selection = self._editing, self.selection
        if not (selection and selection.start):
            return
        self.selection, self._cancelled, self._glimpsed = None, False, 0.0
        try:
            if selection.object == editing.next_object:
                span = editing.add(self.index, selection.start, watch=self._watch)
            else:
                span = editing.correct(
                    self.index, selection.object, selection.start, watch=self._watch
                )
            self.say("Re-tracked frames {} to {}.".format(*span))
        except _Cancelled:
            self.selection, self.done = selection, False
            self.asking |= self.closed
        except TrackerError:
            self.selection = selection
            raise
        finally:
            self._glimpse, self.stale = None, True

    def _watch(self, frame: Frame, result: Result) -> None:
        if time.monotonic() > self._glimpsed + _GLIMPSE:
            self._glimpse, self._glimpsed, self.stale = (frame, result), time.monotonic(), True
            self.between()
        if self._cancelled:
            raise _Cancelled

    def _cancel(self) -> None:
        self._cancelled = True

    def _mark_absent(self) -> None:
        self._go(self.row)
        if self.current and self.current in self._ids:
            first, last = self._editing.mark_absent(self.index, self.current)
            self.say(
                f"{self._name} is absent in frames {first} to {last}. Mark it where it is back."
            )

    def _remove(self) -> None:
        self._go(self.row)
        if self.current and self.current in self._ids:
            self.say(f"{self._name} is removed from every frame. U brings it back.")
            self._editing.remove(self.current)
            self._drop()

    def _undo(self) -> None:
        if self.selection and self.marked:
            self.selection.undo()
        else:
            self._editing.undo()
            self._drop()

    def _save(self) -> None:
        """An outline that is still being drawn is part of the work."""
        self._accept()
        if not self.marked:
            self.say(f"Saved {self._editing.save()}.")

    def _quit(self) -> None:
        self._playing, self.asking = None, self._editing.unsaved or self.marked
        self.done = not self.asking

    def _stay(self) -> None:
        self.asking = False

    def _save_and_quit(self) -> None:
        self.asking = False
        self._save()
        self.done = not self.marked
