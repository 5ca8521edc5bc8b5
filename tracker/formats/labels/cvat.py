"""CVAT's XML 1.1, for video (tracks) or for images."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import replace
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np
from defusedxml import DefusedXmlException, ElementTree

from tracker.errors import TrackerError
from tracker.formats.labels.annotations import (
    Annotation,
    Annotations,
    box_between,
    check_size,
    class_named,
    ellipse,
    turned,
)
from tracker.media.reading import reading
from tracker.media.video import Video
from tracker.results.exports.cvat import full_outlines, view_of
from tracker.shapes import trace

_REMEDY = 'export it as "CVAT for video 1.1" or "CVAT for images 1.1"'


def read_cvat(data: bytes, where: str, video: Video) -> Annotations:
    """Only the shapes that someone set count; the tracker finds those between."""
    with reading(where, "CVAT's XML", _REMEDY):
        try:
            root = ElementTree.fromstring(data)
        except DefusedXmlException:
            raise TrackerError(
                f"{where} defines XML entities, which CVAT never does; {_REMEDY}"
            ) from None
        if root.tag != "annotations":
            raise TrackerError(f"{where} is XML, but not CVAT's; {_REMEDY}")
        if len({element.get("task_id") for element in root} - {None}) > 1:
            raise TrackerError(f"{where} labels several videos; export the task, not its project")
        reader = _Reader(where, video)
        if (size := root.find("meta//original_size")) is not None:
            check_size(where, (size.findtext("width"), size.findtext("height")), reader.size)
        for image in root.iterfind("image"):
            reader.add_image(image)
        exact = full_outlines(root)
        for id, tracks in _objects(root.findall("track")).items():
            reader.add_object(id, tracks, exact.get(id) if isinstance(id, int) else None)
        return reader.found


def _objects(tracks: list[Element]) -> dict[Hashable, list[Element]]:
    """Tracks of one group and class are the pieces of one object."""
    groups = defaultdict(list)
    for place, track in enumerate(tracks):
        group = int(track.get("group_id") or 0)
        groups[(group, track.get("label")) if group else place].append(track)
    ids = [int(own[0].get("group_id") or 0) or int(own[0].get("id", -1)) for own in groups.values()]
    keys = ids if len(set(ids)) == len(ids) else [(key,) for key in groups]
    return dict(zip(keys, groups.values(), strict=True))


def _attribute(element: Element, name: str) -> str:
    return element.findtext(f".//attribute[@name='{name}']", "").strip()


class _Reader:
    def __init__(self, where: str, video: Video) -> None:
        self.found, self._where, self._video = Annotations(), where, video
        self.size, self._flipped = view_of(video)

    def add_image(self, image: Element) -> None:
        picture = image.get("name") or int(image.attrib["id"])
        for shape in image:
            check_size(self._where, (image.get("width"), image.get("height")), self.size)
            if fields := self._fields(shape):
                track = _attribute(shape, "track_id")
                self.found.whole.add(picture)
                self.found.items.append(
                    Annotation(
                        picture,
                        int(track) if track.isdecimal() else track or None,
                        class_named(shape.get("label", "")),
                        _attribute(shape, "name"),
                        int(shape.get("group_id") or 0) or None,
                        **fields,
                    )
                )

    def add_object(self, id: Hashable, tracks: list[Element], exact: dict | None) -> None:
        blank = Annotation(
            0, id, class_named(tracks[0].get("label", "")), _attribute(tracks[0], "name")
        )
        pieces = [
            {int(s.attrib["frame"]): s for s in track if s.tag != "attribute"} for track in tracks
        ]
        items = self.found.items
        absent_since: int | None = 0
        for frame, shapes in _moments(pieces):
            if not shapes:
                absent_since = frame if absent_since is None else absent_since
                continue
            if absent_since is not None and absent_since < frame:
                items += [replace(blank, picture=edge) for edge in (absent_since, frame - 1)]
            absent_since = None
            # The outline is known only where every piece in view has a shape.
            if (
                exact is None
                and None not in shapes
                and any(s.get("keyframe") != "0" for s in shapes)
            ):
                parts = filter(None, map(self._fields, shapes))
                items += [replace(blank, picture=frame, **fields) for fields in parts]
        # CVAT may close a track just past the last frame.
        if absent_since is not None and self._video.has(absent_since):
            items.append(replace(blank, picture=absent_since))
        items += [
            replace(blank, picture=frame, regions=[rings]) for frame, rings in (exact or {}).items()
        ]

    def _fields(self, shape: Element) -> dict[str, Any]:
        def numbers(*names: str) -> np.ndarray:
            return np.array([shape.attrib[name] for name in names], float)

        degrees = float(shape.get("rotation", 0))
        if shape.tag in ("polygon", "points"):
            listed = shape.attrib["points"].replace(";", " ").replace(",", " ").split()
            points = self._shown(np.array(listed, float).reshape(-1, 2))
            return {"regions": [points]} if shape.tag == "polygon" else {"point": points.tolist()}
        if shape.tag == "box":
            corners = numbers("xtl", "ytl", "xbr", "ytl", "xbr", "ybr", "xtl", "ybr").reshape(4, 2)
            if degrees:
                return {"rough": self._shown(turned(corners, degrees))}
            return {"box": box_between(self._shown(corners))}
        if shape.tag == "ellipse":
            return {
                "regions": [self._shown(ellipse(numbers("cx", "cy"), numbers("rx", "ry"), degrees))]
            }
        if shape.tag == "mask":
            width, height = numbers("width", "height").astype(int).tolist()
            runs = list(map(int, shape.attrib["rle"].split(",")))
            if sum(runs) != width * height or width * height > 4 * self.size[0] * self.size[1]:
                raise ValueError("a mask's runs do not fit its box")
            rings = trace(np.repeat(np.arange(len(runs)) % 2 > 0, runs).reshape(height, width))
            return {"regions": [rings.at(self._shown(rings.points + numbers("left", "top")))]}
        if shape.tag != "tag":
            self.found.skipped.append(f"a {shape.tag}")
        return {}

    def _shown(self, points: np.ndarray) -> np.ndarray:
        """From CVAT's picture to a player's."""
        unflipped = np.where(self._flipped, self.size - points, points)
        return unflipped * np.divide(self._video.size, self.size)


def _moments(pieces: list[dict[int, Element]]) -> Iterator[tuple[int, list[Any]]]:
    """Each frame that has a shape, and that of each piece in view: None if it has none there."""
    in_view: set[int] = set()
    changes = defaultdict(list)
    for place, shapes in enumerate(pieces):
        for frame, shape in shapes.items():
            changes[frame].append((place, shape.get("outside") == "1"))
    for frame in sorted(changes):
        for place, outside in changes[frame]:
            (in_view.discard if outside else in_view.add)(place)
        yield frame, [pieces[place].get(frame) for place in sorted(in_view)]
