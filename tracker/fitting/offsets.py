"""The cheapest smooth set of moves along the normals, by dynamic programming."""

from functools import lru_cache

import numpy as np

from tracker.jit import kernel
from tracker.shapes import Curves

_RUN_UP = 8  # a ring is unrolled this many points past each end, so that its seam does not show
_JUMP = 3  # neighbours differ by at most this many steps


def choose_offsets(
    curves: Curves,
    normals: np.ndarray,
    table: np.ndarray,
    offsets: np.ndarray,
    smoothness: float,
    inertia: float,
    contrast: float,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each point's target, its cost there and its weight. With no smoothness, each picks alone."""
    if table.shape != (len(normals), len(offsets)):
        raise ValueError(f"a potential gave {table.shape} costs for {len(normals)} points")
    table = np.ascontiguousarray(table, np.float32)
    step, drag = _steps(len(offsets), float(offsets[-1]), inertia)
    if smoothness > 0:
        path = _cheapest_path(table, drag, curves.starts, curves.closed, smoothness * step * step)
    else:
        path = (table + drag).argmin(axis=1)
    return _refine(curves.points, normals, table, drag, path, step, float(contrast))


@lru_cache(maxsize=256)
def _steps(count: int, reach: float, inertia: float) -> tuple[float, np.ndarray]:
    """The offsets' spacing and their inertia; a trace of it keeps a point still on flat ground."""
    drag = (inertia + 1e-6) * np.linspace(-reach, reach, count) ** 2
    return 2 * reach / (count - 1) if count > 1 else 1.0, drag.astype(np.float32)


@kernel
def _cheapest_path(
    table: np.ndarray, drag: np.ndarray, starts: np.ndarray, closed: np.ndarray, bend: float
) -> np.ndarray:
    choices = table.shape[1]
    path = np.empty(len(table), np.int64)
    totals = np.empty((len(table) + 2 * _RUN_UP + 1, choices + 2 * _JUMP), np.float32)
    one, two, three = np.float32(bend), np.float32(4 * bend), np.float32(9 * bend)
    for piece in range(len(closed)):
        first, count = starts[piece], starts[piece + 1] - starts[piece]
        run_up = min(_RUN_UP, count) if closed[piece] else 0
        for k in range(totals.shape[1]):
            totals[0, k] = 0
        for row in range(count + 2 * run_up):
            i = first + (row - run_up) % count
            for k in range(_JUMP):
                totals[row + 1, k] = totals[row + 1, choices + _JUMP + k] = 1e30
            for k in range(choices):
                best = min(totals[row, k + 3], min(totals[row, k + 2], totals[row, k + 4]) + one)
                best = min(best, min(totals[row, k + 1], totals[row, k + 5]) + two)
                best = min(best, min(totals[row, k], totals[row, k + 6]) + three)
                totals[row + 1, k + _JUMP] = best + table[i, k] + drag[k]
        chosen = -1
        for row in range(count + 2 * run_up, 0, -1):
            after, least = chosen, np.inf
            low = 0 if after < 0 else max(after - _JUMP, 0)
            chosen = low
            for k in range(low, choices if after < 0 else min(after + _JUMP + 1, choices)):
                total = totals[row, k + _JUMP] + (0 if after < 0 else bend * (k - after) ** 2)
                if total < least:
                    chosen, least = k, total
            if run_up < row <= run_up + count:
                path[first + row - 1 - run_up] = chosen
    return path


@kernel
def _refine(
    points: np.ndarray,
    normals: np.ndarray,
    table: np.ndarray,
    drag: np.ndarray,
    path: np.ndarray,
    step: float,
    contrast: float,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    count, choices = table.shape
    targets, costs, weights = np.empty((count, 2)), np.empty(count), np.empty(count)
    for i in range(count):
        k = path[i]
        move = float(k - choices // 2)
        if 0 < k < choices - 1:
            before, after = table[i, k - 1] + drag[k - 1], table[i, k + 1] + drag[k + 1]
            curvature = before + after - 2 * (table[i, k] + drag[k])
            if curvature > 1e-9:
                move += min(max((before - after) / (2 * curvature), -0.5), 0.5)
        targets[i, 0] = points[i, 0] + move * step * normals[i, 0]
        targets[i, 1] = points[i, 1] + move * step * normals[i, 1]
        costs[i], weights[i] = table[i, k], 1.0
        if contrast > 0:
            mean = 0.0
            for j in range(choices):
                mean += table[i, j] / choices
            depth = max(mean - costs[i], 0.0)
            weights[i] = depth / (depth + contrast)
    return targets, costs, weights
