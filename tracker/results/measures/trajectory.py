"""Each object's measures over a whole result, as arrays."""

from array import array
from collections.abc import Iterable
from dataclasses import dataclass, fields
from math import nan

import numpy as np

from tracker.results.measures.motion import MeasuredFrame


@dataclass(frozen=True, slots=True, eq=False)
class Trajectory:
    """A row for each frame of one object; see `Measures`. An absence is one row of NaN."""

    clock: np.ndarray
    x: np.ndarray
    """With `y`, in the pixels of the reference frame."""
    y: np.ndarray
    segment: np.ndarray
    speed: np.ndarray
    smooth_speed: np.ndarray
    acceleration: np.ndarray
    """The rate at which the smooth speed changes."""
    distance: np.ndarray
    pixel_distance: np.ndarray
    gap: np.ndarray
    area: np.ndarray
    confidence: np.ndarray

    @property
    def steps(self) -> tuple[np.ndarray, np.ndarray]:
        """The rows at the start and end of each pair of positions that are joined."""
        known = np.flatnonzero(~np.isnan(self.x))
        joined = np.diff(self.segment[known]) == 0
        return known[:-1][joined], known[1:][joined]

    @property
    def mean_speed(self) -> float:
        """Distance over time, brief gaps included."""
        start, end = self.steps
        return (
            self.distance[end[-1]] / np.sum(self.clock[end] - self.clock[start])
            if len(end)
            else nan
        )


def trajectories(frames: Iterable[MeasuredFrame]) -> dict[int, Trajectory]:
    columns = len(fields(Trajectory))
    rows: dict[int, array] = {}
    before: set[int] = set()
    for frame in frames:
        for one in frame.measures:
            rows.setdefault(one.result.object, array("d")).extend((
                frame.clock, one.pixel.real, one.pixel.imag, one.segment, abs(one.velocity),
                one.smooth_speed, one.acceleration, one.distance, one.pixel_distance,
                one.gap, one.shape.area, one.result.confidence,
            ))  # fmt: skip
        now = {one.result.object for one in frame.measures}
        for absent in before - now:
            rows[absent].extend((frame.clock, *(nan,) * (columns - 1)))
        before = now
    return {id: Trajectory(*np.reshape(row, (-1, columns)).T) for id, row in sorted(rows.items())}
