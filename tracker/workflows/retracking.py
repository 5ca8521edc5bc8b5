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
from tracker.workflows.legs import BACKWARD, FORWARD, Stretch
from tracker.workflows.starts import start_of

SETTLED = 5
"""Frames in a row on which the new track must agree with the old, to have rejoined it."""

# Tracks agree when they differ by half of what the correction changed, but within these limits.
_CLOSE, _FAR = 0.03, 0.12
_ARRIVED = 0.3  # a track that differs from a keyframe by less is on the same thing
_GRID = 96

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
        change = difference(follower.result, self._old(marked.index).find(keyframe.object))
        tolerance, agreed, apart = min(max(change / 2, _CLOSE), _FAR), 0, 1.0
        with closing(self._between(marked.index, stop, direction)) as frames:
            for frame in self._processed(frames):
                new, old = follower.update(frame.picture, frame.time), self._old(frame.index)
                drafts.write(FrameResults(frame.index, frame.time, [new]))
                watch(frame, new)
                apart = difference(new, old.find(keyframe.object))
                agreed = agreed + 1 if apart < tolerance else 0
                if agreed == SETTLED:
                    return True
        return apart < _ARRIVED

    def _between(self, start: int, stop: int, direction: int) -> Frames:
        stop = int(np.clip(stop, self._frames[0], self._frames[-1]))
        if direction == FORWARD:
            return self._video.frames(start + 1, stop + 1)
        return self._video.backwards(start - 1, stop - 1)

    def _processed(self, frames: Iterable[Frame]) -> Iterator[Frame]:
        rows = self._frames
        return (f for f in frames if rows[np.searchsorted(rows, f.index)] == f.index)


def difference(new: Result, old: Result | None) -> float:
    """One minus the overlap of two tracked outlines; 1 if either is not that."""
    if old is None or any(r.state is not State.TRACKED or not len(r.curves) for r in (new, old)):
        return 1.0
    x, y, w, h = Curves.of([new.curves.points, old.curves.points]).box
    grid = Pose.of(x, y, scale=max(w, h, 1) / _GRID).inverse()
    a, b = (fill(result.curves.moved(grid), (_GRID, _GRID)) for result in (new, old))
    return int((a ^ b).sum()) / max(int((a | b).sum()), 1)
