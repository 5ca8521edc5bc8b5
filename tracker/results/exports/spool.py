"""Lines that come frame by frame but are written track by track, and wait on disk meanwhile."""

import tempfile
from array import array
from collections.abc import Iterator
from pathlib import Path
from typing import Self


class Spool:
    """Use it in a `with` block. Its file lies in `folder`, where the output needs room anyway."""

    def __init__(self, folder: Path) -> None:
        self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115 (closed by `__exit__`)
        self._places: dict[tuple[int, int], array] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def add(self, object: int, track: int, line: str) -> None:
        self._places.setdefault((object, track), array("q")).append(self._file.tell())
        self._file.write(f"{line}\n".encode())

    def tracks(self, object: int) -> list[int]:
        return sorted(track for owner, track in self._places if owner == object)

    def lines(self, object: int, track: int) -> Iterator[str]:
        """Ask only when all have been added."""
        for place in self._places.get((object, track), ()):
            self._file.seek(place)
            yield self._file.readline().decode()
