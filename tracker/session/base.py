"""What every session does: take commands by name, work in the background, and describe itself."""

import inspect
import math
import threading
import time
import traceback
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, TypeVar, get_args, get_origin

import numpy as np

from tracker.errors import TrackerError

Json = dict[str, Any]
F = TypeVar("F", bound=Callable[..., Any])

_NOTICE_SECONDS = 90  # long enough for a tab in the background, which asks once a minute
_PATIENCE = 0.7  # seconds of waiting that need no explanation
_FARTHEST = 1e5  # pixels: no picture is so large, and drawing further out would overflow
_MOST_POINTS = 100_000

_serials = count(1)


def command(method: F) -> F:
    """A method that changes the session. Commands run one at a time."""
    method.__dict__["role"] = "command"
    return method


def query(method: F) -> F:
    """A method that changes nothing, and may run at any time."""
    method.__dict__["role"] = "query"
    return method


def picture_query(method: F) -> F:
    """A query whose answer is a frame or an array of pixels."""
    method.__dict__["role"] = "picture"
    return method


class Stopped(Exception):
    """The user has stopped a task."""


@dataclass(slots=True)
class Task:
    title: str
    done: int = 0
    total: int | None = None
    glimpse: tuple[int | None, list[Json]] = field(default_factory=lambda: (None, []))
    """The frame that tracking has reached, and its outlines."""
    stopping: bool = False

    def report(self, done: int, total: int | None) -> None:
        self.done, self.total = done, total
        self.check()

    def check(self) -> None:
        if self.stopping:
            raise Stopped


class Session:
    """On its own, it is the first screen, where nothing is open."""

    kind = "home"
    title = ""

    def __init__(self) -> None:
        self.id = next(_serials)
        self.lock = threading.RLock()
        self.task: Task | None = None
        self.finished = threading.Event()
        """Set when a program that waits for the user may go on."""
        self.downloads: dict[int, Path] = {}
        self.held = ExitStack()
        """What is closed with it."""
        self._closed = False
        self._thread: threading.Thread | None = None
        self._notices: deque[tuple[float, Json]] = deque(maxlen=8)
        self._waits: list[tuple[float, str]] = []

    def do(self, name: str, values: Json) -> Any:
        with self.lock:
            if self._closed:
                raise TrackerError("this has been closed, perhaps in another tab")
            try:
                return call(self, "command", name, values)
            finally:
                self.changed()

    def ask(self, name: str, values: Json) -> Any:
        return call(self, "query", name, values)

    def view(self) -> Json:
        """All that a page shows, apart from pictures and outlines. It never waits for a command."""
        now, task = time.monotonic(), self.task
        waits = [words for since, words in list(self._waits) if now - since > _PATIENCE]
        return {
            "session": self.id,
            "kind": self.kind,
            "title": self.title,
            "objects": [],
            "status": waits[-1] if waits else "",
            "task": task and _task_view(task),
            "notices": [one for at, one in list(self._notices) if now - at < _NOTICE_SECONDS],
            "downloads": [{"id": id, "name": p.name} for id, p in list(self.downloads.items())],
        }

    def changed(self) -> None:
        """Called, with the lock held, after anything that may have changed the work."""

    def say(self, text: str, error: bool = False) -> None:
        notice = {"id": next(_serials), "text": sentence(text), "error": error}
        self._notices.append((time.monotonic(), notice))

    def offer(self, path: Path, id: int | None = None) -> int:
        """Let the user download a file."""
        id = id or next(_serials)
        self.downloads[id] = path
        return id

    @contextmanager
    def waiting(self, words: str) -> Iterator[None]:
        """Say what is going on, if it takes long."""
        wait = time.monotonic(), words
        self._waits.append(wait)
        try:
            yield
        finally:
            self._waits.remove(wait)

    def start(self, title: str, work: Callable[[Task], Path | None]) -> int:
        """Do `work` in the background. A file that it gives is offered under the id returned."""
        self.check_idle()
        task = self.task = Task(title)
        id = next(_serials)

        def run() -> None:
            try:
                if path := work(task):
                    self.offer(path, id)
            except Stopped:
                pass
            except Exception as error:
                self.say(reason(error), error=True)
            finally:
                self.task = None

        self._thread = threading.Thread(target=run, name=title, daemon=True)
        self._thread.start()
        return id

    def check_idle(self) -> None:
        if task := self.task:
            raise TrackerError(f"{task.title} is still going on; wait for it, or stop it")

    @command
    def stop(self) -> None:
        if task := self.task:
            task.stopping = True

    def wait(self) -> None:
        """Until the task, if there is one, has ended."""
        if self._thread:
            self._thread.join()

    def close(self) -> None:
        self._closed = True
        self.stop()
        self.wait()
        with self.lock:
            self.held.close()

    def shows(self, path: Path) -> bool:
        """Whether this is what opening that file would give."""
        return False


def call(owner: object, role: str, name: str, values: Json) -> Any:
    """Run a command or a query, with JSON values checked against its annotations."""
    if not has(owner, role, name):
        raise TrackerError(f"there is no {role} {name!r} here; reload the page")
    method = getattr(owner, name)
    signature = inspect.signature(method)
    try:
        given = signature.bind(**values).arguments
        checked = {k: _as(signature.parameters[k].annotation, v) for k, v in given.items()}
    except (TypeError, ValueError, OverflowError) as error:
        raise TrackerError(f"{name} cannot take that ({error}); reload the page") from None
    return method(**checked)


def has(owner: object, role: str, name: str) -> bool:
    return getattr(getattr(type(owner), name, None), "role", None) == role


def _as(kind: Any, value: Any) -> Any:
    if isinstance(kind, UnionType):
        (kind,) = set(get_args(kind)) - {NoneType}
        if value is None:
            return None
    if kind is np.ndarray:  # one point, or several
        points = np.array(value, np.float64).reshape(-1, 2)
        if 0 < len(points) <= _MOST_POINTS and np.isfinite(points).all():
            return points.clip(-_FARTHEST, _FARTHEST)
    elif kind is float:
        if math.isfinite(value):
            return float(value)
    elif type(value) is (get_origin(kind) or kind):
        return [_as(get_args(kind)[0], item) for item in value] if type(value) is list else value
    raise TypeError(f"{value!r:.40} is out of place")


def reason(error: Exception) -> str:
    """What to tell the user. A fault of the program's own is also printed in full."""
    if isinstance(error, TrackerError):
        return sentence(str(error))
    traceback.print_exception(error)
    return f"Something went wrong ({error!r:.200}). The terminal has the details."


def sentence(text: str) -> str:
    """A message for the command line, as a page should show it. A file's name keeps its case."""
    text = text.encode(errors="replace").decode()
    first = text.partition(" ")[0]
    return (text[:1].upper() + text[1:] if first.isalpha() else text) + "." * (text[-1:] != ".")


def _task_view(task: Task) -> Json:
    frame, outlines = task.glimpse
    title = "Stopping" if task.stopping else task.title
    return {
        "title": title,
        "done": task.done,
        "total": task.total,
        "frame": frame,
        "outlines": outlines,
    }
