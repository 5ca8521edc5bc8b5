"""Multi-page TIFF, with the channels of ImageJ and OME stacks merged into red, green and blue."""

import logging
import struct
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
import tifffile
from PIL import Image

from tracker.errors import TrackerError
from tracker.media import images
from tracker.media.source import check_frame_size
from tracker.media.stills import Load, Stills

_DAMAGE = (
    OSError, ValueError, LookupError, EOFError, RuntimeError, struct.error, zlib.error,
    tifffile.TiffFileError,
)  # fmt: skip
_DIRECT = (tifffile.PHOTOMETRIC.MINISBLACK, tifffile.PHOTOMETRIC.RGB)

logging.getLogger("tifffile").addHandler(logging.NullHandler())  # damage gets one line of ours


class TiffStack(Stills):
    def __init__(self, path: Path) -> None:
        try:
            with tifffile.TiffFile(path) as file:
                first = file.pages.first
                size = first.imagewidth, first.imagelength
                check_frame_size(path, size)
                self._pages, promised = self._arrange(path, file)
        except _DAMAGE as error:
            raise TrackerError(f"cannot read {path} as TIFF: {error}; check the file") from None
        if not len(self._pages):
            raise TrackerError(f"{path} has no readable frames; check the file")
        self.path = path
        super().__init__(path, size, len(self._pages))
        if (count := len(self._pages)) < promised:
            self._broke(count, f"{path} breaks off after frame {count - 1}; those before were used")

    def _arrange(self, path: Path, file: tifffile.TiffFile) -> tuple[np.ndarray, int]:
        """The page of each frame and channel, and how many frames the header promises."""
        first, room = file.pages.first, file.filehandle.size
        described = file.imagej_metadata or (file.shaped_metadata or [{}])[0]
        promised = described.get("images") or np.prod(described.get("shape", 0)) // first.size
        # In a large or truncated stack only the first page is described; the rest follow it.
        self._packed = bool(first.is_final and len(file.pages) < promised)
        if self._packed:
            present = min((room - first.dataoffsets[0]) // first.nbytes, promised)
        else:
            present = len(file.pages)
            promised, last = max(promised, present), file.pages[present - 1]
            present -= bool(last.dataoffsets[-1] + last.databytecounts[-1] > room)
        pages = np.arange(present)
        axes = {}
        if file.is_imagej:
            names = {"T": "frames", "Z": "slices", "C": "channels"}
            axes = {axis: described.get(name, 1) for axis, name in names.items()}
        elif file.is_ome:
            sizes = zip(file.series[0].axes, file.series[0].shape, strict=True)
            axes = {axis: n for axis, n in sizes if axis in "TZC"}
        if axes.get("T", 1) > 1 and axes.get("Z", 1) > 1:
            raise TrackerError(f"{path} has both depth and time; save one slice or a projection")
        channels = axes.get("C", 1) if first.samplesperpixel == 1 else 1
        if channels == promised:  # a plain stack that was saved with no names for its axes
            channels = 1
        pages = pages[: present - present % channels]
        if channels > 1 and [axis for axis in axes if axes[axis] > 1][-1] != "C":
            return pages.reshape(channels, -1).T[:, :3], promised // channels
        return pages.reshape(-1, channels)[:, :3], promised // channels

    @contextmanager
    def _loader(self) -> Iterator[Load]:
        with ExitStack() as stack:
            file = stack.enter_context(tifffile.TiffFile(self.path))
            first = file.pages.first
            # Pillow knows palettes, and the compressions that tifffile needs another package for.
            direct = first.compression in tifffile.TIFF.DECOMPRESSORS
            direct &= first.photometric in _DIRECT and first.bitspersample % 8 == 0
            image = None if direct else stack.enter_context(images.open_image(self.path))

            def load(index: int) -> np.ndarray:
                try:
                    pages = [self._page(file, image, int(page)) for page in self._pages[index]]
                except _DAMAGE:
                    raise TrackerError(f"{self.path} is damaged; check the file") from None
                if pages[0].shape[1::-1] != self.size:
                    raise TrackerError(f"{self.path} has a page of another size; remove it")
                blank = [np.zeros_like(pages[0])] * (3 - len(pages))
                return pages[0] if len(pages) == 1 else np.dstack(pages + blank)

            yield load

    def _page(self, file: tifffile.TiffFile, image: Image.Image | None, page: int) -> np.ndarray:
        first = file.pages.first
        if self._packed:
            file.filehandle.seek(first.dataoffsets[0] + page * first.nbytes)
            stored = file.byteorder + first.dtype.char
            pixels = file.filehandle.read_array(stored, first.size).reshape(first.shape)
        elif image:
            image.seek(page)
            return np.array(image if image.mode[0] in "IF" else image.convert("RGB"))
        else:
            pixels = file.pages[page].asarray()
        if pixels.ndim == 2:
            return pixels
        pixels = np.moveaxis(pixels, first.axes.index("S"), -1)
        return pixels[..., :3] if pixels.shape[2] >= 3 else pixels[..., 0]
