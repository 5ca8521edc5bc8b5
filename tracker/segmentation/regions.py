"""Cutting, tidying and patching outlines, to a fraction of a pixel."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from tracker.parsing import Point
from tracker.shapes import Box, Curves, Pose, Size, coverage, trace
from tracker.shapes.overlap import boxes_meet, shared_box
from tracker.shapes.raster import encloses

_MOST_CELLS = 1500  # each way: larger regions are worked on at less than the frame's resolution
_FEWEST_CELLS = 100  # and smaller ones at more
_SPARSE = 3  # cells between the places that are tried for the heart of a region
_APART = 0.2  # of a piece's size: another that is further from it is not part of the same thing
_DEEPER = 3  # a click near the edge does not ask for parts this many times as deep to be removed
_SLIVER = 0.01  # of the size: two outlines of one edge differ by about this much


@dataclass(frozen=True, slots=True)
class Grid:
    """Cells over a part of the frame, in line with its pixels."""

    pose: Pose
    size: Size

    @classmethod
    def around(cls, *regions: Curves) -> "Grid":
        x, y, w, h = Curves.of(region.points for region in regions).box
        side = max(w, h, 1)
        step = math.ceil(side / _MOST_CELLS) / math.ceil(_FEWEST_CELLS / side)
        size = math.ceil((w + 5) / step), math.ceil((h + 5) / step)
        return cls(Pose(complex(step), complex(int(x) - 2, int(y) - 2)), size)

    def cover(self, rings: Curves) -> np.ndarray:
        return coverage(rings.moved(self.pose.inverse()), self.size)

    def outline(self, cover: np.ndarray) -> Curves:
        return trace(cover).moved(self.pose)

    def cell(self, point: Point) -> tuple[int, int]:
        """The row and column of a place in the frame."""
        x, y = self.pose.inverse().apply(np.array([point], float))[0]
        return int(y), int(x)


def rectangle(box: Box) -> Curves:
    x, y, w, h = box
    return Curves.of([np.array([(x, y), (x + w, y), (x + w, y + h), (x, y + h)])])


def grown(box: Box, share: float, size: Size) -> Box:
    """A box with this share of its size added on each side, cut to a frame."""
    x, y, w, h = box
    wider = x - share * w, y - share * h, w * (1 + 2 * share), h * (1 + 2 * share)
    return shared_box(wider, (0, 0, *size))


def ellipse(box: Box) -> Curves:
    turns = np.linspace(0, 2 * np.pi, 64, endpoint=False)
    return Curves.of(
        [(np.column_stack([np.cos(turns), np.sin(turns)]) + 1) / 2 * box[2:] + box[:2]]
    )


def disc(centre: Point, radius: float) -> Curves:
    return ellipse((centre[0] - radius, centre[1] - radius, 2 * radius, 2 * radius))


def depth_at(rings: Curves, point: Point) -> float:
    """The distance from a point to the outline: positive inside, and negative outside."""
    depths = np.array(
        [cv2.pointPolygonTest(p.astype(np.float32), point, True) for p in rings.pieces]
    )
    inside = np.sign(rings.areas)[depths >= 0].sum() > 0
    return max(float(np.abs(depths).min(initial=np.inf)), 1e-6) * (1 if inside else -1)


def without_specks(rings: Curves, share: float, clicks: Sequence[Point] = ()) -> Curves:
    """Less the pieces and holes under this `share` of the largest, unless they hold a click."""
    areas = np.abs(rings.areas)
    return rings.select((areas > share * areas.max(initial=0)) | _hold(rings, clicks))


def clicked_pieces(rings: Curves, clicks: Sequence[Point]) -> Curves:
    """The pieces of a region that hold a click, with their holes."""
    return _with_holes(rings.select(_hold(rings, clicks) & (rings.areas > 0)), rings)


def near_clicks(rings: Curves, clicks: Sequence[Point], size: Size) -> Curves:
    """Without the pieces far from those that hold a click. Near ones are parts that a post or an
    arm cuts off, and far ones are other things of the same kind."""
    clicked = rings.select(_hold(rings, clicks))
    if not clicked:
        return rings
    reach = grown(clicked.box, _APART, size)
    near = [boxes_meet(Curves.of([piece]).box, reach) for piece in rings.pieces]
    outer = rings.select(np.array(near) & (rings.areas > 0))
    return _with_holes(outer, rings)


def _with_holes(outer: Curves, rings: Curves) -> Curves:
    holes = rings.select(rings.areas < 0).pieces
    return Curves.of([*outer.pieces, *(h for h in holes if depth_at(outer, tuple(h[0])) > 0)])


def _hold(rings: Curves, clicks: Sequence[Point]) -> np.ndarray:
    """For each ring, whether it runs round one of the clicks."""
    held = np.zeros(len(rings), bool)
    if len(rings):  # the guide's masks can have thousands of specks, which their boxes rule out
        low, high = (
            end.reduceat(rings.points, rings.starts[:-1]) for end in (np.minimum, np.maximum)
        )
        for click in clicks:
            for i in np.flatnonzero(((low <= click) & (click <= high)).all(axis=1)):
                ring = rings.points[rings.starts[i] : rings.starts[i + 1]]
                held[i] |= encloses(ring, np.array([click], float))
    return held


def clipped(rings: Curves, limit: Curves, slack: float) -> Curves:
    """The part of a region that is inside `limit`, or within `slack` pixels of it."""
    if not len(rings):
        return rings
    grid = Grid.around(rings)
    gaps = cv2.distanceTransform((grid.cover(limit) < 0.5).view(np.uint8), cv2.DIST_L2, 5)
    cover, allowed = grid.cover(rings), (slack / grid.pose.scale + 1 - gaps).clip(0, 1)
    return rings if (cover <= allowed).all() else grid.outline(np.minimum(cover, allowed))


def patched(rings: Curves, other: Curves, click: Point, add: bool) -> Curves:
    """`rings` with the one part at `click` added that `other` has, or removed that it lacks."""
    grid = Grid.around(rings, other, disc(click, 1))
    ours, theirs = grid.cover(rings), grid.cover(other)
    change = ((theirs - ours if add else ours - theirs) > 0.5).view(np.uint8)
    # Slivers along the shared edge would join the part to every other difference.
    width = 2 * max(round(_SLIVER * math.sqrt(ours.sum())), 1) + 1
    brush = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (width, width))
    for parts in (cv2.morphologyEx(change, cv2.MORPH_OPEN, brush), change):
        if parts[grid.cell(click)]:
            labels = cv2.connectedComponents(parts)[1]
            part = labels == labels[grid.cell(click)]
            depths = _depths(ours)
            if not add and depths[part].max() > _DEEPER * depths[grid.cell(click)] + width:
                return rings
            near = cv2.dilate(part.view(np.uint8), brush, iterations=2)
            merged = np.maximum(ours, theirs) if add else np.minimum(ours, theirs)
            return grid.outline(np.where(near, merged, ours))
    return rings


def stamped(rings: Curves, stamp: Curves, add: bool) -> Curves:
    """The union of two regions, or the first less the second."""
    grid = Grid.around(rings, stamp)
    ours, theirs = grid.cover(rings), grid.cover(stamp)
    return grid.outline(np.minimum(ours + theirs, 1) if add else np.maximum(ours - theirs, 0))


def heart_of(rings: Curves, away_from: Sequence[Point]) -> Point:
    """A place that is deep in a region, and far from some others."""
    grid = Grid.around(rings)
    depths = _depths(grid.cover(rings))[::_SPARSE, ::_SPARSE]
    places = grid.pose.apply(np.argwhere(depths >= 0)[:, ::-1] * float(_SPARSE) + 0.5)
    gaps = np.full(len(places), math.hypot(*rings.box[2:]))
    for other in away_from:
        gaps = np.minimum(gaps, np.linalg.norm(places - other, axis=1))
    x, y = places[(depths.ravel() * gaps).argmax()].tolist()
    return x, y


def _depths(cover: np.ndarray) -> np.ndarray:
    return cv2.distanceTransform((cover > 0.5).view(np.uint8), cv2.DIST_L2, 5)
