"""Refit a match at ever finer resolution, up to the picture's own."""

import math
from dataclasses import replace

import numpy as np

from tracker.fitting import Pass, energy
from tracker.localisation.deformation import placed, reposed, settle
from tracker.localisation.pattern import SIZE, Pattern
from tracker.localisation.pyramid import EdgePyramid, Level
from tracker.localisation.settings import Search
from tracker.shapes import Box, Pose, Template

_STEP = 2.5  # the most that one stage magnifies the last
_LARGEST = 700.0  # px across: beyond this, an object's pose gains nothing
_FAINT = 40.0  # high, so that strong edges do not saturate and their peaks stay sharp
_MARGIN = 12  # px round the outline, in each stage
_BENDING = tuple(
    Pass(reach, 0.5, smoothness=0.1, inertia=0.003, ridge=0.1, grip=0.02, contrast=0.03)
    for reach in (3, 2)
)
_RIGID = tuple(
    Pass(reach, step, smoothness=0.03, inertia=0.003, grip=0.002, contrast=0.05)
    for reach, step in ((4, 1), (3, 1), (2, 1), (1, 1))
)
_SAME_SHAPE = 0.9  # a rigid fit that gains this share of a bent one's edges is preferred
_SAME_POSE = 0.6  # and from this share on, its pose is: the rest of the object may be hidden


def polish(
    pattern: Pattern,
    start: Template,
    poses: list[Pose],
    pyramid: EdgePyramid,
    search: Search,
    is_line: bool,
) -> tuple[Template, Pose]:
    """The outline and the pose, from a bent and a rigid fit: bending blurs a rigid object's pose.

    The rigid fit starts from the best of `poses`. An object drawn in lines keeps its edges broad,
    so that the two sides of a line act as one.
    """
    first = SIZE / (pattern.size * start.pose.scale)
    firm = replace(search, stiffness=1)
    bent, starts = start, [placed(pattern, firm, pose) for pose in poses]
    for zoom in zooms(first):
        level = sharp_view(pyramid, zoom, bent.curves.box, zoom / first if is_line else 1.0)
        bent, gain = _refit(pattern, bent, level, search, _BENDING)
        fits = (_refit(pattern, template, level, search, _RIGID) for template in starts)
        rigid, rigid_gain = max(fits, key=lambda pair: pair[1])
        starts = [rigid]
    return (
        rigid if rigid_gain >= _SAME_SHAPE * gain else bent,
        rigid.pose if rigid_gain >= _SAME_POSE * gain else bent.pose,
    )


def rigid_fit(pattern: Pattern, pose: Pose, pyramid: EdgePyramid, search: Search) -> Pose:
    """The pose near this one in which the unbent pattern lies best."""
    fitted = placed(pattern, replace(search, stiffness=1), pose)
    for zoom in zooms(SIZE / (pattern.size * pose.scale)):
        level = sharp_view(pyramid, zoom, fitted.curves.box)
        fitted, _ = _refit(pattern, fitted, level, search, _RIGID)
    return fitted.pose


def zooms(first: float) -> list[float]:
    """The magnification of each stage, from the search's own up to the picture's."""
    last = max(min(1.0, first * _LARGEST / SIZE), first)
    return np.geomspace(first, last, math.ceil(math.log(last / first, _STEP)) + 1).tolist()


def sharp_view(pyramid: EdgePyramid, zoom: float, box: Box, breadth: float = 1.0) -> Level:
    """The picture round `box`, with edges that are made for precision."""
    x, y, w, h = box
    margin = _MARGIN / zoom
    view = pyramid.view(zoom, (x - margin, y - margin, w + 2 * margin, h + 2 * margin))
    return Level(view.pose, view.colours, _FAINT, breadth)


def _refit(
    pattern: Pattern, start: Template, level: Level, search: Search, passes: tuple[Pass, ...]
) -> tuple[Template, float]:
    """The fit, in the picture's pixels like `start`, and the mean strength of its edges."""
    fitted = settle(pattern, reposed(start, level.pose), level, search, passes)
    return reposed(fitted, level.pose.inverse()), -float(energy(fitted, level.edges).mean())
