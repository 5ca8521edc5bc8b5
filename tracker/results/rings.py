"""Places on a closed ring, and how a ring has moved. Points are `x + iy`."""

import numpy as np

from tracker.jit import kernel
from tracker.shapes import Pose

_SAMPLES = 64  # round a ring, for registering it
_ROUNDS = 5
_DAMPING = 1e-3  # keeps a disc, whose turning does not show, from turning


def as_points(ring: np.ndarray) -> np.ndarray:
    """N numbers `x + iy` as (N, 2) points."""
    return np.ascontiguousarray(ring).view(np.float64).reshape(-1, 2)


def sides_of(ring: np.ndarray) -> np.ndarray:
    """From each point to the next."""
    return np.concatenate([ring[1:], ring[:1]]) - ring


def arc_lengths(ring: np.ndarray) -> np.ndarray:
    """From the first point to each point, and last, all the way round."""
    return np.concatenate([[0], np.abs(sides_of(ring)).cumsum()])


def along(ring: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The points at these shares of the way round."""
    lengths = arc_lengths(ring)
    return np.interp(shares % 1 * lengths[-1], lengths, np.append(ring, ring[0]))


def evenly(ring: np.ndarray, count: int, first: float = 0) -> np.ndarray:
    return along(ring, first + np.arange(count) / count)


def normals_of(ring: np.ndarray) -> np.ndarray:
    """Of unit length, and outward if the ring runs clockwise on screen."""
    tangents = np.roll(ring, -1) - np.roll(ring, 1)
    return -1j * tangents / (np.abs(tangents) + 1e-12)


def nearest_on(ring: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each point, the ring's nearest place: its share of the way round, itself, its normal."""
    sides, parts = _nearest_sides(np.ascontiguousarray(ring), np.ascontiguousarray(points))
    lengths, steps = arc_lengths(ring), sides_of(ring)[sides]
    shares = (lengths[sides] + parts * np.abs(steps)) / (lengths[-1] + 1e-12)
    return shares, ring[sides] + parts * steps, -1j * steps / (np.abs(steps) + 1e-12)


def registered(before: np.ndarray, after: np.ndarray) -> Pose:
    """The similarity that lays one ring on another: iterative closest points, along normals."""
    source, target = evenly(before, _SAMPLES), evenly(after, 4 * _SAMPLES)
    centre, radius = target.mean(), target.std() + 1e-9
    pose = Pose(shift=centre - source.mean())
    for _ in range(_ROUNDS):
        points = pose.turn * source + pose.shift
        _, places, normals = nearest_on(target, points)
        misses = ((places - points) * normals.conj()).real
        arms = (points - centre) / radius * normals.conj()
        rows = np.array([normals.real, normals.imag, arms.real, -arms.imag])
        weighted = rows / (1 + (misses / (2 * np.median(np.abs(misses)) + 0.1)) ** 2)
        stiffness = weighted @ rows.T + _DAMPING * _SAMPLES * np.eye(4)
        x, y, growth, spin = np.linalg.solve(stiffness, weighted @ misses)
        turn = np.exp(complex(growth, spin) / radius)
        pose = Pose(turn, centre * (1 - turn) + complex(x, y)) @ pose
    return pose


@kernel
def _nearest_sides(ring: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    sides, parts = np.zeros(len(points), np.int64), np.zeros(len(points))
    least = np.full(len(points), 1e300)
    for side in range(len(ring)):
        start = ring[side]
        step = ring[side + 1 if side + 1 < len(ring) else 0] - start
        square = step.real**2 + step.imag**2 + 1e-12
        for k in range(len(points)):
            arm = points[k] - start
            part = min(max((arm.real * step.real + arm.imag * step.imag) / square, 0.0), 1.0)
            miss = (arm.real - part * step.real) ** 2 + (arm.imag - part * step.imag) ** 2
            if miss < least[k]:
                least[k], sides[k], parts[k] = miss, side, part
    return sides, parts
