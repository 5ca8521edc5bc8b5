"""Overlapping decoding, tracking and encoding through short queues."""

import atexit
import ctypes
import queue
import sys
import threading
from collections.abc import Callable, Generator
from contextlib import closing, suppress
from typing import Any, TypeVar

T = TypeVar("T")
_END = object()


def ahead(items: Generator[T, None, None], depth: int) -> Generator[T, None, None]:
    """Produce `items` on a thread, at most `depth` ahead. Its exceptions are raised here."""
    ready: queue.Queue[Any] = queue.Queue(depth)
    stopping = threading.Event()

    def produce() -> None:
        try:
            with closing(items):
                for item in items:
                    ready.put(item)
                    if stopping.is_set():
                        return
            ready.put(_END)
        except Exception as error:
            ready.put(error)

    def stop() -> None:
        stopping.set()
        while thread.is_alive():
            with suppress(queue.Empty):
                ready.get_nowait()
            thread.join(0.002)

    thread = threading.Thread(target=produce, name="decode", daemon=True)
    thread.start()
    atexit.register(stop)  # a decoder that is still running would crash the interpreter's exit
    try:
        while (item := ready.get()) is not _END:
            if isinstance(item, Exception):
                raise item
            yield item
    finally:
        stop()
        atexit.unregister(stop)
        _release_memory()


def _release_memory() -> None:
    """glibc keeps what a finished thread freed, which for a decoder is tens of megabytes."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


class Worker:
    """Runs jobs in order on a thread. After one fails, the rest are dropped."""

    def __init__(self, depth: int) -> None:
        self._jobs: queue.Queue[Callable[[], object] | None] = queue.Queue(depth)
        self._error: Exception | None = None
        self._done = threading.Event()
        threading.Thread(target=self._run, name="encode", daemon=True).start()

    def __enter__(self) -> "Worker":
        return self

    def __exit__(self, *error: object) -> None:
        self.finish()
        self.check()

    def submit(self, job: Callable[[], object]) -> None:
        """Waits while the queue is full."""
        self.check()
        self._jobs.put(job)

    def check(self) -> None:
        if self._error:
            raise self._error

    def finish(self) -> None:
        """Wait for every job. Ctrl-C is held back until then, since they may be closing a file."""
        interrupt, told = None, False
        while not self._done.is_set():
            try:
                if not told:
                    self._jobs.put(None)
                    told = True
                self._done.wait()
            except KeyboardInterrupt as error:
                interrupt = error
        if interrupt:
            raise interrupt

    def _run(self) -> None:
        for job in iter(self._jobs.get, None):
            try:
                if not self._error:
                    job()
            except Exception as error:
                self._error = error
        self._done.set()
