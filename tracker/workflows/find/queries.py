"""From what a user asks for to the searches that answer it."""

import math
import os
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral

import cv2
import numpy as np

from tracker.errors import TrackerError
from tracker.localisation import Pattern, Search
from tracker.localisation.pyramid import as_rgb
from tracker.retrieval.colour import Region, search_colours, search_regions
from tracker.retrieval.features import Still
from tracker.retrieval.photos import search_photos
from tracker.retrieval.ranking import Found, best_first, boxed
from tracker.retrieval.shape import search_shapes
from tracker.retrieval.store import Store
from tracker.retrieval.structure import drawn, search_structures
from tracker.shapes import Box
from tracker.workflows import OnProgress
from tracker.workflows.find.indexing import read_still
from tracker.workflows.find.templates import FileOrArray, open_template

WAYS = ("shape", "colour", "texture", "structure")
_MOST_SCREENED = 1500  # pictures whose colours let them go on to the shape search
_NEAR_BEST = 0.6  # and they must score this share of the best


@dataclass(frozen=True, eq=False)
class Query:
    """The arguments of `Index.search`."""

    sketch: FileOrArray | Pattern | None
    like: FileOrArray | None
    region: Box | None
    by: str | None
    top: int
    rerank: bool
    in_photos: Search

    def __post_init__(self) -> None:
        if self.sketch is None and self.like is None:
            raise TrackerError("say what to search for: give --sketch FILE or --like IMAGE")
        if self.by not in (None, *WAYS):
            raise TrackerError(f"cannot search by {self.by!r}; choose {', '.join(WAYS)}")
        if not (isinstance(self.top, Integral) and self.top >= 1):
            raise TrackerError(f"--top must be a whole number from 1 up, not {self.top}")
        if self.like is None and self.region is not None:
            raise TrackerError("--region is a part of the --like picture; give that picture too")
        if self.region is not None and np.shape(self.region) != (4,):
            raise TrackerError(f"--region must be X,Y,W,H, not {self.region}")
        if self.like is None and self.by in ("colour", "texture"):
            raise TrackerError(f"a sketch has no {self.by}; give an example with --like IMAGE")
        if self.sketch is not None and self.like is not None and self.by == "structure":
            raise TrackerError("a search by structure takes --sketch or --like, not both")

    @cached_property
    def way(self) -> str:
        if self.by is not None:
            return self.by
        if self.is_drawn:
            return "shape"
        is_logo = self.region is None and self.still.is_flat and self.still.figure
        return "shape" if is_logo else "colour"

    def run(self, store: Store, progress: OnProgress) -> list[Found]:
        if self.sketch is not None and self.like is not None:
            return self._by_shape(store, progress, self._screen(store))
        if self.way == "shape":
            return self._by_shape(store, progress, None)
        if self.way == "structure":
            image = drawn(self.pattern.curves) if self.is_drawn else self._cropped.image
            return search_structures(store, image, self.top)
        image, colour = self.still.image, self.way == "colour"
        if self.region is None:
            return search_colours(store, image, colour, self.top, self.rerank)
        regions = search_regions(store, image, self._box, colour, self.top)
        return [Found(each.image, each.score, boxed(each.best)) for each in regions]

    def _screen(self, store: Store) -> dict[int, Region]:
        count = max(_MOST_SCREENED, self.top)
        regions = search_regions(store, self.still.image, self._box, self.by != "texture", count)
        return {each.image: each for each in regions if each.score >= _NEAR_BEST * regions[0].score}

    def _by_shape(
        self, store: Store, progress: OnProgress, regions: dict[int, Region] | None
    ) -> list[Found]:
        # An example is traced as the index's own figures were; a sketch may be far less tidy.
        curves = (not self.is_drawn and self._cropped.figure) or self.pattern.curves
        photos = store.ids("previews").tolist()
        if regions is None:
            found = search_shapes(store, curves, self.top, self.rerank)
            places: dict[int, Box | None] = dict.fromkeys(photos)
        else:
            found = search_shapes(store, curves, 3 * self.top, False, list(regions))
            places = {number: regions[number].extent for number in photos if number in regions}
        if places:
            found += search_photos(store, self.pattern, self.in_photos, places, self.top, progress)
        if regions is not None:
            found = [replace(f, score=math.sqrt(f.score * regions[f.image].score)) for f in found]
        return best_first(found, self.top)

    @property
    def is_drawn(self) -> bool:
        return self.sketch is not None or self.is_vector

    @property
    def is_vector(self) -> bool:
        is_path = isinstance(self.like, str | os.PathLike)
        return is_path and self.region is None and str(self.like).lower().endswith(".svg")

    @cached_property
    def pattern(self) -> Pattern:
        if isinstance(self.sketch, Pattern):
            return self.sketch
        if self.sketch is not None:
            return open_template(self.sketch)
        assert self.like is not None
        return open_template(self.like, crop=self.region)

    @cached_property
    def still(self) -> Still:
        if isinstance(self.like, str | os.PathLike):
            return read_still(self.like)
        pixels = np.asarray(self.like)
        pixels = pixels * np.uint8(255) if pixels.dtype == np.bool_ else pixels
        if pixels.dtype != np.uint8 or pixels.shape[2:] != (4,):
            pixels = cv2.cvtColor(as_rgb(pixels), cv2.COLOR_RGB2RGBA)
        return Still.of(pixels, pixels.shape[1::-1])

    @cached_property
    def _box(self) -> Box:
        """The region, clipped to the example and in the pixels of its reduced copy."""
        width, height = self.still.size
        x, y, w, h = (0, 0, width, height) if self.region is None else self.region
        left, top, right, bottom = max(x, 0), max(y, 0), min(x + w, width), min(y + h, height)
        if not (left < right and top < bottom):
            raise TrackerError(f"--region misses the picture, which is {width}×{height}; move it")
        zoom = len(self.still.image) / height
        return left * zoom, top * zoom, (right - left) * zoom, (bottom - top) * zoom

    @cached_property
    def _cropped(self) -> Still:
        return self.still if self.region is None else self.still.cropped(self._box)
