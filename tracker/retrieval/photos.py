"""Search for a sketch inside photos: screen all by stored edges, then fit in the likeliest."""

import math
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import islice

import cv2
import numpy as np

from tracker.localisation import Candidate, EdgePyramid, Pattern, Search, refine
from tracker.localisation.coarse import ranked, size_bonus
from tracker.localisation.deformation import placed
from tracker.retrieval.atlas import describe_edges, likely_places
from tracker.retrieval.ranking import Found, frame_scale, shrunk_to_frame
from tracker.retrieval.store import Row, Store
from tracker.shapes import Box, Curves, Pose, Size

_PREVIEW = 1.3  # times the size of the frame
_NARROWEST = 12  # px: a spacer or a rule holds no object
_FITTED, _FITTED_SHARE = 40, 0.04  # so many photos are fitted, and this share of all besides
_FITS = 2  # to a photo
_MOST_THREADS = 2  # more would only queue for the interpreter
_BATCH = 128  # photos in memory at a time


@dataclass(frozen=True, slots=True, eq=False)
class _Screened:
    """A photo's likeliest places, as it is or else mirrored."""

    number: int
    score: float
    places: np.ndarray
    size: Size
    flip: bool
    search: Search

    def candidates(self, pattern: Pattern) -> Iterator[Candidate]:
        return ranked(pattern, [self.places], math.sqrt(math.prod(self.size)))

    def found(self, score: float, curves: Curves) -> Found:
        if self.flip:
            curves = curves.at(curves.points * (-1, 1) + (self.size[0], 0))
        return Found(self.number, score, curves.moved(Pose(complex(frame_scale(self.size)))))


def describe_photo(image: np.ndarray) -> dict[str, Row]:
    """Edges by which all photos are screened, and pixels in which the likeliest are fitted."""
    preview = shrunk_to_frame(image, _PREVIEW)
    bgr = cv2.cvtColor(preview, cv2.COLOR_RGB2BGR)
    jpeg = cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, 88])[1]
    return {"previews": (jpeg,), "edges": describe_edges(EdgePyramid(preview))}


def search_photos(
    store: Store,
    pattern: Pattern,
    search: Search,
    places: Mapping[int, Box | None],
    top: int,
    progress: Callable[[int, int], None],
) -> list[Found]:
    """The best match in each of the likeliest photos, and at least `top` where there are so many.

    `places` gives the photos' numbers, and where in its frame to look in each.
    """
    search = replace(search, min_score=0, max_matches=1, polish=False)

    def screen(number: int, row: Row) -> _Screened | None:
        edges = row if len(row) > 1 else describe_edges(_opened(row))  # an index of version 1
        return _screen(pattern, number, edges, places[number], search)

    def fit(photo: _Screened, row: Row) -> Found | None:
        pyramid = _opened(row).mirrored if photo.flip else _opened(row)
        matches = refine(pattern, pyramid, islice(photo.candidates(pattern), _FITS), photo.search)
        return photo.found(matches[0].score, matches[0].curves) if matches else None

    numbers, screened, found = list(places), [], []
    with ThreadPoolExecutor(min(cv2.getNumThreads(), _MOST_THREADS)) as threads:
        for done in range(0, len(numbers), _BATCH):
            progress(done, len(numbers))
            batch = numbers[done : done + _BATCH]
            rows = store.rows("edges", batch)
            rows |= store.rows("previews", (number for number in batch if number not in rows))
            screened += filter(None, threads.map(screen, rows, rows.values()))
        screened.sort(key=lambda photo: -photo.score)
        count = min(_FITTED + int(_FITTED_SHARE * len(screened)), len(screened))
        for done in range(0, count, _BATCH):
            photos = {photo.number: photo for photo in screened[done : min(done + _BATCH, count)]}
            rows = store.rows("previews", photos)
            found += filter(None, threads.map(fit, [photos[n] for n in rows], rows.values()))
    # The rest follow in the order of their screening, with the sketch as that placed it.
    least = min((each.score for each in found), default=1)
    for photo in screened[count : count + max(top - len(found), 0)]:
        place = next(photo.candidates(pattern))
        rough = placed(pattern, search, place.pose, place.coefficients)
        score = least * min(max(photo.score, 0), 1)
        found.append(photo.found(score, rough.curves))
    return found


def _screen(
    pattern: Pattern, number: int, edges: Row, box: Box | None, search: Search
) -> _Screened | None:
    width, height = size = tuple(edges[1].tolist())
    if min(size) < _NARROWEST:
        return None
    if box is not None:
        search = replace(search, region=tuple(np.divide(box, frame_scale(size)).tolist()))
    found = []
    for flip in (False, True)[: 1 + search.mirror]:
        own = search.flipped(size) if flip else search
        if len(table := likely_places(pattern, edges, own, flip)):
            shares = np.abs(table[:, 1]) * (pattern.size / math.sqrt(width * height))
            score = float((table[:, 0].real + size_bonus(shares)).max())
            found.append(_Screened(number, score, table, size, flip, own))
    return max(found, key=lambda photo: photo.score, default=None)


def _opened(preview: Row) -> EdgePyramid:
    return EdgePyramid(cv2.imdecode(preview[0], cv2.IMREAD_COLOR_RGB))
