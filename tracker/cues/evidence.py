"""Region evidence: the log odds that each pixel belongs to the object.

The fused product alone fails when one factor is zero, as it is for a still object or a soft edge.
A sum of cues does not, so the outline is fitted to both.
"""

from typing import NamedTuple

import cv2
import numpy as np

from tracker.imaging.motion import Motion
from tracker.imaging.pixels import F32, byte, log_ratio, squash
from tracker.imaging.smoothing import smooth
from tracker.jit import kernel

CERTAIN = 3.0
"""Smoothed evidence lies within this of zero."""


class RegionSettings(NamedTuple):
    flow: float = 0.8
    """The weight of moving with the object rather than with the background."""
    flow_floor: float = 0.2
    """The error expected of the flow: this, and `flow_share` of the two motions' difference."""
    flow_share: float = 0.2
    difference: float = 0.625
    """The weight of matching the last frame under the object's motion rather than the camera's."""
    difference_floor: float = 8.0
    novelty: float = 0.85
    """The weight of differing from the remembered background by more than noise explains."""
    noise_floor: float = 6.0
    noise_share: float = 1.0
    noise_slope: float = 0.1
    carried: float = 0.95
    """The weight of lying inside the last outline, carried by the flow."""
    carried_width: float = 2.3
    sureness: float = 0.5
    """How much more that counts where the flow explains the picture."""
    far: float = 0.06
    """The cost of each pixel of distance outside the carried outline and the remembered shape."""
    deep: float = 0.025
    shape: float = 0.3
    """The weight of lying inside the remembered shape."""
    conviction: float = 0.0
    """How far colour alone is disbelieved outside that shape; it is set as tracking goes."""
    bias: float = -0.3
    saturation: float = 3.0
    reach: float = 4.0
    """How far evidence spreads over even colour."""
    contrast: float = 14.0
    detail: float = 0.14
    """The share of the evidence that is left unsmoothed."""


class Cues(NamedTuple):
    """What the evidence is made of: one map of the window each."""

    pixels: np.ndarray
    colour: np.ndarray
    """The histograms' weighted log ratios."""
    depth: np.ndarray
    """The signed distance into the last outline, carried by the flow."""
    shape: np.ndarray
    """From -1 outside the remembered shape to 1 inside."""
    against_object: np.ndarray
    """The frame difference with the object's motion taken out."""
    against_backdrop: np.ndarray
    """The difference from the remembered background."""
    backdrop: np.ndarray


def weigh(cues: Cues, motion: Motion, settings: RegionSettings) -> tuple[np.ndarray, np.ndarray]:
    """The evidence, smoothed within the picture's edges, and the flow's log ratio alone."""
    ours, theirs = motion.object, motion.background
    maps = (ours.turn - 1, ours.shift, theirs.turn - 1, theirs.shift)
    raw, flow = _sum(cues, motion.x, motion.y, motion.misfit, maps, settings)
    evidence = smooth(raw, cues.pixels, settings.reach, settings.contrast)
    return cv2.addWeighted(evidence, 1 - settings.detail, raw, settings.detail, 0), flow


@kernel
def _sum(
    cues: Cues,
    flow_x: np.ndarray,
    flow_y: np.ndarray,
    misfit: np.ndarray,
    maps: tuple[complex, complex, complex, complex],
    s: RegionSettings,
) -> tuple[np.ndarray, np.ndarray]:
    pixels, colour, depth, shape, against_object, against_backdrop, backdrop = cues
    height, width = depth.shape
    out, flow = np.empty((height, width), F32), np.empty((height, width), F32)
    total = np.empty(width, F32)
    residue = count = F32(1)
    for y in range(0, height, 3):
        for x in range(width):
            clear = F32(1) if depth[y, x] < F32(-4) else F32(0)
            residue += clear * min(against_backdrop[y, x], F32(40))
            count += clear
    noise = F32(s.noise_floor + s.noise_share * residue / count)
    oa, ob, ba, bb = F32(maps[0].real), F32(maps[0].imag), F32(maps[2].real), F32(maps[2].imag)
    for y in range(height):
        ours, theirs = (
            maps[0] * complex(0.5, y + 0.5) + maps[1],
            maps[2] * complex(0.5, y + 0.5) + maps[3],
        )
        ou, ov, bu, bv = F32(ours.real), F32(ours.imag), F32(theirs.real), F32(theirs.imag)
        for x in range(width):
            u = F32(np.int32(x))
            ox, oy, bx, by = oa * u + ou, ob * u + ov, ba * u + bu, bb * u + bv
            from_ours = np.sqrt((flow_x[y, x] - ox) ** 2 + (flow_y[y, x] - oy) ** 2)
            from_theirs = np.sqrt((flow_x[y, x] - bx) ** 2 + (flow_y[y, x] - by) ** 2)
            apart = np.sqrt((ox - bx) ** 2 + (oy - by) ** 2)
            # A limb that moves like neither is more likely the object's.
            from_ours = min(from_ours, F32(0.5) * apart + F32(0.3) * from_ours)
            floor = F32(s.flow_floor) + F32(s.flow_share) * min(apart, F32(4))
            flow[y, x] = log_ratio(from_theirs + floor, from_ours + floor)
        for x in range(width):
            change, floor = against_backdrop[y, x], F32(s.difference_floor)
            moved = log_ratio(change + floor, against_object[y, x] + floor)
            new = log_ratio(change + F32(2), noise + F32(s.noise_slope) * byte(pixels[y, x], 3))
            new = min(new, F32(1.5)) * byte(backdrop[y, x], 3)
            # What has just entered the window has no source for the flow to find.
            kin = flow[y, x] if backdrop[y, x] else min(flow[y, x], F32(0))
            total[x] = F32(s.flow) * kin + F32(s.difference) * moved + F32(s.novelty / 255) * new
        for x in range(width):
            d, sure = depth[y, x], F32(6) / (F32(6) + misfit[y, x]) - F32(0.6)
            total[x] += (
                (F32(s.carried) + F32(s.sureness) * sure) * squash(d * F32(1 / s.carried_width))
                + F32(s.far)
                * min(F32(1) - shape[y, x], F32(1))
                * min(max(d + F32(4), F32(-12)), F32(0))
                + F32(s.deep) * min(max(d - F32(2), F32(0)), F32(8))
            )
        for x in range(width):
            doubt = F32(s.conviction) * min(max(F32(-2) * shape[y, x], F32(0)), F32(1))
            odds = total[x] + colour[y, x] - doubt * max(colour[y, x], F32(0))
            odds += F32(s.shape) * shape[y, x] + F32(s.bias)
            out[y, x] = F32(CERTAIN) * squash(odds * F32(1 / s.saturation))
    return out, flow
