"""The changes that rewrite frames: tracking from marks, tracking again, and absences."""

import tempfile
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

import numpy as np

from tracker.errors import TrackerError
from tracker.media.outputs import writing
from tracker.media.source import Video
from tracker.render.tracks import Span
from tracker.results import FrameResults, Header, Keyframe, ResultWriter, open_result
from tracker.session.versions import ResultVersion
from tracker.tracking import Result, State
from tracker.workflows import OnProgress
from tracker.workflows.track.retracking import Changes, Retracker, Watch
from tracker.workflows.track.spans import BACKWARD, BOTH, FORWARD

DIRECTIONS = {"both": BOTH, "forward": FORWARD, "backward": BACKWARD}


class Revision:
    """Work on a version. If `watch` or `progress` raises, `version` has what is worth keeping."""

    def __init__(
        self,
        version: ResultVersion,
        video: Video,
        scratch: Path,
        watch: Watch = lambda frame, result: None,
        progress: OnProgress | None = None,
    ) -> None:
        self.version = version
        self.changed: list[int] = []
        """The first and last frame of each layer that was written."""
        self._video, self._scratch, self._watch, self._progress = video, scratch, watch, progress

    @property
    def span(self) -> Span:
        if not self.changed:
            raise TrackerError("every frame there is approved; lift the approval to change it")
        return min(self.changed), max(self.changed)

    def correct(self, keyframe: Keyframe, frames: np.ndarray | None = None) -> None:
        """Carry a keyframe both ways, as far as it makes a difference."""
        version = self.version.with_keyframe(keyframe)
        retracker = self._retracker(version, version.frames if frames is None else frames, ())
        with closing(retracker.correct(keyframe, self._watch)) as changes:
            self._lay(version, changes)

    def track(
        self, first: int | None, last: int | None, direction: str, object: int | None
    ) -> None:
        """Track from the marks in a span. With none there, or in one direction, track it again."""
        if direction not in DIRECTIONS:
            raise TrackerError(f"there is no direction {direction!r}; give {', '.join(DIRECTIONS)}")
        version, way = self.version, DIRECTIONS[direction]
        ids = [s.id for s in version.subjects] if object is None else [version.subject(object).id]
        frames = self._frames(first, last, way)
        low, high = int(frames[0]), int(frames[-1])
        marks = [
            mark.keyframe(frame, id)
            for (frame, id), mark in version.settled_marks().items()
            if low <= frame <= high and id in ids
        ]
        if way != BOTH or not marks:
            self._retrack(ids, marks, frames, way)
        else:
            new = [mark for mark in marks if self._is_new(mark.object)]
            for mark in marks:
                if mark not in new:
                    self.correct(mark, frames)
            if new:
                self._retrack(sorted({mark.object for mark in new}), new, frames, BOTH)
        cleared = {key for key in self.version.marks if low <= key[0] <= high and key[1] in ids}
        left = {key: mark for key, mark in self.version.marks.items() if key not in cleared}
        self.version = replace(self.version, marks=left)

    def mark_absent(self, frame: int, object: int, last: int | None = None) -> None:
        """From `frame` to `last`. By default that is up to the object's next keyframe, or, if it
        has no outline in `frame`, up to where it has one again."""
        version = self.version
        version.check_unapproved(frame, object)
        subject, frames = version.subject(object), version.between(version[frame].frame, last)
        own = [keyframe for keyframe in version.keyframes if keyframe.object == object]
        kept = [first for first, _ in subject.approved]
        kept += [keyframe.frame for keyframe in own] * (last is None)
        gone = frames[frames < min((f for f in kept if f > frame), default=np.inf)].tolist()
        if last is None and not _has_outline(version[frame], object):
            gone = list(takewhile(lambda f: not _has_outline(version[f], object), gone))
        following = version.between(gone[-1] + 1, None)[:1].tolist()
        open_ended = not following or any(k.frame == following[0] for k in own)
        covered = [keyframe for keyframe in own if frame <= keyframe.frame <= gone[-1]]
        version = replace(
            version,
            keyframes=tuple(k for k in version.keyframes if k not in covered),
            marks={
                (f, id): mark
                for (f, id), mark in version.marks.items()
                if id != object or not frame <= f <= gone[-1]
            },
        ).with_keyframe(Keyframe(frame, object, until=None if open_ended else gone[-1]))
        every = (version[index] for index in gone)
        self._lay(version, (old.holding(r for r in old if r.object != object) for old in every))

    def _is_new(self, object: int) -> bool:
        version = self.version
        if object in version.unfinished or object not in version.layers.ids:
            return True
        keyed = any(keyframe.object == object for keyframe in version.keyframes)
        return not keyed and bool(np.isnan(version.confidence(object)).all())

    def _frames(self, first: int | None, last: int | None, direction: int) -> np.ndarray:
        """Those to work on. An open end is the result's, or the video's if tracking extends it."""
        version, final = self.version, self._video.count() - 1
        marked = np.array([frame for frame, _ in version.marks], np.int64)
        known, step = np.union1d(version.frames, marked), version.options.step
        extends = direction != BOTH or version.unfinished or not len(version.frames)
        low = (0 if extends else known[0]) if first is None else max(first, 0)
        high = (final if extends else known[-1]) if last is None else min(last, final)
        if step:  # a live run has no even steps to go on with
            known = np.union1d(known, np.arange(version.options.first % step, final + 1, step))
        if not len(frames := known[(low <= known) & (known <= high)]):
            raise TrackerError(f"there is no frame from {low} to {high}; give another span")
        return frames

    def _retrack(
        self, ids: Sequence[int], marks: Sequence[Keyframe], frames: np.ndarray, direction: int
    ) -> None:
        before = version = self.version
        first, last = int(frames[0]), int(frames[-1])
        new = {mark.object for mark in marks if self._is_new(mark.object)}
        for mark in marks:
            version = version.with_keyframe(mark)
        for id in ids:
            version = version.living(id, first, last)
        for id in new:  # a later correction must not carry it beyond the span that was chosen
            begin, end = first or None, last if self._video.has(last + 1) else None
            version = version.with_subject(replace(version.subject(id), begin=begin, end=end))

        def stopped(done: ResultVersion) -> ResultVersion:
            """Tracking both ways is done afresh next time; one way, it has gone far enough."""
            if new and direction != BOTH:
                done = self._lost_where_unseen(done, new, frames)
            waiting = [
                m for m in marks if direction == BOTH or m.frame != (first, last)[direction < 0]
            ]
            return replace(
                done,
                keyframes=tuple(k for k in done.keyframes if k not in waiting),
                marks={**done.marks, **{k: before.marks[k] for k in _keys(waiting)}},
                unfinished=before.unfinished | new if direction == BOTH else done.unfinished,
            )

        version = replace(version, unfinished=version.unfinished - new)
        retracker = self._retracker(version, np.union1d(version.frames, frames), ids)
        changes: Changes = retracker.retrack(
            ids, first, last, direction, self._watch, self._progress
        )
        with closing(changes):
            self._lay(version, changes, stopped)

    def _lost_where_unseen(
        self, version: ResultVersion, ids: set[int], frames: np.ndarray
    ) -> ResultVersion:
        """In frames that tracking did not reach, new objects would count as absent, and not be
        hidden."""
        lost = [Result(id, State.LOST, 0.0, self._video.size) for id in ids]
        standing = (version[frame] for frame in np.intersect1d(version.frames, frames).tolist())
        unseen = ((old, [one for one in lost if not old.find(one.object)]) for old in standing)
        self._lay(version, (old.holding([*old, *more]) for old, more in unseen if more))
        return self.version

    def _retracker(
        self, version: ResultVersion, frames: np.ndarray, tracked: Sequence[int]
    ) -> Retracker:
        def standing(frame: int) -> FrameResults | None:
            results, known = version.get(frame), version.frames
            if results is not None or not len(known):
                return results
            # Nobody has looked for the others in a new frame. Were they absent, hiding would fail.
            nearest = version[known[min(int(known.searchsorted(frame)), len(known) - 1)]]
            others = [result.object for result in nearest if result.object not in tracked]
            lost = [Result(id, State.LOST, 0.0, self._video.size) for id in others]
            return FrameResults(frame, None, lost)

        return Retracker(self._video, version.header, frames, standing)

    def _lay(
        self,
        version: ResultVersion,
        changes: Iterable[FrameResults],
        stopped: Callable[[ResultVersion], ResultVersion] | None = None,
    ) -> None:
        """Put the changes on `version`. After an error, `stopped` may keep those that came."""
        with writing(self._scratch):
            path = Path(tempfile.mkdtemp(dir=self._scratch), "layer.jsonl")
            with ResultWriter(path, Header(version.source, objects=version.subjects)) as layer:
                try:
                    for results in changes:
                        layer.write(results)
                except Exception:
                    if stopped and len(open_result(path)):
                        self.version = stopped(self._over(version, path))
                    raise
        self.version = self._over(version, path)

    def _over(self, version: ResultVersion, path: Path) -> ResultVersion:
        file = open_result(path)
        if not len(file):
            return version
        self.changed += file.frames[[0, -1]].tolist()
        layers, options = version.layers.under(file), version.options
        if len(layers.frames) > len(version.frames):
            first, last = layers.frames[[0, -1]].tolist()
            options = replace(
                options, first=first, last=last if self._video.has(last + 1) else None
            )
        return replace(version, layers=layers, options=options)


def _has_outline(results: FrameResults, object: int) -> bool:
    result = results.find(object)
    return result is not None and len(result.curves) > 0


def _keys(keyframes: Iterable[Keyframe]) -> list[tuple[int, int]]:
    return [(keyframe.frame, keyframe.object) for keyframe in keyframes]
