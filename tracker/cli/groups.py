"""Groups of options that commands share. Each field is an option, and a keyword of the job."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from tracker.cli import marking, selecting, styling
from tracker.cli.marking import OUTPUTS, TRACKING, option

if TYPE_CHECKING:
    from tracker.segmentation import Start

Quality = Annotated[
    str | None,
    option(
        "--quality",
        "fast|balanced|best",
        "fast uses no network; balanced (the default) and best are guided by one.",
        TRACKING,
    ),
]


@dataclass
class Group:
    def keywords(self) -> dict[str, Any]:
        return vars(self)


def keywords(*groups: Group) -> dict[str, Any]:
    return {name: value for group in groups for name, value in group.keywords().items()}


def grouped(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer each parameter that is a `Group` as that group's options."""
    own = inspect.signature(command).parameters
    kinds = {
        name: p.annotation for name, p in own.items() if p.annotation in Group.__subclasses__()
    }

    @wraps(command)
    def run(**given: Any) -> None:
        for name, kind in kinds.items():
            given[name] = kind(**{field.name: given.pop(field.name) for field in fields(kind)})
        command(**given)

    flat = [
        member.replace(kind=inspect.Parameter.KEYWORD_ONLY)
        for name, parameter in own.items()
        for member in (
            inspect.signature(kinds[name]).parameters.values() if name in kinds else [parameter]
        )
    ]
    run.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return run


@dataclass
class Marks(Group):
    mask: marking.Masks = None
    box: marking.Boxes = None
    polygon: marking.Polygons = None
    point: marking.Points = None
    template: marking.Templates = None
    name: marking.Names = None
    label: marking.Labels = None

    def starts(self, context: typer.Context) -> "list[Start]":
        shapes = self.mask, self.box, self.polygon, self.point, self.template
        return marking.starts_from(context, *shapes)

    def keywords(self) -> dict[str, Any]:
        return {"names": self.name or (), "labels": self.label or ()}


@dataclass
class Tracking(Group):
    quality: Quality = None
    stiffness: Annotated[
        float | None,
        option(
            "--stiffness",
            "0..1",
            "0 follows any change of shape, 1 is rigid; adapts by default.",
            TRACKING,
        ),
    ] = None
    cues: Annotated[str, option("--cues", "LIST", "The cues that are switched on.", TRACKING)] = (
        "gradient,motion,colour"
    )


@dataclass
class Writing(Group):
    output: Annotated[
        Path | None,
        option("--output", "OUT.mp4", "The video: .mp4 .mov .mkv .webm .gif", OUTPUTS, "-o"),
    ] = None
    result: Annotated[
        Path | None,
        option("--result", "R.jsonl", "The result file; - is standard output.", OUTPUTS),
    ] = None
    csv: Annotated[
        Path | None,
        option("--csv", "R.csv", "Measurements, a row for each frame and object.", OUTPUTS),
    ] = None
    masks: Annotated[
        Path | None, option("--masks", "DIR", "A mask PNG for each frame.", OUTPUTS)
    ] = None
    scale: Annotated[
        str | None,
        option("--scale", "0.65um/px", "Measure in real units; also 4.5m/212px.", OUTPUTS),
    ] = None
    show_potential: Annotated[
        bool,
        option("--show-potential", None, "Add panels with the cues and their product.", OUTPUTS),
    ] = False
    overwrite: Annotated[
        bool, option("--overwrite", None, "Replace outputs that exist.", OUTPUTS)
    ] = False


@dataclass
class Look(Group):
    overlay: styling.OverlayOption = None
    colour: styling.ColourOption = None
    line_width: styling.LineWidthOption = None
    crf: styling.CrfOption = None

    def keywords(self) -> dict[str, Any]:
        style = styling.style_of(self.overlay, self.colour, self.line_width)
        return {"style": style, "crf": self.crf}


@dataclass
class Selecting(Group):
    position: selecting.Position = None
    slice: selecting.Slice = None
    channels: selecting.Channels = None
