"""Waiting for a template to appear."""

from typing import TYPE_CHECKING

import numpy as np

from tracker.imaging.frame import Frame
from tracker.imaging.pixels import F32

if TYPE_CHECKING:
    from tracker.localisation import Match, Pattern

_EVERY = 5  # frames between searches, each of which costs as much as a hundred tracked frames
_THUMBNAIL = 48
_CHANGE = 16  # levels: a picture in which no part has changed by more is not searched again


class Watcher:
    def __init__(self, template: "Pattern") -> None:
        self._template, self._wait = template, 0
        self._searched = np.full((_THUMBNAIL, _THUMBNAIL, 3), np.inf, F32)

    def look(self, frame: Frame) -> "Match | None":
        from tracker.localisation import locate

        self._wait -= 1
        thumbnail = frame.read((0, 0, *frame.size), (_THUMBNAIL, _THUMBNAIL))[..., :3].astype(F32)
        if self._wait > 0 or np.abs(thumbnail - self._searched).max() < _CHANGE:
            return None
        self._wait, self._searched = _EVERY, thumbnail
        return next(iter(locate(self._template, frame.rgb(), max_matches=1)), None)
