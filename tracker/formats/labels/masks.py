"""A folder of masks, as in DAVIS, or a label stack."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import msgspec

from tracker.errors import TrackerError
from tracker.formats.labels.annotations import Annotation, Annotations, PictureKey
from tracker.formats.masks import Mask, MaskFile
from tracker.formats.paints import Paints
from tracker.formats.schema import checked, parse_json
from tracker.formats.starts import mask_outlines
from tracker.media.video import Video
from tracker.shapes import Curves

_WHITE = 255


class _Object(msgspec.Struct):
    id: int
    name: str = ""
    label: str = ""


class _Traced(NamedTuple):
    outlines: dict[int, Curves]
    whole: bool


def read_masks(files: list[Path], video: Video) -> Annotations:
    """Each mask shows every object in its picture. A stack's blank pages were not labelled."""
    traced: dict[PictureKey, _Traced] = {}
    listing = None
    for picture, mask in _masks(files, video):
        traced[picture] = _Traced(mask_outlines(mask.ids, video.size), mask.whole)
        listing = mask.objects or listing
    where = str(files[0].parent)
    listed = checked(parse_json(listing or "[]", where), list[_Object], where, "export them again")
    objects = {own.id: own for own in listed}

    # White is object 1 when it is alone, but where other masks have it among greys it is 255.
    among = set().union(*(own.outlines for own in traced.values() if own.outlines.keys() != {1}))
    renamed = {1: _WHITE} if _WHITE in among and 1 not in among else {}
    found = Annotations()
    for picture, (outlines, whole) in traced.items():
        # This program numbers its own masks by frame, whatever the pictures are called.
        if listing and (stem := Path(str(picture)).stem).isdecimal():
            picture = int(stem)
        if whole:
            found.whole.add(picture)
        for id, rings in outlines.items():
            own = objects.get(id, _Object(renamed.get(id, id)))
            found.items.append(Annotation(picture, own.id, own.label, own.name, regions=[rings]))
    return found


def _masks(files: list[Path], video: Video) -> Iterator[tuple[PictureKey, Mask]]:
    paints = Paints()
    for path in files:
        file = MaskFile(path, video.size)
        if len(file) == 1:
            yield path.name, file.page(0, paints)
        elif len(files) > 1:
            raise TrackerError(f"{path} is a stack among other masks; give that file alone")
        elif len(file) != video.count():
            raise TrackerError(
                f"{path} has {len(file)} pages but the video has {video.count()} frames;"
                " give a page for each frame, blank where nothing is labelled"
            )
        else:
            pages = ((frame, file.page(frame, paints)) for frame in range(len(file)))
            yield from (page for page in pages if page[1].ids.any())
