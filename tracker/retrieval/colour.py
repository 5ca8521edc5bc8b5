"""Search by colour and texture, for a whole picture or a region (after Zhong 1997, 7.2)."""

from dataclasses import dataclass

import numpy as np

from tracker.jit import kernel
from tracker.retrieval import blocks, neighbours
from tracker.retrieval.blocks import BLOCK, TERMS, TEXTURE_TERMS, Clusters
from tracker.retrieval.ranking import (
    Found,
    best_first,
    frame_scale,
    shrunk_to_frame,
    smallest,
    summary_distances,
)
from tracker.retrieval.store import Row, Store
from tracker.shapes import Box

_CENTRES, _REGION_CENTRES = 32, 8
_SHORTLIST = 400
_WINDOWS = (0.5, 0.7, 1.0, 1.4, 2.0)  # sizes tried, as multiples of the region's own
_HALF_SCORE = 3.0  # the distance, in blocks.UNIT, that scores 0.5
_AS_GOOD = 1.3  # a window this many times as distant as a picture's best still matches
_RELEVANCE = 0.2  # its power in the distance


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
    return {
        "colour_summaries": (
            np.concatenate([blocks.summary(image, terms), clusters.centres.flat]),
        ),
        "colours": (clusters.labels, np.array(image.shape[1::-1])),
    }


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
    summaries, shares = summaries[kept], query.shares
    distances = np.empty(len(rows))
    for n, (gaps, (labels, _)) in enumerate(
        zip(_gaps(query.centres, centres[kept]), rows.values(), strict=True)
    ):
        distances[n] = _set_distance(gaps, shares, np.bincount(labels, minlength=_CENTRES))
    distances *= np.sqrt(rough[kept])

    def nearest(one: int, leaders: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return leaders, summary_distances(summaries, summaries[one, : len(own)])[leaders]

    if rerank and len(distances) >= neighbours.FEWEST:
        distances /= neighbours.relevance(distances, nearest) ** _RELEVANCE
    return best_first([Found(i, _score(d)) for i, d in zip(rows, distances, strict=True)], top)


def search_regions(
    store: Store, image: np.ndarray, box: Box, colour: bool, top: int
) -> list[Region]:
    """The pictures that hold a region like `box` of an RGB picture, best first."""
    query, size = _sample(image, box, colour)
    ids, _, centres = _summaries(store)
    shares = query.shares
    rough = np.concatenate([
        _gaps(query.centres, part).min(axis=2) @ shares
        for part in np.array_split(centres, len(centres) // 4096 + 1)
    ])  # fmt: skip
    rows = store.rows("colours", ids[smallest(rough, max(_SHORTLIST, top))])
    regions = []
    for gaps, (number, (labels, (width, height))) in zip(
        _gaps(query.centres, centres[np.searchsorted(ids, list(rows))]), rows.items(), strict=True
    ):
        cell = BLOCK * frame_scale((int(width), int(height)))
        sizes = np.maximum(np.outer(_WINDOWS, size) / cell + 0.5, 2).astype(np.int64)
        windows = _windows(labels.reshape(max(height // BLOCK, 1), -1), gaps, shares, sizes)
        distance, x, y, right, bottom = windows[windows[:, 0].argmin()] * (1, *[cell] * 4)
        good = windows[windows[:, 0] <= _AS_GOOD * distance, 1:] * cell
        start, end = good[:, :2].min(axis=0), good[:, 2:].max(axis=0)
        extent = (*start.tolist(), *(end - start).tolist())
        regions.append(Region(number, _score(distance), (x, y, right - x, bottom - y), extent))
    return sorted(regions, key=lambda region: -region.score)[:top]


def _score(distance: float) -> float:
    return float(1 / (1 + (distance / _HALF_SCORE) ** 2))


def _summaries(store: Store) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    ids, summaries = store.summaries("colour_summaries", blocks.SUMMARY + _CENTRES * TERMS)
    return ids, summaries, summaries[:, blocks.SUMMARY :].reshape(len(ids), _CENTRES, TERMS)


def _sample(image: np.ndarray, box: Box, colour: bool) -> tuple[Clusters, np.ndarray]:
    """The clustered, overlapping blocks of a region, and its size in the picture's frame."""
    small = shrunk_to_frame(image)
    x, y, w, h = (value * len(small) / len(image) for value in box)
    left, top = min(int(x), small.shape[1] - 1), min(int(y), len(small) - 1)
    part = small[top : top + max(round(h), 1), left : left + max(round(w), 1)]
    shifts = (0, BLOCK // 2) if min(part.shape[:2]) >= 1.5 * BLOCK else (0,)
    terms = [blocks.block_terms(part[i:, j:]).reshape(-1, TERMS) for i in shifts for j in shifts]
    used = np.concatenate(terms)[:, : TERMS if colour else TEXTURE_TERMS]
    return blocks.cluster(used, _REGION_CENTRES), np.array(box[2:]) * frame_scale(image.shape)


def _gaps(own: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """(N, Q, C) distances from Q centres to each of N pictures' C, over the terms of the former."""
    a, b = own.astype(np.float32), centres[..., : own.shape[1]].astype(np.float32)
    squares = (a * a).sum(axis=1)[:, None] + (b * b).sum(axis=2)[:, None] - 2 * a @ b.mT
    return np.sqrt(np.maximum(squares, 0)) / np.float32(blocks.UNIT)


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
) -> np.ndarray:
    """A row for each window tried: its distance, and its left, top, right and bottom in blocks."""
    rows, columns = labels.shape
    windows, count = np.empty((len(sizes) * labels.size, 5)), 0
    counts = np.empty(gaps.shape[1], np.int64)
    for s in range(len(sizes)):
        width, height = min(sizes[s, 0], columns), min(sizes[s, 1], rows)
        across, down = max(width // 3, 2), max(height // 3, 2)
        for y in range(0, rows - height + down, down):
            for x in range(0, columns - width + across, across):
                left, top = min(x, columns - width), min(y, rows - height)
                counts[:] = 0
                for row in range(top, top + height):
                    for column in range(left, left + width):
                        counts[min(labels[row, column], len(counts) - 1)] += 1
                windows[count, 0] = _set_distance(gaps, shares, counts)
                windows[count, 1], windows[count, 2] = left, top
                windows[count, 3], windows[count, 4] = left + width, top + height
                count += 1
    return windows[:count]
