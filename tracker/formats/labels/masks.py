"""A folder of masks, as in DAVIS, or a label stack."""

from pathlib import Path

import msgspec

from tracker.errors import TrackerError
from tracker.formats.labels.annotations import Annotation, Annotations, Picture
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


def read_masks(files: list[Path], video: Video) -> Annotations:
    """Each mask shows every object in its picture. A stack's blank pages were not labelled."""
    found, paints = Annotations(), Paints()
    outlines: dict[Picture, dict[int, Curves]] = {}
    objects: dict[int, _Object] = {}

    def add(picture: Picture, mask: Mask, where: Path) -> None:
        outlines[picture] = mask_outlines(mask.ids, video.size)
        if mask.whole:
            found.whole.add(picture)
        listed = checked(
            parse_json(mask.objects or "[]", str(where)),
            list[_Object],
            str(where),
            "export it again",
        )
        objects.update((own.id, own) for own in listed)

    for path in files:
        file = MaskFile(path, video.size)
        if len(file) == 1:
            mask = file.page(0, paints)
            # This program numbers its own masks by frame, whatever the pictures are called.
            add(int(path.stem) if mask.objects and path.stem.isdecimal() else path.name, mask, path)
            continue
        if len(files) > 1:
            raise TrackerError(f"{path} is a stack among other masks; give that file alone")
        if len(file) != video.count():
            raise TrackerError(
                f"{path} has {len(file)} pages but the video has {video.count()} frames;"
                " give a page for each frame, blank where nothing is labelled"
            )
        for frame in range(len(file)):
            if (mask := file.page(frame, paints)).ids.any():
                add(frame, mask, path)

    # White is object 1 when it is alone, but where other masks have it among greys it is 255.
    several = set().union(*(own for own in outlines.values() if own.keys() != {1}))
    for picture, own in outlines.items():
        for id, rings in own.items():
            id = _WHITE if id == 1 and _WHITE in several and 1 not in several else id
            told = objects.get(id, _Object(id))
            found.items.append(Annotation(picture, id, told.label, told.name, regions=[rings]))
    return found
