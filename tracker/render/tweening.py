"""Results for the frames that `--step` skipped."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from tracker.results import FrameResults
from tracker.shapes import Pose
from tracker.tracking.result import Result


def every_frame(
    tracked: Iterable[FrameResults], frames: range, step: int
) -> Iterator[list[Result]]:
    """One list for each of `frames`. Within a step, the nearer outline slides along the line
    between the two; a longer gap has no results."""
    upcoming = iter(tracked)
    before, after = None, next(upcoming, None)
    for frame in frames:
        while after is not None and after.frame <= frame:
            before, after = after, next(upcoming, None)
        if before is not None and before.frame == frame:
            yield before
        elif before is None or after is None or after.frame - before.frame > step:
            yield []
        else:
            near, far = sorted((before, after), key=lambda results: abs(results.frame - frame))
            share = (frame - near.frame) / (far.frame - near.frame)
            yield [_slid(result, far.find(result.object), share) for result in near]


def _slid(result: Result, other: Result | None, share: float) -> Result:
    if other is None or not result.centroid or not other.centroid:
        return result
    shift = Pose.of(*share * np.subtract(other.centroid, result.centroid))
    spline = result.spline and result.spline.moved(shift)
    return replace(result, curves=result.curves.moved(shift), spline=spline)
