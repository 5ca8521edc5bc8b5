"""Smoothing a track over time, as it streams by."""

import math
from collections import deque
from collections.abc import Container, Iterable, Iterator
from itertools import chain, repeat

from tracker.results import FrameResults
from tracker.tracking import Result, State
from tracker.tracking.blending import smoothed

Keyed = Container[tuple[int, int]]
"""The frame and object of each keyframe."""


def smooth_track(
    track: Iterable[FrameResults], sigma: float, keyed: Keyed
) -> Iterator[FrameResults]:
    """The window stays symmetric, so nothing lags: it narrows at ends, gaps and keyframes."""
    radius = math.ceil(2 * sigma)
    window: deque[FrameResults | None] = deque([None] * 2 * radius, 2 * radius + 1)
    for newest in chain(track, repeat(None, radius)):
        window.append(newest)
        if (middle := window[radius]) is not None:
            alike = [r if r and r.stored_size == middle.stored_size else None for r in window]
            yield middle.holding(_smoothed(alike, r.object, sigma, keyed) for r in middle)


def _smoothed(window: list[FrameResults | None], id: int, sigma: float, keyed: Keyed) -> Result:
    reach = radius = len(window) // 2
    track = [results.find(id) if results else None for results in window]
    for place, (results, result) in enumerate(zip(window, track, strict=True)):
        if not results or not result or result.state is not State.TRACKED:
            reach = min(reach, max(abs(place - radius) - 1, 0))
        elif (results.frame, id) in keyed:
            reach = min(reach, abs(place - radius))
    near = [result for result in track[radius - reach : radius + reach + 1] if result]
    return smoothed(near, sigma) if reach else near[0]
