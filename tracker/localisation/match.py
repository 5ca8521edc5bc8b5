"""One instance of a pattern in a picture."""

from dataclasses import dataclass, replace

import numpy as np

from tracker.localisation.deformation import carried
from tracker.localisation.pattern import Pattern
from tracker.shapes import Box, Curves, Pose, Size, Template, fill


@dataclass(frozen=True, slots=True, eq=False)
class Defect:
    """A place where a part departs from its template by more than the tolerance."""

    kind: str
    """`"missing"` or `"extra"` material."""
    depth: float
    """The largest departure there, in pixels."""
    centre: tuple[float, float]
    """Where that is."""
    outline: np.ndarray
    """(N, 2) a convex ring round the defect."""


@dataclass(frozen=True, slots=True, eq=False)
class Match:
    score: float
    """From 0 to 1; it compares across pictures."""
    curves: Curves
    """The template's curves, deformed onto the object."""
    region: Curves
    """Rings round the object, even where the template is open or in pieces."""
    centre: tuple[float, float]
    """Where the pose puts the middle of the template's bounding box."""
    angle: float
    """Degrees clockwise on screen, from -180 to 180."""
    scale: float
    """Size as a multiple of the template's."""
    objective: float
    """Edge energy plus deformation cost (Zhong 1997, eq. 4.40); lower is better."""
    size: Size
    """Of the picture."""
    mirrored: bool = False
    """Whether the template was flipped left to right before it was turned."""
    landmarks: np.ndarray | None = None
    """(N, 2), from a learned model."""
    deviation: float | None = None
    """With a tolerance: the farthest that the object departs from the rigid template, in pixels."""
    passed: bool | None = None
    """With a tolerance: whether `deviation` is within it."""
    defects: tuple[Defect, ...] = ()
    """With a tolerance: the places that are out of it, worst first."""

    @classmethod
    def of(
        cls,
        pattern: Pattern,
        fitted: Template,
        score: float,
        objective: float,
        size: Size,
        pose: Pose | None = None,
    ) -> "Match":
        """From a template in the picture's pixels; `pose` is reported in place of its own."""
        pose = pose or fitted.pose
        curves = carried(pattern.dense, fitted)
        region = curves if pattern.region is pattern.curves else carried(pattern.region, fitted)
        centre = pose.at(pattern.centre)
        placing = (centre.real, centre.imag), pose.angle, pose.scale
        landmarks = None if pattern.basis is None else curves.points
        return cls(score, curves, region, *placing, objective, size, landmarks=landmarks)

    @property
    def outlines(self) -> tuple[np.ndarray, ...]:
        """(N, 2) points for each piece; `curves.closed` says which are rings."""
        return self.curves.pieces

    @property
    def box(self) -> Box:
        """Round the whole outline, which may leave the picture."""
        return self.curves.box

    def mask(self) -> np.ndarray:
        """A bool array the size of the picture."""
        return fill(self.region, self.size)

    def moved(self, pose: Pose, size: Size) -> "Match":
        """The same match in a picture of `size`, whose pixels `pose` maps this one's to."""
        centre = pose.at(complex(*self.centre))
        return replace(
            self,
            curves=self.curves.moved(pose),
            region=self.region.moved(pose),
            centre=(centre.real, centre.imag),
            angle=(self.angle + pose.angle + 180) % 360 - 180,
            scale=self.scale * pose.scale,
            size=size,
            landmarks=None if self.landmarks is None else pose.apply(self.landmarks),
        )

    def flipped(self) -> "Match":
        """The same match in the picture's mirror image."""

        def flip(points: np.ndarray) -> np.ndarray:
            return points * (-1, 1) + (self.size[0], 0)

        return replace(
            self,
            curves=self.curves.at(flip(self.curves.points)),
            region=Curves.of(flip(ring)[::-1] for ring in self.region.pieces),
            centre=(self.size[0] - self.centre[0], self.centre[1]),
            angle=-self.angle,
            mirrored=not self.mirrored,
            landmarks=None if self.landmarks is None else flip(self.landmarks),
            defects=tuple(
                replace(
                    d, centre=(self.size[0] - d.centre[0], d.centre[1]), outline=flip(d.outline)
                )
                for d in self.defects
            ),
        )
