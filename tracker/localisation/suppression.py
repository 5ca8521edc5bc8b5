"""Keeping one match for each object."""

from tracker.shapes import Curves
from tracker.shapes.overlap import shared_area

_TWINS = 0.75  # regions that each hold this share of the other are one object, whatever was asked


def overlaps(region: Curves, others: list[Curves], limit: float) -> bool:
    """Whether `region` and one of `others` share more than `limit` of the smaller one's area."""
    for other in others:
        least, most = sorted((abs(region.area), abs(other.area)))
        shared = min(shared_area(region, other), least)
        if shared > limit * least or shared > _TWINS * most:
            return True
    return False
