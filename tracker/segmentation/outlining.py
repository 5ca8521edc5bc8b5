"""Checking a start, and turning it into an outline."""

from collections.abc import Sequence
from dataclasses import fields
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike

from tracker.errors import TrackerError
from tracker.imaging.frame import Frame
from tracker.imaging.window import crop
from tracker.segmentation.snapping import snap_box, snap_clicks, snap_polygon
from tracker.segmentation.start import KINDS, Start
from tracker.shapes import Curves, Size, fill, oriented, trace

_FEWEST = 16  # pixels: less than this has no shape
_FLAT = 3.0  # levels: a region with no stronger detail shows only noise and shading


def resolve(start: Start | None, where: dict[str, Any]) -> Start:
    """The start that a caller gave either whole or as keywords."""
    if start is not None and where:
        raise TrackerError("give a Start or keywords such as box=, not both")
    if unknown := sorted(where.keys() - {field.name for field in fields(Start)}):
        raise TrackerError(f"there is no option {unknown[0]}=; start with {'=, '.join(KINDS)}=")
    start = Start(**where) if start is None else start
    if not isinstance(start, Start) or sum(getattr(start, k) is not None for k in KINDS) != 1:
        raise TrackerError(f"say where the object is with exactly one of {'=, '.join(KINDS)}=")
    if start.template is not None and not hasattr(start.template, "region"):
        raise TrackerError("template= takes an opened template; pass tracker.open_template(...)")
    return start


def is_exact(start: Start) -> bool:
    return start.mask is not None or (start.exact and start.outline is not None)


def first_outline(frame: Frame, start: Start, later: Frame | None = None) -> Curves:
    """The object's outline in `frame`. Motion towards a `later` frame sharpens a rough start."""
    if start.mask is not None:
        return _usable(frame, "mask", trace(_mask(start.mask, frame.size)))
    if start.point is not None:
        snapped = snap_clicks(frame, _points(start.point, frame.size), later)
        if snapped.area < _FEWEST:
            raise TrackerError("nothing stands out at that point; drag a box round the object")
        return _usable(frame, "object at that point", snapped.within(frame.size))
    if start.box is not None:
        rough = _usable(frame, "box", _corners(start.box).within(frame.size))
        snapped = snap_box(frame, rough.box, later)
    else:
        rough = _usable(frame, "polygon", _polygons(start.outline, frame.size, start.exact))
        snapped = rough if start.exact else snap_polygon(frame, rough, later)
    # Where next to nothing stands out, what the user drew is the best outline that there is.
    enough = snapped.area >= max(0.04 * rough.area, _FEWEST)
    return snapped.within(frame.size) if enough else rough.resampled(1)


def _usable(frame: Frame, what: str, rings: Curves) -> Curves:
    area = rings.area
    if area <= 0:
        width, height = frame.size
        raise TrackerError(f"the {what} covers none of the {width}x{height} frame; mark the object")
    if area < _FEWEST - 1 or min(rings.box[2:]) < 2:
        raise TrackerError(f"the {what} is too small to hold on to; mark at least 4x4 pixels")
    pixels = (
        crop(frame, rings.box, max(max(rings.box[2:]) / 60, 1), 4)
        .pixels[..., :3]
        .astype(np.float32)
    )
    fine, broad = (cv2.GaussianBlur(pixels, (0, 0), width) for width in (1.2, 4))
    if np.abs(fine - broad).max() < _FLAT:
        raise TrackerError(
            f"the {what} lies on a flat region with nothing to hold on to; mark an object"
        )
    return rings


def _numbers(what: str, values: ArrayLike, form: str) -> np.ndarray:
    try:
        array = np.asarray(values, np.float64)
    except (TypeError, ValueError):
        array = np.array(np.nan)
    if not array.size or not np.isfinite(array).all():
        raise TrackerError(f"the {what} must be finite numbers; give {form}")
    return array


def _mask(mask: np.ndarray, size: Size) -> np.ndarray:
    marked = np.asarray(mask) != 0
    if marked.ndim == 3:
        marked = marked[..., :3].any(axis=2)
    if marked.shape != size[::-1]:
        found = "x".join(map(str, marked.shape[::-1]))
        raise TrackerError(
            f"the mask is {found} but the frame {size[0]}x{size[1]}; resize the mask"
        )
    if not marked.any():
        raise TrackerError("the mask is empty; paint the object with a non-zero value")
    return marked


def _corners(box: ArrayLike) -> Curves:
    numbers = _numbers("box", box, "x, y, width, height")
    if numbers.shape != (4,) or min(numbers[2:]) <= 0:
        raise TrackerError("the box must be x, y, width, height, with both sizes above 0")
    x, y, w, h = numbers
    return Curves.of([np.array([(x, y), (x + w, y), (x + w, y + h), (x, y + h)])])


def _pairs(what: str, values: ArrayLike) -> np.ndarray:
    numbers = _numbers(what, values, "(x, y) pairs")
    if numbers.shape[-1:] != (2,):
        raise TrackerError(
            f"the {what} must be (x, y) pairs, not an array of shape {numbers.shape}"
        )
    return numbers.reshape(-1, 2)


def _points(point: ArrayLike, size: Size) -> np.ndarray:
    points = _pairs("point", point)
    for x, y in points:
        if not (0 <= x <= size[0] and 0 <= y <= size[1]):
            raise TrackerError(
                f"the point {x:g},{y:g} is outside the {size[0]}x{size[1]} frame; move it"
            )
    return points


def _polygons(outline: Any, size: Size, exact: bool) -> Curves:
    if isinstance(outline, Curves):
        outline = outline.pieces
    several = isinstance(outline, Sequence) and len(outline) and np.ndim(outline[0]) >= 2
    pieces = [_pairs("polygon", piece) for piece in (outline if several else [outline])]
    if min(map(len, pieces)) < 3:
        raise TrackerError("a polygon needs at least three corners; add some")
    rings = oriented(Curves.of(pieces))
    inside = (rings.points >= 0).all() and (rings.points <= size).all()
    if exact and inside:
        return rings
    # Filling cuts it to the frame, and untangles a loop that crosses itself.
    mask = fill(rings, size)
    if len(pieces) == 1:
        mask |= fill(rings.at(rings.points[::-1].copy()), size)
    return trace(mask)
