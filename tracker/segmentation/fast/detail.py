"""From the superpixels' labels to an outline, by a logistic model on a finer window's pixels."""

import cv2
import numpy as np

from tracker.imaging.pixels import F32, warp
from tracker.imaging.smoothing import smooth
from tracker.imaging.window import Window
from tracker.segmentation.fast.scene import Scene, colour_bins, cover_of, histogram, window_round
from tracker.shapes import Curves, trace

_ACROSS, _MARGIN = 150, 16  # window pixels
_NEAR = 15  # window pixels over which the colours on either side of the outline are averaged
# The mean distance of the labels from even odds is 0.4 among touching cells, where the ellipse in
# a box is the better outline, and over 0.6 for nearly all else.
_UNDECIDED, _DECIDED = 0.4, 0.65
_NOISE = 30  # squared levels


def coarse_outline(scene: Scene, chances: np.ndarray) -> Curves:
    return trace(chances).moved(scene.window.pose).within(scene.frame.size)


def fine_outline(
    scene: Scene, chances: np.ndarray, weights: dict[str, float], guess: Curves | None = None
) -> Curves:
    """The less decided the labels are, as in a crowd, the nearer the outline is to `guess`."""
    decided = np.abs(2 * chances[scene.allowed] - 1).mean()
    doubt = F32(np.interp(decided, (_UNDECIDED, _DECIDED), (1, 0)) if guess else 0)
    if guess and doubt:
        chances = chances + doubt * (cover_of(scene.window, guess, scene.frame) - chances)
    if coarse_outline(scene, chances).area <= 0:
        return Curves.of([])
    window, allowed, terms = pixel_terms(scene, chances)
    odds = sum(F32(weights[name]) * values for name, values in terms.items())
    odds = (1 - doubt) * odds + doubt * (4 * terms["neighbours"] - 2)
    return trace(np.where(allowed, np.clip(odds, -2, 2), -2), 0).moved(window.pose)


def pixel_terms(
    scene: Scene, chances: np.ndarray
) -> tuple[Window, np.ndarray, dict[str, np.ndarray]]:
    """The finer window, where in it the object may be, and the maps that are weighed."""
    window = window_round(scene.frame, coarse_outline(scene, chances).box, _ACROSS, _MARGIN)
    matrix, packed = (scene.window.pose.inverse() @ window.pose).matrix, window.levels[0]
    chances, allowed, mismatch = (
        warp(field.astype(F32), matrix, window.size, 0)
        for field in (chances, scene.allowed, scene.motion.mismatch)
    )
    bins = colour_bins(window.pixels)
    ours, theirs = (histogram(bins, side) + 2e-4 for side in (chances, 1 - chances))
    terms = {
        "bias": np.ones_like(chances),
        "label": cv2.GaussianBlur(chances, (0, 0), 1.5),
        "neighbours": cv2.blur(chances, (17, 17)),
        "like neighbours": smooth(chances, packed, 15, 8),
        "histogram": smooth(np.log(ours / theirs).astype(F32)[bins], packed, 2, 14),
        "local colour": smooth(_local_odds(window.pixels, chances), packed, 2, 14),
        "mismatch": smooth(mismatch, packed, 2, 14) - cv2.blur(mismatch, (21, 21)),
    }
    return window, allowed > 0.5, terms


def _local_odds(pixels: np.ndarray, chances: np.ndarray) -> np.ndarray:
    """The log ratio of two heavy-tailed models of the colours nearby: inside, and outside."""
    colours, ones = pixels[..., :3].astype(F32), np.ones((1, 3), F32)
    squares, costs = cv2.transform(colours * colours, ones), []
    for side in (chances, 1 - chances):
        weight = side * side + F32(1e-4)
        mass = cv2.blur(weight, (_NEAR, _NEAR))
        mean = cv2.blur(colours * weight[..., None], (_NEAR, _NEAR)) / mass[..., None]
        spread = cv2.blur(squares * weight, (_NEAR, _NEAR)) / mass - cv2.transform(mean**2, ones)
        spread = np.maximum(spread, 0) + _NOISE
        gaps = cv2.transform((colours - mean) ** 2, ones)
        costs.append(np.log(1 + 2 * gaps / spread) + np.log(spread) / 2)
    return costs[1] - costs[0]
