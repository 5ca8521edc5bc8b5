"""`tracker download`."""

from pathlib import Path
from typing import Annotated

import typer

from tracker.cli.console import say


def command(
    folder: Annotated[
        Path | None,
        typer.Argument(help="Also put a copy here, for TRACKER_GUIDE on other machines."),
    ] = None,
) -> None:
    """Fetch the guide, the network behind --quality balanced and best, ahead of time."""
    import shutil

    from tracker.guide import load, settle_quality
    from tracker.guide.weights import FILE, fetch_from_hub, fetch_weights, is_whole
    from tracker.media.outputs import replacing, writing

    if folder is None:
        path = fetch_weights(say)
        settle_quality("balanced")  # says so if it cannot be run here
        load()
        say(f"The guide is ready: {path}")
        return
    if not is_whole(folder / FILE):
        path = fetch_from_hub(say)
        with writing(folder):
            folder.mkdir(parents=True, exist_ok=True)
        with replacing(folder / FILE) as draft:
            shutil.copyfile(path, draft)
    say(f"The guide is in {folder}. To use that copy, set TRACKER_GUIDE={folder.resolve()}")
