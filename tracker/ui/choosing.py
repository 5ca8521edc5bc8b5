"""Marking the objects in a video before it is tracked."""

from dataclasses import replace

import numpy as np

from tracker.errors import TrackerError
from tracker.media.video import Video
from tracker.picture import Picture
from tracker.render.style import Style
from tracker.shapes import Size
from tracker.tracking import Result, Start, warm_up
from tracker.ui import bars
from tracker.ui.stage import HOW_TO_MARK, Action, Stage
from tracker.ui.window import Window

_REMEDY = "mark an object with --box, --point, --polygon, --mask, --template or --keyframes"


def choose_starts(
    video: Video,
    first: int = 0,
    last: int | None = None,
    at: int | None = None,
    wanted: int | None = None,
) -> tuple[list[Start], int]:
    """Let the user mark objects in a frame from `first` to `last`; give them, and that frame.

    If a number is `wanted`, the window stays open until just so many are marked.
    """
    with Window(_REMEDY) as window:
        screen = window.screen()
        warm_up()
        stage = Choosing(video, screen, first, last, at, wanted)
        stage.rehearse()
        while not stage.done:
            if stage.stale:
                window.show(stage.draw(), stage.title)
            stage.pump(window, 0.2)
    video.close()
    if not stage.starts:
        raise TrackerError(f"nothing was chosen; press Enter in the window, or {_REMEDY}")
    return stage.starts, stage.index


class Choosing(Stage):
    has_timeline = True

    def __init__(
        self,
        video: Video,
        screen: Size,
        first: int,
        last: int | None,
        at: int | None,
        wanted: int | None = None,
    ) -> None:
        super().__init__(video.size, screen, Style())
        self.starts: list[Start] = []
        """What was chosen, once it is `done`."""
        self.index = first if at is None else at
        self._video, self._first, self._wanted = video, first, wanted
        self._last = (
            max((video.expected or video.count()) - 1, self.index) if last is None else last
        )
        self._history: list[dict[int, tuple[Start, Result]]] = [{}]

    @property
    def picture(self) -> Picture:
        return self._video.frame(self.index).picture

    @property
    def results(self) -> list[Result]:
        return [result for _, result in self._history[-1].values()]

    @property
    def title(self) -> str:
        marked = len(self._history[-1].keys() | ({self.current} if self.marked else set()))
        return f"{self._video.path.name}, frame {self.index}: {marked} marked - tracker"

    def hint(self) -> str:
        if self.marked:
            return "Drag the points to adjust it, or mark it again. Enter starts tracking."
        return HOW_TO_MARK + " The timeline finds another frame." * (not self.results)

    def facts(self) -> bars.Words:
        return ((f"frame {self.index}", bars.DIM),)

    def actions(self) -> list[Action]:
        any_marked, picked = self.marked or bool(self.results), self.current in self._history[-1]
        return [
            Action("enter space", "Track" * any_marked, self._finish),
            Action("a", "Add another" * self.marked, self._keep),
            Action("u z", "Undo" * (self.marked or len(self._history) > 1), self._undo),
            Action("del", "Remove" * picked, self._remove),
            Action("left ,", "Step back" * (not any_marked), lambda: self._go(self.index - 1)),
            Action("right .", "Step on" * (not any_marked), lambda: self._go(self.index + 1)),
            Action("esc", "Cancel" * self.marked, self._drop if any_marked else self.close),
            Action("q", "Quit", self.close),
        ]

    def target(self) -> Result:
        return self.blank(max(self._history[-1], default=0) + 1)

    def scrub(self, along: float) -> None:
        self._go(self._first + int(along * (self._last - self._first + 1)))

    def strips(self) -> list[np.ndarray]:
        line = bars.timeline(np.array([np.nan]), self.size[0], self.lettering)
        along = (self.index - self._first + 0.5) / (self._last - self._first + 1)
        return [bars.marked(line, along, (), self.lettering)]

    def _go(self, index: int) -> None:
        if self.marked or self.results:
            raise TrackerError("all objects are marked in one frame; undo them to choose another")
        index = min(max(index, self._first), self._last)
        if not self._video.has(index):  # the header counted too many
            index = self._last = self._video.count() - 1
        self.index, self._history = index, [{}]
        self._drop()

    def _drop(self) -> None:
        self.selection = self.current = None

    def _keep(self) -> None:
        if self.selection and self.selection.start:
            chosen = self.selection.start, self.selection.result
            self._history.append(self._history[-1] | {self.selection.object: chosen})
        self._drop()

    def _remove(self) -> None:
        kept = {id: chosen for id, chosen in self._history[-1].items() if id != self.current}
        if len(kept) < len(self._history[-1]):
            self._history.append(kept)
        self._drop()

    def _undo(self) -> None:
        if self.selection and self.marked:
            self.selection.undo()
        elif len(self._history) > 1:
            self._history.pop()
            self._drop()

    def _finish(self) -> None:
        self._keep()
        if self._wanted and (missing := self._wanted - len(self.results)):
            remedy = f"mark {missing} more" if missing > 0 else f"remove {-missing}"
            raise TrackerError(f"the names or labels are for {self._wanted}; {remedy}")
        self.starts = [replace(start, object=id) for id, (start, _) in self._history[-1].items()]
        self.done = bool(self.starts)
