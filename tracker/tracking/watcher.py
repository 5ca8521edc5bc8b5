"""Waiting for a template to appear: when to search for it, and which match to take."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from tracker.imaging.sampler import FrameSampler
from tracker.shapes import Curves
from tracker.shapes.overlap import shared_area

if TYPE_CHECKING:
    from tracker.localisation import Match, Pattern

_EVERY = 5  # frames between searches, each of which costs as much as a hundred tracked frames
_THUMBNAIL = 48
_CHANGE = 16  # levels: a picture in which no part has changed by more is not searched again
_TAKEN = 0.5  # of the smaller region; a match that shares more with another object is that object


class Watcher:
    """Call `look` for each frame; or `is_due` for each, and `search` on another thread."""

    def __init__(self, template: "Pattern") -> None:
        self.template = template
        self.reset()

    def reset(self) -> None:
        """Search the next frame, whatever it shows."""
        self._wait = 0
        self._searched = np.full((_THUMBNAIL, _THUMBNAIL, 3), np.inf, np.float32)

    def look(self, frame: FrameSampler, taken: Sequence[Curves] = ()) -> "Match | None":
        return self.search(frame, taken) if self.is_due(frame) else None

    def is_due(self, frame: FrameSampler) -> bool:
        """Whether this frame is worth a search, which is then taken to be made."""
        self._wait -= 1
        if self._wait > 0:
            return False
        thumbnail = frame.read((0, 0, *frame.size), (_THUMBNAIL, _THUMBNAIL))[..., :3]
        if np.abs(thumbnail - self._searched).max() < _CHANGE:
            return False
        self._wait, self._searched = _EVERY, thumbnail.astype(np.float32)
        return True

    def search(self, frame: FrameSampler, taken: Sequence[Curves] = ()) -> "Match | None":
        """The best match that is not on a region which another object has `taken`."""
        from tracker.localisation import locate

        for match in locate(self.template, frame.rgb(), max_matches=len(taken) + 1):
            region = match.region
            if all(shared_area(region, t) <= _TAKEN * min(region.area, t.area) for t in taken):
                return match
        return None
