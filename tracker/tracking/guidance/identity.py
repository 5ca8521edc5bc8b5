"""Where to look for an object that is missing, and whether what the guide finds is the same one.

The guide will outline anything that resembles its memory, so its word alone is no proof.
"""

import cmath
import math

import numpy as np

from tracker.imaging.sampler import FrameSampler
from tracker.imaging.window import crop, step_for
from tracker.shapes import Box, Curves, Pose
from tracker.tracking.engine import Engine
from tracker.tracking.exemplar import Exemplar, same_markings
from tracker.tracking.guidance.looking import Look, grown, size_of

_CERTAIN = 0.7  # what the guide itself must say of its outline
_NEAR = 1.5  # of the object's size: a place to which it could have come without being seen
_SIZES = 2.5  # the most by which its width or height may have changed there
# Markings must match about as well as they would after changing twice as much as they did between
# the object's first and latest views, and at most `_ALIKE`. That asks much of a rigid thing, and
# little of a dancer, whom no picture would identify.
_AS_BEFORE, _ALIKE = 0.8, 0.7
_DISTINCTIVE = 0.6  # markings that match this well are proof wherever the object turns up
_ENOUGH = 0.6  # of the object's area, to judge its markings by
_CHANCES = 5  # quick further looks at things that turn up near, before searching slows again
_TURNS = np.radians([0, -15, 15, -30, 30])
_WINDOW, _RIM = 96, 4  # pixels


class Search:
    """One spell during which the object is missing. It was last seen within `box`."""

    def __init__(self, engine: Engine, box: Box) -> None:
        self._engine, self._exemplars = engine, list(engine.exemplars)
        whole = self._exemplars[-1].curves.box
        self._size = max(size_of(whole), size_of(box))
        self._trail, self._scans, self._chances = box, 0, _CHANCES
        self.warm = False
        """Whether the latest scan found something near that may yet prove to be the object."""

    def next_box(self, frame: FrameSampler) -> Box:
        """Round the place where it was last seen, and the whole frame, in turn."""
        self._scans += 1
        if self.warm or self._scans % 2:
            return grown(self._trail, self._size)
        return 0, 0, *frame.size

    def proves(self, frame: FrameSampler, look: Look) -> bool:
        self.warm = False
        if not look.found or look.certainty < _CERTAIN:
            return False
        box = look.curves.box
        near = math.dist(_middle(box), _middle(self._trail)) < _NEAR * self._size
        plausible = near and size_of(box) < _SIZES * self._size
        if plausible:
            self._trail, self._chances = box, self._chances - 1
            self.warm = self._chances > 0
        if plausible and self._scans == 1:
            return True  # it has only just gone, so nothing else has had time to take its place
        lasting = max(same_markings(self._exemplars[0], self._exemplars[-1]), 0)
        bar = min(_AS_BEFORE * lasting**2, _ALIKE)
        entering = min(*box[:2], *np.subtract(frame.size, box[:2]) - box[2:]) < 1
        sliver = look.curves.area < _ENOUGH * self._exemplars[-1].curves.area
        if entering and sliver and bar > _DISTINCTIVE:
            return False  # markings could tell, once more of them are in the picture
        return self._markings(frame, look.curves) > (bar if plausible else max(bar, _DISTINCTIVE))

    def _markings(self, frame: FrameSampler, curves: Curves) -> float:
        box, toned = curves.box, self._engine.state.photometry.applied(frame)
        window = crop(toned, box, step_for(box[2], box[3], _WINDOW, _RIM), _RIM)
        turn = self._exemplars[-1].pose.turn
        poses = (Pose(turn * cmath.rect(1, angle), complex(*curves.centroid)) for angle in _TURNS)
        views = [Exemplar(window, curves, pose) for pose in poses]
        return max(same_markings(known, view) for known in self._exemplars for view in views)


def _middle(box: Box) -> tuple[float, float]:
    return box[0] + box[2] / 2, box[1] + box[3] / 2
