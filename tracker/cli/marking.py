"""The options that say what to track and how, for `track` and `live`."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from tracker.parsing import parse_box, parse_points, split_exclusions

if TYPE_CHECKING:
    from tracker.segmentation import Start

OBJECTS, TRACKING, OUTPUTS = "Objects (repeat an option for several)", "Tracking", "Outputs"
FRAMES = "Frames (WHEN is a frame such as 120, or 4.5s, or 1:04.5)"


def option(name: str, metavar: str | None, help: str, panel: str, *short: str) -> Any:
    return typer.Option(name, *short, metavar=metavar, help=help, rich_help_panel=panel)


Masks = Annotated[
    list[Path] | None,
    option("--mask", "FILE", "An exact mask or label stack; each id in it is an object.", OBJECTS),
]
Boxes = Annotated[list[str] | None, option("--box", "X,Y,W,H", "A box round the object.", OBJECTS)]
Polygons = Annotated[
    list[str] | None,
    option("--polygon", '"X,Y X,Y ..."', "A rough outline, which snaps to the object.", OBJECTS),
]
Points = Annotated[
    list[str] | None,
    option("--point", "X,Y", 'A click on the object, or several: "X,Y X,Y not X,Y".', OBJECTS),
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


def starts_from(
    context: typer.Context,
    masks: list[Path] | None,
    boxes: list[str] | None,
    polygons: list[str] | None,
    points: list[str] | None,
    templates: list[str] | None,
) -> "list[Start]":
    """One start for each option, in the order typed, which is the order of their names."""
    options: dict[str, Sequence[Any] | None] = {
        "--mask": masks,
        "--box": boxes,
        "--polygon": polygons,
        "--point": points,
        "--template": templates,
    }
    placed = []
    for name, values in options.items():
        places = _places(context.obj or [], name)
        placed += [(next(places, math.inf), _keywords(name, value)) for value in values or ()]
    from tracker.segmentation import Start  # only now, so that a typing slip is refused at once

    return [Start(**keywords) for _, keywords in sorted(placed, key=lambda pair: pair[0])]


def _keywords(name: str, value: Any) -> dict[str, Any]:
    if name in ("--mask", "--template"):
        return {name.removeprefix("--"): value}
    text, exclude = split_exclusions(value, f"{name} after `not`")
    keywords: dict[str, Any] = {"exclude": exclude or None}
    if name == "--box":
        return keywords | {"box": parse_box(text)}
    if name == "--polygon":
        return keywords | {"outline": parse_points(text, name, least=3)}
    return keywords | {"point": parse_points(text)}


def _places(words: list[str], name: str) -> Iterator[float]:
    return (place for place, word in enumerate(words) if word.partition("=")[0] == name)
