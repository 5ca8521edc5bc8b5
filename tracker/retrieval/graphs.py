"""Matching attributed graphs by voting (Khattak 2002, chapter 6)."""

from dataclasses import dataclass

import numpy as np

from tracker.jit import inline, kernel

_LINKS = 10  # each vertex is joined to this many of its nearest
_WAYS = 32
_LOWEST_BIT = np.array([(n & -n).bit_length() - 1 for n in range(1 << _LINKS)], np.int8)
_SCALES = np.float32(1.26) ** np.arange(-3, 4, dtype=np.float32)


@dataclass(frozen=True, slots=True, eq=False)
class Graph:
    vertices: np.ndarray
    """As `primitives.vertices` gives them."""
    links: np.ndarray
    """(N, links) int64: each vertex's nearest others."""

    @classmethod
    def of(cls, vertices: np.ndarray) -> "Graph":
        return cls(vertices, _nearest(vertices, max(min(_LINKS, len(vertices) - 1), 0)))

    def match(self, other: "Graph") -> tuple[float, np.ndarray]:
        """A score from 0 to 1, and the (M, 3) winners: votes, and the places in either graph."""
        votes = _vote(self.vertices, self.links, other.vertices, other.links)
        winners = _winners(votes, self.vertices, other.vertices)
        most = _LINKS**2 * np.sqrt((len(self.vertices) + 4) * (len(other.vertices) + 4))
        return float((winners[:, 0].real ** 2).sum() / most), winners


@kernel
def _nearest(vertices: np.ndarray, count: int) -> np.ndarray:
    links = np.empty((len(vertices), count), np.int64)
    x, y = vertices[:, 0].real.copy(), vertices[:, 0].imag.copy()
    keys = np.empty(len(x), np.int32)
    for i in range(len(x)):
        for j in range(len(x)):  # distance and index share a word, so that the search vectorises
            square = (x[j] - x[i]) * (x[j] - x[i]) + (y[j] - y[i]) * (y[j] - y[i])
            keys[j] = np.int32(min(square, np.float32(1e6))) << 8 | j
        keys[i] = 2**30
        for k in range(count):
            least = np.int32(2**30)
            for j in range(len(x)):
                least = min(least, keys[j])
            links[i, k] = least & 255
            keys[least & 255] = 2**30
    return links


@kernel
def _vote(
    own: np.ndarray, own_links: np.ndarray, other: np.ndarray, links: np.ndarray
) -> np.ndarray:
    """Alike vertices get a vote for each pair of alike neighbours that lie alike, at one scale."""
    alike = np.empty((len(own), len(other)), np.bool_)
    for i in range(len(own)):
        first, second, size = own[i, 1].conjugate(), own[i, 2].conjugate(), own[i, 3]
        for a in range(len(other)):
            turn = min((other[a, 1] * first).real, (other[a, 2] * second).real)
            sized = max(size.real, other[a, 3].real) < 2.5 * min(size.real, other[a, 3].real)
            alike[i, a] = (turn > 0.92) & sized & (size.imag * other[a, 3].imag >= 0)
    votes = np.zeros((len(own), len(other)), np.int32)
    own_ways, ways = _ways(own, own_links), _ways(other, links)
    for a in range(len(other)):
        # Bit k of `facing[way]` says that link k runs about that way.
        facing = np.zeros(_WAYS, np.int64)
        for k in range(links.shape[1]):
            for near in range(-1, 2):
                facing[(ways[a, k] + near) % _WAYS] |= 1 << k
        for i in range(len(own)):
            if not alike[i, a]:
                continue
            tally = np.int64(0)  # a byte for each scale
            for n in range(own_links.shape[1]):
                j, left, seen = own_links[i, n], facing[own_ways[i, n]], np.int64(0)
                while left:
                    b = links[a, _LOWEST_BIT[left]]
                    left &= left - 1
                    if alike[j, b]:
                        seen |= _scales(own[j, 0] - own[i, 0], other[b, 0] - other[a, 0])
                tally += seen
            for s in range(len(_SCALES)):
                votes[i, a] = max(votes[i, a], tally >> 8 * s & 255)
    return votes


@kernel
def _ways(vertices: np.ndarray, links: np.ndarray) -> np.ndarray:
    ways = np.empty(links.shape, np.int64)
    for i in range(len(links)):
        for k in range(links.shape[1]):
            step = vertices[links[i, k], 0] - vertices[i, 0]
            lean = step.real / (abs(step.real) + abs(step.imag) + 1e-6)  # rises as the angle does
            ways[i, k] = int((lean + 1 if step.imag < 0 else 3 - lean) * (_WAYS / 4)) % _WAYS
    return ways


@inline
def _scales(link: complex, other: complex) -> np.int64:
    """A 1 in the byte of each scale at which two links are about the same."""
    slack, seen = np.float32(12) + np.float32(0.04) * (link.real**2 + link.imag**2), np.int64(0)
    for s in range(len(_SCALES)):
        dx, dy = other.real * _SCALES[s] - link.real, other.imag * _SCALES[s] - link.imag
        seen |= np.int64(dx * dx + dy * dy < slack) << 8 * s
    return seen


@kernel
def _winners(votes: np.ndarray, own: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The pairs with two votes or more, most first, with each vertex in one pair only."""
    winners, count = np.empty((len(own), 3), np.complex128), 0
    taken = np.zeros(len(other), np.bool_)
    best = np.zeros(len(own), np.int32)
    for i in range(len(own)):
        for a in range(len(other)):
            best[i] = max(best[i], votes[i, a])
    for level in range(_LINKS, 1, -1):
        for i in range(len(own)):
            for a in range(len(other) if best[i] >= level else 0):
                if votes[i, a] == level and not taken[a]:
                    winners[count, 0], winners[count, 1] = level, own[i, 0]
                    winners[count, 2], taken[a], best[i] = other[a, 0], True, 0
                    count += 1
                    break
    return winners[:count]
