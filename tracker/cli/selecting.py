"""The options that choose among a recording's positions, slices and channels."""

from typing import Annotated

import typer

_PANEL = "Microscope recordings (numbers count from 1; names work too)"

Position = Annotated[
    str | None,
    typer.Option(
        "--position", metavar="N", help="The stage position or series.", rich_help_panel=_PANEL
    ),
]
Slice = Annotated[
    str | None,
    typer.Option(
        "--slice",
        metavar="N|max",
        help="The slice in depth, or a projection.",
        rich_help_panel=_PANEL,
    ),
]
Channels = Annotated[
    str | None,
    typer.Option(
        "--channels", metavar="N,N", help="The channels; all by default.", rich_help_panel=_PANEL
    ),
]
