"""Marking the objects of a video in one frame, for a program that then tracks them."""

from dataclasses import replace

from tracker.errors import TrackerError
from tracker.media.video import Frame, Video
from tracker.session.base import Json, command
from tracker.session.footage import Footage
from tracker.session.history import History
from tracker.session.marking import MarkingSession
from tracker.session.marks import Mark, Version
from tracker.tracking import Result, Start


class ChoosingSession(MarkingSession[Version]):
    kind = "choosing"

    def __init__(
        self,
        video: Video,
        first: int,
        last: int | None,
        at: int | None,
        wanted: int | None,
        quality: str | None,
    ) -> None:
        super().__init__(History(Version()), quality, None)
        self.footage, self.title = Footage(video), video.path.name
        self.held.callback(self.footage.close)
        self.starts: list[Start] = []
        """What was chosen, once it is finished."""
        self.at = first if at is None else at
        self._first, self._last, self._wanted = first, last, wanted

    def frame(self, index: int) -> Frame:
        return self.footage.frame(index)

    def results(self, frame: int) -> list[Result]:
        return []

    def view(self) -> Json:
        footage = self.footage
        return super().view() | {
            "size": footage.size,
            "rate": footage.rate,
            "timed": footage.real_time,
            "range": (self._first, footage.last if self._last is None else self._last),
            "start": self.at,
            "wanted": self._wanted,
        }

    def with_mark(self, version: Version, frame: int, object: int, mark: Mark) -> Version:
        marks = {key: other for key, other in version.marks.items() if len(other.outline)}
        for other, _ in marks:
            if other != frame:
                raise TrackerError(f"all objects are marked in one frame; go back to frame {other}")
        return replace(version, marks=marks).with_mark(frame, object, mark)

    @command
    def accept(self) -> None:
        version = self.history.now
        marks = version.settled_marks()
        if not marks:
            raise TrackerError("nothing is marked yet; click an object")
        if self._wanted and (missing := self._wanted - len(marks)):
            remedy = f"mark {missing} more" if missing > 0 else f"delete {-missing}"
            raise TrackerError(f"the names or labels are for {self._wanted}; {remedy}")
        for number, ((self.at, id), mark) in enumerate(marks.items(), 1):
            name, label = version.subject(id).name, version.subject(id).label
            start = Start(outline=mark.outline, exact=True, object=number, name=name, label=label)
            self.starts.append(start)
        self.finished.set()
