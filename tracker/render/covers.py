"""The rule of hiding: cover wherever the object could be, and list every frame that is unsure.

| what is known of the object in a frame | its cover |
|---|---|
| it is followed with confidence from a mark | its box, with a small margin |
| it is doubtful or hidden, but was or will be proved | wider, the longer it may have strayed |
| the frame was not examined | as far as anything could move from the frames that were |
| it is lost, or was found again without proof | the whole picture |
"""

import math
from typing import NamedTuple

import cv2
import numpy as np

from tracker.render.identity import (
    SURE,
    centres,
    doubt_of,
    extents,
    proved,
    seen_in,
    sizes,
    unbroken,
)
from tracker.render.tracks import Track
from tracker.shapes import Size

_SETTLING = 0.2  # seconds before and after doubt, since a tracker drifts before it knows
_MARGIN = 0.15  # of the object's size; a sure outline's box is seldom further out than this
_UNSURE = 0.25  # more of its size, at no confidence
_SLACK = 0.5  # pixels more, for objects so small that their margin is next to none
_SMEAR = 0.25  # of the distance moved in a frame; motion blur reaches past the outline
_MEMORY = 1.5  # seconds either way, in which larger outlines show that this one is partial
_USUAL = 0.9  # of those, since the largest of many outlines is a little swollen
_JITTER = 0.05  # of the object's size; the margin allows for an outline that lacks this much
_LACKING = 1.2  # times what it lacks beyond that, since the whole is itself an estimate
_ZOOM = 1.5  # the fastest that the log of an object's size really changes, in a second
_COLLAPSE = 2.0  # up to this factor, an outline that shrank faster than that is made up for
_SHEDDING = 4.0  # times what it lacked at first: the share of its shrinking that is disbelieved
_SLOWEST = 1.5  # sizes a second at which even a resting object may stray
_LEAST_DOUBT = 0.25  # of that speed, for an outline that is only just unsure
_FASTEST = 4.0  # picture diagonals a second; anything faster is only a streak
_NEAREST = 0.5  # of the picture's shorter side: the size that a lost object is blurred for
_OUTWARD = np.array([-1, -1, 1, 1], np.float32)


class Patch(NamedTuple):
    """What to hide of one frame."""

    sides: np.ndarray
    """Left, top, right and bottom; they may be infinite."""
    size: float
    """Of the object, which sets how strong the blur must be."""

    @classmethod
    def everything(cls, picture: Size, size: float = 0) -> "Patch":
        """For an object that could be anywhere, and so may have come much nearer."""
        return cls(_OUTWARD * np.inf, max(size, _NEAREST * min(picture)))


class Cover:
    """Where to hide one object. It must have been seen in some frame of its track."""

    def __init__(
        self, track: Track, rate: float, size: Size, known: np.ndarray | None = None
    ) -> None:
        """`known` flags rows that are already proved; by default those that the user marked."""
        rows = track.rows
        self._track, self._picture, self._frames = track, size, rows["frame"].copy()
        self._fastest = _FASTEST * math.hypot(*size) / rate
        self.proved = proved(rows, rate, rows["marked"] if known is None else known)
        """For each row, whether its outline is known to be on the object."""
        self._sure = _sure(rows, self.proved, rate)
        self._sides, self._sizes = _covers(rows, self.proved, self._sure, rate)

    def at(self, frame: int) -> Patch | None:
        """None where the object is absent."""
        if not self._track.present(range(frame, frame + 1))[0]:
            return None
        ends = np.concatenate(self._rows_around(np.array([frame])))
        reach = _OUTWARD * self._sides[ends]
        # It is within reach of the examined frames on both sides, and may go straight between.
        moved = self._fastest * np.abs(self._frames[ends] - frame)[:, None]
        reach = np.maximum((reach + moved).min(axis=0), reach.max(axis=0))
        size = float(self._sizes[ends].max())
        if np.isinf(reach[0]):
            return Patch.everything(self._picture, size)
        return Patch(_OUTWARD * reach, size)

    def doubtful(self, frames: range) -> np.ndarray:
        """For each of `frames`, whether the cover is a guess."""
        return self._track.present(frames) & ~np.isin(frames, self._frames[self._sure])

    def unbounded(self, frames: range) -> np.ndarray:
        """For each of `frames`, whether the object is lost, or was found again without proof."""
        before, after = self._rows_around(np.array(frames))
        anywhere = np.isinf(self._sides[:, 0])
        return self._track.present(frames) & (anywhere[before] | anywhere[after])

    def _rows_around(self, frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The nearest at or before each frame, and at or after it, as far as there are any."""
        before = np.searchsorted(self._frames, frames, "right") - 1
        after = np.searchsorted(self._frames, frames)
        return np.maximum(before, 0), np.minimum(after, len(self._frames) - 1)


def _sure(rows: np.ndarray, proved: np.ndarray, rate: float) -> np.ndarray:
    """The rows that are proved and confident, with no doubt nearby; and the user's own."""
    frames, settling = rows["frame"], _SETTLING * rate
    confident = proved & rows["tracked"] & (rows["confidence"] >= SURE)
    jumped = confident[:-1] & ~unbroken(rows, rate) & ~rows["marked"][1:]
    doubts = frames[~confident | np.append(False, jumped)]
    first = np.searchsorted(doubts, frames - settling)
    settled = first == np.searchsorted(doubts, frames + settling, "right")
    return settled | (rows["marked"] & proved & rows["tracked"])


def _covers(
    rows: np.ndarray, proved: np.ndarray, sure: np.ndarray, rate: float
) -> tuple[np.ndarray, np.ndarray]:
    """For each row, the sides of its cover and the size of the object."""
    seen = seen_in(rows, rate)
    before, after = _nearest(seen)
    sides = rows["sides"][np.where(before >= 0, before, after)]  # as it was last seen
    gaps = np.diff(rows["frame"], prepend=rows["frame"][0] - 1)
    memory = np.ones((2 * round(_MEMORY * rate / np.median(gaps)) + 1, 1), np.uint8)
    steps = np.zeros((len(rows), 2), np.float32)
    steps[1:] = np.abs(np.diff(centres(sides), axis=0)) * (unbroken(rows, rate) / gaps[1:])[:, None]

    # A closing fills the dips of a partial outline, and keeps to an object that comes or goes.
    own = extents(sides)
    usual = _USUAL * cv2.morphologyEx(own, cv2.MORPH_CLOSE, memory)
    whole = np.maximum(np.maximum(own, usual), _as_drawn(rows, own, gaps / rate))
    size = sizes(whole)
    margin = (size * (_MARGIN + _UNSURE * (1 - rows["confidence"])))[:, None] + _SLACK
    # The part that an outline lacks may lie on either side of it.
    margin = margin + _LACKING * np.maximum(whole - own - _JITTER * size[:, None], 0)
    reach = _OUTWARD * sides + np.tile(margin + _SMEAR * cv2.dilate(steps, memory[:3]), 2)

    # A hidden object is somewhere between its two sightings, or where the tracker expects it.
    reach = np.maximum(reach, reach[np.where(after < len(rows), after, before)])
    reach = np.fmax(reach, _OUTWARD * rows["sides"])
    speed = np.maximum(
        cv2.dilate(np.hypot(*steps.T)[:, None], memory)[:, 0], _SLOWEST * size / rate
    )
    doubt = np.maximum(doubt_of(rows), _LEAST_DOUBT)
    reach += _strayed(speed * doubt * gaps, sure)[:, None]

    trusted = np.append(proved, False)  # rows past either end are at -1 and len(rows)
    anywhere = np.isnan(rows["sides"][:, 0]) | ~(trusted[before] & trusted[after])
    reach[anywhere] = np.inf
    return _OUTWARD * reach, size


def _nearest(flags: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each row, the flagged one at or before it, or -1; and at or after it, or the length."""
    flagged = np.concatenate([[-1], np.flatnonzero(flags), [len(flags)]])
    rows = np.arange(len(flags))
    return flagged[np.searchsorted(flagged, rows, "right") - 1], flagged[flagged.searchsorted(rows)]


def _as_drawn(rows: np.ndarray, own: np.ndarray, seconds: np.ndarray) -> np.ndarray:
    """The width and height that the user drew, scaled as far as both of the outline's have
    gradually changed since. A change in only one, or a sudden one, is a part missed or clutter."""
    drawn = ~np.isnan(rows["drawn"][:, 0]) & rows["outlined"]
    if not drawn.any():
        return own
    before, after = _nearest(drawn)
    mark = np.where(before >= 0, before, after)
    ratios = own / own[mark]
    scale = np.clip(1, ratios.min(axis=1), ratios.max(axis=1))
    growth = np.diff(np.log(sizes(own)), prepend=0)
    gradual = np.cumsum(np.clip(growth, -_ZOOM * seconds, _ZOOM * seconds))
    scale = np.clip(np.exp(np.minimum(gradual - gradual[mark], 0)), scale, _COLLAPSE * scale)
    # An outline that never filled what was drawn may be shedding more as it shrinks.
    as_drawn = extents(rows["drawn"][mark])
    shedding = np.clip(_SHEDDING * (1 - (own[mark] / as_drawn).min(axis=1)), 0, 0.5)
    return (as_drawn * np.maximum(scale, scale ** (1 - shedding))[:, None]).astype(np.float32)


def _strayed(steps: np.ndarray, sure: np.ndarray) -> np.ndarray:
    """The sum of the steps from the nearer sure row, or from the track's start if none is sure."""
    total = np.cumsum(steps, dtype=np.float64)
    if not sure.any():
        return total
    before, after = _nearest(sure)
    return np.minimum(
        total - np.append(total, -np.inf)[before], np.append(total, np.inf)[after] - total
    )
