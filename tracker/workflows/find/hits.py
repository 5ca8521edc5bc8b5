"""The results of a search, as users see them."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tracker.retrieval.ranking import Found, frame_scale
from tracker.retrieval.store import Store
from tracker.shapes import Box, Curves, Pose, Size


@dataclass(frozen=True, slots=True, eq=False)
class Hit:
    path: Path
    score: float
    """From 0 to 1; it compares among the hits of one search."""
    size: Size
    """Of the upright picture."""
    curves: Curves | None
    """What matched, in the picture's pixels: the fitted sketch or lines, or a region's box."""

    @property
    def outlines(self) -> tuple[np.ndarray, ...]:
        """(N, 2) points for each piece of `curves`."""
        return self.curves.pieces if self.curves else ()

    @property
    def box(self) -> Box:
        """Round what matched, which may be the whole picture."""
        return self.curves.box if self.curves else (0, 0, *self.size)


def as_json(hits: Sequence[Hit]) -> str:
    records = [
        {
            "path": str(hit.path),
            "score": round(hit.score, 4),
            "size": hit.size,
            "box": np.round(hit.box, 2).tolist(),
            "outlines": [outline.round(2).tolist() for outline in hit.outlines],
            "closed": hit.curves.closed.tolist() if hit.curves else [],
        }
        for hit in hits
    ]
    return json.dumps({"version": 1, "hits": records}) + "\n"


def hits_of(store: Store, found: list[Found]) -> list[Hit]:
    folder, pictures = store.folder, store.pictures(each.image for each in found)
    hits = []
    for each in found:
        if each.image in pictures:
            name, size = pictures[each.image]
            curves = each.curves and each.curves.moved(Pose(complex(1 / frame_scale(size))))
            hits.append(Hit(folder / name, each.score, size, curves))
    return hits
