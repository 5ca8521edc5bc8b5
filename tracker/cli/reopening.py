"""The arguments and the summary that `render`, `export` and `plot` share."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tracker.cli.console import count, say
from tracker.cli.groups import Group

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
Zones = Annotated[
    list[str] | None,
    typer.Option("--zone", metavar='"NAME:X,Y X,Y X,Y"', help="A zone's corners; may be repeated."),
]
Lines = Annotated[
    list[str] | None,
    typer.Option("--line", metavar='"NAME:X,Y X,Y"', help="A line to cross; may be repeated."),
]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace an output that exists.")]


@dataclass
class Measuring(Group):
    scale: Annotated[
        str | None,
        typer.Option(
            "--scale", metavar="0.65um/px", help="Measure in real units; also 4.5m/212px."
        ),
    ] = None
    fps: Annotated[
        float | None,
        typer.Option("--fps", metavar="RATE", help="The true rate of time-lapse or slow motion."),
    ] = None
    zones: Zones = None
    lines: Lines = None
    plane: Annotated[
        str | None,
        typer.Option(
            "--plane",
            metavar='"X,Y X,Y X,Y X,Y = 4x3m"',
            help="Measure on the ground: the corners of a rectangle on it, and its size.",
        ),
    ] = None
    moving_camera: Annotated[
        bool, typer.Option("--moving-camera", help="Measure against the scene, not the picture.")
    ] = False
    anchor: Annotated[
        str | None,
        typer.Option(
            "--anchor",
            metavar="centre|foot",
            help="The point to follow; foot on a slanting --plane.",
        ),
    ] = None
    window: Annotated[
        int | None,
        typer.Option(
            "--window", metavar="FRAMES", help="To smooth speeds over; odd, by default 15."
        ),
    ] = None
    at: Annotated[
        str | None,
        typer.Option(
            "--at",
            metavar="WHEN",
            help="The frame to draw on, and that zones and the plane are on.",
        ),
    ] = None


def summarise(report: "Report") -> None:
    for note in report.notes:
        say(note)
    say(f"Wrote {report.path} ({count(report.frames, 'frame')}).")
