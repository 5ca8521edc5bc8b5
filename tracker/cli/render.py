"""`tracker render`."""

from typing import Annotated

import typer

from tracker.cli import reopening, styling
from tracker.cli.console import announce_compilation, interruptible, progress, say
from tracker.cli.marking import FRAMES, option


def command(
    result: reopening.ResultIn,
    output: Annotated[
        str,
        typer.Option(
            "--output", "-o", metavar="PATH", help="MP4, MOV, MKV, WebM, GIF or a folder of PNGs."
        ),
    ],
    effect: styling.EffectOption = None,
    background: styling.BackgroundOption = None,
    strength: styling.StrengthOption = None,
    grow: styling.GrowOption = None,
    feather: styling.FeatherOption = None,
    size: Annotated[
        str | None,
        option("--size", "WxH", "Of the crop; by default it fits the object.", styling.EFFECTS),
    ] = None,
    full_length: Annotated[
        bool, option("--full-length", None, "Write the frames that were not tracked too.", FRAMES)
    ] = False,
    first: Annotated[str | None, option("--from", "WHEN", "The first frame.", FRAMES)] = None,
    last: Annotated[str | None, option("--to", "WHEN", "The last frame, included.", FRAMES)] = None,
    objects: reopening.Objects = None,
    overlay: styling.OverlayOption = None,
    colour: styling.ColourOption = None,
    line_width: styling.LineWidthOption = None,
    crf: styling.CrfOption = None,
    video: reopening.Video = None,
    overwrite: reopening.Overwrite = False,
) -> None:
    """Restyle a result, or blur, cut out or follow its objects."""
    from tracker.workflows.report.render import render_result

    announce_compilation()
    try:
        with progress("Rendering") as advance, interruptible(advance) as checked:
            report = render_result(
                result,
                output,
                effect,
                style=styling.style_of(overlay, colour, line_width),
                objects=objects,
                strength=strength,
                grow=grow,
                feather=feather,
                size=size,
                background=background,
                full_length=full_length,
                first=first,
                last=last,
                crf=crf,
                video=video,
                overwrite=overwrite,
                progress=checked,
            )
    except KeyboardInterrupt:
        say(f"Stopped before the end, so {output} was not finished.")
        raise
    reopening.summarise(report)
