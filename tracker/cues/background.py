"""A background model that is carried along with the camera, and the cue that it gives.

The model is a picture of the window, including what the object covers. Its fourth byte says how
well each place is known.
"""

from typing import NamedTuple

import numpy as np

from tracker.imaging.motion import difference
from tracker.imaging.pixels import F32, byte, log_ratio, packed
from tracker.imaging.window import Window
from tracker.jit import kernel

_CLEAR = 4.0  # window pixels outside the outline, from where on the picture shows only noise
_OUTLIER = 40.0  # levels: a larger difference is another moving thing, not noise


class BackgroundSettings(NamedTuple):
    rate: float = 0.4
    """How fast the model follows the picture."""
    fade: float = 0.03
    """How fast covered background is forgotten."""
    difference: float = 0.625
    """The weight of matching the last frame, moved by the flow, better than the model."""
    difference_floor: float = 8.0
    novelty: float = 0.85
    """The weight of differing from the model by more than noise explains."""
    most_novelty: float = 1.5
    """Other things move too, so novelty says more against a pixel than for it."""
    noise_floor: float = 6.0
    noise_share: float = 1.0
    """Noise is the floor, this much of the mean difference, and `noise_slope` of the gradient."""
    noise_slope: float = 0.1


class BackgroundCue(NamedTuple):
    model: np.ndarray
    residual: np.ndarray
    """The frame difference that the flow leaves."""
    distance: np.ndarray
    """The signed distance into the predicted outline."""
    settings: BackgroundSettings

    def log_odds(self, window: Window) -> np.ndarray:
        change = difference(window.pixels, self.model)
        return _odds(window.levels[0], packed(self.model), change, *self[1:])


def remember(
    model: np.ndarray, pixels: np.ndarray, distance: np.ndarray, rate: float, fade: float
) -> np.ndarray:
    """A new model, with the pixels outside the outline blended in."""
    out = np.empty_like(pixels)
    _remember(packed(model), packed(pixels), distance, F32(rate), F32(1 - fade), packed(out))
    return out


@kernel
def _odds(
    pixels: np.ndarray,
    model: np.ndarray,
    change: np.ndarray,
    residual: np.ndarray,
    distance: np.ndarray,
    s: BackgroundSettings,
) -> np.ndarray:
    height, width = distance.shape
    out = np.empty((height, width), F32)
    residue = count = F32(1)
    for y in range(0, height, 3):
        for x in range(width):
            clear = F32(1) if distance[y, x] < F32(-_CLEAR) else F32(0)
            residue += clear * min(change[y, x], F32(_OUTLIER))
            count += clear
    noise, floor = F32(s.noise_floor + s.noise_share * residue / count), F32(s.difference_floor)
    for y in range(height):
        for x in range(width):
            moved = log_ratio(change[y, x] + floor, residual[y, x] + floor)
            expected = noise + F32(s.noise_slope) * byte(pixels[y, x], 3)
            new = min(log_ratio(change[y, x] + F32(2), expected), F32(s.most_novelty))
            out[y, x] = F32(s.difference) * moved + F32(s.novelty / 255) * new * byte(
                model[y, x], 3
            )
    return out


@kernel
def _remember(
    old: np.ndarray,
    new: np.ndarray,
    distance: np.ndarray,
    rate: np.float32,
    keep: np.float32,
    out: np.ndarray,
) -> None:
    for y in range(new.shape[0]):
        for x in range(new.shape[1]):
            known = byte(old[y, x], 3) / F32(255)
            bare = min(max(-distance[y, x] - F32(1), F32(0)), F32(1))
            share = max(rate * bare, F32(1) - known * known)
            if bare == 0 and known > F32(0.1):  # covered now, but seen before
                share = F32(0)
            known = known * keep + (F32(1) - known * keep) * bare
            word = np.uint32(np.int32(known * F32(255))) << np.uint32(24)
            for c in range(3):
                value = byte(old[y, x], c) + share * (byte(new[y, x], c) - byte(old[y, x], c))
                word |= np.uint32(np.int32(value + F32(0.5))) << np.uint32(8 * c)
            out[y, x] = word
