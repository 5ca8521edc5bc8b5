"""Templates from SVG files."""

import io
import math
import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import svgelements

from tracker.errors import TrackerError
from tracker.localisation import Pattern, from_curves, from_picture
from tracker.localisation.chains import joined
from tracker.shapes import Curves, Pose, coverage, oriented

_MOST_BYTES = 5_000_000  # a detailed illustration; a sketch or a logo takes a few kB
_CANVAS = 600  # px along the longer side, when fills are painted
_POINTS = 16  # to a curved segment


def read_svg(path: Path) -> Pattern:
    """Strokes are taken as drawn. Filled shapes are painted in order, and read as a picture."""
    if path.stat().st_size > _MOST_BYTES:
        raise TrackerError(f"{path} is over 5 MB; simplify it, or export it as a PNG")
    try:
        elements = svgelements.SVG.parse(_without_definitions(path)).elements()
        shapes = [(e, _flattened(e)) for e in elements if isinstance(e, svgelements.Shape)]
    except (
        ElementTree.ParseError,
        OSError,
        ValueError,
        TypeError,
        LookupError,
        AttributeError,
        RecursionError,
    ):
        raise TrackerError(f"{path} is not a readable SVG; export it again, or as a PNG") from None
    shapes = [(shape, curves) for shape, curves in shapes if _is_shown(shape, curves)]
    if len(shapes) > 1 and _is_backdrop(*shapes[0], joined(*(c for _, c in shapes))):
        shapes = shapes[1:]
    strokes = [curves for shape, curves in shapes if _is_stroked(shape)]
    fills = [(s, c) for s, c in shapes if not _is_stroked(s)]
    if not shapes:
        raise TrackerError(f"{path} draws no paths; convert its text to paths, or give a PNG")
    if not fills:
        return from_curves(joined(*strokes))
    painted = _painted(fills)
    return from_curves(joined(painted.curves, *strokes)) if strokes else painted


def _without_definitions(path: Path) -> io.BytesIO:
    """svgelements would draw masks, markers and symbols where they are defined."""
    root = ElementTree.parse(path).getroot()
    for element in list(root.iter()):
        if element.tag.rpartition("}")[2] in ("mask", "marker", "symbol"):
            group = ElementTree.Element("g", element.attrib)
            group.extend(element)
            element.tag, element.attrib, element[:] = "defs", {}, [group]
    return io.BytesIO(ElementTree.tostring(root))


def _is_painted(paint: svgelements.Color | None) -> bool:
    return paint is not None and paint.value is not None and paint.alpha > 0


def _is_stroked(shape: svgelements.Shape) -> bool:
    return _is_painted(shape.stroke) and shape.stroke_width != 0


def _is_shown(shape: svgelements.Shape, curves: Curves) -> bool:
    clear = re.fullmatch(r"[0.]+%?", shape.values.get("opacity", "1"))
    if clear or shape.values.get("visibility") == "hidden" or not len(curves):
        return False
    has_area = np.linalg.matrix_rank(curves.points - curves.points[0]) == 2
    return _is_stroked(shape) or (_is_painted(shape.fill) and bool(has_area))


def _is_backdrop(shape: svgelements.Shape, curves: Curves, everything: Curves) -> bool:
    """Whether it is a plain rectangle behind all the rest; a path that forms one must be white."""
    if _is_stroked(shape) or not (isinstance(shape, svgelements.Rect) or shape.fill == "white"):
        return False
    return math.isclose(abs(curves.area), math.prod(everything.box[2:]), rel_tol=1e-5)


def _flattened(shape: svgelements.Shape) -> Curves:
    path = svgelements.Path(shape)
    path.reify()
    pieces: list[list[np.ndarray]] = []
    for segment in path:
        if isinstance(segment, svgelements.Move) or not pieces:
            pieces.append([np.array([[*segment.end]], float)])
        elif isinstance(segment, svgelements.Linear):
            pieces[-1].append(np.array([[*segment.end]], float))
        else:
            pieces[-1].append(np.asarray(segment.npoint(np.linspace(0, 1, _POINTS + 1)[1:])))
    chains = [np.concatenate(piece) for piece in pieces]
    chains = [chain for chain in chains if np.isfinite(chain).all() and np.ptp(chain, axis=0).any()]
    closed = [math.dist(c[0], c[-1]) < 1e-3 * np.ptp(c) and len(c) > 3 for c in chains]
    return Curves.of(
        (c[:-1] if shut else c for c, shut in zip(chains, closed, strict=True)), closed
    )


def _painted(fills: list[tuple[svgelements.Shape, Curves]]) -> Pattern:
    x, y, w, h = joined(*(curves for _, curves in fills)).box
    zoom = _CANVAS / max(w, h)
    pose = Pose(complex(zoom), complex(8, 8) - zoom * complex(x, y))
    width, height = int(w * zoom) + 16, int(h * zoom) + 16
    canvas = np.zeros((height, width, 4), np.float32)
    for shape, curves in fills:
        rings = curves.moved(pose)
        left, top, across, down = (int(value) for value in rings.box)
        part = canvas[top : top + down + 2, left : left + across + 2]
        rings = rings.at(rings.points - (left, top))
        if shape.values.get("fill-rule") == "evenodd":
            rings = oriented(rings)
        # A non-zero winding of either sign is inside.
        backwards = Curves.of(piece[::-1] for piece in rings.pieces)
        cover = np.minimum(sum(coverage(r, part.shape[1::-1]) for r in (rings, backwards)), 1)
        colour = np.array([shape.fill.red, shape.fill.green, shape.fill.blue, 255], np.float32)
        part += cover[..., None] * (colour - part)
    alpha = canvas[..., 3]
    colours = canvas[..., :3] * (255 / np.maximum(alpha, 1e-3))[..., None]
    pattern = from_picture(colours.round().astype(np.uint8), alpha.round().astype(np.uint8))
    curves = pattern.curves.moved(pose.inverse())
    same = pattern.region is pattern.curves
    return Pattern(curves, curves if same else pattern.region.moved(pose.inverse()))
