"""`tracker plot`."""

from pathlib import Path
from typing import Annotated

import typer

from tracker.cli import reopening
from tracker.cli.console import announce_compilation, interruptible, progress
from tracker.cli.groups import grouped


@grouped
def command(
    result: reopening.ResultIn,
    output: Annotated[
        Path,
        typer.Option(
            "--output", "-o", metavar="FIGURE", help="PNG, SVG, PDF or JPEG; CSV for a map."
        ),
    ],
    kind: Annotated[
        str,
        typer.Option("--kind", metavar="NAME", help="motion, or a map: occupancy or edge."),
    ] = "motion",
    objects: reopening.Objects = None,
    *,
    measuring: reopening.Measuring,
    video: reopening.Video = None,
    overwrite: reopening.Overwrite = False,
) -> None:
    """Draw each object's path and speed, where it spent its time, or how its edge moved."""
    from tracker.workflows.report.plot import plot_result

    announce_compilation()
    with progress("Plotting") as advance, interruptible(advance) as checked:
        report = plot_result(
            result,
            output,
            kind,
            objects=objects,
            video=video,
            overwrite=overwrite,
            progress=checked,
            **measuring.keywords(),
        )
    reopening.summarise(report)
