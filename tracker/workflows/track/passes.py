"""The two passes of a run. The backward pass leaves drafts; the forward pass joins them to its own
track, so final results come in frame order, and no pass holds more than a few frames."""

import math
from collections import defaultdict, deque
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import chain, repeat
from typing import NamedTuple

from tracker.errors import TrackerError
from tracker.media.video import Frame, Video
from tracker.results import FrameResults, Header, Keyframe, ResultFile, Subject
from tracker.shapes import Size
from tracker.tracking import MultiTracker, Panels, Result, State
from tracker.tracking.blending import join, smoothed
from tracker.tracking.disputes import apart
from tracker.workflows.track.spans import BACKWARD, FORWARD, Leg, Stretch, legs, resumed, stretches
from tracker.workflows.track.starts import start_of


class Tracked(NamedTuple):
    frame: Frame
    results: FrameResults
    panels: Panels | None = None


class Passes:
    def __init__(self, video: Video, header: Header) -> None:
        self._video, self._options = video, header.options
        self._plan = stretches(header)
        self._keyed = {(k.frame, k.object) for stretch in self._plan for k in stretch.keyframes}
        self._key_frames = {frame for frame, _ in self._keyed}

    def check(self) -> None:
        """Refuse, before any work, a start that the engine cannot hold on to."""
        trials = sorted(
            (
                (keyframe, stretch.subject)
                for stretch in self._plan
                for keyframe in stretch.keyframes
            ),
            key=lambda trial: trial[0].frame,
        )
        held: set[int] = set()
        refused: dict[int, TrackerError] = {}
        with closing(self._video):
            for keyframe, subject in trials:
                if keyframe.exact and subject.id in held:
                    continue
                try:
                    start = start_of(keyframe, subject, self._video.size)
                    self._new_group().add(self._video.frame(keyframe.frame).picture, start)
                    held.add(subject.id)
                except TrackerError as error:
                    where = f"object {subject.id} at frame {keyframe.frame}: "
                    refused[subject.id] = TrackerError(f"{where * (len(trials) > 1)}{error}")
                    if not keyframe.exact:
                        raise refused[subject.id] from error
        for id in sorted(refused.keys() - held):
            raise refused[id]

    def backward_count(self) -> int:
        """About how many frames the backward pass visits."""
        todo = legs(self._plan, BACKWARD)
        if not todo:
            return 0
        first, last = _extent(todo)
        return (last - first) // (self._options.step or 1) + 1

    def backward(self, earlier: ResultFile | None) -> Generator[FrameResults, None, None]:
        """Drafts, from the last keyframe back, or from where an `earlier` pass stopped."""
        todo, reached = legs(self._plan, BACKWARD), math.inf
        if earlier:
            reached = int(earlier.frames[0])
            todo = resumed(todo, BACKWARD, earlier, reached)
        if not todo:
            return
        with closing(self.frames(*_extent(todo), BACKWARD)) as frames:
            for frame, found, _ in self._sweep(frames, todo, BACKWARD):
                if found and frame.index < reached:
                    results = [
                        found.get(stretch.subject.id) or _lost(stretch.subject, self._video.size)
                        for stretch in self._present(frame.index)
                    ]
                    yield FrameResults(frame.index, frame.time, results, draft=True)

    def forward(
        self, drafts: ResultFile | None, reached: int | None, show_potential: bool
    ) -> Generator[Tracked, None, None]:
        """Final results; only those after frame `reached`, up to which `drafts` has final ones."""
        todo, first = legs(self._plan, FORWARD), self._options.first
        if drafts and reached is not None:
            todo = resumed(todo, FORWARD, drafts, reached)
            first = min([reached, *(leg.keyframes[0].frame for leg in todo)])
        with closing(self.frames(first, self._options.last)) as frames:
            joined = (
                Tracked(frame, self._joined(frame, found, drafts), _panels(group, show_potential))
                for frame, found, group in self._sweep(frames, todo, FORWARD)
            )
            for tracked in self._smoothed(joined) if self._options.smooth else joined:
                if reached is None or tracked.frame.index > reached:
                    yield tracked

    def frames(
        self, first: int, last: int | None, direction: int = FORWARD
    ) -> Generator[Frame, None, None]:
        """Every `step`th frame of the run from `first` to `last`, and any keyframes between."""
        origin, step = self._options.first, self._options.step or 1
        stride = step if all((frame - origin) % step == 0 for frame in self._key_frames) else 1
        if direction == FORWARD:
            frames = self._video.frames(first, None if last is None else last + 1, stride)
        else:
            frames = self._video.backwards(last or 0, first - 1, stride)
        with closing(frames):
            for frame in frames:
                if (frame.index - origin) % step == 0 or frame.index in self._key_frames:
                    yield frame

    def _new_group(self) -> MultiTracker:
        return MultiTracker(stiffness=self._options.stiffness, cues=self._options.cues)

    def _present(self, frame: int) -> list[Stretch]:
        return [stretch for stretch in self._plan if stretch.first <= frame <= stretch.last]

    def _sweep(
        self, frames: Iterable[Frame], todo: list[Leg], direction: int
    ) -> Iterator[tuple[Frame, dict[int, Result], MultiTracker]]:
        """Follow all legs at once, each object from its first keyframe through its others."""
        group, stops = self._new_group(), dict[int, int]()
        due = defaultdict(list)
        for leg in todo:
            for keyframe in leg.keyframes:
                due[keyframe.frame].append((leg, keyframe))
        for frame in frames:
            for id in [id for id, stop in stops.items() if (frame.index - stop) * direction > 0]:
                group.remove(id)
                del stops[id]
            results = group.update(frame.picture, frame.time) if stops else []
            found = {result.object: result for result in results}
            for leg, keyframe in due.pop(frame.index, ()):
                found[keyframe.object] = self._set_out(group, stops, frame, leg, keyframe)
            yield frame, found, group

    def _set_out(
        self, group: MultiTracker, stops: dict[int, int], frame: Frame, leg: Leg, key: Keyframe
    ) -> Result:
        start = start_of(key, leg.subject, self._video.size)
        result = _lost(leg.subject, self._video.size)
        try:
            if key.object in stops:
                result = group.correct(key.object, frame.picture, start)
            else:
                result = group.add(frame.picture, start, time=frame.time)
                stops[key.object] = leg.stop
        except TrackerError:
            if not key.exact:  # an exact outline stands, even if it is too small to track from
                raise
        if key.exact and key.outline is not None:
            return replace(result, state=State.TRACKED, confidence=1.0, curves=key.outline)
        return result

    def _joined(
        self, frame: Frame, found: dict[int, Result], drafts: ResultFile | None
    ) -> FrameResults:
        index, results = frame.index, []
        draft = drafts.get(index) if drafts else None
        for stretch in self._present(index):
            id = stretch.subject.id
            before, after = stretch.around(index)
            forward, backward = found.get(id), draft.find(id) if draft and after else None
            if forward and backward and before and after and before.frame < index:
                forward = join(
                    forward, backward, (index - before.frame) / (after.frame - before.frame)
                )
            results.append(forward or backward or _lost(stretch.subject, self._video.size))
        mixed = draft is not None or index in self._key_frames
        return FrameResults(index, frame.time, self._apart(index, results) if mixed else results)

    def _apart(self, frame: int, results: list[Result]) -> list[Result]:
        """Keyframes, and then the surest, keep the pixels that are disputed."""
        ranked = sorted(
            results, key=lambda r: ((frame, r.object) not in self._keyed, -r.confidence)
        )
        return sorted(apart(ranked), key=lambda result: result.object)

    def _smoothed(self, track: Iterable[Tracked]) -> Iterator[Tracked]:
        """The window stays symmetric, so nothing lags: it narrows at ends, gaps and keyframes."""
        radius = math.ceil(2 * self._options.smooth)
        window: deque[FrameResults | None] = deque([None] * 2 * radius, 2 * radius + 1)
        waiting: deque[Tracked] = deque()
        for newest in chain(track, repeat(None, radius)):
            window.append(newest.results if newest else None)
            waiting.extend([newest] if newest else [])
            if (middle := window[radius]) is not None:
                results = [self._smoothed_in(list(window), result.object) for result in middle]
                final = FrameResults(middle.frame, middle.time, self._apart(middle.frame, results))
                yield waiting.popleft()._replace(results=final)

    def _smoothed_in(self, window: list[FrameResults | None], id: int) -> Result:
        radius = len(window) // 2
        track = [results.find(id) if results else None for results in window]
        reach = radius
        for place, (results, result) in enumerate(zip(window, track, strict=True)):
            if not results or not result or result.state is not State.TRACKED:
                reach = min(reach, max(abs(place - radius) - 1, 0))
            elif (results.frame, id) in self._keyed:
                reach = min(reach, abs(place - radius))
        near = [result for result in track[radius - reach : radius + reach + 1] if result]
        return smoothed(near, self._options.smooth) if reach else near[0]


def _extent(backward: list[Leg]) -> tuple[int, int]:
    return min(leg.stop for leg in backward), max(leg.keyframes[0].frame for leg in backward)


def _lost(subject: Subject, size: Size) -> Result:
    return Result(subject.id, State.LOST, 0.0, size, name=subject.name, label=subject.label)


def _panels(group: MultiTracker, wanted: bool) -> Panels | None:
    """Those of the first object that is being followed."""
    return group.panels(min(r.object for r in group.results)) if wanted and group.results else None
