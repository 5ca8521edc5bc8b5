"""Tracking objects through a video file."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from json import dumps
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from tracker.errors import TrackerError
from tracker.formats.keyframes import Keyframes, given_keyframes, naming, read_keyframes
from tracker.formats.starts import count_named, files_of, gather, named, with_shapes
from tracker.media.outputs import PathLike, check_outputs
from tracker.media.video import Video, open_video
from tracker.parsing import parse_scale, parse_when, parse_words
from tracker.render.style import Style
from tracker.results import Header, Keyframe, Options, ResultFile, Source, Subject, open_result
from tracker.results.codec import dump_header
from tracker.tracking import CUES, Settings, Start
from tracker.workflows import Progress
from tracker.workflows.track.run import Run
from tracker.workflows.track.sinks import Outputs, result_beside
from tracker.workflows.track.spans import stretches

MAX_SMOOTH = 10  # frames; twice as many pictures wait in memory

When = int | str
"""A frame, or text such as `"120"`, `"4.5s"` or `"1:04.5"`."""

Choose = Callable[[Video, int, int | None, int | None, int | None], tuple[list[Start], int]]
"""Asks for starts where none was given: from the video, the frames `first`, `last` and `at`, and
the number of objects that are named, to the starts and their frame."""


def track_video(
    video: PathLike,
    starts: Start | Iterable[Start] = (),
    *,
    mask: ArrayLike | PathLike | None = None,
    box: ArrayLike | None = None,
    outline: ArrayLike | None = None,
    point: ArrayLike | None = None,
    template: Any = None,
    keyframes: PathLike | Iterable[Keyframe] | None = None,
    names: Sequence[str] = (),
    labels: Sequence[str] = (),
    at: When | None = None,
    first: When | None = None,
    last: When | None = None,
    step: int = 1,
    stiffness: float | None = None,
    cues: str | Sequence[str] = CUES,
    smooth: float = 0,
    scale: str | None = None,
    fps: float | None = None,
    output: PathLike | None = None,
    result: PathLike | None = None,
    csv: PathLike | None = None,
    masks: PathLike | None = None,
    style: Style | None = None,
    crf: float | None = None,
    show_potential: bool = False,
    overwrite: bool = False,
    resume: bool = False,
    progress: Progress | None = None,
    choose: Choose | None = None,
) -> Run:
    """Check everything now, and return a run that tracks as it is iterated (or on `finish()`).

        for results in track_video("clip.mp4", box=(40, 60, 120, 90)):
            print(results.frame, results.time, results[0].centroid)

    The keywords are the options of `tracker track`; `first` and `last` are `--from` and `--to`, and
    `outline` is `--polygon`. `starts` gives several objects. With no output named, none is written.
    """
    source = open_video(video)
    starts = with_shapes(
        starts, mask=mask, box=box, outline=outline, point=point, template=template
    )
    settings = Settings(stiffness, parse_words(cues) if isinstance(cues, str) else tuple(cues))
    options = Options(
        settings.stiffness,
        settings.cues,
        "fast",
        *_span(source, first, last, step),
        _checked_smooth(smooth),
        None if scale is None else parse_scale(scale),
        fps,
    )
    outputs = Outputs(
        _path(output),
        _path(csv),
        _path(masks),
        _path(result),
        style or Style(),
        crf,
        show_potential,
    )
    if outputs.products and not outputs.result:
        outputs = replace(outputs, result=result_beside(outputs.products[0]))
    earlier = _earlier(outputs) if resume else None

    # Checked twice, so that nobody draws, or waits for compilation, only to be refused.
    blank = Header(Source.of(source), options)
    outputs.check(blank, [source.path], overwrite or earlier is not None)
    frame = None if at is None else _start_frame(source, at, options)
    if choose and not starts and keyframes is None and earlier is None:
        wanted = count_named(names, labels)
        starts, frame = choose(source, options.first, options.last, frame, wanted)

    marks = _marks(source, starts, keyframes, frame, options.first)
    subjects = named(marks.subjects, names, labels)
    header = _header(blank.source, options, subjects, marks.keyframes, outputs)
    if earlier is not None:
        continued = _completed(header, earlier.header)
        if not (difference := _difference(continued, earlier.header)):
            header = continued
        elif overwrite:
            earlier = None
        else:
            raise TrackerError(
                f"{earlier.path} was begun with {difference}; give the same as then,"
                " or start over with --overwrite"
            )
    _check_plan(header)
    inputs = [source.path, *marks.files]
    outputs.check(header, inputs, overwrite or earlier is not None)
    if earlier is not None and not overwrite:
        _check_owned(outputs, earlier)

    run = Run(source, header, outputs, earlier, progress)
    run.summary.notes += marks.notes
    return run


def default_output(video: PathLike) -> Path:
    """`NAME.tracked.mp4`, in the current folder."""
    path = Path(os.path.abspath(video))  # noqa: PTH100  (a link keeps its own name)
    return Path(f"{path.name if path.is_dir() else path.stem}.tracked.mp4")


def _frame_at(video: Video, when: When, what: str) -> int:
    parsed = parse_when(when, what)
    with naming(what):
        return video.index_at(parsed)


def _start_frame(video: Video, at: When, options: Options) -> int:
    frame = _frame_at(video, at, "--at")
    if frame < options.first or (options.last is not None and frame > options.last):
        raise TrackerError(f"--at {at} is not between --from and --to; widen them")
    return frame


def _span(
    video: Video, first: When | None, last: When | None, step: int
) -> tuple[int, int | None, int]:
    begin = 0 if first is None else _frame_at(video, first, "--from")
    end = None if last is None else _frame_at(video, last, "--to")
    if end is not None and end < begin:
        raise TrackerError(f"--to {last} comes before --from {first}; swap them")
    if step < 1:
        raise TrackerError(f"--step {step} is out of range; give 1 or more")
    return begin, end, step


def _checked_smooth(smooth: float) -> float:
    if not 0 <= smooth <= MAX_SMOOTH:
        raise TrackerError(f"--smooth {smooth:g} is out of range; give 0 to {MAX_SMOOTH} frames")
    return float(smooth)


def _path(name: PathLike | None) -> Path | None:
    return None if name is None else Path(name)


def _marks(
    video: Video,
    starts: list[Start],
    keyframes: PathLike | Iterable[Keyframe] | None,
    at: int | None,
    first: int,
) -> Keyframes:
    """The objects of the keyframes, and then those of the starts."""
    if isinstance(keyframes, str | os.PathLike):
        marks = read_keyframes(Path(keyframes), video)
    else:
        marks = given_keyframes(keyframes or (), video)
    if at is not None and marks.subjects and not starts:
        raise TrackerError("--at places a start, and keyframes have their own frames; leave it out")
    frame = first if at is None else at
    subjects, started = gather(starts, video.size, frame, (s.id for s in marks.subjects))
    marks.subjects += subjects
    marks.keyframes += started
    marks.files += files_of(starts)
    return marks


def _header(
    source: Source,
    options: Options,
    subjects: list[Subject],
    keyframes: list[Keyframe],
    outputs: Outputs,
) -> Header:
    shown = [k.frame for k in keyframes if not k.absent and k.frame >= options.first]
    if shown and options.step:  # count steps from the first start, so that they are all even
        options = replace(
            options, first=options.first + (min(shown) - options.first) % options.step
        )
    return Header(
        source,
        options,
        tuple(sorted(subjects, key=lambda subject: subject.id)),
        tuple(keyframes),
        tuple(_from_result(path, outputs) for path in outputs.products),
    )


def _from_result(path: Path, outputs: Outputs) -> str:
    folder = (outputs.result_file or path).resolve().parent
    path = path.resolve()
    return (path.relative_to(folder) if path.is_relative_to(folder) else path).as_posix()


def _check_plan(header: Header) -> None:
    if not header.objects:
        raise TrackerError(
            "nothing to track; mark an object with --box, --point, --polygon, --mask, --template"
            " or --keyframes"
        )
    planned = {stretch.subject.id for stretch in stretches(header)}
    for subject in header.objects:
        if subject.id not in planned:
            raise TrackerError(
                f"object {subject.id} has no start or keyframe between --from and --to; widen them"
            )


def _earlier(outputs: Outputs) -> ResultFile | None:
    """The result to resume, if there is one yet."""
    path = outputs.result_file
    if path is None:
        raise TrackerError("--resume needs the result of the stopped run; name it with --result")
    return open_result(path) if path.exists() else None


def _completed(asked: Header, begun: Header) -> Header:
    """A run is resumed as it was begun, so its starts and options need not be given again."""
    if asked.objects:
        return asked
    options = begun.options if asked.options == Options() else asked.options
    return replace(asked, options=options, objects=begun.objects, keyframes=begun.keyframes)


def _difference(asked: Header, begun: Header) -> str | None:
    if asked.source.fingerprint != begun.source.fingerprint:
        return "another video, or one that has changed since"
    ours, theirs = dump_header(asked), dump_header(begun)
    parts = {"settings": "options", "objects": "objects", "keyframes": "starts or keyframes"}
    changed = (noun for part, noun in parts.items() if dumps(ours[part]) != dumps(theirs[part]))
    return next((f"other {noun}" for noun in changed), None)


def _check_owned(outputs: Outputs, earlier: ResultFile) -> None:
    """Resuming replaces the outputs of the stopped run, and nothing else."""
    video, csv, masks = (
        None if path and _from_result(path, outputs) in earlier.header.outputs else path
        for path in (outputs.video, outputs.csv, outputs.masks)
    )
    check_outputs([video, csv], [masks])
