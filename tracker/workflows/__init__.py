"""Whole jobs on files."""

from collections.abc import Callable

OnProgress = Callable[[int, int | None], None]
"""Told, after each frame, how many are done and about how many there are."""
