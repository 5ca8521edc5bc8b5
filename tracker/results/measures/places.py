"""What people draw on the picture to measure against: zones, lines and a ground plane."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations

import cv2
import numpy as np
import shapely

from tracker.errors import TrackerError
from tracker.parsing import parse_points
from tracker.results.measures.homography import project
from tracker.shapes import Size

MAX_CORNERS = 1000  # of a zone or line
MAX_PLANE_POINTS = 32
_LEAST_WIDTH = 1.0  # px: a zone that is thinner, or a line that is shorter, is a slip of the hand
_LEAST_SPREAD = 0.01  # of their extent: points nearer than this to one line cannot fix a plane
_MOST_RESIDUAL = 0.05  # of their extent: points that miss the plane by more are wrongly paired
_OVERHEAD = 0.85  # a circle on the ground looks this round from about 30° off the vertical
_GROUND = re.compile(r"(?P<places>.*[\d.)\]])\s*(?P<unit>[^\W\d_]+)", re.DOTALL)
_RECTANGLE = re.compile(r"([\d.]+)\s*[xX×]\s*([\d.]+)")
_PLANE_FORM = '"X,Y X,Y X,Y X,Y = 4x3m" or "X,Y X,Y X,Y X,Y = 0,0 4,0 5,3 0,3 m"'


@dataclass(frozen=True, slots=True, eq=False)
class Place:
    """A zone, which is a polygon, or a line, which may have bends."""

    name: str
    points: np.ndarray
    closed: bool


@dataclass(frozen=True, slots=True, eq=False)
class Plane:
    """Flat ground, seen in perspective."""

    points: np.ndarray
    """The known points, in the picture."""
    homography: np.ndarray
    """From pixels to the ground. Its last row is positive on the ground's side of the horizon."""
    unit: str

    @property
    def overhead(self) -> bool:
        """Whether the ground is seen from nearly straight above."""
        middle = complex(*self.points.mean(axis=0))
        origin = project(self.homography, middle)
        steps = [project(self.homography, middle + step) - origin for step in (1, 1j)]
        most, least = np.linalg.svd([(z.real, z.imag) for z in steps], compute_uv=False)
        return bool(least >= _OVERHEAD * most)


def parse_places(
    zones: str | Iterable[str], lines: str | Iterable[str], size: Size | None
) -> list[Place]:
    """Zones and then lines. With no `size`, they are not checked against the picture."""
    places = [
        parse(text, size)
        for parse, texts in ((parse_zone, zones), (parse_line, lines))
        for text in ([texts] if isinstance(texts, str) else texts)
    ]
    for name, times in Counter(place.name for place in places).items():
        if times > 1:
            raise TrackerError(f"two zones or lines are called {name!r}; give each its own name")
    return places


def parse_zone(text: str, size: Size | None = None) -> Place:
    """`NAME:X,Y X,Y X,Y ...`: the corners in order. It may reach past the picture's edge."""
    name, points = _named_points(text, "--zone", 3)
    polygon = shapely.Polygon(points)
    hull = polygon.convex_hull
    if hull.area > _LEAST_WIDTH * hull.length / 2 and not polygon.is_valid:
        raise TrackerError(f"zone {name!r} crosses itself; give its corners in order round it")
    if polygon.area <= _LEAST_WIDTH * polygon.length / 2:
        raise TrackerError(f"zone {name!r} has no area; give corners that are not on one line")
    if size and not polygon.intersection(shapely.box(0, 0, *size)).area:
        raise _outside(f"zone {name!r}", size)
    return Place(name, points, closed=True)


def parse_line(text: str, size: Size | None = None) -> Place:
    """`NAME:X,Y X,Y ...`: its ends, and any bends between them."""
    name, points = _named_points(text, "--line", 2)
    line = shapely.LineString(points)
    if line.length < _LEAST_WIDTH:
        raise TrackerError(f"line {name!r} has no length; give two different points")
    if size and not line.intersection(shapely.box(0, 0, *size)).length:
        raise _outside(f"line {name!r}", size)
    return Place(name, points, closed=False)


def parse_plane(text: str, size: Size | None = None) -> Plane:
    """Points in the picture, `=`, and either the sides of the rectangle whose corners they are
    (`4x3m`) or their places on the ground (`0,0 4,0 5,3 0,3 m`)."""
    seen, _, known = text.partition("=")
    if not (match := _GROUND.fullmatch(known.strip())) or match["unit"].lower() == "px":
        raise TrackerError(f"--plane needs real sizes and their unit; give {_PLANE_FORM}")
    places = match["places"]
    if sides := _RECTANGLE.fullmatch(places):
        places = "0,0 {0},0 {0},{1} 0,{1}".format(*sides.groups())
    points, ground = (np.array(parse_points(part, "--plane", 4)) for part in (seen, places))
    if len(points) != len(ground) or len(points) > MAX_PLANE_POINTS:
        raise TrackerError(
            f"--plane has {len(points)} points in the picture and {len(ground)} on the ground;"
            f" give the same number of each, from 4 to {MAX_PLANE_POINTS}"
        )
    if size and not shapely.MultiPoint(points).convex_hull.intersects(shapely.box(0, 0, *size)):
        raise _outside("--plane", size)
    unit = match["unit"].replace("µ", "u").replace("μ", "u")
    return Plane(points, _homography(points, ground), unit)


def _homography(points: np.ndarray, ground: np.ndarray) -> np.ndarray:
    for where, group in (("in the picture", points), ("on the ground", ground)):
        if not any(map(_spread, combinations(group, 4))):
            raise TrackerError(
                f"--plane has points on one line {where}; give four of which no three are in line"
            )
    # OpenCV rounds its input to single precision, which map coordinates would not survive.
    origin = ground.mean(axis=0)
    homography, _ = cv2.findHomography(points, ground - origin)
    if homography is not None:
        homography[:2] += origin[:, None] * homography[2]
        homography *= np.sign(homography[2] @ (*points[0], 1))
        misses = [
            abs(project(homography, complex(*point)) - complex(*place))
            for point, place in zip(points, ground, strict=True)
        ]
        if np.max(misses) <= _MOST_RESIDUAL * np.ptp(ground, axis=0).max():
            return homography
    raise TrackerError(
        "no view of flat ground fits --plane; give the points in the same order on both sides"
        " of the =, and a rectangle's corners in order round it"
    )


def _spread(four: tuple[np.ndarray, ...]) -> bool:
    """Whether each three of the points make a triangle that is more than a sliver."""
    corners = [complex(*point) for point in four]
    for a, b, c in combinations(corners, 3):
        base = max(abs(b - a), abs(c - a), abs(c - b))
        if abs(((b - a).conjugate() * (c - a)).imag) <= _LEAST_SPREAD * base * base:
            return False
    return True


def _named_points(text: str, option: str, least: int) -> tuple[str, np.ndarray]:
    name, _, corners = text.rpartition(":")
    if not (name := name.strip()):
        form = " ".join(["X,Y"] * least)
        raise TrackerError(f'{option} needs a name; give "NAME:{form}", in quotes')
    points = np.array(parse_points(corners, f"{option} {name}:", least))
    if len(points) > MAX_CORNERS:
        raise TrackerError(f"{option} {name} has too many points; give up to {MAX_CORNERS:,}")
    return name, points


def _outside(what: str, size: Size) -> TrackerError:
    return TrackerError(
        f"{what} lies outside the {size[0]}x{size[1]} picture; give pixels from its top left corner"
    )
