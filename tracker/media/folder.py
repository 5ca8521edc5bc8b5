"""A folder of pictures, stacks or DICOM files, as one recording."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from tracker.errors import TrackerError
from tracker.media import images
from tracker.media.names import cells_of, declares_time, differ_in_words
from tracker.media.selection import Selection
from tracker.media.stack import Cell, Stack, along_time, chosen_position, joined

_SUFFIXES = images.IMAGE_SUFFIXES | {".btf", ".lsm", ".stk", ".tf8"}


def list_recording(folder: Path) -> list[Path]:
    """The files that hold a folder's frames, in order."""
    if pictures := images.list_files(folder, _SUFFIXES):
        return pictures
    others = (file for file in images.list_files(folder, None) if file.name != "DICOMDIR")
    return [file for file in others if file.is_file() and images.is_dicom(file)]


def folder_stack(folder: Path, selection: Selection) -> tuple[Stack, list[str]]:
    """The chosen position, and the name of the first file of each moment that the names tell."""
    files = list_recording(folder)
    if not files:
        raise TrackerError(f"{folder} holds no pictures; give a video, or a folder of its frames")
    if files[0].suffix.lower() not in _SUFFIXES:
        return _dicom_series(folder, files, selection), []

    # The files of one OME or Micro-Manager recording name each other, so the first gives them all.
    first = images.file_stacks(files[0])
    if linked := _linked(files, first):
        return chosen_position(folder, linked, selection.position), []
    positions: dict[str, dict[Path, Cell]] = defaultdict(dict)
    for file, cell in zip(files, _cells(files, first[0]), strict=True):
        positions[cell.position][file] = cell
    # Only the chosen position's files are opened, so others may be of any size or kind.
    outlines = [_outline(folder, name, own) for name, own in positions.items()]
    chosen = chosen_position(folder, outlines, selection.position if len(outlines) > 1 else None)
    if chosen in outlines:
        cells = positions[chosen.name]
    else:
        cells = {
            file: cell._replace(time=(name, cell.time))
            for name, own in positions.items()
            for file, cell in own.items()
        }
    return _assembled(folder, cells, selection.position if len(outlines) == 1 else None)


def _cells(files: list[Path], first: Stack) -> list[Cell]:
    cells = cells_of(files)
    times, slices, channels, positions = (len(set(keys)) for keys in zip(*cells, strict=True))
    if first.planes.size == 1 and len(files) in (slices, channels) and times == 1:
        return [Cell(file) for file in files]  # whatever their number is called, it alone counts
    only_order = slices == channels == positions == 1 and not declares_time(files)
    if (
        len(first.planes) * first.planes.shape[1] > 1
        and only_order
        and differ_in_words(f.stem for f in files)
    ):
        return [
            Cell(0, position=file.name) for file in files
        ]  # the parts of one would differ in numbers
    return cells


def _linked(files: list[Path], stacks: list[Stack]) -> list[Stack] | None:
    named = {files[0].resolve()}.union(*(stack.files for stack in stacks))
    if len(named) == 1:
        return None
    if stray := next((file for file in files if file.resolve() not in named), None):
        raise TrackerError(
            f"{files[0]} and {stray.name} are of different recordings; give one of the files"
        )
    return stacks


def _outline(folder: Path, name: str, cells: dict[Path, Cell]) -> Stack:
    """A position as far as its names tell. A stack's file may hold any number of moments."""
    moments = len({cell.time for cell in cells.values()})
    if moments == 1 and images.is_tiff(file := next(iter(cells))):
        moments = len(along_time(images.file_stacks(file)[0], Selection()).planes)
    return Stack(folder, (0, 0), np.zeros((moments, 1, 1), int), np.zeros, name=name)


def _assembled(
    folder: Path, cells: dict[Path, Cell], position: str | None
) -> tuple[Stack, list[str]]:
    files = list(cells)
    parts = {files[0]: _part(files[0], position)}
    failures: dict[Path, TrackerError] = {}
    for file in files[1:]:
        try:
            parts[file] = _part(file, position)
        except TrackerError as error:
            failures[file] = error
    _check_sizes(list(parts.values()))
    cut_short = None
    while files[-1] in failures:
        cut_short = files.pop()
    first = parts[files[0]]
    for file in failures.keys() & set(files):
        if len(first.planes) > 1:  # nothing says how many frames it had
            raise failures[file]
        parts[file] = replace(first, path=file, read=partial(_fail, failures[file]))
    if declares_time(files):  # each file is one moment, so its pages are something else
        parts = {file: _pages_as_slices(part) for file, part in parts.items()}
    stack = joined(folder, [parts[file] for file in files], [cells[file] for file in files])
    names: dict[object, str] = {}
    for file in files:
        names.setdefault(cells[file].time, file.name)
    return replace(stack, cut_short=stack.cut_short or cut_short), list(names.values())


def _part(file: Path, position: str | None) -> Stack:
    stack = chosen_position(file, images.file_stacks(file), position)
    if stack.planes.size > 1 or not images.is_tiff(file):
        return stack
    # Thousands of parsed headers would take much memory, so a lone page's is parsed again.
    return replace(
        stack, read=lambda _: chosen_position(file, images.file_stacks(file), position).read(0)
    )


def _fail(error: TrackerError, _: int) -> np.ndarray:
    raise TrackerError(str(error))


def _pages_as_slices(part: Stack) -> Stack:
    if not part.time_is_assumed:
        return part
    return replace(part, planes=part.planes.reshape(1, -1, part.planes.shape[2]), times=None)


def _check_sizes(parts: Sequence[Stack]) -> None:
    size = Counter(part.size for part in parts).most_common(1)[0][0]
    for part in parts:
        if part.size != size:
            raise TrackerError(
                f"{part.path} is {part.size[0]}x{part.size[1]} but the other frames are "
                f"{size[0]}x{size[1]}; move it out of the folder"
            )


def _dicom_series(folder: Path, files: list[Path], selection: Selection) -> Stack:
    """DICOM files say where they belong, and their names mean nothing."""
    from tracker.media.dicom import dicom_stack

    series: dict[str, list[tuple[Stack, Cell]]] = defaultdict(list)
    visits: Counter[tuple] = Counter()
    for part, cell in sorted(map(dicom_stack, files), key=lambda pair: pair[1].time):  # type: ignore[arg-type,return-value]
        name = cell.position if len(part.planes) == 1 else part.path.name  # a cine is a whole
        visits[name, cell.slice] += 1
        series[name].append((part, cell._replace(time=visits[name, cell.slice])))
    stacks = [
        replace(joined(folder, *zip(*own, strict=True)), name=name) for name, own in series.items()
    ]
    return chosen_position(folder, stacks, selection.position)
