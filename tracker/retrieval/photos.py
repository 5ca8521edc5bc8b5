"""Search for a sketch inside photos, through the localiser."""

import math
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import cv2
import numpy as np

from tracker.localisation import EdgePyramid, Match, Pattern, Search, propose, refine
from tracker.retrieval.atlas import describe_edges
from tracker.retrieval.ranking import Found, frame_scale, shrunk_to_frame
from tracker.retrieval.store import Row, Store
from tracker.shapes import Box, Pose

_PREVIEW = 1.3  # times the size of the frame
_SMALLEST = 0.22  # of a photo's size; time goes with the inverse square of this
_NARROWEST = 12  # px: a spacer or a rule holds no object
_FITS = 3  # to a photo
_MOST_THREADS = 4  # more would only queue for the interpreter
_BATCH = 64  # previews in memory at a time


def describe_photo(image: np.ndarray) -> dict[str, Row]:
    """Edges by which all photos are screened, and pixels in which the likeliest are examined."""
    preview = shrunk_to_frame(image, _PREVIEW)
    bgr = cv2.cvtColor(preview, cv2.COLOR_RGB2BGR)
    jpeg = cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, 88])[1]
    return {"previews": (jpeg,), "edges": describe_edges(EdgePyramid(preview))}


def search_photos(
    store: Store,
    pattern: Pattern,
    search: Search,
    places: Mapping[int, Box | None],
    progress: Callable[[int, int], None],
) -> list[Found]:
    """The best match in each photo. `places` gives their numbers, and where to look in each."""

    def look(number: int, row: Row) -> Found | None:
        pyramid = EdgePyramid(cv2.imdecode(row[0], cv2.IMREAD_COLOR)[..., ::-1].copy())
        zoom, box = frame_scale(pyramid.size), places[number]
        region = box and (box[0] / zoom, box[1] / zoom, box[2] / zoom, box[3] / zoom)
        match = _best_match(pattern, pyramid, replace(search, region=region))
        if match is None:
            return None
        return Found(number, match.score, match.curves.moved(Pose(complex(zoom))))

    numbers, found = list(places), []
    with ThreadPoolExecutor(min(cv2.getNumThreads(), _MOST_THREADS)) as threads:
        for done in range(0, len(numbers), _BATCH):
            progress(done, len(numbers))
            rows = store.rows("previews", numbers[done : done + _BATCH])
            found += [each for each in threads.map(look, rows, rows.values()) if each]
    return found


def _best_match(pattern: Pattern, pyramid: EdgePyramid, search: Search) -> Match | None:
    if min(pyramid.size) < _NARROWEST:
        return None
    filling = math.sqrt(math.prod(pyramid.size)) / pattern.size
    scales = _SMALLEST * filling, filling
    search = replace(search, scales=scales, min_score=0, max_matches=1, polish=False)
    matches = refine(pattern, pyramid, propose(pattern, pyramid, search, _FITS), search)
    if search.mirror:
        pyramid, search = pyramid.mirrored, search.flipped(pyramid.size)
        flipped = refine(pattern, pyramid, propose(pattern, pyramid, search, _FITS), search)
        matches += [match.flipped() for match in flipped]
    return max(matches, key=lambda match: match.score, default=None)
