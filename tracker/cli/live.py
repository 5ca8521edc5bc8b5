"""`tracker live`."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tracker.cli import groups, styling
from tracker.cli.console import announce_compilation, count, interruptible, say
from tracker.cli.marking import OUTPUTS, option
from tracker.errors import TrackerError

if TYPE_CHECKING:
    from tracker.workflows.track.live_run import Live

_SOURCE = "Camera and window"
_NO_WINDOW = "pass --no-window, with a start such as --box or --template"


@dataclass
class _Own(groups.Group):
    size: Annotated[
        str | None, option("--size", "WxH", "What to ask of the camera: 1280x720.", _SOURCE)
    ] = None
    rate: Annotated[
        float | None, option("--rate", "FPS", "Frames a second, for a camera or file.", _SOURCE)
    ] = None
    ca_file: Annotated[
        Path | None,
        option("--ca-file", "PEM", "The certificate of a camera that signs its own.", _SOURCE),
    ] = None
    save_template: Annotated[
        Path | None,
        option("--save-template", "T.npz", "Keep the first object, for --template.", OUTPUTS),
    ] = None
    effect: styling.EffectOption = None
    background: styling.BackgroundOption = None
    strength: styling.StrengthOption = None
    grow: styling.GrowOption = None
    feather: styling.FeatherOption = None


@groups.grouped
def command(
    context: typer.Context,
    marks: groups.Marks,
    tracking: groups.Tracking,
    outputs: groups.Writing,
    own: _Own,
    look: groups.Look,
    selection: groups.Selecting,
    source: Annotated[
        str, typer.Argument(metavar="[CAMERA|URL|FILE]", help="A camera's number, a URL or a file.")
    ] = "0",
    mirror: Annotated[
        bool, option("--mirror", None, "Flip the display; outputs are not flipped.", _SOURCE)
    ] = False,
    no_window: Annotated[
        bool, option("--no-window", None, "Run without the studio.", _SOURCE)
    ] = False,
) -> None:
    """Follow objects on a camera or a stream, as it happens.

    Click an object in the studio, or drag round it. Only the outputs that are named are written.
    """
    starts = marks.starts(context)
    if no_window and not starts:
        raise TrackerError(
            "--no-window needs a start; give --box, --point, --polygon, --mask or --template"
        )
    if not no_window:
        from tracker.studio.viewer import require_viewer

        require_viewer(_NO_WINDOW)
    from tracker.workflows.track.live import track_live

    announce_compilation()
    keywords = groups.keywords(marks, tracking, outputs, own, look, selection)
    live = track_live(source, starts, **keywords, notify=say)
    # Ctrl-C is how a camera's run is meant to end.
    with suppress(KeyboardInterrupt), interruptible() as check:
        if no_window:
            live.finish(check)
        else:
            from tracker.ui.watching import watch

            watch(live, mirror=mirror, check=check)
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
