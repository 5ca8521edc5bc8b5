"""The few broad ways in which any template may change: stretch, shear, and limbs that turn."""

import numpy as np

from tracker.shapes import Curves
from tracker.shapes.pose import as_complex

_POINTS = 96  # round the outline, between which cuts are tried
_MOST_JOINTS = 3
_WIDEST_JOINT = 0.5  # of the size: across a longer cut there is body, not limb
_SLENDER = 3.0  # a limb's outline is at least this many times as long as its cut
_SHORTEST_LIMB = 0.6  # of the size, along its outline: the fit alone can move a shorter one


def global_modes(curves: Curves, region: Curves, size: float) -> np.ndarray:
    """(modes, N) complex moves of the points of `curves`: stretch and shear, then for each limb
    of `region` a turn about its joint and a lengthening, both per unit of its length."""
    points = as_complex(curves.points)
    x, y, w, h = curves.box
    centred = points - complex(x + w / 2, y + h / 2)
    modes = [centred.conj(), 1j * centred.conj()]
    ring = region.pieces[int(np.argmax(region.areas))]
    outline = as_complex(Curves.of([ring]).resampled(np.inf, _POINTS).points)
    nearest = np.abs(points[:, None] - outline).argmin(axis=1)
    for limb in limbs(outline, size):
        ends = outline[limb[[0, -1]]]
        arm = points - ends.mean()
        # The turn sets in gradually, so that the outline does not break at the cut.
        share = np.clip(np.abs(arm) / abs(ends[1] - ends[0]) - 0.5, 0, 0.5) * 2
        arm *= share * np.isin(nearest, limb)
        modes += [1j * arm, arm]
    return np.array(modes)


def limbs(outline: np.ndarray, size: float) -> list[np.ndarray]:
    """The runs of an evenly spaced, clockwise, complex ring that a short cut parts from the rest,
    as indices (the short-cut rule of Singh, Seyranian and Hoffman 1999)."""
    count = len(outline)
    steps = np.roll(outline, -1) - outline
    first, span = np.mgrid[:count, 2 : count // 2]
    last = (first + span) % count
    cuts, arcs = outline[last] - outline[first], span * np.abs(steps).mean()
    inwards = ((cuts * steps[first].conj()).imag > 0) & ((cuts * steps[last].conj()).imag < 0)
    widths = np.abs(cuts) + 1e-9 * size
    valid = inwards & (widths < _WIDEST_JOINT * size) & (widths > 1e-3 * size)
    valid &= (arcs > _SLENDER * widths) & (arcs > _SHORTEST_LIMB * size)
    merits = valid * arcs**2 / widths  # a tapering limb is cut at its root
    found: list[np.ndarray] = []
    while len(found) < _MOST_JOINTS and merits.any():
        best = np.unravel_index(merits.argmax(), merits.shape)
        found.append(np.arange(first[best], first[best] + span[best] + 1) % count)
        merits[((first - first[best]) % count < span[best])] = 0
        merits[((first[best] - first) % count < span)] = 0
    return found
