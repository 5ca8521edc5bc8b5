"""Records to JSON objects and back. docs/formats.md describes every field."""

import json
from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from tracker import __version__
from tracker.media.selection import Selection
from tracker.parsing import parse_scale
from tracker.results import polyline
from tracker.results.records import FrameResults, Header, Keyframe, Options, Subject
from tracker.results.source import Source
from tracker.shapes import Curves, Pose, Size, Spline
from tracker.tracking import Result, State

FORMAT = "tracker-result"
VERSION = 1

Json = dict[str, Any]
END: Json = {"type": "end"}

_TURN_DECIMALS = 5  # a hundredth of a pixel, a thousand pixels from the centre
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
    source["selection"] = Selection(**_known(source.get("selection", {}), Selection))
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
    return replace(Subject(**_known(record, Subject)), approved=approved)


def dump_keyframe(keyframe: Keyframe) -> Json:
    return {"type": "keyframe", **_dump_keyframe(keyframe)}


def dump_frame(results: FrameResults, plain: bool) -> Json:
    """`plain` spells outlines out as numbers, for programs that read the stream themselves."""
    record: Json = {
        "type": "frame",
        "frame": int(results.frame),
        "time": _stored_time(results),
        "objects": [_dump_result(result, plain) for result in results],
    }
    if results.draft:
        record["draft"] = True
    if results.stored_size:
        record["stored_size"] = results.stored_size
    return record


def load_frame(record: Json, size: Size, subjects: Mapping[int, Subject]) -> FrameResults:
    stored_size = tuple(record["stored_size"]) if "stored_size" in record else None
    draft = record.get("draft", False)
    results = FrameResults(record["frame"], record["time"], (), draft, stored_size)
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
                spline=_load_spline(entry, curves),
                pose=_load_pose(entry["pose"]) if "pose" in entry else None,
            )
        )
    return results


def as_stored(results: FrameResults) -> FrameResults:
    """Rounded as in a file, so that what is measured now is what would be measured from it."""
    stored = [
        replace(
            r, curves=polyline.rounded(r.curves), pose=r.pose and _load_pose(_dump_pose(r.pose))
        )
        for r in results
    ]
    return FrameResults(results.frame, _stored_time(results), stored, False, results.stored_size)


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
    if result.spline and len(result.spline.ids):
        entry |= _dump_spline(result.spline, result.curves, plain)
    if result.pose:
        entry["pose"] = _dump_pose(result.pose)
    return entry


def _dump_spline(spline: Spline, outline: Curves, plain: bool) -> Json:
    ids, controls = spline.ids, spline.controls
    if plain:
        rings = [ring.tolist() for ring in polyline.rounded(controls).pieces]
        return {"controls": rings, "ids": ids.tolist(), "next_id": int(spline.next_id)}
    entry: Json = {"ids": polyline.encode_integers(ids), "next_id": int(spline.next_id)}
    if not polyline.is_every_second(controls, outline):  # as it mostly is, and then costs nothing
        entry["controls"] = polyline.encode(controls)
    return entry


def _load_spline(entry: Json, outline: Curves) -> Spline | None:
    if "ids" not in entry:
        return None
    ids = entry["ids"]
    ids = polyline.decode_integers(ids) if isinstance(ids, str) else np.array(ids, np.int64)
    if "controls" in entry:
        controls = _load_rings(entry["controls"])
    else:
        controls = Curves(outline.points[::2].copy(), outline.starts // 2, outline.closed)
    if len(ids) != len(controls.points):
        raise ValueError("each control point needs one id")
    return Spline(controls, ids, int(entry["next_id"]))


def _dump_pose(pose: Pose) -> list[float]:
    shift, turn = complex(pose.shift), complex(pose.turn)
    return [
        round(shift.real, polyline.DECIMALS),
        round(shift.imag, polyline.DECIMALS),
        round(turn.real, _TURN_DECIMALS),
        round(turn.imag, _TURN_DECIMALS),
    ]


def _load_pose(numbers: list[float]) -> Pose:
    x, y, a, b = numbers
    return Pose(complex(a, b), complex(x, y))


def _dump_keyframe(keyframe: Keyframe) -> Json:
    entry: Json = {"frame": keyframe.frame, "object": keyframe.object}
    if keyframe.exclude:
        entry["exclude"] = keyframe.exclude
    if keyframe.point:
        entry["point"] = keyframe.point
    if keyframe.outline is not None:
        return entry | {"outlines": polyline.encode(keyframe.outline), "exact": keyframe.exact}
    if keyframe.template is not None:
        return entry | {"template": keyframe.template if isinstance(keyframe.template, str) else ""}
    if keyframe.absent:
        return entry | {"absent": True, "until": keyframe.until}
    return entry | ({"box": keyframe.box} if keyframe.box else {})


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
    return polyline.decode(rings) if rings and isinstance(rings[0], str) else Curves.of(rings)


def _known(record: Json, kind: Any) -> Json:
    """Fields may be added without a new version, so those that are unknown here are passed over."""
    return {name: record[name] for name in kind.__dataclass_fields__ if name in record}
