"""`tracker track`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from tracker.cli import marking, styling
from tracker.cli.console import announce_compilation, count, interruptible, progress, say
from tracker.cli.marking import FRAMES, OBJECTS, OUTPUTS, TRACKING, option

if TYPE_CHECKING:
    from tracker.tracking import Start
    from tracker.workflows.track.run import Run

_REFINDS_SHOWN = 12


def command(
    context: typer.Context,
    video: Annotated[Path, typer.Argument(help="A video, a TIFF stack or a folder of images.")],
    mask: marking.Masks = None,
    box: marking.Boxes = None,
    polygon: marking.Polygons = None,
    point: marking.Points = None,
    template: marking.Templates = None,
    keyframes: Annotated[
        Path | None,
        option("--keyframes", "PATH", "A JSON file, or a folder of numbered masks.", OBJECTS),
    ] = None,
    name: marking.Names = None,
    label: marking.Labels = None,
    at: Annotated[
        str | None, option("--at", "WHEN", "The frame of the start; --from by default.", FRAMES)
    ] = None,
    first: Annotated[str | None, option("--from", "WHEN", "The first frame.", FRAMES)] = None,
    last: Annotated[str | None, option("--to", "WHEN", "The last frame, included.", FRAMES)] = None,
    step: Annotated[int, option("--step", "N", "Track every Nth frame.", FRAMES)] = 1,
    stiffness: marking.Stiffness = None,
    cues: marking.Cues = marking.ALL_CUES,
    smooth: Annotated[
        float, option("--smooth", "FRAMES", "Smooth outlines over time; try 1.5.", TRACKING)
    ] = 0,
    output: marking.VideoOut = None,
    result: marking.ResultOut = None,
    csv: marking.CsvOut = None,
    masks: marking.MasksOut = None,
    scale: marking.Scale = None,
    fps: Annotated[
        float | None, option("--fps", "RATE", "The true rate of capture, for measuring.", OUTPUTS)
    ] = None,
    show_potential: marking.ShowPotential = False,
    overwrite: marking.Overwrite = False,
    resume: Annotated[bool, option("--resume", None, "Continue a stopped run.", OUTPUTS)] = False,
    overlay: styling.OverlayOption = None,
    colour: styling.ColourOption = None,
    line_width: styling.LineWidthOption = None,
    crf: styling.CrfOption = None,
) -> None:
    """Follow objects through a video.

    With no start, a window opens to mark them.
    With no output named, it writes NAME.tracked.mp4 and NAME.tracked.jsonl here.
    """
    starts = marking.starts_from(context, mask, box, polygon, point, template)
    from tracker.workflows.track.video import default_output, track_video

    if not (output or result or csv or masks):
        output = default_output(video)
    announce_compilation()
    run = track_video(
        video,
        starts,
        keyframes=keyframes,
        names=name or (),
        labels=label or (),
        at=at,
        first=first,
        last=last,
        step=step,
        stiffness=stiffness,
        cues=cues,
        smooth=smooth,
        scale=scale,
        fps=fps,
        output=output,
        result=result,
        csv=csv,
        masks=masks,
        style=styling.style_of(overlay, colour, line_width),
        crf=crf,
        show_potential=show_potential,
        overwrite=overwrite,
        resume=resume,
        choose=_choose,
    )
    try:
        with progress("Tracking") as advance, interruptible(advance) as run.progress:
            run.finish()
    except KeyboardInterrupt:
        _report(run)
        raise typer.Exit(130) from None
    _report(run)


def _choose(*where: Any) -> "tuple[list[Start], int]":
    from tracker.ui.choosing import choose_starts

    return choose_starts(*where)


def _report(run: "Run") -> None:
    summary, outputs = run.summary, run.outputs
    for note in summary.notes:
        say(note)
    written = [*(outputs.products if summary.frames else ()), outputs.result_file]
    wrote = f" Wrote {', '.join(str(path) for path in written if path)}." * any(written)
    if summary.complete:
        total = summary.states.total()
        shares = [f"{_percent(n, total)} {state}" for state, n in summary.states.most_common()]
        say(
            f"Followed {count(len(run.header.objects), 'object')} through"
            f" {count(summary.frames, 'frame')} in {summary.seconds:.1f} s:"
            f" {', '.join(shares)}.{wrote}"
        )
    elif run.earlier and run.earlier.complete:
        say("Stopped; no file was changed.")
    else:
        where = "on the backward pass" if summary.last is None else f"after frame {summary.last}"
        if summary.last is not None and summary.first != run.header.options.first:
            where = f"on the backward pass, with frames {summary.first} to {summary.last} done"
        say(f"Stopped {where}.{wrote}" + " Add --resume to go on." * bool(outputs.result_file))
    if summary.refinds:
        names = {
            subject.id: subject.name or f"object {subject.id}" for subject in run.header.objects
        }
        listed = [f"{names[id]} at frame {frame}" for frame, id in summary.refinds[:_REFINDS_SHOWN]]
        more = len(summary.refinds) - len(listed)
        say(
            f"Found again, worth a look: {', '.join(listed)}"
            + f" and {more} more" * bool(more)
            + "."
        )


def _percent(part: int, whole: int) -> str:
    """Rounding never hides that a few frames differ."""
    share = min(part / whole, 1 if part == whole else 0.99)
    return f"{share:.0%}" if share >= 0.01 else "<1%"
