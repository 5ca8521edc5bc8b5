"""Writes a result file line by line, so that whatever stops the run, its work is kept."""

import os
import sys
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO, Self

from tracker.media.outputs import replacing
from tracker.results import codec
from tracker.results.reader import ResultFile
from tracker.results.records import FrameResults, Header, Subject


class ResultWriter:
    """Frames go in any order, and a frame written again replaces the earlier one.

    Without `finish`, the file has no end record and reads as incomplete.
    """

    def __init__(self, path: Path | None, header: Header) -> None:
        """With no path the lines go to standard output, with outlines as plain numbers."""
        record = codec.dump_header(header)
        if path is None:
            self._start(sys.stdout.buffer, header)
            self._put(record)
            return
        if header.source.fingerprint:
            record["source"]["relative"] = _relative(Path(header.source.path), path)
        with replacing(path) as draft:  # no result file is ever without its header
            draft.write_bytes(codec.line(record))
        self._start(path.open("ab"), header)

    @classmethod
    def resuming(cls, earlier: ResultFile) -> Self:
        """Carry on after the last complete frame of an earlier file."""
        stream = earlier.path.open("r+b")
        stream.seek(stream.truncate(earlier.length))
        writer = cls.__new__(cls)
        writer._start(stream, replace(earlier.header, objects=earlier.objects))
        return writer

    def _start(self, stream: BinaryIO, header: Header) -> None:
        self._stream = stream
        self._plain = stream is getattr(sys.stdout, "buffer", None)
        self._ids = {subject.id for subject in header.objects}

    def write(self, results: FrameResults) -> None:
        for result in results:
            if result.object not in self._ids:
                self._ids.add(result.object)
                subject = Subject(result.object, result.name, result.label, begin=results.frame)
                self._put(codec.dump_subject(subject))
        self._put(codec.dump_frame(results, self._plain))

    def finish(self) -> None:
        """Mark the result as complete."""
        self._put(codec.END)

    def close(self) -> None:
        if not self._plain:
            self._stream.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _put(self, record: codec.Json) -> None:
        self._stream.write(codec.line(record))
        self._stream.flush()


def _relative(video: Path, result: Path) -> str | None:
    """The way from the result's folder to the video, so that the two can move together."""
    folder = result.resolve().parent
    return Path(os.path.relpath(video, folder)).as_posix() if video.drive == folder.drive else None
