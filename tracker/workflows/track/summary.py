"""What a run has done, and the lines that tell it."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from tracker.results import FrameResults, Subject
from tracker.tracking import State

_LISTED = 12  # more would not be read


@dataclass(slots=True)
class Summary:
    frames: int = 0
    first: int | None = None
    last: int | None = None
    """The earliest and the latest frame that is done."""
    seconds: float = 0
    complete: bool = False
    states: Counter[State] = field(default_factory=Counter)
    """How many results, over all frames and objects, have each state."""
    losses: Counter[int] = field(default_factory=Counter)
    """By object, the number of frames in which it is lost."""
    refinds: list[tuple[int, int]] = field(default_factory=list)
    """The frame and the object, each time that one was found again after a loss."""
    notes: list[str] = field(default_factory=list)
    """What the user should know of the inputs, such as damage to the video."""

    def add(self, results: FrameResults) -> None:
        self.first = results.frame if self.first is None else self.first
        self.frames, self.last = self.frames + 1, results.frame
        for result in results:
            self.states[result.state] += 1
            if result.state is State.LOST:
                self.losses[result.object] += 1
            if result.refound:
                self.refinds.append((results.frame, result.object))

    def shares(self) -> str:
        """Such as `97% tracked, 3% lost`."""
        total = self.states.total()
        return ", ".join(f"{_percent(n, total)} {state}" for state, n in self.states.most_common())

    def doubts(self, subjects: Iterable[Subject]) -> list[str]:
        """A line on the objects that were lost, and one on where they were found again."""
        names = {subject.id: subject.name or f"object {subject.id}" for subject in subjects}
        losses = [
            f"{names[id]} in {lost:,} of {self.frames:,} frames"
            for id, lost in self.losses.most_common()
        ]
        refinds = [f"{names[id]} at frame {frame}" for frame, id in self.refinds]
        lines = {"Lost": losses, "Found again, worth a look": refinds}
        return [f"{title}: {_listed(items)}." for title, items in lines.items() if items]


def _listed(items: list[str]) -> str:
    more = len(items) - _LISTED
    return ", ".join(items[:_LISTED]) + f" and {more} more" * (more > 0)


def _percent(part: int, whole: int) -> str:
    """Rounding never hides that a few frames differ."""
    share = min(part / whole, 1 if part == whole else 0.99)
    return f"{share:.0%}" if share >= 0.01 else "<1%"
