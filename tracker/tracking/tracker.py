"""One object, followed through frames that the caller supplies."""

import copy
import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from tracker.errors import TrackerError
from tracker.imaging.sampler import FrameSampler
from tracker.picture import Picture
from tracker.segmentation import Start, first_outlines, is_exact, resolve
from tracker.shapes import Curves, Spline, trace
from tracker.tracking.engine import Engine, named
from tracker.tracking.result import Panels, Result, State
from tracker.tracking.settings import CUES, Settings
from tracker.tracking.tuning import Tuning
from tracker.tracking.watcher import Watcher

if TYPE_CHECKING:
    from tracker.tracking.guidance.guided import Guided

_MOST_PACE = 4  # after a longer gap between frames, the last velocity says little


class Tracker:
    """Follows one object's outline.

        follower = Tracker(first_frame, box=(40, 60, 120, 90))
        for frame in frames:
            result = follower.update(frame)

    Say where the object is with one of `mask`, `box`, `outline`, `point` and `template`, which
    `Start` describes. Frames are RGB or grey `uint8` arrays; pass `bgr=True` for OpenCV's.
    `settings` stands for `stiffness`, `cues` and `quality` together.
    """

    result: Result
    """The latest result; at first, the start."""
    marked_in_part = False
    """Whether the latest outline that was given was of only a part of the object."""
    guided: "Guided | None" = None
    """The engine with its guide, where the quality asks for one."""
    _engine: Engine | None = None
    _rough: tuple[FrameSampler, Start] | None = None

    def __init__(
        self,
        frame: Picture,
        start: Start | None = None,
        *,
        bgr: bool = False,
        stiffness: float | None = None,
        cues: Any = CUES,
        quality: str = "fast",
        settings: Settings | None = None,
        time: float | None = None,
        tuning: Tuning = Tuning(),  # noqa: B008 (a tuple)
        guidance: "Callable[..., Guided] | None" = None,
        **where: Any,
    ) -> None:
        self._guidance = guidance
        self._settings = settings or Settings(stiffness, cues, quality)
        self._tuning, self._bgr = tuning.with_cues(self._settings.cues), bgr
        self._identity = start = resolve(start, where)
        self._size = FrameSampler.of(frame, bgr).size
        self._time, self._interval = time, 0.0
        self.correct(frame, start)

    def update(
        self, frame: Picture, time: float | None = None, taken: Sequence[Curves] = ()
    ) -> Result:
        """Follow the object into the next frame.

        `time` helps where frames are unevenly spaced. The object keeps out of the regions that
        others have `taken`.
        """
        view, pace = self._read(frame), self._pace(time)
        if self._rough is not None:
            self._outline_again(*self._rough, later=view)
        follower = self.guided or self._engine
        self.result = follower.update(view, pace, taken) if follower else self._watch(view, taken)
        return self.result

    def correct(self, frame: Picture, start: Start | None = None, **where: Any) -> Result:
        """Say anew where the object is in `frame`, which takes the place of the latest one."""
        start, view = resolve(start, where), self._read(frame)
        if start.template is not None:
            self._engine = self.guided = self._rough = None
            self.marked_in_part = False
            self._template, self._watcher = start.template, Watcher(start.template)
            self.result = (start.match and self._lock_on(view, start.match)) or self._watch(view)
            return self.result
        curves, self._rough = first_outlines(view, start, self._settings.quality)[0], None
        self.marked_in_part = bool(self._engine and self._engine.takes_as_part(view, curves))
        if self._engine and self.marked_in_part:
            self.result = self._engine.result
            if self.guided:
                self.guided.marked(view)
            return self.result
        given = start.outline if isinstance(start.outline, Spline) else None
        self.result = self._begin(view, curves, is_exact(start), given)
        if not is_exact(start) and start.snapped is None:
            self._rough = copy.deepcopy((view, start))  # callers reuse their buffers
        return self.result

    def panels(self) -> Panels | None:
        """The latest frame's potential, or None where there was none."""
        return self._engine.panels() if self._engine else None

    def territory(self, frames_ahead: int) -> Curves:
        """Where the object is, or soon will be, hidden parts included."""
        return self._engine.territory(frames_ahead) if self._engine else Curves.of([])

    def support(self, points: np.ndarray) -> float:
        """The mean evidence that these places are the object's; it settles disputed pixels."""
        return self._engine.support(points) if self._engine else -np.inf

    def give_way(self, result: Result) -> None:
        """Replace the latest result by one that leaves out other objects' pixels."""
        self.result = result
        if self._engine:
            self._engine.give_way(result)

    def _begin(
        self,
        view: FrameSampler,
        curves: Curves,
        exact: bool,
        spline: Spline | None = None,
        model: Any = None,
    ) -> Result:
        """Start the engine afresh. Control points that are still on the outline keep their ids."""
        last = self._engine.state.spline if self._engine else Spline()
        spline = replace(spline, next_id=max(spline.next_id, last.next_id)) if spline else last
        self._engine = Engine(
            view,
            curves,
            exact,
            self._identity,
            self._settings.stiffness,
            self._tuning,
            spline,
            model,
        )
        # A learned model knows its object's shapes better than the guide does.
        self.guided = None if self._settings.quality == "fast" or model else self._guide(view)
        return self._engine.result

    def _guide(self, view: FrameSampler) -> "Guided":
        from tracker.tracking.guidance.effort import effort_for
        from tracker.tracking.guidance.guided import Guided

        assert self._engine is not None
        return (self._guidance or Guided)(self._engine, view, effort_for(self._settings))

    def _outline_again(self, first: FrameSampler, start: Start, later: FrameSampler) -> None:
        """The second frame shows what moves, so a rough start is outlined again with its help."""
        self._rough = None
        with suppress(TrackerError):  # the first outline stands
            curves = first_outlines(first, start, self._settings.quality, later)[0]
            self._begin(first, curves, exact=False)

    def _watch(self, view: FrameSampler, taken: Sequence[Curves] = ()) -> Result:
        """Wait for the template to appear."""
        match = self._watcher.look(view, taken)
        found = match and self._lock_on(view, match)
        return found or named(self._identity, State.LOST, 0, self._size)

    def _lock_on(self, view: FrameSampler, match: Any) -> Result | None:
        """Start from a match of the template. A learned model goes on being fitted."""
        from tracker.tracking.learned import ModelFit

        rings, model = trace(match.mask()), None
        if self._template.basis is not None:
            model = ModelFit.of(self._template, match, self._settings.stiffness)
        return self._begin(view, rings, True, model=model) if len(rings) else None

    def _read(self, frame: Picture) -> FrameSampler:
        view = FrameSampler.of(frame, self._bgr)
        if view.size != self._size:
            sizes = ("x".join(map(str, size)) for size in (view.size, self._size))
            raise TrackerError("this frame is {} but the first was {}; resize it".format(*sizes))
        return view

    def _pace(self, time: float | None) -> float:
        if time is None or not math.isfinite(time):
            return 1
        before, self._time = self._time, time
        if before is None:
            return 1
        last, self._interval = self._interval, abs(time - before)
        return min(self._interval / last, _MOST_PACE) if last else 1
