"""Optical flow from this window back to the last, by coarse-to-fine matching of colour patches."""

from collections.abc import Sequence

import cv2
import numpy as np

from tracker.imaging.pixels import F32, PATCH, colour_gap, packed, patch_gap
from tracker.jit import inline, kernel
from tracker.shapes import Pose

STRIDE = PATCH // 2
_LEVELS = 3
_REACH = 3  # pixels each way at the coarsest level, which is searched in full
_UNSEEN = 64 * 40  # the cost of a patch whose source lies outside the last window


def pyramid(pixels: np.ndarray) -> list[np.ndarray]:
    """Packed pixels at full, half and quarter size."""
    levels = [pixels]
    for _ in range(_LEVELS - 1):
        levels.append(cv2.resize(levels[-1], None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
    return [packed(level) for level in levels]


def match_patches(
    now: list[np.ndarray], before: list[np.ndarray], guesses: Sequence[Pose], drag: float
) -> np.ndarray:
    """(rows, columns, 4): each patch's move back to its source, its cost and its distinctness.

    `guesses` are the expected maps to the last window, the likeliest first.
    `drag` is what a pixel of departure from the coarser level's answer costs.
    """
    moves = np.empty((0, 0, 4), np.float32)
    maps = np.array([(guess.turn - 1, guess.shift) for guess in guesses], complex)
    for level in reversed(range(_LEVELS)):
        moves = _match(now[level], before[level], moves, maps, 0.5**level, round(drag))
    return moves


def densify(
    now: np.ndarray, before: np.ndarray, moves: np.ndarray, softness: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each pixel's move, from those of its four patches that fit it, and the residual."""
    return _densify(now, before, moves, F32(softness))


@inline
def _cost(now: np.ndarray, before: np.ndarray, x: int, y: int, dx: int, dy: int) -> int:
    if 0 <= x + dx <= before.shape[1] - PATCH and 0 <= y + dy <= before.shape[0] - PATCH:
        return patch_gap(now, x, y, before, x + dx, y + dy)
    return _UNSEEN


@inline
def _vertex(low: int, middle: int, high: int) -> float:
    """Where a V through three costs has its point."""
    return min(max((low - high) / (2 * max(max(low, high) - middle, 0) + 16), -0.5), 0.5)


@kernel
def _match(
    now: np.ndarray,
    before: np.ndarray,
    coarse: np.ndarray,
    maps: np.ndarray,
    scale: float,
    drag: int,
) -> np.ndarray:
    rows, columns = (now.shape[0] - PATCH) // STRIDE + 1, (now.shape[1] - PATCH) // STRIDE + 1
    moves = np.empty((rows, columns, 4), np.float32)
    best = np.empty((rows, columns, 5), np.int64)  # dx, dy, cost, and the expected dx, dy
    tries = np.empty(((2 * _REACH + 1) ** 2 + len(maps) + 2, 2), np.int64)
    for sweep in range(2):  # the second runs backwards, so that good moves spread both ways
        ahead = 1 - 2 * sweep
        for r in range(rows):
            row = rows - 1 - r if sweep else r
            for c in range(columns):
                column = columns - 1 - c if sweep else c
                x, y, count = column * STRIDE, row * STRIDE, 0
                if sweep == 0:
                    for k in range(len(maps)):
                        move = maps[k, 0] * complex(x + STRIDE, y + STRIDE) + maps[k, 1] * scale
                        tries[k, 0], tries[k, 1] = np.rint(move.real), np.rint(move.imag)
                    count, dx, dy = len(maps), tries[0, 0], tries[0, 1]
                    if len(coarse):
                        j = min(max((row - 1) // 2, 0), coarse.shape[0] - 1)
                        i = min(max((column - 1) // 2, 0), coarse.shape[1] - 1)
                        dx, dy = (
                            int(np.rint(2 * coarse[j, i, 0])),
                            int(np.rint(2 * coarse[j, i, 1])),
                        )
                    else:
                        for j in range(-_REACH, _REACH + 1):
                            for i in range(-_REACH, _REACH + 1):
                                tries[count, 0], tries[count, 1] = dx + i, dy + j
                                count += 1
                    best[row, column, 3], best[row, column, 4] = dx, dy
                    cost = _cost(now, before, x, y, dx, dy)
                else:
                    dx, dy, cost = best[row, column, 0], best[row, column, 1], best[row, column, 2]
                for j, i, seen in ((row, column - ahead, c), (row - ahead, column, r)):
                    if seen:
                        tries[count, 0], tries[count, 1] = best[j, i, 0], best[j, i, 1]
                        count += 1
                ex, ey = best[row, column, 3], best[row, column, 4]
                least = cost + drag * min(abs(dx - ex) + abs(dy - ey), 3)
                changed = sweep == 0
                for k in range(count):
                    tx, ty = tries[k, 0], tries[k, 1]
                    repeated = k > 0 and tx == tries[k - 1, 0] and ty == tries[k - 1, 1]
                    if (tx != dx or ty != dy) and not repeated:
                        tried = _cost(now, before, x, y, tx, ty)
                        total = tried + drag * min(abs(tx - ex) + abs(ty - ey), 3)
                        if total < least:
                            dx, dy, cost, least, changed = tx, ty, tried, total, True
                if not changed:
                    continue
                for step in range(3):
                    left = _cost(now, before, x, y, dx - 1, dy)
                    right = _cost(now, before, x, y, dx + 1, dy)
                    up = _cost(now, before, x, y, dx, dy - 1)
                    down = _cost(now, before, x, y, dx, dy + 1)
                    lowest = min(min(left, right), min(up, down))
                    if step == 2 or lowest + drag >= cost:
                        break
                    if lowest == min(left, right):
                        dx += 1 if right < left else -1
                    else:
                        dy += 1 if down < up else -1
                    cost = lowest
                best[row, column, 0], best[row, column, 1], best[row, column, 2] = dx, dy, cost
                # An exact match has no sub-pixel part, however lopsided its neighbours are.
                share = min(4 * cost / (min(left + right, up + down) / 2 + 1), 1.0)
                moves[row, column, 0] = dx + share * _vertex(left, cost, right)
                moves[row, column, 1] = dy + share * _vertex(up, cost, down)
                moves[row, column, 2] = cost / PATCH**2
                moves[row, column, 3] = (min(left + right, up + down) / 2 - cost) / PATCH**2
    return moves


@inline
def _copy_row(
    source: np.ndarray, j: np.uint64, i: np.uint64, to: np.ndarray, y: np.uint64, x: np.uint64
) -> None:
    """A patch's row. All of it is read before any is written, so that it moves as one vector."""
    u = np.uint64
    a, b, c, d = source[j, i], source[j, i + u(1)], source[j, i + u(2)], source[j, i + u(3)]
    e, f, g, h = source[j, i + u(4)], source[j, i + u(5)], source[j, i + u(6)], source[j, i + u(7)]
    to[y, x], to[y, x + u(1)], to[y, x + u(2)], to[y, x + u(3)] = a, b, c, d
    to[y, x + u(4)], to[y, x + u(5)], to[y, x + u(6)], to[y, x + u(7)] = e, f, g, h


@kernel
def _densify(
    now: np.ndarray, before: np.ndarray, moves: np.ndarray, softness: np.float32
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Every second patch of a row tiles that row, which lets whole rows be compared at once."""
    height, width = now.shape
    flow_x, flow_y = np.zeros((height, width), F32), np.zeros((height, width), F32)
    total, residual = np.zeros((height, width), F32), np.zeros((height, width), F32)
    source = np.zeros((PATCH, width), np.uint32)
    move_x, move_y, trust = np.zeros(width, F32), np.zeros(width, F32), np.zeros(width, F32)
    gaps = np.zeros((PATCH, width + 2), F32)
    for row in range(moves.shape[0]):
        top = row * STRIDE
        for parity in range(2):
            for x in range(width):
                trust[x] = 0
            for column in range(parity, moves.shape[1], 2):
                left, dx, dy = (
                    np.uint64(column * STRIDE),
                    moves[row, column, 0],
                    moves[row, column, 1],
                )
                i = np.uint64(min(max(int(np.rint(left + dx)), 0), before.shape[1] - PATCH))
                j = np.uint64(min(max(int(np.rint(top + dy)), 0), before.shape[0] - PATCH))
                for k in range(PATCH):
                    at = left + np.uint64(k)
                    move_x[at], move_y[at], trust[at] = dx, dy, 1
                for line in range(PATCH):
                    _copy_row(before, j + np.uint64(line), i, source, np.uint64(line), left)
            for line in range(PATCH):
                here, there, gap = now[top + line], source[line], gaps[line]
                for x in range(width):
                    gap[x + 1] = colour_gap(here[x], there[x])
            for line in range(PATCH):
                y = top + line
                up, gap, down = gaps[max(line - 1, 0)], gaps[line], gaps[min(line + 1, PATCH - 1)]
                for x in range(width):
                    mean = (
                        gap[x] + F32(2) * gap[x + 1] + gap[x + 2] + up[x + 1] + down[x + 1]
                    ) / F32(6)
                    weight = F32(1) / (mean + softness)
                    weight *= weight * weight * trust[x]
                    flow_x[y, x] += weight * move_x[x]
                    flow_y[y, x] += weight * move_y[x]
                    residual[y, x] += weight * mean
                    total[y, x] += weight
    for y in range(height):
        for x in range(width):
            share = F32(1) / (total[y, x] + F32(1e-20))
            flow_x[y, x] *= share
            flow_y[y, x] *= share
            residual[y, x] *= share
    return flow_x, flow_y, residual
