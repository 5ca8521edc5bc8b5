"""A recording as planes along time, depth and channel, whichever files they come from."""

import math
from bisect import bisect_right
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tracker.errors import TrackerError
from tracker.media.selection import Axis, Selection
from tracker.parsing import Scale

MAX_PLANES = 10_000_000
"""In one recording: a day at a hundred frames a second."""
ALL = "all"
"""The word for playing every position, or every slice, one after another."""
MISSING = -1


class Channel(NamedTuple):
    name: str = ""
    table: np.ndarray | None = None
    """(256, 3) `uint8`: the colour of each level, if the file declares any."""


@dataclass(frozen=True, slots=True, eq=False)
class Stack:
    """The pictures of one position."""

    path: Path
    size: tuple[int, int]
    planes: np.ndarray
    """(times, slices, channels): the number that `read` takes for each plane, or `MISSING`."""
    read: Callable[[int], np.ndarray]
    """Gives a plane as it is stored: grey or RGB, of any depth. Threads may share it."""
    channels: Sequence[Channel] = (Channel(),)
    name: str = ""
    pixel: tuple[Scale, Scale] | None = None
    """The width and height of a pixel."""
    interval: float | None = None
    """Seconds from frame to frame."""
    times: np.ndarray | None = None
    """Seconds from the first frame, where each frame has its own."""
    time_is_assumed: bool = False
    """Whether the first axis is only the order of pages, which the file does not name."""
    files: frozenset[Path] = frozenset()
    """The other files that hold some of its planes."""
    cut_short: Path | None = None
    """The damaged file at which it ends early."""

    def plane(self, number: int) -> np.ndarray:
        if number == MISSING:
            raise TrackerError(f"{self.path} lacks a picture; check the recording")
        return self.read(int(number))

    def slices_as_time(self) -> "Stack":
        return replace(self, planes=self.planes.reshape(-1, 1, len(self.channels)), times=None)


class Cell(NamedTuple):
    """Where a part belongs in a whole. Each axis runs in the order in which its keys first come."""

    time: Hashable
    slice: Hashable = ""
    channel: str = ""
    position: str = ""


def check_planes(path: Path, shape: Iterable[int]) -> None:
    if math.prod(map(int, shape)) > MAX_PLANES:
        raise TrackerError(f"{path} declares over {MAX_PLANES:,} pictures; save a part of it")


def joined(path: Path, parts: Sequence[Stack], cells: Sequence[Cell] | None = None) -> Stack:
    """The parts as one stack: where their cells say, or else one after another in time."""
    first = parts[0]
    if len(parts) == 1:
        return first
    for part in parts:
        if part.size != first.size or part.planes.shape[1:] != first.planes.shape[1:]:
            raise TrackerError(
                f"{_described(part)} but {_described(first)}; keep only pictures of one kind"
            )
        if part.cut_short and part is not parts[-1]:  # later frames would get wrong numbers
            raise TrackerError(f"{part.cut_short} is cut short; mend it, or remove what follows")
    cells = cells or [Cell(place) for place in range(len(parts))]
    slices, channels = _places(c.slice for c in cells), _places(c.channel for c in cells)
    lengths: dict[Hashable, int] = {}
    for part, cell in zip(parts, cells, strict=True):
        lengths[cell.time] = max(lengths.get(cell.time, 0), len(part.planes))
    begins = dict(zip(lengths, accumulate(lengths.values(), initial=0), strict=False))
    _, depth, count = first.planes.shape
    shape = sum(lengths.values()), len(slices), depth, len(channels), count
    check_planes(path, shape)
    planes = np.full(shape, MISSING)
    offsets = list(accumulate((int(part.planes.max()) + 1 for part in parts), initial=0))
    for part, cell, offset in zip(parts, cells, offsets, strict=False):
        span = planes[begins[cell.time] :][: len(part.planes)]
        numbers = np.where(part.planes == MISSING, MISSING, part.planes + offset)
        span[:, slices[cell.slice], :, channels[cell.channel]] = numbers

    def read(number: int) -> np.ndarray:
        place = bisect_right(offsets, number) - 1
        return parts[place].read(number - offsets[place])

    examples = {cell.channel: part for part, cell in zip(parts, cells, strict=True)}
    return Stack(
        path,
        first.size,
        planes.reshape(len(planes), len(slices) * depth, -1),
        read,
        [
            Channel(f"{name} {own.name}".strip() if count > 1 else name or own.name, own.table)
            for name in channels
            for own in examples[name].channels
        ],
        pixel=first.pixel if all(part.pixel in (first.pixel, None) for part in parts) else None,
        interval=first.interval if len({part.interval for part in parts} - {None}) == 1 else None,
        cut_short=parts[-1].cut_short,
    )


def chosen_position(path: Path, stacks: Sequence[Stack], word: str | None) -> Stack:
    """One of several stacks. If each has a single moment, they are the frames of one recording."""
    alike = len({(stack.size, stack.planes.shape[1:]) for stack in stacks}) == 1
    if alike and (word == ALL or (not word and all(len(s.planes) == 1 for s in stacks))):
        return joined(path, stacks)
    return stacks[Axis(path, "position", [s.name for s in stacks], [ALL] * alike).choose(word)]


def along_time(stack: Stack, selection: Selection) -> Stack:
    """A stack of one moment is played along the axis that it has.

    ImageJ saves the pages of every plain stack as slices, and tifffile saves them as channels.
    """
    times, slices, channels = stack.planes.shape
    if selection.slice == ALL and times > 1 and slices > 1:
        return replace(stack.slices_as_time(), interval=None)
    if times == 1 and slices > 1 and selection.slice in (None, ALL):
        return stack.slices_as_time()
    unnamed = not any(own.name or own.table is not None for own in stack.channels[1:])
    if times == slices == 1 and channels > 1 and unnamed and not selection.channels:
        planes = stack.planes.reshape(-1, 1, 1)
        return replace(stack, planes=planes, channels=stack.channels[:1], times=None)
    return stack


def _places(keys: Iterable) -> dict:
    return {key: place for place, key in enumerate(dict.fromkeys(keys))}


def _described(stack: Stack) -> str:
    _, slices, channels = stack.planes.shape
    axes = f" with {slices} slice(s) and {channels} channel(s)" * (slices * channels > 1)
    return f"{stack.path} is {stack.size[0]}x{stack.size[1]}{axes}"
