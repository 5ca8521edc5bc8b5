"""Tracking objects through a video file."""

import os
from collections.abc import Iterable
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

from tracker.errors import TrackerError, naming
from tracker.formats.keyframes import Keyframes, given_keyframes, read_keyframes
from tracker.formats.starts import count_named, files_of, gather, named
from tracker.guide import settle_quality
from tracker.media.outputs import PathLike
from tracker.media.video import Video, open_video
from tracker.parsing import parse_when
from tracker.results import Header, Options, ResultFile, Source
from tracker.tracking import Start
from tracker.workflows.track import resuming
from tracker.workflows.track.request import TimedStart, VideoRequest, When
from tracker.workflows.track.run import Run
from tracker.workflows.track.sinks import Outputs, result_beside
from tracker.workflows.track.spans import spans

MAX_SMOOTH = 10  # frames; twice as many pictures wait in memory


def track_video(video: PathLike, starts: Start | Iterable[Start] = (), **keywords: Any) -> Run:
    """Check everything now, and return a run that tracks as it is iterated (or on `finish()`).

        for results in track_video("clip.mp4", box=(40, 60, 120, 90)):
            print(results.frame, results.time, results[0].centroid)

    The keywords are the options of `tracker track`, which `VideoRequest` lists; `first` and `last`
    are `--from` and `--to`, and `outline` is `--polygon`. `starts` gives several objects. With no
    output named, none is written.
    """
    request = VideoRequest(**keywords)
    return _planned(video, request.with_shapes(starts), request)


def default_output(video: PathLike) -> Path:
    """`NAME.tracked.mp4`, in the current folder."""
    path = Path(os.path.abspath(video))  # noqa: PTH100  (a link keeps its own name)
    return Path(f"{path.name if path.is_dir() else path.stem}.tracked.mp4")


def _planned(path: PathLike, starts: list[Start], request: VideoRequest) -> Run:
    outputs = request.outputs()
    if outputs.products and not outputs.result:
        outputs = replace(outputs, result=result_beside(outputs.products[0]))
    earlier = resuming.earlier_result(outputs) if request.resume else None
    begun_with = None if earlier is None else earlier.header.source.selection
    video = open_video(path, request.selection or begun_with)
    header = Header(Source.of(video), _options(video, request))
    replacing = request.overwrite or earlier is not None

    # Checked twice, so that nobody draws, or waits for a download, only to be refused.
    outputs.check(header, [video.path], replacing)
    at = _start_frame(video, request.at, header.options)
    given = starts or request.timed_starts or request.keyframes is not None
    if request.choose and not given and earlier is None:
        wanted, options = count_named(request.names, request.labels), header.options
        starts, at = request.choose(video, options.first, options.last, at, wanted)

    marks = _marks(video, starts, request, at, header.options)
    header = _with_marks(header, marks, request, outputs)
    if earlier is not None:
        header = resuming.continued(header, earlier.header, request)
        if difference := resuming.difference(header, earlier.header):
            if request.overwrite:
                return _planned(path, starts, replace(request, resume=False))
            raise TrackerError(
                f"{earlier.path} was begun with {difference}; give the same as then,"
                " or start over with --overwrite"
            )
    _check_plan(header)
    outputs.check(header, [video.path, *marks.files], replacing)
    notes = marks.notes
    if earlier is not None and not request.overwrite:
        outputs = resuming.still_to_write(outputs, earlier, notes)
    header = _with_quality(header, request, earlier, notes)
    run = Run(video, header, outputs, earlier, replacing, request.progress)
    run.summary.notes += notes
    return run


def _options(video: Video, request: VideoRequest) -> Options:
    ranges = [(start.first, start.last) for start in request.timed_starts]
    firsts, lasts = zip(
        *(_range(video, *ends) for ends in ranges or [(request.first, request.last)]), strict=True
    )
    if request.step < 1:
        raise TrackerError(f"--step {request.step} is out of range; give 1 or more")
    if not 0 <= request.smooth <= MAX_SMOOTH:
        raise TrackerError(
            f"--smooth {request.smooth:g} is out of range; give 0 to {MAX_SMOOTH} frames"
        )
    return request.options(
        video,
        first=min(firsts),
        last=None if None in lasts else max(lasts),
        step=request.step,
        smooth=float(request.smooth),
        fps=request.fps,
    )


def _frame_at(video: Video, when: When, what: str) -> int:
    parsed = parse_when(when, what)
    with naming(what):
        return video.index_at(parsed)


def _range(video: Video, first: When | None, last: When | None) -> tuple[int, int | None]:
    begin = 0 if first is None else _frame_at(video, first, "--from")
    end = None if last is None else _frame_at(video, last, "--to")
    if end is not None and end < begin:
        raise TrackerError(f"--to {last} comes before --from {first}; swap them")
    return begin, end


def _start_frame(video: Video, at: When | None, options: Options) -> int | None:
    if at is None:
        return None
    frame = _frame_at(video, at, "--at")
    if frame < options.first or (options.last is not None and frame > options.last):
        raise TrackerError(f"--at {at} is not between --from and --to; widen them")
    return frame


def _marks(
    video: Video, starts: list[Start], request: VideoRequest, at: int | None, options: Options
) -> Keyframes:
    """The objects of the keyframes, and then those of the starts."""
    if isinstance(request.keyframes, str | os.PathLike):
        marks = read_keyframes(Path(request.keyframes), video, None if starts else at)
    else:
        marks = given_keyframes(request.keyframes or (), video)
        if at is not None and marks.subjects and not starts:
            raise TrackerError("--at places a start, and keyframes have their own; leave it out")
    timed = [TimedStart(start, at, options.first, options.last) for start in starts]
    for (when, *ends), group in groupby([*timed, *request.timed_starts], lambda timed: timed[1:]):
        first, last = _range(video, *ends)
        frame = _start_frame(video, when, replace(options, first=first, last=last))
        alike, taken = [timed.start for timed in group], [s.id for s in marks.subjects]
        subjects, keyframes = gather(alike, video.size, first if frame is None else frame, taken)
        begin, end = (
            (first if first > options.first else None),
            (last if last != options.last else None),
        )
        marks.subjects += [replace(subject, begin=begin, end=end) for subject in subjects]
        marks.keyframes += keyframes
        marks.files += files_of(alike)
    return marks


def _with_marks(
    header: Header, marks: Keyframes, request: VideoRequest, outputs: Outputs
) -> Header:
    options = header.options
    shown = [k.frame for k in marks.keyframes if not k.absent and k.frame >= options.first]
    if shown:  # count steps from the first start, so that they are all even
        options = replace(
            options, first=options.first + (min(shown) - options.first) % request.step
        )
    subjects = named(marks.subjects, request.names, request.labels)
    return Header(
        header.source,
        options,
        tuple(sorted(subjects, key=lambda subject: subject.id)),
        tuple(marks.keyframes),
        tuple(map(outputs.from_result, outputs.products)),
    )


def _with_quality(
    header: Header, request: VideoRequest, earlier: ResultFile | None, notes: list[str]
) -> Header:
    """A run is resumed at the quality that it began with, and a finished one needs no guide."""
    if earlier is not None:
        if not earlier.complete:
            settle_quality(header.options.quality, request.notify)
        return header
    if request.without_guide and request.quality is None:
        return replace(header, options=replace(header.options, fallback=True))
    return replace(header, options=replace(header.options, **request.settled_quality(notes)))


def _check_plan(header: Header) -> None:
    if not header.objects:
        raise TrackerError(
            "nothing to track; mark an object with --box, --point, --polygon, --mask, --template"
            " or --keyframes"
        )
    planned = {span.subject.id for span in spans(header)}
    for subject in header.objects:
        if subject.id not in planned:
            raise TrackerError(
                f"object {subject.id} has no start or keyframe between --from and --to; widen them"
            )
