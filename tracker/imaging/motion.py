"""How the object and its background moved, and which of the two each pixel moved with."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tracker.imaging.flow import STRIDE, densify, match_patches
from tracker.imaging.pixels import F32, colour_gap, packed, sample
from tracker.imaging.smoothing import blurred
from tracker.jit import kernel
from tracker.shapes import Curves, Pose

_TRIALS = 20
_ALONG, _SLIP = 5, 1.0  # neighbours either way, and the most pixels that each counts for
_ZOOM = 0.15  # a larger change of size in one frame is a false consensus


class MotionSettings(NamedTuple):
    drag: float = 20.0
    """What a patch pays for each pixel by which it departs from the coarser level's answer."""
    softness: float = 2.5
    """A colour difference too small to prefer one patch's move to another's."""
    tolerance: float = 1.0
    """How far, in pixels, a patch may stray from a similarity and still agree with it."""
    vagueness: float = 8.0
    """How widely the flow is averaged for an object that no cue tells from its surroundings."""


@dataclass(frozen=True, slots=True, eq=False)
class Motion:
    """Everything maps this window back to the last one."""

    x: np.ndarray
    y: np.ndarray
    residual: np.ndarray
    """The colour difference that the flow leaves at each pixel."""
    object: Pose
    background: Pose
    rigidity: float
    """The share of the object's patches that agree with its similarity."""

    def smoothed(self, sigma: float) -> "Motion":
        x, y = blurred(self.x, sigma), blurred(self.y, sigma)
        return Motion(x, y, self.residual, self.object, self.background, self.rigidity)

    def carry(self, field: np.ndarray) -> np.ndarray:
        """A map of the last window, moved along with the picture."""
        return _carry(field, self.x, self.y)

    def departure(self, pose: Pose) -> np.ndarray:
        """How far each pixel's flow is from a similarity's."""
        height, width = self.x.shape
        places = np.add.outer(np.arange(height) * 1j, np.arange(width) + (0.5 + 0.5j))
        return np.abs(self.x + 1j * self.y - (pose.turn - 1) * places - pose.shift).astype(F32)

    def advance(self, curves: Curves, inset: float) -> Curves:
        """Where each point went, judged by the flow `inset` pixels inside it."""
        ahead = self.object.inverse()
        arrays = self.x, self.y, curves.points, curves.normals(), curves.starts
        return curves.at(_forward(*arrays, float(inset), complex(ahead.turn), complex(ahead.shift)))


def measure_motion(
    now: list[np.ndarray],
    before: list[np.ndarray],
    distance: np.ndarray,
    guesses: Sequence[Pose],
    settings: MotionSettings,
) -> Motion:
    """`distance` is the signed distance into the object in the last window.

    The first two `guesses` at the map back to it are the object's and the background's.
    """
    moves = match_patches(now, before, guesses, settings.drag)
    poses, shares = [], []
    for guess, low, high in ((guesses[0], 1.0, np.inf), (guesses[1], -np.inf, -5.0)):
        turn, shift, share = _consensus(
            moves, distance, low, high, guess.turn, guess.shift, settings.tolerance
        )
        poses.append(Pose(turn, shift))
        shares.append(share)
    x, y, residual = densify(now[0], before[0], moves, settings.softness)
    return Motion(x, y, residual, poses[0], poses[1], shares[0])


def difference(now: np.ndarray, moved: np.ndarray) -> np.ndarray:
    """The smoothed frame difference against an earlier window that has been moved to match."""
    return _gaps(packed(now), packed(moved))


@kernel
def _gaps(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Means over 3x3 pixels."""
    height, width = a.shape
    line, rows, out = np.empty(width + 2, F32), np.empty(a.shape, F32), np.empty(a.shape, F32)
    for y in range(height):
        for x in range(width):
            line[x + 1] = colour_gap(a[y, x], b[y, x])
        line[0], line[width + 1] = line[1], line[width]
        for x in range(width):
            rows[y, x] = line[x] + line[x + 1] + line[x + 2]
    for y in range(height):
        up, down = max(y - 1, 0), min(y + 1, height - 1)
        for x in range(width):
            out[y, x] = (rows[up, x] + rows[y, x] + rows[down, x]) * F32(1 / 9)
    return out


@kernel
def _carry(field: np.ndarray, flow_x: np.ndarray, flow_y: np.ndarray) -> np.ndarray:
    height, width = flow_x.shape
    out, flat = np.empty((height, width), F32), field.ravel()
    index, parts = np.empty(width, np.uint32), np.empty((2, width), F32)
    right, bottom = F32(field.shape[1] - 1.001), F32(field.shape[0] - 1.001)
    one, line = np.uint32(1), np.uint32(field.shape[1])
    for y in range(height):
        for x in range(width):
            u = min(max(F32(0), F32(np.int32(x)) + flow_x[y, x]), right)
            v = min(max(F32(0), F32(y) + flow_y[y, x]), bottom)
            i, j = np.int32(u), np.int32(v)
            index[x], parts[0, x], parts[1, x] = j * np.int32(line) + i, u - F32(i), v - F32(j)
        for x in range(width):
            at, u = index[x], parts[0, x]
            top = flat[at] + u * (flat[at + one] - flat[at])
            low = flat[at + line] + u * (flat[at + line + one] - flat[at + line])
            out[y, x] = top + parts[1, x] * (low - top)
    return out


@kernel
def _forward(
    x: np.ndarray,
    y: np.ndarray,
    points: np.ndarray,
    normals: np.ndarray,
    starts: np.ndarray,
    inset: float,
    turn: complex,
    shift: complex,
) -> np.ndarray:
    """Invert the backward flow at each point, by two fixed-point steps from the similarity.

    Near an outline the flow is partly the background's. Across the outline the fit puts that
    right, but along it nothing does, so there a point follows the mean of its neighbours.
    """
    out, slides = np.empty(points.shape), np.empty(len(points))
    for i in range(len(points)):
        normal, point = complex(normals[i, 0], normals[i, 1]), complex(points[i, 0], points[i, 1])
        probe = point - inset * normal
        rigid = at = turn * probe + shift
        for _ in range(2):
            at = probe - complex(sample(x, at.real, at.imag), sample(y, at.real, at.imag))
        extra = (at - rigid) * normal.conjugate()
        point = turn * point + shift + extra.real * normal
        out[i, 0], out[i, 1], slides[i] = point.real, point.imag, extra.imag
    for piece in range(len(starts) - 1):
        first, count = starts[piece], starts[piece + 1] - starts[piece]
        for i in range(count):
            total, k = 0.0, (i - _ALONG) % count
            for _ in range(2 * _ALONG + 1):
                total += min(max(slides[first + k], -_SLIP), _SLIP)
                k = k + 1 if k + 1 < count else 0
            slide = total / (2 * _ALONG + 1)
            out[first + i, 0] -= slide * normals[first + i, 1]
            out[first + i, 1] += slide * normals[first + i, 0]
    return out


@kernel
def _consensus(
    moves: np.ndarray,
    distance: np.ndarray,
    low: float,
    high: float,
    turn: complex,
    shift: complex,
    tolerance: float,
) -> tuple[complex, complex, float]:
    """RANSAC: the similarity that most patches between two depths agree on, and their share."""
    pairs = np.empty((5, moves.shape[0] * moves.shape[1]), F32)
    xs, ys, us, vs, weights = pairs[0], pairs[1], pairs[2], pairs[3], pairs[4]
    count, total = 0, 1e-6
    for row in range(moves.shape[0]):
        for column in range(moves.shape[1]):
            x, y = (column + 1) * STRIDE, (row + 1) * STRIDE
            u, v = x + moves[row, column, 0], y + moves[row, column, 1]
            inside = 0 <= u < distance.shape[1] and 0 <= v < distance.shape[0]
            if inside and low < distance[int(v), int(u)] < high:
                sharp = max(moves[row, column, 3], 0.0) + 0.01
                xs[count], ys[count], us[count], vs[count] = x, y, u, v
                weights[count] = sharp / (sharp + 1)
                total += weights[count]
                count += 1
    if count < 3:
        return turn, shift, 0.0
    expected, best, spread = turn, -1.0, F32(1 / tolerance**2)
    for trial in range(_TRIALS):
        a, b = expected, shift
        if trial:  # a fixed, well-spread sequence of pairs: the same input gives the same output
            i, j = int(trial * 0.7548777 % 1 * count), int(trial * 0.5698403 % 1 * count)
            if i != j and trial % 2:
                a = complex(us[i] - us[j], vs[i] - vs[j]) / complex(xs[i] - xs[j], ys[i] - ys[j])
            if abs(a / expected - 1) > 2 * _ZOOM or abs(abs(a / expected) - 1) > _ZOOM:
                a = expected
            b = complex(us[i], vs[i]) - a * complex(xs[i], ys[i])
        ar, ai, br, bi, score = F32(a.real), F32(a.imag), F32(b.real), F32(b.imag), F32(0)
        for k in range(count):
            dx, dy = ar * xs[k] - ai * ys[k] + br - us[k], ai * xs[k] + ar * ys[k] + bi - vs[k]
            score += weights[k] / (F32(1) + (dx * dx + dy * dy) * spread)
        if score > best:
            best, turn, shift = np.float64(score), a, b
    for _ in range(3):
        mass, source, target, cross, square = 1e-9, 0j, 0j, 0j, 0.0
        for k in range(count):
            p, q = complex(xs[k], ys[k]), complex(us[k], vs[k])
            miss = turn * p + shift - q
            weight = weights[k] / (1 + (miss.real**2 + miss.imag**2) * spread) ** 2
            mass, source, target = mass + weight, source + weight * p, target + weight * q
            cross += weight * q * p.conjugate()
            square += weight * (p.real**2 + p.imag**2)
        source, target = source * (1 / mass), target * (1 / mass)
        cross -= mass * target * source.conjugate()
        square -= mass * (source.real**2 + source.imag**2)
        turn = (cross + 100 * expected) * (1 / (square + 100))  # few patches say little of size
        shift = target - turn * source
    return turn, shift, best / total
