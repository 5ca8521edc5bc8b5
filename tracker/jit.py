"""How numba kernels are compiled."""

import gc
import hashlib
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from inspect import iscode
from pathlib import Path
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

from tracker import __version__

F = TypeVar("F", bound=Callable[..., Any])

# Reordering sums lets loops vectorise; infinities and NaNs keep their meaning.
_OPTIONS = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "arcp", "nsz", "afn"},
    "no_cfunc_wrapper": True,
}
_HOLDING = threading.Lock()


def _ingredients(function: Any) -> list[Any]:
    """The code and constants that are compiled into a kernel, from whichever files."""
    code = function.__code__
    parts = [code.co_code, code.co_names, [c for c in code.co_consts if not iscode(c)]]
    for value in map(function.__globals__.get, code.co_names):
        if hasattr(value, "py_func") and value.py_func is not function:
            parts.append(_ingredients(value.py_func))
        elif isinstance(value, int | float | complex | np.ndarray | np.number):
            parts.append(np.asarray(value).tobytes())
    return parts


class _Cache(FunctionCache):
    def _index_key(self, signature: Any, codegen: Any) -> Any:
        """Numba looks only at the kernel's own file, so an upgrade would keep stale helpers."""
        made_of = hashlib.sha256(repr(_ingredients(self._py_func)).encode()).hexdigest()
        return super()._index_key(signature, codegen), made_of, __version__

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba's own version first imports its whole compiler, which slows every launch."""
        try:
            rtsys.initialize(context)
            with self._guard_against_spurious_io_errors():
                return self._load_overload(signature, context)
        except AttributeError:  # a numba that has renamed these
            return super().load_overload(signature, context)

    def save_overload(self, signature: Any, data: Any) -> None:
        with suppress(OSError):  # a full disk costs a compilation next time, not this run
            super().save_overload(signature, data)


@contextmanager
def _without_collecting() -> Iterator[None]:
    """Looking for garbage among the compiler's objects would add a fifth to its time."""
    if collecting := gc.isenabled():
        gc.disable()
    try:
        yield
    finally:
        if collecting:
            gc.enable()


def kernel(function: F) -> F:
    """Compile on first use, without the GIL, and keep the machine code on disk where possible."""
    dispatcher = numba.njit(**_OPTIONS)(function)
    dispatcher.compile = _without_collecting()(dispatcher.compile)
    with suppress(RuntimeError):  # no cache folder is writable
        dispatcher._cache = _Cache(function)
    return dispatcher


def only(function: Any, *signature: Any) -> Any:
    """A kernel held to one signature, where numba would compile one for each layout of array."""
    with _HOLDING:  # a second thread would find that it may not compile
        if not function.signatures:
            function.compile(signature)
            function.disable_compile()
    return function


def is_cached(function: Any) -> bool:
    """Whether an earlier run has left this kernel's machine code on disk."""
    folder, module = function.stats.cache_path, function.__module__.rpartition(".")[2]
    return folder is not None and any(Path(folder).glob(f"{module}.{function.__name__}-*.nbi"))


def inline(function: F) -> F:
    """A small helper that is compiled into the kernels that call it, and only there.

    It may not allocate: counting references to its arrays would cost more than its own work.
    """
    return numba.njit(forceinline=True, no_cpython_wrapper=True, _nrt=False, **_OPTIONS)(function)
