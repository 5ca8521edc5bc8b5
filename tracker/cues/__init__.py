"""Log odds that each pixel belongs to the object, and their sum."""

from typing import Protocol

import numpy as np

from tracker.imaging.window import Window


class Cue(Protocol):
    def log_odds(self, window: Window) -> np.ndarray:
        """(H, W) float32 over the window: positive for the object, and 0 where it cannot tell."""
