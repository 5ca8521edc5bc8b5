"""Moved to `tracks`."""

from tracker.render.tracks import spans_of

__all__ = ["spans_of"]
