"""Writes a result file line by line, so that whatever stops the run, its work is kept."""

import os
import sys
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO, Self

from tracker.media.outputs import replacing
from tracker.results import codec
from tracker.results.reader import ResultFile
from tracker.results.records import FrameResults, Header, Keyframe, Subject


class ResultWriter:
    """Frames go in any order, and a frame written again replaces the earlier one.

    Without `finish`, the file has no end record and reads as incomplete.
    """

    def __init__(self, path: Path | None, header: Header) -> None:
        """With no path the lines go to standard output, with outlines as plain numbers."""
        if path is None:
            self._start(sys.stdout.buffer, None, header)
            self.write_header(header)
        else:
            save_result(path, header, (), complete=False)  # none is ever without its header
            self._start(path.open("ab"), path, header)

    @classmethod
    def resuming(cls, earlier: ResultFile) -> Self:
        """Carry on after the last complete line of an earlier file."""
        stream = earlier.path.open("r+b")
        stream.seek(stream.truncate(earlier.length))
        writer = cls.__new__(cls)
        writer._start(stream, earlier.path, replace(earlier.header, objects=earlier.objects))
        return writer

    def _start(self, stream: BinaryIO, path: Path | None, header: Header) -> None:
        self._stream, self._path = stream, path
        self._ids = {subject.id for subject in header.objects}

    def write(self, results: FrameResults) -> None:
        for result in results:
            if result.object not in self._ids:
                self.write_subject(Subject(result.object, result.name, result.label, results.frame))
        self._put(codec.dump_frame(results, plain=self._path is None))

    def write_header(self, header: Header) -> None:
        """It replaces the header before, with all objects and keyframes written so far."""
        self._ids = {subject.id for subject in header.objects}
        self._put(_header_record(header, self._path))

    def write_subject(self, subject: Subject) -> None:
        """Add an object, or describe it anew."""
        self._ids.add(subject.id)
        self._put(codec.dump_subject(subject))

    def write_keyframe(self, keyframe: Keyframe) -> None:
        """Add a mark that was made while the run went on."""
        self._put(codec.dump_keyframe(keyframe))

    def finish(self) -> None:
        """Mark the result as complete."""
        self._put(codec.END)

    def close(self) -> None:
        if self._path:
            self._stream.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _put(self, record: codec.Json) -> None:
        self._stream.write(codec.line(record))
        self._stream.flush()


def save_result(path: Path, header: Header, lines: Iterable[bytes], complete: bool) -> None:
    """Write a whole file from the `lines` of its frames, and only then put it in place."""
    with replacing(path) as draft, draft.open("wb") as stream:
        stream.write(codec.line(_header_record(header, path)))
        stream.writelines(lines)
        stream.write(codec.line(codec.END) * complete)


def _header_record(header: Header, path: Path | None) -> codec.Json:
    record = codec.dump_header(header)
    if path and header.source.fingerprint:
        record["source"]["relative"] = _relative(Path(header.source.path), path)
    return record


def _relative(video: Path, result: Path) -> str | None:
    """The way from the result's folder to the video, so that the two can move together."""
    folder = result.resolve().parent
    return Path(os.path.relpath(video, folder)).as_posix() if video.drive == folder.drive else None
