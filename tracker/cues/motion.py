"""The motion cue: does a pixel's flow agree with the object's motion, or with the camera's?"""

from typing import NamedTuple

import numpy as np

from tracker.imaging.motion import Motion
from tracker.imaging.pixels import F32, log_ratio, packed
from tracker.imaging.window import Window
from tracker.jit import kernel

_WIDEST = 4.0  # pixels a frame: beyond this difference of motions, the flow's error grows no more


class FlowSettings(NamedTuple):
    weight: float = 0.8
    floor: float = 0.2
    """The error expected of the flow: this, and `share` of the two motions' difference."""
    share: float = 0.2
    limbs: float = 0.3
    """What a departure from the object's motion counts for, once it fits neither motion."""


class MotionCue(NamedTuple):
    motion: Motion
    background: np.ndarray
    """The background model in this window; it is blank where the window is new."""
    settings: FlowSettings

    def log_odds(self, window: Window) -> np.ndarray:
        ours, theirs = self.motion.object, self.motion.background
        maps = (ours.turn - 1, ours.shift, theirs.turn - 1, theirs.shift)
        return _odds(self.motion.x, self.motion.y, packed(self.background), maps, self.settings)


@kernel
def _odds(
    flow_x: np.ndarray,
    flow_y: np.ndarray,
    background: np.ndarray,
    maps: tuple[complex, complex, complex, complex],
    s: FlowSettings,
) -> np.ndarray:
    height, width = flow_x.shape
    out = np.empty((height, width), F32)
    oa, ob, ba, bb = F32(maps[0].real), F32(maps[0].imag), F32(maps[2].real), F32(maps[2].imag)
    for y in range(height):
        ours = maps[0] * complex(0.5, y + 0.5) + maps[1]
        theirs = maps[2] * complex(0.5, y + 0.5) + maps[3]
        ou, ov, bu, bv = F32(ours.real), F32(ours.imag), F32(theirs.real), F32(theirs.imag)
        for x in range(width):
            u = F32(np.int32(x))
            ox, oy, bx, by = oa * u + ou, ob * u + ov, ba * u + bu, bb * u + bv
            from_ours = np.sqrt((flow_x[y, x] - ox) ** 2 + (flow_y[y, x] - oy) ** 2)
            from_theirs = np.sqrt((flow_x[y, x] - bx) ** 2 + (flow_y[y, x] - by) ** 2)
            apart = np.sqrt((ox - bx) ** 2 + (oy - by) ** 2)
            # A limb that moves like neither is more likely the object's.
            from_ours = min(from_ours, F32(0.5) * apart + F32(s.limbs) * from_ours)
            floor = F32(s.floor) + F32(s.share) * min(apart, F32(_WIDEST))
            odds = F32(s.weight) * log_ratio(from_theirs + floor, from_ours + floor)
            # What has just entered the window has no source for the flow to find.
            out[y, x] = odds if background[y, x] else min(odds, F32(0))
    return out
