"""Writing a version to a result file: whole, or by adding only what has changed."""

import re
from itertools import count
from pathlib import Path

from tracker.media.outputs import writing
from tracker.results import codec, save_result
from tracker.session.versions import ResultVersion

_SLACK = 1 << 20  # bytes by which a file may outgrow twice its whole size, before it is rewritten


def save_version(version: ResultVersion, path: Path) -> None:
    """The file takes its name only once it is whole."""
    lines = version.layers.lines(subject.id for subject in version.subjects)
    save_result(path, version.header, lines, version.complete)


class Journal:
    """Keeps a file up to date at the cost of each change, and not of the whole result.

    In a result file, later lines replace earlier ones, and a line that is cut off is ignored. So
    the file is a valid result at every moment, however the program ends.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._written: ResultVersion | None = None
        self._whole = 0
        """The file's size when it was last written whole."""

    def keep(self, version: ResultVersion) -> None:
        old, self._written = self._written, None  # a write that fails is not built upon
        with writing(self.path):
            if (
                old
                and _extends(version, old)
                and self._size() in range(1, 2 * self._whole + _SLACK)
            ):
                ids = (subject.id for subject in version.subjects)
                with self.path.open("ab") as stream:
                    stream.writelines(version.layers.lines(ids, since=len(old.layers.layers)))
                    stream.write(codec.line(codec.dump_header(version.header)))
            else:
                save_version(version, self.path)
                self._whole = self._size()
        self._written = version

    def compact(self) -> None:
        """Leave one line for each frame, as other programs would expect."""
        if self._written and self._size() != self._whole:
            version, self._written = self._written, None
            self.keep(version)

    def _size(self) -> int:
        return self.path.stat().st_size if self.path.exists() else 0


def _extends(new: ResultVersion, old: ResultVersion) -> bool:
    """Whether adding lines can turn the one into the other."""
    before = old.layers.layers
    present = [old.layers.ids & {subject.id for subject in one.subjects} for one in (old, new)]
    return (
        new.layers.layers[: len(before)] == before
        and present[0] == present[1]
        and new.complete == old.complete
    )


def edited_names(result: Path) -> "map[Path]":
    """`NAME.edited.jsonl`, `NAME.edited-2.jsonl`, and so on without end."""
    stem = re.sub(r"\.edited(-\d+)?$", "", result.stem)
    names = (f"{stem}.edited{f'-{number}' * (number > 1)}.jsonl" for number in count(1))
    return map(result.with_name, names)


def free_name(result: Path) -> Path:
    return next(path for path in edited_names(result) if not path.exists())
