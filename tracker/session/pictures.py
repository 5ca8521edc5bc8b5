"""Finding a marked example, or a sketch, in a picture or in all those of its folder."""

import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from tracker.errors import TrackerError
from tracker.localisation import Match
from tracker.media.images import list_images, read_image
from tracker.media.source import Frame
from tracker.session.base import Json, Task, command, query
from tracker.session.folder import Folder
from tracker.session.history import History
from tracker.session.marking import MarkingSession
from tracker.session.marks import Mark, Version
from tracker.session.products import command_line, typed
from tracker.session.views import rings_view
from tracker.shapes import Curves, fill
from tracker.tracking import Result
from tracker.workflows.find.locate import Located, as_json, locate_files
from tracker.workflows.find.templates import save_template

_FIELDS = {
    "angle": {"label": "Most turn, degrees", "type": "number"},
    "count": {"label": "Most matches", "type": "number"},
    "tolerance": {"label": "Tolerance, pixels", "type": "number"},
}
_COLOURS = {None: "#ffc400", True: "#3ddc84", False: "#ff5252"}  # by whether a match has passed
_CLOSING = 0.08  # of a stroke's length; if its ends are nearer, it was meant to be a ring


@dataclass(frozen=True, eq=False)
class PictureVersion(Version):
    """It has one mark, or some strokes, and never both."""

    strokes: tuple[np.ndarray, ...] = ()
    sketched_on: int = 0
    found: tuple[tuple[int, Located], ...] = ()
    command: str = ""
    """The command line of the last search."""


class PictureSession(MarkingSession[PictureVersion]):
    """Its frames are the pictures of a folder."""

    kind = "pictures"

    def __init__(self, picture: Path, folder: Folder, quality: str | None) -> None:
        super().__init__(History(PictureVersion()), quality, None)
        paths = [path for path in list_images(picture.parent) if folder.holds(path)]
        self._paths = paths if picture in paths else [picture]
        self._folder, self._start = folder, self._paths.index(picture)
        self._read = lru_cache(2)(lambda index: read_image(self._paths[index]))
        self._first_size = self._size(self._start)
        self._scratch = self.held.enter_context(tempfile.TemporaryDirectory(prefix="tracker-"))
        self.title = picture.name if len(self._paths) == 1 else picture.parent.name

    def frame(self, index: int) -> Frame:
        if not 0 <= index < len(self._paths):
            raise TrackerError(f"there is no picture {index}; reload the page")
        return Frame(index, None, None, self._read(index))

    def results(self, frame: int) -> list[Result]:
        return []

    def marks(self) -> Mapping[tuple[int, int], Mark]:
        """After a search, a gesture begins another example."""
        return {} if self.history.now.found else super().marks()

    def view(self) -> Json:
        view, version = super().view(), self.history.now
        return view | {
            "style": {"parts": ["outline", "tint"], "width": None},
            "size": self._first_size,
            "range": (0, len(self._paths) - 1),
            "start": self._start,
            "names": [path.name for path in self._paths],
            "found": [self._found_view(frame, located) for frame, located in version.found],
            "command": version.command,
        }

    def with_mark(
        self, version: PictureVersion, frame: int, object: int, mark: Mark
    ) -> PictureVersion:
        return PictureVersion(version.subjects, {(frame, object): mark})

    @query
    def outlines(self, first: int, last: int) -> dict[int, list[Json]]:
        version, shown = self.history.now, super().outlines(first, last)
        if version.strokes and version.sketched_on in shown:
            sketch = _curves_view(Curves.of(version.strokes, closed=False))
            shown[version.sketched_on].append(sketch | {"colour": "#00e5ff"})
        for frame, located in version.found:
            if frame in shown:
                shown[frame] = [_match_view(match) for match in located.matches] or shown[frame]
        return shown

    @command
    def sketch(self, frame: int, points: np.ndarray) -> None:
        """Add a stroke. One on another picture, or after a search, begins a new sketch."""
        version = self.history.now
        before = version.strokes if version.sketched_on == frame and not version.found else ()
        strokes = (*before, points)
        self.history.push(PictureVersion(version.subjects, strokes=strokes, sketched_on=frame))

    @command
    def find(self, frame: int | None, values: dict) -> None:
        """Search one picture, or all of them."""
        version, given = self.history.now, typed(values, _FIELDS)
        options: Json = {"tolerance": given["tolerance"]} if "tolerance" in given else {}
        if "count" in given:
            options["max_matches"] = int(np.nan_to_num(given["count"], posinf=1e6, neginf=0))
        flags = dict(options)
        if "angle" in given:
            options["angles"] = -abs(given["angle"]), abs(given["angle"])
            flags["angles"] = "{:g}:{:g}".format(*options["angles"])
        frames = range(len(self._paths)) if frame is None else [self.frame(frame).index]
        paths = [self._paths[index] for index in frames]
        template = self._template(version)
        where = self._folder.name_of(paths[0].parent if len(paths) > 1 else paths[0])

        def work(task: Task) -> None:
            found = locate_files(template, paths, progress=task.report, **options)
            line = command_line(("locate", template.name, where), flags)
            with self.lock:
                searched = tuple(zip(frames, found, strict=True))
                self.history.push(replace(version, found=searched, command=line))
                self.downloads.clear()
                self.offer(template)
                self.changed()

        self.start("Searching", work)

    @command
    def save_matches(self) -> int:
        found = [
            replace(located, image=self._folder.name_of(self._paths[frame]))
            for frame, located in self.history.now.found
        ]
        path = self._new_file("matches.json")
        path.write_text(as_json(found), encoding="utf-8")
        return self.offer(path)

    def _new_file(self, name: str) -> Path:
        return Path(tempfile.mkdtemp(dir=self._scratch), name)

    def _template(self, version: PictureVersion) -> Path:
        """As a file, so that the command line can do the same."""
        for (frame, _), mark in version.settled_marks().items():
            path = self._new_file("example.npz")
            save_template(path, self._read(frame), fill(mark.outline, self._size(frame)))
            return path
        if not version.strokes:
            raise TrackerError(
                "there is nothing to look for yet; mark an example, or draw a sketch"
            )
        path = self._new_file("sketch.svg")
        path.write_text(_svg(version.strokes, self._size(version.sketched_on)), encoding="utf-8")
        return path

    def _found_view(self, frame: int, located: Located) -> Json:
        return {
            "frame": frame,
            "name": self._paths[frame].name,
            "count": len(located.matches),
            "failed": sum(match.passed is False for match in located.matches),
            "error": located.error or "",
        }


def _svg(strokes: tuple[np.ndarray, ...], size: tuple[int, int]) -> str:
    shapes = []
    for stroke in strokes:
        length = np.linalg.norm(np.diff(stroke, axis=0), axis=1).sum()
        tag = (
            "polygon" if np.linalg.norm(stroke[0] - stroke[-1]) < _CLOSING * length else "polyline"
        )
        points = " ".join(f"{x:.1f},{y:.1f}" for x, y in stroke.tolist())
        shapes.append(f'<{tag} points="{points}" fill="none" stroke="black"/>')
    opening = '<svg xmlns="http://www.w3.org/2000/svg" width="{}" height="{}">'.format(*size)
    return "\n".join([opening, *shapes, "</svg>\n"])


def _curves_view(curves: Curves) -> Json:
    return {"object": 0, "rings": rings_view(curves), "closed": curves.closed.tolist()}


def _match_view(match: Match) -> Json:
    verdict = "pass" if match.passed else "fail"
    inspected = match.passed is not None
    return _curves_view(match.curves) | {
        "colour": _COLOURS[match.passed],
        "caption": f"{verdict}, {match.deviation:.1f} px" if inspected else f"{match.score:.0%}",
        "flaws": [defect.outline.round(1).tolist() for defect in match.defects],
    }
