"""Reads a result file in frame order or at random, holding only an index of its lines."""

import json
import os
import re
from array import array
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import BinaryIO

import numpy as np

from tracker.errors import TrackerError
from tracker.results import codec
from tracker.results.records import FrameResults, Header, Keyframe, Subject
from tracker.results.source import fingerprint

MAX_LINE = 1 << 28  # bytes; a header with 100,000 mask keyframes fits
_BUFFER = 1 << 16  # bytes; lines that outgrow the default take three times as long to read
_FRAME = re.compile(rb'\{"type":"frame","frame":(\d{1,18}),')  # spares parsing lines to index them


class ResultFile:
    """Iterate for `FrameResults` in frame order, or index by the source's frame number."""

    header: Header

    def __init__(self, path: Path) -> None:
        self.path = path
        self.complete = False
        """Whether the run reached its end."""
        with self._open() as stream:
            self._stamp = _stamp(os.fstat(stream.fileno()))
            self._read_header(stream)
            frames, offsets = self._scan(stream)
        self.header = replace(self.header, keyframes=(*self.header.keyframes, *self._marks))
        # The last line for a frame is the one that counts.
        self.frames, last = np.unique(np.array(frames, np.int64)[::-1], return_index=True)
        """The numbers of the frames that were processed, in order."""
        self._offsets = np.array(offsets, np.int64)[::-1][last]

    @property
    def objects(self) -> tuple[Subject, ...]:
        """Every object, with those added after the header was written."""
        return tuple(self._subjects[id] for id in sorted(self._subjects))

    def __len__(self) -> int:
        return len(self.frames)

    def __contains__(self, frame: int) -> bool:
        row = np.searchsorted(self.frames, frame)
        return bool(row < len(self) and self.frames[row] == frame)

    def __getitem__(self, frame: int) -> FrameResults:
        for results in self.between(frame, frame):
            return results
        raise KeyError(frame)

    def get(self, frame: int) -> FrameResults | None:
        """None where the frame was not processed."""
        return next(self.between(frame, frame), None)

    def __iter__(self) -> Iterator[FrameResults]:
        return self.between(0, None)

    def between(self, first: int, last: int | None) -> Iterator[FrameResults]:
        """The processed frames from `first` to `last`, both included."""
        for record in self.records(first, last):
            with self._checking(f"frame {record['frame']}"):
                results = codec.load_frame(record, self.header.source.size, self._subjects)
            yield results

    def records(self, first: int = 0, last: int | None = None) -> Iterator[codec.Json]:
        """The same frames as plain JSON, which is quicker where outlines are not needed."""
        for frame, line in self.lines(first, last):
            with self._checking(f"frame {frame}"):
                record = json.loads(line)
            yield record

    def lines(self, first: int = 0, last: int | None = None) -> Iterator[tuple[int, bytes]]:
        """The same frames' numbers and unparsed lines."""
        stop = None if last is None else np.searchsorted(self.frames, last, "right")
        rows = slice(np.searchsorted(self.frames, first), stop)
        with self._open() as stream:
            for frame, offset in zip(self.frames[rows], self._offsets[rows], strict=True):
                stream.seek(offset)
                yield int(frame), stream.readline()

    def has_changed(self) -> bool:
        """Whether the file has been written, replaced or removed since it was opened."""
        return not self.path.exists() or _stamp(self.path.stat()) != self._stamp

    def video(self, given: str | PathLike[str] | None = None) -> Path:
        """Where the tracked video is. One that is `given` is trusted: it may be a new encoding."""
        source = self.header.source
        if given is not None:
            return Path(given)
        if not source.fingerprint:
            raise TrackerError(f"{self.path} is from a live source; give a recording with --video")
        places = [
            self.path.parent / name for name in (self._relative, Path(source.path).name) if name
        ]
        found = [place for place in (Path(source.path), *places) if place.exists()]
        for place in found:
            if fingerprint(place) == source.fingerprint:
                return place
        if found:
            raise TrackerError(
                f"{found[0]} has changed since it was tracked; give the right video with --video"
            )
        raise TrackerError(f"{source.path} has moved or is gone; say where it is with --video")

    def _open(self) -> BinaryIO:
        try:
            return self.path.open("rb", buffering=_BUFFER)
        except OSError as error:
            raise TrackerError(
                f"cannot read {self.path}: {error.strerror}; give a .jsonl from `tracker track`"
            ) from error

    def _read_header(self, stream: BinaryIO) -> None:
        try:
            record = json.loads(stream.readline(MAX_LINE))
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict) or record.get("format") != codec.FORMAT:
            raise TrackerError(
                f"{self.path} is not a result file; give a .jsonl from `tracker track`"
            )
        self._take_header(record)

    def _take_header(self, record: codec.Json) -> None:
        with self._checking("its header"):
            if record["version"] > codec.VERSION:
                raise TrackerError(
                    f"{self.path} has result format {record['version']}, newer than this program's"
                    f" {codec.VERSION}; upgrade deformable-tracker"
                )
            self.header = codec.load_header(record)
            self._relative = record["source"].get("relative")
        self._subjects = {subject.id: subject for subject in self.header.objects}
        self._marks: list[Keyframe] = []

    def _scan(self, stream: BinaryIO) -> tuple[array, array]:
        frames, offsets = array("q"), array("q")
        offset = self.length = stream.tell()
        """Bytes up to the end of the last complete line, but for a final end record."""
        for number, line in enumerate(iter(lambda: stream.readline(MAX_LINE), b""), 2):
            if not line.endswith(b"\n") and not line.endswith(b'"end"}'):
                break
            frame = _FRAME.match(line)
            index = int(frame[1]) if frame else self._read_other(line, number)
            if index is not None:
                frames.append(index)
                offsets.append(offset)
            offset += len(line)
            if frame or not line.rstrip().endswith(b'"end"}'):
                self.length = offset
        return frames, offsets

    def _read_other(self, line: bytes, number: int) -> int | None:
        """Take in a line that has to be parsed; give its frame, if it is one."""
        if line.isspace():
            return None
        with self._checking(f"line {number}"):
            record = json.loads(line)
            if record["type"] == "header":
                self._take_header(record)
            elif record["type"] == "object":
                self._subjects[record["id"]] = codec.load_subject(record)
            elif record["type"] == "keyframe":
                self._marks.append(codec.load_keyframe(record))
            self.complete |= record["type"] == "end"
            return int(np.int64(record["frame"])) if record["type"] == "frame" else None

    @contextmanager
    def _checking(self, where: str) -> Iterator[None]:
        try:
            yield
        except (ValueError, LookupError, TypeError, OverflowError, RecursionError) as error:
            raise TrackerError(
                f"{self.path} is damaged at {where}; restore it, or track again"
            ) from error


def _stamp(status: os.stat_result) -> tuple[int, int]:
    return status.st_size, status.st_mtime_ns


def open_result(path: str | PathLike[str]) -> ResultFile:
    """Open a result file, complete or not. It holds no open file, so there is nothing to close."""
    return ResultFile(Path(path))
