"""TIFF files, by the axes that tifffile finds in ImageJ, OME, MetaMorph and other headers."""

import math
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from PIL import Image
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC

from tracker.errors import TrackerError
from tracker.media.reading import reading
from tracker.media.source import MAX_PIXELS, check_frame_size
from tracker.media.stack import MISSING, Stack, check_planes
from tracker.media.tiff_headers import Headers

_POSITION_AXES = "RPM"  # tifffile's letters for stage positions and the tiles of a mosaic
_UNNAMED_AXES = "IQ"
_GREY = (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.PALETTE)


def tiff_stacks(path: Path) -> list[Stack]:
    """One for each position or series in the file, without thumbnails. There is at least one."""
    stacks: list[Stack] = []
    with reading(path, "TIFF"), tifffile.TiffFile(path) as file:
        headers, lock = Headers(file), threading.Lock()
        for declared in headers.shapes():  # tifffile would make a list of that length
            check_planes(path, declared)
        _check_ome(path, file)
        for axes, shape, pages, name in _series(file):
            first = next(page for page in pages if page is not None).keyframe
            check_frame_size(path, (first.imagewidth, first.imagelength), MAX_PIXELS)
            check_planes(path, (*shape, first.samplesperpixel))
            for stack in _positions(_Pages(path, pages, math.prod(shape), lock), axes, shape):
                stacks.append(headers.described(replace(stack, name=name), first, len(stacks)))
    if not (whole := [stack for stack in stacks if len(stack.planes)]):
        raise TrackerError(f"{path} has no readable frames; check the file")
    if not len(stacks[-1].planes):
        whole[-1] = replace(whole[-1], cut_short=path)
    return whole


def _check_ome(path: Path, file: Any) -> None:
    """OME's header is written last, or in a file of its own. Only it tells channels from time."""
    promised = file.is_ome or ".ome." in path.name.lower()
    if promised and file.series[0].kind in ("generic", "uniform") and file.pages.is_multipage:
        raise TrackerError(
            f"{path} lacks the OME header that names its axes; give the first file of its set, or"
            " save it from Fiji as a plain TIFF"
        )


def _series(file: Any) -> list[tuple[str, tuple[int, ...], list[Any], str]]:
    """The axes and shape by which each series' pages are arranged, the pages, and its name."""
    found = [series for series in file.series if not series.keyframe.is_reduced] or file.series
    if found[0].kind in ("generic", "uniform"):
        if len(found) == 1:
            pages = list(found[0])
        else:  # tifffile groups pages by how they are stored, which would change their order
            pages = [page for series in found for page in series]
            pages.sort(key=lambda page: page.treeindex)
        # It also gives up on the axes of an ImageJ stack that has been cut short.
        declared = file.imagej_metadata or {}
        shape = tuple(int(declared.get(name, 1)) for name in ("frames", "slices", "channels"))
        if math.prod(shape) > len(pages):
            return [("TZC", shape, pages, "")]
        if len({page.shape for page in pages}) == 1 or len(found) == 1:
            return [("I", (len(pages),), pages, "")]
    # Of a stack of its own that has been cut short, it may give only the first page.
    if found[0].kind == "shaped" and len(found) == 1:
        promised = file.shaped_metadata[0]["shape"]
        if math.prod(promised) > found[0].size:
            shape = tuple(promised[: -found[0].keyframe.ndim])
            return [("Q" * len(shape), shape, list(file.pages), "")]
    arranged = []
    for series in found:
        axes, shape = series.axes, series.shape
        count, length = math.prod(shape) // series.keyframe.size, 0
        while math.prod(shape[:length]) < count:
            length += 1
        contiguous = series.is_truncated or (series.kind != "ome" and series.dataoffset is not None)
        pages = [series.keyframe] if contiguous else _found_pages(series)
        arranged.append((axes[:length], shape[:length], pages, series.name))
    return arranged


def _found_pages(series: Any) -> list[Any]:
    pages = []
    with suppress(IndexError):  # the file is cut short
        for place in range(len(series)):
            pages.append(series[place])
    return pages


def _positions(pages: "_Pages", axes: str, shape: tuple[int, ...]) -> list[Stack]:
    """Sort the axes into position, time, depth and channel. Any other counts as depth."""
    numbers = np.arange(math.prod(shape) * pages.samples).reshape(*shape, pages.samples)
    numbers[~pages.present.reshape(shape)] = MISSING
    time = next((axis for axis in "T" + _UNNAMED_AXES if axis in axes), None)
    roles = ["R" if a in _POSITION_AXES else "C" if a in "CSE" else "Z" for a in axes] + ["C"]
    if time:
        roles[axes.index(time)] = "T"
    groups = [[place for place, role in enumerate(roles) if role == own] for own in "RTZC"]
    sizes = [math.prod(numbers.shape[place] for place in group) for group in groups]
    stacks = []
    for planes in numbers.transpose([p for group in groups for p in group]).reshape(sizes):
        if planes.size in planes.shape and MISSING in planes:  # its only axis is time
            planes = planes.reshape(-1, 1, 1)
        whole = np.flatnonzero((planes != MISSING).all(axis=(1, 2)))
        end = int(whole.max(initial=-1)) + 1
        stacks.append(
            Stack(
                pages.path,
                pages.size,
                planes[:end],
                pages.read,
                time_is_assumed=time != "T",
                files=pages.files,
                cut_short=pages.path if end < len(planes) else None,
            )
        )
    return stacks


class _Pages:
    """Reads a series' planes: its pages or, where those are grey, each of their samples."""

    def __init__(self, path: Path, pages: Sequence[Any], count: int, lock: threading.Lock) -> None:
        """The series of one file share its handle, and so the `lock`."""
        self.path, self._pages, self._lock = path, pages, lock
        self._first = first = next(page for page in pages if page is not None).keyframe
        self._orientation = int(first.tags.valueof("Orientation") or 1)
        self.size = (first.imagewidth, first.imagelength)[:: -1 if self._orientation > 4 else 1]
        self._has_alpha = first.extrasamples[:1] in (
            (EXTRASAMPLE.UNASSALPHA,),
            (EXTRASAMPLE.ASSOCALPHA,),
        )
        self.samples = first.samplesperpixel - self._has_alpha if first.photometric in _GREY else 1
        handles = {page.parent.filehandle for page in pages if page is not None}
        self.files = frozenset(Path(handle.path) for handle in handles) - {path.resolve()}
        # In a large ImageJ stack or an STK only the first page is described; the rest follow it.
        self._packed = len(pages) < count and first.is_final
        self.present = np.zeros(count, bool)
        if self._packed:
            self.present[
                : (first.parent.filehandle.size - first.dataoffsets[0]) // first.nbytes
            ] = True
        else:
            self.present[: len(pages)] = [_is_whole(page) for page in pages[:count]]
        self._last: tuple[int, np.ndarray] | None = None

    def read(self, plane: int) -> np.ndarray:
        number, sample = divmod(plane, self.samples)
        with self._lock, reading(self.path, "TIFF"):
            pixels = self._last[1] if self._last and self._last[0] == number else self._page(number)
            self._last = (number, pixels) if self.samples > 1 else None
        if self._first.photometric in _GREY:
            return pixels[..., sample] if pixels.ndim == 3 else pixels
        if self._has_alpha and pixels.dtype == np.uint8 and pixels.shape[2] > 3:
            image = Image.fromarray(np.ascontiguousarray(pixels[..., :4]))
            pixels = np.asarray(
                Image.alpha_composite(Image.new("RGBA", image.size, "white"), image)
            )
        return pixels[..., :3]

    def _page(self, number: int) -> np.ndarray:
        first = self._first
        page = first if self._packed else self._pages[number]
        as_rgb = first.photometric == PHOTOMETRIC.YCBCR and first.compression == COMPRESSION.JPEG
        if first.photometric not in (*_GREY, PHOTOMETRIC.RGB) and not as_rgb:
            with Image.open(self.path) as image:  # Pillow converts CMYK and Lab
                image.seek(number)
                return np.asarray(image.convert("RGB"))
        handle = page.parent.filehandle
        handle.open()
        try:
            if self._packed:
                handle.seek(first.dataoffsets[0] + number * first.nbytes)
                stored = first.parent.byteorder + first.dtype.char
                pixels = handle.read_array(stored, first.size).reshape(first.shape)
            else:
                pixels = page.asarray(maxworkers=1)
        finally:
            handle.close()
        if "S" in page.axes:
            pixels = np.moveaxis(pixels, page.axes.index("S"), -1)
        if first.bitspersample < 8 and first.photometric != PHOTOMETRIC.PALETTE:
            pixels = pixels * np.uint8(255 // (2**first.bitspersample - 1))
        pixels = _upright(
            pixels.view(np.uint8) if pixels.dtype == bool else pixels, self._orientation
        )
        if pixels.shape[1::-1] != self.size or pixels.ndim > 3:
            raise TrackerError(f"{self.path} has a page of another size; remove it")
        return pixels


def _is_whole(page: Any) -> bool:
    if page is None or not len(page.dataoffsets) or not len(page.databytecounts):
        return False
    return page.dataoffsets[-1] + page.databytecounts[-1] <= page.parent.filehandle.size


def _upright(pixels: np.ndarray, orientation: int) -> np.ndarray:
    """Apply the Orientation tag, whose values from 5 on swap rows and columns."""
    if orientation > 4:
        pixels = pixels.swapaxes(0, 1)
    if orientation in (2, 3, 6, 7):
        pixels = pixels[:, ::-1]
    return pixels[::-1] if orientation in (3, 4, 7, 8) else pixels
