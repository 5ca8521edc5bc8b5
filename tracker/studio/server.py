"""Running the studio on a thread, and bringing a user to it."""

import os
import secrets
import socket
import threading
import webbrowser
from collections.abc import Callable
from typing import Self

import uvicorn

from tracker.errors import TrackerError
from tracker.studio.app import build_app
from tracker.studio.guard import Guard
from tracker.studio.viewer import has_browser
from tracker.studio.workspace import Workspace

_HOST = "127.0.0.1"
_CHECK_EVERY = 0.1  # seconds


class Server:
    """It listens from the moment that it is made, and answers within a `with` block."""

    def __init__(self, workspace: Workspace, port: int = 0) -> None:
        """With port 0, the system picks one that is free."""
        try:
            self._socket = socket.create_server((_HOST, port))
        except OSError as error:
            cause = os.strerror(error.errno or 0).lower()
            raise TrackerError(f"cannot use port {port}: {cause}; give another --port") from None
        # Connections inherit it. Without it, each small answer waits 40 ms for an acknowledgement.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.workspace, self.port = workspace, self._socket.getsockname()[1]
        token = secrets.token_urlsafe(24)
        self._guard = Guard(build_app(workspace, token), token)
        config = uvicorn.Config(
            self._guard,
            ws="none",
            lifespan="off",
            log_config=None,
            log_level="critical",
            access_log=False,
            proxy_headers=False,
            timeout_graceful_shutdown=2,
        )
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(
            target=self._server.run, args=([self._socket],), name="studio", daemon=True
        )

    @property
    def address(self) -> str:
        return f"http://{_HOST}:{self.port}/?token={self._guard.token}"

    def invite(self, browser: bool = True) -> str:
        """Open a browser, if one is wanted and there is one. It gives what to tell the user."""
        if browser and has_browser():
            address = f"http://{_HOST}:{self.port}/?token={self._guard.ticket()}"
            # Some browsers do not return until they are closed.
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
            return "The studio is opening in your browser."
        tunnel = f"ssh -L {self.port}:{_HOST}:{self.port} {socket.gethostname()}"
        return f"Open that address in a browser. From another machine, first run there: {tunnel}"

    def wait(self, until: threading.Event, check: Callable[[], object]) -> None:
        """`check` is called often, and may raise to stop."""
        while not until.wait(_CHECK_EVERY):
            check()

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._server.should_exit = True
        self._thread.join()
        self._socket.close()
        self.workspace.session.close()
