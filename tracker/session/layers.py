"""A result's frames as a pile of files: the one that was opened, under those of each change."""

import json
import re
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, reduce
from heapq import merge
from itertools import groupby
from operator import itemgetter

import numpy as np

from tracker.results import FrameResults, ResultFile, codec

SURE = 0.5
"""A frame is doubtful where an object's confidence is lower, it is not `tracked`, or it has just
been found again."""

_UNSURE = 0.8 * SURE  # the most that an object counts for when it is hidden or just found again
# The fields that open each object's entry. Parsing the outlines too would take five times as long.
_ENTRY = re.compile(
    rb'"id": ?(\d+), ?"state": ?"(\w+)", ?"confidence": ?([^,}]+)(, ?"refound": ?true)?'
)


class ResultLayer:
    def __init__(self, file: ResultFile) -> None:
        self.file = file

    @cached_property
    def confidences(self) -> dict[int, np.ndarray]:
        """By object, for each of the file's frames: below `SURE` if doubtful, NaN if absent."""
        rows: dict[bytes, array] = defaultdict(lambda: array("f", [np.nan]) * len(self.file))
        for row, (_, line) in enumerate(self.file.lines()):
            for id, state, confidence, refound in _ENTRY.findall(line):
                plain = state == b"tracked" and not refound
                rows[id][row] = float(confidence) if plain else min(float(confidence), _UNSURE)
        return {int(id): np.frombuffer(values, np.float32) for id, values in rows.items()}


class Layers:
    """It never changes, and since the frames stay on disk, an old version costs little memory."""

    def __init__(self, layers: Sequence[ResultLayer] = ()) -> None:
        self.layers = tuple(layers)
        frames = (layer.file.frames for layer in layers)
        self.frames: np.ndarray = reduce(np.union1d, frames, np.empty(0, np.int64))
        self.ids = frozenset(subject.id for layer in layers for subject in layer.file.objects)

    def under(self, file: ResultFile) -> "Layers":
        return Layers([*self.layers, ResultLayer(file)]) if len(file) else self

    def get(self, frame: int) -> FrameResults | None:
        for layer in reversed(self.layers):
            if frame in layer.file:
                return layer.file[frame]
        return None

    @cached_property
    def confidences(self) -> dict[int, np.ndarray]:
        """As a layer's, for each of `frames`."""
        table = {id: np.full(len(self.frames), np.nan, np.float32) for id in self.ids}
        for layer in self.layers:
            rows = self.frames.searchsorted(layer.file.frames)
            for id, values in table.items():
                values[rows] = layer.confidences.get(id, np.nan)
        return table

    def lines(self, objects: Iterable[int], since: int = 0) -> Iterator[bytes]:
        """Each frame as it is stored, with only these objects; from layer `since` upwards."""
        dropped = self.ids - set(objects)
        piles = (layer.file.lines() for layer in reversed(self.layers[since:]))
        for _, ((_, line), *_) in groupby(merge(*piles, key=itemgetter(0)), itemgetter(0)):
            if dropped:
                record = json.loads(line)
                record["objects"] = [e for e in record["objects"] if e["id"] not in dropped]
                line = codec.line(record)
            yield line
