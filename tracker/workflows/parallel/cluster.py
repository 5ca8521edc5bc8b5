"""Map a function over jobs on a Dask cluster."""

import os
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from importlib.util import find_spec
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

from tracker.errors import TrackerError

_BACKLOG = 1024  # jobs handed to a scheduler at a time, so that results do not pile up
_CONNECT_SECONDS = 10
_WORKER_SECONDS = 30  # a worker that is starting, or starting again, has come by then
_POLL_SECONDS = 1
_GUIDE = "TRACKER_GUIDE"


def on_cluster(
    function: Callable[[Any], Any], jobs: Sequence[Any], address: str, died: TrackerError
) -> Iterator[tuple[Any, Any]]:
    """Yield each job with its result, or with `died` if it kills its worker.

    Dask blames a worker's death on every job that it held. So these suspects are run again at the
    end, one at a time, where only the guilty one can fail.
    """
    with _connect(address) as client:
        from distributed import KilledWorker

        _check_installed(client)
        waiting, suspects = deque(jobs), deque[Any]()
        running: dict[str, tuple[Any, Any]] = {}
        finished: SimpleQueue[Any] = SimpleQueue()
        while waiting or running or suspects:
            alone = not waiting and not running
            for _ in range(1 if alone else min(len(waiting), _BACKLOG - len(running))):
                job = (suspects if alone else waiting).popleft()
                # Wrapped, because Dask would look inside a tuple or list for tasks of its own.
                future = client.submit(_Remote(function, job), pure=False)
                running[future.key] = job, future
                future.add_done_callback(finished.put)
            try:
                future = _next_finished(client, finished, address)
                job, _ = running.pop(future.key)
                outcome = future.result()
            except KilledWorker:
                if not alone:
                    suspects.append(job)
                    continue
                outcome = died
            except (CancelledError, OSError) as error:
                raise TrackerError(f"lost the scheduler at {address}; run again") from error
            yield job, outcome


def _next_finished(client: Any, finished: SimpleQueue[Any], address: str) -> Any:
    staffed = time.monotonic()
    while True:
        try:
            return finished.get(timeout=_POLL_SECONDS)
        except Empty:
            if client.nthreads():
                staffed = time.monotonic()
            elif time.monotonic() - staffed > _WORKER_SECONDS:
                raise TrackerError(
                    f"all workers have left; start one with: dask worker {address}, and run again"
                ) from None


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError as error:
        raise TrackerError(
            "--scheduler needs Dask; run: pip install 'deformable-tracker[cluster]'"
        ) from error
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise TrackerError(
            f"no Dask scheduler answers at {address}; give its address as tcp://HOST:PORT"
        ) from error
    try:
        client.wait_for_workers(1, timeout=_WORKER_SECONDS)
    except TimeoutError as error:
        client.close()
        raise TrackerError(
            f"the scheduler has no workers; start one with: dask worker {address}"
        ) from error
    return client


def _check_installed(client: Any) -> None:
    """A worker that cannot import a job dies of it, and then so does the next."""

    def installed() -> bool:  # a local function travels whole, and needs nothing of ours
        return find_spec("tracker") is not None

    found = {"the scheduler": client.run_on_scheduler(installed)}
    found |= {f"worker {address}": has for address, has in client.run(installed).items()}
    if lacking := [name for name, has in found.items() if not has]:
        raise TrackerError(
            f"{lacking[0]} lacks this package; on the scheduler and every worker, run:"
            " pip install 'deformable-tracker[cluster]'"
        )


class _Remote:
    """One job on a cluster's worker, whose own threads already fill its cores."""

    def __init__(self, function: Callable[[Any], Any], job: Any) -> None:
        self._function, self._job = function, job
        self._guide = os.environ.get(_GUIDE) and str(Path(os.environ[_GUIDE]).resolve())

    def __call__(self) -> Any:
        import cv2

        cv2.setNumThreads(1)
        if self._guide and Path(self._guide).is_dir():  # workers see the same paths
            os.environ.setdefault(_GUIDE, self._guide)
        return self._function(self._job)
