"""The exceptions that users are meant to see."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager


class TrackerError(Exception):
    """Bad input or an unusable environment. The message is one line: the cause, then the remedy."""


class ChoiceError(TrackerError):
    """A file could mean several things. `option` names the keyword, and `choices` its values."""

    def __init__(self, message: str, option: str = "", choices: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.option, self.choices = option, list(choices)


@contextmanager
def naming(place: str) -> Iterator[None]:
    """Put the file, entry or option at fault in front of any message."""
    try:
        yield
    except TrackerError as error:
        raise TrackerError(f"{place}: {error}") from error
