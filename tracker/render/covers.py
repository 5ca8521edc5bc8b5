"""Where to hide an object. Wherever the tracker may be wrong, the cover grows."""

from functools import lru_cache

import numpy as np

from tracker.render.paths import DOWN, RIGHT, Course, centres, spans_of, widths

_SURE = 0.5  # the confidence from which a tracked outline is believed
_SETTLING = 0.2  # seconds before and after doubt: a tracker drifts before it knows, and mis-finds
_MARGIN = 0.3  # of the object's size; a corner of its box lies 0.21 outside its ellipse
_DOUBT = 0.25  # more of its size, at no confidence
_MEMORY = 2  # seconds either way, in which a larger outline shows that this one is partial
_SHRINKAGE = 1.8  # up to this factor, an outline smaller than was drawn is taken to be partial
_WANDER = 0.5  # sizes that an unseen object may stray in a second; it grows as the root of time
_COASTING = 0.5  # seconds for which an unseen object may keep its speed, in any direction


class Cover:
    """A convex region for each frame in which one object is, or may be, in the picture."""

    def __init__(self, course: Course, rate: float) -> None:
        self._course, self._rate = course, rate
        sure = _believed(course, _SETTLING * rate)
        self.doubtful = spans_of(course.frames, ~sure)
        """The spans in which the cover is a guess."""
        self._rows = np.flatnonzero(sure if sure.any() else course.placed)
        self._frames = course.frames[self._rows]
        self._usual = lru_cache(maxsize=4)(self._usual_widths)

    def at(self, frame: int) -> tuple[np.ndarray, float] | None:
        """The cover's reach and the object's size; None where it is absent, or was never seen."""
        course = self._course
        span = course.present[(course.present[:, 0] <= frame) & (frame <= course.present[:, 1])]
        if not len(span) or not len(self._rows):
            return None
        after = int(np.searchsorted(self._frames, frame))
        if after < len(self._frames) and self._frames[after] == frame:
            return self._round(self._rows[after], self._usual(int(frame / self._rate)))
        ends = [end for end in (after - 1, after) if 0 <= end < len(self._frames)]
        ends = [end for end in ends if span[0, 0] <= self._frames[end] <= span[0, 1]] or ends
        usual = np.max([self._usual(int(self._frames[end] / self._rate)) for end in ends], axis=0)
        reaches, sizes = zip(*(self._round(self._rows[end], usual) for end in ends), strict=True)
        unseen = min(abs(frame - self._frames[end]) for end in ends) / self._rate
        growth = _WANDER * max(sizes) * unseen**0.5
        growth += max(map(self._speed, ends)) * min(unseen, _COASTING)
        row = min(int(np.searchsorted(course.frames, frame)), len(course.frames) - 1)
        # The tracker's own guess is covered too; `fmax` passes over the NaN of a lost object.
        return np.fmax(np.max(reaches, axis=0) + growth, self._round(row, usual)[0]), max(sizes)

    def _round(self, row: int, usual: np.ndarray) -> tuple[np.ndarray, float]:
        """The cover of one row's shape, and the object's size there."""
        reach = self._course.reach[row]
        whole = np.maximum(usual, widths(reach))
        size = float(np.sqrt(whole[RIGHT] * whole[DOWN]))
        margin = (_MARGIN + _DOUBT * (1 - self._course.confidence[row])) * size + 2
        # The part that an outline lacks may lie on either side of it.
        return reach + whole - widths(reach) + margin, size

    def _usual_widths(self, second: int) -> np.ndarray:
        """How wide the whole object is about then, going by its outlines and by what was drawn."""
        bounds = (second - _MEMORY) * self._rate, (second + 1 + _MEMORY) * self._rate
        nearby = self._rows[slice(*np.searchsorted(self._frames, bounds))]
        usual = np.median(widths(self._course.reach[nearby]), axis=0)
        marks = self._course.marks or {0: self._course.reach[self._rows[0]]}
        drawn = widths(marks[min(marks, key=lambda frame: abs(frame - second * self._rate))])
        return np.clip(drawn, usual, _SHRINKAGE * usual)

    def _speed(self, place: int) -> float:
        a, b = self._rows[np.clip((place - 2, place + 2), 0, len(self._rows) - 1)]
        moved = np.linalg.norm(np.diff(centres(self._course.reach[[a, b]]), axis=0))
        return float(moved * self._rate / max(self._course.frames[b] - self._course.frames[a], 1))


def _believed(course: Course, settling: float) -> np.ndarray:
    """The rows that are confident, with no doubt within `settling` frames; and the user's own."""
    confident = course.tracked & course.placed & (course.confidence >= _SURE)
    doubts = course.frames[~confident]
    first = np.searchsorted(doubts, course.frames - settling)
    settled = first == np.searchsorted(doubts, course.frames + settling, "right")
    return settled | (confident & np.isin(course.frames, list(course.marks)))
