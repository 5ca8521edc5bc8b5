"""The surroundings of a start as a graph of superpixels, each with its colour and its motion."""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from tracker.imaging.pixels import F32
from tracker.imaging.sampler import FrameSampler
from tracker.imaging.window import Window, crop
from tracker.segmentation.fast.motion import Parallax, parallax
from tracker.segmentation.fast.superpixels import Superpixels
from tracker.shapes import Box, Curves, coverage

SPACING = 6
"""Window pixels between superpixels. Closer ones are no more accurate, and cost far more."""
_SLIMMEST = 6  # a longer box is given the step of one with these proportions
_USUAL_SPREAD = 50  # levels of colour: flat pictures are stretched half of the way to this
_GREY = 2.0  # a spread of chroma, in levels, that is only noise
_STRETCH = 4  # by which an idle chroma channel magnifies the shades round the background's


def window_round(frame: FrameSampler, box: Box, across: float, margin: float) -> Window:
    """A window in which `box` has as many pixels as a square that is `across` wide."""
    long, short = max(box[2:]), min(box[2:])
    return crop(frame, box, math.sqrt(long * max(short, long / _SLIMMEST)) / across, margin)


def enriched(
    frame: FrameSampler, later: FrameSampler | None, box: Box
) -> tuple[FrameSampler, FrameSampler | None]:
    """The frames with texture and faint shades in place of colour, if they are grey round `box`."""
    window = window_round(frame, box, 32, 8)
    if window.pixels[..., 1:3].std(axis=(0, 1)).max() >= _GREY:
        return frame, later
    ground = float(np.median(window.pixels[~within_border(window, 2), 0]))
    tone = 1, 0, 0, 0, _STRETCH, 0, 0, 128 - _STRETCH * ground, 0, 0, 0, 0
    return frame.toned(tone, True), later and later.toned(tone, True)


def within_border(window: Window, width: int) -> np.ndarray:
    return np.pad(np.ones(np.subtract(window.size[::-1], 2 * width), np.bool_), width)


def cover_of(window: Window, rings: Curves, frame: FrameSampler) -> np.ndarray:
    """The share of each pixel inside the rings, which go on past the frame's edge where they
    touch it. The window repeats that edge, and the copies must not be taken for background."""
    step = window.pose.scale
    outward = (rings.points > np.subtract(frame.size, 2 * step)) * 1.0 - (rings.points < 2 * step)
    extended = rings.at(rings.points + outward * step * min(window.size))
    inward = window.pose.inverse()
    return np.maximum(*(coverage(each.moved(inward), window.size) for each in (rings, extended)))


def colour_bins(pixels: np.ndarray) -> np.ndarray:
    """Each pixel's bin among those in use, from 0. Grey lies in the middle of a bin."""
    luma, chroma = pixels[..., 0] >> 4, (pixels[..., 1:3].astype(np.int32) + 4) >> 3
    bins = (chroma[..., 0] * 33 + chroma[..., 1]) * 16 + luma
    return (np.cumsum(np.bincount(bins.ravel()) > 0) - 1)[bins]


def histogram(bins: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The share of the `weights` that falls in each bin."""
    return np.bincount(bins.ravel(), weights.ravel()) / (weights.sum() + 1e-6)


@dataclass(frozen=True, eq=False)
class Scene:
    frame: FrameSampler
    window: Window
    allowed: np.ndarray
    """The window's pixels that may be the object's."""
    regions: Superpixels
    motion: Parallax

    @classmethod
    def of(
        cls, frame: FrameSampler, window: Window, later: Window | None, allowed: np.ndarray
    ) -> "Scene":
        if allowed.all():  # something has to serve as the background
            allowed = within_border(window, 3)
        regions = Superpixels.of(cv2.medianBlur(window.pixels, 3), SPACING, allowed)
        return cls(frame, window, allowed, regions, parallax(window, later, ~allowed))

    @cached_property
    def outside(self) -> np.ndarray:
        """Which regions are known to be background."""
        return self.regions.mean(self.allowed) < 0.5

    @cached_property
    def places(self) -> np.ndarray:
        """(N, 2): the regions' centres in the frame."""
        return self.window.pose.apply(self.regions.centres.astype(float))

    @cached_property
    def looks(self) -> np.ndarray:
        """(N, 4): colour and roughness, in units of about their spread over the window."""
        pixels = self.window.pixels
        colours = self.regions.mean(pixels[..., :3])
        unit = math.sqrt((math.sqrt(colours.var(axis=0).sum()) + 2) * _USUAL_SPREAD)
        slopes = cv2.medianBlur(cv2.extractChannel(pixels, 3), 5)
        return np.column_stack([colours / unit, self.regions.mean(np.log(slopes + F32(2))) / 2])

    @cached_property
    def flow(self) -> np.ndarray:
        """(N, 2): motion against the background, with its length on a logarithmic scale."""
        flow = self.regions.mean(self.motion.flow)
        speed = np.linalg.norm(flow, axis=1, keepdims=True) + F32(1e-6)
        return flow * np.log1p(speed) / speed

    @cached_property
    def colour_steps(self) -> np.ndarray:
        """The contrast across each edge of the graph, relative to the usual contrast."""
        steps = self.regions.steps(self.looks)
        return steps / (steps.mean() + F32(0.05))

    @cached_property
    def flow_steps(self) -> np.ndarray:
        steps = self.regions.steps(self.flow)
        return steps / (steps.mean() + F32(0.1))
