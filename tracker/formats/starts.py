"""Starts as users give them (files, arrays, several to a mask), as objects and keyframes."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from tracker.errors import TrackerError
from tracker.formats.masks import read_mask
from tracker.parsing import parse_box, parse_points
from tracker.results import Keyframe, Subject
from tracker.segmentation.start import KINDS
from tracker.shapes import Curves, Size, fill, oriented, trace
from tracker.tracking import Start

MAX_OBJECTS = 1000


def with_shapes(starts: Start | Iterable[Start], **shapes: Any) -> list[Start]:
    """The starts, and one more for each keyword of `Start` that is not None."""
    starts = [starts] if isinstance(starts, Start) else list(starts)
    if not all(isinstance(start, Start) for start in starts):
        raise TrackerError("`starts` takes `Start`s; give a shape by its keyword, such as box=")
    return [*starts, *(Start(**{k: shape}) for k, shape in shapes.items() if shape is not None)]


def files_of(starts: Iterable[Start]) -> list[Path]:
    """The masks and templates that are given by name, which no output may replace."""
    shapes = (shape for start in starts for shape in (start.mask, start.template))
    return [Path(shape) for shape in shapes if isinstance(shape, str | os.PathLike)]


def gather(
    starts: Iterable[Start],
    size: Size,
    frame: int = 0,
    taken: Iterable[int] = (),
) -> tuple[list[Subject], list[Keyframe]]:
    """One object for each start, and for each id of a mask, with a keyframe at `frame`.

    Shapes may also be given as text, and masks and templates as paths. A mask keeps its ids where
    they are free; other objects take the lowest ids that are not `taken`, in order.
    """
    found = [(start, key) for start in starts for key in _keyframes(start, size, frame)]
    if len(found) > MAX_OBJECTS:
        raise TrackerError(f"the starts mark {len(found)} objects; give at most {MAX_OBJECTS}")
    used, ids = set(taken), []
    for start, keyframe in found:
        if start.object is not None and (start.object in used or start.object < 1):
            raise TrackerError(f"object id {start.object} is taken or below 1; give another")
        ids.append(0 if keyframe.object in used else keyframe.object)
        used.add(keyframe.object)
    free = (id for id in range(1, len(used) + len(found) + 1) if id not in used)
    subjects, keyframes = [], []
    for (start, keyframe), kept in zip(found, ids, strict=True):
        subjects.append(Subject(kept or next(free), start.name, start.label))
        keyframes.append(replace(keyframe, object=subjects[-1].id))
    return subjects, keyframes


def named(
    subjects: Sequence[Subject], names: Sequence[str], labels: Sequence[str]
) -> list[Subject]:
    """Names and labels go to objects in order; a single label goes to all."""
    names, labels = _listed(names), _listed(labels)
    if len(labels) == 1:
        labels = [*labels] * len(subjects)
    _check_count("--name", names, len(subjects))
    _check_count("--label", labels, len(subjects))
    return [
        replace(
            subject,
            name=_one_line(names[i] if names else subject.name),
            label=_one_line(labels[i] if labels else subject.label),
        )
        for i, subject in enumerate(subjects)
    ]


def count_named(names: Sequence[str], labels: Sequence[str]) -> int | None:
    """How many objects these names and labels are for, if they tell."""
    names, labels = _listed(names), _listed(labels)
    if len(labels) < 2:
        return len(names) or None
    _check_count("--label", labels, len(names or labels))
    return len(labels)


def _check_count(option: str, words: Sequence[str], count: int) -> None:
    if words and len(words) != count:
        raise TrackerError(
            f"{option} is given {len(words)} time(s) for {count} object(s);"
            " give one for each object, in order"
        )


def _listed(words: Sequence[str]) -> Sequence[str]:
    return [words] if isinstance(words, str) else words


def _one_line(text: str) -> str:
    """Control characters and stray surrogates could be neither drawn nor written as XML."""
    return " ".join(re.sub(r"[\x00-\x1f\x7f\ud800-\udfff]", " ", text).split())


def mask_outlines(mask: Any, size: Size) -> dict[int, Curves]:
    """The exact outline of each object in a mask, which is a file or an array."""
    if isinstance(mask, str | os.PathLike):
        labels = read_mask(mask, size)
    else:
        labels = np.asarray(mask)
        if labels.shape != size[::-1]:
            raise TrackerError(
                f"the mask has shape {labels.shape}; give one of the frame's, {size[::-1]}"
            )
        if labels.dtype.kind not in "iu" or set(np.unique(labels)) <= {0, 255}:
            labels = (labels > (0.5 if labels.dtype.kind == "f" else 0)).view(np.uint8)
    ids = np.unique(labels[labels > 0]).tolist()
    if len(ids) > MAX_OBJECTS:
        raise TrackerError(f"the mask marks {len(ids)} objects; give at most {MAX_OBJECTS}")
    return {id: trace(labels == id) for id in ids}


def shaped(keyframe: Keyframe, kind: str, shape: Any, size: Size, what: str) -> Keyframe:
    """The keyframe with a box, outline, point or template, which is checked against the frame."""
    if kind == "template":
        is_file = isinstance(shape, str | os.PathLike) and Path(shape).exists()
        return replace(keyframe, template=str(Path(shape).resolve()) if is_file else shape)
    if kind == "box":
        x, y, w, h = box = parse_box(_as_text(shape), what)
        keyframe = replace(keyframe, box=box)
        inside = x < size[0] and y < size[1] and x + w > 0 and y + h > 0
    elif kind == "point":
        keyframe = replace(keyframe, point=tuple(parse_points(_as_text(shape), what)))
        inside = all(0 <= x <= size[0] and 0 <= y <= size[1] for x, y in keyframe.point or ())
    else:
        rings = shape if isinstance(shape, Curves) else _rings(shape, size, what)
        keyframe, inside = replace(keyframe, outline=rings), bool(fill(rings, size).any())
    if not inside:
        raise TrackerError(
            f"{what} covers nothing in the {size[0]}x{size[1]} frame;"
            " give pixels from its top-left corner"
        )
    return keyframe


def _keyframes(start: Start, size: Size, frame: int) -> list[Keyframe]:
    """With object 0 where the start does not ask for an id."""
    kinds = [kind for kind in KINDS if getattr(start, kind) is not None]
    if len(kinds) != 1:
        raise TrackerError(f"a start has {len(kinds)} shapes; give one of {', '.join(KINDS)}")
    keyframe = Keyframe(frame, start.object or 0, exact=start.exact)
    if start.mask is None:
        what = "the polygon" if kinds[0] == "outline" else f"the {kinds[0]}"
        return [shaped(keyframe, kinds[0], getattr(start, kinds[0]), size, what)]
    outlines = mask_outlines(start.mask, size)
    if not outlines:
        name = f" {start.mask}" if isinstance(start.mask, str | os.PathLike) else ""
        raise TrackerError(f"the mask{name} is empty; mark the object in white on black")
    return [Keyframe(frame, start.object or id, rings, True) for id, rings in outlines.items()]


def _rings(shape: Any, size: Size, what: str) -> Curves:
    listed = list | tuple | np.ndarray
    several = isinstance(shape, listed) and all(
        isinstance(ring, listed) and len(ring) > 2 for ring in shape
    )
    pieces = shape if several and len(shape) else [shape]
    rings = Curves.of(np.array(parse_points(_as_text(ring), what, least=3)) for ring in pieces)
    if np.abs(rings.points).max() > 10 * max(size):
        raise TrackerError(f"{what} reaches far outside the frame; check its numbers")
    return oriented(rings)


def _as_text(shape: Any) -> str:
    """Numbers in any container go through the same checks as those that were typed."""
    if isinstance(shape, list | tuple | np.ndarray):
        return ",".join(map(_as_text, shape))
    return str(shape)
