"""Stacks of still pictures, read as video."""

from bisect import bisect_right
from contextlib import suppress
from functools import reduce
from pathlib import Path

import cv2
import numpy as np

from tracker.errors import TrackerError
from tracker.media.levels import (
    CHANNEL_COLOURS,
    SURVEY_PIXELS,
    Levels,
    colour_table,
    coloured,
    levels_of,
    spanning,
    to_8_bit,
)
from tracker.media.selection import Axis, Selection
from tracker.media.source import TIME_SLACK, Frame, Frames, Video
from tracker.media.stack import ALL, Channel, Stack, along_time

_PROJECTION = "max"
_REAL_TIME = 5, 120  # frames a second between which a recording can be watched as it was made
_SQUARE = 0.005  # how far a pixel's sides may differ, since files round them
# Stretched over its own range, a channel that holds only noise would drown the others in a merge.
_LEAST_SIGMAS = 32


class StackVideo(Video):
    """The chosen slice of a stack, with the chosen channels merged."""

    def __init__(self, path: Path, stack: Stack, selection: Selection) -> None:
        super().__init__(path, stack.size)
        self._stack = stack = along_time(stack, selection)
        self.expected = len(stack.planes)
        self._planes = stack.planes[:, self._chosen_slices(selection.slice)]
        self._channels = self._chosen_channels(selection.channels)
        self._levels = self._survey()
        self._calibrate()
        if stack.cut_short:
            where = f"{stack.cut_short} breaks off after frame {self.expected - 1}"
            self._broke(self.expected, f"{where}; the frames up to there were used")

    @property
    def real_time(self) -> bool:
        return self.rate is not None and _REAL_TIME[0] <= self.rate <= _REAL_TIME[1]

    def count(self) -> int:
        return len(self._planes)

    def _chosen_slices(self, word: str | None) -> slice:
        if word in (_PROJECTION, ALL):
            return slice(None)
        names = [""] * self._stack.planes.shape[1]
        place = Axis(self.path, "slice", names, [_PROJECTION, ALL]).choose(word)
        return slice(place, place + 1)

    def _chosen_channels(self, words: str | None) -> dict[int, np.ndarray | None]:
        """The colour table of each. One that is chosen alone is grey, which shows the most."""
        channels = self._stack.channels
        # The red, green and blue of a colour picture are channels too, for whoever chooses.
        self._splits_colour = bool(words) and len(channels) == 1 and self._first().ndim == 3
        if self._splits_colour:
            channels = [Channel(n, colour_table(c)) for n, c in CHANNEL_COLOURS.items()][:3]
        axis = Axis(self.path, "channels", [channel.name for channel in channels])
        places = list(dict.fromkeys(map(axis.choose, words.split(",")))) if words else None
        if places and len(places) == 1:
            return {places[0]: None}
        tables = {place: channels[place].table for place in places or range(len(channels))}
        if len(tables) == 1:
            return tables
        colours = "in their own colours"
        if len({table.tobytes() for table in tables.values() if table is not None}) < len(tables):
            if len(tables) > len(CHANNEL_COLOURS):
                raise axis.undecided()
            tables = dict(zip(tables, map(colour_table, CHANNEL_COLOURS.values()), strict=False))
            colours = f"as {', '.join(list(CHANNEL_COLOURS)[: len(tables)])}"
        if not words:
            listed = ", ".join(f"{place + 1} {axis.names[place]}".strip() for place in tables)
            self.notes.append(f"Channels {listed} are merged {colours}; choose with --channels.")
        return tables

    def _calibrate(self) -> None:
        stack, count = self._stack, self.count()
        self._times = None if stack.times is None else stack.times[:count]
        if self._times is not None and count > 1:
            self.rate = (count - 1) / float(self._times[-1])
        elif stack.interval:
            self._times, self.rate = np.arange(count) * stack.interval, 1 / stack.interval
        else:
            self._times = None
        if stack.pixel:
            across, down = stack.pixel
            if across.unit == down.unit and abs(across.length / down.length - 1) <= _SQUARE:
                self.scale = across
            else:
                self.notes.append(
                    f"The pixels of {self.path} are {across.length:g} {across.unit} by"
                    f" {down.length:g} {down.unit}, so no one scale fits; make them square to"
                    " measure in real units."
                )

    def _index_at_time(self, seconds: float) -> int:
        if self._times is None or self.rate is None:
            return super()._index_at_time(seconds)
        end = self._times[-1] + 1 / self.rate
        if not 0 <= seconds <= end + TIME_SLACK:
            raise TrackerError(f"{seconds:g}s is outside {self.path}; give 0s to {end:.2f}s")
        return bisect_right(self._times, seconds + TIME_SLACK) - 1

    def _first(self) -> np.ndarray:
        return self._stack.plane(self._planes[0, 0, 0])

    def _values(self, index: int, channel: int) -> np.ndarray:
        numbers = self._planes[index, :, 0 if self._splits_colour else channel]
        values = reduce(np.fmax, map(self._stack.plane, numbers))
        return values[..., channel] if self._splits_colour and values.ndim == 3 else values

    def _survey(self) -> dict[int, Levels]:
        """One range for each deep channel, so that brightness means the same in every frame."""
        pixels = self.size[0] * self.size[1] * self._planes.shape[1] * len(self._channels)
        looks = min(max(SURVEY_PIXELS // pixels, 8), self.count())
        sigmas = _LEAST_SIGMAS if len(self._channels) > 1 else 0
        levels = {}
        for channel in self._channels:
            if (first := self._values(0, channel)).dtype != np.uint8:
                ranges = [levels_of(first, sigmas)]
                for index in np.linspace(0, self.count() - 1, looks).round()[1:]:
                    with suppress(TrackerError):
                        ranges.append(levels_of(self._values(int(index), channel), sigmas))
                levels[channel] = spanning(ranges)
        return levels

    def _picture(self, index: int) -> np.ndarray:
        layers = (
            coloured(to_8_bit(self._values(index, channel), self._levels.get(channel)), table)
            for channel, table in self._channels.items()
        )
        return reduce(cv2.add, layers)

    def _read(self, start: int, stop: int | None, step: int) -> Frames:
        reached = -1
        for index in range(self.count())[start:stop:step]:
            # An unreadable picture is filled with the one before, so later numbers stay true.
            for place in range(index, reached, -1):
                try:
                    picture = self._picture(place)
                    break
                except TrackerError as error:
                    if place == 0:
                        raise
                    cause = str(error).rpartition("; ")[0]
                    self._broke(place, f"{cause}; frame {place} repeats the one before")
            reached = index
            yield Frame(
                index, None if self._times is None else float(self._times[index]), None, picture
            )
