"""`tracker track`."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from tracker.cli import groups
from tracker.cli.console import announce_compilation, count, interruptible, progress, say
from tracker.cli.marking import FRAMES, OBJECTS, OUTPUTS, TRACKING, option

if TYPE_CHECKING:
    from tracker.tracking import Start
    from tracker.workflows.track.run import Run

_LABELS = "Keyframes JSON, masks, a label stack, or COCO, CVAT, labelme or ImageJ labels."


@dataclass
class _Own(groups.Group):
    keyframes: Annotated[Path | None, option("--keyframes", "PATH", _LABELS, OBJECTS)] = None
    at: Annotated[
        str | None, option("--at", "WHEN", "The frame of the start; --from by default.", FRAMES)
    ] = None
    first: Annotated[str | None, option("--from", "WHEN", "The first frame.", FRAMES)] = None
    last: Annotated[str | None, option("--to", "WHEN", "The last frame, included.", FRAMES)] = None
    step: Annotated[int, option("--step", "N", "Track every Nth frame.", FRAMES)] = 1
    smooth: Annotated[
        float, option("--smooth", "FRAMES", "Smooth outlines over time; try 1.5.", TRACKING)
    ] = 0
    fps: Annotated[
        float | None, option("--fps", "RATE", "The true rate of capture, for measuring.", OUTPUTS)
    ] = None
    resume: Annotated[bool, option("--resume", None, "Continue a stopped run.", OUTPUTS)] = False


@groups.grouped
def command(
    context: typer.Context,
    video: Annotated[Path, typer.Argument(help="A video, a TIFF stack or a folder of images.")],
    marks: groups.Marks,
    tracking: groups.Tracking,
    outputs: groups.Writing,
    own: _Own,
    look: groups.Look,
    selection: groups.Selecting,
) -> None:
    """Follow objects through a video.

    With no start, the studio opens to mark them.
    With no output named, it writes NAME.tracked.mp4 and NAME.tracked.jsonl here.
    """
    starts = marks.starts(context)
    keywords = groups.keywords(marks, tracking, outputs, own, look, selection)
    from tracker.workflows.track.video import default_output, track_video

    if not (outputs.output or outputs.result or outputs.csv or outputs.masks):
        keywords["output"] = default_output(video)
    announce_compilation()
    choose = partial(_choose, quality=tracking.quality)
    run = track_video(video, starts, **keywords, choose=choose, notify=say)
    try:
        with progress("Tracking") as advance, interruptible(advance) as run.progress:
            run.finish()
    except KeyboardInterrupt:
        _report(run)
        raise typer.Exit(130) from None
    _report(run)


def _choose(*where: Any, quality: str | None) -> "tuple[list[Start], int]":
    from tracker.ui.choosing import choose_starts

    return choose_starts(*where, quality=quality)


def _report(run: "Run") -> None:
    summary = run.summary
    wrote = f" Wrote {', '.join(map(str, run.written))}." * bool(run.written)
    if summary.complete:
        ending = (
            f"Followed {count(len(run.header.objects), 'object')} through"
            f" {count(summary.frames, 'frame')} in {summary.seconds:.1f} s:"
            f" {summary.shares()}.{wrote}"
        )
    elif run.earlier and run.earlier.complete:
        ending = "Stopped; no file was changed."
    else:
        where = "on the backward pass" if summary.last is None else f"after frame {summary.last}"
        if summary.last is not None and summary.first != run.header.options.first:
            where = f"on the backward pass, with frames {summary.first} to {summary.last} done"
        ending = f"Stopped {where}.{wrote}" + " Add --resume to go on." * bool(run.written)
    for line in (*summary.notes, ending, *summary.doubts(run.header.objects)):
        say(line)
