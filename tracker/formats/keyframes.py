"""Keyframes from a JSON file or a folder of numbered masks. docs/formats.md describes both."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import groupby, pairwise
from pathlib import Path
from typing import Any

from tracker.errors import TrackerError, naming
from tracker.formats.starts import KINDS, MAX_OBJECTS, mask_outlines, shaped
from tracker.media.images import list_images
from tracker.media.video import Video
from tracker.parsing import parse_when
from tracker.results import Keyframe, Subject

VERSION = 1
MAX_BYTES = 64 << 20

_OBJECT_FIELDS = ("id", "name", "label", "begin", "end", "keyframes")
_KEYFRAME_FIELDS = ("frame", *KINDS, "absent", "until", "snap")


@dataclass(slots=True)
class Keyframes:
    subjects: list[Subject] = field(default_factory=list)
    keyframes: list[Keyframe] = field(default_factory=list)
    files: list[Path] = field(default_factory=list)
    """Everything that was read, which no output may replace."""
    notes: list[str] = field(default_factory=list)


def read_keyframes(path: Path, video: Video, at: int | None = None) -> Keyframes:
    if at is not None:
        raise TrackerError("--at places a start, and keyframes have their own frames; leave it out")
    return _from_masks(path, video) if path.is_dir() else _from_json(path, video)


def given_keyframes(keyframes: Iterable[Keyframe], video: Video) -> Keyframes:
    """Those of a program, whose shapes may be lists or arrays, checked as a file's are."""
    found = Keyframes()
    for place, given in enumerate(keyframes):
        with naming(f"keyframes[{place}]"):
            until = None if given.until is None else int(given.until)
            frame, id = video.index_at(int(given.frame)), int(given.object)
            keyframe = Keyframe(frame, id, exact=given.exact, until=until)
            for kind in ("outline", "box", "point", "template"):
                if (shape := getattr(given, kind)) is not None:
                    keyframe = shaped(keyframe, kind, shape, video.size, f"the {kind}")
        found.keyframes.append(keyframe)
        if isinstance(keyframe.template, str):
            found.files.append(Path(keyframe.template))
    found.subjects = [Subject(id) for id in sorted({k.object for k in found.keyframes})]
    return found


def _from_masks(folder: Path, video: Video) -> Keyframes:
    """Each mask shows every object in its frame, so one that it lacks is absent there."""
    files = _numbered(folder)
    with naming(str(files[max(files)])):
        video.index_at(max(files))
    outlines = {frame: mask_outlines(files[frame], video.size) for frame in sorted(files)}
    ids = sorted(set().union(*outlines.values()))
    if not 0 < len(ids) <= MAX_OBJECTS:
        raise TrackerError(
            f"the masks in {folder} mark {len(ids)} objects; mark 1 to {MAX_OBJECTS}"
        )
    found = Keyframes([Subject(id) for id in ids], files=[folder, *files.values()])
    for id in ids:
        shown = {frame: id in marked for frame, marked in outlines.items()}
        for present, group in groupby(shown, shown.get):
            frames = list(group)
            if present:
                found.keyframes += [Keyframe(f, id, outlines[f][id], exact=True) for f in frames]
            elif frames[-1] == max(files):
                found.keyframes.append(Keyframe(frames[0], id))
                found.notes.append(f"Object {id} ends at {files[frames[0]]}, which lacks it.")
            else:
                first = 0 if frames[0] == min(files) else frames[0]
                found.keyframes.append(Keyframe(first, id, until=frames[-1]))
    return found


def _numbered(folder: Path) -> dict[int, Path]:
    files: dict[int, Path] = {}
    for file in list_images(folder):
        if not (numbers := re.findall(r"[0-9]+", file.stem)):
            raise TrackerError(f"{file} has no frame number; name it like 00040.png, or move it")
        frame = int(numbers[-1])
        if files.setdefault(frame, file) != file:
            raise TrackerError(f"{files[frame]} and {file} are both frame {frame}; keep one")
    if not files:
        raise TrackerError(f"{folder} holds no masks; name them by frame, like 00040.png")
    return files


def _from_json(path: Path, video: Video) -> Keyframes:
    found = Keyframes(files=[path])
    with naming(str(path)):
        document = _fields(_load(path), ("version", "objects"))
        if document.get("version", VERSION) not in (VERSION, str(VERSION)):
            raise TrackerError(
                f"version {document['version']!r} is not {VERSION}, the one that this program"
                " reads; upgrade deformable-tracker"
            )
        entries = _listed(document, "objects")
        if len(entries) > MAX_OBJECTS:
            raise TrackerError(f"it has {len(entries)} objects; give at most {MAX_OBJECTS}")
    for place, entry in enumerate(entries):
        where = f"{path}, objects[{place}]"
        with naming(where):
            entry = _fields(entry, _OBJECT_FIELDS)
            subject = _subject(entry, place + 1, video)
            if any(subject.id == other.id for other in found.subjects):
                raise TrackerError(f'id {subject.id} is used twice; give each object its own "id"')
            items = _listed(entry, "keyframes")
        keyframes = []
        for number, item in enumerate(items):
            with naming(f"{where}.keyframes[{number}]"):
                keyframes.append(_keyframe(_fields(item, _KEYFRAME_FIELDS), subject, video, found))
        with naming(where):
            found.keyframes += _in_order(keyframes)
        found.subjects.append(subject)
    return found


def _load(path: Path) -> Any:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise TrackerError(f"it is over {MAX_BYTES >> 20} MB; give a folder of masks instead")
        return json.loads(path.read_bytes(), object_pairs_hook=_without_repeats)
    except OSError as error:
        raise TrackerError(f"{error.strerror}; give a JSON file or a folder of masks") from error
    except json.JSONDecodeError as error:
        raise TrackerError(
            f"not JSON at line {error.lineno}, column {error.colno} ({error.msg.lower()});"
            " use double quotes, and no comments or trailing commas"
        ) from error
    except (ValueError, RecursionError) as error:
        raise TrackerError("not JSON in UTF-8; save it as that") from error


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for name, value in pairs:
        if name.strip().lower() in fields:
            raise TrackerError(f"one entry has {name!r} twice; keep one")
        fields[name.strip().lower()] = value
    return fields


def _fields(entry: Any, known: tuple[str, ...]) -> dict[str, Any]:
    if not isinstance(entry, dict):
        raise TrackerError(f"expected {{...}} with fields among {', '.join(known)}")
    for name in entry:
        if name not in known:
            raise TrackerError(f"unknown field {name!r}; use {', '.join(known)}")
    return {name: value for name, value in entry.items() if value is not None}


def _listed(entry: dict[str, Any], name: str) -> list[Any]:
    if not isinstance(entry.get(name), list) or not entry[name]:
        raise TrackerError(f'"{name}" is missing or empty; give a list [...] of one or more')
    return entry[name]


def _whole(value: Any) -> str:
    """Many programs write 12 as 12.0."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value).strip()


def _frame(entry: dict[str, Any], name: str, video: Video) -> int | None:
    return video.index_at(parse_when(_whole(entry[name]), f'"{name}"')) if name in entry else None


def _flag(entry: dict[str, Any], name: str) -> bool:
    if entry.get(name, False) not in (True, False):
        raise TrackerError(f'"{name}" is {entry[name]!r}; give true or false, without quotes')
    return bool(entry.get(name))


def _subject(entry: dict[str, Any], default_id: int, video: Video) -> Subject:
    id = _whole(entry.get("id", default_id))
    if not re.fullmatch(r"0*[1-9][0-9]{0,8}", id):
        raise TrackerError(f'"id" is {id!r}; give a whole number from 1')
    name, label = str(entry.get("name", "")), str(entry.get("label", ""))
    return Subject(int(id), name, label, _frame(entry, "begin", video), _frame(entry, "end", video))


def _keyframe(entry: dict[str, Any], subject: Subject, video: Video, found: Keyframes) -> Keyframe:
    frame, absent = _frame(entry, "frame", video), _flag(entry, "absent")
    if frame is None:
        raise TrackerError('"frame" is missing; give a frame (120) or a time ("4.5s")')
    if frame < (subject.begin or 0) or (subject.end is not None and frame > subject.end):
        raise TrackerError(f'frame {frame} is outside the object\'s "begin" and "end"; widen them')
    kinds = [kind for kind in KINDS if kind in entry]
    if len(kinds) + absent != 1:
        raise TrackerError(f"give exactly one of {', '.join(KINDS)} and absent")
    until = _frame(entry, "until", video)
    if until is not None and (not absent or until < frame):
        raise TrackerError('"until" ends an absence; give it with "absent", from "frame" on')
    keyframe = Keyframe(frame, subject.id, until=until)
    if absent:
        return keyframe
    kind, shape = kinds[0], entry[kinds[0]]
    keyframe = replace(keyframe, exact=kind in ("mask", "outline") and not _flag(entry, "snap"))
    if kind in ("mask", "template"):
        shape = found.files[0].parent / str(shape).replace("\\", "/")
        found.files.append(shape)
    if kind != "mask":
        return shaped(keyframe, kind, shape, video.size, f'"{kind}"')
    outlines = mask_outlines(shape, video.size)
    id = next(iter(outlines)) if len(outlines) == 1 else subject.id
    if id not in outlines:
        raise TrackerError(f'{shape} has no object {id}; mark it there, or say "absent": true')
    return replace(keyframe, outline=outlines[id])


def _in_order(keyframes: list[Keyframe]) -> list[Keyframe]:
    keyframes = sorted(keyframes, key=lambda keyframe: keyframe.frame)
    if all(keyframe.absent for keyframe in keyframes):
        raise TrackerError("the object is only ever absent; give it a keyframe with a shape")
    for earlier, later in pairwise([*keyframes, None]):
        assert earlier
        if later and later.frame <= max(earlier.frame, earlier.until or 0):
            raise TrackerError(f"two keyframes cover frame {later.frame}; keep one")
        if earlier.until is not None and (later is None or later.absent):
            raise TrackerError(
                f"nothing shows the object after its absence until frame {earlier.until};"
                ' add a later keyframe, or drop "until"'
            )
    return keyframes
