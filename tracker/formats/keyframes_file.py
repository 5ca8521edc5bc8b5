"""This program's own JSON file of keyframes. docs/labels.md describes it."""

import re
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any

import msgspec

from tracker.errors import TrackerError, naming
from tracker.formats.labels.tracks import Keyframes
from tracker.formats.schema import checked, parse_json
from tracker.formats.starts import MAX_OBJECTS, keyframe_of, mask_outlines
from tracker.media.video import Video
from tracker.parsing import parse_when
from tracker.results import Keyframe, Subject
from tracker.segmentation import Start
from tracker.segmentation.start import KINDS

VERSION = 1

_When = int | float | str | None
_Text = str | int | float


class _Entry(msgspec.Struct, forbid_unknown_fields=True):
    """Shapes are checked as every start is."""

    frame: int | float | str
    mask: _Text | None = None
    box: Any = None
    outline: Any = None
    point: Any = None
    exclude: Any = None
    template: _Text | None = None
    absent: bool = False
    until: _When = None
    snap: bool = False


class _Object(msgspec.Struct, forbid_unknown_fields=True):
    keyframes: list[_Entry]
    id: _When = None
    name: _Text = ""
    label: _Text = ""
    begin: _When = None
    end: _When = None


class _File(msgspec.Struct, forbid_unknown_fields=True):
    objects: list[_Object]
    version: _When = VERSION


_REMEDY = "a file has {}, an object {}, and a keyframe {}".format(
    *(", ".join(schema.__struct_fields__) for schema in (_File, _Object, _Entry))
)


def read_keyframes_file(data: bytes, path: Path, video: Video) -> Keyframes:
    document = parse_json(data, str(path), object_pairs_hook=lambda pairs: _fields(pairs, path))
    if isinstance(document, dict) and _whole(document.get("version", VERSION)) != str(VERSION):
        raise TrackerError(
            f"{path}: version {document['version']!r} is not {VERSION}, the one that this program"
            " reads; upgrade deformable-tracker"
        )
    objects = checked(document, _File, str(path), _REMEDY).objects
    if not 0 < len(objects) <= MAX_OBJECTS:
        raise TrackerError(f"{path} has {len(objects)} objects; give 1 to {MAX_OBJECTS}")
    reader = _Reader(path, video)
    for place, entry in enumerate(objects):
        reader.add(entry, place)
    return reader.found


def _fields(pairs: list[tuple[str, Any]], path: Path) -> dict[str, Any]:
    """Names count in any case, and a null is as good as leaving its field out."""
    fields: dict[str, Any] = {}
    for name, value in pairs:
        if name.strip().lower() in fields:
            raise TrackerError(f"{path}: one entry has {name!r} twice; keep one")
        fields[name.strip().lower()] = value
    return {name: value for name, value in fields.items() if value is not None}


def _whole(value: Any) -> str:
    """Many programs write 12 as 12.0."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value).strip()


class _Reader:
    def __init__(self, path: Path, video: Video) -> None:
        self.found, self._path, self._video = Keyframes(files=[path]), path, video
        self._outlines = cache(mask_outlines)  # many objects may name one mask

    def add(self, entry: _Object, place: int) -> None:
        where = f"{self._path}, objects[{place}]"
        with naming(where):
            subject = self._subject(entry, place + 1)
        keyframes = []
        for number, item in enumerate(entry.keyframes):
            with naming(f"{where}.keyframes[{number}]"):
                keyframes.append(self._keyframe(item, subject))
        with naming(where):
            self.found.keyframes += _in_order(keyframes)
        self.found.subjects.append(subject)

    def _frame(self, when: _When, name: str) -> int | None:
        return None if when is None else self._video.index_at(parse_when(_whole(when), f'"{name}"'))

    def _subject(self, entry: _Object, default_id: int) -> Subject:
        id = _whole(default_id if entry.id is None else entry.id)
        if not re.fullmatch(r"0*[1-9][0-9]{0,8}", id):
            raise TrackerError(f'"id" is {id!r}; give a whole number from 1')
        if any(int(id) == other.id for other in self.found.subjects):
            raise TrackerError(f'id {int(id)} is used twice; give each object its own "id"')
        begin, end = self._frame(entry.begin, "begin"), self._frame(entry.end, "end")
        return Subject(int(id), str(entry.name), str(entry.label), begin, end)

    def _keyframe(self, entry: _Entry, subject: Subject) -> Keyframe:
        frame, until = self._frame(entry.frame, "frame") or 0, self._frame(entry.until, "until")
        if frame < (subject.begin or 0) or (subject.end is not None and frame > subject.end):
            raise TrackerError(
                f'frame {frame} is outside the object\'s "begin" and "end"; widen them'
            )
        shapes = {kind: getattr(entry, kind) for kind in (*KINDS, "exclude")}
        shapes = {kind: shape for kind, shape in shapes.items() if shape is not None}
        if bool(shapes) == entry.absent:
            raise TrackerError(f"give exactly one of {', '.join(KINDS)} and absent")
        if until is not None and (not entry.absent or until < frame):
            raise TrackerError('"until" ends an absence; give it with "absent", from "frame" on')
        if entry.absent:
            return Keyframe(frame, subject.id, until=until)
        for kind in shapes.keys() & {"mask", "template"}:
            shapes[kind] = self._path.parent / str(shapes[kind]).replace("\\", "/")
            self.found.files.append(shapes[kind])
        if "mask" in shapes and "outline" not in shapes:
            outlines = self._outlines(mask := shapes.pop("mask"), self._video.size, frame)
            id = next(iter(outlines)) if len(outlines) == 1 else subject.id
            if id not in outlines:
                raise TrackerError(
                    f'{mask} has no object {id}; mark it there, or say "absent": true'
                )
            shapes["outline"] = outlines[id]
        return keyframe_of(
            Start(**shapes, exact=not entry.snap), self._video.size, frame, subject.id
        )


def _in_order(keyframes: list[Keyframe]) -> list[Keyframe]:
    keyframes = sorted(keyframes, key=lambda keyframe: keyframe.frame)
    if all(keyframe.absent for keyframe in keyframes):
        raise TrackerError("the object is never shown; give it a keyframe with a shape")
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
