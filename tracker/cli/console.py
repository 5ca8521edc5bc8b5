"""What commands say while they work. It all goes to standard error, and is never read as markup."""

import io
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

Advance = Callable[[int, int | None], None]
"""Takes how many are done, and the total if it is known."""

_COMPILING = "First run: compiling. Later runs start at once."
_PATIENCE = 1.5  # seconds of compiling that need no explanation


def say(message: str) -> None:
    """One line: a notice or the summary."""
    with suppress(OSError):  # a terminal that has closed must not keep work from being saved
        print(message, file=sys.stderr, flush=True)


def use_utf8() -> None:
    """Redirected output on Windows is cp1252, which cannot hold names in most scripts."""
    for stream, errors in ((sys.stdout, "surrogateescape"), (sys.stderr, "backslashreplace")):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors=errors)


def count(number: int, noun: str, plural: str = "") -> str:
    """`1 frame`, `1,200 frames`."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def announce_compilation(foreseen: bool = False) -> None:
    """Explain the wait if kernels take long to compile: on a first run, or after an upgrade.

    Compiling in other processes cannot be heard from here, and has to be `foreseen`.
    """
    if foreseen:
        timer = threading.Timer(_PATIENCE, say, [_COMPILING])
        timer.daemon = True
        timer.start()
        return

    from numba.core import event

    class Notice(event.Listener):
        spent, depth, since = 0.0, 0, 0.0

        def on_start(self, _: event.Event) -> None:
            self._tally(1)

        def on_end(self, _: event.Event) -> None:
            self._tally(-1)

        def _tally(self, change: int) -> None:
            now, before = time.monotonic(), self.spent
            self.spent += (now - self.since) * bool(self.depth)
            self.depth, self.since = self.depth + change, now
            if before < _PATIENCE <= self.spent:
                say(_COMPILING)

    event.register("numba:compile", Notice())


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
def interruptible(advance: Advance = lambda done, total: None) -> Iterator[Callable[..., None]]:
    """Hold Ctrl-C, a request to end or the closing of the terminal until the next report of
    progress, so that it stops work between two frames. A second Ctrl-C is not held."""
    asked = False

    def hold(*_: object) -> None:
        nonlocal asked
        asked = True
        signal.signal(signal.SIGINT, signal.default_int_handler)

    def checked(done: int = 0, total: int | None = None) -> None:
        nonlocal asked
        advance(done, total)
        if asked:
            asked = False
            raise KeyboardInterrupt

    held = [signal.SIGINT, signal.SIGTERM]
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:  # nohup
        held.append(signal.SIGHUP)
    before = {number: signal.signal(number, hold) for number in held}
    try:
        yield checked
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
