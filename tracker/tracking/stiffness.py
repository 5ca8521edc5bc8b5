"""How firmly an object keeps its shape."""

import math
from typing import NamedTuple

from tracker.tracking.signs import Signs


class StiffnessSettings(NamedTuple):
    """Stiffness is a logistic function of running averages of what the frames show."""

    exact: float = -3.5
    """The log odds for an object started from an exact outline; likewise `rough`."""
    rough: float = 1.0
    company: float = 14.0
    """The weight of the surroundings moving with the object, as they do round a face."""
    contrast: float = -2.0
    """The weight of the contrast in colour across the outline."""
    clarity: float = -10.0
    """Its further weight where it is very high."""
    response: float = 3.0
    rate: float = 0.008
    hold: float = 4.0
    """The weight of the remembered shape in the evidence, at middling stiffness."""
    swelling: float = 0.3
    """The evidence against an object that has grown; likewise `shrinking`, for."""
    shrinking: float = 0.3
    doubt: float = 0.6
    """What a rough start's colours count for while it settles."""
    settling: float = 1.0
    """By how much its log odds are lower meanwhile."""


class Stiffness:
    """From 0 to 1. An object that neither colour nor motion sets apart from its surroundings keeps
    its shape; one that shows its own outline is left to deform."""

    def __init__(self, fixed: float | None, exact: bool, settings: StiffnessSettings) -> None:
        self._fixed, self._exact, self._settings = fixed, exact, settings
        self._base = settings.exact if exact else settings.rough
        self._trend, self._frames = 0.0, 0

    def value(self, settling: bool) -> float:
        if self._fixed is not None:
            return self._fixed
        return 1 / (1 + math.exp(settling * self._settings.settling - self._base - self._trend))

    def learn(self, signs: Signs) -> None:
        s = self._settings
        odds = s.contrast * (signs.contrast - 1.5) + s.response * (signs.response - 0.55)
        odds += s.clarity * max(signs.contrast - 1.6, 0)
        if not self._exact:  # a box may hold a part of something larger, which has no outline
            odds += s.company * min(max(signs.company - 0.45 * signs.kinship, -0.4), 0.2)
        self._frames += 1
        self._trend += max(s.rate, 1 / self._frames) * (odds - self._trend)
