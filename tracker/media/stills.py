"""Folders of pictures and TIFF stacks, read as video. They have no timing."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

import numpy as np

from tracker.errors import TrackerError
from tracker.media import images
from tracker.media.source import Frame, Frames, Video

_SURVEY_PIXELS = 200_000_000  # looked at to find a deep stack's range: a second or two

Load = Callable[[int], np.ndarray]
"""Gives a frame as stored: grey or RGB, of any depth."""


class Stills(Video):
    def __init__(self, path: Path, size: tuple[int, int], count: int) -> None:
        super().__init__(path, size)
        self.expected = self._count = count
        self._levels = self._survey()

    @abstractmethod
    def _loader(self) -> AbstractContextManager[Load]: ...

    def count(self) -> int:
        return self._count

    def _survey(self) -> images.Levels | None:
        """One range for all of a deep stack, so that brightness means the same in every frame."""
        with self._loader() as load:
            if load(0).dtype == np.uint8:
                return None
            most = max(_SURVEY_PIXELS // (self.size[0] * self.size[1]), 8)
            ranges = []
            for index in np.linspace(0, self._count - 1, min(most, self._count)).round():
                with suppress(TrackerError):
                    ranges.append(images.levels_of(load(int(index))))
        return min(low for low, _ in ranges), max(high for _, high in ranges)

    def _read(self, start: int, stop: int | None, step: int) -> Frames:
        with self._loader() as load:
            reached = -1
            for index in range(self._count)[start:stop:step]:
                # An unreadable picture is filled with the one before, so later numbers stay true.
                for place in range(index, reached, -1):
                    try:
                        picture = self._rgb(load(place))
                        break
                    except TrackerError as error:
                        cause = str(error).rpartition("; ")[0]
                        self._broke(place, f"{cause}; frame {place} repeats the one before")
                reached = index
                yield Frame(index, None, None, picture)

    def _rgb(self, pixels: np.ndarray) -> np.ndarray:
        if pixels.dtype != np.uint8:
            pixels = images.to_8_bit(pixels, self._levels)
        return np.dstack([pixels] * 3) if pixels.ndim == 2 else np.ascontiguousarray(pixels)


class Folder(Stills):
    def __init__(self, path: Path) -> None:
        self._files = images.list_images(path)
        if not self._files:
            raise TrackerError(f"{path} holds no pictures; give a video, or a folder of its frames")
        sizes = {}
        for file in self._files:
            with suppress(TrackerError):
                sizes[file] = images.image_size(file)
        sizes[self._files[0]] = images.image_size(self._files[0])
        size = Counter(sizes.values()).most_common(1)[0][0]
        for file, other in sizes.items():
            if other != size:
                raise TrackerError(
                    f"{file} is {other[0]}x{other[1]} but the other frames are "
                    f"{size[0]}x{size[1]}; move it out of the folder"
                )
        count = max(index for index, file in enumerate(self._files) if file in sizes) + 1
        super().__init__(path, size, count)
        self.names = [file.name for file in self._files]
        if count < len(self._files):
            self._broke(
                count, f"{self._files[count]} is unreadable; the frames before it were used"
            )

    @contextmanager
    def _loader(self) -> Iterator[Load]:
        yield self._load

    def _load(self, index: int) -> np.ndarray:
        with images.open_image(self._files[index]) as image:
            if images.is_deep(image):
                return images.deep_pixels(self._files[index], image)
        return images.read_image(self._files[index])
