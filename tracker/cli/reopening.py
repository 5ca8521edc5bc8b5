"""The arguments and the summary that `render`, `export` and `plot` share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tracker.cli.console import count, say

if TYPE_CHECKING:
    from tracker.workflows.report.reopening import Report

ResultIn = Annotated[Path, typer.Argument(help="A result file (.jsonl) from `tracker track`.")]
Objects = Annotated[
    str | None,
    typer.Option("--objects", metavar="LIST", help="Only these ids, names or labels: 1,3."),
]
Video = Annotated[
    Path | None, typer.Option("--video", metavar="PATH", help="The video, if it has moved.")
]
Scale = Annotated[
    str | None,
    typer.Option("--scale", metavar="0.65um/px", help="Measure in real units; also 4.5m/212px."),
]
Fps = Annotated[
    float | None,
    typer.Option("--fps", metavar="RATE", help="The true rate of time-lapse or slow motion."),
]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace an output that exists.")]


def summarise(report: "Report") -> None:
    for note in report.notes:
        say(note)
    say(f"Wrote {report.path} ({count(report.frames, 'frame')}).")
