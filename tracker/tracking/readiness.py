"""Getting the kernels compiled, or loaded from disk, before they are needed."""

import numpy as np

from tracker.jit import is_cached
from tracker.tracking.statistics import _means
from tracker.tracking.tracker import Tracker


def warm_up() -> None:
    """Track a made-up object, lose it and look for it, which calls every kernel."""
    scene = np.random.default_rng(0).integers(0, 60, (96, 128, 3), np.uint8)
    scene[30:60, 40:80, 0] += 150
    follower = Tracker(scene, box=(40, 30, 40, 30))
    for frame in (scene, scene, *[np.full_like(scene, 200)] * 4):
        follower.update(frame).mask()


def is_compiled() -> bool:
    """Whether an earlier run has left its machine code, so that this one starts at once."""
    return is_cached(_means)
