"""The effects by name, and what can be set about each."""

import os
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from tracker.errors import TrackerError
from tracker.render.style import Colour, Style, colour_named

MAX_EDGE = 500  # pixels of growth or feathering

SETTINGS = {
    "blur": ("strength", "grow", "feather"),
    "pixelate": ("strength", "grow", "feather"),
    "blur-background": ("strength", "grow", "feather"),
    "cutout": ("grow", "feather", "background"),
    "matte": ("grow", "feather"),
    "crop": ("size",),
}
"""The settings that each effect takes."""

_RANGES = {"strength": (0.1, 10), "grow": (-MAX_EDGE, MAX_EDGE), "feather": (0, MAX_EDGE)}


@dataclass(frozen=True, slots=True)
class Effect:
    """None leaves a setting to follow the object and the picture."""

    name: str
    strength: float | None = None
    """Multiplies the blur's radius or the blocks' side."""
    grow: float | None = None
    """Pixels by which the edge moves out, or in if negative."""
    feather: float | None = None
    """Pixels over which the edge fades."""
    size: tuple[int, int] | None = None
    """Of the crop."""
    background: str | os.PathLike[str] | None = None
    """What lies behind a cut-out: a picture's or video's path, or a CSS name or `#rrggbb`."""

    def __post_init__(self) -> None:
        if self.name not in SETTINGS:
            raise TrackerError(
                f"there is no effect {self.name!r}; choose from {', '.join(SETTINGS)}"
            )
        for field in fields(self)[1:]:
            if getattr(self, field.name) is not None and field.name not in SETTINGS[self.name]:
                raise TrackerError(f"--{field.name} does nothing for {self.name}; leave it out")
        for name, (low, high) in _RANGES.items():
            if (value := getattr(self, name)) is not None and not low <= value <= high:
                raise TrackerError(f"--{name} {value:g} is out of range; give {low} to {high}")
        self.backdrop()

    @property
    def hides(self) -> bool:
        return self.name in ("blur", "pixelate")

    @property
    def transparent(self) -> bool:
        """Whether its pictures are RGBA."""
        return self.name == "cutout" and self.background is None

    @property
    def inputs(self) -> list[Path]:
        """The files that it reads, which no output may replace."""
        return [backdrop] if isinstance(backdrop := self.backdrop(), Path) else []

    def backdrop(self) -> Colour | Path | None:
        """The background as a colour if it names one, and otherwise as a path."""
        if self.background is None:
            return None
        if isinstance(self.background, str) and (colour := colour_named(self.background)):
            return colour
        if not self.background or not os.path.exists(self.background):  # noqa: PTH110
            from tracker.media.addresses import redacted  # it loads OpenCV, which `--help` need not

            raise TrackerError(
                f"--background {redacted(self.background)} is neither a colour nor a file; give a "
                "name such as green, #rrggbb, a picture or a video"
            )
        return Path(self.background)


def choose_effect(name: str | None, style: Style | None = None, **settings: Any) -> Effect | None:
    """The effect that a job's options ask for, if any. A background alone asks for a cut-out."""
    given = [setting for setting, value in settings.items() if value is not None]
    if name is None and "background" not in given:
        if given:
            raise TrackerError(f"--{given[0]} needs an --effect; add one, or leave it out")
        return None
    if style is not None:
        raise TrackerError(
            "an effect draws no overlay; leave out --effect or the overlay's options"
        )
    return Effect("cutout" if name is None else name, **settings)
