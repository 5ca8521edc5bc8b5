"""Records to JSON objects and back. docs/formats.md describes every field."""

import json
from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any

from tracker import __version__
from tracker.parsing import parse_scale
from tracker.results import polyline
from tracker.results.records import FrameResults, Header, Keyframe, Options, Subject
from tracker.results.source import Source
from tracker.shapes import Curves, Size
from tracker.tracking import Result, State

FORMAT = "tracker-result"
VERSION = 1

Json = dict[str, Any]
END: Json = {"type": "end"}

_FRAME_FLAGS = ("draft", "resized")
_ENCODER = json.JSONEncoder(separators=(",", ":"), check_circular=False)


def line(record: Json) -> bytes:
    return f"{_ENCODER.encode(record)}\n".encode()


def dump_header(header: Header) -> Json:
    options = header.options
    return {
        "type": "header",
        "format": FORMAT,
        "version": VERSION,
        "program": __version__,
        "source": asdict(header.source),
        "settings": asdict(options) | {"scale": options.scale and str(options.scale)},
        "objects": [asdict(subject) for subject in header.objects],
        "keyframes": [_dump_keyframe(keyframe) for keyframe in header.keyframes],
        "outputs": header.outputs,
    } | ({"session": header.session} if header.session else {})


def load_header(record: Json) -> Header:
    source, settings = _known(record["source"], Source), _known(record["settings"], Options)
    source["size"], settings["cues"] = tuple(source["size"]), tuple(settings["cues"])
    settings["scale"] = settings["scale"] and parse_scale(settings["scale"], "the result's scale")
    return Header(
        Source(**source),
        Options(**settings),
        tuple(map(load_subject, record["objects"])),
        tuple(map(load_keyframe, record["keyframes"])),
        tuple(record["outputs"]),
        dict(record.get("session", {})),
    )


def dump_subject(subject: Subject) -> Json:
    return {"type": "object", **asdict(subject)}


def load_subject(record: Json) -> Subject:
    approved = tuple((first, last) for first, last in record.get("approved", ()))
    return Subject(**_known(record, Subject) | {"approved": approved})


def dump_keyframe(keyframe: Keyframe) -> Json:
    return {"type": "keyframe", **_dump_keyframe(keyframe)}


def dump_frame(results: FrameResults, plain: bool) -> Json:
    """`plain` spells outlines out as numbers, for programs that read the stream themselves."""
    record = {
        "type": "frame",
        "frame": int(results.frame),
        "time": _stored_time(results),
        "objects": [_dump_result(result, plain) for result in results],
    }
    return record | {flag: True for flag in _FRAME_FLAGS if getattr(results, flag)}


def load_frame(record: Json, size: Size, subjects: Mapping[int, Subject]) -> FrameResults:
    flags = {flag: record.get(flag, False) for flag in _FRAME_FLAGS}
    results = FrameResults(record["frame"], record["time"], **flags)
    for entry in record["objects"]:
        subject, curves = subjects[entry["id"]], _load_rings(entry.get("outlines", ()))
        results.append(
            Result(
                subject.id,
                State(entry["state"]),
                entry["confidence"],
                size,
                curves,
                predicted=tuple(entry["box"]) if "box" in entry and not len(curves) else None,
                refound=entry.get("refound", False),
                name=subject.name,
                label=subject.label,
            )
        )
    return results


def as_stored(results: FrameResults) -> FrameResults:
    """Rounded as in a file, so that what is measured now is what would be measured from it."""
    stored = (replace(result, curves=polyline.rounded(result.curves)) for result in results)
    return FrameResults(results.frame, _stored_time(results), stored, resized=results.resized)


def _stored_time(results: FrameResults) -> float | None:
    return None if results.time is None else round(float(results.time), 6)


def _dump_result(result: Result, plain: bool) -> Json:
    entry: Json = {
        "id": int(result.object),
        "state": result.state.value,
        "confidence": round(float(result.confidence), 3),
    }
    if result.refound:
        entry["refound"] = True
    if box := result.box:
        entry["box"] = [round(float(value), polyline.DECIMALS) for value in box]
    if plain and (centroid := result.centroid):
        entry["centroid"] = [round(value, polyline.DECIMALS) for value in centroid]
        entry["outlines"] = [ring.tolist() for ring in polyline.rounded(result.curves).pieces]
    elif len(result.curves):
        entry["outlines"] = polyline.encode(result.curves)
    return entry


def _dump_keyframe(keyframe: Keyframe) -> Json:
    entry: Json = {"frame": keyframe.frame, "object": keyframe.object}
    if keyframe.exclude:
        entry["exclude"] = keyframe.exclude
    if keyframe.outline is not None:
        return entry | {"outlines": polyline.encode(keyframe.outline), "exact": keyframe.exact}
    if keyframe.template is not None:
        return entry | {"template": keyframe.template if isinstance(keyframe.template, str) else ""}
    if keyframe.absent:
        return entry | {"absent": True, "until": keyframe.until}
    return entry | ({"box": keyframe.box} if keyframe.box else {"point": keyframe.point})


def load_keyframe(entry: Json) -> Keyframe:
    return Keyframe(
        entry["frame"],
        entry["object"],
        outline=_load_rings(entry["outlines"]) if "outlines" in entry else None,
        exact=entry.get("exact", False),
        box=tuple(entry["box"]) if "box" in entry else None,
        point=tuple(map(tuple, entry["point"])) if "point" in entry else None,
        template=entry.get("template"),
        until=entry.get("until"),
        exclude=tuple(map(tuple, entry["exclude"])) if "exclude" in entry else None,
    )


def _load_rings(rings: list[Any]) -> Curves:
    return Curves.of(polyline.decode(ring) if isinstance(ring, str) else ring for ring in rings)


def _known(record: Json, kind: Any) -> Json:
    """Fields may be added without a new version, so those that are unknown here are passed over."""
    return {name: record[name] for name in kind.__dataclass_fields__ if name in record}
