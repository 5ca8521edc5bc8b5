"""From a keyframe to what the engine starts from."""

from dataclasses import replace

from tracker.picture import Picture
from tracker.results import Keyframe, Subject
from tracker.segmentation import first_outlines, is_exact
from tracker.shapes import Size
from tracker.tracking import Result, Start, State


def start_of(keyframe: Keyframe, subject: Subject) -> Start:
    """What the engine takes for a keyframe."""
    template = keyframe.template
    if isinstance(template, str):
        from tracker.workflows.find.templates import open_template

        template = open_template(template)
    return Start(
        box=keyframe.box,
        outline=keyframe.spline or keyframe.outline,
        exact=keyframe.exact,
        point=keyframe.point,
        exclude=keyframe.exclude,
        template=template,
        object=subject.id,
        name=subject.name,
        label=subject.label,
    )


def is_rough(start: Start) -> bool:
    """Whether the outline has yet to be found from a box, a polygon or clicks."""
    return start.template is None and not is_exact(start)


def snapped(start: Start, picture: Picture, quality: str, later: Picture | None = None) -> Start:
    """The start with its outline found, which no tracker that takes it need do again."""
    if not is_rough(start):
        return start
    return replace(start, snapped=first_outlines(picture, start, quality, later)[0])


def lost(subject: Subject, size: Size) -> Result:
    return Result(subject.id, State.LOST, 0.0, size, name=subject.name, label=subject.label)
