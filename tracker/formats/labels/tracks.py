"""From annotations to objects with keyframes."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import reduce
from itertools import groupby
from pathlib import Path

import numpy as np

from tracker.errors import TrackerError, naming
from tracker.formats.labels.annotations import Annotation, Annotations, PictureKey, box_between
from tracker.formats.labels.pictures import frames_named, says_frame
from tracker.formats.starts import MAX_OBJECTS, keyframe_of
from tracker.media.video import Video
from tracker.results import Keyframe, Subject
from tracker.segmentation import Start
from tracker.shapes import Box, Curves, Size, fill, trace
from tracker.shapes.overlap import box_overlap

AT_IS_FOR_STARTS = "--at places a start, and keyframes have their own frames; leave it out"

_ENDINGS_LISTED = 12

Parts = list[Annotation]
"""One object in one frame."""
PartsByFrame = dict[int, Parts]


@dataclass(slots=True)
class Keyframes:
    subjects: list[Subject] = field(default_factory=list)
    keyframes: list[Keyframe] = field(default_factory=list)
    files: list[Path] = field(default_factory=list)
    """Everything that was read, which no output may replace."""
    notes: list[str] = field(default_factory=list)


def keyframes_from(annotations: Annotations, video: Video, at: int | None) -> Keyframes:
    """The labels of a single picture go to frame `at`, if that is given."""
    found = Keyframes()
    if all(item.absent for item in annotations.items):
        raise TrackerError("no object is marked; mark one with a mask, polygon, box or point")
    frames = _frames(
        {item.picture for item in annotations.items} | annotations.whole, video, at, found.notes
    )
    tracks = _tracks(annotations.items, frames, found.notes)
    whole = {frames[picture] for picture in annotations.whole}
    skipped, endings = list(annotations.skipped), []
    for id, track in zip(_ids(list(tracks)), tracks.values(), strict=True):
        shown: dict[int, Keyframe | None] = dict.fromkeys(whole - track.keys())
        faults = []
        for frame, parts in track.items():
            try:
                shown[frame] = _keyframe(parts, video.size, frame, id)
            except TrackerError as error:
                faults.append(f"a shape in frame {frame}: {error}")
        # A sliver in one frame is passed over, but no object may be lost without a word.
        if not any(shown.values()):
            if faults:
                raise TrackerError(faults[0])
            continue
        skipped += [fault.partition(";")[0] for fault in faults]
        items = [item for parts in track.values() for item in parts]
        name = next((item.name for item in items if item.name), "")
        found.subjects.append(Subject(id, name, next((i.label for i in items if i.label), "")))
        found.keyframes += _with_absences(shown, id)
        if (last := found.keyframes[-1]).absent:
            endings.append(f"{id} ends at frame {last.frame}")
    if skipped:
        found.notes.append(f"{len(skipped)} shape(s) were left out, such as {skipped[0]}.")
    if endings:
        listed = endings[:_ENDINGS_LISTED] + ["..."] * (len(endings) > _ENDINGS_LISTED)
        found.notes.append(f"Object {', '.join(listed)}, where the labels lack it.")
    return found


def _frames(
    pictures: set[PictureKey], video: Video, at: int | None, notes: list[str]
) -> dict[PictureKey, int]:
    if at is not None:
        if len(pictures) > 1:
            raise TrackerError(AT_IS_FOR_STARTS)
        return dict.fromkeys(pictures, at)
    names = sorted(picture for picture in pictures if isinstance(picture, str))
    if pictures == {None} or (len(pictures) == len(names) == 1 and not says_frame(names[0], video)):
        notes.append("The labels name no frame, so they are put on frame 0; --at moves them.")
        return dict.fromkeys(pictures, 0)
    if None in pictures:
        raise TrackerError("some labels have a frame and some have none; give each one")
    frames: dict[PictureKey, int] = {p: p for p in pictures if isinstance(p, int)}
    if names:
        frames.update(frames_named(names, video, notes).items())
    for picture in (min(frames, key=frames.__getitem__), max(frames, key=frames.__getitem__)):
        if len(frames) == 1 and frames[picture] > 0 and not video.has(frames[picture]):
            raise TrackerError(
                f"{video.path} has no frame {frames[picture]}; name the frame with --at"
            )
        with naming(f"the labels of {picture}"):
            video.index_at(frames[picture])
    return frames


def _tracks(
    items: list[Annotation], frames: dict[PictureKey, int], notes: list[str]
) -> dict[Hashable, PartsByFrame]:
    """By what tells each object: the file's own word for it, or else a token."""
    tracks: dict[Hashable, PartsByFrame] = defaultdict(lambda: defaultdict(list))
    loose: dict[tuple[str, str], dict[int, dict[Hashable, Parts]]] = defaultdict(
        lambda: defaultdict(dict)
    )
    for item in items:
        frame = frames[item.picture]
        if item.track is not None:
            tracks[item.track][frame].append(item)
        else:
            key = item if item.group is None else item.group
            loose[item.label, item.name][frame].setdefault(key, []).append(item)
    for kind, by_frame in loose.items():
        alike = {frame: list(by_frame[frame].values()) for frame in sorted(by_frame)}
        _check_count(max(map(len, alike.values())))
        if len(alike) > 1 and any(len(objects) > 1 for objects in alike.values()):
            notes.append(f"{_called(kind).capitalize()} have no ids, and were matched by overlap.")
        tracks.update((object(), track) for track in _linked(alike, kind))
        _check_count(len(tracks))
    _check_count(len(tracks))
    return tracks


def _check_count(count: int) -> None:
    if count > MAX_OBJECTS:
        raise TrackerError(f"the labels mark {count} objects or more; give at most {MAX_OBJECTS}")


def _linked(alike: dict[int, list[Parts]], kind: tuple[str, str]) -> list[PartsByFrame]:
    """Objects of one class and name, joined from frame to frame where that is beyond doubt."""
    tracks: list[PartsByFrame] = []
    running: list[PartsByFrame] = []
    for frame, objects in alike.items():
        pairs = {0: 0} if len(running) == len(objects) == 1 else _pairs(running, objects)
        if len(pairs) < min(len(running), len(objects)):
            raise TrackerError(
                f"{_called(kind)} in frame {frame} cannot be matched with those before; give each"
                " object its own name, class, group or track id"
            )
        running = [running[pairs[place]] if place in pairs else {} for place in range(len(objects))]
        tracks += [track for track in running if not track]
        _check_count(len(tracks))
        for track, parts in zip(running, objects, strict=True):
            track[frame] = parts
    return tracks


def _pairs(running: list[PartsByFrame], objects: list[Parts]) -> dict[int, int]:
    """The track of each object, where each overlaps the other more than any else."""
    before, now = [_box(track[next(reversed(track))]) for track in running], map(_box, objects)
    if not before:
        return {}
    overlaps = np.array([[box_overlap(box, earlier) for earlier in before] for box in now])
    best, back = overlaps.argmax(axis=1).tolist(), overlaps.argmax(axis=0)
    return {i: j for i, j in enumerate(best) if back[j] == i and overlaps[i, j] > 0}


def _called(kind: tuple[str, str]) -> str:
    return f"the shapes {word!r}" if (word := kind[1] or kind[0]) else "the shapes"


def _box(parts: Parts) -> Box:
    corners: list = []
    for part in parts:
        corners += [r.points if isinstance(r, Curves) else r for r in part.regions]
        corners += [part.point, () if part.rough is None else part.rough]
        if part.box:
            corners += [part.box[:2], np.add(part.box[:2], part.box[2:])]
    return box_between(np.concatenate([np.ravel(points) for points in corners]))


def _ids(tracks: list[Hashable]) -> list[int]:
    """The file's own numbers, moved up if they count from 0. Others take the lowest free ones."""
    own = [track for track in tracks if isinstance(track, int) and track >= 0]
    shift = int(0 in own)
    taken = {id + shift for id in own}
    free = (id for id in range(1, 2 * len(tracks) + 2) if id not in taken)
    return [t + shift if isinstance(t, int) and t >= 0 else next(free) for t in tracks]


def _keyframe(parts: Parts, size: Size, frame: int, id: int) -> Keyframe | None:
    """The most exact of the shapes counts."""
    if all(part.absent for part in parts):
        return None
    if not np.isfinite(_box(parts)).all():
        raise TrackerError("it has a number that is not finite; draw it again")
    if regions := [region for part in parts for region in part.regions]:
        start = Start(outline=_union(regions, size), exact=True)
    elif len(parts) == 1 and parts[0].rough is not None:
        start = Start(outline=parts[0].rough)
    elif boxed := [part for part in parts if part.box or part.rough is not None]:
        start = Start(box=_box(boxed))
    else:
        start = Start(point=[point for part in parts for point in part.point])
    return keyframe_of(start, size, frame, id)


def _union(regions: list[Curves | np.ndarray], size: Size) -> Curves | np.ndarray:
    """A polygon that meets itself has slits to its holes, which only pixels are free of."""
    first = regions[0]
    if len(regions) == 1 and (
        isinstance(first, Curves) or len(np.unique(first, axis=0)) >= len(first) - 1
    ):
        return first
    return trace(reduce(np.logical_or, _filled(regions, size), np.zeros(size[::-1], bool)))


def _filled(regions: Iterable[Curves | np.ndarray], size: Size) -> Iterator[np.ndarray]:
    for region in regions:
        with suppress(TrackerError):  # a part may lie outside the picture
            checked = keyframe_of(Start(outline=region, exact=True), size, 0, 0).outline
            assert checked is not None
            yield fill(checked, size)


def _with_absences(shown: dict[int, Keyframe | None], id: int) -> list[Keyframe]:
    """An absence lasts through the frames that say so, and for good if none follows."""
    keyframes: list[Keyframe] = []
    order = sorted(shown)
    for absent, group in groupby(order, lambda frame: shown[frame] is None):
        frames = list(group)
        if not absent:
            keyframes += filter(None, map(shown.get, frames))
        elif frames[-1] == order[-1]:
            keyframes.append(Keyframe(frames[0], id))
        else:
            keyframes.append(Keyframe(frames[0] if keyframes else 0, id, until=frames[-1]))
    return keyframes
