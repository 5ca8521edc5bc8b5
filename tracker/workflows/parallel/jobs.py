"""The jobs file of `tracker batch`: a table whose columns are the options of `tracker track`."""

import csv
import io
import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from tracker.errors import TrackerError
from tracker.media.addresses import is_url, redacted
from tracker.workflows.track.sinks import result_beside

MAX_BYTES = 64 << 20

_STARTS = {
    "mask": "mask",
    "box": "box",
    "polygon": "outline",
    "point": "point",
    "template": "template",
}
_OBJECT = (*_STARTS, "name", "label")
_OUTPUTS = ("output", "result", "csv", "masks")
_PATHS = ("video", "mask", "template", "keyframes", *_OUTPUTS)
_OPTIONS: dict[str, tuple[str, Callable[[str], Any]]] = {
    "keyframes": ("keyframes", str),
    "position": ("position", str),
    "slice": ("slice", str),
    "channels": ("channels", str),
    "quality": ("quality", str),
    "step": ("step", int),
    "stiffness": ("stiffness", float),
    "cues": ("cues", str),
    "smooth": ("smooth", float),
    "scale": ("scale", str),
    "fps": ("fps", float),
}
_WHENS = {"at": "at", "from": "first", "to": "last"}
_WHOLE = (*_WHENS, "step", "position", "slice", "channels")
_DECIMAL = ("stiffness", "smooth", "fps", "scale", *_WHENS)
# Spreadsheets put semicolons between cells where the comma is the decimal mark. Tabs do not tell,
# so there a comma that could be one of thousands is left, and refused.
_DECIMAL_COMMA = {";": r"(?<=\d),(?=\d)", "\t": r"(?<=\d),(?=\d)(?!\d{3}(?!\d))|(?<=^0),"}
_THOUSANDS = r"[1-9]\d?\.\d00"  # a high-speed camera's rate, as such spreadsheets may show it
COLUMNS = ("video", *_OBJECT, *_WHENS, *_OPTIONS, *_OUTPUTS)

Row = dict[str, str]


@dataclass(slots=True)
class Job:
    line: int
    """Of its first row."""
    video: str
    starts: list[dict[str, str]] = field(default_factory=list)
    """Keywords for `Start`."""
    whens: list[dict[str, str]] = field(default_factory=list)
    """For each start, its `at`, `first` and `last`."""
    options: dict[str, Any] = field(default_factory=dict)
    """Keywords for `track_video`. Paths are absolute, as a cluster's workers need."""
    error: str | None = None
    """Why it cannot be run."""

    @property
    def inputs(self) -> list[str]:
        starts = (start[kind] for start in self.starts for kind in start.keys() & _PATHS)
        return list(filter(None, (self.video, self.options.get("keyframes"), *starts)))

    @property
    def outputs(self) -> list[Path]:
        return [Path(self.options[name]) for name in _OUTPUTS if name in self.options]


def read_jobs(path: Path, folder: Path | None = None) -> tuple[list[Job], list[str]]:
    """The jobs, and the names of columns that were passed over.

    Rows that differ only in their object and its frames are one job. Inputs are relative to
    the file's folder, and outputs to `folder`, which by default is the same.
    """
    home = path.resolve().parent
    folder = folder.resolve() if folder else home
    columns, lines, delimiter = _table(path)
    jobs: dict[object, Job] = {}
    for line, cells in lines:
        row = {
            name: cell
            for name, cell in zip(columns, cells, strict=False)
            if cell and name in COLUMNS
        }
        fps = row.get("fps", "")
        for name in row.keys() & _DECIMAL if delimiter in _DECIMAL_COMMA else ():
            row[name] = re.sub(_DECIMAL_COMMA[delimiter], ".", row[name])
        addresses = [name for name in row.keys() & _PATHS if _is_address(row[name], home)]
        row |= {name: redacted(row[name]) for name in addresses}
        for name in (row.keys() & _PATHS).difference(addresses):
            base = folder if name in _OUTPUTS else home
            row[name] = os.path.normpath(base / os.path.expanduser(row[name].replace("\\", "/")))  # noqa: PTH111
        own = _OBJECT if "keyframes" in row else (*_OBJECT, *_WHENS)
        shared = frozenset(item for item in row.items() if item[0] not in own)
        job = jobs.setdefault(shared, Job(line, row.get("video", "")))
        try:
            if addresses:
                raise TrackerError(f"{row[addresses[0]]} is not a file; download it first")
            if delimiter == ";" and re.fullmatch(_THOUSANDS, fps):
                raise TrackerError(f"the point in fps {fps} may mark thousands; leave it out")
            if any(
                cell and name == ""
                for name, cell in zip(columns + [""] * len(cells), cells, strict=False)
            ):
                raise TrackerError("a cell has no column; put quotes round any that holds commas")
            _add(job, row)
        except TrackerError as error:
            job.line, job.error = line, str(error)
    if not jobs:
        raise TrackerError(f"{path} has no jobs; add a row for each video below the column names")
    _name_outputs(list(jobs.values()), folder)
    _check_apart(list(jobs.values()), path.resolve())
    return list(jobs.values()), [name for name in columns if name and name not in COLUMNS]


def _is_address(cell: str, home: Path) -> bool:
    return is_url(cell) or (redacted(cell) != cell and not os.path.lexists(home / cell))


def _table(path: Path) -> tuple[list[str], list[tuple[int, list[str]]], str]:
    """The column names, from the first row that has `video`, the numbered rows below it, and
    the character between cells."""
    text = _text(path)
    for delimiter in ",;\t":
        reader = csv.reader(io.StringIO(text, ""), delimiter=delimiter, skipinitialspace=True)
        try:
            rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
        except csv.Error as error:
            raise TrackerError(
                f"{path}, line {reader.line_num}: {error}; check its quotes"
            ) from None
        rows = [(line, row) for line, row in rows if any(row) and not row[0].startswith("# ")]
        for place, (_, names) in enumerate(rows):
            columns = [name.lower().removeprefix("--") for name in names]
            if "video" in columns and len(columns) > 1:
                _check_columns(path, columns)
                below = [(line, row) for line, row in rows[place + 1 :] if row != names]
                return columns, below, delimiter
    raise TrackerError(f"{path} has no row of column names; begin it with one such as video,box")


def _text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise TrackerError(f"{path} is over {MAX_BYTES >> 20} MB; split it")
        return path.read_text("utf-8-sig")
    except OSError as error:
        raise TrackerError(f"cannot read {path}: {error.strerror}; give a CSV file") from None
    except UnicodeError:
        raise TrackerError(f"{path} is not UTF-8 text; save it as CSV UTF-8") from None


def _check_columns(path: Path, columns: list[str]) -> None:
    for name, count in Counter(columns).items():
        if name in COLUMNS and count > 1:
            raise TrackerError(f"{path} has two columns {name!r}; give each object its own row")
        if name not in COLUMNS and (meant := get_close_matches(name, COLUMNS, 1, 0.75)):
            raise TrackerError(f"{path} has an unknown column {name!r}; did you mean {meant[0]!r}?")
    if not set(columns) & {*_STARTS, "keyframes"}:
        raise TrackerError(f"{path} has no starts; add a column {', '.join(_STARTS)} or keyframes")


def _add(job: Job, row: Row) -> None:
    if not job.video:
        raise TrackerError("the video is missing; name one on every row")
    words = {name: row[name] for name in ("name", "label") if name in row}
    starts = [{kind: row[name], **words} for name, kind in _STARTS.items() if name in row]
    if len(starts) > 1 or not (starts or "keyframes" in row):
        raise TrackerError(f"give one of {', '.join(_STARTS)} or keyframes on each row")
    job.options |= {name: row[name] for name in _OUTPUTS if name in row}
    if not starts:
        job.options |= {f"{name}s": [word] for name, word in words.items()}
    for name in row.keys() & _WHOLE:
        # As pandas writes a column with empty cells; but 1.000 may be a thousand.
        if re.fullmatch(r"\d+\.(?!000$)0+", row[name]):
            row[name] = row[name].partition(".")[0]
    when = {keyword: row[name] for name, keyword in _WHENS.items() if name in row}
    if "keyframes" in row:
        job.options |= {key: word for key, word in when.items() if key != "at" or not starts}
    for start in starts:
        if (start, when) not in zip(job.starts, job.whens, strict=True):
            job.starts.append(start)
            job.whens.append(when)
    for name, (keyword, convert) in _OPTIONS.items():
        try:
            job.options |= {keyword: convert(row[name])} if name in row else {}
        except ValueError:
            form = "a whole number" if convert is int else "a number such as 0.5"
            raise TrackerError(f"cannot read {name} {row[name]!r}; give {form}") from None


def _name_outputs(jobs: list[Job], folder: Path) -> None:
    """A job that names no output is named after its video, and its folders where that is needed."""
    namesakes = defaultdict(set)
    for job in jobs:
        namesakes[Path(job.video).stem].add(job.video)
    for job in (job for job in jobs if not job.outputs and not job.error):
        video = Path(job.video)
        name, others = video.stem, namesakes[video.stem]
        if len(others) > 1:
            name = "-".join(video.relative_to(os.path.commonpath(others)).parts) or name
        job.options |= {
            "output": str(folder / f"{name}.tracked.mp4"),
            "csv": str(folder / f"{name}.tracked.csv"),
        }


def _check_apart(jobs: list[Job], path: Path) -> None:
    """Jobs run at the same time, so none may write what another reads or writes."""
    users = {path: "the jobs file"}
    for job in jobs:
        users |= {Path(name): f"an input of line {job.line}" for name in job.inputs}
    for job in (job for job in jobs if not job.error):
        job.options.setdefault("result", str(result_beside(job.outputs[0])))
        if taken := [output for output in job.outputs if output in users]:
            job.error = f"{taken[0]} is also {users[taken[0]]}; give this row its own output"
        else:
            users |= dict.fromkeys(job.outputs, f"an output of line {job.line}")
