"""Searching for templates beside a live run, since one search lasts many frames."""

import time
from concurrent.futures import Future, ThreadPoolExecutor

from tracker.localisation import EdgePyramid, Match, Pattern, locate
from tracker.localisation.suppression import overlaps
from tracker.media.backlog import Backlog
from tracker.media.video import Frame
from tracker.results import FrameResults
from tracker.tracking import State

_REST = 0.3  # seconds between searches, so that an empty scene does not keep a core busy


class Lookout:
    def __init__(self) -> None:
        self.templates: dict[int, Pattern] = {}
        """By object. Each is searched for whenever its object is lost."""
        self._pool = ThreadPoolExecutor(1, "lookout")
        self._search: tuple[Future[dict[int, Match]], Backlog[Frame]] | None = None
        self._next = 0.0

    def look(
        self, frame: Frame, results: FrameResults, wait: bool = False
    ) -> list[tuple[int, Match, list[Frame]]]:
        """Call it for each frame. It gives objects that were found, where, and the frames since."""
        lost = {r.object for r in results if r.state is State.LOST} & self.templates.keys()
        if self._search:
            self._search[1].add(frame)
        elif lost and time.monotonic() >= self._next:
            wanted = {id: self.templates[id] for id in sorted(lost)}
            self._search = self._pool.submit(_find, wanted, frame, results), Backlog(frame)
        if not self._search or not (wait or self._search[0].done()):
            return []
        (search, backlog), self._search = self._search, None
        found, self._next = search.result(), time.monotonic() + _REST
        return [(id, match, backlog.frames) for id, match in found.items() if id in lost]

    def close(self) -> None:
        self._pool.shutdown(wait=False)


def _find(templates: dict[int, Pattern], frame: Frame, results: FrameResults) -> dict[int, Match]:
    """The best match of each template that is not on some other object."""
    pyramid, found = EdgePyramid(frame.rgb()), {}
    taken = [result.curves for result in results if len(result.curves)]
    for id, template in templates.items():
        for match in locate(template, pyramid, max_matches=len(taken) + 1):
            if not overlaps(match.region, taken, 0.5):
                found[id] = match
                taken.append(match.region)
                break
    return found
