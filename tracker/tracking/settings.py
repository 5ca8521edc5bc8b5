"""What a user may choose about tracking."""

from collections.abc import Iterable
from dataclasses import dataclass

from tracker.errors import TrackerError

CUES = ("gradient", "motion", "colour")


@dataclass(frozen=True, slots=True)
class Settings:
    stiffness: float | None = None
    """From 0 (follows every change of shape) to 1 (rigid); by default it adapts to the object."""
    cues: tuple[str, ...] = CUES
    """The factors of the potential that are switched on."""

    @classmethod
    def of(cls, stiffness: float | None, cues: Iterable[str]) -> "Settings":
        """`cues` may also be text, as on the command line."""
        return cls(
            stiffness, tuple(cues.replace(",", " ").split() if isinstance(cues, str) else cues)
        )

    def __post_init__(self) -> None:
        if self.stiffness is not None and not 0 <= self.stiffness <= 1:
            raise TrackerError(f"stiffness {self.stiffness} is out of range; give 0 to 1")
        if not self.cues or not set(self.cues) <= set(CUES):
            raise TrackerError(
                f"cannot track with cues {','.join(self.cues)!r}; choose from {','.join(CUES)}"
            )
