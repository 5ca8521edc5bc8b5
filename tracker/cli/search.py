"""`tracker search`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tracker.cli.console import announce_compilation, progress, say
from tracker.parsing import parse_box, parse_range

if TYPE_CHECKING:
    from tracker.workflows.find.hits import Hit


def command(
    index: Annotated[Path, typer.Argument(help="A file made by `tracker index`.")],
    sketch: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="A drawing, silhouette, SVG or learned model to find."),
    ] = None,
    like: Annotated[
        Path | None,
        typer.Option(metavar="IMAGE", help="An example. With --sketch: the object's colours."),
    ] = None,
    region: Annotated[
        str | None, typer.Option(metavar="X,Y,W,H", help="The part of the example that matters.")
    ] = None,
    by: Annotated[
        str | None,
        typer.Option(
            metavar="WAY",
            help="shape, colour, texture or structure. Default: shape for a sketch, logo or "
            "silhouette, and colour for the rest.",
        ),
    ] = None,
    top: Annotated[int, typer.Option(metavar="N", help="How many pictures to list.")] = 10,
    rerank: Annotated[
        bool, typer.Option(help="Favour pictures that are like the other good results.")
    ] = True,
    angles: Annotated[
        str, typer.Option(metavar="LO,HI", help="Rotations of a sketch inside photos, in degrees.")
    ] = "-20,20",
    mirror: Annotated[
        bool, typer.Option("--mirror", help="Find a sketch's mirror image inside photos too.")
    ] = False,
    json: Annotated[
        str | None, typer.Option(metavar="FILE", help="The results with outlines; - prints them.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="SHEET.png", help="A contact sheet.")
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace outputs that exist.")
    ] = False,
) -> None:
    """Search an index by shape, colour, texture or structure."""
    box = None if region is None else parse_box(region, "--region")
    turns = parse_range(angles, "--angles")

    from tracker.workflows.find.hits import as_json
    from tracker.workflows.find.index import Index

    announce_compilation()
    with progress("Searching", unit="photos") as advance:
        hits = Index.open(index).search(
            sketch=sketch,
            like=like,
            region=box,
            by=by,
            top=top,
            rerank=rerank,
            angles=turns,
            mirror=mirror,
            json_file=None if json == "-" else json,
            sheet=output,
            overwrite=overwrite,
            progress=advance,
        )
    print(as_json(hits) if json == "-" else _table(hits), end="")
    if not hits:
        say("Nothing in the index can be compared with that; try another --by.")
    elif not all(hit.path.exists() for hit in hits):
        say("Some of these files are no longer there; run tracker index again.")


def _table(hits: "list[Hit]") -> str:
    lines = [f"{'rank':>4}  score  {'x':>5} {'y':>5} {'w':>5} {'h':>5}  picture"]
    for rank, hit in enumerate(hits, 1):
        path = hit.path.relative_to(Path.cwd()) if hit.path.is_relative_to(Path.cwd()) else hit.path
        name = "".join(letter if letter.isprintable() else "?" for letter in str(path))
        box = " ".join(f"{value:z5.0f}" for value in hit.box)
        lines.append(f"{rank:4}  {hit.score:.3f}  {box}  {name}")
    return "".join(line + "\n" for line in lines)
