"""Where to hide an object. Wherever the tracker may be wrong, the cover grows."""

import numpy as np

from tracker.render.paths import DIRECTIONS, Course, centres, extents, spans_of

_SURE = 0.5  # the confidence from which a tracked outline is believed
_MARGIN = 0.25  # of the object's size; a corner of its box lies 0.21 outside its ellipse
_DOUBT = 0.25  # more of its size, at no confidence
_MEMORY = 2.0  # seconds either way, in which a larger outline shows that this one is partial
_WANDER = 0.5  # sizes that an unseen object may stray in a second; it grows as the root of time
_COASTING = 0.5  # seconds for which an unseen object may keep its speed, in any direction


class Cover:
    """A convex region for each frame in which one object is, or may be, in the picture."""

    def __init__(self, course: Course, rate: float) -> None:
        self._course, self._rate = course, rate
        self._sure = course.tracked & course.placed & (course.confidence >= _SURE)
        self.doubtful = spans_of(course.frames, ~self._sure)
        """The spans in which the cover is a guess."""
        self._rows = np.flatnonzero(self._sure if self._sure.any() else course.placed)
        self._frames = course.frames[self._rows]
        self._anchors: dict[int, tuple[np.ndarray, float, float]] = {}

    def at(self, frame: int) -> tuple[np.ndarray, float] | None:
        """The cover's reach and the object's size; None where it is absent, or was never seen."""
        present = self._course.present
        span = present[(present[:, 0] <= frame) & (frame <= present[:, 1])]
        if not len(span) or not len(self._rows):
            return None
        after = int(np.searchsorted(self._frames, frame))
        if after < len(self._frames) and self._frames[after] == frame:
            return self._anchor(after)[:2]
        ends = [end for end in (after - 1, after) if 0 <= end < len(self._frames)]
        ends = [end for end in ends if span[0, 0] <= self._frames[end] <= span[0, 1]] or ends
        reaches, sizes, speeds = zip(*map(self._anchor, ends), strict=True)
        size = max(sizes)
        unseen = min(abs(frame - self._frames[end]) for end in ends) / self._rate
        growth = _WANDER * size * unseen**0.5 + max(speeds) * min(unseen, _COASTING)
        reach = np.max(reaches, axis=0) + growth
        row = min(int(np.searchsorted(self._course.frames, frame)), len(self._course.frames) - 1)
        # The tracker's own guess is covered too; `fmax` passes over the NaN of a lost object.
        return np.fmax(reach, self._course.reach[row] + (_MARGIN + _DOUBT) * size), size

    def _anchor(self, place: int) -> tuple[np.ndarray, float, float]:
        """The cover in a frame that is believed, with the object's size and speed there."""
        if place not in self._anchors:
            if len(self._anchors) > 4:
                self._anchors.clear()
            self._anchors[place] = self._measure(place)
        return self._anchors[place]

    def _measure(self, place: int) -> tuple[np.ndarray, float, float]:
        course, row, frame = self._course, self._rows[place], self._frames[place]
        memory = _MEMORY * self._rate
        first, last = np.searchsorted(self._frames, (frame - memory, frame + memory + 1))
        nearby = course.reach[self._rows[first:last]]
        widths = nearby + np.roll(nearby, len(DIRECTIONS) // 2, axis=1)
        usual = np.median(widths, axis=0)
        size = float(np.sqrt(np.median(extents(nearby), axis=0).prod()))
        # The part that an outline lacks may lie on either side of it.
        lacking = np.maximum(usual - widths[place - first], 0)
        margin = (_MARGIN + _DOUBT * (1 - course.confidence[row])) * size + 2
        a, b = self._rows[max(place - 2, first)], self._rows[min(place + 2, last - 1)]
        moved = np.linalg.norm(centres(course.reach[b]) - centres(course.reach[a]))
        speed = float(moved * self._rate / max(course.frames[b] - course.frames[a], 1))
        own = float(np.sqrt(extents(course.reach[row]).prod()))
        return course.reach[row] + lacking + margin, max(size, own), speed
