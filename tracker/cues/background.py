"""A memory of the background, carried along with the camera, including what the object covers."""

import numpy as np

from tracker.imaging.pixels import F32, byte, packed
from tracker.jit import kernel


def remember(
    backdrop: np.ndarray, pixels: np.ndarray, depth: np.ndarray, rate: float, keep: float
) -> np.ndarray:
    """Blend in the background's pixels. The fourth byte says how well each place is known."""
    out = np.empty_like(pixels)
    _remember(packed(backdrop), packed(pixels), depth, F32(rate), F32(keep), packed(out))
    return out


@kernel
def _remember(
    old: np.ndarray,
    new: np.ndarray,
    depth: np.ndarray,
    rate: np.float32,
    keep: np.float32,
    out: np.ndarray,
) -> None:
    for y in range(new.shape[0]):
        for x in range(new.shape[1]):
            known = byte(old[y, x], 3) / F32(255)
            bare = min(max(-depth[y, x] - F32(1), F32(0)), F32(1))
            share = max(rate * bare, F32(1) - known * known)
            if bare == 0 and known > F32(0.1):  # covered now, but seen before
                share = F32(0)
            known = known * keep + (F32(1) - known * keep) * bare
            word = np.uint32(np.int32(known * F32(255))) << np.uint32(24)
            for c in range(3):
                value = byte(old[y, x], c) + share * (byte(new[y, x], c) - byte(old[y, x], c))
                word |= np.uint32(np.int32(value + F32(0.5))) << np.uint32(8 * c)
            out[y, x] = word
