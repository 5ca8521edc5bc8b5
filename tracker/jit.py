"""How numba kernels are compiled, and where their machine code is kept."""

import gc
import hashlib
import os
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from inspect import isfunction
from pathlib import Path
from typing import Any, TypeVar

import numba
import numpy as np
import platformdirs

F = TypeVar("F", bound=Callable[..., Any])

# Reordering sums lets loops vectorise; infinities and NaNs keep their meaning.
_OPTIONS = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "arcp", "nsz", "afn"},
}
_CACHE = Path(os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("tracker"))
_CONFIGURING = threading.Lock()
_KEYS: dict[str, str] = {}


def kernel(function: F, signature: Any = None) -> F:
    """Compile on first use, without the GIL, and keep the machine code on disk where possible.

    With a `signature` it is compiled at once, and for no other.
    """
    compiled = partial(numba.njit, signature, **_OPTIONS, **_if_known(no_cfunc_wrapper=True))
    with _CONFIGURING:  # numba reads the folder here; the user's own kernels keep theirs
        usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(_folder(function))
        try:
            dispatcher = compiled(cache=True)(function)
        except (RuntimeError, OSError):  # no folder is writable
            dispatcher = compiled()(function)
        finally:
            numba.config.CACHE_DIR = usual
    dispatcher.compile = partial(_compile, dispatcher.compile)
    return dispatcher


def inline(function: F) -> F:
    """A small helper that is compiled into the kernels that call it, and only there.

    It may not allocate: counting references to its arrays would cost more than its own work.
    """
    _folder(function)
    lean = _if_known(forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True, _nrt=False)
    return numba.njit(**_OPTIONS, **lean)(function)


def is_cached(function: Any) -> bool:
    """Whether an earlier run has left this kernel's machine code on disk."""
    return any(_folder(function).rglob(f"*.{function.__name__}-*.nbi"))


def _folder(function: Any) -> Path:
    """One for each version of a module's source, and of the helpers and constants it imports.

    Numba looks only at a kernel's own file, so after an upgrade it would keep stale helpers.
    """
    if function.__module__ not in _KEYS:
        digest = hashlib.sha256(Path(function.__code__.co_filename).read_bytes())
        for value in function.__globals__.values():
            if isfunction(getattr(value, "py_func", value)):
                digest.update(_KEYS.get(value.__module__, "").encode())
            elif isinstance(value, int | float | complex | np.ndarray | np.number):
                digest.update(np.asarray(value).tobytes())
        _KEYS[function.__module__] = digest.hexdigest()[:16]
    return _CACHE / "kernels" / _KEYS[function.__module__]


def _if_known(**options: bool) -> dict[str, bool]:
    """Undocumented options only save time, so a numba that has dropped one goes without it."""
    known = getattr(getattr(numba.core, "cpu", None), "CPUTargetOptions", None)
    return {name: value for name, value in options.items() if hasattr(known, name)}


def _compile(compile: Callable[[Any], Any], signature: Any) -> Any:
    collecting = gc.isenabled()
    gc.disable()  # looking for garbage among the compiler's objects would add a fifth to its time
    try:
        with suppress(OSError):  # on a full disk the code is compiled, but cannot be stored
            return compile(signature)
        return compile(signature)
    finally:
        if collecting:
            gc.enable()
