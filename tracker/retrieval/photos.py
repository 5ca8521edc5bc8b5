"""Search for a sketch inside photos: screen all by stored edges, then fit in the likeliest."""

import math
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import cv2
import numpy as np

from tracker.localisation import Candidate, EdgePyramid, Pattern, Search, propose, refine
from tracker.localisation.deformation import placed
from tracker.retrieval.atlas import describe_edges, likeliest_place
from tracker.retrieval.ranking import Found, frame_scale, shrunk_to_frame
from tracker.retrieval.store import Row, Store
from tracker.shapes import Box, Curves, Pose, Size

_PREVIEW = 1.3  # times the size of the frame
_NARROWEST = 12  # px: a spacer or a rule holds no object
_FITTED, _FITTED_SHARE = 40, 0.04  # so many photos are fitted, and this share of all besides
_SMALLEST = 0.22  # of a photo's size: the atlas holds nothing smaller either
_SCREENING = 0.6  # its share in a score: it ranks clean shapes better than one fit does
_MOST_THREADS = 2  # more would only queue for the interpreter
_BATCH = 128  # photos in memory at a time


@dataclass(frozen=True, slots=True, eq=False)
class _Screened:
    """A photo's likeliest place, as it is or else mirrored."""

    number: int
    place: Candidate
    size: Size
    flip: bool
    search: Search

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

    model = pattern.model_for(search)
    by_edges = model is None or model.needs_edges

    def screen(number: int, row: Row) -> _Screened | None:
        return _screen(pattern, number, row, places[number], search, by_edges)

    def fit(photo: _Screened, row: Row) -> Found | None:
        pyramid = _opened(row).mirrored if photo.flip else _opened(row)
        matches = refine(pattern, pyramid, [photo.place], photo.search)
        if not matches:
            return None
        score = (1 - _SCREENING) * matches[0].score + _SCREENING * max(min(photo.place.score, 1), 0)
        return photo.found(score, matches[0].curves)

    numbers = list(places)
    screened: list[_Screened] = []
    found: list[Found] = []
    with ThreadPoolExecutor(min(cv2.getNumThreads(), _MOST_THREADS)) as threads:
        for done in range(0, len(numbers), _BATCH):
            progress(done, len(numbers))
            batch = numbers[done : done + _BATCH]
            rows = store.rows("edges", batch if by_edges else ())
            rows |= store.rows("previews", (number for number in batch if number not in rows))
            screened += filter(None, threads.map(screen, rows, rows.values()))
        screened.sort(key=lambda photo: -photo.place.score)
        count = min(_FITTED + int(_FITTED_SHARE * len(screened)), len(screened))
        for done in range(0, count, _BATCH):
            photos = {photo.number: photo for photo in screened[done : min(done + _BATCH, count)]}
            rows = store.rows("previews", photos)
            found += filter(None, threads.map(fit, [photos[n] for n in rows], rows.values()))
    # The rest follow in the order of their screening, with the sketch as that placed it.
    least = min((each.score for each in found), default=1)
    for photo in screened[count : count + max(top - len(found), 0)]:
        place = photo.place
        rough = placed(pattern, search, place.pose, place.coefficients)
        score = least * min(max(place.score, 0), 1)
        found.append(photo.found(score, rough.curves))
    return found


def _screen(
    pattern: Pattern, number: int, row: Row, box: Box | None, search: Search, by_edges: bool
) -> _Screened | None:
    """`row` holds the photo's edges. It holds its preview in an index of version 1, and for a model
    whose landmarks do not lie on edges."""
    pyramid = _opened(row) if len(row) == 1 else None
    size = pyramid.size if pyramid else tuple(row[1].tolist())
    if min(size) < _NARROWEST:
        return None
    if pyramid and by_edges:
        row, pyramid = describe_edges(pyramid), None
    if box is not None:
        search = replace(search, region=tuple(np.divide(box, frame_scale(size)).tolist()))
    found = []
    for flip in (False, True)[: 1 + search.mirror]:
        own = search.flipped(size) if flip else search
        if pyramid:
            filling = math.sqrt(math.prod(size)) / pattern.size
            own = replace(own, scales=(_SMALLEST * filling, filling))
            places = propose(pattern, pyramid.mirrored if flip else pyramid, own, 1)
        else:
            places = list(filter(None, [likeliest_place(pattern, row, own, flip)]))
        found += [_Screened(number, place, size, flip, own) for place in places]
    return max(found, key=lambda photo: photo.place.score, default=None)


def _opened(preview: Row) -> EdgePyramid:
    return EdgePyramid(cv2.imdecode(preview[0], cv2.IMREAD_COLOR_RGB))
