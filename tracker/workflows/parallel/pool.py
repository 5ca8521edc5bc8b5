"""Map a function over jobs, on this machine's cores or on a Dask cluster."""

import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, CancelledError, Future, wait
from importlib.util import find_spec
from itertools import islice
from typing import Any, TypeVar

from tracker.errors import TrackerError

Job = TypeVar("Job")
Done = TypeVar("Done")

_ATTEMPTS = 2  # a worker may die by chance once; twice, and the job is the cause
_CLUSTER_BACKLOG = 1024  # jobs handed to a scheduler at a time, so that results do not pile up
_CONNECT_SECONDS = 10
_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM")
_DIED = "the process working on it died, perhaps for want of memory; try fewer --jobs"


def map_jobs(
    function: Callable[[Job], Done],
    jobs: Sequence[Job],
    *,
    workers: int | None = None,
    scheduler: str | None = None,
) -> Iterator[tuple[Job, Done | TrackerError]]:
    """Yield each job with its result, or with the error that stopped it, as jobs finish.

    `workers` processes are used, by default one for each core; with one, jobs run in this process.
    With `scheduler`, the address of a Dask scheduler, its workers are used instead. A job whose
    worker dies is run again, so `function` must be safe to repeat.
    """
    check_pool(workers, scheduler)
    if scheduler is not None:
        return _on_cluster(function, jobs, scheduler)
    from loky import cpu_count  # heeds affinity and container limits

    workers = min(workers or cpu_count(), len(jobs))
    if workers <= 1:
        return ((job, _attempt(function, job)) for job in jobs)
    return _on_processes(function, jobs, workers, max(cpu_count() // workers, 1))


def check_pool(workers: int | None, scheduler: str | None) -> None:
    if workers is not None and scheduler is not None:
        raise TrackerError("--jobs and --scheduler exclude each other; give one of them")
    if workers is not None and workers < 1:
        raise TrackerError(f"--jobs must be at least 1, not {workers}")


def _attempt(function: Callable[[Job], Done], job: Job) -> Done | TrackerError:
    try:
        return function(job)
    except TrackerError as error:
        return error
    except Exception as error:  # one job's surprise must not cost the others their results
        return TrackerError(f"{type(error).__name__}: {error}")


def _on_processes(
    function: Callable[[Job], Done], jobs: Sequence[Job], workers: int, threads: int
) -> Iterator[tuple[Job, Done | TrackerError]]:
    """Each worker is an executor of its own, so that its death breaks no job but its own."""
    from loky import ProcessPoolExecutor  # unlike the standard one, needs no `__main__` guard

    def hire() -> ProcessPoolExecutor:
        limits = dict.fromkeys(_THREAD_LIMITS, str(threads))
        return ProcessPoolExecutor(1, initializer=_serve, initargs=(os.getpid(),), env=limits)

    waiting = deque((job, 1) for job in jobs)
    running: dict[Future, tuple[Job, int, ProcessPoolExecutor]] = {}
    idle = [hire() for _ in range(workers)]

    def hand_out() -> None:
        while waiting and idle:
            try:
                future = idle[-1].submit(_attempt, function, waiting[0][0])
            except BrokenExecutor:  # it died between two jobs
                idle[-1] = hire()
            else:
                running[future] = (*waiting.popleft(), idle.pop())

    try:
        hand_out()
        while running:
            future = wait(running, return_when=FIRST_COMPLETED).done.pop()
            job, attempt, worker = running.pop(future)
            died = isinstance(future.exception(), BrokenExecutor)
            idle.append(hire() if died else worker)
            again = died and attempt < _ATTEMPTS
            if again:
                waiting.appendleft((job, attempt + 1))
            hand_out()
            if not again:
                yield job, TrackerError(_DIED) if died else future.result()
    finally:
        for _, _, worker in running.values():
            worker.shutdown(kill_workers=True)
        for worker in idle:
            worker.shutdown(wait=False)


def _serve(parent: int) -> None:
    """Leave Ctrl-C to the parent, and do not outlive it."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


def _on_cluster(
    function: Callable[[Job], Done], jobs: Sequence[Job], address: str
) -> Iterator[tuple[Job, Done | TrackerError]]:
    with _connect(address) as client:
        from distributed import KilledWorker, as_completed

        _check_installed(client)
        waiting, running = iter(jobs), {}
        finished = as_completed(loop=client.loop)

        def hand_out(count: int) -> None:
            for job in islice(waiting, count):
                # Wrapped, because Dask would look inside a tuple or list for tasks of its own.
                future = client.submit(_Remote(function, job), pure=False)
                running[future.key] = job
                finished.add(future)

        hand_out(_CLUSTER_BACKLOG)
        for future in finished:
            try:
                outcome = future.result()
            except KilledWorker:
                outcome = TrackerError(_DIED)
            except (CancelledError, OSError) as error:
                raise TrackerError(f"lost the scheduler at {address}; run again") from error
            hand_out(1)
            yield running.pop(future.key), outcome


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
        client.wait_for_workers(1, timeout=3 * _CONNECT_SECONDS)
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

    def __call__(self) -> Any:
        import cv2

        cv2.setNumThreads(1)
        return _attempt(self._function, self._job)
