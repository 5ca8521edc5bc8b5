"""`tracker batch`."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from tracker.cli import groups, reopening
from tracker.cli.console import announce_compilation, count, progress, say


def command(
    file: Annotated[
        Path, typer.Argument(metavar="JOBS.csv", help="Columns are the options of `track`.")
    ],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="DIR", help="For outputs; by default the file's."),
    ] = None,
    quality: groups.Quality = None,
    summary: Annotated[
        Path | None, typer.Option(metavar="S.csv", help="One table of totals over all jobs.")
    ] = None,
    zone: reopening.Zones = None,
    line: reopening.Lines = None,
    jobs: Annotated[
        int | None, typer.Option(metavar="N", help="Videos at a time; by default one a core.")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Run finished jobs again, and replace outputs.")
    ] = False,
) -> None:
    """Track many videos. Run it again to do only what is not finished."""
    from tracker.workflows.parallel.batch import run_batch

    announce_compilation()
    try:
        with progress("Tracking", "videos") as advance:
            reports = run_batch(
                file,
                folder=output,
                quality=quality,
                summary=summary,
                zones=zone,
                lines=line,
                workers=jobs,
                scheduler=scheduler,
                overwrite=overwrite,
                progress=advance,
                notify=say,
            )
    except KeyboardInterrupt:
        say("Stopped. Finished jobs are kept; run it again for the rest.")
        raise typer.Exit(130) from None
    tally = Counter(report.status for report in reports)
    doubtful = sum(bool(report.doubts) for report in reports)
    say(
        f"{count(len(reports), 'job')}: {tally['done']} done"
        + f" ({doubtful} with losses, listed above)" * bool(doubtful)
        + f", {tally['skipped']} skipped as already finished, {tally['failed']} failed."
    )
    raise typer.Exit(1 if tally["failed"] else 0)
