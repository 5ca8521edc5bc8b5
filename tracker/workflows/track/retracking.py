"""Tracking part of a result again, without harm to the rest of it."""

import tempfile
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from tracker.errors import TrackerError
from tracker.media.outputs import writing
from tracker.media.source import Frame, Video
from tracker.results import FrameResults, Header, Keyframe, ResultWriter, Subject, open_result
from tracker.shapes import Curves
from tracker.shapes.overlap import shared_area
from tracker.tracking import Result
from tracker.tracking.blending import join
from tracker.tracking.disputes import apart
from tracker.workflows import OnProgress
from tracker.workflows.track.contest import Contest, on_one_thing
from tracker.workflows.track.engine import KeyframeEngine, Tracked
from tracker.workflows.track.ids import with_ids_of
from tracker.workflows.track.spans import BACKWARD, BOTH, FORWARD, Segment, Span, keyframe_from

_CLAIMED = 0.2  # of a mark; a smaller overlap with another object is only their common edge

Watch = Callable[[Frame, Result], None]
"""Told of each object in each frame as it is tracked. It may raise to stop."""

Changes = Generator[FrameResults, None, None]
"""Whole frames, to take the place of those that stand. A frame may come again."""


class Retracker:
    """Approved frames stay as they are, and so do other objects, unless a mark lies within one."""

    def __init__(
        self,
        video: Video,
        header: Header,
        frames: np.ndarray,
        standing: Callable[[int], FrameResults | None],
    ) -> None:
        """`frames` are those to work on, in order; `standing` gives what the result says of one."""
        self._video, self._header, self._frames = video, header, frames
        # A frame is asked for when it is tracked, and again when the guide has settled it.
        self._standing = lru_cache(64)(standing)
        self._subjects = {subject.id: subject for subject in header.objects}
        self._keyed = {(keyframe.frame, keyframe.object) for keyframe in header.keyframes}
        self._tracked: set[int] = set()
        self._yielding: set[int] = set()

    def correct(self, keyframe: Keyframe, watch: Watch = lambda frame, result: None) -> Changes:
        """Carry one of the header's exact keyframes both ways, as far as it makes a difference."""
        engine = self._engine([keyframe.object], self._header.keyframes, [keyframe])
        span = next(span for span in engine.plan if keyframe in span.keyframes)
        alone, index = Segment(span.subject, (keyframe,), keyframe.frame), keyframe.frame
        (marked,) = engine.follow([alone], FORWARD, index, index)
        (result,) = marked.results
        result = result if keyframe.spline else self._with_standing_ids(index, result)
        yield self._laid_over(marked.results.holding([result]))
        for direction in (BACKWARD, FORWARD):
            for results in self._carried(engine, span, keyframe, direction, watch):
                yield self._laid_over(results)

    def retrack(
        self,
        objects: Iterable[int],
        first: int,
        last: int,
        direction: int = BOTH,
        watch: Watch = lambda frame, result: None,
        progress: OnProgress | None = None,
    ) -> Changes:
        """Track objects through all frames from `first` to `last`.

        With `BOTH`, they are tracked from their keyframes there and from the outlines that stand
        just outside, and the tracks are joined. With one direction, they set out from the outlines
        that stand at that end.
        """
        objects, frames = list(objects), self._frames
        begin, end = frames.searchsorted(first), frames.searchsorted(last, "right")
        ends = {FORWARD: [begin], BACKWARD: [end - 1], BOTH: [begin - 1, end]}[direction]
        seeds = [int(frames[row]) for row in ends if 0 <= row < len(frames)]
        anchors = [k for id in objects for k in self._anchors(self._subjects[id], seeds)]
        marks = [k for k in self._header.keyframes if k.object in objects]
        low, high = min([first, *seeds]), max([last, *seeds])
        engine = self._engine(objects, [*marks, *anchors], marks, low, high)
        if not engine.plan:
            raise TrackerError(
                f"there is no outline to track from in frames {first} to {last}; mark one there"
            )
        total = engine.backward_count() * (direction != FORWARD)
        total += engine.count(low, high) * (direction != BACKWARD)
        fixed = {(keyframe.frame, keyframe.object) for keyframe in anchors}
        with closing(self._passes(engine, direction)) as track:
            for done, (frame, found, _) in enumerate(track, 1):
                new = [
                    result
                    for result in found
                    if (frame.index, result.object) not in fixed
                    and not self._subjects[result.object].is_approved(frame.index)
                    and _reaches(engine.plan, result.object, frame.index, direction, found.draft)
                ]
                for result in new:
                    watch(frame, result)
                if new and first <= frame.index <= last:
                    yield self._laid_over(found.holding(new))
                if progress:
                    progress(done, total)

    def _engine(
        self,
        objects: Sequence[int],
        keyframes: Sequence[Keyframe],
        marks: Sequence[Keyframe],
        first: int = 0,
        last: int | None = None,
    ) -> KeyframeEngine:
        self._tracked = set(objects)
        self._yielding = {id for mark in marks for id in self._marked_within(mark)}
        last = int(self._frames[-1] if last is None else min(last, self._frames[-1]))
        first = int(max(first, self._frames[0]))
        header = replace(
            self._header,
            options=replace(self._header.options, first=first, last=last, smooth=0),
            objects=tuple(self._subjects[id] for id in sorted(objects)),
            keyframes=tuple(keyframes),
        )
        return KeyframeEngine(self._video, header, self._frames, self._taken)

    def _marked_within(self, mark: Keyframe) -> Iterator[int]:
        """Larger objects that held a part of what the user has marked, and so were wrong.

        The frames beside it count too, since the mark may already have been cut out of its own.
        """
        if mark.outline is None:
            return
        row, area = self._frames.searchsorted(mark.frame), mark.outline.area
        for frame in self._frames[max(row - 1, 0) : row + 2].tolist():
            for other in self._standing(frame) or ():
                shared = shared_area(mark.outline, other.curves)
                if shared > _CLAIMED * area and (
                    other.area > area or shared > (1 - _CLAIMED) * area
                ):
                    yield other.object

    def _anchors(self, subject: Subject, seeds: list[int]) -> Iterator[Keyframe]:
        """Outlines that stand and are tracked from: at the `seeds`, and where approval ends."""
        for frame in {*seeds, *(end for span in subject.approved for end in span)}:
            result = self._result(frame, subject.id)
            if result and len(result.curves) and (frame, subject.id) not in self._keyed:
                yield keyframe_from(result, frame)

    def _passes(self, engine: KeyframeEngine, direction: int) -> Generator[Tracked, None, None]:
        if direction != BOTH:
            yield from engine.forward() if direction == FORWARD else engine.backward()
            return
        with self._scratch() as (path, drafts), closing(engine.backward()) as backward:
            for tracked in backward:
                drafts.write(tracked.results)
                yield tracked
            yield from engine.forward(open_result(path))

    def _carried(
        self, engine: KeyframeEngine, span: Span, keyframe: Keyframe, direction: int, watch: Watch
    ) -> Iterator[FrameResults]:
        """New results on one side of a keyframe, up to the next frame that a user has settled.

        A track that rejoins the old one, or arrives on that frame's outline, has proved itself and
        replaces it. Otherwise the two are joined, each counting for more near its own keyframe.
        """
        id, origin = keyframe.object, keyframe.frame
        settled = [k.frame for k in span.keyframes]
        for first, last in span.subject.approved:
            settled += [first, last, min(max(origin + direction, first), last)]
        ahead = [
            f for f in settled if (f - origin) * direction > 0 and span.first <= f <= span.last
        ]
        anchor = min(ahead, key=lambda frame: abs(frame - origin), default=None)
        stop = (span.first, span.last)[direction == FORWARD] if anchor is None else anchor
        segment = Segment(span.subject, (keyframe,), stop)
        with self._scratch() as (path, drafts):
            low, high = sorted((origin, stop))
            with closing(engine.follow([segment], direction, low, high)) as track:
                contest = Contest(next(track).results[0], self._result(origin, id))
                for frame, found, _ in track:
                    if not found:  # the mark is too small to track from
                        break
                    if contest.replaces(found[0], self._result(frame.index, id)):
                        drafts.write(found)
                    watch(frame, found[0])
                    if contest.over:
                        break
            for found in open_result(path):
                (new,), old = found, self._result(found.frame, id)
                if found.frame == anchor:
                    continue
                if anchor is not None and old and not contest.proved:
                    new = join(new, old, (found.frame - origin) / (anchor - origin))
                yield found.holding([self._with_standing_ids(found.frame, new)])

    @contextmanager
    def _scratch(self) -> Iterator[tuple[Path, ResultWriter]]:
        """A result file for drafts, which would not all fit in memory."""
        with tempfile.TemporaryDirectory(prefix="tracker-") as folder, writing(folder):
            path = Path(folder, "drafts.jsonl")
            header = Header(self._header.source, objects=self._header.objects)
            with ResultWriter(path, header) as drafts:
                yield path, drafts

    def _result(self, frame: int, object: int) -> Result | None:
        results = self._standing(frame)
        return results.find(object) if results else None

    def _with_standing_ids(self, frame: int, new: Result) -> Result:
        """So that ids go on into the frames on either side, which are not changed."""
        old = self._result(frame, new.object)
        if old is None or not on_one_thing(new, old):
            return new
        return replace(with_ids_of(new, old), pose=new.pose)

    def _holds(self, frame: int, result: Result) -> bool:
        """Whether a result that stands keeps its pixels from the objects that are tracked."""
        id = result.object
        if self._subjects[id].is_approved(frame):
            return True
        return id not in self._tracked and (id not in self._yielding or (frame, id) in self._keyed)

    def _taken(self, frame: int) -> list[Curves]:
        others = (r for r in self._standing(frame) or () if r.object not in self._tracked)
        return [r.curves for r in others if len(r.curves) and self._holds(frame, r)]

    def _laid_over(self, new: FrameResults) -> FrameResults:
        """The frame that stands, with new results in it and no pixel in two outlines."""
        frame = new.frame
        kept = [old for old in self._standing(frame) or () if not new.find(old.object)]
        marked = [r for r in new if (frame, r.object) in self._keyed]
        ranked = [r for r in kept if self._subjects[r.object].is_approved(frame)]
        ranked += marked
        ranked += [r for r in kept if self._holds(frame, r)]
        ranked += [*new, *kept]
        results = new.holding(apart(list(dict.fromkeys(ranked))))
        results.draft = False
        return results


def _reaches(plan: list[Span], object: int, frame: int, direction: int, draft: bool) -> bool:
    """Whether a pass has come to this frame from a keyframe, and so has something to say."""
    span = next(s for s in plan if s.subject.id == object and s.first <= frame <= s.last)
    if draft:
        return frame <= span.keyframes[-1].frame
    return direction == BOTH or frame >= span.keyframes[0].frame
