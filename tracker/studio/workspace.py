"""The one session that all tabs share, and opening another in its place."""

import shutil
import threading
import time
from collections.abc import Callable
from importlib import import_module
from itertools import count
from pathlib import Path
from typing import Any

from tracker.errors import ChoiceError, TrackerError
from tracker.media.selection import Selection
from tracker.session.base import Json, Session, call, command, has, query, reason
from tracker.session.folder import Folder

_FIRST_SCREEN = 0.7  # seconds for which it has the processor to itself

MAX_UPLOAD = 20 << 30
"""Bytes. A larger file is better opened where it lies, by starting the studio there."""


class Workspace:
    def __init__(
        self, folder: Folder, quality: str | None = None, lent: Session | None = None
    ) -> None:
        """A session that is `lent` belongs to a program that waits for it, and is not replaced."""
        self.folder, self._quality = folder, quality
        self.session, self._borrowed = lent or Session(), lent is not None
        self._opening = ""
        self._question: Json | None = None
        self._lock, self._view_lock, self._serials = threading.Lock(), threading.Lock(), count()

    def current(self, id: int) -> Session:
        """The session, if it is the one that a tab means."""
        if (session := self.session).id != id:
            raise TrackerError("something else has been opened, perhaps in another tab; try again")
        return session

    def do(self, id: int, name: str, values: Json) -> Any:
        if has(self, "command", name):
            return call(self, "command", name, values)
        return self.current(id).do(name, values)

    def ask(self, id: int, name: str, values: Json) -> Any:
        if has(self, "query", name):
            return call(self, "query", name, values)
        return self.current(id).ask(name, values)

    def view(self) -> Json:
        with self._view_lock:
            own = {"serial": next(self._serials), "borrowed": self._borrowed}
            return (
                own | {"opening": self._opening, "question": self._question} | self.session.view()
            )

    def open_soon(self, path: Path) -> None:
        """In the background, so that the page can load meanwhile and show any failure."""

        def run() -> None:
            try:
                self.open(str(path))
            except Exception as error:
                self.session.say(reason(error), error=True)
            finally:
                self._opening = ""

        self._opening = path.name
        threading.Thread(target=run, name="open", daemon=True).start()

    def preload(self) -> None:
        """Load what opening a video needs, while the user is still choosing one."""

        def run() -> None:
            time.sleep(_FIRST_SCREEN)
            from tracker.results import polyline

            import_module("tracker.session.opening")
            polyline.decode(["??"])  # the first kernel to run starts numba

        threading.Thread(target=run, name="preload", daemon=True).start()

    @query
    def files(self, path: str) -> Json:
        return self.folder.listing(path)

    @query
    def room_for(self, name: str, size: int) -> None:
        """Refuse an upload before it is sent."""
        self._check_own()
        if size > MAX_UPLOAD:
            raise TrackerError(
                f"{name} is over {MAX_UPLOAD >> 30} GB; start the studio in its folder instead"
            )
        if size > shutil.disk_usage(self.folder.root).free:
            raise TrackerError(f"there is no room for {name} in {self.folder.root}; free some")

    @command
    def open(self, path: str, choices: dict | None = None) -> None:
        """If the file could mean several things, the view gains a question for the user."""

        def make() -> Session:
            from tracker.session.opening import open_path

            chosen = {name: (choices or {}).get(name) for name in ("position", "slice", "channels")}
            return open_path(path, self.folder, self._quality, Selection(**chosen))

        if self.session.shows(self.folder.resolve(path)):
            return
        try:
            self._replace(Path(path).name, make)
        except ChoiceError as error:
            if not error.choices:
                raise
            asked = {"option": error.option, "choices": error.choices}
            self._question = asked | {"path": path, "chosen": choices or {}}

    @command
    def watch(self, source: str) -> None:
        from tracker.session.opening import open_stream

        self._replace("the stream", lambda: open_stream(source, self.folder, self._quality))

    @command
    def camera(self, picture: str) -> None:
        from tracker.session.opening import open_camera
        from tracker.studio.pictures import decoded

        first = decoded(picture.encode())
        self._replace("the camera", lambda: open_camera(first, self.folder, self._quality))

    @command
    def close(self) -> None:
        if self._borrowed:
            self.session.check_idle()
            self.session.finished.set()
        else:
            self._replace("", Session)

    def _check_own(self) -> None:
        if self._borrowed:
            raise TrackerError("this studio is for one job; run `tracker studio` to open others")

    def _replace(self, name: str, make: Callable[[], Session]) -> None:
        self._check_own()
        with self._lock:
            old = self.session
            old.check_idle()
            self._opening, self._question = name, None
            try:
                self.session = make()
            finally:
                self._opening = ""
            old.close()
