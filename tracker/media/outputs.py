"""Safe outputs: what cannot be made again survives a kill, a full disk and a second run.

A job holds its outputs with `claimed`, which keeps a second run off them, and writes each in one of
two ways. What can be made again is drafted under a hidden name (`replacing`), and takes the place
of an earlier file only once it is whole. What cannot, such as a recording, grows under its own name
while any earlier file waits beside it (`set_aside`).
"""

import errno
import glob
import os
import secrets
import shutil
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from tracker.errors import TrackerError
from tracker.media.images import IMAGE_SUFFIXES

PathLike = str | os.PathLike[str]

_INSIDE = "draft"  # the draft of an existing folder lies within it, since it may be a mount point
_NO_LOCKS = (errno.ENOLCK, errno.ENOSYS, errno.ENOTSUP)  # as some shares and clusters answer


def check_outputs(
    files: Iterable[PathLike | None] = (),
    folders: Iterable[PathLike | None] = (),
    *,
    inputs: Iterable[PathLike | None] = (),
    overwrite: bool = False,
) -> None:
    """Refuse an output that is an input, is named twice, exists or cannot be written.

    Nothing is created, and `None` entries are skipped. An empty folder does not count as existing.
    """
    sources = [Path(path) for path in inputs if path is not None and os.path.exists(path)]  # noqa: PTH110
    outputs = [(Path(path), False) for path in files if path is not None]
    outputs += [(Path(path), True) for path in folders if path is not None]
    seen = set()
    for path, is_folder in outputs:
        with writing(path):
            with suppress(FileNotFoundError, NotADirectoryError):
                path.stat()  # unlike `exists`, it reports a name that is too long
            if path.resolve() in seen:
                raise TrackerError(f"{path} is named for two outputs; give each its own name")
            seen.add(path.resolve())
            for source in sources:
                _check_apart(path, is_folder, source)
            (_check_folder if is_folder else _check_file)(path, overwrite)


@contextmanager
def claimed(
    files: Iterable[PathLike | None] = (),
    folders: Iterable[PathLike | None] = (),
    *,
    inputs: Iterable[PathLike | None] = (),
    overwrite: bool = False,
) -> Iterator[None]:
    """Check outputs as `check_outputs` does, and refuse them to other runs until the block ends.

    Drafts that a killed run left of them are deleted.
    """
    files, folders, inputs = list(files), list(folders), list(inputs)
    check_outputs(files, folders, inputs=inputs, overwrite=True)
    with ExitStack() as locks:
        for path in filter(None, (*files, *folders)):
            with writing(path):
                locks.enter_context(_locked(path))
                remove_drafts(path)
        check_outputs(files, folders, overwrite=overwrite)
        yield


@contextmanager
def _locked(output: PathLike) -> Iterator[None]:
    """The system drops the lock of a process that is killed, so none is ever stale.

    Where the file system has no locks, the run goes without, or nothing could be written there.
    """
    from filelock import FileLock, Timeout

    path = Path(output).resolve()
    path = path / _INSIDE if path.is_dir() and not os.access(path.parent, os.W_OK) else path
    name = path.with_name(f"{_draft_prefix(path)}.lock")
    lock = FileLock(name, blocking=False, thread_local=False)
    try:
        lock.acquire()
    except Timeout:
        raise TrackerError(
            f"another run is writing {output}; wait for it, or choose another name"
        ) from None
    except NotImplementedError:  # what earlier releases of filelock make of ENOSYS
        pass
    except OSError as error:
        if error.errno not in _NO_LOCKS:
            raise
    try:
        yield
    finally:
        with suppress(OSError):  # Windows refuses, and removes it on release
            name.unlink()
        lock.release()


def _check_apart(path: Path, is_folder: bool, source: Path) -> None:
    if path.exists() and path.samefile(source):
        raise TrackerError(f"{path} is also an input; choose another name for the output")
    # Pictures and folders of pictures would be mixed up with, or replace, one another.
    inner, outer = (source, path) if is_folder else (path, source)
    if inner.suffix.lower() in IMAGE_SUFFIXES and inner.resolve().parent == outer.resolve():
        raise TrackerError(f"the folder {outer} holds input pictures; write somewhere else")


def _check_file(path: Path, overwrite: bool) -> None:
    if path.is_dir():
        raise TrackerError(f"{path} is a folder; give a file name")
    if not path.parent.is_dir():
        raise TrackerError(f"cannot write {path}: there is no folder {path.parent}; create it")
    if path.exists():
        if not overwrite:
            raise TrackerError(f"{path} already exists; choose another name or pass --overwrite")
        if not path.is_file() or not os.access(path, os.W_OK):
            raise TrackerError(f"cannot replace {path}: it is protected; choose another name")
    _check_writable(path.resolve().parent)


def _check_folder(path: Path, overwrite: bool) -> None:
    nearest = next(folder for folder in (path, *path.resolve().parents) if folder.exists())
    if not nearest.is_dir():
        raise TrackerError(f"{nearest} is a file; give a folder for this output")
    if not overwrite and is_occupied(path):
        raise TrackerError(f"{path} is not empty; choose another folder or pass --overwrite")
    _check_writable(nearest)


def _check_writable(folder: Path) -> None:
    """Not with `tempfile`, which on Windows tries new names for ever when it is refused."""
    probe = folder / f".{secrets.token_hex(8)}"
    probe.touch(exist_ok=False)
    probe.unlink()


def is_occupied(path: Path) -> bool:
    """Whether there is a file of this name, or a folder that holds more than our own drafts."""
    if not path.is_dir():
        return path.exists()
    ours = _draft_prefix(path / _INSIDE)
    return any(not entry.name.startswith(ours) for entry in path.iterdir())


def is_folder(output: PathLike) -> bool:
    """Whether a name that could be a file or a folder means a folder."""
    slash = os.fspath(output).endswith(("/", os.sep))
    return slash or not Path(output).suffix or os.path.isdir(output)  # noqa: PTH112


@contextmanager
def writing(path: PathLike) -> Iterator[None]:
    """Turn a full disk, or any other refusal by the system, into one line that names `path`."""
    try:
        yield
    except OSError as error:
        cause = (error.strerror or str(error)).lower()
        raise TrackerError(f"cannot write {path}: {cause}; free space or write elsewhere") from None


def draft_of(path: PathLike) -> Path:
    """A fresh hidden name beside `path`, with the same extension, to write under until done."""
    path = Path(path).resolve()
    return path.with_name(f"{_draft_prefix(path)}{secrets.token_hex(3)}.partial{path.suffix}")


def remove_drafts(path: PathLike) -> None:
    """Delete what a killed run left of this output, which no running one may be writing."""
    path = Path(path).resolve()
    for target in (path, path / _INSIDE):
        for draft in target.parent.glob(f"{glob.escape(_draft_prefix(target))}*.partial*"):
            shutil.rmtree(draft) if draft.is_dir() else draft.unlink()


def _draft_prefix(path: Path) -> str:
    """Short enough for any file system, yet different for names that begin alike."""
    return f".{path.stem[:40]}.{zlib.crc32(os.fsencode(path.name)):08x}"


def may_keep(path: Path, error: BaseException | None) -> bool:
    """Whether a draft may take its name: if it is whole, or if the user cut it short (by Ctrl-C, or
    by leaving a loop) and it replaces nothing."""
    return error is None or not (isinstance(error, Exception) or is_occupied(path))


@contextmanager
def replacing(path: PathLike, keep_part: bool = False) -> Iterator[Path]:
    """Yield a draft to write to. It takes the place of `path` only if the block succeeds.

    With `keep_part`, one that the user cuts short is kept too, as `may_keep` allows.
    """
    draft, target = draft_of(path), Path(path).resolve()
    try:
        with writing(path), _placing(target, keep_part, lambda: draft.replace(target)):
            yield draft
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def replacing_folder(
    path: PathLike, stale: Iterable[str] = (), keep_part: bool = False
) -> Iterator[Path]:
    """Yield a draft folder, whose files move into `path` as for `replacing`.

    Earlier files that match the `stale` globs are removed then; all others are left alone.
    """
    path = Path(path).resolve()
    draft = draft_of(path / _INSIDE if path.is_dir() else path)
    try:
        with writing(path):
            draft.mkdir(parents=True)
            with _placing(path, keep_part, lambda: _move_in(draft, path, stale)):
                yield draft
    finally:
        shutil.rmtree(draft, ignore_errors=True)


@contextmanager
def _placing(path: Path, keep_part: bool, place: Callable[[], object]) -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        if keep_part and may_keep(path, error):
            place()
        raise
    place()


def _move_in(draft: Path, path: Path, stale: Iterable[str]) -> None:
    if not path.is_dir():
        draft.rename(path)
        return
    old = {file for pattern in stale for file in path.glob(pattern)}
    for folder, _, names in os.walk(draft):
        target = path / Path(folder).relative_to(draft)
        target.mkdir(exist_ok=True)
        for name in names:
            old.discard(Path(folder, name).replace(target / name))
    for file in old:
        file.unlink()


def set_aside(path: PathLike, contents: Iterable[str] = ()) -> None:
    """Make way for an output that grows under its own name. The earlier file, or those in a folder
    that match the `contents` globs, wait in `NAME.earlier` until `drop_earlier`."""
    path, earlier = Path(path).resolve(), _earlier(path)
    if path.is_dir():
        for file in [file for pattern in contents for file in path.glob(pattern)]:
            earlier.mkdir(exist_ok=True)
            _move_aside(file, earlier / file.name)
    elif path.exists():
        _move_aside(path, earlier)


def _move_aside(file: Path, earlier: Path) -> None:
    # If one waits already, it is the whole one, and `file` is from a run that did not finish.
    file.unlink() if earlier.exists() else file.rename(earlier)


def drop_earlier(path: PathLike) -> None:
    """Delete what `set_aside` kept, now that the new output is whole."""
    earlier = _earlier(path)
    shutil.rmtree(earlier) if earlier.is_dir() else earlier.unlink(missing_ok=True)


def _earlier(path: PathLike) -> Path:
    path = Path(path).resolve()
    return path / "pictures.earlier" if path.is_dir() else Path(f"{path}.earlier")
