"""How firmly an object keeps its shape."""

import math
from typing import NamedTuple

from tracker.tracking.statistics import FitStatistics

_CONFORMING = 0.92  # an overlap with the remembered shape that a deforming object does not keep up
_MOST_HELD = 0.9
_MOVING = 0.01  # of its size, in a frame
_USUAL_CONTRAST, _HIGH_CONTRAST, _MOST_PLAIN, _USUAL_RESPONSE = 1.5, 1.6, 3.0, 0.55
_USUAL_SPILL = 0.45  # patches straddle the outline, so this much of the motion cue shows outside
_APART = 0.3  # of the motion cue, across the outline: a face within a head shows less
_OWN = 1.8  # a separation of colours
_ATTACHED = 0.16  # with this much more, the surroundings plainly move along


class StiffnessSettings(NamedTuple):
    """Stiffness is a logistic function of running averages of what the frames show."""

    exact: float = -3.5
    """The log odds for an object started from an exact outline; likewise `rough`."""
    rough: float = 1.0
    attachment: float = 17.5
    """The weight of the surroundings moving with the object, as they do round a face."""
    motion: float = -4.0
    """The weight of moving plainly apart from them."""
    contrast: float = -2.0
    """The weight of the contrast in colour across the outline."""
    clarity: float = -10.0
    """Its further weight where it is very high."""
    separation: float = -2.0
    """The weight of the colour cue's separation, above `plain`."""
    plain: float = 3.5
    response: float = 3.0
    rate: float = 0.008
    hold: float = 1.5
    """The weight of the remembered shape in the evidence, at middling stiffness."""
    proven: float = 1.5
    """Its further weight once the object has kept that shape for a while."""
    swelling: float = 0.4
    """The evidence against an object that has grown; likewise `shrinking`, for."""
    shrinking: float = 0.4
    vague_hold: float = 0.5
    """What is added to `hold` where no cue tells the object apart; likewise, to the last two."""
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

    def learn(self, statistics: FitStatistics, speed: float) -> None:
        """`speed` is the object's, in its own sizes a frame."""
        s, moving = self._settings, min(speed / _MOVING, 1)
        odds = s.contrast * (statistics.contrast - _USUAL_CONTRAST)
        odds += s.clarity * max(statistics.contrast - _HIGH_CONTRAST, 0)
        odds += s.separation * min(max(statistics.separation - s.plain, 0), _MOST_PLAIN)
        # Only an object that moves can show that it moves as one, or with what is round it.
        odds += moving * s.response * (statistics.response - _USUAL_RESPONSE)
        if not self.exact:  # a box may hold a part of something larger, which has no outline
            attached = statistics.flow_outside - _USUAL_SPILL * statistics.flow_inside
            odds += moving * s.attachment * min(max(attached, -2 * _ATTACHED), _ATTACHED)
            odds += s.motion * max(statistics.flow_inside - statistics.flow_outside - _APART, 0)
            # Nothing suggests that of a still object with colours of its own, such as a cell.
            odds += (1 - moving) * s.separation * min(max(statistics.separation - _OWN, 0), _OWN)
        self._frames += 1
        self._clearest = max(self._clearest * 0.999, statistics.contrast)
        lost = 1 - statistics.contrast / self._clearest
        self._fading += 0.3 * (min(max((lost - 0.1) / 0.2, 0), 1) - self._fading)
        self._trend += max(s.rate, 1 / self._frames) * (odds - self._trend)
        self._conformity += max(0.05, 1 / self._frames) * (
            statistics.prior_overlap - self._conformity
        )
