"""The one place where a start is checked, whether a program, a file or a command gave it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tracker.errors import TrackerError
from tracker.parsing import Point, parse_box, parse_points, split_exclusions
from tracker.segmentation.regions import depth_at
from tracker.segmentation.start import Start, check_kinds
from tracker.shapes import Box, Curves, Size, Spline, fill, oriented, trace

MAX_CLICKS = 200
_FARTHEST = 10  # frames: a corner further off than this is a slip, such as a lost decimal point


@dataclass(frozen=True, slots=True, eq=False)
class Prompt:
    """A start that has been checked against its frame. It has a box or an outline, never both."""

    box: Box | None = None
    outline: Curves | None = None
    """Within the frame, with no loops; a mask becomes an exact outline."""
    exact: bool = False
    """Whether the outline is right except where the clicks say otherwise."""
    point: tuple[Point, ...] = ()
    exclude: tuple[Point, ...] = ()

    def missed_by(self, rings: Curves) -> list[Point]:
        """The clicks on the object that lie outside an outline."""
        return [click for click in self.point if depth_at(rings, click) < 0]

    def contradicted_by(self, rings: Curves) -> list[Point]:
        """All clicks that lie on the wrong side of an outline."""
        return self.missed_by(rings) + [c for c in self.exclude if depth_at(rings, c) > 0]


def prompt_of(start: Start, size: Size) -> Prompt:
    """Check a start against a frame of this width and height. A template gives an empty prompt.

    A box, a polygon and clicks may be numbers in any container, or text as people type it, in
    which clicks off the object follow the word `not`.
    """
    check_kinds(start)
    exclude = [] if start.exclude is None else _pairs(start.exclude, "the excluded point")
    shapes = {"box": start.box, "outline": start.outline, "point": start.point}
    for kind, shape in shapes.items():
        if isinstance(shape, str):
            shapes[kind], typed = split_exclusions(shape)
            exclude += typed
    point = [] if shapes["point"] is None else _pairs(shapes["point"], "the point")
    _check_clicks(point, exclude, size)
    box, outline, exact = None, None, False
    if start.mask is not None:
        outline, exact = trace(_mask(start.mask, size)), True
    elif isinstance(start.outline, Spline):
        outline, exact = _polygons(start.outline.curves().within(size), size), True
    elif start.outline is not None:
        outline, exact = _polygons(shapes["outline"], size), bool(start.exact)
    elif start.box is not None:
        box = _box(shapes["box"], size)
    elif start.template is None and not point:
        raise TrackerError("no click is on the object; give at least one point")
    return Prompt(box, outline, exact, tuple(point), tuple(exclude))


def mask_values(mask: Any, size: Size) -> np.ndarray:
    """An array of the frame's size as whole numbers or flags. Floats are read as chances."""
    values: Any = np.asarray(mask)
    if values.dtype.kind not in "biuf":
        raise TrackerError("the mask must be an array of numbers; read its file first")
    if values.dtype.kind == "f":
        values = values > 0.5
    if values.ndim == 3 and values.shape[2] <= 4:
        values = values[..., 0] if values.shape[2] == 1 else values[..., :3].any(axis=2)
    if values.shape != size[::-1]:
        raise TrackerError(
            f"the mask has shape {np.shape(mask)} but the frame {size[::-1]}; resize the mask"
        )
    return values


def _mask(mask: Any, size: Size) -> np.ndarray:
    marked = mask_values(mask, size) > 0
    if not marked.any():
        raise TrackerError("the mask is empty; paint the object with a value above 0.5")
    return marked


def _box(box: Any, size: Size) -> Box:
    form = "X,Y,W,H"
    numbers = _numbers(parse_box(box, "the box") if isinstance(box, str) else box, "the box", form)
    if numbers.size != 4:
        raise TrackerError(f"the box has {numbers.size} numbers; give {form}")
    x, y, w, h = numbers.ravel().tolist()
    if min(w, h) <= 0:
        raise TrackerError(f"the box has no area; give {form}, with W and H above 0")
    if x >= size[0] or y >= size[1] or x + w <= 0 or y + h <= 0:
        raise _covers_nothing("the box", size)
    return x, y, w, h


def _polygons(outline: Any, size: Size) -> Curves:
    if not isinstance(outline, Curves):
        pieces = [_pairs(piece, "the outline") for piece in _pieces(outline)]
        if min(map(len, pieces)) < 3:
            raise TrackerError("a polygon needs at least three corners; add some")
        outline = oriented(Curves.of(np.array(piece) for piece in pieces))
    if not np.abs(outline.points).max(initial=0) <= _FARTHEST * max(size):
        raise TrackerError("the outline reaches far outside the frame; check its numbers")
    rings: Curves = outline if outline.area > 0 else oriented(outline)
    inside = fill(rings, size)
    loops = fill(Curves.of(piece[::-1] for piece in rings.pieces), size)
    if (
        not (inside.any() or loops.any())
        or np.linalg.matrix_rank(np.diff(rings.points, axis=0)) < 2
    ):
        raise _covers_nothing("the outline", size)
    if loops.any() or (rings.points < 0).any() or (rings.points > size).any():
        return trace(inside | loops)  # this cuts it to the frame, and untangles it
    return rings


def _pieces(outline: Any) -> list[Any]:
    """Several polygons are told from one by their items, which are longer than a pair."""
    listed = list | tuple | np.ndarray
    if not isinstance(outline, listed) or getattr(outline, "shape", None) == ():
        return [outline]
    several = len(outline) and all(isinstance(item, listed) and len(item) > 2 for item in outline)
    return list(outline) if several else [outline]


def _pairs(values: Any, what: str) -> list[Point]:
    if isinstance(values, str):
        return parse_points(values, what)
    numbers = _numbers(values, what, "(x, y) pairs")
    if numbers.size % 2 or (numbers.ndim > 1 and numbers.shape[-1] != 2):
        raise TrackerError(f"{what} must be (x, y) pairs, not an array of shape {numbers.shape}")
    return [(x, y) for x, y in numbers.reshape(-1, 2).tolist()]


def _numbers(values: Any, what: str, form: str) -> np.ndarray:
    try:
        numbers = np.asarray(values, np.float64)
    except (TypeError, ValueError, OverflowError):
        numbers = np.array(np.nan)
    if not np.isfinite(numbers).all():
        raise TrackerError(f"{what} must be finite numbers; give {form}")
    return numbers


def _check_clicks(point: list[Point], exclude: list[Point], size: Size) -> None:
    if len(point) + len(exclude) > MAX_CLICKS:
        raise TrackerError(f"a start takes at most {MAX_CLICKS} clicks; give a polygon or a mask")
    for x, y in point + exclude:
        if not (0 <= x <= size[0] and 0 <= y <= size[1]):
            raise TrackerError(
                f"the point {x:g},{y:g} is outside the {size[0]}x{size[1]} frame;"
                " give pixels from its top-left corner"
            )
    for x, y in sorted(set(point) & set(exclude)):
        raise TrackerError(f"the point {x:g},{y:g} is both on and off the object; drop one")


def _covers_nothing(what: str, size: Size) -> TrackerError:
    return TrackerError(
        f"{what} covers nothing in the {size[0]}x{size[1]} frame;"
        " give pixels from its top-left corner"
    )
