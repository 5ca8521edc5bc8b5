"""How much each quality spends on the guide."""

import math
from typing import NamedTuple

from tracker.tracking.settings import Settings


class Effort(NamedTuple):
    side: float
    """A view of an object of ordinary intricacy has as many pixels as a square with this side."""
    memories: int
    """How many recent looks are remembered, beside the frame that was marked."""
    soonest: int
    first: int
    latest: int
    """Frames between looks: the fewest, those before the first, and the most."""
    price: float
    """What a look must be worth: a share of the object that is wrong, times frames."""
    tolerance: float
    """A look that would change less of the object than this only confirms the template."""
    fill_side: float
    """The size of the windows in which the frames between two looks are fitted again."""

    def interval_for(self, drift: float) -> float:
        """The frames between looks for a template that gets this share more wrong each frame.

        Error grows with the interval and cost falls with it, so their sum is least at this root.
        """
        return math.sqrt(self.price / max(drift, 1e-9))


_EFFORTS = {
    "balanced": Effort(320, 2, 5, 10, 96, 0.7, 0.012, 208),
    "best": Effort(480, 3, 2, 3, 12, 0.07, 0.004, 320),
}


def effort_for(settings: Settings) -> Effort:
    """The stiffer the user holds a shape, the more the guide must differ from it to change it."""
    effort = _EFFORTS[settings.quality]
    return effort._replace(tolerance=max(effort.tolerance, (settings.stiffness or 0) ** 2 / 2))
