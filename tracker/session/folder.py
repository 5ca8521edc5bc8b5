"""The files that a session may touch: those under one folder, and those that it was given."""

import os
import re
from collections.abc import Iterable
from itertools import count
from pathlib import Path
from typing import Any

from natsort import natsorted, ns

from tracker.errors import TrackerError

_MOST_LISTED = 500
_ORDER = ("folder", "video", "result", "picture")


class Folder:
    def __init__(self, root: Path, given: Iterable[Path] = ()) -> None:
        self.root = root.resolve()
        self._allowed = [self.root, *(path.resolve() for path in given)]

    def allow_through(self, result: Path, video: Path) -> None:
        """Naming a result on the command line names its video too."""
        if result in self._allowed:
            self._allowed.append(video.resolve())

    def resolve(self, name: str | Path) -> Path:
        """The real path, with links followed. One that leads outside is refused."""
        path = Path(os.path.realpath(self.root / name)) if "\0" not in str(name) else None
        if path is None or not self.holds(path):
            raise TrackerError(
                f"{name} is outside the studio's folder; start the studio in a folder that holds it"
            )
        return path

    def resolve_all(self, name: str | Path) -> Path:
        """The same for a video, which may be a folder whose files are links themselves."""
        path = self.resolve(name)
        for inner in path.iterdir() if os.path.isdir(path) else ():  # noqa: PTH112
            if inner.is_symlink():
                self.resolve(inner)
        return path

    def holds(self, path: Path) -> bool:
        real = Path(os.path.realpath(path))
        return any(real.is_relative_to(allowed) for allowed in self._allowed)

    def name_of(self, path: Path) -> str:
        """As it would be typed in the folder."""
        path = path.absolute()
        return (
            path.relative_to(self.root).as_posix() if path.is_relative_to(self.root) else str(path)
        )

    def free(self, name: str) -> Path:
        """A new file's path, in the folder itself, named as nearly as may be."""
        wish = Path(re.sub(r'[\x00-\x1f/\\:*?"<>|]', "_", name).lstrip(". ") or "file")
        stems = (wish.stem[:100] + f"-{number}" * (number > 1) for number in count(1))
        paths = (self.root / f"{stem}{wish.suffix[:20]}" for stem in stems)
        return next(path for path in paths if not os.path.lexists(path))

    def listing(self, name: str) -> dict[str, Any]:
        """What can be opened in a folder, and the way to it."""
        folder = self.resolve(name)
        try:
            paths = [path for path in folder.iterdir() if not path.name.startswith(".")]
        except OSError as error:
            raise TrackerError(f"cannot list {name}: {error.strerror}; choose another") from None
        kinds = {path: kind for path in paths if (kind := kind_of(path)) and self.holds(path)}
        for video in [path for path, kind in kinds.items() if kind == "video"]:
            kinds.pop(work_beside(video), None)  # opening the video opens that
        ordered = natsorted(kinds, lambda p: (_ORDER.index(kinds[p]), p.name), alg=ns.IGNORECASE)
        trail = [folder, *(up for up in folder.parents if up.is_relative_to(self.root))]
        return {
            "trail": [{"name": up.name or "/", "path": self.name_of(up)} for up in trail[::-1]],
            "entries": [self._entry(path, kinds[path]) for path in ordered[:_MOST_LISTED]],
            "more": max(len(ordered) - _MOST_LISTED, 0),
            "pictures": sum(kind == "picture" or _is_tiff(p) for p, kind in kinds.items()),
        }

    def _entry(self, path: Path, kind: str) -> dict[str, str]:
        note = "Earlier work" if kind == "result" else kind.capitalize()
        if kind == "video" and work_beside(path).exists():
            note = "Video, with saved work"
        return {"name": path.name, "path": self.name_of(path), "kind": kind, "note": note}


def kind_of(path: Path) -> str | None:
    """`folder`, `video`, `result` or `picture`, going by its name."""
    # These load the decoders, which the first screen does not otherwise wait for.
    from tracker.media.images import IMAGE_SUFFIXES
    from tracker.media.video import VIDEO_SUFFIXES

    suffix = path.suffix.lower()
    if os.path.isdir(path):  # noqa: PTH112  (Path.is_dir raises on some names)
        return "folder"
    if suffix == ".jsonl":
        return "result"
    return "video" if suffix in VIDEO_SUFFIXES else "picture" if suffix in IMAGE_SUFFIXES else None


def work_beside(video: Path) -> Path:
    """Where the studio keeps its work on a video, unless that name is taken."""
    return video.with_name(f"{video.name if video.is_dir() else video.stem}.studio.jsonl")


def _is_tiff(path: Path) -> bool:
    return path.suffix.lower() in (".tif", ".tiff")
