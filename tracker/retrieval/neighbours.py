"""Re-ranking among neighbours: a shape that is like the query's likes is like the query.

The graph of nearest neighbours is explored outwards from the query, so the index need not hold
it. Relevance then diffuses over it (Zhou, Weston, Gretton, Bousquet and Schölkopf, 2003).
"""

from collections.abc import Callable

import numpy as np

from tracker.retrieval.ranking import smallest

_ROUNDS, _BATCH = 3, 16  # each round, the neighbours of this many more shapes are looked up
_LINKS = np.exp(-np.arange(12) / 6)  # the weights of a shape's links, nearest first
_ONE_SIDED = 0.3  # the weight of a link that is not returned
_SPREAD = 0.85  # the share of its relevance that a shape passes on
_CROWDING = 0.6  # a shape's distances are divided by this power of its usual distance to others
_CROWD = slice(2, 25)  # the neighbours that say what is usual
FEWEST = 2 * _CROWD.stop
"""Among fewer shapes than this, neighbourhoods mean nothing."""

Neighbours = Callable[[int, np.ndarray], tuple[np.ndarray, np.ndarray]]
"""From a shape and the shapes now in the lead, to some likely neighbours and their distances."""


def relevance(distances: np.ndarray, neighbours: Neighbours) -> np.ndarray:
    """From 0 to 1 for each of at least FEWEST shapes, given their distances from the query."""
    count = len(distances)
    known = np.full((_ROUNDS * _BATCH, count), np.inf, np.float32)
    explored: list[int] = []
    order = smallest(distances, count)
    for _ in range(_ROUNDS):
        for shape in order[~np.isin(order, explored)][:_BATCH].tolist():
            others, lengths = neighbours(shape, order)
            known[len(explored), others] = lengths
            known[len(explored), shape] = np.inf
            explored.append(shape)
        rows = known[: len(explored)]
        rows[:, explored] = np.minimum(rows[:, explored], rows[:, explored].T)
        usual = np.partition(rows, _CROWD.stop, axis=1)[:, : _CROWD.stop]
        usual = np.sort(usual)[:, _CROWD].mean(axis=1) + 1e-6
        scales = np.full(count, np.median(usual))
        scales[explored] = usual
        scales **= _CROWDING
        spread = _diffuse(np.vstack([rows, distances]) / scales, np.array(explored))
        own = distances / scales
        spread = spread / spread.max() + 0.02 / (1 + own / (np.sort(own)[20] + 1e-9))
        order = smallest(-spread, count)
    # The query's very nearest stay in front, even where nothing else is like them.
    ranks = np.searchsorted(np.sort(distances)[:50], distances)
    return np.maximum(spread / spread.max(), 0.5**ranks)


def _diffuse(lengths: np.ndarray, explored: np.ndarray) -> np.ndarray:
    """`lengths` has a row for each explored shape, and a last one for the query."""
    nearest = np.argpartition(lengths, len(_LINKS), axis=1)[:, : len(_LINKS)]
    order = np.take_along_axis(lengths, nearest, axis=1).argsort(axis=1)
    nearest = np.take_along_axis(nearest, order, axis=1)
    nodes = np.union1d(nearest, explored)
    sources, targets = np.searchsorted(nodes, explored), np.searchsorted(nodes, nearest)
    links, seed = np.zeros((len(nodes), len(nodes))), np.zeros(len(nodes))
    links[sources[:, None], targets[:-1]] = seed[targets[-1]] = _LINKS
    links = np.minimum(links, links.T) + _ONE_SIDED * np.maximum(links, links.T)
    degrees = np.sqrt(links.sum(axis=1) + ~np.isin(nodes, explored))  # the others have unseen links
    passing = _SPREAD * links / np.outer(degrees, degrees)
    spread = np.zeros(lengths.shape[1])
    spread[nodes] = np.linalg.solve(np.eye(len(nodes)) - passing, seed)
    return spread
