"""The options for overlays, effects and encoding that `track`, `live` and `render` share."""

from typing import Annotated

import typer

from tracker.cli.marking import option
from tracker.parsing import parse_words
from tracker.render.effects import SETTINGS
from tracker.render.style import DEFAULT_PARTS, PARTS, Style

_PANEL = "Video"
EFFECTS = "Effects (they draw no overlay)"

EffectOption = Annotated[
    str | None, option("--effect", "NAME", f"One of {', '.join(SETTINGS)}.", EFFECTS)
]
BackgroundOption = Annotated[
    str | None,
    option("--background", "COLOUR|PATH", "A colour, picture or video behind the cutout.", EFFECTS),
]
StrengthOption = Annotated[
    float | None, option("--strength", "TIMES", "More or less blur; 1 is usual.", EFFECTS)
]
GrowOption = Annotated[
    float | None, option("--grow", "PIXELS", "Move the edge out (or in, below 0).", EFFECTS)
]
FeatherOption = Annotated[
    float | None, option("--feather", "PIXELS", "Fade the edge over this width.", EFFECTS)
]

OverlayOption = Annotated[
    str | None,
    typer.Option(
        "--overlay",
        metavar="PARTS",
        help=f"What to draw, from {', '.join(PARTS)}; or all, or none.",
        show_default=",".join(DEFAULT_PARTS),
        rich_help_panel=_PANEL,
    ),
]
ColourOption = Annotated[
    str | None,
    typer.Option(
        "--colour",
        "--color",
        metavar="COLOURS",
        help="A colour for each object in turn, such as red,#00ff88.",
        rich_help_panel=_PANEL,
    ),
]
LineWidthOption = Annotated[
    float | None,
    typer.Option(
        "--line-width",
        metavar="PIXELS",
        help="By default it follows the picture's size.",
        rich_help_panel=_PANEL,
    ),
]
CrfOption = Annotated[
    float | None,
    typer.Option(
        "--crf",
        metavar="0..51",
        help="Quality: lower is better and larger.",
        show_default="17",
        rich_help_panel=_PANEL,
    ),
]


def style_of(overlay: str | None, colour: str | None, line_width: float | None) -> Style | None:
    """None where no option was given."""
    if overlay is None and colour is None and line_width is None:
        return None
    words = DEFAULT_PARTS if overlay is None else tuple(parse_words(overlay))
    parts = PARTS if words == ("all",) else () if words == ("none",) else words
    return Style(parts, line_width, tuple(parse_words(colour)) if colour else ())
