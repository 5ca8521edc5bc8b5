"""Write the contact sheet of a search."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from tracker.errors import TrackerError
from tracker.media.outputs import PathLike, replacing
from tracker.media.pictures import save_picture
from tracker.render.sheet import TILE, draw_sheet, draw_tile
from tracker.retrieval.ranking import boxed
from tracker.shapes import Curves, Pose
from tracker.workflows.find.hits import Hit
from tracker.workflows.find.indexing import read_still
from tracker.workflows.find.queries import Query


def write_sheet(path: PathLike, query: Query, hits: list[Hit]) -> None:
    """The query, then the hits in order."""
    tiles = list(_query_tiles(query))
    for rank, hit in enumerate(hits, 1):
        label = f"{rank}. {hit.score:.2f}"
        tiles.append(draw_tile(_picture(hit.path), hit.size, hit.curves, label, hit.path.name))
    with replacing(path) as draft:
        save_picture(draw_sheet(tiles), draft)


def _query_tiles(query: Query) -> Iterator[np.ndarray]:
    if query.is_drawn:
        x, y, w, h = query.pattern.curves.box
        zoom = TILE / max(w, h)
        curves: Curves = query.pattern.curves.moved(Pose.of(-x * zoom, -y * zoom, 0, zoom))
        yield draw_tile(None, (int(w * zoom) + 1, int(h * zoom) + 1), curves, "Sketch", "")
    if query.like is not None and not query.is_vector:
        region = None if query.region is None else boxed(query.region)
        yield draw_tile(query.still.image, query.still.size, region, "Example", "")


def _picture(path: Path) -> np.ndarray | None:
    """An SVG, or a file that has gone since it was indexed, shows only what matched."""
    try:
        return read_still(path).image
    except TrackerError:
        return None
