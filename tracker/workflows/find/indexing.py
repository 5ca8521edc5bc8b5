"""Bring an index up to date with its folder."""

import os
import stat
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from tracker.errors import TrackerError
from tracker.media.images import IMAGE_SUFFIXES, image_size, read_image
from tracker.media.outputs import check_outputs
from tracker.retrieval.features import LONGEST, Still, describe_curves
from tracker.retrieval.store import Description, Entry, Stamp, Store, open_store
from tracker.workflows import OnProgress
from tracker.workflows.find.templates import open_template
from tracker.workflows.parallel.pool import check_pool, map_jobs

_SUFFIXES = (*IMAGE_SUFFIXES, ".svg")
_CHUNK = 24  # files to a job: enough to outweigh the cost of sending it
_SAVE_SECONDS = 1.0

Described = tuple[Entry, Description | TrackerError]


@dataclass(frozen=True, slots=True)
class Changes:
    """What one update did, in pictures."""

    added: int
    changed: int
    removed: int
    unchanged: int
    skipped: dict[Path, str]
    """Files and folders that could not be read, each with a message that names it."""


def read_still(path: str | os.PathLike[str]) -> Still:
    pixels = read_image(path, LONGEST, alpha=True)
    reduced = max(pixels.shape) >= LONGEST
    return Still.of(pixels, image_size(path) if reduced else pixels.shape[1::-1])


def update_index(
    folder: Path,
    path: Path,
    workers: int | None,
    scheduler: str | None,
    overwrite: bool,
    progress: OnProgress,
) -> Changes:
    check_pool(workers, scheduler)
    if not folder.is_dir():
        raise TrackerError(f"{folder} is not a folder; give the folder that holds the pictures")
    check_outputs([path], overwrite=True)
    present, skipped = _scan(folder)
    if not present:  # as an unplugged drive looks, which must not empty the index
        raise TrackerError(f"{folder} holds no pictures; give a folder of PNG, JPEG or the like")
    with open_store(path, create=True) as store:
        known = store.stamps()
        _adopt(store, path, folder, known, present, overwrite)
        hidden = tuple(f"{each.relative_to(folder).as_posix()}/" for each in skipped)
        gone = [name for name in known if name not in present and not name.startswith(hidden)]
        store.write([], gone)
        names = sorted(name for name in present if known.get(name) != present[name])
        numbers = store.reserve(len(names))
        entries = [Entry(n, name, present[name]) for n, name in zip(numbers, names, strict=True)]
        progress(0, len(entries))
        with closing(_describe_all(folder.resolve(), entries, workers, scheduler)) as outcomes:
            failed = _save(store, outcomes, lambda done: progress(done, len(entries)))
    changed = sum(name in known for name in names if name not in failed)
    return Changes(
        added=len(names) - len(failed) - changed,
        changed=changed,
        removed=len(gone) + sum(name in known for name in failed),
        unchanged=len(present) - len(names),
        skipped=skipped | {folder / name: failed[name] for name in sorted(failed)},
    )


def _scan(folder: Path) -> tuple[dict[str, Stamp], dict[Path, str]]:
    """The pictures at any depth, apart from hidden ones, and what could not be looked at."""
    present, skipped = {}, {}

    def skip(error: OSError) -> None:
        skipped[Path(error.filename)] = f"cannot read {error.filename}: {error.strerror}"

    for parent, folders, names in os.walk(folder, onerror=skip):
        folders[:] = [name for name in folders if not name.startswith(".")]
        prefix = "".join(f"{part}/" for part in Path(parent).relative_to(folder).parts)
        for name in names:
            if name.lower().endswith(_SUFFIXES) and not name.startswith("."):
                try:
                    status = os.stat(f"{parent}/{name}")  # noqa: PTH116 (several times quicker)
                except OSError as error:
                    skip(error)
                    continue
                if stat.S_ISREG(status.st_mode):
                    present[prefix + name] = status.st_size, status.st_mtime_ns
    return present, skipped


def _adopt(
    store: Store,
    path: Path,
    folder: Path,
    known: dict[str, Stamp | None],
    present: dict[str, Stamp],
    overwrite: bool,
) -> None:
    """Point the index at `folder`, which must be its own folder, or that one moved or copied."""
    before = store.folder
    if known and not overwrite and not (before.is_dir() and before.samefile(folder)):
        same = sum(
            name in present and (not s or s[0] == present[name][0]) for name, s in known.items()
        )
        if 2 * same < len(known):
            raise TrackerError(
                f"{path} is the index of {before}; choose another name or pass --overwrite"
            )
    store.set_folder(folder)


def _describe_all(
    folder: Path,
    entries: list[Entry],
    workers: int | None,
    scheduler: str | None,
    chunk: int = _CHUNK,
) -> Generator[Described, None, None]:
    jobs = [(folder, entries[i : i + chunk]) for i in range(0, len(entries), chunk)]
    suspects: list[Entry] = []
    for (_, part), outcomes in map_jobs(_describe, jobs, workers=workers, scheduler=scheduler):
        if not isinstance(outcomes, TrackerError):
            yield from zip(part, outcomes, strict=True)
        elif len(part) > 1:
            suspects += part
        else:
            yield part[0], TrackerError(f"cannot index {folder / part[0].name}: {outcomes}")
    if suspects:  # one file that brings its worker down must not cost the rest of its chunk
        yield from _describe_all(folder, suspects, workers, scheduler, 1)


def _describe(job: tuple[Path, list[Entry]]) -> list[Description | TrackerError]:
    folder, entries = job
    outcomes: list[Description | TrackerError] = []
    for path in (folder / entry.name for entry in entries):
        try:
            if path.suffix.lower() == ".svg":
                outcomes.append(describe_curves(open_template(path).curves))
            else:
                outcomes.append(read_still(path).describe())
        except TrackerError as error:
            outcomes.append(error)
    return outcomes


def _save(
    store: Store, outcomes: Iterator[Described], advance: Callable[[int], None]
) -> dict[str, str]:
    """Commit every so often, so that a killed run loses little. Returns the failures by name."""
    failed: dict[str, str] = {}
    ready: list[tuple[Entry, Description]] = []
    saved = time.monotonic()
    try:
        for done, (entry, outcome) in enumerate(outcomes, 1):
            if isinstance(outcome, TrackerError):
                failed[entry.name] = str(outcome)
            else:
                ready.append((entry, outcome))
            if time.monotonic() > saved + _SAVE_SECONDS:
                store.write(ready)
                ready, saved = [], time.monotonic()
            advance(done)
    finally:
        store.write(ready, failed)
    return failed
