"""How much each quality spends on the guide."""

from typing import NamedTuple


class Effort(NamedTuple):
    side: float
    """A view of an object of ordinary intricacy has as many pixels as a square with this side."""
    memories: int
    """How many recent looks are remembered, beside the frame that was marked."""
    soonest: int
    first: int
    latest: int
    """Frames between looks: the fewest, those before the first, and the most."""
    drift: float
    """The share of the object that the template may get wrong between two looks."""
    fill_side: float
    """The size of the windows in which the frames between two looks are fitted again."""


EFFORTS = {
    "balanced": Effort(320, 2, 5, 10, 96, 0.10, 208),
    "best": Effort(480, 3, 2, 3, 12, 0.025, 320),
}
