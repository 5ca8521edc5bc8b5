"""Setting an outline to a fraction of a pixel, wherever it runs between two plain colours."""

import cv2
import numpy as np

from tracker.imaging.pixels import F32
from tracker.imaging.sampler import FrameSampler
from tracker.imaging.window import crop
from tracker.shapes import Curves

_MOST_ACROSS = 1000  # pixels: a larger object is read at less than the frame's resolution
_SPACING = 0.7  # pixels between points
_MOST_POINTS = 20_000  # `remap` takes at most 32,767 rows
_OFFSETS = np.linspace(-3, 3, 13)  # pixels along each normal
_ENDS = 3  # samples at either end, which show the two colours unmixed
_SIDES = slice(_ENDS), slice(-_ENDS, None)
_PLAIN = 0.15  # of the contrast: ends that vary more than this are not plain colours
_NOISE = 2.0  # levels
_BLUR = 0.25  # squared pixels, from the pixels' own width and from interpolating between them


def matted(frame: FrameSampler, rings: Curves) -> Curves:
    """A pixel on an edge mixes the two colours by area, so the shares along a normal add up to
    the distance to the edge. Where either side is not plain, the outline stays as it is."""
    window = crop(frame, rings.box, max(max(rings.box[2:]) / _MOST_ACROSS, 1), 8)
    pixels = window.pixels[..., :3].astype(F32)
    rings = rings.moved(window.pose.inverse())
    length = len(rings.resampled(1).points)
    rings = rings.resampled(max(_SPACING, length / _MOST_POINTS), least=12)
    for _ in range(3):
        rings = Curves.of(_settled(pixels, piece) for piece in rings.pieces)
    return rings.moved(window.pose)


def _settled(pixels: np.ndarray, points: np.ndarray) -> np.ndarray:
    even = _along(points, 2)
    normals = Curves.of([even]).normals()
    places = (even[:, None] + _OFFSETS[:, None] * normals[:, None] - 0.5).astype(F32)
    profiles = cv2.remap(pixels, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    inner, outer = (_along(np.einsum("nkc->nc", profiles[:, end]) / _ENDS, 3) for end in _SIDES)
    contrast = np.einsum("nc,nc->n", inner - outer, inner - outer) + 1e-6
    strays = profiles[:, _SIDES[0]] - inner[:, None], profiles[:, _SIDES[1]] - outer[:, None]
    scatter = np.add(*(np.einsum("nkc,nkc->n", each, each) for each in strays)) / _ENDS
    trust = 1 / (1 + (_along(scatter + _NOISE**2, 3) / (_PLAIN**2 * contrast)) ** 3)
    shares = np.einsum("nkc,nc->nk", profiles - outer[:, None], inner - outer) / contrast[:, None]
    edge = _OFFSETS[0] + (_OFFSETS[1] - _OFFSETS[0]) * (shares.clip(-0.1, 1.1).sum(axis=1) - 0.5)
    found = even + edge[:, None] * normals
    # Blur draws a curved edge towards its centre, by as much as smoothing the curve would.
    step = np.linalg.norm(np.diff(found, axis=0), axis=1).mean() + 1e-6
    found += (found - _along(found, 3)) * min(_BLUR / (4 * step**2), 1)
    smoothed = _along(found, 1)
    sharpened = 2 * smoothed - _along(smoothed, 1)  # smoothing alone would shrink a small ring
    return points + trust[:, None] * (sharpened - points)


def _along(values: np.ndarray, reach: int) -> np.ndarray:
    """The mean of each value and `reach` neighbours on either side, round a ring."""
    wrapped = np.concatenate([values[-reach:], values, values[:reach]])
    return cv2.blur(wrapped.reshape(len(wrapped), -1), (1, 2 * reach + 1))[reach:-reach].reshape(
        values.shape
    )
