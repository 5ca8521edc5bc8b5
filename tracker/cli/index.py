"""`tracker index`."""

import time
from pathlib import Path
from typing import Annotated

import typer

from tracker.cli.console import announce_compilation, count, interruptible, progress, say


def command(
    folder: Annotated[Path, typer.Argument(help="Pictures, at any depth.", readable=False)],
    output: Annotated[
        Path,
        typer.Option("--output", "-o", metavar="INDEX.db", help="The index to make or update."),
    ],
    jobs: Annotated[
        int | None, typer.Option(metavar="N", help="Processes. Default: one a core.")
    ] = None,
    scheduler: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="Use the Dask cluster at this address instead."),
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Turn an index of another folder to this one.")
    ] = False,
) -> None:
    """Index a folder of pictures for `tracker search`; run it again to take in changes."""
    began = time.monotonic()
    from tracker.retrieval.primitives import is_compiled
    from tracker.workflows.find.index import Index

    announce_compilation(foreseen=scheduler is None and not is_compiled())
    with progress("Indexing", unit="pictures") as bar, interruptible(bar) as advance:
        index = Index.build(
            folder, output, jobs=jobs, scheduler=scheduler, overwrite=overwrite, progress=advance
        )
    changes = index.changes
    assert changes is not None
    for message in changes.skipped.values():
        say(f"skipped: {message}")
    say(
        f"{output}: {count(len(index), 'picture')} ({changes.added:,} added, {changes.changed:,} "
        f"changed, {changes.removed:,} removed, {len(changes.skipped):,} skipped) "
        f"in {time.monotonic() - began:.1f} s"
    )
    if not len(index):
        raise typer.Exit(1)
