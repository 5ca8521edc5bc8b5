"""`tracker edit`."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from tracker.cli import groups, reopening, styling
from tracker.cli.console import announce_compilation, interruptible, say


def command(
    result: reopening.ResultIn,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="R.jsonl",
            help="Where to save.",
            show_default="NAME.edited.jsonl",
        ),
    ] = None,
    video: reopening.Video = None,
    overwrite: reopening.Overwrite = False,
    quality: groups.Quality = None,
    overlay: styling.OverlayOption = None,
    colour: styling.ColourOption = None,
    line_width: styling.LineWidthOption = None,
) -> None:
    """Review a result in the studio, correct outlines, and re-track round them.

    Each change is saved to a new file; the result itself is never changed.
    """
    from tracker.session.editing import edit_result
    from tracker.ui.reviewing import review

    style = styling.style_of(overlay, colour, line_width)
    with edit_result(result, output, video=video, overwrite=overwrite, quality=quality) as editing:
        for note in editing.notes:
            say(note)
        announce_compilation()
        try:
            with suppress(KeyboardInterrupt), interruptible() as check:
                review(editing, style=style, check=check)
        finally:
            if editing.saved:
                say(f"Wrote {editing.saved}.")
