"""The pose of one figure on another, by the generalised Hough transform (Ballard 1981)."""

import numpy as np

from tracker.jit import kernel
from tracker.shapes import Pose

_ANGLES = 36
_CELL = 3.0  # figure units
_CELLS = 9  # each way: figures are centred and scaled already, so the shift is small
_VOTERS = 48


def hough_poses(marks: np.ndarray, target: np.ndarray, count: int) -> list[tuple[bool, Pose]]:
    """The likeliest poses of `marks` on `target`, each with whether y is negated beforehand."""
    votes = _vote(marks[:: -(-len(marks) // _VOTERS)], target[:: -(-len(target) // (2 * _VOTERS))])
    poses = []
    for _ in range(count):
        side, angle, row, column = np.unravel_index(votes.argmax(), votes.shape)
        votes[side, np.arange(angle - 2, angle + 3) % _ANGLES] = 0
        x, y = (column - _CELLS // 2) * _CELL, (row - _CELLS // 2) * _CELL
        poses.append((bool(side), Pose.of(x, y, angle * 360 / _ANGLES)))
    return poses


@kernel
def _vote(marks: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Two marks vote for the angles that bring their normals in line, and the shift then left."""
    votes = np.zeros((2, _ANGLES, _CELLS, _CELLS), np.float32)
    half = _ANGLES // 2
    x, y = target[:, 0] * np.float32(1 / _CELL), target[:, 1] * np.float32(1 / _CELL)
    radii = np.sqrt(x * x + y * y)
    ways = np.empty(len(target), np.int64)
    for j in range(len(target)):
        ways[j] = round(np.arctan2(target[j, 3], target[j, 2]) * half / np.pi) + 2 * _ANGLES
    turned = np.empty((_ANGLES, 2), np.float32)
    step = np.exp(1j * np.pi / half)
    for side in range(2):
        for i in range(len(marks)):
            point = complex(marks[i, 0], marks[i, 1] * (1 - 2 * side)) * (1 / _CELL)
            way = round(np.arctan2(marks[i, 3] * (1 - 2 * side), marks[i, 2]) * half / np.pi)
            for angle in range(_ANGLES):
                turned[angle, 0], turned[angle, 1] = (
                    point.real - _CELLS / 2,
                    point.imag - _CELLS / 2,
                )
                point *= step
            radius = abs(point)
            for j in range(len(target)):
                if abs(radii[j] - radius) < _CELLS / 2:
                    for slack in range(-1, 2):
                        angle = (ways[j] - way + slack) % half
                        for a in (angle, angle + half):  # a stroke has no inside
                            column, row = x[j] - turned[a, 0], y[j] - turned[a, 1]
                            if min(column, row) >= 0 and max(column, row) < _CELLS:
                                votes[side, a, int(row), int(column)] += 2 - abs(slack)
    peaks = np.zeros_like(votes)
    for side in range(2):
        for angle in range(_ANGLES):
            plane = votes[side, angle]
            for row in range(1, _CELLS - 1):
                for column in range(1, _CELLS - 1):
                    around = plane[row - 1, column] + plane[row + 1, column]
                    around += plane[row, column - 1] + plane[row, column + 1]
                    peaks[side, angle, row, column] = 2 * plane[row, column] + around
    return peaks
