"""What the tracker says about one object in one frame."""

from dataclasses import dataclass, field, replace
from enum import StrEnum

import numpy as np

from tracker.shapes import Box, Curves, Pose, Size, Spline, fill


class State(StrEnum):
    TRACKED = "tracked"
    OCCLUDED = "occluded"
    LOST = "lost"


@dataclass(frozen=True, slots=True, eq=False)
class Result:
    """An outline is the visible part. A fully hidden object has only a predicted box, and a lost
    one has no geometry at all."""

    object: int
    state: State
    confidence: float
    size: Size
    """The frame's width and height."""
    curves: Curves = field(default_factory=lambda: Curves.of([]), repr=False)
    """The outline: clockwise rings, with anticlockwise holes."""
    predicted: Box | None = None
    """Where a fully hidden object is thought to be."""
    refound: bool = False
    """Whether this is the first frame after a loss, which is worth a look."""
    name: str = ""
    label: str = ""
    spline: Spline | None = field(default=None, repr=False)
    """The outline as control points with ids; None where the result's file does not keep them."""
    pose: Pose | None = field(default=None, repr=False)
    """The whole object's centre, size and turn, which an occluder or an edge does not shift."""

    @property
    def control_points(self) -> np.ndarray:
        """(N, 2) points on the outline, piece after piece."""
        return self.spline.controls.points if self.spline else np.empty((0, 2))

    @property
    def control_ids(self) -> np.ndarray:
        """(N,): an id names one place on the object for as long as it lives."""
        return self.spline.ids if self.spline else np.empty(0, np.int64)

    def with_outline(self, curves: Curves) -> "Result":
        """The same result with another outline; control points still on it keep their ids."""
        return replace(self, curves=curves, spline=self.spline and self.spline.refitted(curves))

    @property
    def outlines(self) -> tuple[np.ndarray, ...]:
        """One (N, 2) array of `(x, y)` points for each piece and hole."""
        return self.curves.pieces

    @property
    def box(self) -> Box | None:
        return self.curves.box if len(self.curves) else self.predicted

    @property
    def centroid(self) -> tuple[float, float] | None:
        return self.curves.centroid if len(self.curves) else None

    @property
    def area(self) -> float:
        return self.curves.area

    def mask(self) -> np.ndarray:
        """A bool array of the frame's size."""
        return fill(self.curves, self.size)


@dataclass(frozen=True, slots=True, eq=False)
class Panels:
    """The fused potential and its factors in the object's window: float32 images, 0 to 1."""

    gradient: np.ndarray
    motion: np.ndarray
    colour: np.ndarray
    product: np.ndarray
    curves: Curves
    """The outline in the panels' own pixels."""
