"""Where on a ring its few points sit. Points are `x + iy`.

Dynamic programming finds the polygon that leaves the least area between itself and the ring
(Perez and Vidal 1994), at a price for moving a point from where the object's motion has put it.
"""

import numpy as np

from tracker.jit import kernel
from tracker.results.rings import evenly, nearest_on

_SEATS = 10  # for each point, spread evenly round the ring
_LONGEST_SIDE = 6  # times the mean
_EVENNESS = 0.02  # a side's price for its squared length, so that straight parts keep some points
# Prices of moving all the points, as shares of the ring's area that the fit must gain by it.
_MOVE = 0.025  # at all
_MOVE_BY_SIDE = 0.01  # for each average side's length
_CROWDING = (0.09, 0.06, 0.03)  # and of sides that are only one, two and three seats long
_NEVER = 1e30
_PIVOTS = 3  # points that are tried as the one that stays, where the ring is cut open


def seat(ring: np.ndarray, count: int, carried: np.ndarray | None) -> np.ndarray:
    """The shares of the way round at which `count` points sit, in order from the first point."""
    seats = evenly(ring, count * _SEATS)
    errors = _side_errors(seats - seats.mean(), min(_LONGEST_SIDE * _SEATS, len(seats) - 1))
    price = abs(np.vdot(seats, np.roll(seats, -1)).imag) / 2 / count
    errors[:, 1 : len(_CROWDING) + 1] += price * np.array(_CROWDING, np.float32)
    if carried is None:
        farthest = int(np.abs(seats - seats.mean()).argmax())
        return _cheapest(errors, np.zeros((count, len(seats))), 0, farthest)[0] / len(seats)

    shares, places, _ = nearest_on(ring, carried)
    own = np.rint(shares * len(seats)).astype(int) % len(seats)
    side = _SEATS * np.abs(np.diff(seats)).mean() + 1e-9
    moves = np.abs(seats - places[:, None]) / side
    prices = price * (_MOVE + _MOVE_BY_SIDE * moves)
    prices[np.arange(count), own] = 0
    pivots = range(0, count, -(-count // _PIVOTS))
    chosen, _ = min((_cheapest(errors, prices, k, own[k]) for k in pivots), key=lambda way: way[1])
    return np.where(chosen == own, shares, chosen / len(seats))


@kernel
def _side_errors(seats: np.ndarray, longest: int) -> np.ndarray:
    """About the area between the ring and a side from each seat to each of the next few."""
    errors = np.zeros((len(seats), longest + 1), np.float32)
    spacing = np.abs(seats[1:] - seats[:-1]).mean()
    for i in range(len(seats)):
        xx = xy = yy = 0.0
        for span in range(1, longest + 1):
            arm = seats[(i + span) % len(seats)] - seats[i]
            x, y = arm.real, arm.imag
            xx, xy, yy = xx + x * x, xy + x * y, yy + y * y
            squares = (xx * y * y - 2 * xy * x * y + yy * x * x) / (x * x + y * y + 1e-12)
            area = spacing * np.sqrt(span * max(squares, 0.0))
            errors[i, span] = area + _EVENNESS * (spacing * span) ** 2
    return errors


@kernel
def _cheapest(
    errors: np.ndarray, prices: np.ndarray, pivot: int, start: int
) -> tuple[np.ndarray, float]:
    """Each point's seat, and the cost of all, given that the point `pivot` has the seat `start`."""
    (count, seats), longest = prices.shape, errors.shape[1] - 1
    # By points placed and seats passed. Only the costs are kept, so that the inner loop vectorises.
    costs = np.full((count + 1, seats + longest + 1), _NEVER, np.float32)
    costs[0, 0] = 0
    for k in range(count):
        for at in range(max(k, seats - (count - k) * longest), min(k * longest + 1, seats)):
            place = (start + at) % seats
            costs[k, at] += prices[(pivot + k) % count, place]
            cost, sides, onward = costs[k, at], errors[place], costs[k + 1, at:]
            for span in range(1, longest + 1):
                onward[span] = min(onward[span], cost + sides[span])
    chosen, at = np.empty(count, np.int64), seats
    for k in range(count - 1, -1, -1):
        end, least = at, np.inf
        for before in range(max(end - longest, k), end):
            cost = costs[k, before] + errors[(start + before) % seats, end - before]
            if cost < least:
                at, least = before, cost
        chosen[(pivot + k) % count] = (start + at) % seats
    return chosen, float(costs[count, seats])
