"""Is the object still there? A state and a confidence for every frame."""

import math
from enum import Enum, auto

from tracker.tracking.statistics import Signs, resemblance

# Logistic weights on `traits`, for an overlap with the truth above a half.
CONFIDENCE = (0.83, 3.19, -3.51, 1.75, 5.47, 1.77, -1.06, -0.53, -2.67, -0.63)
_HIDDEN_FRAMES = 40  # after this long, a predicted position means nothing
_DOUBTFUL_FRAMES = 4  # an outline that is hopeless for longer is on something else
_GONE = 0.06  # of the object's area: a smaller remnant is noise
_PARTLY = 0.45  # of its usual area


class Verdict(Enum):
    SEEN = auto()
    PARTLY_HIDDEN = auto()
    HIDDEN = auto()
    LEFT = auto()
    """By an edge of the picture."""
    VANISHED = auto()
    """In a cut, or behind a covered lens."""
    FADED = auto()
    """Hidden, or doubtful, for too long."""

    @property
    def is_loss(self) -> bool:
        return self in (Verdict.LEFT, Verdict.VANISHED, Verdict.FADED)


class Presence:
    """Each frame is compared with what has been usual for this object."""

    def __init__(self, exact: bool, first: Signs) -> None:
        self._exact, self.usual, self._last = exact, first, first
        self._rate = 1.0  # the start, compared with itself, looks better than any frame will
        self._odds: float | None = None
        self._hidden = self._doubts = 0

    @property
    def confidence(self) -> float:
        return 1.0 if self._odds is None else 1 / (1 + math.exp(-self._odds))

    def judge(self, signs: Signs) -> Verdict:
        was_sure = self.confidence > 0.5 and not self._hidden
        odds = sum(w * x for w, x in zip(CONFIDENCE, traits(signs, self._exact), strict=True))
        self._odds = odds if self._odds is None else self._odds + 0.4 * (odds - self._odds)
        hopeless = self.confidence < 0.1 and signs.share > 0.5 and not self._hidden
        self._doubts = self._doubts + 1 if hopeless else 0
        verdict = self._verdict(signs, self._last, self.usual, was_sure)
        self._hidden = self._hidden + 1 if verdict is Verdict.HIDDEN else 0
        self._last = signs
        if verdict is Verdict.SEEN and self.confidence > 0.3:
            self.usual, self._rate = self.usual.towards(signs, self._rate), 0.06
        elif verdict is Verdict.PARTLY_HIDDEN:  # in time, what stays in view becomes the object
            self.usual = self.usual._replace(fullness=0.96 * self.usual.fullness)
        return verdict

    def is_surprised(self, signs: Signs) -> bool:
        """Whether the fit went much worse than in the last frame."""
        return signs.agreement < 0.7 or signs.misfit > 2 * self._last.misfit + 5

    def would_keep(self, signs: Signs) -> bool:
        """Whether an object found with these signs would not at once count as hidden again."""
        return not _is_unlike(signs, self.usual, strictly=False)

    def resume(self, signs: Signs) -> None:
        """Start afresh from a frame in which the object was found again."""
        self._last, self._odds = signs, None
        self._hidden = self._doubts = 0
        self.judge(signs)

    def _verdict(self, now: Signs, last: Signs, usual: Signs, was_sure: bool) -> Verdict:
        covered = now.detail < 0.2 * usual.detail and now.response < 0.3
        if covered or _is_cut(now, last, adrift=self._hidden > 0):
            # A plain ground that the object has just left looks like a covered lens.
            return Verdict.VANISHED if now.in_view > 0.3 else Verdict.LEFT
        # A glint changes the colours of an object that is still whole, and where the flow put it.
        glint = was_sure and now.share > 0.7 and now.agreement > 0.85 and now.contrast > 0.3
        unlike = _is_unlike(now, usual, strictly=self._hidden > 0) and not glint
        gone = now.share < _GONE or unlike
        if now.in_view < (0.6 if gone else 0.1):
            return Verdict.LEFT
        if self._doubts > _DOUBTFUL_FRAMES or (gone and self._hidden >= _HIDDEN_FRAMES):
            return Verdict.FADED
        if gone:
            return Verdict.HIDDEN
        partly = now.fullness < _PARTLY * min(usual.fullness, 1)
        return Verdict.PARTLY_HIDDEN if partly else Verdict.SEEN


def traits(signs: Signs, exact: bool) -> tuple[float, ...]:
    small, large = min(signs.share, 1), min(max(signs.share, 1), 2)
    fit = signs.colour / 3, signs.response, signs.agreement, signs.rigidity
    # A stiff outline is held by the scout, so its colours say less.
    return 1, small, large, *fit, not exact, signs.stiffness, signs.stiffness * signs.colour / 3


def _is_unlike(now: Signs, usual: Signs, strictly: bool) -> bool:
    """Neither the colours nor the scout know it. Coming back takes better proof than staying."""
    colour, response = (0.5, 0.7) if strictly else (0.25, 0.5)
    return now.colour < colour * usual.colour and now.response < response * usual.response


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
