"""The guide beside a live tracker: it looks in another thread, and no frame waits for it."""

import copy
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from tracker.guide import load
from tracker.imaging.sampler import FrameSampler
from tracker.shapes import Curves
from tracker.tracking.engine import Engine
from tracker.tracking.guidance.effort import Effort
from tracker.tracking.guidance.guided import Guided, Opinion, frames_that_fit
from tracker.tracking.guidance.looking import Look
from tracker.tracking.result import Result

_CATCHING_UP = 3  # missed frames that are replayed in each new one


class GuideThread:
    """One thread for all of a group's looks. It has no queue, in which a frame would grow stale."""

    def __init__(self) -> None:
        load()  # now, since loading would hold up every thread
        self._pool = ThreadPoolExecutor(1, "guide")
        self._latest: Future[Any] | None = None

    @property
    def idle(self) -> bool:
        return self._latest is None or self._latest.done()

    def start(self, task: Callable[..., Opinion], *arguments: Any) -> Future[Opinion]:
        self._latest = self._pool.submit(task, *arguments)
        return self._latest

    def close(self) -> None:
        self._pool.shutdown()


class BackgroundGuided(Guided):
    """An answer comes some frames late. A twin of the engine takes it up in the frame that it is
    about, and replays the frames since, a few at a time; the engine then takes the twin's outline.
    """

    def __init__(
        self, engine: Engine, frame: FrameSampler, effort: Effort, worker: GuideThread
    ) -> None:
        super().__init__(engine, frame, effort)
        self._worker, self._room = worker, frames_that_fit(frame)
        self._missed: deque[tuple[FrameSampler, float, Sequence[Curves]]] = deque()
        self._twin: Engine | None = None
        self._answer: Future[Opinion] | None = None

    def update(self, frame: FrameSampler, pace: float, taken: Sequence[Curves]) -> Result:
        self._follow(frame, pace, taken)
        if self.engine.result.refound:  # an answer about the time before is no use now
            self._drop()
        if self._twin is not None:
            self._missed.append((copy.deepcopy(frame), pace, taken))  # callers reuse their buffers
            self._take_up(self._twin, frame)
        elif self._is_due() and self._worker.idle:
            self._twin, self._shown = self.engine.fork(), copy.deepcopy(frame)
            self._answer = self._worker.start(self._consult, self._shown, self.engine.result, taken)
        return self._reported()

    def marked(self, frame: FrameSampler) -> None:
        super().marked(frame)
        self._drop()

    def _take_up(self, twin: Engine, frame: FrameSampler) -> None:
        if self._answer is not None:
            if not self._answer.done():
                # On a slow machine, every other frame is kept, as if the camera were slower.
                if len(self._missed) > self._room:
                    self._missed = deque(list(self._missed)[::-2][::-1])
                return
            self._correction: Look | None = None
            opinion, self._answer = self._answer.result(), None
            self._heed(self._shown, opinion)
            return
        if self._correction is not None:
            for _ in range(min(_CATCHING_UP, len(self._missed))):
                twin.update(*self._missed.popleft())
            if self._missed:
                return
            if len(twin.result.curves):
                self._refit(
                    self.engine, frame, self._correction._replace(curves=twin.result.curves)
                )
                self._checked, self._search = self.engine.result, None
        self._drop()

    def _adopt(self, frame: FrameSampler, look: Look) -> None:
        assert self._twin is not None
        self._refit(self._twin, frame, look)
        self._correction = look

    def _drop(self) -> None:
        self._twin = self._answer = None
        self._missed.clear()
