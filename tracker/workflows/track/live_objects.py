"""The objects of a live run, which may be marked in a frame that has already gone by."""

from collections.abc import Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from tracker.errors import TrackerError
from tracker.imaging.sampler import FrameSampler
from tracker.media.backlog import Backlog
from tracker.media.video import Frame
from tracker.results import FrameResults, Header, Subject
from tracker.shapes import Pose
from tracker.tracking import MultiTracker, Panels, Result, Start, State, Tracker
from tracker.tracking.watcher import Watcher
from tracker.workflows.track.starts import lost, snapped

if TYPE_CHECKING:
    from tracker.localisation import Match


class LiveObjects:
    def __init__(self, frame: Frame, header: Header, starts: Iterable[Start]) -> None:
        """`starts` are those of the header's objects, in `frame`."""
        self.frame = frame
        """The latest."""
        self.subjects = {subject.id: subject for subject in header.objects}
        """All that there have been."""
        self._size, self._options = header.source.size, header.options
        self._group = MultiTracker(settings=self._options, background=True)
        self._watchers: dict[int, Watcher] = {}
        """By object. Its template is searched for whenever it is lost."""
        self._awaited: set[int] = set()
        """Objects whose templates have not appeared yet."""
        self._refound: set[int] = set()
        # One search lasts many frames, so it runs beside the tracking.
        self._pool = ThreadPoolExecutor(1, "search")
        self._search: tuple[Future[dict[int, Match]], Backlog[Frame]] | None = None
        for start in starts:
            self.mark(start, ())
        self._lock_on(wait=bool(header.source.fingerprint))  # a file has not begun to play

    @property
    def results(self) -> FrameResults:
        awaited = (lost(self.subjects[id], self._size) for id in self._awaited)
        frame = FrameResults(self.frame.index, self.frame.time, stored_size=self.frame.stored_size)
        return frame.holding(map(self._reported, (*self._group.results, *awaited)))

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

    def mark(self, start: Start, since: Sequence[Frame]) -> None:
        """Add or correct an object in the first of `since`, or else in the latest frame."""
        id = start.object
        assert id
        if start.template is None:
            self._follow(start, since or [self.frame])
        else:
            if self._is_followed(id):
                self._group.remove(id)
            self._watchers[id] = Watcher(start.template)
            self._awaited.add(id)
        self.subjects.setdefault(id, Subject(id, start.name, start.label, self.frame.index))

    def remove(self, object: int) -> None:
        self._watchers.pop(self.result(object).object, None)
        self._awaited.discard(object)
        if self._is_followed(object):
            self._group.remove(object)

    def close(self) -> None:
        self._pool.shutdown(wait=False)
        self._group.close()

    def _is_followed(self, object: int) -> bool:
        return any(result.object == object for result in self._group.results)

    def _reported(self, result: Result) -> Result:
        subject, refound = self.subjects[result.object], result.object in self._refound
        if not refound and (result.name, result.label) == (subject.name, subject.label):
            return result
        refound |= result.refound
        return replace(result, refound=refound, name=subject.name, label=subject.label)

    def _lock_on(self, wait: bool) -> None:
        """Search for the templates of lost objects, and follow those that a search has found."""
        if not self._watchers:
            return
        results = self.results
        missing = {r.object for r in results if r.state is State.LOST} & self._watchers.keys()
        if self._search:
            self._search[1].add(self.frame)
        elif missing:
            view = FrameSampler.of(self.frame.picture)
            if due := {id: w for id in sorted(missing) if (w := self._watchers[id]).is_due(view)}:
                self._search = self._pool.submit(_find, due, view, results), Backlog(self.frame)
        if self._search and (wait or self._search[0].done()):
            (search, backlog), self._search = self._search, None
            for id, match in search.result().items():
                if id in missing:
                    self._take(id, match, backlog.frames)

    def _take(self, id: int, match: "Match", since: Sequence[Frame]) -> None:
        watcher, again = self._watchers[id], id not in self._awaited
        start = Start(mask=match.mask(), object=id)
        if watcher.template.basis is not None:  # a learned model goes on being fitted
            start = Start(template=watcher.template, match=match, object=id)
        with suppress(TrackerError):  # too little of it is in the picture; keep looking
            self._follow(start, since)
            self._refound |= {id} if again else set()
            watcher.reset()

    def _follow(self, start: Start, since: Sequence[Frame]) -> None:
        marked, id = since[0], start.object
        assert id
        start = snapped(start, marked.picture, self._options.quality)
        if self._is_followed(id):
            self._group.correct(id, marked.picture, start)
        else:
            self._group.add(marked.picture, start, time=marked.time)
        self._awaited.discard(id)
        if marked is not self.frame:
            self._catch_up(id, start, since)

    def _catch_up(self, object: int, start: Start, since: Sequence[Frame]) -> None:
        """Follow one object alone through the frames that went by while it was being marked."""
        marked, unguided = since[0], replace(self._options, quality="fast")
        alone = Tracker(marked.picture, start, settings=unguided, time=marked.time)
        for frame in dict.fromkeys([*since[1:], self.frame]):
            alone.update(frame.picture, frame.time)
        if alone.result.state is State.TRACKED:  # or else the group looks for it as it was marked
            with suppress(TrackerError):
                self._group.correct(object, self.frame.picture, _later(start, alone.result))


def _find(
    watchers: dict[int, Watcher], view: FrameSampler, results: FrameResults
) -> "dict[int, Match]":
    taken, found = [result.curves for result in results if len(result.curves)], {}
    for id, watcher in watchers.items():
        if match := watcher.search(view, taken):
            found[id] = match
            taken.append(match.region)
    return found


def _later(start: Start, result: Result) -> Start:
    """The start, brought up to date. A learned model needs only to be put in the right place."""
    match, now = start.match, result.curves
    if match is None:
        return Start(outline=result.spline or now, exact=True)
    if len(now.points) != len(match.region.points):  # it is partly hidden
        return start
    moved = match.moved(Pose.between(match.region.points, now.points), result.size)
    return replace(start, match=replace(moved, region=now))
