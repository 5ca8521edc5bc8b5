"""Tracking a camera, a stream or a file in real time."""

from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from tracker.errors import TrackerError
from tracker.formats.starts import files_of, gather, named
from tracker.media.devices import PushedFrames
from tracker.media.feed import Feed
from tracker.media.outputs import PathLike, check_outputs
from tracker.parsing import parse_size
from tracker.render.effects import Effect, choose_effect
from tracker.results import Header, Source
from tracker.tracking import Start
from tracker.workflows.track.live_run import Live
from tracker.workflows.track.request import LiveRequest


def track_live(
    source: int | PathLike | PushedFrames | Feed = 0,
    starts: Start | Iterable[Start] = (),
    **keywords: Any,
) -> Live:
    """Open a camera's number, a URL or a file, and return a run that tracks as it is iterated.

        for frame, time, results in track_live(0, point=(320, 240)):
            print(time, results[0].centroid)

    `frame` is RGB. Each turn takes the newest frame, so a slow loop skips frames and never lags.
    The keywords are the options of `tracker live`, which `LiveRequest` lists.
    """
    request = LiveRequest(**keywords)
    starts, outputs, effect = request.with_shapes(starts), request.outputs(), _effect(request)
    outputs = replace(
        outputs,
        show_potential=outputs.show_potential and bool(outputs.video),
        transparent=bool(effect and effect.transparent),
    )
    template = None if request.save_template is None else Path(request.save_template)
    if template and template.suffix.lower() != ".npz":
        raise TrackerError(f"{template} must end in .npz, the format of saved templates")

    with ExitStack() as held:
        feed = source if isinstance(source, Feed) else _feed(source, request)
        held.callback(feed.close)
        subjects, keyframes = gather(starts, feed.size)
        subjects = named(subjects, request.names, request.labels)
        # A file stays known by its fingerprint, so that its result can be rendered and edited.
        origin = Source.of(feed.video) if feed.video else Source(feed.name, feed.size, feed.rate)
        options = request.options(feed.video, step=None)
        header = Header(origin, options, tuple(subjects), tuple(keyframes))
        inputs = [*files_of(starts), *(effect.inputs if effect else ())]
        inputs += [feed.video.path] if feed.video else []
        outputs.check(header, inputs, request.overwrite)
        files = [template, outputs.video, outputs.csv, outputs.result_file]
        check_outputs(files, inputs=inputs, overwrite=request.overwrite)
        held.enter_context(outputs.claimed(request.overwrite))
        notes: list[str] = []
        header = replace(header, options=replace(options, **request.settled_quality(notes)))
        live = Live(feed, header, outputs, template, effect, held)
        live.show_potential = request.show_potential
        live.summary.notes += notes
    return live


def _feed(source: int | PathLike | PushedFrames, request: LiveRequest) -> Feed:
    size = None if request.size is None else parse_size(request.size)
    notify = request.notify or (lambda line: None)
    return Feed(
        source, size, request.rate, notify, selection=request.selection, ca_file=request.ca_file
    )


def _effect(request: LiveRequest) -> Effect | None:
    settings = {n: getattr(request, n) for n in ("strength", "grow", "feather", "background")}
    effect = choose_effect(request.effect, request.style, **settings)
    if effect and request.show_potential:
        raise TrackerError("an effect shows no panels; leave out --effect or --show-potential")
    return effect
