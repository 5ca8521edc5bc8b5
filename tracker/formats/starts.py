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
from tracker.results import Keyframe, Subject
from tracker.segmentation.prompt import mask_values, prompt_of
from tracker.segmentation.start import Start, check_kinds
from tracker.shapes import Curves, Size, trace

MAX_OBJECTS = 1000


def with_shapes(starts: Start | Iterable[Start], exclude: Any = None, **shapes: Any) -> list[Start]:
    """The starts, and one more for each keyword of `Start` that is not None.

    Clicks to `exclude` belong to the one shape that is given by keyword.
    """
    starts = [starts] if isinstance(starts, Start) else list(starts)
    for start in starts:
        check_kinds(start)
    given = {kind: shape for kind, shape in shapes.items() if shape is not None}
    if exclude is not None and len(given) != 1:
        raise TrackerError("exclude= needs one point=, box= or outline=; for more, give `Start`s")
    return [*starts, *(Start(**{kind: shape}, exclude=exclude) for kind, shape in given.items())]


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


def mask_outlines(mask: Any, size: Size, frame: int = 0) -> dict[int, Curves]:
    """The exact outline of each object in a mask, which is a file or an array.

    `frame` picks the page of a label stack.
    """
    if isinstance(mask, str | os.PathLike):
        labels = read_mask(mask, size, frame)
    else:
        labels = mask_values(mask, size)
        if labels.dtype == bool or set(np.unique(labels)) <= {0, 255}:
            labels = (labels > 0).view(np.uint8)
    ids = np.unique(labels[labels > 0]).tolist()
    if len(ids) > MAX_OBJECTS:
        raise TrackerError(f"the mask marks {len(ids)} objects; give at most {MAX_OBJECTS}")
    return {id: trace(labels == id) for id in ids}


def keyframe_of(start: Start, size: Size, frame: int, object: int) -> Keyframe:
    """A start as a keyframe, checked against a frame of this size. Its mask is one object."""
    prompt, template = prompt_of(start, size), start.template
    if isinstance(template, str | os.PathLike) and Path(template).exists():
        template = str(Path(template).resolve())
    return Keyframe(
        frame,
        object,
        outline=prompt.outline,
        exact=prompt.exact,
        box=prompt.box,
        point=prompt.point or None,
        exclude=prompt.exclude or None,
        template=template,
    )


def _keyframes(start: Start, size: Size, frame: int) -> list[Keyframe]:
    """With object 0 where the start does not ask for an id."""
    if start.mask is None:
        return [keyframe_of(start, size, frame, start.object or 0)]
    check_kinds(start)
    outlines = mask_outlines(start.mask, size, frame)
    if not outlines:
        name = f" {start.mask}" if isinstance(start.mask, str | os.PathLike) else ""
        raise TrackerError(f"the mask{name} is empty; mark the object in white on black")
    if len(outlines) > 1 and (start.point is not None or start.exclude is not None):
        raise TrackerError("clicks refine one object, but the mask has several; give a mask of one")
    return [
        keyframe_of(
            replace(start, mask=None, outline=rings, exact=True), size, frame, start.object or id
        )
        for id, rings in outlines.items()
    ]
