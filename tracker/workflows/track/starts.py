"""From a keyframe to what the engine starts from."""

from dataclasses import replace

from tracker.results import Keyframe, Subject
from tracker.shapes import Size, fill
from tracker.tracking import Start


def start_of(keyframe: Keyframe, subject: Subject, size: Size) -> Start:
    """What the engine takes for a keyframe."""
    start = Start(
        box=keyframe.box,
        point=keyframe.point,
        object=subject.id,
        name=subject.name,
        label=subject.label,
    )
    if keyframe.outline is not None and keyframe.exact:
        return replace(start, mask=fill(keyframe.outline, size))
    if isinstance(keyframe.template, str):
        from tracker.workflows.find.templates import open_template

        return replace(start, template=open_template(keyframe.template))
    return replace(start, outline=keyframe.outline, template=keyframe.template)
