"""Search by colour and texture, for a whole picture or a region (after Zhong 1997, 7.2)."""

from dataclasses import dataclass

import numpy as np

from tracker.jit import kernel
from tracker.retrieval import blocks, neighbours
from tracker.retrieval.blocks import BLOCK, TERMS, TEXTURE_TERMS, UNIT, Clusters
from tracker.retrieval.ranking import (
    Found,
    best_first,
    frame_scale,
    score_of,
    shrunk_to_frame,
    smallest,
    summary_distances,
)
from tracker.retrieval.store import Row, Store
from tracker.shapes import Box

_CENTRES, _REGION_CENTRES = 32, 8
_SHORTLIST = 400
_RELEVANCE = 0.2  # its power in the distance
_HALF_SCORE = 3.0  # the distance that scores 0.5
_WINDOWS = (0.5, 0.7, 1.0, 1.4, 2.0)  # sizes tried, as multiples of the region's own
_SMALLER = 0.3  # small windows match by chance: distances are divided by their size to this power
_AS_GOOD = 1.3  # a window this many times as distant as a picture's best still matches


@dataclass(frozen=True, slots=True)
class Region:
    """Where a picture looks like the sample. Boxes are in the picture's frame."""

    image: int
    score: float
    best: Box
    extent: Box
    """Round all the places that match nearly as well."""


def describe_colour(image: np.ndarray) -> dict[str, Row]:
    image = shrunk_to_frame(image)
    terms = blocks.block_terms(image)
    clusters = blocks.cluster(terms, _CENTRES)
    summary = np.concatenate([blocks.summary(image, terms), clusters.centres.ravel()])
    size = np.array(image.shape[1::-1])
    return {"colour_summaries": (summary,), "colours": (clusters.labels, size)}


def search_colours(
    store: Store, image: np.ndarray, colour: bool, top: int, rerank: bool
) -> list[Found]:
    """The pictures most like the whole of an RGB picture; without `colour`, in texture alone."""
    image = shrunk_to_frame(image)
    terms = blocks.block_terms(image)
    query = blocks.cluster(terms[..., : TERMS if colour else TEXTURE_TERMS], _CENTRES)
    own = blocks.summary(image, terms)[: blocks.SUMMARY if colour else blocks.TEXTURE_SUMMARY]
    ids, summaries, centres = _summaries(store)
    rough = summary_distances(summaries, own)
    rows = store.rows("colours", ids[smallest(rough, max(_SHORTLIST, top))])
    kept = np.searchsorted(ids, list(rows))
    summaries, shares, distances = summaries[kept], query.shares, np.sqrt(rough[kept])
    gaps = _gaps(query.centres, centres[kept])
    for n, (labels, _) in enumerate(rows.values()):
        distances[n] *= _set_distance(gaps[n], shares, np.bincount(labels, minlength=_CENTRES))

    def nearest(one: int, leaders: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return leaders, summary_distances(summaries, summaries[one, : len(own)])[leaders]

    if rerank and len(distances) >= neighbours.FEWEST:
        distances /= neighbours.relevance(distances, nearest) ** _RELEVANCE
    scores = map(score_of, distances / _HALF_SCORE)
    return best_first(list(map(Found, rows, scores)), top)


def search_regions(
    store: Store, image: np.ndarray, box: Box, colour: bool, top: int
) -> list[Region]:
    """The pictures that hold a region like `box` of an RGB picture, best first."""
    query = _sample(image, box, colour)
    size = np.array(box[2:]) * frame_scale(image.shape)
    ids, _, centres = _summaries(store)
    parts = np.array_split(centres, len(centres) // 4096 + 1)
    rough = np.concatenate(
        [_gaps(query.centres, part).min(axis=2) @ query.shares for part in parts]
    )
    rows = store.rows("colours", ids[smallest(rough, max(_SHORTLIST, top))])
    regions = [
        _best_region(number, row, centres[np.searchsorted(ids, number)], query, size)
        for number, row in rows.items()
    ]
    return sorted(regions, key=lambda region: -region.score)[:top]


def _best_region(
    number: int, row: Row, centres: np.ndarray, query: Clusters, size: np.ndarray
) -> Region:
    width, height = row[1].tolist()
    labels, cell = row[0].reshape(max(height // BLOCK, 1), -1), BLOCK * frame_scale((width, height))
    sizes = np.maximum(np.outer(_WINDOWS, size) / cell + 0.5, 2).astype(np.int64)
    gaps, shares = _gaps(query.centres, centres[None])[0], query.shares
    boxes, counts, distances = _windows(labels, gaps, shares, sizes)
    # Nearest neighbours ignore how much there is of each colour; the mean does not.
    areas = counts.sum(axis=1)
    means = counts @ centres[:, : query.centres.shape[1]].astype(np.float32) / areas[:, None]
    distances += np.linalg.norm(means - shares @ query.centres, axis=1) / UNIT
    distances /= np.minimum(areas * cell**2 / size.prod(), 1) ** (_SMALLER / 2)
    x, y, right, bottom = (boxes[distances.argmin()] * cell).tolist()
    good = boxes[distances <= _AS_GOOD * distances.min()] * cell
    start, end = good[:, :2].min(axis=0), good[:, 2:].max(axis=0)
    extent = (*start.tolist(), *(end - start).tolist())
    score = score_of(distances.min() / _HALF_SCORE)
    return Region(number, score, (x, y, right - x, bottom - y), extent)


def _summaries(store: Store) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    ids, summaries = store.summaries("colour_summaries", blocks.SUMMARY + _CENTRES * TERMS)
    return ids, summaries, summaries[:, blocks.SUMMARY :].reshape(len(ids), _CENTRES, TERMS)


def _sample(image: np.ndarray, box: Box, colour: bool) -> Clusters:
    """The overlapping blocks of a region, clustered."""
    small = shrunk_to_frame(image)
    x, y, w, h = (value * len(small) / len(image) for value in box)
    left, top = min(int(x), small.shape[1] - 1), min(int(y), len(small) - 1)
    part = small[top : top + max(round(h), 1), left : left + max(round(w), 1)]
    shifts = (0, BLOCK // 2) if min(part.shape[:2]) >= 1.5 * BLOCK else (0,)
    terms = [blocks.block_terms(part[i:, j:]).reshape(-1, TERMS) for i in shifts for j in shifts]
    used = np.concatenate(terms)[:, : TERMS if colour else TEXTURE_TERMS]
    return blocks.cluster(used, _REGION_CENTRES)


def _gaps(own: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """(N, Q, C) distances from Q centres to each of N pictures' C, over the terms of the former."""
    a, b = own.astype(np.float32), centres[..., : own.shape[1]].astype(np.float32)
    squares = (a * a).sum(axis=1)[:, None] + np.vecdot(b, b)[:, None] - 2 * a @ b.mT
    return np.sqrt(np.maximum(squares, 0)) / np.float32(UNIT)


@kernel
def _set_distance(gaps: np.ndarray, shares: np.ndarray, counts: np.ndarray) -> float:
    """The mean distance of each set's blocks to the nearest in the other (eq. 7.9 and 7.10)."""
    there = back = total = 0.0
    for q in range(len(gaps)):
        least = np.float32(np.inf)
        for c in range(len(counts)):
            least = min(least, gaps[q, c] if counts[c] else np.float32(np.inf))
        there += shares[q] * least
    for c in range(len(counts)):
        if counts[c]:
            least = np.float32(np.inf)
            for q in range(len(gaps)):
                least = min(least, gaps[q, c])
            back += counts[c] * least
            total += counts[c]
    return (there + back / total) / 2


@kernel
def _windows(
    labels: np.ndarray, gaps: np.ndarray, shares: np.ndarray, sizes: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each window: its left, top, right and bottom; its count of each label; its distance."""
    rows, columns = labels.shape
    most, n = len(sizes) * (rows // 2 + 1) * (columns // 2 + 1), 0
    boxes, distances = np.empty((most, 4)), np.empty(most)
    counts, tally = np.empty((most, gaps.shape[1]), np.float32), np.empty(gaps.shape[1], np.int64)
    for s in range(len(sizes)):
        width, height = min(sizes[s, 0], columns), min(sizes[s, 1], rows)
        across, down = max(width // 4, 2), max(height // 4, 2)
        for y in range(0, rows - height + down, down):
            for x in range(0, columns - width + across, across):
                left, top = min(x, columns - width), min(y, rows - height)
                tally.fill(0)
                for row in range(top, top + height):
                    for column in range(left, left + width):
                        tally[min(labels[row, column], len(tally) - 1)] += 1
                for c in range(len(tally)):
                    counts[n, c] = tally[c]
                boxes[n, 0], boxes[n, 1], boxes[n, 2], boxes[n, 3] = (
                    left,
                    top,
                    left + width,
                    top + height,
                )
                distances[n] = _set_distance(gaps, shares, tally)
                n += 1
    return boxes[:n], counts[:n], distances[:n]
