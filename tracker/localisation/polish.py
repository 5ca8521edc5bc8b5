"""Refit a match at ever finer resolution, up to the picture's own."""

import math
from dataclasses import replace

import numpy as np

from tracker.fitting import Pass, energy
from tracker.localisation.deformation import placed, reposed, settle
from tracker.localisation.pattern import SIZE, Pattern
from tracker.localisation.pyramid import EdgePyramid, Level
from tracker.localisation.settings import Search
from tracker.shapes import Pose, Template

_STEP = 2.5  # the most that one stage magnifies the last
_LARGEST = 700.0  # px across: beyond this, an object's pose gains nothing
_FAINT = 40.0  # high, so that strong edges do not saturate and their peaks stay sharp
_MARGIN = 12  # px round the outline, in each stage
_BENDING = tuple(
    Pass(reach, 0.5, smoothness=0.1, inertia=0.003, stiffness=0.1, grip=0.02, contrast=0.03)
    for reach in (3, 2)
)
_RIGID = tuple(
    Pass(reach, step, smoothness=0.03, inertia=0.003, grip=0.002, contrast=0.05)
    for reach, step in ((4, 1), (3, 1), (2, 1), (1, 1))
)
_SAME_SHAPE = 0.9  # a rigid fit that gains this share of a bent one's edges is preferred
_SAME_POSE = 0.6  # and from this share on, its pose is: the rest of the object may be hidden


def polish(
    pattern: Pattern, start: Template, pyramid: EdgePyramid, search: Search, is_line: bool
) -> tuple[Template, Pose]:
    """The outline and the pose, from a bent and a rigid fit: bending blurs a rigid object's pose.

    An object drawn in lines keeps its edges broad, so that the two sides of a line act as one.
    """
    first = SIZE / (pattern.size * start.pose.scale)
    last = max(min(1.0, first * _LARGEST / SIZE), first)
    stages = math.ceil(math.log(last / first, _STEP))
    bent, rigid = start, placed(pattern, replace(search, stiffness=1), start.pose)
    for zoom in np.geomspace(first, last, stages + 1).tolist():
        x, y, w, h = bent.curves.box
        margin = _MARGIN / zoom
        view = pyramid.view(zoom, (x - margin, y - margin, w + 2 * margin, h + 2 * margin))
        level = Level(view.pose, view.colours, _FAINT, zoom / first if is_line else 1.0)
        bent, rigid = (
            settle(pattern, reposed(template, level.pose), level, search, passes)
            for template, passes in ((bent, _BENDING), (rigid, _RIGID))
        )
        gains = [-float(energy(template, level.edges).mean()) for template in (bent, rigid)]
        bent, rigid = (reposed(template, level.pose.inverse()) for template in (bent, rigid))
    return (
        rigid if gains[1] >= _SAME_SHAPE * gains[0] else bent,
        rigid.pose if gains[1] >= _SAME_POSE * gains[0] else bent.pose,
    )
