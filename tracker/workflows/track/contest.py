"""A corrected track against the old one: where it replaces it, and when it has done its work."""

from enum import IntEnum

from tracker.shapes.overlap import region_overlap, shared_area
from tracker.tracking import Result, State

SETTLED = 5
"""Frames in a row on which the new track must agree with the old, or give way to it, to end."""

# Tracks agree when they differ by half of what the correction changed, but within these limits.
_CLOSE, _FAR = 0.03, 0.12
_ARRIVED = 0.3  # a track that differs from a keyframe by less is on the same thing
_SHARED = 0.5  # of the smaller outline; two that share less are on different things


class _Sight(IntEnum):
    """How much of its object a result sees."""

    NOTHING, PART, WHOLE = range(3)


class Contest:
    """The new track against the old, frame by frame from a correction.

    Near an occlusion a mark shows only part of the object, so the new track can be the worse. Where
    the old one sees more, it stands, unless the new one has shown it to be on something else.
    """

    def __init__(self, marked: Result, old: Result | None) -> None:
        self._agreed, self._difference = 0, 1.0
        self._misled = self._was_hidden = False
        self._compare(marked, old)
        self._tolerance = min(max(self._difference / 2, _CLOSE), _FAR)

    @property
    def over(self) -> bool:
        """Whether the correction makes no difference any more."""
        return self._agreed >= SETTLED

    @property
    def proved(self) -> bool:
        """Whether the new track has ended on the old one."""
        return self.over or self._difference < _ARRIVED

    def replaces(self, new: Result, old: Result | None) -> bool:
        """Take in the next frame, and say whether its new result is the better."""
        self._compare(new, old)
        whole = _sight(old) is _Sight.WHOLE
        larger = whole and old is not None and old.area > new.area
        stands = not self._misled and (_sight(old) > _sight(new) or (self._was_hidden and larger))
        agrees = self._difference < self._tolerance or (whole and stands)
        self._agreed = self._agreed + 1 if agrees else 0
        return not stands

    def _compare(self, new: Result, old: Result | None) -> None:
        self._difference = 1.0
        self._was_hidden |= _sight(old) is not _Sight.WHOLE
        if old is None or not len(old.curves):
            self._misled = False  # whatever it finds next is a fresh start
        elif _sight(new) is _Sight.WHOLE:
            self._misled = not on_one_thing(new, old)
            if _sight(old) is _Sight.WHOLE:
                self._difference = 1 - region_overlap(new.curves, old.curves)


def on_one_thing(a: Result, b: Result) -> bool:
    return shared_area(a.curves, b.curves) > _SHARED * min(a.area, b.area)


def _sight(result: Result | None) -> _Sight:
    if result is None or not len(result.curves):
        return _Sight.NOTHING
    return _Sight.WHOLE if result.state is State.TRACKED else _Sight.PART
