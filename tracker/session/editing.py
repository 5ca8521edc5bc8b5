"""Correcting a result: keyframes, re-tracking round them, undoing and saving."""

import re
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from heapq import merge
from itertools import count, groupby
from operator import itemgetter
from pathlib import Path
from typing import Any, Self

import numpy as np

from tracker.errors import TrackerError
from tracker.formats.starts import gather
from tracker.media.outputs import PathLike, check_outputs, replacing, writing
from tracker.render.paths import spans_of
from tracker.results import (
    FrameResults,
    Header,
    Keyframe,
    ResultFile,
    ResultWriter,
    Source,
    Subject,
    codec,
    open_result,
)
from tracker.tracking import Result, Start, State, Tracker
from tracker.tracking.disputes import apart
from tracker.workflows.report.reopening import Reopened
from tracker.workflows.track.retracking import Retracker, Watch
from tracker.workflows.track.starts import start_of

SURE = 0.5
"""A frame is doubtful where an object's confidence is lower, it is not `tracked`, or it has just
been found again."""

Span = tuple[int, int]
"""The first and the last frame."""


@dataclass(frozen=True, slots=True, eq=False)
class _Version:
    """The result after some number of changes."""

    header: Header
    layers: tuple[ResultFile, ...]
    """The file, under the frames that each change rewrote. On disk, they cost no memory."""
    trust: dict[int, np.ndarray]
    """For each object, its confidence in each frame: below `SURE` if doubtful, NaN if absent."""


def edit_result(
    result: PathLike | ResultFile,
    output: PathLike | None = None,
    *,
    video: PathLike | None = None,
    overwrite: bool = False,
) -> "Editing":
    """Open a result to correct it. The file itself is never changed.

        with edit_result("clip.jsonl") as editing:
            editing.correct(40, 1, box=(210, 95, 150, 130))
            editing.save()

    It saves to `output`, or else to `NAME.edited.jsonl` or the next such name that is free.
    """
    source = Reopened(result, None, video)
    check_outputs(
        [output or _free_name(source.file.path)], inputs=source.inputs, overwrite=overwrite
    )
    return Editing(source, None if output is None else Path(output))


class Editing:
    """Index it by frame for the results as they stand. Each change can be undone."""

    def __init__(self, source: Reopened, output: Path | None) -> None:
        file, self.video, self.notes = source.file, source.video(), source.notes
        self.path, self.frames, self.output = file.path, file.frames, output
        """`frames` are the numbers of those that the result has."""
        self.saved: Path | None = None
        """Where the latest save went."""
        tracked = replace(Source.of(self.video), rate=file.header.source.rate)
        header = replace(file.header, source=tracked, objects=file.objects, outputs=())
        self._versions = [_Version(header, (file,), self._trusted({}, file.records()))]
        self._kept = self._versions[0]
        self._scratch = tempfile.TemporaryDirectory(prefix="tracker-edit-")

    @property
    def header(self) -> Header:
        """With the objects and keyframes as they stand."""
        return self._versions[-1].header

    @property
    def unsaved(self) -> bool:
        return self._versions[-1] is not self._kept

    @property
    def changes(self) -> int:
        return len(self._versions) - 1

    @property
    def next_object(self) -> int:
        """The id that `add` gives next."""
        return max((s.id for v in self._versions for s in v.header.objects), default=0) + 1

    def __getitem__(self, frame: int) -> FrameResults:
        version = self._versions[-1]
        for layer in reversed(version.layers):
            if frame in layer:
                results, ids = layer[frame], {subject.id for subject in version.header.objects}
                results[:] = [result for result in results if result.object in ids]
                return results
        raise TrackerError(
            f"{self.path} has no frame {frame}; give one that was tracked,"
            f" from {self.frames[0]} to {self.frames[-1]}"
        )

    def __iter__(self) -> Iterator[FrameResults]:
        return (self[frame] for frame in self.frames.tolist())

    def confidence(self, object: int | None = None) -> np.ndarray:
        """For each of `frames`, of one object or the least sure; NaN where there is none."""
        trust = self._versions[-1].trust
        ids = [subject.id for subject in self.header.objects if object in (None, subject.id)]
        rows = [trust[id] for id in ids if id in trust]
        return np.fmin.reduce([np.full(len(self.frames), np.nan, np.float32), *rows])

    def doubtful(self) -> list[tuple[int, int, int]]:
        """The first frame, last frame and object of each span that is worth a look, in order."""
        return sorted(
            (*span, subject.id)
            for subject in self.header.objects
            for span in spans_of(self.frames, self.confidence(subject.id) < SURE)
        )

    def correct(
        self,
        frame: int,
        object: int,
        start: Start | None = None,
        *,
        watch: Watch = lambda frame, result: None,
        **shape: Any,
    ) -> Span:
        """Fix an outline by a `Start` or its keywords, and re-track the frames that it affects."""
        return self._mark(frame, self._subject(object), start or Start(**shape), watch)

    def add(
        self,
        frame: int,
        start: Start | None = None,
        *,
        watch: Watch = lambda frame, result: None,
        **shape: Any,
    ) -> Span:
        """Track a new object both ways from `frame`. Its id is `next_object`."""
        start = start or Start(**shape)
        return self._mark(frame, Subject(self.next_object, start.name, start.label), start, watch)

    def mark_absent(self, frame: int, object: int) -> Span:
        """Say that an object is not there from `frame` up to its next keyframe."""
        frame, subject = self[frame].frame, self._subject(object)
        header = _with_keyframe(self.header, subject, Keyframe(frame, subject.id))
        later = [k.frame for k in header.keyframes if k.object == object and k.frame > frame]
        gone = self.frames[(self.frames >= frame) & (self.frames < min(later, default=np.inf))]
        return self._change(header, object, ((index, None) for index in gone.tolist()))

    def remove(self, object: int) -> None:
        """Drop an object from every frame."""
        subject, header = self._subject(object), self.header
        objects = tuple(other for other in header.objects if other is not subject)
        keyframes = tuple(keyframe for keyframe in header.keyframes if keyframe.object != object)
        header = replace(header, objects=objects, keyframes=keyframes)
        self._versions.append(replace(self._versions[-1], header=header))

    def undo(self) -> None:
        """Take back the latest change, if there is one."""
        if self.changes:
            self._versions.pop()

    def save(self, path: PathLike | None = None) -> Path:
        """Write the whole result, and only then put it in place. A `path` must be a new file."""
        if path is not None:
            check_outputs([path])
        target = Path(path or self.output or _free_name(self.path))
        ids, layers = {subject.id for subject in self.header.objects}, self._versions[-1].layers
        # Plain records, since decoding every outline only to encode it again would be slow.
        every = merge(*(layer.records() for layer in reversed(layers)), key=itemgetter("frame"))
        with replacing(target) as draft:
            ResultWriter(draft, self.header).close()
            with draft.open("ab") as stream:
                for _, (record, *_) in groupby(every, itemgetter("frame")):
                    record["objects"] = [entry for entry in record["objects"] if entry["id"] in ids]
                    stream.write(codec.line(record))
                stream.write(codec.line(codec.END) * layers[0].complete)
        self.output = self.saved = target
        self._kept = self._versions[-1]
        return target

    def rescue(self) -> Path:
        """Save under a free name, in the folder that is meant for it, when nobody can be asked."""
        return self.save(_free_name((self.output or self.path).with_name(self.path.name)))

    def close(self) -> None:
        """It does not save."""
        self.video.close()
        self._scratch.cleanup()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _subject(self, object: int) -> Subject:
        for subject in self.header.objects:
            if subject.id == object:
                return subject
        known = ", ".join(str(subject.id) for subject in self.header.objects[:12])
        raise TrackerError(f"{self.path} has no object {object}; choose from {known}")

    def _mark(self, frame: int, subject: Subject, start: Start, watch: Watch) -> Span:
        frame = self[frame].frame  # known to be there, and no longer one of NumPy's integers
        keyframe = self._exact(frame, subject, start)
        header = _with_keyframe(self.header, subject, keyframe)
        retracker = Retracker(self.video, header, self.frames, self.__getitem__)
        track = ((r.frame, r.find(subject.id)) for r in retracker.correct(keyframe, watch))
        return self._change(header, subject.id, track)

    def _exact(self, frame: int, subject: Subject, start: Start) -> Keyframe:
        """A rough start is kept as the outline that it snaps to, which is what the user saw."""
        _, keyframes = gather([replace(start, object=None)], self.video.size, frame)
        own = [k for k in keyframes if len(keyframes) == 1 or k.object == subject.id]
        if not own:
            raise TrackerError(f"the mask has no object {subject.id}; mark it there")
        outline = own[0].outline if own[0].exact else None
        if outline is None:
            rough = start_of(own[0], subject, self.video.size)
            outline = Tracker(self.video.frame(frame).picture, rough).result.curves
        if not len(outline):
            raise TrackerError(f"the template is not in frame {frame}; mark the object instead")
        return Keyframe(frame, subject.id, outline, exact=True)

    def _change(
        self, header: Header, object: int, track: Iterable[tuple[int, Result | None]]
    ) -> Span:
        """Lay one object's new results over the old. If `track` raises, nothing has changed."""
        path = Path(self._scratch.name, f"{len(self._versions)}.jsonl")
        keyed = {(keyframe.frame, keyframe.object) for keyframe in header.keyframes}
        with (
            writing(path),
            ResultWriter(path, Header(header.source, objects=header.objects)) as out,
        ):
            for frame, new in track:
                results = self[frame]
                ranked = [r for r in results if r.object != object] + ([new] if new else [])
                ranked.sort(key=lambda r: ((frame, r.object) not in keyed, -r.confidence))
                results[:] = sorted(apart(ranked), key=lambda result: result.object)
                out.write(results)
        layer, latest = open_result(path), self._versions[-1]
        trust = self._trusted(latest.trust, layer.records())
        self._versions.append(_Version(header, (*latest.layers, layer), trust))
        return int(layer.frames[0]), int(layer.frames[-1])

    def _trusted(
        self, earlier: dict[int, np.ndarray], records: Iterable[codec.Json]
    ) -> dict[int, np.ndarray]:
        trust = {id: row.copy() for id, row in earlier.items()}
        for record in records:
            place = self.frames.searchsorted(record["frame"])
            for row in trust.values():
                row[place] = np.nan
            for entry in record["objects"]:
                if entry["id"] not in trust:
                    trust[entry["id"]] = np.full(len(self.frames), np.nan, np.float32)
                plain = entry["state"] == State.TRACKED and not entry.get("refound")
                trust[entry["id"]][place] = min(entry["confidence"], 1 if plain else 0.8 * SURE)
        return trust


def _with_keyframe(header: Header, subject: Subject, new: Keyframe) -> Header:
    """The object's life, and any absence, give way to the keyframe."""
    keyframes = [new]
    for keyframe in header.keyframes:
        if keyframe.object != new.object:
            keyframes.append(keyframe)
        elif keyframe.frame != new.frame:
            covers = keyframe.until is not None and keyframe.frame < new.frame <= keyframe.until
            keyframes.append(replace(keyframe, until=None) if covers else keyframe)
    if not new.absent:
        begin = subject.begin and min(subject.begin, new.frame)
        end = None if subject.end is None else max(subject.end, new.frame)
        subject = replace(subject, begin=begin, end=end)
    objects = [subject, *(other for other in header.objects if other.id != subject.id)]
    return replace(
        header,
        objects=tuple(sorted(objects, key=lambda other: other.id)),
        keyframes=tuple(sorted(keyframes, key=lambda keyframe: (keyframe.object, keyframe.frame))),
    )


def _free_name(result: Path) -> Path:
    stem = re.sub(r"\.edited(-\d+)?$", "", result.stem)
    names = (f"{stem}.edited{f'-{number}' * (number > 1)}.jsonl" for number in count(1))
    return next(path for path in map(result.with_name, names) if not path.exists())
