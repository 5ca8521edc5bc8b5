"""Gathering examples to learn from: landmark files, masks, SVGs and tracking results."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path

import numpy as np
from natsort import natsorted

from tracker.errors import TrackerError
from tracker.formats import landmarks
from tracker.formats.masks import read_mask
from tracker.localisation.sources import outline_of
from tracker.media.images import IMAGE_SUFFIXES, image_size, list_images, read_image
from tracker.media.video import Video, open_video
from tracker.shapes import Curves, Size, oriented
from tracker.tracking.result import State
from tracker.workflows.report.reopening import Reopened

MAX_FILES = 20_000
_MOST_FRAMES = 300  # of one result, evenly spread: neighbouring frames say the same
_PICTURE_FOLDERS = ("images", "imgs", "img", "frames")
_LABEL_FOLDERS = ("masks", "labels", "landmarks", "annotations")
_MASK_ENDING = re.compile(r"[_.\- ](mask|seg|label|gt)s?$", re.IGNORECASE)
_LOSSY = (".jpg", ".jpeg", ".jfif")
_SPECK = 0.01  # of a mask's largest object: a smaller one is stray pixels
_SMALLEST = 16  # px²: a smaller region has no shape


@dataclass(frozen=True, slots=True, eq=False)
class Example:
    name: str
    """Its file, and where in it, for messages."""
    curves: Curves
    is_outline: bool
    picture: Callable[[], np.ndarray] | None = None
    names: tuple[str, ...] | None = None
    """Of its landmarks."""


@dataclass
class Gatherer:
    """Reads sources one after another, and keeps what it found."""

    images: Path | None
    """A folder of pictures or a video, where they are not beside the examples."""
    objects: list[str] | None
    """Ids, names or labels; `["all"]` for every one; None if there must be just one."""
    as_outlines: bool
    shape_only: bool
    examples: list[Example] = field(default_factory=list)
    inputs: list[Path] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._pictures = cache(_pictures_by_stem)
        self._video: Video | None = None

    def gather(self, sources: Iterable[Path]) -> None:
        """Afterwards the examples are all of one kind, and have a picture each or none at all."""
        files = list(dict.fromkeys(file for source in sources for file in self._files(source)))
        if len(files) > MAX_FILES:
            raise TrackerError(f"there are {len(files):,} examples; give at most {MAX_FILES:,}")
        if self.images is not None and not self.images.exists():
            raise TrackerError(f"{self.images} does not exist; check the name")
        self.inputs += files
        readers = dict.fromkeys(landmarks.SUFFIXES, self._marks) | {".jsonl": self._result}
        readers |= dict.fromkeys(IMAGE_SUFFIXES, self._mask) | {".svg": self._svg}
        for file in files:
            if file.suffix.lower() not in readers:
                raise TrackerError(
                    f"{file} is not an example; give landmark files, masks or a result (.jsonl)"
                )
            self.examples += readers[file.suffix.lower()](file)
        self._check_alike()

    def _files(self, source: Path) -> list[Path]:
        """A folder's landmark files; or else its masks, SVGs or results."""
        if not source.exists():
            raise TrackerError(f"{source} does not exist; check the name")
        if not source.is_dir():
            return [source]
        entries = natsorted(p for p in source.iterdir() if not p.name.startswith("."))
        for entry in entries:
            if entry.is_dir() and entry.name.lower() in _LABEL_FOLDERS:
                return self._files(entry)
        pictures = list_images(source)
        stems = {_stem(picture) for picture in pictures}
        marks = _landmark_files(entries, stems)
        if marks:
            if len(bare := stems - {_stem(file) for file in marks}) and not self.shape_only:
                self.notes.append(f"Pictures with no landmark file in {source}: {len(bare)}.")
            return marks
        masks = [picture for picture in pictures if _MASK_ENDING.search(picture.stem)]
        lossless = [picture for picture in pictures if picture.suffix.lower() not in _LOSSY]
        paired = len(stems) < len(pictures)
        others = [entry for entry in entries if entry.suffix.lower() in (".svg", ".jsonl")]
        others = [entry for entry in others if not entry.name.endswith(".modes.svg")]  # a report
        if not (found := masks or (paired and lossless) or pictures or others):
            raise TrackerError(f"{source} has no landmark files, masks or results; add examples")
        return found

    def _marks(self, path: Path) -> Iterator[Example]:
        marks = landmarks.read_marks(path)
        curves, (picture, size) = marks.curves, self._picture_for(path, marks.picture)
        if size is None and (marks.relative or (marks.picture and not self.shape_only)):
            raise TrackerError(_no_picture(str(path)))
        if size is not None:
            if marks.relative or abs(curves.points).max() < 1.5:
                curves = curves.at(curves.points * size)
            if ((curves.points < 0) | (curves.points > size)).any(axis=1).mean() > 0.5:
                raise TrackerError(
                    f"{path} has most of its points outside its {size[0]}×{size[1]} picture;"
                    " give them in that picture's pixels"
                )
        picture = None if self.shape_only else picture
        if marks.labels is not None:
            for label in self._chosen(path, list(dict.fromkeys(marks.labels))):
                rings = oriented(curves.select(np.array(marks.labels) == label))
                yield _outline(str(path), rings, picture)
        elif self.as_outlines:
            yield _outline(str(path), oriented(Curves.of([curves.points])), picture)
        elif not np.ptp(curves.points, axis=0).any():
            raise TrackerError(f"{path} has all its points in one place; mark the object")
        else:
            yield Example(str(path), curves, False, picture, marks.names)

    def _mask(self, path: Path) -> Iterator[Example]:
        try:
            ids = read_mask(path)
        except TrackerError as error:
            raise TrackerError(f"{error}, or put a landmark file beside it") from None
        picture, size = (None, None) if self.shape_only else self._picture_for(path, None)
        if size not in (None, ids.shape[::-1]):
            raise TrackerError(f"{path} is not the size of its picture; give a mask that is")
        values, areas = np.unique(ids[ids > 0], return_counts=True)
        levels = values[areas >= max(_SMALLEST, _SPECK * areas.max(initial=0))].tolist()
        present = [str(id) for id in levels]
        chosen = self._chosen(path, present)
        if not chosen:
            self.notes.append(f"{path} does not show the object, and is passed over.")
        for id in chosen:
            name = f"{path}, object {id}" if len(present) > 1 else str(path)
            yield _outline(name, outline_of((ids == int(id)).astype(np.float32)), picture)

    def _svg(self, path: Path) -> Iterator[Example]:
        from tracker.formats.svg import read_svg

        yield Example(str(path), read_svg(path).region, True)

    def _result(self, path: Path) -> Iterator[Example]:
        """The frames where an object is tracked, and whole within the picture."""
        source = Reopened(path, None if self.objects == ["all"] else self.objects, self.images)
        self._chosen(path, [str(subject.id) for subject in source.objects])
        video = None if self.shape_only else source.video()
        self.inputs += [Path(name) for name in source.inputs if name is not None]
        frames = source.file.frames
        chosen = frames[np.unique(np.linspace(0, len(frames) - 1, _MOST_FRAMES).astype(int))]
        for frame in chosen.tolist():
            for result in next(source.between(frame, frame)):
                points = result.curves.points
                whole = ((points > 1) & (points < np.subtract(result.size, 1))).all()
                if result.state is State.TRACKED and whole and result.area >= _SMALLEST:
                    which = f", object {result.object}" if len(source.objects) > 1 else ""
                    picture = None if video is None else partial(_frame, video, frame)
                    yield Example(f"{path}, frame {frame}{which}", result.curves, True, picture)

    def _chosen(self, path: Path, present: list[str]) -> list[str]:
        if self.objects is None and len(present) > 1:
            raise TrackerError(
                f"{path} has several objects ({', '.join(present[:8])}); choose with --objects,"
                " or pass --objects all if they are of one kind"
            )
        return [n for n in present if self.objects in (None, ["all"]) or n in (self.objects or ())]

    def _picture_for(
        self, path: Path, named: str | None
    ) -> tuple[Callable[[], np.ndarray] | None, Size | None]:
        """A reader of the picture that `path` marks, and its size, if there is one."""
        if self.images is not None and not self.images.is_dir():
            self._video = self._video or open_video(self.images)
            if not (digits := re.findall(r"\d+", path.stem)) or not self._video.has(
                int(digits[-1])
            ):
                raise TrackerError(f"{path} names no frame of {self.images}; number files from 0")
            self.inputs.append(self.images)
            return partial(_frame, self._video, int(digits[-1])), self._video.size
        folders = [path.parent]
        if path.parent.name.lower() in _LABEL_FOLDERS:
            folders += [path.parent.parent / name for name in (*_PICTURE_FOLDERS, "")]
        for folder in folders if self.images is None else [self.images]:
            for stem in (_stem(path), named and _stem(Path(named))):
                for picture in self._pictures(folder).get(stem, ()):
                    if picture != path and not _MASK_ENDING.search(picture.stem):
                        self.inputs.append(picture)
                        return partial(read_image, picture), image_size(picture)
        if self.images is not None:
            raise TrackerError(f"{path} has no picture in {self.images}; add one with its name")
        return None, None

    def _check_alike(self) -> None:
        for example in self.examples:
            if example.is_outline != self.examples[0].is_outline:
                raise TrackerError(
                    f"of {self.examples[0].name} and {example.name}, one has landmarks and one an"
                    " outline; give examples of one kind"
                )
        if any(example.picture for example in self.examples):
            for example in self.examples:
                if example.picture is None:
                    raise TrackerError(_no_picture(example.name))


def _landmark_files(entries: list[Path], pictures: set[str]) -> list[Path]:
    """One for each name. A file that belongs to none of the `pictures` is taken for notes on the
    collection if it is the only one of its kind, and for an export if it lies among results."""
    exports = (".csv", ".json") if any(entry.suffix == ".jsonl" for entry in entries) else ()
    found: dict[str, Path] = {}
    for suffix in landmarks.SUFFIXES:
        files = [entry for entry in entries if entry.suffix.lower() == suffix]
        for file in files:
            if _stem(file) in pictures or (
                suffix not in exports and (len(files) > 1 or not pictures)
            ):
                found.setdefault(_stem(file), file)
    return natsorted(found.values())


def _no_picture(name: str) -> str:
    return f"{name} has no picture; put one with the same name beside it, or pass --images"


def _outline(name: str, rings: Curves, picture: Callable[[], np.ndarray] | None) -> Example:
    if rings.areas.max() <= 1e-3 * max(rings.box[2:]) ** 2:
        raise TrackerError(f"{name} has an outline with no area; draw it round the object")
    return Example(name, rings, True, picture)


def _frame(video: Video, index: int) -> np.ndarray:
    return video.frame(index).rgb()


def _stem(path: Path) -> str:
    """What `a.jpg`, `a.pts`, `a.jpg.pts` and `A_mask.png` share."""
    inner = Path(path.stem)
    stem = inner.stem if inner.suffix.lower() in IMAGE_SUFFIXES else path.stem
    return _MASK_ENDING.sub("", stem).casefold()


def _pictures_by_stem(folder: Path) -> dict[str | None, list[Path]]:
    found: dict[str | None, list[Path]] = {}
    for picture in list_images(folder):
        found.setdefault(_stem(picture), []).append(picture)
    return found
