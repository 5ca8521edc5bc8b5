"""What every format of labels is read into."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tracker.errors import TrackerError
from tracker.results.exports.labels import DEFAULT_CLASS
from tracker.shapes import Box, Curves, Size

PictureKey = int | str | None
"""A frame, or a picture's file name; None where the file does not say."""

_ELLIPSE_CORNERS = 96  # with so many, the polygon lacks under 0.1% of the area


@dataclass(frozen=True, slots=True, eq=False)
class Annotation:
    """One object, or a part of one, in one picture. With no shape, it is absent there."""

    picture: PictureKey
    track: Hashable = None
    """What tells the object in every picture, if anything does. A whole number is its id."""
    label: str = ""
    name: str = ""
    group: Hashable = None
    """What joins the parts of an object that has no `track`, within this picture."""
    regions: Sequence[Curves | np.ndarray] = ()
    """Exact outlines or polygons, which together cover it."""
    box: Box | None = None
    rough: np.ndarray | None = None
    """A polygon round it."""
    point: Sequence[tuple[float, float]] = ()

    @property
    def absent(self) -> bool:
        return not (self.regions or self.box or self.point) and self.rough is None


@dataclass(slots=True)
class Annotations:
    items: list[Annotation] = field(default_factory=list)
    whole: set[PictureKey] = field(default_factory=set)
    """The pictures in which every object is labelled, so that one with no label is absent."""
    skipped: list[str] = field(default_factory=list)
    """The kind of each shape that marks no object, such as a line."""

    def extend(self, other: "Annotations") -> None:
        self.items += other.items
        self.whole |= other.whole
        self.skipped += other.skipped


def class_named(label: str) -> str:
    """Exports need a class for every object, and write a word that means none."""
    return "" if label == DEFAULT_CLASS else label


def check_size(where: str, declared: tuple[Any, Any], size: Size) -> None:
    if all(declared) and tuple(map(int, declared)) != tuple(size):
        raise TrackerError(
            "{} labels pictures of {}x{} but the video is {}x{};"
            " give the video that was labelled".format(where, *declared, *size)
        )


def box_between(corners: Any) -> Box:
    """From two opposite corners, or all four."""
    points = np.reshape(corners, (-1, 2)).astype(float)
    (left, top), (right, bottom) = points.min(axis=0).tolist(), points.max(axis=0).tolist()
    return left, top, right - left, bottom - top


def ellipse(centre: Any, radii: Any, degrees: float = 0) -> np.ndarray:
    angles = np.linspace(0, 2 * np.pi, _ELLIPSE_CORNERS, endpoint=False)
    return turned(np.column_stack([np.cos(angles), np.sin(angles)]) * radii + centre, degrees)


def turned(polygon: np.ndarray, degrees: float) -> np.ndarray:
    """Clockwise on screen, about the mean of its corners."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return (polygon - polygon.mean(axis=0)) @ [[cos, sin], [-sin, cos]] + polygon.mean(axis=0)
