"""What commands say while they work. It all goes to standard error, and is never read as markup."""

import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

Advance = Callable[[int, int | None], None]
"""Takes how many are done, and the total if it is known."""


def say(message: str) -> None:
    """One line: a notice or the summary."""
    print(message, file=sys.stderr, flush=True)


def count(number: int, noun: str, plural: str = "") -> str:
    """`1 frame`, `1,200 frames`."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def announce_compilation() -> None:
    """Explain the wait on the very first run, once it is a wait: bad input gets its one line."""
    from tracker.tracking import is_compiled

    if not is_compiled():
        notice = threading.Timer(2, say, ["First run: compiling. Later runs start at once."])
        notice.daemon = True
        notice.start()


@contextmanager
def progress(description: str, unit: str = "frames") -> Iterator[Advance]:
    """A bar that is drawn on a terminal only, and gone afterwards. `say` prints above it."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return

    from rich import progress as columns
    from rich.console import Console

    bar = columns.Progress(
        columns.TextColumn("{task.description}", markup=False),
        columns.BarColumn(),
        columns.MofNCompleteColumn(),
        columns.TextColumn(unit),
        columns.TimeRemainingColumn(),
        console=Console(stderr=True, highlight=False),
        transient=True,
        redirect_stdout=False,
        refresh_per_second=5,
    )
    with bar:
        task = bar.add_task(description, total=None)
        # A video's header may count too few frames.
        yield lambda done, total: bar.update(task, completed=done, total=total and max(total, done))


@contextmanager
def interruptible(advance: Advance) -> Iterator[Advance]:
    """Hold Ctrl-C, or a request to end, until the next report of progress, so that it stops work
    between two frames and not inside one. A second Ctrl-C is not held."""
    asked = False

    def hold(*_: object) -> None:
        nonlocal asked
        asked = True
        signal.signal(signal.SIGINT, signal.default_int_handler)

    def checked(done: int, total: int | None) -> None:
        advance(done, total)
        if asked:
            raise KeyboardInterrupt

    before = {number: signal.signal(number, hold) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield checked
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
