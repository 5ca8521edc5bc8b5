"""The options that say what to track and how, for `track` and `live`."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from tracker.parsing import parse_box, parse_points

if TYPE_CHECKING:
    from tracker.tracking import Start

OBJECTS, TRACKING, OUTPUTS = "Objects (repeat an option for several)", "Tracking", "Outputs"
FRAMES = "Frames (WHEN is a frame such as 120, or 4.5s, or 1:04.5)"


def option(name: str, metavar: str | None, help: str, panel: str, *short: str) -> Any:
    return typer.Option(name, *short, metavar=metavar, help=help, rich_help_panel=panel)


Masks = Annotated[
    list[Path] | None,
    option("--mask", "PNG", "An exact mask; each id in it is an object.", OBJECTS),
]
Boxes = Annotated[list[str] | None, option("--box", "X,Y,W,H", "A box round the object.", OBJECTS)]
Polygons = Annotated[
    list[str] | None,
    option("--polygon", '"X,Y X,Y ..."', "A rough outline, which snaps to the object.", OBJECTS),
]
Points = Annotated[
    list[str] | None,
    option("--point", "X,Y", 'A click on the object, or several: "X,Y X,Y".', OBJECTS),
]
Templates = Annotated[
    list[str] | None,
    option("--template", "FILE", "A drawing, picture or model to search for.", OBJECTS),
]
Names = Annotated[
    list[str] | None, option("--name", "TEXT", "A name for each object, in order.", OBJECTS)
]
Labels = Annotated[
    list[str] | None, option("--label", "TEXT", "A class for each object, or one for all.", OBJECTS)
]
Stiffness = Annotated[
    float | None,
    option(
        "--stiffness",
        "0..1",
        "0 follows any change of shape, 1 is rigid; adapts by default.",
        TRACKING,
    ),
]
Cues = Annotated[str, option("--cues", "LIST", "The cues that are switched on.", TRACKING)]
ALL_CUES = "gradient,motion,colour"

VideoOut = Annotated[
    Path | None,
    option("--output", "OUT.mp4", "The annotated video: .mp4 .mov .mkv .webm .gif", OUTPUTS, "-o"),
]
ResultOut = Annotated[
    Path | None, option("--result", "R.jsonl", "The result file; - is standard output.", OUTPUTS)
]
CsvOut = Annotated[
    Path | None, option("--csv", "R.csv", "Measurements, a row for each frame and object.", OUTPUTS)
]
MasksOut = Annotated[Path | None, option("--masks", "DIR", "A mask PNG for each frame.", OUTPUTS)]
Scale = Annotated[
    str | None, option("--scale", "0.65um/px", "Measure in real units; also 4.5m/212px.", OUTPUTS)
]
ShowPotential = Annotated[
    bool,
    option("--show-potential", None, "Show the cues and their product below the video.", OUTPUTS),
]
Overwrite = Annotated[bool, option("--overwrite", None, "Replace outputs that exist.", OUTPUTS)]


def starts_from(
    context: typer.Context,
    masks: list[Path] | None,
    boxes: list[str] | None,
    polygons: list[str] | None,
    points: list[str] | None,
    templates: list[str] | None,
) -> "list[Start]":
    """One start for each option, in the order typed, which is the order of their names."""
    shapes: dict[str, tuple[str, list[Any]]] = {
        "--mask": ("mask", masks or []),
        "--box": ("box", [parse_box(text) for text in boxes or ()]),
        "--polygon": ("outline", [parse_points(text, "--polygon", 3) for text in polygons or ()]),
        "--point": ("point", [parse_points(text) for text in points or ()]),
        "--template": ("template", templates or []),
    }
    from tracker.tracking import Start

    placed = []
    for name, (kind, values) in shapes.items():
        places = _places(context.obj or [], name)
        placed += [(next(places, math.inf), Start(**{kind: value})) for value in values]
    return [start for _, start in sorted(placed, key=lambda pair: pair[0])]


def _places(words: list[str], name: str) -> Iterator[float]:
    return (place for place, word in enumerate(words) if word.partition("=")[0] == name)
