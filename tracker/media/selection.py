"""Which pictures are meant, in a recording that has more axes than time."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tracker.errors import ChoiceError

_NAMES_SHOWN = 12


@dataclass(frozen=True, slots=True, init=False)
class Selection:
    """The values of `--position`, `--slice` and `--channels`, as text; None where not given.

    Each is a number counted from 1, as in Fiji, or a name that the file gives. `slice` may also be
    `"max"`, for the brightest value through the depth. `channels` is a list, or text with commas.
    """

    position: str | None
    slice: str | None
    channels: str | None

    def __init__(
        self,
        position: int | str | None = None,
        slice: int | str | None = None,
        channels: int | str | Sequence[int | str] | None = None,
    ) -> None:
        if isinstance(channels, Sequence) and not isinstance(channels, str):
            channels = ",".join(map(str, channels))
        for field, value in (("position", position), ("slice", slice), ("channels", channels)):
            object.__setattr__(self, field, None if value is None else str(value).strip() or None)

    def __bool__(self) -> bool:
        return any((self.position, self.slice, self.channels))


@dataclass(frozen=True, slots=True)
class Axis:
    """The positions, slices or channels of a recording."""

    path: Path
    option: str
    """The field of `Selection` that chooses among them."""
    names: Sequence[str]
    """One for each; empty where the file gives none."""
    others: Sequence[str] = ()
    """Further words that the option takes."""

    def choose(self, word: str | None) -> int:
        """The place, from 0, of the one that is meant. Only among several is a word needed."""
        if word is None:
            if len(self.names) > 1:
                raise self.undecided()
            return 0
        word = word.strip()
        if word.isdecimal() and len(word) < 10 and 1 <= int(word) <= len(self.names):
            return int(word) - 1
        named = [place for place, name in enumerate(self.names) if name.lower() == word.lower()]
        if word and len(named) == 1:
            return named[0]
        raise self._error(f"--{self.option} {word[:40]} is not in {self.path}, which has")

    def undecided(self) -> ChoiceError:
        return self._error(f"{self.path} has")

    def _error(self, opening: str) -> ChoiceError:
        count, noun = len(self.names), self.option.removesuffix("s")
        numbers = [str(number) for number in range(1, count + 1)]
        if count == 1:
            return ChoiceError(f"{opening} one {noun}; leave it out", self.option, numbers)
        listed = [f"{number} is {name}" for number, name in enumerate(self.names, 1) if name]
        legend = ", ".join(listed[:_NAMES_SHOWN] + ["..."] * (len(listed) > _NAMES_SHOWN))
        return ChoiceError(
            f"{opening} {count} {noun}s{f' ({legend})' if legend else ''};"
            f" choose with --{self.option} 1 to {count}"
            + "".join(f", or --{self.option} {word}" for word in self.others),
            self.option,
            [*numbers, *self.others],
        )
