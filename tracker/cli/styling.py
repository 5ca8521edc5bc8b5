"""The options for overlays and encoding that `track`, `live` and `render` share."""

from typing import Annotated

import typer

from tracker.parsing import parse_words
from tracker.render.style import DEFAULT_PARTS, PARTS, Style

_PANEL = "Video"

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
