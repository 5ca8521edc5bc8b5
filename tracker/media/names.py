"""What the names of a folder's files say: their order, time, slice, channel and position."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from natsort import natsort_keygen, ns

from tracker.errors import TrackerError
from tracker.media.stack import Cell

_AXES = {
    "T": ("t", "tp", "time", "timepoint", "frame", "sk"),
    "Z": ("z", "slice", "plane"),
    "C": ("c", "ch", "chan", "channel", "w", "wavelength"),
    "R": ("s", "p", "xy", "pos", "position", "site", "series", "fov", "field", "well"),
}
_AXIS_OF = {word: axis for axis, words in _AXES.items() for word in words}
_FIELD = re.compile(r"(?:([a-z]+)[-_ =]?)?([0-9]+(?:\.[0-9]+)?)", re.IGNORECASE)
_FRACTION = re.compile(r"(?<=[0-9])[.,]([0-9]+)")
_NUMBER = re.compile(r"([0-9]+)(?:[.,]([0-9]+))?")
_CLOCK = re.compile(r"[0-9]{2}(?:[-_:. Tydhm]{1,2}[0-9]{2}(?![0-9])){2,}")
_MOST = 2 / 3  # of the names: where so many follow one pattern, the rest are strays

_natural = natsort_keygen(alg=ns.PATH | ns.IGNORECASE)


def in_order(paths: Sequence[Path]) -> list[Path]:
    """Natural order: 2 before 10, and 0.25 before 0.5."""
    fractions = {digits for path in paths for digits in _FRACTION.findall(path.stem)}
    longer = [digits for digits in fractions if len(digits) > 1]
    # In `take1.9`, `take1.10` the second number is a count: a fraction would not end in 0.
    counts = any(d[-1] == "0" for d in longer) and not any(d[0] == "0" for d in longer)
    width = 0 if counts else max(map(len, fractions), default=0)

    def key(path: Path) -> object:
        if not width:
            return _natural(path)
        scaled = _NUMBER.sub(lambda match: match[1] + (match[2] or "").ljust(width, "0"), path.stem)
        return _natural(path.parent / f"{scaled}{path.suffix}")

    return sorted(sorted(paths), key=key)  # type: ignore[arg-type]


class _Field(NamedTuple):
    axis: str
    value: float
    text: str
    span: tuple[int, int]
    """Of the number, in the name."""


Column = list[_Field]
"""One field of each name."""


def declares_time(paths: Sequence[Path]) -> bool:
    """Whether the names count time points, as `t001` and `t002` do."""
    return bool(_named_column([_fields(_plain(path)) for path in paths], "T"))


def differ_in_words(names: Iterable[str]) -> bool:
    return len({re.sub(r"[\W\d_]+", "", name).lower() for name in names}) > 1


def cells_of(paths: Sequence[Path]) -> list[Cell]:
    """Where each file belongs. Names say more than order only if a frame's number comes twice."""
    cells = _cells(paths)
    if not _has_axes(cells):  # unless a stray file hides what the other names say
        patterns = [tuple(field.axis for field in _fields(_plain(path))) for path in paths]
        usual, count = Counter(patterns).most_common(1)[0]
        alike = [path for path, own in zip(paths, patterns, strict=True) if own == usual]
        if _MOST * len(paths) <= count < len(paths) and _has_axes(_cells(alike)):
            stray = paths[[own == usual for own in patterns].index(False)]
            raise TrackerError(
                f"{stray} is not named like {alike[0].name}; move it out of the folder"
            )
    return cells


def _has_axes(cells: list[Cell]) -> bool:
    return len({cell[1:] for cell in cells}) > 1 and len({cell.time for cell in cells}) > 1


def _cells(paths: Sequence[Path]) -> list[Cell]:
    names = [_plain(path) for path in paths]
    fields = [_fields(name) for name in names]
    time, depth, channel, position = (_named_column(fields, axis) for axis in "TZCR")
    count = time or _counting_column(fields)
    times = [field.value for field in count] or [0] * len(names)
    if len(set(times)) == len(names):
        return [Cell(time) for time in times]

    def cells(times: Sequence[Hashable], positions: Sequence[str]) -> list[Cell]:
        slices, channels = ([f.text for f in c] or [""] * len(names) for c in (depth, channel))
        return list(map(Cell, times, slices, channels, positions))

    for positions in ([""] * len(names), [field.text for field in position]):
        if positions and len(set(found := cells(times, positions))) == len(names):
            return found
    rests = _without(names, count, depth, channel)
    if count and _are_series(rests, times) and len(set(found := cells(times, rests))) == len(names):
        return found
    found = cells(_without(names, depth, channel), [""] * len(names))
    return found if len(set(found)) == len(names) else [Cell(path) for path in paths]


def _plain(path: Path) -> str:
    """A date and a clock become one number, since their parts start again as a count does."""
    return _CLOCK.sub(lambda match: re.sub(r"\D", "", match[0]), path.stem) + path.suffix


def _fields(name: str) -> list[_Field]:
    return [
        _Field(_AXIS_OF.get((match[1] or "").lower(), ""), float(match[2]), match[0], match.span(2))
        for match in _FIELD.finditer(name.rpartition(".")[0])
    ]


def _varying(column: Column) -> Column:
    return column if len({field.value for field in column}) > 1 else []


def _named_column(fields: list[list[_Field]], axis: str) -> Column:
    """The numbers that every name marks as this axis, if they differ."""
    marked = [[field for field in own if field.axis == axis] for own in fields]
    return next((c for c in map(list, zip(*marked, strict=False)) if _varying(c)), [])


def _counting_column(fields: list[list[_Field]]) -> Column:
    """Of the unmarked numbers, those that repeat the least."""
    unmarked = [[field for field in own if not field.axis] for own in fields]
    columns = [*zip(*(own[::-1] for own in unmarked), strict=False), *zip(*unmarked, strict=False)]
    return min(
        filter(_varying, map(list, columns)),
        key=lambda column: max(Counter(field.value for field in column).values()),
        default=[],
    )


def _without(names: list[str], *columns: Column) -> list[str]:
    rests = []
    for place, name in enumerate(names):
        for begin, end in sorted((c[place].span for c in columns if c), reverse=True):
            name = f"{name[:begin]}*{name[end:]}"
        rests.append(name)
    return rests


def _are_series(rests: list[str], times: Sequence[float]) -> bool:
    """Whether the count runs under several wordings, or starts afresh under each other number."""
    begins: dict[str, float] = {}
    for rest, time in zip(rests, times, strict=True):
        begins[rest] = min(begins.get(rest, time), time)
    return differ_in_words(begins) or len(set(begins.values())) == 1
