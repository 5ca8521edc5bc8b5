"""Effects on frames as they arrive. Hiding keeps its one rule, but can only look back."""

from collections import defaultdict
from functools import partial

import numpy as np

from tracker.errors import TrackerError
from tracker.media.source import PLAYBACK_RATE
from tracker.picture import Picture
from tracker.render.covers import Cover, Patch
from tracker.render.effects import Effect
from tracker.render.hiding import hide
from tracker.render.painters import Draw, OutlinePainter, doubt_notes
from tracker.render.tracks import ROW, Span, Track, row_of, sides_of
from tracker.results import FrameResults, Subject
from tracker.shapes import Box, Size
from tracker.tracking.result import Result

_HISTORY = 5.0  # seconds that are kept of each object, which is longer than any proof looks back


class LiveEffect:
    """Call `step` once for each tracked frame, in order, and `close` at the end."""

    def __init__(self, effect: Effect, size: Size, rate: float | None) -> None:
        if effect.name == "crop":
            raise TrackerError("a crop must look ahead; keep a --result, and use tracker render")
        self._effect, self._size, self._rate = effect, size, rate or PLAYBACK_RATE
        self._outlines = OutlinePainter(effect, size)
        self._objects: defaultdict[int, _Recent] = defaultdict(_Recent)

    def confirm(self, object: int, box: Box | None = None) -> None:
        """The user has marked this object, which ends any doubt about its next outline.
        If they drew a `box`, all of that stays covered, whatever the outline takes in."""
        self._objects[object].awaiting, self._objects[object].box = True, box

    def distrust(self, object: int) -> None:
        """This object was lost before the effect began, so only a new mark proves where it is."""
        self._objects[object].awaiting = False

    def step(self, picture: Picture, results: FrameResults) -> Draw:
        if not self._effect.hides:
            seconds = results.frame / self._rate if results.time is None else results.time
            return self._outlines.step(picture, results, seconds)
        patches = [
            self._objects[result.object].add(results.frame, result, self._rate, self._size)
            for result in results
        ]
        if not self._objects:  # whatever is to be hidden has not been marked yet
            patches.append(Patch.everything(self._size))
        return partial(hide, picture, patches, self._effect)

    def notes(self) -> list[str]:
        """Lines on the frames that the user should look at."""
        return [
            note
            for seen in self._objects.values()
            for note in doubt_notes(seen.title, self._effect, seen.doubtful, seen.unbounded)
        ]

    def close(self) -> None:
        self._outlines.close()


class _Recent:
    """One object's last few seconds, and the spans in which it has been in doubt."""

    def __init__(self) -> None:
        self.awaiting = True
        """Whether its next outline is the user's own."""
        self.box: Box | None = None
        self.title = ""
        self.doubtful: list[Span] = []
        self.unbounded: list[Span] = []
        self._rows, self._proved = np.empty(0, ROW), np.empty(0, bool)

    def add(self, frame: int, result: Result, rate: float, size: Size) -> Patch:
        self.title = Subject(result.object, result.name, result.label).title
        previous = int(self._rows["frame"][-1]) if len(self._rows) else None
        self._remember(frame, result, rate)
        patch, doubtful = Patch.everything(size), True
        if self._proved.any():
            cover = Cover(Track(self._rows, np.empty((0, 2))), rate, size, self._proved)
            self._proved, patch = cover.proved, cover.at(frame) or patch
            doubtful = bool(cover.doubtful(range(frame, frame + 1))[0])
        unbounded = bool(np.isinf(patch.sides[0]))
        for spans, flagged in ((self.doubtful, doubtful), (self.unbounded, unbounded)):
            if flagged:
                first = spans.pop()[0] if spans and spans[-1][1] == previous else frame
                spans.append((first, frame))
        return patch

    def _remember(self, frame: int, result: Result, rate: float) -> None:
        rows, row = self._rows, row_of(frame, result)
        again = rows["frame"] == frame  # as a paused frame may come
        if len(result.curves) and (self.awaiting or rows["marked"][again].any()):
            row["marked"], row["drawn"] = True, sides_of(self.box or result.box)
            self.awaiting = False
        old = rows["frame"] < frame - _HISTORY * rate
        old[-1:] = False
        kept = ~old & ~again
        # The latest mark stays for its size, but once it is old it no longer proves anything.
        kept[np.flatnonzero(~np.isnan(rows["drawn"][:, 0]) & ~again)[-1:]] = True
        rows["marked"][old] = False
        self._rows = np.concatenate([rows[kept], row])
        self._proved = np.append((self._proved & ~old)[kept], row["marked"])
