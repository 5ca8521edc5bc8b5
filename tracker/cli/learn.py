"""`tracker learn`."""

from pathlib import Path
from typing import Annotated

import typer

from tracker.cli import reopening
from tracker.cli.console import announce_compilation, count, progress, say

_LISTED = 8  # modes


def command(
    examples: Annotated[
        list[Path],
        typer.Argument(
            help="Folders or files of landmarks (.pts, .asf, CSV, LabelMe), masks, SVG outlines"
            " or tracking results (.jsonl)."
        ),
    ],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="MODEL.npz", help="The model to write.")
    ],
    figure: Annotated[
        Path | None,
        typer.Option(
            "--figure", metavar="FILE", help="The figure of its modes; by default MODEL.modes.svg."
        ),
    ] = None,
    images: Annotated[
        Path | None,
        typer.Option(
            "--images",
            "--video",
            metavar="PATH",
            help="A folder or video with the pictures, if they are not beside the examples.",
        ),
    ] = None,
    objects: Annotated[
        str | None,
        typer.Option(
            "--objects", metavar="LIST", help="Where there are several: ids, names, labels or all."
        ),
    ] = None,
    outlines: Annotated[
        bool, typer.Option("--outlines", help="The files' points are outlines, not landmarks.")
    ] = False,
    shape_only: Annotated[
        bool, typer.Option("--shape-only", help="Learn nothing from the pictures.")
    ] = False,
    keep_all: Annotated[
        bool, typer.Option("--keep-all", help="Learn from examples that look mislabelled too.")
    ] = False,
    overwrite: reopening.Overwrite = False,
) -> None:
    """Learn a template that bends only as its examples do, for locate, track, live and search."""
    from tracker.workflows.find.learn import learn

    figure = figure or output.parent / f"{output.stem}.modes.svg"
    announce_compilation()
    with progress("Learning", unit="pictures") as advance:
        learned = learn(
            examples,
            output,
            figure=figure,
            images=images,
            objects=objects,
            outlines=outlines,
            shape_only=shape_only,
            keep_all=keep_all,
            overwrite=overwrite,
            progress=advance,
        )
    print("mode  variance   total")
    for mode, share in enumerate(learned.explained, 1):
        if mode <= _LISTED or mode == len(learned.explained):
            print(f"{mode:4}  {share:8.1%}  {sum(learned.explained[:mode]):6.1%}")
    for name, reason in learned.suspects:
        print(f"Looks mislabelled{'' if keep_all else ', left out'}: {name}: {reason}")
    for note in learned.notes:
        say(note)
    what = "shape and appearance" if learned.template.appearance_model else "shape"
    say(
        f"Wrote {output} and {figure}: {what} from {count(learned.examples, 'example')},"
        f" {count(len(learned.template.curves.points), 'point')},"
        f" {count(len(learned.explained), 'mode')}."
    )
