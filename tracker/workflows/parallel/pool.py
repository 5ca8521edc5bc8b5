"""Map a function over jobs, on this machine's cores or on a Dask cluster."""

import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import suppress
from functools import partial
from typing import TypeVar

from tracker.errors import TrackerError
from tracker.workflows.parallel.cluster import on_cluster

Item = TypeVar("Item")
Done = TypeVar("Done")

_ATTEMPTS = 2  # a worker may die by chance once; twice, and the job is the cause
_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM")
_DIED = "the process working on it died, perhaps for want of memory; try fewer --jobs"


def map_jobs(
    function: Callable[[Item], Done],
    jobs: Sequence[Item],
    *,
    workers: int | None = None,
    scheduler: str | None = None,
) -> Iterator[tuple[Item, Done | TrackerError]]:
    """Yield each job with its result, or with the error that stopped it, as jobs finish.

    `workers` processes are used, by default one for each core; with one, jobs run in this process.
    With `scheduler`, the address of a Dask scheduler, its workers are used instead. A job whose
    worker dies is run again, so `function` must be safe to repeat.
    """
    check_pool(workers, scheduler)
    if scheduler is not None:
        return on_cluster(partial(_attempt, function), jobs, scheduler, TrackerError(_DIED))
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


def _attempt(function: Callable[[Item], Done], job: Item) -> Done | TrackerError:
    try:
        return function(job)
    except TrackerError as error:
        return error
    except Exception as error:  # one job's surprise must not cost the others their results
        return TrackerError(f"{type(error).__name__}: {error}")


def _on_processes(
    function: Callable[[Item], Done], jobs: Sequence[Item], workers: int, threads: int
) -> Iterator[tuple[Item, Done | TrackerError]]:
    """Each worker is an executor of its own, so that its death breaks no job but its own."""
    from loky import ProcessPoolExecutor  # unlike the standard one, needs no `__main__` guard

    def hire() -> ProcessPoolExecutor:
        limits = dict.fromkeys(_THREAD_LIMITS, str(threads))
        return ProcessPoolExecutor(1, initializer=_serve, initargs=(os.getpid(),), env=limits)

    waiting = deque((job, 1) for job in jobs)
    running: dict[Future, tuple[Item, int, ProcessPoolExecutor]] = {}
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
        import psutil  # on Windows, `os.getppid` goes on naming a parent that has ended

        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
