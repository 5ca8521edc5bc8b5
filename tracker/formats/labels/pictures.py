"""Which frame a label belongs to: the picture of its name, or else the number in its name."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Sequence
from pathlib import PureWindowsPath

from tracker.errors import TrackerError
from tracker.media.images import IMAGE_SUFFIXES
from tracker.media.video import Video

_ROBOFLOW = re.compile(r"_[a-z]+\.rf\.[0-9a-z]+$")  # what it adds to every name


def frames_named(names: Collection[str], video: Video, notes: list[str]) -> dict[str, int]:
    """The frame of each name. No two share one."""
    frames = _by_picture(names, video.names)
    if frames is None:
        frames = {name: _number_in(name) for name in names}
        last = max(frames.values())
        if (
            set(frames.values()) == set(range(1, len(frames) + 1))
            and last > 1
            and not video.has(last)
            and video.has(last - 1)
        ):
            notes.append(f"The labels are numbered 1 to {last}, so number 1 is taken as frame 0.")
            frames = {name: number - 1 for name, number in frames.items()}
    taken: dict[int, str] = {}
    for name, frame in frames.items():
        if taken.setdefault(frame, name) != name:
            raise TrackerError(f"{taken[frame]} and {name} are both frame {frame}; keep one")
    return frames


def says_frame(name: str, video: Video) -> bool:
    return bool(_numbers(name)) or _stem(name) in map(_stem, video.names)


def _by_picture(names: Collection[str], pictures: Sequence[str]) -> dict[str, int] | None:
    """None if the names are not those of the pictures, and so are frame numbers."""
    if not pictures:
        return None
    columns = list(zip(*map(_numbers, pictures), strict=False))
    ways: list[tuple[Callable[[str], Hashable], Sequence[Hashable]]] = [
        (_stem, [_stem(picture) for picture in pictures]),
        (_numbers, [_numbers(picture) for picture in pictures]),
    ]
    if counting := [place for place, own in enumerate(columns) if len(set(own)) == len(pictures)]:

        def count_in(name: str) -> int | None:
            """Where the pictures have theirs if the name is laid out alike, and else the last."""
            numbers = _numbers(name) or (None,)
            return numbers[counting[-1] if len(numbers) == len(columns) else -1]

        ways.append((count_in, columns[counting[-1]]))
    most: dict[str, int] = {}
    for key_of, keys in ways:
        places = defaultdict(list)
        for place, key in enumerate(keys):
            places[key].append(place)
        found = {name: own[0] for name in names if len(own := places[key_of(name)]) == 1}
        if len(found) == len(names):
            return found
        most = max(most, found, key=len)
    strays = [name for name in names if name not in most]
    if not most or any(_numbers(name)[-1:] == (0,) for name in strays):
        return None
    raise TrackerError(
        f"no picture is named like {strays[0]}, though one is like {next(iter(most))};"
        " rename or remove it"
    )


def _number_in(name: str) -> int:
    if not (numbers := _numbers(name)):
        raise TrackerError(f"{name} has no frame number; name it like 00040.png, or remove it")
    return numbers[-1]


def _stem(name: str) -> str:
    """Without folders and suffixes: some tools name the mask of `a.jpg` as `a.jpg.png`."""
    path = PureWindowsPath(name.lower())
    while path.suffix in IMAGE_SUFFIXES:
        path = path.with_suffix("")
    return _ROBOFLOW.sub("", path.name)


def _numbers(name: str) -> tuple[int, ...]:
    return tuple(int(digits[:30]) for digits in re.findall(r"[0-9]+", _stem(name)))
