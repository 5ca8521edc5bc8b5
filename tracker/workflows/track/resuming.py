"""Whether a run may go on from an earlier result, and which of its outputs it may write."""

from bisect import bisect_left
from dataclasses import replace
from json import dumps

from tracker.errors import TrackerError
from tracker.media.outputs import check_outputs, is_occupied
from tracker.results import Header, Options, ResultFile, open_result
from tracker.results.codec import dump_header
from tracker.workflows.track.request import VideoRequest
from tracker.workflows.track.sinks import Outputs


def earlier_result(outputs: Outputs) -> ResultFile | None:
    """The result to resume, if there is one yet."""
    path = outputs.result_file
    if path is None:
        raise TrackerError("--resume needs the result of the stopped run; name it with --result")
    return open_result(path) if path.exists() else None


def continued(asked: Header, begun: Header, request: VideoRequest) -> Header:
    """A run is resumed as it was begun, so its starts and options need not be given again."""
    then = begun.options
    options = replace(
        asked.options, quality=request.quality or then.quality, fallback=then.fallback
    )
    unsaid = Options(quality=then.quality, fallback=then.fallback, scale=then.scale)
    if request.scale is None:
        options = replace(options, scale=then.scale)
    if asked.objects:
        return replace(asked, options=options)
    options = then if options == unsaid else options
    return replace(asked, options=options, objects=begun.objects, keyframes=begun.keyframes)


def difference(asked: Header, begun: Header) -> str | None:
    """What the earlier run was begun with, if it is not what is asked now."""
    if asked.source.fingerprint != begun.source.fingerprint:
        return "another video, or one that has changed since"
    if asked.source.selection != begun.source.selection:
        return "another position, slice or channel"
    ours, theirs = dump_header(asked), dump_header(begun)
    parts = {"settings": "options", "objects": "objects", "keyframes": "starts or keyframes"}
    changed = (noun for part, noun in parts.items() if dumps(ours[part]) != dumps(theirs[part]))
    return next((f"other {noun}" for noun in changed), None)


def still_to_write(outputs: Outputs, earlier: ResultFile, notes: list[str]) -> Outputs:
    """A stopped run's own outputs are replaced. A finished run's may have been edited since, so
    only those that are missing are made."""
    products = outputs.video, outputs.csv, outputs.masks
    if not earlier.complete:
        video, csv, masks = (
            None if path and outputs.from_result(path) in earlier.header.outputs else path
            for path in products
        )
        check_outputs([video, csv], [masks])
        return outputs
    there = list(filter(is_occupied, outputs.products))
    if there:
        notes.append(f"Kept {', '.join(map(str, there))}; --overwrite makes them again.")
    video, csv, masks = (None if path in there else path for path in products)
    return replace(outputs, video=video, csv=csv, masks=masks)


def last_final(result: ResultFile | None) -> int | None:
    """The forward pass replaces drafts in order, so final frames come before all of them."""
    if not result:
        return None
    finals = bisect_left(result.frames, True, key=lambda frame: result[frame].draft)
    return int(result.frames[finals - 1]) if finals else None
