"""`tracker export`."""

from typing import Annotated

import typer

from tracker.cli import reopening
from tracker.cli.console import announce_compilation, interruptible, progress


def command(
    result: reopening.ResultIn,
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
            help="csv, davis, coco, mot, cvat, yolo or imagej; by default, by the extension.",
        ),
    ] = None,
    objects: reopening.Objects = None,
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
    scale: reopening.Scale = None,
    fps: reopening.Fps = None,
    video: reopening.Video = None,
    overwrite: reopening.Overwrite = False,
) -> None:
    """Write a result as measurements, or as labels for another tool."""
    from tracker.workflows.report.export import export_result

    announce_compilation()
    with progress("Exporting") as advance, interruptible(advance) as checked:
        report = export_result(
            result,
            output,
            format,
            objects=objects,
            simplify=simplify,
            lost_as_absent=lost_as_absent,
            scale=scale,
            fps=fps,
            video=video,
            overwrite=overwrite,
            progress=checked,
        )
    reopening.summarise(report)
