"""`tracker live`."""

from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tracker.cli import marking, styling
from tracker.cli.console import announce_compilation, count, interruptible, say
from tracker.cli.marking import OUTPUTS, option
from tracker.errors import TrackerError

if TYPE_CHECKING:
    from tracker.workflows.track.live import Live

_SOURCE = "Camera and window"
_NO_WINDOW = "pass --no-window, with a start such as --box or --template"


def command(
    context: typer.Context,
    source: Annotated[
        str, typer.Argument(metavar="[CAMERA|URL|FILE]", help="A camera's number, a URL or a file.")
    ] = "0",
    mask: marking.Masks = None,
    box: marking.Boxes = None,
    polygon: marking.Polygons = None,
    point: marking.Points = None,
    template: marking.Templates = None,
    name: marking.Names = None,
    label: marking.Labels = None,
    size: Annotated[
        str | None, option("--size", "WxH", "What to ask of the camera: 1280x720.", _SOURCE)
    ] = None,
    rate: Annotated[
        float | None, option("--rate", "FPS", "Frames a second, for a camera or file.", _SOURCE)
    ] = None,
    mirror: Annotated[
        bool, option("--mirror", None, "Flip the display; outputs are not flipped.", _SOURCE)
    ] = False,
    no_window: Annotated[
        bool, option("--no-window", None, "Run without a screen.", _SOURCE)
    ] = False,
    stiffness: marking.Stiffness = None,
    cues: marking.Cues = marking.ALL_CUES,
    output: marking.VideoOut = None,
    result: marking.ResultOut = None,
    csv: marking.CsvOut = None,
    masks: marking.MasksOut = None,
    save_template: Annotated[
        Path | None,
        option("--save-template", "T.npz", "Keep the first object, for --template.", OUTPUTS),
    ] = None,
    scale: marking.Scale = None,
    show_potential: marking.ShowPotential = False,
    overwrite: marking.Overwrite = False,
    overlay: styling.OverlayOption = None,
    colour: styling.ColourOption = None,
    line_width: styling.LineWidthOption = None,
    crf: styling.CrfOption = None,
) -> None:
    """Follow objects on a camera or a stream, as it happens.

    Click an object in the window, or drag round it. Only the outputs that are named are written.
    """
    from tracker.ui.window import Window

    if no_window and not (mask or box or polygon or point or template):
        raise TrackerError(
            "--no-window needs a start; give --box, --point, --polygon, --mask or --template"
        )
    with ExitStack() as stack:
        window = None if no_window else stack.enter_context(Window(_NO_WINDOW))
        starts = marking.starts_from(context, mask, box, polygon, point, template)
        from tracker.ui.watching import watch
        from tracker.workflows.track.live import track_live

        if window:
            window.screen()
        announce_compilation()
        live = track_live(
            source,
            starts,
            names=name or (),
            labels=label or (),
            size=size,
            rate=rate,
            stiffness=stiffness,
            cues=cues,
            scale=scale,
            output=output,
            result=result,
            csv=csv,
            masks=masks,
            save_template=save_template,
            style=styling.style_of(overlay, colour, line_width),
            crf=crf,
            show_potential=show_potential,
            overwrite=overwrite,
            notify=say,
        )
        # Ctrl-C is how a camera's run is meant to end.
        with suppress(KeyboardInterrupt), interruptible() as check:
            if window:
                watch(live, window, mirror=mirror, check=check)
            else:
                live.finish(check)
    _report(live)


def _report(live: "Live") -> None:
    summary, outputs = live.summary, live.outputs
    for note in summary.notes:
        say(note)
    written = [path for path in (*outputs.products, outputs.result_file, *live.written) if path]
    say(
        f"Tracked {count(summary.frames, 'frame')} in {summary.seconds:.1f} s"
        + f", and skipped {live.feed.skipped:,} to keep up" * bool(live.feed.skipped)
        + "."
        + f" Wrote {', '.join(map(str, written))}." * bool(written and summary.frames)
    )
