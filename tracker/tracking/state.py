"""Where one object stands after a frame. It never changes, so any step can be tried and dropped."""

import math
from typing import Any, NamedTuple

import numpy as np

from tracker.cues.background import remember
from tracker.cues.reliability import Reliability
from tracker.imaging.photometry import Photometry
from tracker.imaging.pixels import warp
from tracker.imaging.sampler import FrameSampler
from tracker.imaging.window import Window, crop, signed_distance, step_for
from tracker.shapes import Box, Curves, Pose, Spline, coverage
from tracker.tracking.motion_model import MotionModel

SPACING = 2.0
"""Between control points, in window pixels."""


class WindowSettings(NamedTuple):
    side: float = 116.0
    """A window has about as many pixels as a square with this side; it sets the cost of a frame."""
    margin: float = 17.0
    finest: float = 0.6
    """Picture pixels to a window pixel: a small object is not enlarged more than this."""
    coarse: float = 1.0
    """The step for an object that is more than `fewest` window pixels across, if not larger."""
    fewest: float = 40.0
    saving: float = 0.35
    """The share of the side that a rigid outline, which needs less detail, does without."""


class Outline(NamedTuple):
    """A spline in a window's pixels."""

    spline: Spline
    rings: Curves
    curves: Curves
    """The rings in the frame's pixels, pressed inside it."""
    distance: np.ndarray
    """The signed distance into it, for each of the window's pixels."""
    model: Any = None
    """The `ModelFit` of an object that is followed with a learned model."""

    @classmethod
    def of(cls, spline: Spline, rings: Curves, window: Window, model: Any = None) -> "Outline":
        curves = rings.moved(window.pose).within(window.frame_size)
        return cls(spline, rings, curves, signed_distance(coverage(rings, window.size)), model)


class TrackState(NamedTuple):
    """The template is `outline`, which the next frame's fit starts from, and `motion.pose`."""

    window: Window
    outline: Outline
    curves: Curves
    """The outline in the frame's pixels, as it was last seen."""
    motion: MotionModel
    background: np.ndarray
    """The background model, in the window."""
    photometry: Photometry
    camera: Pose = Pose()
    """How the scene last moved: from this frame back to the one before."""
    area_ratio: float = 1.0
    response: float = 1.0
    calm: bool = False
    """Whether the flow alone copes, so that the correlation filter may rest."""
    reliability: Reliability = Reliability()

    @property
    def pose(self) -> Pose:
        return self.motion.pose

    @property
    def spline(self) -> Spline:
        """In the frame's pixels."""
        return self.outline.spline.moved(self.window.pose)

    def placed(
        self, frame: FrameSampler, curves: Curves, pose: Pose, stiffness: float, s: WindowSettings
    ) -> "TrackState":
        """The same template put at rest within `curves`, at another pose."""
        spline, model = self.spline.moved(pose @ self.pose.inverse()), self.outline.model
        state = place(frame, self.photometry, curves, spline, pose, stiffness, s)
        model = model and model.moved(self.window.pose, self.pose, state.window.pose, pose)
        return state._replace(
            outline=state.outline._replace(model=model), reliability=self.reliability
        )

    def background_in(self, window: Window, outline: Outline) -> np.ndarray:
        """The background model, for another window and outline in the same frame."""
        moved = warp(
            self.background, (self.window.pose.inverse() @ window.pose).matrix, window.size, 0
        )
        return remember(moved, window.pixels, outline.distance, 1, 0)


def place(
    frame: FrameSampler,
    photometry: Photometry,
    curves: Curves,
    spline: Spline,
    pose: Pose,
    stiffness: float,
    s: WindowSettings,
) -> TrackState:
    """An object at rest within `curves`. The control points of `spline` that are near them stay."""
    box = padded(curves.box, pose)
    window = crop(frame, box, window_step(box, stiffness, s), s.margin)
    outline = outlined(window, curves, spline)
    background = remember(np.zeros_like(window.pixels), window.pixels, outline.distance, 1, 0)
    return TrackState(window, outline, curves, MotionModel(pose), background, photometry)


def outlined(window: Window, curves: Curves, spline: Spline, model: Any = None) -> Outline:
    """Given `curves`, in the frame's pixels, as an outline in the window."""
    inward = window.pose.inverse()
    spline = spline.refitted(curves, SPACING * window.pose.scale).moved(inward)
    return Outline.of(spline, curves.moved(inward), window, model)


def padded(box: Box, pose: Pose) -> Box:
    """The box, widened where it is a sliver of the object or very thin."""
    x, y, w, h = box
    wide, tall = max(w, h / 4, pose.scale / 2), max(h, w / 4, pose.scale / 2)
    return x + (w - wide) / 2, y + (h - tall) / 2, wide, tall


def window_step(box: Box, stiffness: float, s: WindowSettings) -> float:
    side = s.side * (1 - s.saving * stiffness**4)
    return max(
        step_for(box[2], box[3], side, s.margin),
        min(max(math.sqrt(box[2] * box[3]) / s.fewest, s.finest), s.coarse),
    )
