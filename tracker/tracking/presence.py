"""Is the object still there? A state and a confidence for every frame."""

import math
from enum import Enum, auto

from tracker.tracking.signs import Signs, resemblance

# Logistic weights on `traits`, for an overlap with the truth above a half (scripts/calibrate.py).
CONFIDENCE = (-4.0, 6.0, -2.7, 3.6, 2.5, 3.5, -2.5, -1.8)
_HIDDEN_FRAMES = 40  # after this long, a predicted position means nothing
_GONE = 0.06  # of the object's area: a smaller remnant is noise
_PARTLY = 0.45  # of its usual area


class Verdict(Enum):
    SEEN = auto()
    PARTLY_HIDDEN = auto()
    HIDDEN = auto()
    LEFT = auto()
    """By an edge of the picture."""
    VANISHED = auto()
    """In a cut, behind a covered lens, or hidden for too long."""


class Presence:
    """Each frame is compared with what has been usual for this object."""

    def __init__(self, exact: bool) -> None:
        self._exact = exact
        self.usual: Signs | None = None
        self._last: Signs | None = None
        self._odds: float | None = None
        self._hidden = 0

    @property
    def confidence(self) -> float:
        return 1.0 if self._odds is None else 1 / (1 + math.exp(-self._odds))

    def judge(self, signs: Signs) -> Verdict:
        verdict = self._verdict(signs, self._last or signs, self.usual or signs)
        self._hidden = self._hidden + 1 if verdict is Verdict.HIDDEN else 0
        self._last = signs
        odds = sum(w * x for w, x in zip(CONFIDENCE, traits(signs, self._exact), strict=True))
        self._odds = odds if self._odds is None else self._odds + 0.4 * (odds - self._odds)
        if self.usual is None:
            self.usual = signs
        elif verdict is Verdict.SEEN:
            self.usual = self.usual.towards(signs, 0.06)
        elif verdict is Verdict.PARTLY_HIDDEN:  # in time, what stays in view becomes the object
            self.usual = self.usual._replace(fullness=0.98 * self.usual.fullness)
        return verdict

    def is_surprised(self, signs: Signs) -> bool:
        """Whether the fit went much worse than in the last frame."""
        last = self._last or signs
        return signs.agreement < 0.7 or signs.misfit > 2 * last.misfit + 5

    def resume(self, signs: Signs) -> None:
        """Start afresh from a frame in which the object was found again."""
        self._last = self._odds = None
        self._hidden = 0
        self.judge(signs)

    def _verdict(self, now: Signs, last: Signs, usual: Signs) -> Verdict:
        if _is_cut(now, last, self._hidden > 0) or (
            now.detail < 0.2 * usual.detail and now.response < 0.3
        ):
            return Verdict.VANISHED
        unlike = now.colour < 0.25 * usual.colour and now.response < 0.5 * usual.response
        if self._hidden:  # coming back takes better proof than staying
            unlike |= now.colour < 0.5 * usual.colour and now.response < 0.7 * usual.response
        if now.in_view < 0.1 or (now.in_view < 0.6 and (unlike or now.share < _GONE)):
            return Verdict.LEFT
        if unlike or now.share < _GONE:
            return Verdict.HIDDEN if self._hidden < _HIDDEN_FRAMES else Verdict.VANISHED
        return (
            Verdict.PARTLY_HIDDEN
            if now.fullness < _PARTLY * min(usual.fullness, 1)
            else Verdict.SEEN
        )


def traits(signs: Signs, exact: bool) -> tuple[float, ...]:
    small, large = min(signs.share, 1), min(max(signs.share, 1), 2)
    agreement = signs.agreement
    return 1, small, large, signs.colour / 3, signs.response, agreement, signs.rigidity, not exact


def _is_cut(now: Signs, last: Signs, adrift: bool) -> bool:
    """No flow explains the surroundings, and they have other colours or were calm until now."""
    if now.response > 0.4 or now.upheaval < 0.65 * (now.detail + last.detail + 5):
        return False
    if resemblance(now.palettes[0], last.palettes[0]) > 0.8:
        return False
    same = resemblance(now.palettes[1], last.palettes[1])
    if adrift:  # the window of a hidden object slides over things that the flow has not met
        return same < 0.4
    return same < 0.62 or now.upheaval > (3.5 if same > 0.8 else 2) * (last.upheaval + 3)
