"""Plotting a result."""

from pathlib import Path

import cv2

from tracker.errors import TrackerError
from tracker.media.outputs import PathLike, check_outputs, replacing
from tracker.media.pixels import to_rgb
from tracker.parsing import Objects, parse_when
from tracker.render.overlay import Overlay
from tracker.render.plot import motion_figure
from tracker.render.style import Style
from tracker.results import Measurer, ResultFile
from tracker.workflows.report.reopening import Reopened, Report, title_of

_SUFFIXES = (".png", ".svg", ".pdf", ".jpg", ".jpeg")
_BACKDROP_PIXELS = 1600  # on its long side: more than the figure shows


def plot_result(
    result: PathLike | ResultFile,
    output: PathLike,
    *,
    objects: Objects | None = None,
    at: int | str | None = None,
    scale: str | None = None,
    fps: float | None = None,
    video: PathLike | None = None,
    overwrite: bool = False,
) -> Report:
    """Draw the objects' paths over frame `at` (by default the first that shows one whole), beside
    their speed, area and confidence against time. The keywords are those of `tracker plot`."""
    path = Path(output)
    if path.suffix.lower() not in _SUFFIXES:
        raise TrackerError(f"cannot tell how to write {path}; end it .png, .svg, .pdf or .jpg")
    source = Reopened(result, objects, video)
    header = source.header(scale, fps)
    live = not header.source.fingerprint and video is None and at is None
    pictures = None if live else source.video()
    check_outputs([path], inputs=source.inputs, overwrite=overwrite)
    backdrop = None
    if pictures:
        index = _first_whole(source) if at is None else pictures.index_at(parse_when(at, "--at"))
        shown = [one for results in source.between(index, index) for one in results]
        backdrop = to_rgb(Overlay(Style(("outline",))).draw(pictures.frame(index).rgb(), shown))
        pictures.close()
        if (shrink := _BACKDROP_PIXELS / max(pictures.size)) < 1:
            backdrop = cv2.resize(
                backdrop, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA
            )
    titles = {subject.id: title_of(subject) for subject in source.objects}
    figure = motion_figure(header, source.between(), titles, backdrop)
    with replacing(path) as draft:
        figure.savefig(draft)
    return Report(path, len(source.file), source.notes)


def _first_whole(source: Reopened) -> int:
    measurer = Measurer(source.file.header.source, source.file.header.options)
    for results in source.between():
        if any(measures and not measures.at_edge for measures in measurer.measure(results)):
            return results.frame
    return source.first
