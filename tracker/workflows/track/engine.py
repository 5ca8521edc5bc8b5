"""The keyframe engine, under both `track` and `edit`: objects followed from their keyframes.

A backward pass leaves drafts, and the forward pass joins them to its own track. So final results
come in frame order, and no pass holds more than a few frames.
"""

import math
from collections import defaultdict, deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tracker.errors import TrackerError
from tracker.media.video import Frame, Video
from tracker.results import FrameResults, Header, Keyframe, ResultFile, Subject
from tracker.shapes import Curves
from tracker.tracking import Panels, Result, Start, State, Tracker
from tracker.tracking.blending import join
from tracker.tracking.disputes import apart
from tracker.tracking.guidance import TwoWayTracker
from tracker.workflows.track.ids import IdKeeper, with_ids_of
from tracker.workflows.track.smoothing import smooth_track
from tracker.workflows.track.spans import BACKWARD, FORWARD, Segment, Span, resumed, segments, spans
from tracker.workflows.track.starts import is_rough, lost, snapped, start_of


class Tracked(NamedTuple):
    frame: Frame
    results: FrameResults
    panels: Panels | None = None


class KeyframeEngine:
    def __init__(
        self,
        video: Video,
        header: Header,
        only: np.ndarray | None = None,
        taken: Callable[[int], Sequence[Curves]] = lambda frame: (),
    ) -> None:
        """`only` lists the frames to visit, where those are not the header's steps. `taken` gives
        the outlines in a frame that belong to objects which are not being tracked."""
        self._video, self._options, self._taken = video, header.options, taken
        self._only = None if only is None else frozenset(only.tolist())
        self.plan = spans(header)
        self._keyed = {(k.frame, k.object) for span in self.plan for k in span.keyframes}
        self._key_frames = {frame for frame, _ in self._keyed}
        self._starts: dict[Keyframe, Start] = {}

    def check(self) -> None:
        """Outline the rough starts, and refuse before any work one that cannot be held on to."""
        marks = [(keyframe, span.subject) for span in self.plan for keyframe in span.keyframes]
        held: set[int] = set()
        refused: dict[int, TrackerError] = {}
        for keyframe, subject in sorted(marks, key=lambda mark: mark[0].frame):
            if keyframe.exact and subject.id in held:
                continue
            try:
                start = self._start(keyframe, subject)
                if start.template is None:
                    picture = self._video.frame(keyframe.frame).picture
                    Tracker(picture, start, settings=replace(self._options, quality="fast"))
                held.add(subject.id)
            except TrackerError as error:
                where = f"object {subject.id} at frame {keyframe.frame}: "
                refused[subject.id] = TrackerError(f"{where * (len(marks) > 1)}{error}")
                if not keyframe.exact:
                    raise refused[subject.id] from error
        self._video.close()
        for id in sorted(refused.keys() - held):
            raise refused[id]

    def backward_count(self) -> int:
        """About how many frames the backward pass visits."""
        todo = segments(self.plan, BACKWARD)
        return self.count(*_extent(todo)) if todo else 0

    def count(self, first: int, last: int) -> int:
        """About how many frames are visited from `first` to `last`."""
        if self._only is not None:
            return sum(first <= frame <= last for frame in self._only)
        return (last - first) // (self._options.step or 1) + 1

    def backward(self, earlier: ResultFile | None = None) -> Generator[Tracked, None, None]:
        """Drafts, from the last keyframe back, or from where an `earlier` pass stopped."""
        todo, reached = segments(self.plan, BACKWARD), math.inf
        if earlier:
            reached = int(earlier.frames[0])
            todo = resumed(todo, BACKWARD, earlier, reached)
        if not todo:
            return
        with closing(self.follow(todo, BACKWARD, *_extent(todo))) as track:
            for frame, found, _ in track:
                if found and frame.index < reached:
                    draft = found.holding(
                        found.find(span.subject.id) or lost(span.subject, self._video.size)
                        for span in self._present(frame.index)
                    )
                    draft.draft = True
                    yield Tracked(frame, draft)

    def forward(
        self, drafts: ResultFile | None = None, reached: int | None = None, panels: bool = False
    ) -> Generator[Tracked, None, None]:
        """Final results; only those after frame `reached`, up to which `drafts` has final ones."""
        todo, first, ids = segments(self.plan, FORWARD), self._options.first, IdKeeper()
        if drafts and reached is not None:
            todo = resumed(todo, FORWARD, drafts, reached)
            first = min([reached, *(segment.keyframes[0].frame for segment in todo)])
        with closing(self.follow(todo, FORWARD, first, self._options.last, panels)) as followed:
            track: Iterable[Tracked] = followed
            track = (t._replace(results=self._joined(t.results, drafts, ids)) for t in track)
            if self._options.smooth:
                track = self._smoothed(track)
            for tracked in track:
                if reached is None or tracked.frame.index > reached:
                    yield tracked

    def frames(
        self, first: int, last: int | None, direction: int = FORWARD
    ) -> Generator[Frame, None, None]:
        """Every `step`th frame of the run from `first` to `last`, and any keyframes between."""
        origin, step, only = self._options.first, self._options.step or 1, self._only
        stride = step if all((frame - origin) % step == 0 for frame in self._key_frames) else 1
        stride = stride if only is None else 1
        if direction == FORWARD:
            frames = self._video.frames(first, None if last is None else last + 1, stride)
        else:
            frames = self._video.backwards(last or 0, first - 1, stride)
        with closing(frames):
            for frame in frames:
                due = (frame.index - origin) % step == 0 if only is None else frame.index in only
                if due or frame.index in self._key_frames:
                    yield frame

    def follow(
        self,
        todo: list[Segment],
        direction: int,
        first: int,
        last: int | None,
        panels: bool = False,
    ) -> Generator[Tracked, None, None]:
        """Follow all segments at once, each object from its first keyframe through its others."""
        due = defaultdict(list)
        for segment in todo:
            for keyframe in segment.keyframes:
                due[keyframe.frame].append((segment, keyframe))
        group, stops = TwoWayTracker(self._options), dict[int, int]()
        # The guide settles a frame only once it has looked at a later one, so frames wait here.
        waiting: deque[tuple[Frame, list[Result], Panels | None]] = deque()

        def settled(finished: Iterable[list[Result]]) -> Iterator[Tracked]:
            for results in finished:
                frame, exact, shown = waiting.popleft()
                yield Tracked(frame, _frame_results(frame, results, exact), shown)

        with closing(self.frames(first, last, direction)) as frames:
            for frame in frames:
                for id in [id for id, end in stops.items() if (frame.index - end) * direction > 0]:
                    del stops[id]
                    if stops:
                        group.remove(id)
                    else:
                        yield from settled(group.flush())
                        group = TwoWayTracker(self._options)
                if stops:
                    group.update(frame.picture, frame.time, self._taken(frame.index))
                marks = due.pop(frame.index, ())
                exact = [r for mark in marks if (r := self._set_out(group, stops, frame, *mark))]
                waiting.append(
                    (frame, exact, group.panels(min(stops)) if panels and stops else None)
                )
                yield from settled(group.ready() if stops else [[]])
            yield from settled(group.flush() if stops else ())

    def _start(self, keyframe: Keyframe, subject: Subject) -> Start:
        """Both passes set out from one outline, which is found once, with the next frame's help."""
        if keyframe not in self._starts:
            video, start = self._video, start_of(keyframe, subject)
            if is_rough(start):
                picture, later = video.frame(keyframe.frame).picture, None
                with suppress(TrackerError):  # there is none after the last
                    later = video.frame(keyframe.frame + 1).picture
                start = snapped(start, picture, self._options.quality, later)
            self._starts[keyframe] = start
        return self._starts[keyframe]

    def _set_out(
        self,
        group: TwoWayTracker,
        stops: dict[int, int],
        frame: Frame,
        segment: Segment,
        keyframe: Keyframe,
    ) -> Result | None:
        """Start or correct an object. An exact outline is returned, as it is the final result."""
        start = self._start(keyframe, segment.subject)
        result = lost(segment.subject, self._video.size)
        try:
            if keyframe.object in stops:
                result = group.correct(keyframe.object, frame.picture, start)
            else:
                result = group.add(frame.picture, start, time=frame.time)
                stops[keyframe.object] = segment.stop
        except TrackerError:
            if not keyframe.exact:  # an exact outline stands, even if it is too small to track from
                raise
        if keyframe.outline is None or is_rough(start):
            return None
        return replace(result, state=State.TRACKED, confidence=1.0, curves=keyframe.outline)

    def _present(self, frame: int) -> list[Span]:
        return [span for span in self.plan if span.first <= frame <= span.last]

    def _joined(
        self, found: FrameResults, drafts: ResultFile | None, ids: IdKeeper
    ) -> FrameResults:
        index, results = found.frame, []
        draft = drafts.get(index) if drafts else None
        for span in self._present(index):
            id = span.subject.id
            before, after = span.around(index)
            forward, backward = found.find(id), draft.find(id) if draft else None
            if before is None:
                result = backward
            elif forward and backward and after and before.frame < index:
                along = (index - before.frame) / (after.frame - before.frame)
                result = join(forward, backward, along)
                result = result if result is backward else with_ids_of(result, forward)
            else:
                result = forward
                if backward and before is span.keyframes[0] and before.frame == index:
                    ids.keep(backward, BACKWARD)  # the two tracks meet here, in one outline
            if result is None:
                results.append(lost(span.subject, self._video.size))
            else:
                results.append(ids.keep(result, BACKWARD if result is backward else FORWARD))
        mixed = draft is not None or index in self._key_frames
        return found.holding(self._apart(index, results) if mixed else results)

    def _apart(self, frame: int, results: Iterable[Result]) -> list[Result]:
        """Keyframes, and then the surest, keep the pixels that are disputed."""
        keyed = self._keyed
        return apart(sorted(results, key=lambda r: ((frame, r.object) not in keyed, -r.confidence)))

    def _smoothed(self, track: Iterable[Tracked]) -> Iterator[Tracked]:
        waiting: deque[Tracked] = deque()

        def unsmoothed() -> Iterator[FrameResults]:
            for tracked in track:
                waiting.append(tracked)
                yield tracked.results

        for results in smooth_track(unsmoothed(), self._options.smooth, self._keyed):
            results = results.holding(self._apart(results.frame, results))
            yield waiting.popleft()._replace(results=results)


def _frame_results(frame: Frame, found: list[Result], exact: list[Result]) -> FrameResults:
    results = FrameResults(frame.index, frame.time, found, stored_size=frame.stored_size)
    return results.holding({r.object: r for r in (*found, *exact)}.values()) if exact else results


def _extent(backward: list[Segment]) -> tuple[int, int]:
    return min(s.stop for s in backward), max(s.keyframes[0].frame for s in backward)
