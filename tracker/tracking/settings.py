"""What a user may choose about tracking."""

from dataclasses import dataclass
from typing import Any

from tracker.errors import TrackerError

QUALITIES = ("fast", "balanced", "best")
CUES = ("gradient", "motion", "colour")


@dataclass(frozen=True, slots=True)
class Settings:
    stiffness: float | None = None
    """From 0 (follows every change of shape) to 1 (rigid); by default it adapts to the object."""
    cues: tuple[str, ...] = CUES
    """The factors of the potential that are switched on; text is split as on the command line."""
    quality: str = "fast"
    """`fast` is the template alone; with `balanced` and `best`, a network guides it."""

    def __post_init__(self) -> None:
        given: Any = self.cues
        cues = given.replace(",", " ").split() if isinstance(given, str) else given
        object.__setattr__(self, "cues", tuple(cues))
        if self.stiffness is not None and not 0 <= self.stiffness <= 1:
            raise TrackerError(f"stiffness {self.stiffness} is out of range; give 0 to 1")
        if not self.cues or not set(self.cues) <= set(CUES):
            raise TrackerError(
                f"cannot track with cues {','.join(self.cues)!r}; choose from {','.join(CUES)}"
            )
        if self.quality not in QUALITIES:
            raise TrackerError(
                f"there is no quality {self.quality!r}; choose from {', '.join(QUALITIES)}"
            )
