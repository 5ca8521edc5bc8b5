"""What one frame shows of one object."""

from typing import NamedTuple

import numpy as np

from tracker.cues.reliability import Reliability
from tracker.imaging.motion import Motion
from tracker.imaging.window import Window
from tracker.potentials.fused import FusedPotential
from tracker.shapes import Pose
from tracker.tracking.motion_model import Prediction


class Observation(NamedTuple):
    """What one frame shows, before anything is made of it. Maps cover the window."""

    window: Window
    prediction: Prediction
    motion: Motion
    pose: Pose
    grid: np.ndarray
    """The affine map from the window to the grid over the object."""
    potential: FusedPotential
    distance: np.ndarray
    """The signed distance into the last outline, carried by the flow."""
    shape: np.ndarray
    """From -1 outside the remembered shape to 1 inside."""
    colour: np.ndarray
    """The log ratio of the overall colour histograms."""
    flow: np.ndarray
    """The motion cue's log odds."""
    background: np.ndarray
    stiffness: float
    reliability: Reliability
    """With this frame's separations of the cues taken in."""
    ambiguity: float
