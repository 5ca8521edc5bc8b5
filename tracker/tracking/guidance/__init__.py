"""Following with the guide's help."""

from tracker.tracking.guidance.two_way import TwoWayTracker

__all__ = ["TwoWayTracker"]
