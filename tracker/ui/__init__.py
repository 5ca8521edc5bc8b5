"""The studio for one job of a program's: choosing objects, watching a live run, or reviewing."""

from importlib import import_module
from typing import Any

# They load on first use, since each needs different parts of the engine.
_HOMES = {"choose_starts": "choosing", "review": "reviewing", "watch": "watching"}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'tracker.ui' has no attribute {name!r}")
    return getattr(import_module(f"tracker.ui.{_HOMES[name]}"), name)
