"""Edge fragments, and matching them by their tangents (Lu et al. 2010)."""

import cv2
import numpy as np

from tracker.jit import kernel
from tracker.localisation.chains import link
from tracker.localisation.pyramid import Level
from tracker.shapes import Curves
from tracker.shapes.pose import as_complex

POINTS = 17
"""To a fragment, whatever its length, so that matching is blind to size."""
_GAP = 10.0  # px that a link may bridge
_STRAIGHT_ON = 0.85  # the cosine of the largest turn across a bridge
_CORNER = 0.6  # radians turned within a few points
_AGREE = 0.9  # a pair of tangents earns its cosine less this
_SKIP = 0.08  # the cost of a gap
_PROMISING = 0.85  # the mean cosine that a pair of fragments needs to be worth aligning


def edge_chains(level: Level) -> list[np.ndarray]:
    """The level's edges as complex points in the picture's pixels, linked across small gaps."""
    u, v = level.edges.field
    normal = np.sqrt(u + 1j * v) * np.sqrt(np.hypot(u, v)) * 1000  # halves the doubled angle
    thin = cv2.Canny(
        normal.real.astype(np.int16), normal.imag.astype(np.int16), 350, 520, None, True
    )
    chains = [as_complex(piece) for piece in link(thin, 8).pieces]
    return [chain / level.pose.scale for chain in _bridged(chains)]


def fragments_of(chain: np.ndarray, closed: bool, shortest: int, most_corners: int) -> list[slice]:
    """Stretches of an evenly spaced chain from corner to corner, passing some corners on the way.

    On a closed chain they run on past the end, into a second lap.
    """
    count = len(chain)
    ahead, behind = np.roll(chain, -4) - chain, chain - np.roll(chain, 4)
    turn = np.abs(np.angle(ahead * behind.conj()))
    if not closed:
        turn[:4] = turn[-4:] = 0
    sharpest = cv2.dilate(turn[None], np.ones((1, 9), np.uint8))[0]
    corners = np.flatnonzero((turn == sharpest) & (turn > _CORNER)).tolist()
    if closed:
        corners = corners if len(corners) > 1 else [count * k // 4 for k in range(4)]
    cuts = corners + [c + count for c in corners] if closed else [0, *corners, count - 1]
    return [
        slice(first, last + 1)
        for i, first in enumerate(cuts)
        for last in cuts[i + 1 : i + 2 + most_corners]
        if first < count and shortest <= last - first < count
    ]


def resampled(stretches: list[np.ndarray]) -> np.ndarray:
    """(fragments, POINTS) complex."""
    curves = Curves.of((np.c_[s.real, s.imag] for s in stretches), closed=False)
    return as_complex(curves.resampled(np.inf, POINTS).points).reshape(-1, POINTS)


def align(model: np.ndarray, seen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Smith-Waterman scores from 0 to 1 of one fragment against each of many, at the best rotation,
    and for each of its points the index of its partner there, or -1."""
    steps, others = np.diff(model), np.diff(seen, axis=1)
    return _align(steps / (np.abs(steps) + 1e-9), others / (np.abs(others) + 1e-9))


def _bridged(chains: list[np.ndarray]) -> list[np.ndarray]:
    """Join ends that are close and point at each other, nearest first."""
    if not chains:
        return chains
    ends = np.array([chain[[0, -1]] for chain in chains]).ravel()
    outward = ends - np.array([chain[[5, -6]] for chain in chains]).ravel()
    partner = _pair_ends(ends, outward / (np.abs(outward) + 1e-9))
    joined, used = [], np.zeros(len(chains), np.bool_)
    for end in np.argsort(partner >= 0, kind="stable").tolist():  # free ends first, then loops
        run = []
        while end >= 0 and not used[end // 2]:
            used[end // 2] = True
            run.append(chains[end // 2][:: -1 if end % 2 else 1])
            end = partner[end ^ 1]
        if run:
            joined.append(np.concatenate(run))
    return joined


@kernel
def _pair_ends(ends: np.ndarray, outward: np.ndarray) -> np.ndarray:
    nearest = np.full(len(ends), -1)
    for i in range(len(ends)):
        least = _GAP * _GAP
        for j in range(len(ends)):
            gap = ends[j] - ends[i]
            square = gap.real * gap.real + gap.imag * gap.imag
            if square < least and i // 2 != j // 2:
                facing = -(outward[i] * outward[j].conjugate()).real
                aim = (gap * (outward[i] - outward[j]).conjugate()).real / 2
                if facing > _STRAIGHT_ON and aim > _STRAIGHT_ON * np.sqrt(square):
                    nearest[i], least = j, square
    partner = np.full(len(ends), -1)
    for i in range(len(ends)):
        if nearest[i] >= 0 and nearest[nearest[i]] == i:
            partner[i] = nearest[i]
    return partner


@kernel
def _align(model: np.ndarray, seen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    count = len(model)
    scores, partners = np.zeros(len(seen)), np.full((len(seen), count + 1), -1)
    table = np.zeros((count + 1, count + 1))
    for k in range(len(seen)):
        turn = 0j
        for i in range(count):
            turn += seen[k, i] * model[i].conjugate()
        if abs(turn) < _PROMISING * count:
            continue
        turn *= 1 / abs(turn)
        row = column = 0
        for i in range(1, count + 1):
            for j in range(1, count + 1):
                pair = (model[i - 1] * turn * seen[k, j - 1].conjugate()).real - _AGREE
                gap = max(table[i - 1, j], table[i, j - 1]) - _SKIP
                table[i, j] = max(table[i - 1, j - 1] + pair, gap, 0.0)
                if table[i, j] > table[row, column]:
                    row, column = i, j
        scores[k] = table[row, column] / (count * (1 - _AGREE))
        while table[row, column] > 0:
            if table[row, column] <= table[row - 1, column] - _SKIP + 1e-9:
                row -= 1
            elif table[row, column] <= table[row, column - 1] - _SKIP + 1e-9:
                column -= 1
            else:
                partners[k, row] = column
                row, column = row - 1, column - 1
    return scores, partners
