"""The index: one SQLite file. docs/search.md describes its format."""

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePath
from urllib.parse import quote

import numpy as np

from tracker.errors import TrackerError

FORMAT = 2
"""The version of the tables."""
FEATURES = 2
"""The version of what is in them. Raise it whenever a stored number would change its meaning."""
_APPLICATION = int.from_bytes(b"TrkI")
_PATIENCE = 60  # seconds to wait for another process's transaction

# Each column is an array's little-endian bytes. Summaries stand apart, so that a scan reads little.
_TABLES = {
    "shape_summaries": {"summary": "u1"},
    "shapes": {"outlines": "<f2", "harmonics": "<f2", "marks": "<f2", "pose": "<f4"},
    "colour_summaries": {"summary": "u1"},
    "colours": {"labels": "u1", "size": "<u2"},
    "structure_summaries": {"summary": "u1"},
    "structures": {"segments": "<f2"},
    "previews": {"jpeg": "u1"},
    "edges": {"responses": "u1", "size": "<u4"},
}

Row = tuple[np.ndarray, ...]
"""A flat array for each of a table's columns."""
Stamp = tuple[int, int]
"""A file's size in bytes, and when it was last changed, in nanoseconds."""


@dataclass(frozen=True, slots=True)
class Entry:
    number: int
    name: str
    """The path within the folder, with forward slashes."""
    stamp: Stamp


@dataclass(frozen=True, slots=True)
class Description:
    size: tuple[int, int]
    """The upright picture's width and height."""
    rows: Mapping[str, Row]
    """By table; a table that does not apply to the picture is left out."""


class Store:
    """Every read stands alone, so that a long search never holds up an update.

    A picture may therefore vanish between two reads. Its number is never used again.
    """

    def __init__(self, connection: sqlite3.Connection, path: Path) -> None:
        self._db, self._home = connection, path.resolve().parent

    @property
    def folder(self) -> Path:
        """Where the pictures are: at their place relative to the index, or where they were."""
        relative, absolute = self._db.execute("SELECT relative, absolute FROM folder").fetchone()
        places = [
            Path(os.path.normpath(self._home / os.fsdecode(relative))),
            Path(os.fsdecode(absolute)),
        ]
        name = self._db.execute("SELECT path FROM images LIMIT 1").fetchone() or [b""]
        held = (place for place in places if (place / os.fsdecode(name[0])).exists())
        return next(held, next((place for place in places if place.is_dir()), places[0]))

    def set_folder(self, folder: Path) -> None:
        folder = folder.resolve()
        same_drive = folder.drive == self._home.drive
        relative = Path(os.path.relpath(folder, self._home)) if same_drive else folder
        names = os.fsencode(relative.as_posix()), os.fsencode(folder.as_posix())
        with self._transaction():
            self._db.execute("UPDATE folder SET relative = ?, absolute = ?", names)

    def __len__(self) -> int:
        return self._db.execute("SELECT count(*) FROM images").fetchone()[0]

    def stamps(self) -> dict[str, Stamp | None]:
        """By name within the folder; None where the features are of an earlier version."""
        rows = self._db.execute("SELECT path, bytes, modified, features FROM images")
        return {os.fsdecode(row[0]): row[1:3] if row[3] == FEATURES else None for row in rows}

    def reserve(self, count: int) -> range:
        """Fresh numbers for pictures, so that they need not depend on which is described first."""
        with self._transaction():
            self._db.execute("UPDATE folder SET numbered = numbered + ?", [count])
            (last,) = self._db.execute("SELECT numbered FROM folder").fetchone()
        return range(last - count + 1, last + 1)

    def write(
        self, added: Iterable[tuple[Entry, Description]], removed: Iterable[str] = ()
    ) -> None:
        """Add or replace some pictures and remove others: all of it, or none."""
        delete = "DELETE FROM images WHERE path = ?"
        with self._transaction():
            self._db.executemany(delete, ([os.fsencode(name)] for name in removed))
            for entry, description in added:
                self._db.execute(delete, [os.fsencode(entry.name)])
                self._insert(entry, description)

    def _insert(self, entry: Entry, description: Description) -> None:
        values = entry.number, os.fsencode(entry.name), *entry.stamp, *description.size, FEATURES
        self._db.execute("INSERT INTO images VALUES (?, ?, ?, ?, ?, ?, ?)", values)
        for table, row in description.rows.items():
            kinds = _TABLES[table].values()
            blobs = [np.asarray(a, kind).tobytes() for a, kind in zip(row, kinds, strict=True)]
            marks = ", ?" * len(blobs)
            self._db.execute(f"INSERT INTO {table} VALUES (?{marks})", [entry.number, *blobs])

    def holds(self, name: str) -> bool:
        query = "SELECT count(*) FROM images WHERE path = ?"
        return bool(self._db.execute(query, [os.fsencode(name)]).fetchone()[0])

    def ids(self, table: str) -> np.ndarray:
        """The numbers of the pictures that have a row in `table`."""
        return np.array([row[0] for row in self._db.execute(f"SELECT image FROM {table}")], int)

    def summaries(self, table: str, length: int) -> tuple[np.ndarray, np.ndarray]:
        """The numbers of a table's N pictures, and their (N, `length`) summaries."""
        ids, joined = [], bytearray()
        for image, summary in self._db.execute(f"SELECT image, summary FROM {table}"):
            ids.append(image)
            joined += summary
        return np.array(ids, int), np.frombuffer(joined, np.uint8).reshape(len(ids), length)

    def rows(self, table: str, ids: Iterable[int]) -> dict[int, Row]:
        """The rows of those pictures that have one, in the order asked for."""
        if not self._db.execute("SELECT 1 FROM sqlite_master WHERE name = ?", [table]).fetchone():
            return {}  # an index of an earlier version
        kinds = [np.dtype(kind) for kind in _TABLES[table].values()]
        found = self._select(f"{table}.*", table, "image", ids)
        return {row[0]: tuple(map(np.frombuffer, row[1:], kinds)) for row in found}

    def pictures(self, ids: Iterable[int]) -> dict[int, tuple[str, tuple[int, int]]]:
        """Each picture's name within the folder, and its width and height."""
        found = self._select("images.id, images.path, width, height", "images", "id", ids)
        return {row[0]: (os.fsdecode(row[1]), row[2:]) for row in found}

    def _select(self, columns: str, table: str, key: str, ids: Iterable[int]) -> list[tuple]:
        query = (
            f"SELECT {columns} FROM json_each(?) j CROSS JOIN {table} ON {table}.{key} = j.value"
        )
        return self._db.execute(query, [json.dumps([int(i) for i in ids])]).fetchall()

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        with self._db:
            self._db.execute("BEGIN IMMEDIATE")
            yield


@contextmanager
def open_store(path: Path, create: bool = False) -> Iterator[Store]:
    """The index at `path`. With `create`, one is made if the file is absent or empty."""
    try:
        if path.is_dir():
            raise TrackerError(f"{path} is a folder; give the index file, as made by tracker index")
        if path.is_file() and path.stat().st_size:
            _check_untouched(path)
        elif not create:
            raise TrackerError(
                f"there is no index {path}; make one: tracker index FOLDER -o {path}"
            )
        with _connect(path, "mode=rwc" if create else "mode=rw") as db:
            if create and db.execute("PRAGMA user_version").fetchone()[0] < FORMAT:
                db.executescript(_schema())  # which adds the tables that an earlier version lacks
            _check_versions(db, path)
            newest = db.execute("SELECT max(features) FROM images").fetchone()[0]
            if newest and newest > FEATURES:
                raise _too_new(path)
            db.execute("PRAGMA foreign_keys = ON")
            yield Store(db, path)
    except sqlite3.OperationalError as error:
        raise TrackerError(f"cannot use {path}: {error}; check the file and its disk") from error
    except sqlite3.DatabaseError as error:
        raise TrackerError(f"{path} is damaged ({error}); delete it and index again") from error


def sqlite_address(path: PurePath) -> str:
    """SQLite refuses a URI that names a host, so a share's `//host` stays part of the path."""
    name = quote(os.fsencode(path.as_posix()), safe="/:")
    return f"file://{name}" if name.startswith("/") else f"file:///{name}"


def _connect(path: Path, how: str) -> closing[sqlite3.Connection]:
    address = f"{sqlite_address(path.resolve())}?{how}"
    return closing(sqlite3.connect(address, timeout=_PATIENCE, isolation_level=None, uri=True))


def _check_untouched(path: Path) -> None:
    """An ordinary connection would replay a foreign database's journal, or leave files by it."""
    try:
        with _connect(path, "immutable=1") as db:
            _check_versions(db, path)
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_NOTADB:
            raise _foreign(path) from None
        if error.sqlite_errorcode != sqlite3.SQLITE_CORRUPT:  # as it looks while it is written to
            raise


def _check_versions(db: sqlite3.Connection, path: Path) -> None:
    if db.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION:
        raise _foreign(path)
    if db.execute("PRAGMA user_version").fetchone()[0] > FORMAT:
        raise _too_new(path)


def _foreign(path: Path) -> TrackerError:
    return TrackerError(f"{path} is not an index made by tracker; name another file")


def _too_new(path: Path) -> TrackerError:
    return TrackerError(f"{path} was made by a newer release of tracker; upgrade to use it")


def _schema() -> str:
    tables = "".join(
        f"CREATE TABLE IF NOT EXISTS {table} ("
        "image INTEGER PRIMARY KEY REFERENCES images ON DELETE CASCADE, "
        f"{', '.join(f'{column} BLOB NOT NULL' for column in columns)});"
        for table, columns in _TABLES.items()
    )
    return f"""
        PRAGMA page_size = 16384;
        BEGIN IMMEDIATE;
        PRAGMA application_id = {_APPLICATION};
        PRAGMA user_version = {FORMAT};
        CREATE TABLE IF NOT EXISTS folder AS SELECT x'' AS relative, x'' AS absolute, 0 AS numbered;
        CREATE TABLE IF NOT EXISTS images (
            id INTEGER PRIMARY KEY, path BLOB UNIQUE NOT NULL,
            bytes INTEGER NOT NULL, modified INTEGER NOT NULL,
            width INTEGER NOT NULL, height INTEGER NOT NULL, features INTEGER NOT NULL);
        CREATE INDEX IF NOT EXISTS by_features ON images (features);
        {tables}
        COMMIT;"""
