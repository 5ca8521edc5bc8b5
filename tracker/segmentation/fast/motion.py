"""How the pixels of a window move against the background, between two frames."""

from dataclasses import dataclass

import cv2
import numpy as np

from tracker.imaging.pixels import F32
from tracker.imaging.window import Window

_NOISE = 0.15  # window pixels: the flow of a still scene is no more exact than this
_LEVELS = 4  # of colour: smaller differences between frames are noise
_CUT = 0.7  # of the picture's own spread: a flow that leaves this much unexplained spans a cut
_SAMPLES = 600  # pixels, which are plenty for the six numbers of the background's motion


@dataclass(frozen=True, slots=True, eq=False)
class Parallax:
    flow: np.ndarray
    """(H, W, 2): each pixel's move less the background's, in units of the background's scatter."""
    mismatch: np.ndarray
    """(H, W): the log of how much worse the background's motion explains a pixel than its own."""


def parallax(window: Window, later: Window | None, background: np.ndarray) -> Parallax:
    """All zero without a `later` window, or across a cut.

    The tracker's own flow is built for speed, and is too coarse to show where an object ends. A
    start can afford dense inverse search (Kroeger et al. 2016).
    """
    shape = background.shape
    unknown = Parallax(np.zeros((*shape, 2), F32), np.zeros(shape, F32))
    if later is None:
        return unknown
    estimator = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    estimator.setFinestScale(0)
    estimator.setPatchStride(4)
    estimator.setGradientDescentIterations(12)
    estimator.setVariationalRefinementIterations(3)
    before, after = window.pixels, later.pixels
    lumas = (cv2.extractChannel(pixels, 0) for pixels in (before, after))
    flow = estimator.calc(*lumas, None)
    places = np.dstack([*np.indices(shape, F32)[::-1]])
    camera, scatter = _dominant(places, flow, background)
    own, shared = (_residual(before, after, places + moves) for moves in (flow, camera))
    if own.mean() > _CUT * cv2.meanStdDev(before)[1][:3].sum() + 2 * _LEVELS:
        return unknown
    mismatch = np.log((shared + _LEVELS) / (own + _LEVELS))
    return Parallax((flow - camera) / F32(scatter + _NOISE), mismatch)


def _dominant(places: np.ndarray, flow: np.ndarray, mask: np.ndarray) -> tuple[np.ndarray, float]:
    """The affine flow that most of `mask` follows, by reweighted least squares, and its scatter."""
    terms = np.dstack([places, np.ones(mask.shape, F32)]).reshape(-1, 3)
    chosen = np.flatnonzero(mask)[:: max(np.count_nonzero(mask) // _SAMPLES, 1)]
    rows, moves = terms[chosen], flow.reshape(-1, 2)[chosen]
    fit = np.vstack([np.zeros((2, 2)), np.median(moves, axis=0)])
    for _ in range(5):
        errors = np.linalg.norm(moves - rows @ fit, axis=1)
        weights = 1 / (1 + (errors / (np.median(errors) + _NOISE)) ** 2)[:, None]
        fit = np.linalg.lstsq(rows * weights, moves * weights, rcond=None)[0]
    return (terms @ fit.astype(F32)).reshape(flow.shape), float(np.percentile(errors, 70))


def _residual(before: np.ndarray, after: np.ndarray, places: np.ndarray) -> np.ndarray:
    moved = cv2.remap(after, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    gaps = cv2.transform(cv2.absdiff(before, moved).astype(F32), np.array([[1, 1, 1, 0]], F32))
    return cv2.blur(gaps, (3, 3))
