"""Masks as DAVIS keeps them: a palette PNG a frame, whose index is the object."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from PIL import Image

from tracker.errors import TrackerError
from tracker.results.records import FrameResults
from tracker.shapes import Size
from tracker.tracking import Result

MAX_ID = 255

VOID = 255  # the palette index that DAVIS and PASCAL VOC give to unlabelled borders


def label_colours() -> np.ndarray:
    """The (256, 3) palette of PASCAL VOC and DAVIS: an id's bits are dealt out to R, G and B."""
    ids = np.arange(256)[:, None]
    bits = ((ids >> (3 * place + np.arange(3)) & 1) << (7 - place) for place in range(3))
    return np.sum(list(bits), axis=0).astype(np.uint8)


def check_ids(ids: Iterable[int]) -> None:
    if (highest := max(ids, default=0)) > MAX_ID:
        raise TrackerError(f"a mask cannot hold object {highest}; use ids up to {MAX_ID}")


def label_image(results: Iterable[Result], size: Size) -> np.ndarray:
    """A uint8 image of object ids, 0 elsewhere."""
    labels = np.zeros(size[::-1], np.uint8)
    for result in results:
        check_ids([result.object])
        if len(result.curves):
            np.copyto(labels, result.object, where=result.mask())
    return labels


def save_labels(labels: np.ndarray, path: Path) -> None:
    image = Image.fromarray(labels)
    image.putpalette(label_colours().tobytes())
    image.save(path, "PNG", compress_level=3)


class MaskWriter:
    """Writes `00000.png`, ... by source frame number, in any order."""

    def __init__(self, folder: Path, size: Size) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder, self._size = folder, size

    def write(self, results: FrameResults) -> None:
        save_labels(label_image(results, self._size), self._folder / f"{results.frame:05d}.png")
