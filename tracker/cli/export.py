"""`tracker export`."""

from pathlib import Path
from typing import Annotated

import typer

from tracker.cli import reopening
from tracker.cli.console import announce_compilation, interruptible, progress
from tracker.cli.groups import grouped


@grouped
def command(
    results: Annotated[
        list[Path],
        typer.Argument(metavar="RESULT...", help="From `tracker track`; several for a summary."),
    ],
    output: Annotated[
        str,
        typer.Option(
            "--output",
            "-o",
            metavar="PATH",
            help="A file; a folder for davis and yolo, or for coco with its pictures.",
        ),
    ],
    format: Annotated[
        str | None,
        typer.Option(
            "--format",
            metavar="NAME",
            help="csv, summary, points, cvat, blender, coco, yolo, davis, mot or imagej;"
            " by default, by the extension.",
        ),
    ] = None,
    objects: reopening.Objects = None,
    label: Annotated[
        list[str] | None,
        typer.Option("--label", metavar="[OBJECT=]CLASS", help="Set a class: dog, or 2=ball."),
    ] = None,
    name: Annotated[
        list[str] | None,
        typer.Option("--name", metavar="[OBJECT=]NAME", help="Set a name: 1=Rex."),
    ] = None,
    points: Annotated[
        str | None,
        typer.Option(
            "--points", metavar="N|all", help="On each piece, for cvat, blender and points; 40."
        ),
    ] = None,
    max_error: Annotated[
        float | None,
        typer.Option(
            "--max-error", metavar="PERCENT", help="Of the area, between keyframes; by default 4."
        ),
    ] = None,
    simplify: Annotated[
        float,
        typer.Option(
            "--simplify", metavar="PIXELS", help="Fewer corners, within this of the outline; try 1."
        ),
    ] = 0,
    lost_as_absent: Annotated[
        bool,
        typer.Option(
            "--lost-as-absent", help="Keep frames with a lost object, as if it were not there."
        ),
    ] = False,
    *,
    measuring: reopening.Measuring,
    video: reopening.Video = None,
    overwrite: reopening.Overwrite = False,
) -> None:
    """Write a result as measurements, editable splines, or labels for another tool."""
    from tracker.workflows.report.export import export_result

    announce_compilation()
    with progress("Exporting") as advance, interruptible(advance) as checked:
        report = export_result(
            results,
            output,
            format,
            objects=objects,
            label=label or (),
            name=name or (),
            points=points,
            max_error=max_error,
            simplify=simplify,
            lost_as_absent=lost_as_absent,
            video=video,
            overwrite=overwrite,
            progress=checked,
            **measuring.keywords(),
        )
    reopening.summarise(report)
