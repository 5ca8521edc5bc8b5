"""How a user points at an object."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tracker.shapes import Curves

KINDS = ("mask", "box", "outline", "point", "template")


@dataclass(frozen=True, slots=True, eq=False)
class Start:
    """Exactly one of `mask`, `box`, `outline`, `point` and `template`."""

    mask: np.ndarray | None = None
    """Non-zero on the object, the size of the frame; taken as exact."""
    box: ArrayLike | None = None
    """x, y, width, height."""
    outline: ArrayLike | Curves | None = None
    """One polygon or several (nested ones are holes); snaps to the object unless `exact`."""
    point: ArrayLike | None = None
    """One click on the object, or several."""
    template: Any = None
    """From `open_template`: the object is searched for, and is `lost` until it appears."""
    exact: bool = False
    object: int | None = None
    """The object's id; by default the next free one."""
    name: str = ""
    label: str = ""
    match: Any = None
    """Where `locate` has already found `template` in this frame."""
