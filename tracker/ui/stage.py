"""What every window shares: zoom, marking an object, the bars, and keys that are also buttons."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tracker.errors import TrackerError
from tracker.picture import Picture
from tracker.render.canvas import Canvas, Layer
from tracker.render.overlay import Overlay
from tracker.render.style import Colour, Style
from tracker.shapes import Curves, Size, fill
from tracker.tracking import Result, State
from tracker.ui import bars
from tracker.ui.selection import Selection
from tracker.ui.view import View
from tracker.ui.window import Event, Window

HOW_TO_MARK = "Click an object, drag a box over it, or draw a loop round it."
MESSAGE_SECONDS = 6.0
_ZOOM_STEP = 1.25
_STATE_COLOURS = {State.TRACKED: bars.BRIGHT, State.OCCLUDED: bars.WARNING, State.LOST: bars.BAD}


class Action(NamedTuple):
    keys: str
    """Separated by spaces; the first is shown."""
    label: str
    """Empty for keys that are not shown."""
    run: Callable[[], object]


class Stage(ABC):
    """Give it events with `handle`, and show what it draws whenever it is `stale`."""

    has_timeline = False

    def __init__(self, size: Size, screen: Size, style: Style, mirrored: bool = False) -> None:
        self.style, self.done, self.stale = style, False, True
        self.selection: Selection | None = None
        self.current: int | None = None
        """The object that keys act on."""
        self.lettering = min(max(screen[1] // 75, 14), 30)
        self.view = View(size, size, mirrored=mirrored)
        self._message: tuple[bars.Words, float] = (), 0
        self._pointer: np.ndarray | None = None
        self._dragging = ""
        self._scaled: tuple[Picture, View, np.ndarray] | None = None
        self._overlay = Overlay(style)
        # A small picture is enlarged to the width that the keys need; a large one is fitted.
        least, below = min(64 * self.lettering, screen[0]), self._bars_height()
        room = min(0.96 * screen[0] / size[0], (screen[1] - below - 4 * self.lettering) / size[1])
        scale = min(max(least / size[0], 1), room)
        self._resize(max(scale * size[0], least), scale * size[1] + below)

    @property
    @abstractmethod
    def picture(self) -> Picture: ...

    @property
    @abstractmethod
    def results(self) -> Sequence[Result]: ...

    @property
    @abstractmethod
    def title(self) -> str: ...

    @abstractmethod
    def actions(self) -> list[Action]:
        """The keys that work just now."""

    @abstractmethod
    def hint(self) -> str:
        """What to do next."""

    @abstractmethod
    def facts(self) -> bars.Words:
        """For the right of the status row."""

    @abstractmethod
    def target(self) -> Result:
        """The object that a mark is for, when none has been picked."""

    def select(self, target: Result) -> None:
        self.selection, self.current = Selection(self.picture, target), target.object

    def scrub(self, along: float) -> None:  # noqa: B027  (only for those with a timeline)
        """Go to this share of the way through."""

    def strips(self) -> list[np.ndarray]:
        """What lies between the picture and the status row."""
        return []

    def close(self) -> None:
        """The window's own button."""
        self.done = True

    @property
    def marked(self) -> bool:
        """Whether there is a draft to accept."""
        return bool(self.selection and self.selection.start)

    def blank(self, object: int) -> Result:
        return Result(object, State.LOST, 0.0, self.view.size)

    def say(self, line: str, colour: Colour = bars.BRIGHT) -> None:
        """For a few seconds, or until the next key, in place of the hint."""
        self._message = ((line, colour),), time.monotonic() + MESSAGE_SECONDS
        self.stale = True

    def pump(self, window: Window, timeout: float = 0) -> None:
        """Take in the window's events."""
        for event in window.events(timeout):
            if not self.done:
                self.handle(event)
        if self._message[0] and time.monotonic() > self._message[1]:
            self._message, self.stale = ((), 0), True

    def handle(self, event: Event) -> None:
        """What goes wrong here, such as a click on nothing, is said and ends nothing."""
        self.stale |= event.kind != "move" or bool(self._dragging)
        if event.kind in ("key", "press"):
            self._message = (), 0
        try:
            if event.kind == "key":
                self._press_key(event.key)
            elif event.kind == "size":
                self._resize(event.x, event.y)
            elif event.kind == "close":
                self.close()
            else:
                self._use_mouse(event)
        except TrackerError as error:
            self.say(f"{str(error)[0].upper()}{str(error)[1:]}.", bars.WARNING)

    def draw(self, canvas: Canvas | None = None) -> list[np.ndarray]:
        """The window's contents from top to bottom, in RGB. `canvas` may be made beforehand."""
        self.stale, canvas = False, canvas or self.canvas(self.picture)
        if self.selection:
            self._overlay = Overlay(self.style)  # a draft leaves no trail
        self._overlay.paint(canvas, [self.view.placed(result) for result in self._shown()])
        if self.selection:
            self._draw_tools(canvas, self.selection)
        return [np.asarray(canvas.picture), *self.strips(), *self.draw_bars()]

    def canvas(self, picture: Picture) -> Canvas:
        """A picture as the view shows it, to paint on."""
        if self._scaled and self._scaled[1] != self.view:
            self._scaled, self._overlay = None, Overlay(self.style)  # trails are in screen pixels
        if not self._scaled or self._scaled[0] is not picture:
            self._scaled = picture, self.view, self.view.render(picture)
        return Canvas(self._scaled[2])

    def draw_bars(self) -> list[np.ndarray]:
        objects = tuple(word for result in self._shown() for word in self.describe(result))
        advice = self._message[0] or ((self.hint(), bars.DIM),)
        return [
            bars.text_row(objects, self.facts(), self.size[0], self.lettering),
            bars.text_row(advice, (), self.size[0], self.lettering),
            self._key_rows()[0],
        ]

    def describe(self, result: Result) -> bars.Words:
        sure = "" if result.state is State.LOST else f" {result.confidence:.0%}"
        dot = "▶" if result.object == self.current else "●"
        return (
            (f"{dot} {result.name or f'#{result.object}'}", self.style.colour(result.object)),
            (f"{result.state}{sure}", _STATE_COLOURS[result.state]),
        )

    def following(self, ids: Sequence[int]) -> int:
        """The object after the current one, for Tab."""
        return next((id for id in ids if id > (self.current or 0)), ids[0])

    def lay_out(self) -> None:
        height = max(self.size[1] - self._bars_height() - self.extra_height(), 2)
        self.view = replace(self.view, area=(self.size[0], height))

    def extra_height(self) -> int:
        """An even number of rows that `strips` takes from the picture."""
        return 0

    def _resize(self, width: float, height: float) -> None:
        least = self._bars_height() + 100
        self.size = max(round(width) // 2 * 2, 240), max(round(height) // 2 * 2, least)
        self.lay_out()

    def _bars_height(self) -> int:
        row = bars.row_height(self.lettering)
        return (2 + bars.KEY_ROWS) * row + self.lettering // 3 * 2 + (row + 4) * self.has_timeline

    def _all_actions(self) -> list[Action]:
        whole = Action("0", "Fit" * (self.view.zoom > 1), lambda: self._zoom(0))
        closer = Action("+ =", "Zoom in", lambda: self._zoom(_ZOOM_STEP**2))
        wider = Action("- _", "Out" * (self.view.zoom > 1), lambda: self._zoom(_ZOOM_STEP**-2))
        return [*self.actions(), closer, wider, whole]

    def _key_rows(self) -> tuple[np.ndarray, list[tuple[float, ...]]]:
        keys = tuple((_cap(a.keys.split()[0]), a.label) for a in self._all_actions() if a.label)
        return bars.key_rows(keys, self.size[0], self.lettering)

    def _press_key(self, key: str) -> None:
        for action in self._all_actions():
            if key in action.keys.split() and (key in "+=-_0" or self._dragging != "mark"):
                action.run()
                return

    def _zoom(self, factor: float) -> None:
        """About the pointer, or else the middle."""
        inside = self._pointer is not None and self._pointer[1] < self.view.area[1]
        at = self._pointer if inside else np.divide(self.view.area, 2)
        self.view = self.view.zoomed(factor, np.asarray(at))

    def _use_mouse(self, event: Event) -> None:
        before, self._pointer = self._pointer, np.array([event.x + 0.5, event.y + 0.5])
        point = self.view.to_picture(self._pointer)
        if event.kind == "wheel":
            self._zoom(_ZOOM_STEP if event.key == "+" else 1 / _ZOOM_STEP)
        elif event.kind == "grab":
            self._dragging = self._dragging or "pan"
        elif event.kind == "press":
            self._dragging = self._press(event, point)
        dragging = self._dragging
        if event.kind == ("drop" if dragging == "pan" else "release"):
            self._dragging = ""  # first, since what follows may be refused
        if dragging == "pan" and event.kind == "move" and before is not None:
            self.view = self.view.panned(self._pointer - before)
        elif dragging == "scrub":
            self.scrub(bars.along_timeline(event.x + 0.5, self.size[0], self.lettering))
        elif dragging == "mark" and self.selection:
            self.selection.move(point)
            if not self._dragging:
                self._release(self.selection, point)

    def _press(self, event: Event, point: np.ndarray) -> str:
        """What the drag that begins here does."""
        below = event.y - self.view.area[1]
        if below < 0:
            if not self.selection:
                self.select(self.target())
            if self.selection:
                self.selection.press(point, self.view.scale)
            return "mark"
        if self.has_timeline and below < bars.row_height(self.lettering) + 4:
            return "scrub"
        rows, places = self._key_rows()
        y = event.y - self.size[1] + len(rows)
        shown = [action for action in self._all_actions() if action.label]
        for action, (left, top, right, bottom) in zip(shown, places, strict=True):
            if left <= event.x <= right and top <= y < bottom:
                action.run()
        return ""

    def _release(self, selection: Selection, point: np.ndarray) -> None:
        """A first click on another object picks that one."""
        if selection.is_click and not self.marked:
            for result in self.results:
                inside = fill(result.curves.at(result.curves.points - point + 0.5), (1, 1))
                if result.object != selection.object and inside.any():
                    self.select(result)
                    return
        selection.release()

    def _shown(self) -> list[Result]:
        shown = {result.object: result for result in self.results}
        if self.selection and (self.marked or self.selection.object in shown):
            shown[self.selection.object] = self.selection.result
        return list(shown.values())

    def _draw_tools(self, canvas: Canvas, selection: Selection) -> None:
        handles = self.view.to_screen(selection.handles(self.view.scale))
        dots = Curves.of(handles[:, None], closed=False)
        colour, size = self.style.colour(selection.object), self.lettering / 14
        strokes = [(dots, 10.0, (0, 0, 0)), (dots, 8, (255, 255, 255)), (dots, 4, colour)]
        if sketch := selection.sketch():
            sketch = sketch.at(self.view.to_screen(sketch.points))
            strokes += [(sketch, 3.5, (0, 0, 0)), (sketch, 1.5, (255, 255, 255))]
        for curves, width, paint in strokes:
            if len(curves):
                layer = Layer(curves.box, width * size, canvas.size)
                layer.stroke(curves, width * size)
                canvas.paint_layer(layer, paint)

    def rehearse(self) -> None:
        """Load the kernels that marking needs, so that the first mark does not wait for them."""
        image = np.full((96, 96, 3), 40, np.uint8)
        image[28:68, 28:68] = 220, 120, 60
        selection = Selection(image, Result(1, State.LOST, 0.0, (96, 96)))
        for stroke in range(2):
            selection.press(selection.handles(1)[0] if stroke else np.array([24.0, 24.0]), 1)
            selection.move(np.array([72.0, 72.0]))
            self._draw_tools(Canvas(image), selection)
            selection.release()
        Overlay(self.style).draw(image, [selection.result])


def _cap(key: str) -> str:
    return {"left": "←", "right": "→", "-": "−"}.get(key, key.capitalize())
