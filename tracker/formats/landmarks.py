"""Landmark and outline files: iBUG `.pts`, AAM-API `.asf`, CSV and LabelMe JSON."""

import csv
import re
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path, PureWindowsPath

import numpy as np
from natsort import natsorted

from tracker.errors import TrackerError
from tracker.shapes import Curves

SUFFIXES = (".pts", ".asf", ".csv", ".tsv", ".json")
MAX_BYTES = 100 << 20  # LabelMe keeps a copy of the picture in its file
MAX_TABLE_BYTES = 4 << 20
_FARTHEST = 1e7  # px
_AXIS = re.compile(r"(?:.*[\s_.-])?([xy])(?:[\s_.-]?(?:px|pixels?|coord\w*|pos\w*)|\s*[(\[].*)?")
_THOUSANDS = re.compile(r"-?[1-9]\d?,\d{3}(\.\d*)?")
_COMMENT = re.compile(r"#(?!\s*[xX]$|\S*[!?]$|N/A$|$)")  # not a header, nor a spreadsheet's error
_SUMMARIES = frozenset({"total", "sum", "mean", "average", "sd", "min", "max"})
_NAME_COLUMNS = ("name", "label", "landmark", "point", "id", "index")


@dataclass(frozen=True, slots=True, eq=False)
class Marks:
    """What one file marks on its picture."""

    curves: Curves
    """In pixels from the picture's corner. A landmark that joins no other is a piece of its own."""
    labels: tuple[str, ...] | None = None
    """For outlines, what each ring was drawn round; None for landmarks."""
    names: tuple[str, ...] | None = None
    """One for each landmark, all different, if the file names them."""
    relative: bool = False
    """Whether the points are fractions of the picture's width and height."""
    picture: str | None = None
    """The picture's file name, if the file gives it."""


def read_marks(path: Path) -> Marks:
    """Read a file by its suffix."""
    suffix = path.suffix.lower()
    try:
        if path.stat().st_size > (most := MAX_BYTES if suffix == ".json" else MAX_TABLE_BYTES):
            raise TrackerError(f"it is over {most >> 20} MB; give one object's points in a file")
        text = path.read_text("utf-8-sig")
        marks = {".pts": _pts, ".asf": _asf, ".json": _labelme}.get(suffix, _table)(text)
        if len(marks.curves.points) < 3:
            raise TrackerError("it has fewer than 3 points; mark the object, or remove the file")
    except OSError as error:
        raise TrackerError(f"cannot read {path}: {error.strerror}; check the file") from None
    except UnicodeError:
        raise TrackerError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    except TrackerError as error:
        raise TrackerError(f"{path}: {error}") from None
    return marks


def _lines(text: str) -> list[tuple[int, str]]:
    """Numbered lines, without blank ones and comments."""
    lines = (re.split(r"#|//", line)[0].strip() for line in text.split("\n"))
    return [(number, line) for number, line in enumerate(lines, 1) if line]


def _number(word: str, line: int) -> float:
    try:
        if abs(value := float(word.replace("−", "-"))) < _FARTHEST:
            return value
    except ValueError:
        pass
    raise TrackerError(f"line {line} has {word[:30]!r} for a coordinate; give a plain number")


def _check_count(stated: str, found: int) -> None:
    if not stated.isdecimal() or stated.lstrip("0") != str(found).lstrip("0"):
        raise TrackerError(f"it announces {stated[:30]} points but has {found}; correct the file")


def _unjoined(points: np.ndarray | list[list[float]]) -> Curves:
    array = np.array(points, np.float64).reshape(-1, 2)
    return Curves(array, np.arange(len(array) + 1), np.zeros(len(array), np.bool_))


def _pts(text: str) -> Marks:
    """The centre of the first pixel is (1, 1)."""
    points, stated = [], None
    for number, line in _lines(re.sub(r"[{}]", " ", text)):
        if field := re.fullmatch(r"([a-z]\w*)\s*:\s*(.*)", line.lower()):
            stated = field[2] if field[1] == "n_points" else stated
            continue
        words = line.split() if len(line.split()) == 2 else line.split(",")
        if len(words) != 2:
            raise TrackerError(f"line {number} is not a point; give x and y with a space between")
        points.append([_number(word.strip(" ,").replace(",", "."), number) - 0.5 for word in words])
    if stated is not None:
        _check_count(stated, len(points))
    return Marks(_unjoined(points))


def _asf(text: str) -> Marks:
    """A count, then rows of path, type, x, y, point, from and to, then the picture's name."""
    lines = _lines(text)
    rows = [(number, line.split()) for number, line in lines[1:]]
    picture = None
    if rows and re.search(r"\.[A-Za-z]\w+$", lines[-1][1]):
        picture, rows = PureWindowsPath(lines[-1][1]).name, rows[:-1]
    for number, words in rows:
        if len(words) < 7:
            raise TrackerError(f"line {number} has {len(words)} columns, not 7; correct the file")
    _check_count(lines[0][1] if lines else "0", len(rows))
    pieces, closed = [], []
    for _, group in groupby(rows, key=lambda row: row[1][0]):
        chain = list(group)
        pieces.append([[_number(w.replace(",", "."), n) for w in words[2:4]] for n, words in chain])
        closed.append(len(chain) > 2 and chain[-1][1][6] == chain[0][1][4])
    return Marks(Curves.of(map(np.array, pieces), closed), relative=True, picture=picture)


def _table(text: str) -> Marks:
    """A row for each point: under columns `x` and `y`, or as `x,y` or `name,x,y` with no header."""
    tables = [_rows(text, delimiter) for delimiter in "\t;,"] + [
        _rows(text.replace("\t", " "), " ")
    ]
    for rows in tables:
        for place, (_, header) in enumerate(rows):
            names = [name.lower() for name in header]
            axes = [found[1] if (found := _AXIS.fullmatch(name)) else "" for name in names]
            axes = names if {"x", "y"} <= set(names) else axes
            if "x" in axes and "y" in axes:
                if {"frame", "object", "state"} <= set(names):
                    raise TrackerError("it holds tracks, not landmarks; give the result (.jsonl)")
                if axes.count("x") + axes.count("y") > 2:
                    raise TrackerError("it has several x or y columns; keep one of each")
                named = [names.index(name) for name in _NAME_COLUMNS if name in names]
                below = [row for row in rows[place + 1 :] if row[1] != header]
                return _points(below, axes.index("x"), axes.index("y"), named, len(header))
    for rows in tables:
        widths = {len(cells) for _, cells in rows}
        if widths == {2}:
            return _points(rows, 0, 1, [], 2)
        firsts = [cells[0] for _, cells in rows]
        counted = any(firsts == [str(i + base) for i in range(len(rows))] for base in (0, 1))
        if widths == {3} and (counted or all(first[:1].isalpha() for first in firsts)):
            return _points(rows, 1, 2, [0], 3)
    raise TrackerError("it has no columns x and y; give a row for each point, under a header x,y")


def _rows(text: str, delimiter: str) -> list[tuple[int, list[str]]]:
    reader = csv.reader(text.split("\n"), delimiter=delimiter, skipinitialspace=True)
    try:
        rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
    except csv.Error as error:
        raise TrackerError(f"line {reader.line_num}: {error}; check its quotes") from None
    for _, cells in rows:
        while cells and not cells[-1]:
            cells.pop()
    return [(n, cells) for n, cells in rows if cells and not _COMMENT.match(cells[0])]


def _points(
    rows: list[tuple[int, list[str]]], x: int, y: int, named: list[int], width: int
) -> Marks:
    rows = [row for row in rows if _SUMMARIES.isdisjoint(cell.lower() for cell in row[1][:2])]
    for number, cells in rows:
        if not max(x, y) < len(cells) <= width:
            raise TrackerError(f"line {number} does not match the columns; give each point x and y")
    words = [(number, cells[column]) for number, cells in rows for column in (x, y)]
    commas = [(number, word) for number, word in words if "," in word]
    if 0 < len(commas) < len(words) and all(_THOUSANDS.fullmatch(word) for _, word in commas):
        raise TrackerError(
            f"line {commas[0][0]} has {commas[0][1]!r}, whose comma could mark thousands or"
            " decimals; write numbers as 1234.5"
        )
    points = np.reshape([_number(word.replace(",", "."), n) for n, word in words], (-1, 2))
    for column in named:
        names = tuple("".join(cells[column : column + 1]).casefold() for _, cells in rows)
        if all(names) and len(set(names)) == len(names):
            return Marks(_unjoined(points), names=names)
    return Marks(_unjoined(points))


def _labelme(text: str) -> Marks:
    """Points and lines are landmarks, in the order of their labels. Else polygons are outlines."""
    from tracker.formats.labels.labelme import checked_labelme
    from tracker.formats.schema import parse_json

    file = checked_labelme(parse_json(text, "the file"), "the file")
    shapes = [(s.kind, str(s.label), np.array(s.points, np.float64)) for s in file.shapes]
    picture = PureWindowsPath(file.image_path).name if file.image_path else None
    marks = [shape for shape in shapes if shape[0] in ("point", "points", "line", "linestrip")]
    rings = [shape for shape in shapes if shape[0] == "polygon"]
    if not marks and not rings:
        raise TrackerError("it has no points, lines or polygons; mark the object with those")
    for _, label, points in marks or rings:
        if points.shape[1:] != (2,) or not (abs(points) < _FARTHEST).all():
            raise TrackerError(f"the shape {label!r} does not have x, y points; draw it again")
    if not marks:
        labels = tuple(label for _, label, _ in rings)
        return Marks(Curves.of(points for _, _, points in rings), labels, picture=picture)
    # Shapes with one label keep the order in which they were drawn.
    marks = natsorted(marks, key=lambda shape: shape[1].strip().casefold())
    pieces = [p for kind, _, own in marks for p in (own if kind.startswith("point") else [own])]
    each = [label.strip().casefold() for _, label, points in marks for _ in points]
    names = tuple(
        f"{label} #{k}" if k > 1 else label
        for label, run in groupby(each)
        for k, _ in enumerate(run, 1)
    )
    return Marks(Curves.of(pieces, False), names=names, picture=picture)
