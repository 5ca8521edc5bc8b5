"""Values as people type them, on the command line or in a file. `what` names the field."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass

from tracker.errors import TrackerError

Point = tuple[float, float]
Objects = int | str | Iterable[int | str]
"""Ids, names or class labels: one, several with commas between, or a list."""

_NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_SEPARATORS = re.compile(r"[\s,;()\[\]]+")
_DECIMAL_COMMAS = re.compile(r"[(\[]?-?\d+(?:,\d+)?(?:\s*;\s*-?\d+(?:,\d+)?)+;?[)\]]?")
_NOT = re.compile(r"\bnot\b", re.IGNORECASE)
_CLOCK = re.compile(r"(?:(\d+):)?(\d+):([0-5]?\d(?:\.\d*)?)")
_SIZE = re.compile(r"([1-9]\d{0,4})\s*[xX×,\s]\s*([1-9]\d{0,4})")
_SCALE = re.compile(rf"({_NUMBER})\s*([^\W\d_]+)\s*(?:/\s*({_NUMBER})?\s*(?:px|pixels?))?")


@dataclass(frozen=True, slots=True)
class Scale:
    """The real length of one pixel."""

    length: float
    unit: str

    def __str__(self) -> str:
        return f"{self.length!r}{self.unit}/px"


def parse_numbers(text: str, what: str, form: str) -> list[float]:
    """As many finite numbers as `form` (such as `LO,HI`) has; any count if it ends in `...`."""
    if "," in text and _DECIMAL_COMMAS.fullmatch(text.strip()):
        count = len(text.strip("()[]; ").split(";"))
        if count % 2 == 0 if form.endswith("...") else count == form.count(",") + 1:
            raise TrackerError(
                f"the commas in {what} {_short(text)!r} could be decimal commas;"
                f" give numbers as {form}, with a point for decimals (78.5) and no semicolons"
            )
    try:
        numbers = [float(word) for word in _SEPARATORS.split(text) if word]
    except ValueError:
        numbers = []
    counted = form.endswith("...") or len(numbers) == form.count(",") + 1
    if not numbers or not counted or not all(map(math.isfinite, numbers)):
        raise TrackerError(f"cannot read {what} {_short(text)!r}; give numbers as {form}")
    return numbers


def parse_box(text: str, what: str = "--box") -> tuple[float, float, float, float]:
    x, y, width, height = parse_numbers(text, what, "X,Y,W,H")
    if width <= 0 or height <= 0:
        raise TrackerError(f"{what} {text!r} has no area; give X,Y,W,H with W and H above 0")
    return x, y, width, height


def parse_range(text: str, what: str) -> tuple[float, float]:
    low, high = parse_numbers(text, what, "LO,HI")
    if low > high:
        raise TrackerError(f"{what} {text!r} runs backwards; give LO,HI with the lower first")
    return low, high


def parse_size(size: str | tuple[int, int], what: str = "--size") -> tuple[int, int]:
    """`WIDTHxHEIGHT`, or such a pair."""
    text = size if isinstance(size, str) else "x".join(map(str, size))
    if not (match := _SIZE.fullmatch(text.strip())):
        raise TrackerError(f"cannot read {what} {_short(text)!r}; give pixels, such as 1280x720")
    return int(match[1]), int(match[2])


def parse_points(text: str, what: str = "--point", least: int = 1) -> list[Point]:
    """`X,Y X,Y ...`; a polygon needs at `least` 3."""
    numbers = parse_numbers(text, what, "X,Y X,Y ...")
    if len(numbers) % 2 or len(numbers) < 2 * least:
        raise TrackerError(
            f"{what} {_short(text)!r} needs {least} or more whole X,Y pairs;"
            ' put several in quotes: "X,Y X,Y X,Y"'
        )
    return list(zip(numbers[::2], numbers[1::2], strict=True))


def split_exclusions(text: str, what: str = "the clicks after `not`") -> tuple[str, list[Point]]:
    """The text before the word `not`, and the clicks off the object that follow it."""
    shape, *rest = _NOT.split(text)
    return shape, [point for clicks in rest for point in parse_points(clicks, what)]


def parse_when(when: str | int, what: str) -> int | float:
    """A frame (`120`) as an int; seconds (`4.5s`) or a clock (`1:04.5`) as a float."""
    text = str(when).strip().lower()
    if re.fullmatch(r"\d{1,15}", text):
        return int(text)
    if seconds := re.fullmatch(rf"({_NUMBER})\s*s", text):
        return float(seconds[1])
    if clock := _CLOCK.fullmatch(text):
        return float(clock[1] or 0) * 3600 + float(clock[2]) * 60 + float(clock[3])
    raise TrackerError(
        f"cannot read {what} {_short(str(when))!r};"
        " give a frame (120), seconds (4.5s) or a clock (1:04.5)"
    )


def parse_scale(text: str, what: str = "--scale") -> Scale:
    """`0.65um/px`, or a known length such as `4.5m/212px`."""
    match = _SCALE.fullmatch(text.strip())
    if match and float(match[3] or 1) > 0 and match[2] not in ("px", "pixel", "pixels"):
        length = float(match[1]) / float(match[3] or 1)
        if 0 < length < math.inf:
            return Scale(length, match[2].replace("µ", "u").replace("μ", "u"))
    raise TrackerError(
        f"cannot read {what} {_short(text)!r}; give a length and unit, as 0.65um/px or 4.5m/212px"
    )


def parse_words(text: str) -> tuple[str, ...]:
    """A list such as `gradient, motion`."""
    return tuple(word for word in _SEPARATORS.split(text.lower()) if word)


def parse_objects(objects: Objects) -> list[str]:
    if isinstance(objects, str) or not isinstance(objects, Iterable):
        objects = str(objects).split(",")
    return [str(word).strip() for word in objects]


def _short(text: str) -> str:
    return text if len(text) <= 60 else f"{text[:57]}..."
