"""Carrying a correction to the frames round it, and no further than it makes a difference."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from pathlib import Path

import numpy as np

from tracker.media.source import Frame, Frames, Video
from tracker.results import FrameResults, Header, Keyframe, ResultWriter, open_result
from tracker.shapes import Curves, Pose, fill
from tracker.tracking import Result, State, Tracker
from tracker.tracking.blending import join
from tracker.workflows.track.spans import BACKWARD, FORWARD, Stretch
from tracker.workflows.track.starts import start_of

SETTLED = 5
"""Frames in a row on which the new track must agree with the old, or give way to it, to end."""

# Tracks agree when they differ by half of what the correction changed, but within these limits.
_CLOSE, _FAR = 0.03, 0.12
_ARRIVED = 0.3  # a track that differs from a keyframe by less is on the same thing
_SHARED = 0.5  # of the smaller outline; two that share less are on different things
_GRID = 96
_NOTHING, _PART, _WHOLE = range(3)

Watch = Callable[[Frame, Result], None]
"""Told of each frame as it is tracked. It may raise to stop."""


class Retracker:
    def __init__(
        self, video: Video, header: Header, frames: np.ndarray, old: Callable[[int], FrameResults]
    ) -> None:
        """`frames` are those that the result has, and `old` gives what it says of one."""
        self._video, self._header, self._frames, self._old = video, header, frames, old

    def track(
        self, keyframe: Keyframe, stretch: Stretch, scratch: Path, watch: Watch
    ) -> Iterator[tuple[int, Result]]:
        """New results on both sides of an exact keyframe, up to its neighbours at most.

        A track that rejoins the old one, or arrives on the neighbour, has proved itself and
        replaces it. Otherwise the two are joined, each counting for more near its own keyframe.
        """
        before, after = stretch.around(keyframe.frame - 1)[0], stretch.around(keyframe.frame)[1]
        for neighbour, end, direction in (
            (before, stretch.first, BACKWARD),
            (after, stretch.last, FORWARD),
        ):
            stop = neighbour.frame if neighbour else end
            with ResultWriter(scratch, Header(self._header.source)) as drafts:
                proved = self._sweep(keyframe, stretch, stop, direction, drafts, watch)
            for results in open_result(scratch):
                (new,), frame = results, results.frame
                if neighbour and frame == neighbour.frame:
                    continue
                if neighbour and not proved and (old := self._old(frame).find(new.object)):
                    new = join(new, old, (frame - keyframe.frame) / (stop - keyframe.frame))
                yield frame, new

    def _sweep(
        self,
        keyframe: Keyframe,
        stretch: Stretch,
        stop: int,
        direction: int,
        drafts: ResultWriter,
        watch: Watch,
    ) -> bool:
        """Whether the track proved itself."""
        options, marked = self._header.options, self._video.frame(keyframe.frame)
        follower = Tracker(
            marked.picture,
            start_of(keyframe, stretch.subject, self._video.size),
            stiffness=options.stiffness,
            cues=options.cues,
            time=marked.time,
        )
        contest = _Contest(follower.result, self._old(marked.index).find(keyframe.object))
        with closing(self._between(marked.index, stop, direction)) as frames:
            for frame in self._processed(frames):
                new = follower.update(frame.picture, frame.time)
                if contest.replaces(new, self._old(frame.index).find(keyframe.object)):
                    drafts.write(FrameResults(frame.index, frame.time, [new]))
                watch(frame, new)
                if contest.settled == SETTLED:
                    return True
        return contest.apart < _ARRIVED

    def _between(self, start: int, stop: int, direction: int) -> Frames:
        stop = int(np.clip(stop, self._frames[0], self._frames[-1]))
        if direction == FORWARD:
            return self._video.frames(start + 1, stop + 1)
        return self._video.backwards(start - 1, stop - 1)

    def _processed(self, frames: Iterable[Frame]) -> Iterator[Frame]:
        rows = self._frames
        return (f for f in frames if rows[np.searchsorted(rows, f.index)] == f.index)


class _Contest:
    """The new track against the old, frame by frame from a correction.

    Near an occlusion a mark shows only part of the object, so the new track can be the worse. Where
    the old one sees more, it stands, unless the new one has shown it to be on something else.
    """

    def __init__(self, marked: Result, old: Result | None) -> None:
        self.settled, self.apart = 0, 1.0
        self._misled = self._was_hidden = False
        self._compare(marked, old)
        self._tolerance = min(max(self.apart / 2, _CLOSE), _FAR)

    def replaces(self, new: Result, old: Result | None) -> bool:
        self._compare(new, old)
        whole = _sight(old) == _WHOLE
        larger = whole and old is not None and old.area > new.area
        stands = not self._misled and (_sight(old) > _sight(new) or (self._was_hidden and larger))
        self.settled = self.settled + 1 if self.apart < self._tolerance or (whole and stands) else 0
        return not stands

    def _compare(self, new: Result, old: Result | None) -> None:
        self.apart = 1.0
        self._was_hidden |= _sight(old) != _WHOLE
        if old is None or not len(old.curves):
            self._misled = False  # whatever it finds next is a fresh start
        elif _sight(new) == _WHOLE:
            a, b = _on_one_grid(new.curves, old.curves)
            self._misled = bool((a & b).sum() <= _SHARED * min(a.sum(), b.sum()))
            if _sight(old) == _WHOLE:
                self.apart = int((a ^ b).sum()) / max(int((a | b).sum()), 1)


def _sight(result: Result | None) -> int:
    """How much of its object a result sees."""
    if result is None or not len(result.curves):
        return _NOTHING
    return _WHOLE if result.state is State.TRACKED else _PART


def _on_one_grid(*outlines: Curves) -> list[np.ndarray]:
    x, y, w, h = Curves.of(outline.points for outline in outlines).box
    grid = Pose.of(x, y, scale=max(w, h, 1) / _GRID).inverse()
    return [fill(outline.moved(grid), (_GRID, _GRID)) for outline in outlines]
