"""How a user points at an object."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tracker.errors import TrackerError
from tracker.shapes import Curves, Spline

KINDS = ("mask", "box", "outline", "point", "template")


@dataclass(frozen=True, slots=True, eq=False)
class Start:
    """Where an object is: one of `mask`, `box`, `outline`, `point` and `template`.

    Clicks (`point` and `exclude`) may be added to a box, an outline or a mask, to put it right.
    """

    mask: np.ndarray | None = None
    """The size of the frame, and non-zero on the object (above 0.5 for floats); taken as exact."""
    box: ArrayLike | None = None
    """x, y, width, height."""
    outline: ArrayLike | Curves | Spline | None = None
    """One polygon or several (nested ones are holes); snaps to the object unless `exact`.

    A result's `spline` is always exact, and its control points keep their ids.
    """
    point: ArrayLike | None = None
    """One click on the object, or several."""
    template: Any = None
    """From `open_template`: the object is searched for, and is `lost` until it appears."""
    exact: bool = False
    """Whether `outline` stays as it is, except where clicks say that it is wrong."""
    object: int | None = None
    """The object's id; by default the next free one."""
    name: str = ""
    label: str = ""
    match: Any = None
    """Where `locate` has already found `template` in this frame."""
    exclude: ArrayLike | None = None
    """One click off the object, or several."""
    snapped: Curves | None = None
    """The outline that this start has already been found to have in this frame."""


def resolve(start: Start | None, where: dict[str, Any]) -> Start:
    """The start that a caller gave either whole or as keywords, with a template that is open."""
    if start is not None and where:
        raise TrackerError("give a Start or keywords such as box=, not both")
    if unknown := sorted(where.keys() - {field.name for field in fields(Start)}):
        raise TrackerError(f"there is no option {unknown[0]}=; start with {'=, '.join(KINDS)}=")
    start = Start(**where) if start is None else start
    check_kinds(start)
    if start.template is not None and not hasattr(start.template, "region"):
        raise TrackerError("template= takes an opened template; pass tracker.open_template(...)")
    return start


def check_kinds(start: Start) -> None:
    """Refuse a start that has no shape, or shapes that do not go together."""
    if not isinstance(start, Start):
        raise TrackerError("a start must be a `Start`; give a shape by its keyword, such as box=")
    kinds = [kind for kind in KINDS if getattr(start, kind) is not None]
    shapes = [kind for kind in kinds if kind != "point"]
    if not kinds or len(shapes) > 1:
        raise TrackerError(
            f"say where the object is with exactly one of {', '.join(KINDS)};"
            " only clicks can be added to another"
        )
    if start.template is not None and (start.point is not None or start.exclude is not None):
        raise TrackerError("a template is searched for and takes no clicks; give one or the other")
