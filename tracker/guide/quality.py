"""Which quality a job runs at, given what was asked for and what this machine has."""

from collections.abc import Callable
from importlib import import_module

from tracker.errors import TrackerError

QUALITIES = ("fast", "balanced", "best")


def settle_quality(asked: str | None, notify: Callable[[str], None] | None = None) -> str:
    """The quality to run at and to record, with the guide's weights fetched if it needs them.

    None means "balanced", or "fast" where the guide cannot be had. A quality that was asked for
    by name is never changed: it is a `TrackerError` if it cannot be had. `notify` gets one line
    before a download, and one for a fall back.
    """
    if asked is not None and asked not in QUALITIES:
        raise TrackerError(f"there is no quality {asked!r}; choose from {', '.join(QUALITIES)}")
    if asked == "fast":
        return asked

    from tracker.guide.weights import fetch_weights

    try:
        _check_runtime()
        fetch_weights(notify)
    except TrackerError as error:
        if asked is not None:
            raise TrackerError(f"{error}, or choose --quality fast") from error
        if notify:
            notify(f"Going on with --quality fast: {error}.")
        return "fast"
    return asked or "balanced"


def _check_runtime() -> None:
    try:
        import_module("tracker.guide.runtime")
    except ImportError as error:
        raise TrackerError(
            "the guide needs ONNX Runtime, which did not load; run `pip install onnxruntime`"
        ) from error
