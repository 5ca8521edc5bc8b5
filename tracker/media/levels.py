"""From an instrument's values to a picture: a range of levels, then a colour table."""

from collections.abc import Sequence

import cv2
import numpy as np

Levels = tuple[float, float]
"""The values of deep (16-bit or float) data that are shown as black and as white."""

SURVEY_PIXELS = 200_000_000
"""How many are looked at to find a recording's range, which takes a second or two."""

_MAD_TO_SIGMA = 1.4826  # for normal noise


def colour_table(colour: Sequence[float]) -> np.ndarray:
    """(256, 3): from black to an RGB colour."""
    return np.linspace(0, colour, 256).round().astype(np.uint8)


INVERTED = colour_table((255, 255, 255))[::-1]
CHANNEL_COLOURS = {
    "red": (255, 0, 0), "green": (0, 255, 0), "blue": (0, 0, 255), "grey": (255, 255, 255),
    "cyan": (0, 255, 255), "magenta": (255, 0, 255), "yellow": (255, 255, 0),
}  # fmt: skip
"""Fiji's, in its order, for channels that declare none."""


def levels_of(pixels: np.ndarray, least_sigmas: float = 0) -> Levels:
    """The range of the values, apart from single hot or dead pixels.

    It is widened to span at least `least_sigmas` standard deviations of the noise.
    """
    if pixels.dtype != np.uint16:
        pixels = pixels.astype(np.float32)
        known = np.isfinite(pixels)
        pixels[~known] = pixels[known].min() if known.any() else 0
    smooth = cv2.medianBlur(np.ascontiguousarray(pixels), 3)
    values = smooth if smooth.min() < smooth.max() else pixels
    low, high = float(values.min()), float(values.max())
    if least_sigmas:
        noise = _MAD_TO_SIGMA * float(np.median(cv2.absdiff(pixels[::4], smooth[::4])))
        high = max(high, low + least_sigmas * noise)
    return low, high


def spanning(ranges: Sequence[Levels]) -> Levels:
    return min(low for low, _ in ranges), max(high for _, high in ranges)


def to_8_bit(pixels: np.ndarray, levels: Levels | None = None) -> np.ndarray:
    """Stretch deep values over `levels`, by default their own. 8-bit values stay as they are."""
    if pixels.dtype == np.uint8:
        return pixels
    low, high = levels or levels_of(pixels)
    scaled = np.subtract(pixels, low, dtype=np.float32, casting="unsafe")
    scaled *= 255 / ((high - low) or 1)
    return cv2.convertScaleAbs(np.minimum(np.fmax(scaled, 0, out=scaled), 255, out=scaled))


def coloured(pixels: np.ndarray, table: np.ndarray | None = None) -> np.ndarray:
    """RGB from 8-bit grey, through a colour table if there is one. Colour stays as it is."""
    rgb = np.ascontiguousarray(pixels)
    if rgb.ndim == 2:
        rgb = cv2.cvtColor(rgb, cv2.COLOR_GRAY2RGB)
    if table is None or (pixels.ndim == 3 and (rgb != rgb[..., :1]).any()):
        return rgb
    return cv2.LUT(rgb, np.ascontiguousarray(table[None]))
