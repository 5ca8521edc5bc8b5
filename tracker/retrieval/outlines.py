"""Elastic matching of closed outlines, whatever their rotation, size, start and handedness.

Each point is described by where its neighbours, near and far, lie across and along its tangent
(after the height functions of Wang, Bai, You, Liu and Latecki, 2012).
"""

import numpy as np

from tracker.imaging.sad import sad
from tracker.jit import inline, kernel
from tracker.retrieval.figures import OUTLINE_POINTS as POINTS

_STEPS = (1, -1, 2, -2, 3, -3, 5, -5, 8, -8, 12, -12, 17, -17, 24, -24)  # to the neighbours
_TERMS = 2 * len(_STEPS)  # bytes to a point: one vector register
_LENGTH = POINTS * _TERMS
_GAIN = 36.0  # from a term to its byte
_BAND = 7  # points by which a match may run ahead or lag
_STARTS = 3
_HOPELESS = 1.25  # times the best start's rigid cost
_ABREAST = 32
_SLIP = 14  # the cost of running one point ahead
_point_cost, _run_cost = sad(_TERMS), sad(8 * _TERMS)


class Outlines:
    """(N, rings, POINTS) complex outlines, ready to be compared ring for ring."""

    def __init__(self, outlines: np.ndarray) -> None:
        self._outlines = np.ascontiguousarray(outlines, np.complex64)
        self._profiles = _profiles(self._outlines)

    def distances(self, one: int, others: np.ndarray) -> np.ndarray:
        """From outline number `one` to `others`: about 0.1 for shapes of one kind."""
        same = self._outlines[one]
        own = _profiles(np.stack([same, same[:, ::-1].conj()]))
        trials = _likely_starts(_rigid_costs(own, self._profiles, others))
        return _elastic_costs(own, self._profiles, others, trials).mean(axis=1) / (_GAIN * _LENGTH)


@kernel
def _profiles(outlines: np.ndarray) -> np.ndarray:
    out = np.empty((len(outlines), outlines.shape[1], POINTS, _TERMS), np.uint8)
    x, y = np.empty(3 * POINTS, np.float32), np.empty(3 * POINTS, np.float32)
    terms, tangents = np.empty((_TERMS, POINTS), np.float32), np.empty((2, POINTS), np.float32)
    levels = np.empty((_TERMS, POINTS), np.uint8)
    for n in range(len(outlines)):
        for ring in range(outlines.shape[1]):
            _standardise(outlines[n, ring], x, y)
            _describe(x, y, tangents, terms)
            for k in range(_TERMS):
                for i in range(POINTS):
                    level = np.int32(terms[k, i] + np.float32(128.5))
                    levels[k, i] = min(max(level, np.int32(0)), np.int32(255))
            for i in range(POINTS):
                for k in range(_TERMS):
                    out[n, ring, i, k] = levels[k, i]
    return out.reshape(len(outlines), outlines.shape[1], _LENGTH)


@inline
def _standardise(ring: np.ndarray, x: np.ndarray, y: np.ndarray) -> None:
    """Three turns of the ring, centred and of radius 1."""
    centre, size = 0j, np.float32(1e-9)
    for i in range(POINTS):  # numba's own `mean` would load SciPy with this kernel
        centre += ring[i] / POINTS
    for i in range(POINTS):
        x[i], y[i] = ring[i].real - centre.real, ring[i].imag - centre.imag
        size += x[i] * x[i] + y[i] * y[i]
    scale = np.sqrt(np.float32(POINTS) / size)
    for i in range(POINTS):
        x[i] = x[i + POINTS] = x[i + 2 * POINTS] = x[i] * scale
        y[i] = y[i + POINTS] = y[i + 2 * POINTS] = y[i] * scale


@inline
def _describe(x: np.ndarray, y: np.ndarray, tangents: np.ndarray, terms: np.ndarray) -> None:
    for i in range(POINTS):
        dx, dy = x[POINTS + i + 1] - x[POINTS + i - 1], y[POINTS + i + 1] - y[POINTS + i - 1]
        length = np.sqrt(dx * dx + dy * dy) + np.float32(1e-9)
        tangents[0, i], tangents[1, i] = dx / length, dy / length
    for k in range(len(_STEPS)):
        far = np.uint64(POINTS + _STEPS[k])
        height, reach = np.float32(0.02 * POINTS), np.float32(1e-9)
        for i in range(POINTS):
            dx, dy = x[far + np.uint64(i)] - x[i], y[far + np.uint64(i)] - y[i]
            terms[2 * k, i] = dy * tangents[0, i] - dx * tangents[1, i]
            terms[2 * k + 1, i] = dx * tangents[0, i] + dy * tangents[1, i]
            height += abs(terms[2 * k, i])
            reach += np.sqrt(dx * dx + dy * dy)
        weight = np.float32(_GAIN * POINTS / np.sqrt(abs(_STEPS[k])))
        for i in range(POINTS):
            terms[2 * k, i] *= weight / height
            terms[2 * k + 1, i] *= weight / reach
    for i in range(POINTS):  # the nearest two say little along the tangent: the radius says more
        terms[1, i] = terms[3, i] = np.float32(_GAIN) * np.sqrt(x[i] * x[i] + y[i] * y[i])


@kernel
def _rigid_costs(own: np.ndarray, profiles: np.ndarray, others: np.ndarray) -> np.ndarray:
    """For each handedness and every second start, the cost of matching the points in step."""
    rings, half = profiles.shape[1], _LENGTH // 2
    costs = np.empty((len(others), rings, POINTS), np.int32)
    mine, theirs = np.empty(2 * half, np.uint8), np.empty(2 * half, np.uint8)
    for ring in range(rings):
        for side in range(2):
            _every_second_point(own[side, ring], mine[side * half :])
        for n in range(len(others)):
            _every_second_point(profiles[others[n], ring], theirs)
            _every_second_point(profiles[others[n], ring], theirs[half:])
            for k in range(POINTS):
                side, start = k // (POINTS // 2), k % (POINTS // 2)
                total = 0
                for at in range(0, half, 8 * _TERMS):
                    total += _run_cost(mine, side * half + at, theirs, start * _TERMS + at)
                costs[n, ring, k] = total
    return costs


@inline
def _every_second_point(profile: np.ndarray, out: np.ndarray) -> None:
    source, copy = profile.view(np.uint64), out.view(np.uint64)
    for i in range(POINTS // 2):
        for k in range(_TERMS // 8):
            copy[i * (_TERMS // 8) + k] = source[2 * i * (_TERMS // 8) + k]


@kernel
def _likely_starts(rigid: np.ndarray) -> np.ndarray:
    """Rows of outline, ring, handedness and start that are worth an elastic match."""
    trials = np.empty((rigid.shape[0] * rigid.shape[1] * _STARTS, 4), np.int64)
    count, half = 0, POINTS // 2
    for n in range(rigid.shape[0]):
        for ring in range(rigid.shape[1]):
            costs, hopeless = rigid[n, ring], np.inf
            for _ in range(_STARTS):
                best = 2**62
                for k in range(POINTS):
                    best = min(best, costs[k] * POINTS + k)
                hopeless = min(hopeless, _HOPELESS * (best // POINTS))
                if best // POINTS > hopeless:
                    break
                side, start = best % POINTS // half, best % half
                for near in range(-2, 3):
                    costs[side * half + (start + near) % half] = 2**30
                trials[count, 0], trials[count, 1] = n, ring
                trials[count, 2], trials[count, 3] = side, 2 * start
                count += 1
    return trials[:count]


@kernel
def _elastic_costs(
    own: np.ndarray, profiles: np.ndarray, others: np.ndarray, trials: np.ndarray
) -> np.ndarray:
    """Dynamic programming over how far a match lags behind its start, many trials abreast."""
    best = np.full((len(others), profiles.shape[1]), np.inf)
    costs = np.zeros((POINTS, 2 * _BAND + 2, _ABREAST), np.int16)
    totals = np.empty((2, 2 * _BAND + 3, _ABREAST), np.int32)
    for first in range(0, len(trials), _ABREAST):
        batch = trials[first : first + _ABREAST]
        for lane in range(len(batch)):
            ring, start = batch[lane, 1], batch[lane, 3]
            mine, theirs = own[batch[lane, 2], ring], profiles[others[batch[lane, 0]], ring]
            for i in range(POINTS):
                for lag in range(2 * _BAND + 1):
                    at = (start + i + lag - _BAND) & (POINTS - 1)
                    costs[i, lag + 1, lane] = _point_cost(mine, i * _TERMS, theirs, at * _TERMS)
        totals[:] = 2**28
        totals[0, 1:-1] = 0
        for i in range(POINTS):
            before, after = i & 1, ~i & 1
            for lag in range(2 * _BAND + 1):
                for lane in range(len(batch)):
                    skipping = np.int32(totals[before, lag, lane] + (costs[i, lag, lane] >> 1))
                    slipped = np.int32(min(totals[before, lag + 2, lane], skipping) + _SLIP)
                    cheapest = min(totals[before, lag + 1, lane], slipped)
                    totals[after, lag + 1, lane] = cheapest + costs[i, lag + 1, lane]
        for lane in range(len(batch)):
            n, ring = batch[lane, 0], batch[lane, 1]
            for lag in range(2 * _BAND + 1):
                best[n, ring] = min(best[n, ring], totals[POINTS & 1, lag + 1, lane])
    return best
