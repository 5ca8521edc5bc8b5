"""Zones, lines, a scale and a ground plane that are drawn on the picture."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

from tracker.errors import TrackerError
from tracker.parsing import Point, parse_scale
from tracker.results.measures.places import parse_places, parse_plane
from tracker.shapes import Size

NAMED = ("zone", "line")
UNITS = ("scale", "plane")
"""Either gives the units of every measure, so there is at most one of the two."""


@dataclass(frozen=True, slots=True)
class Drawing:
    kind: str
    points: Sequence[Point]
    frame: int
    """The one that it was drawn on, which matters if the camera moves."""
    name: str = ""
    size: str = ""
    """The true length of a scale, or the sides of a plane, with the unit."""

    @property
    def text(self) -> str:
        """As its option takes it."""
        corners = " ".join(f"{x:g},{y:g}" for x, y in self.points)
        if self.kind in NAMED:
            return f"{self.name}:{corners}"
        size = "".join(self.size.split())
        if self.kind == "plane":
            return f"{corners} = {size}"
        return f"{size}/{math.dist(self.points[0], self.points[-1]):.1f}px"


def with_drawing(drawings: Sequence[Drawing], new: Drawing) -> tuple[Drawing, ...]:
    if new.kind not in NAMED + UNITS:
        raise TrackerError(f"cannot draw a {new.kind!r}; choose from {', '.join(NAMED + UNITS)}")
    return (*(old for old in drawings if old.kind in NAMED or new.kind in NAMED), new)


def free_name(drawings: Sequence[Drawing], kind: str) -> str:
    names = (f"{kind} {number}" for number in count(1))
    return next(name for name in names if all(name != other.name for other in drawings))


def keywords_of(drawings: Sequence[Drawing]) -> dict[str, Any]:
    """As `export_result` and `plot_result` take them."""
    keywords: dict[str, Any] = {}
    for drawing in drawings:
        if drawing.kind in NAMED:
            keywords.setdefault(f"{drawing.kind}s", []).append(drawing.text)
        else:
            keywords[drawing.kind] = drawing.text
    return keywords


def check_drawings(drawings: Sequence[Drawing], size: Size) -> None:
    """Refuse what a measure would refuse later, in the page's words."""
    keywords = keywords_of(drawings)
    try:
        parse_places(keywords.get("zones", ()), keywords.get("lines", ()), size)
        if "plane" in keywords:
            parse_plane(keywords["plane"], size)
        if "scale" in keywords:
            parse_scale(keywords["scale"])
    except TrackerError as error:
        if "--scale" in str(error):
            raise TrackerError("that is not a length; give it with its unit, as 1.5 m") from None
        if "real sizes" in str(error):
            raise TrackerError("give both lengths and their unit, as 10 x 4 m") from None
        raise TrackerError(re.sub("--(zone|line|plane)", r"the \1", str(error))) from None
