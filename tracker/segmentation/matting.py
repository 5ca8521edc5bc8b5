"""Setting an outline to a fraction of a pixel, wherever it runs between two plain colours."""

import cv2
import numpy as np

from tracker.imaging.frame import Frame
from tracker.imaging.pixels import F32
from tracker.imaging.window import crop
from tracker.shapes import Curves

_MOST_ACROSS = 1000  # pixels: a larger object is read at less than the frame's resolution
_OFFSETS = np.linspace(-3, 3, 13)  # pixels along each normal
_ENDS = 3  # samples at either end, which show the two colours unmixed
_PLAIN = 0.15  # of the contrast: ends that vary more than this are not plain colours
_NOISE = 2.0  # levels
_BLUR = 0.25  # squared pixels, from the pixels' own width and from interpolating between them


def matted(frame: Frame, rings: Curves) -> Curves:
    """A pixel on an edge mixes the two colours by area, so the shares along a normal add up to
    the distance to the edge. Where either side is not plain, the outline stays as it is."""
    window = crop(frame, rings.box, max(max(rings.box[2:]) / _MOST_ACROSS, 1), 8)
    pixels = window.pixels[..., :3].astype(F32)
    # Each piece must have fewer points than `remap` takes at once, which is 32,767.
    rings = rings.moved(window.pose.inverse())
    rings = rings.resampled(max(0.7, len(rings.points) / 10_000), least=12)
    for _ in range(3):
        rings = Curves.of(_settled(pixels, piece) for piece in rings.pieces)
    return rings.moved(window.pose)


def _settled(pixels: np.ndarray, points: np.ndarray) -> np.ndarray:
    even = _along(points, 2)
    normals = Curves.of([even]).normals()
    places = (even[:, None] + _OFFSETS[:, None] * normals[:, None] - 0.5).astype(F32)
    profiles = cv2.remap(pixels, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)  # type: ignore[call-overload]
    ends = profiles[:, :_ENDS], profiles[:, -_ENDS:]
    inner, outer = (_along(end.mean(axis=1), 3) for end in ends)
    contrast = np.square(inner - outer).sum(axis=1) + 1e-6
    scatter = sum(
        np.square(end - mean[:, None]).sum(axis=2).mean(axis=1)
        for end, mean in zip(ends, (inner, outer), strict=True)
    )
    trust = 1 / (1 + (_along(scatter + _NOISE**2, 3) / (_PLAIN**2 * contrast)) ** 3)
    shares = ((profiles - outer[:, None]) * (inner - outer)[:, None]).sum(axis=2) / contrast[
        :, None
    ]
    edge = _OFFSETS[0] + (_OFFSETS[1] - _OFFSETS[0]) * (shares.clip(-0.1, 1.1).sum(axis=1) - 0.5)
    found = even + edge[:, None] * normals
    # Blur draws a curved edge towards its centre, by as much as smoothing the curve would.
    step = np.linalg.norm(np.diff(found, axis=0), axis=1).mean() + 1e-6
    found += (found - _along(found, 3)) * min(_BLUR / (4 * step**2), 1)
    return points + trust[:, None] * (_along(found, 1) * 2 - _along(_along(found, 1), 1) - points)


def _along(values: np.ndarray, reach: int) -> np.ndarray:
    """The mean of each value and `reach` neighbours on either side, round a ring."""
    return np.mean([np.roll(values, shift, axis=0) for shift in range(-reach, reach + 1)], axis=0)
