"""The objects of a live run, which may be marked in a frame that has already gone by."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from tracker.errors import TrackerError
from tracker.formats.starts import gather
from tracker.media.video import Frame
from tracker.results import FrameResults, Header, Keyframe, Subject
from tracker.shapes import Pose
from tracker.tracking import MultiTracker, Panels, Result, Start, State, Tracker
from tracker.workflows.track.lookout import Lookout
from tracker.workflows.track.starts import start_of


class LiveObjects:
    def __init__(self, frame: Frame, header: Header) -> None:
        self.frame, self.highest = frame, 0
        """The latest frame, and the highest id that has been used."""
        self._size, self._options = header.source.size, header.options
        self._group = MultiTracker(stiffness=self._options.stiffness, cues=self._options.cues)
        self._lookout = Lookout()
        self._awaited: dict[int, Result] = {}
        """Objects whose templates have not appeared yet."""
        self._refound: set[int] = set()
        subjects = {subject.id: subject for subject in header.objects}
        for keyframe in header.keyframes:
            self._set_out(subjects[keyframe.object], keyframe, ())
        self._lock_on(wait=bool(header.source.fingerprint))  # a file has not begun to play

    @property
    def results(self) -> FrameResults:
        every = [
            replace(result, refound=True) if result.object in self._refound else result
            for result in (*self._group.results, *self._awaited.values())
        ]
        every.sort(key=lambda result: result.object)
        return FrameResults(self.frame.index, self.frame.time, every)

    def result(self, object: int) -> Result:
        if result := self.results.find(object):
            return result
        raise TrackerError(f"there is no object {object}; add it first")

    def panels(self, object: int | None) -> Panels | None:
        followed = [r.object for r in self._group.results if object in (None, r.object)]
        return self._group.panels(min(followed)) if followed else None

    def update(self, frame: Frame) -> None:
        self.frame, self._refound = frame, set()
        self._group.update(frame.picture, frame.time)
        self._lock_on(wait=False)

    def mark(self, subject: Subject, start: Start, since: Sequence[Frame]) -> Result:
        """Add or correct an object in the first of `since`, or else in the latest frame."""
        _, keyframes = gather([start], self._size)
        if len(keyframes) > 1:
            raise TrackerError("the mask marks several objects; add them one at a time")
        self._set_out(subject, keyframes[0], since)
        return self.result(subject.id)

    def remove(self, object: int) -> None:
        self._lookout.templates.pop(self.result(object).object, None)
        if not self._awaited.pop(object, None):
            self._group.remove(object)

    def close(self) -> None:
        self._lookout.close()

    def _set_out(self, subject: Subject, keyframe: Keyframe, since: Sequence[Frame]) -> None:
        start, id = start_of(keyframe, subject, self._size), subject.id
        if start.template is None:
            self._follow(start, since or [self.frame])
        else:
            if self.results.find(id):
                self.remove(id)
            self._lookout.templates[id] = start.template
            self._awaited[id] = Result(
                id, State.LOST, 0.0, self._size, name=subject.name, label=subject.label
            )
        self.highest = max(self.highest, id)

    def _lock_on(self, wait: bool) -> None:
        if not self._lookout.templates:
            return
        for id, match, since in self._lookout.look(self.frame, self.results, wait):
            lost, again = self.result(id), id not in self._awaited
            with suppress(TrackerError):  # too little of it is in the picture; keep looking
                start = Start(mask=match.mask(), object=id, name=lost.name, label=lost.label)
                if (template := self._lookout.templates[id]).basis is not None:  # a learned model
                    start = replace(start, mask=None, template=template, match=match)
                self._follow(start, since)
                self._refound |= {id} if again else set()

    def _follow(self, start: Start, since: Sequence[Frame]) -> None:
        marked, id = since[0], start.object
        assert id
        if any(result.object == id for result in self._group.results):
            self._group.correct(id, marked.picture, start)
        else:
            self._group.add(marked.picture, start, time=marked.time)
        self._awaited.pop(id, None)
        if marked is not self.frame:
            self._catch_up(id, start, since)

    def _catch_up(self, object: int, start: Start, since: Sequence[Frame]) -> None:
        """Follow one object alone through the frames that went by while it was being marked."""
        options, marked = self._options, since[0]
        alone = Tracker(
            marked.picture, start, stiffness=options.stiffness, cues=options.cues, time=marked.time
        )
        for frame in dict.fromkeys([*since[1:], self.frame]):
            alone.update(frame.picture, frame.time)
        if alone.result.state is State.TRACKED:  # or else the group looks for it as it was marked
            with suppress(TrackerError):
                self._group.correct(object, self.frame.picture, _later(start, alone.result))


def _later(start: Start, result: Result) -> Start:
    """The start, brought up to date. A learned model needs only to be put in the right place."""
    match, now = start.match, result.curves
    if match is None:
        return Start(mask=result.mask())
    if len(now.points) != len(match.region.points):  # it is partly hidden
        return start
    moved = match.moved(Pose.between(match.region.points, now.points), result.size)
    return replace(start, match=replace(moved, region=now))
