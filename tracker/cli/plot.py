"""`tracker plot`."""

from pathlib import Path
from typing import Annotated

import typer

from tracker.cli import reopening
from tracker.cli.console import announce_compilation


def command(
    result: reopening.ResultIn,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FIGURE", help="PNG, SVG, PDF or JPEG.")
    ],
    objects: reopening.Objects = None,
    at: Annotated[
        str | None,
        typer.Option(
            "--at", metavar="WHEN", help="The frame behind the path: 120, 4.5s or 1:04.5."
        ),
    ] = None,
    scale: reopening.Scale = None,
    fps: reopening.Fps = None,
    video: reopening.Video = None,
    overwrite: reopening.Overwrite = False,
) -> None:
    """Draw each object's path over a frame, with its speed, area and confidence against time."""
    from tracker.workflows.report.plot import plot_result

    announce_compilation()
    reopening.summarise(
        plot_result(
            result,
            output,
            objects=objects,
            at=at,
            scale=scale,
            fps=fps,
            video=video,
            overwrite=overwrite,
        )
    )
