"""How firmly an object keeps its shape."""

import math
from typing import NamedTuple

from tracker.tracking.statistics import FitStatistics

_CONFORMING = 0.92  # an overlap with the remembered shape that a deforming object does not keep up
_MOST_HELD = 0.9


class StiffnessSettings(NamedTuple):
    """Stiffness is a logistic function of running averages of what the frames show."""

    exact: float = -3.5
    """The log odds for an object started from an exact outline; likewise `rough`."""
    rough: float = 1.0
    attachment: float = 17.5
    """The weight of the surroundings moving with the object, as they do round a face."""
    contrast: float = -2.0
    """The weight of the contrast in colour across the outline."""
    clarity: float = -10.0
    """Its further weight where it is very high."""
    response: float = 3.0
    rate: float = 0.008
    hold: float = 4.0
    """The weight of the remembered shape in the evidence, at middling stiffness."""
    proven: float = 1.5
    """Its further weight once the object has kept that shape for a while."""
    restoring: float = 0.3
    """The evidence against an object that has grown, and for one that has shrunk."""
    vague_hold: float = 0.5
    vague_restoring: float = 1.0
    doubt: float = 0.6
    """What a rough start's colours count for while it settles."""
    settling: float = 1.0
    """By how much its log odds are lower meanwhile."""


class Stiffness:
    """From 0 to 1. An object that neither colour nor motion sets apart from its surroundings keeps
    its shape; one that shows its own outline is left to deform."""

    def __init__(self, fixed: float | None, exact: bool, settings: StiffnessSettings) -> None:
        self._fixed, self.exact, self._settings = fixed, exact, settings
        self._base = settings.exact if exact else settings.rough
        self._clearest, self._fading = 0.1, 0.0
        self._trend, self._conformity, self._frames = 0.0, 0.0, 0

    def value(self, settling: bool) -> float:
        if self._fixed is not None:
            return self._fixed
        learned = 1 / (1 + math.exp(settling * self._settings.settling - self._base - self._trend))
        # An object that has kept its shape is held to it while its edges fade.
        return max(learned, _MOST_HELD * self.conviction * self._fading)

    @property
    def conviction(self) -> float:
        """From 0 to 1: how sure it is that the shape does not change, since it has not of late."""
        if self._fixed is not None:
            return 0.0
        return min(max((self._conformity - _CONFORMING) / 0.04, 0.0), 1.0)

    def learn(self, statistics: FitStatistics) -> None:
        s = self._settings
        odds = s.contrast * (statistics.contrast - 1.5) + s.response * (statistics.response - 0.55)
        odds += s.clarity * max(statistics.contrast - 1.6, 0)
        if not self.exact:  # a box may hold a part of something larger, which has no outline
            odds += s.attachment * min(
                max(statistics.flow_outside - 0.45 * statistics.flow_inside, -0.32), 0.16
            )
        self._frames += 1
        self._clearest = max(self._clearest * 0.999, statistics.contrast)
        lost = 1 - statistics.contrast / self._clearest
        self._fading += 0.3 * (min(max((lost - 0.1) / 0.2, 0), 1) - self._fading)
        self._trend += max(s.rate, 1 / self._frames) * (odds - self._trend)
        self._conformity += max(0.05, 1 / self._frames) * (
            statistics.prior_overlap - self._conformity
        )
