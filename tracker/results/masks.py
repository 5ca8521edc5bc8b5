"""Masks as DAVIS keeps them: a palette PNG a frame, whose index is the object."""

import json
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from tracker.errors import TrackerError
from tracker.results.records import FrameResults, Subject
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


def save_labels(labels: np.ndarray, path: Path, objects: Iterable[Subject] | None = None) -> None:
    """The names and classes of `objects` go in a text chunk, which also marks the file as ours."""
    image, chunks = Image.fromarray(labels), PngInfo()
    if objects is not None:
        told = [{"id": one.id, "name": one.name, "label": one.label} for one in objects]
        chunks.add_text("objects", json.dumps(told))
    image.putpalette(label_colours().tobytes())
    image.save(path, "PNG", compress_level=3, pnginfo=chunks)


class MaskWriter:
    """Writes `00000.png`, ... by source frame number, in any order."""

    def __init__(self, folder: Path, size: Size) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder, self._size = folder, size

    def write(self, results: FrameResults) -> None:
        objects = [Subject(one.object, one.name, one.label) for one in results]
        path = self._folder / f"{results.frame:05d}.png"
        save_labels(label_image(results, self._size), path, objects)
