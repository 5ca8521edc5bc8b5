"""How numba kernels are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba

F = TypeVar("F", bound=Callable[..., Any])

# Reordering sums lets loops vectorise; infinities and NaNs keep their meaning.
_OPTIONS = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "arcp", "nsz", "afn"},
    "no_cfunc_wrapper": True,
}


def kernel(function: F) -> F:
    """Compile on first use, without the GIL, and keep the machine code on disk where possible."""
    try:
        return numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # no cache folder is writable
        return numba.njit(**_OPTIONS)(function)


def inline(function: F) -> F:
    """A small helper that is compiled into the kernels that call it, and only there."""
    return numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function)
