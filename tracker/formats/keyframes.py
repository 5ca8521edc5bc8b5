"""Keyframes from whatever holds them: our JSON, masks, or COCO, CVAT, labelme and ImageJ files."""

import re
from collections.abc import Iterable
from pathlib import Path
from zipfile import ZipFile

from tracker.errors import TrackerError, naming
from tracker.formats.labels.annotations import Annotations
from tracker.formats.labels.tracks import AT_IS_FOR_STARTS, Keyframes, keyframes_from
from tracker.formats.starts import keyframe_of
from tracker.media.images import IMAGE_SUFFIXES, is_tiff, list_files, list_images
from tracker.media.reading import reading
from tracker.media.video import Video
from tracker.results import Keyframe, Subject
from tracker.segmentation import Start

__all__ = ["Keyframes", "given_keyframes", "read_keyframes"]

MAX_BYTES = 256 << 20
"""Of a file of labels, or of those in a zip once unpacked."""

_DOCUMENTS = (".json", ".roi", ".xml")
_KINDS = "give keyframes as JSON, masks, or labels from COCO, CVAT, labelme or ImageJ"
_XML = re.compile(rb"[\xef\xbb\xbf\xff\xfe\0\s]*<")  # after any byte order mark


def read_keyframes(path: Path, video: Video, at: int | None = None) -> Keyframes:
    """The objects and keyframes in a file or folder, checked against the video.

    Labels of a single picture go to frame `at`, if that is given.
    """
    if path.is_dir():
        annotations, files = _in_folder(path, video)
    elif path.suffix.lower() in IMAGE_SUFFIXES or is_tiff(path):
        annotations, files = _in_picture(path, video), []
    elif (data := _contents(path)).startswith(b"PK"):
        annotations, files = _in_zip(path, video), []
    elif (known := _in_document(data, str(path), video)) is not None:
        annotations, files = known, []
    elif at is not None:
        raise TrackerError(AT_IS_FOR_STARTS)
    else:
        from tracker.formats.keyframes_file import read_keyframes_file

        return read_keyframes_file(data, path, video)
    with naming(str(path)):
        found = keyframes_from(annotations, video, at)
    found.files = [path, *files]
    return found


def given_keyframes(keyframes: Iterable[Keyframe], video: Video) -> Keyframes:
    """Those of a program, whose shapes may be lists or arrays, checked as a file's are."""
    found = Keyframes()
    for place, given in enumerate(keyframes):
        with naming(f"keyframes[{place}]"):
            frame, id = video.index_at(int(given.frame)), int(given.object)
            if given.absent:
                until = None if given.until is None else int(given.until)
                keyframe = Keyframe(frame, id, until=until)
            else:
                kinds = ("outline", "exact", "box", "point", "exclude", "template")
                start = Start(**{kind: getattr(given, kind) for kind in kinds})
                keyframe = keyframe_of(start, video.size, frame, id)
        found.keyframes.append(keyframe)
        if isinstance(keyframe.template, str):
            found.files.append(Path(keyframe.template))
    found.subjects = [Subject(id) for id in sorted({k.object for k in found.keyframes})]
    return found


def _contents(path: Path) -> bytes:
    with reading(path, "labels", _KINDS):
        _check_bytes(path, path.stat().st_size)
        return path.read_bytes()


def _check_bytes(path: Path, count: int) -> None:
    if count > MAX_BYTES:
        raise TrackerError(
            f"{path} holds over {MAX_BYTES >> 20} MB; give a folder of masks instead"
        )


def _in_document(data: bytes, where: str, video: Video) -> Annotations | None:
    """None for JSON that is no other program's."""
    # The readers' libraries would slow the start of every run.
    from tracker.formats.labels import coco, imagej, labelme
    from tracker.formats.schema import parse_json

    if not data or data.isspace():
        raise TrackerError(f"{where} is empty; save the labels again")
    if data.startswith(imagej.SIGNATURE):
        return imagej.read_rois([(where, data)])
    if _XML.match(data):
        from tracker.formats.labels.cvat import read_cvat

        return read_cvat(data, where, video)
    if not where.lower().endswith(".json") and b"{" not in data[:100]:
        raise TrackerError(f"{where} is in no format that is known; {_KINDS}")
    document = parse_json(data, where)
    if labelme.is_labelme(document):
        return labelme.read_labelme(document, where, video.size)
    return coco.read_coco(document, where, video.size) if coco.is_coco(document) else None


def _in_documents(documents: Iterable[tuple[bytes, str]], video: Video) -> Annotations | None:
    found = None
    for data, where in documents:
        if (own := _in_document(data, where, video)) is not None:
            found = found or Annotations()
            found.extend(own)
    return found


def _in_folder(folder: Path, video: Video) -> tuple[Annotations, list[Path]]:
    """Files of labels come first, since the pictures beside them are the ones that they label."""
    from tracker.formats.labels.masks import read_masks

    files = [file for file in list_files(folder, _DOCUMENTS) if _holds_labels(file)]
    if found := _in_documents(((_contents(file), str(file)) for file in files), video):
        return found, files
    if not (files := list_images(folder)):
        raise TrackerError(
            f"{folder} holds no masks or labels; name masks by frame, like 00040.png"
        )
    return read_masks(files, video), files


def _holds_labels(file: Path) -> bool:
    """A folder of masks may also hold a tool's settings."""
    return bool(re.search(rb'^Iout|<annotations|"annotations"|"shapes"', _contents(file)))


def _in_picture(path: Path, video: Video) -> Annotations:
    from tracker.formats.labels.imagej import read_overlay
    from tracker.formats.labels.masks import read_masks

    if is_tiff(path) and path.samefile(video.path):
        return read_overlay(path)
    return read_masks([path], video)


def _in_zip(path: Path, video: Video) -> Annotations:
    """A set of ROIs, or labels as CVAT hands them out."""
    with reading(path, "a zip", _KINDS), ZipFile(path) as archive:
        members = [
            member
            for member in archive.infolist()
            if member.filename.lower().endswith(_DOCUMENTS)
            and not Path(member.filename).name.startswith(".")
        ]
        _check_bytes(path, sum(member.file_size for member in members))
        documents = ((archive.read(own), f"{path}/{own.filename}") for own in members)
        if found := _in_documents(documents, video):
            return found
    raise TrackerError(f"{path} holds no ROIs, XML or JSON labels; if it holds masks, unpack it")
