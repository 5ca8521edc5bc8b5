"""Masks and label stacks as people save them, read as one id a pixel."""

import os
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image, ImageOps

from tracker.errors import TrackerError
from tracker.formats.paints import (
    MOST_PAINTS,
    SAME_COLOUR,
    Paints,
    colour_ids,
    grey_ids,
    is_soft,
    packed,
    values_in,
)
from tracker.media.images import file_stacks, is_tiff, is_transparent, open_image
from tracker.media.levels import INVERTED, to_8_bit
from tracker.media.stack import joined
from tracker.results.masks import VOID

_LOSSY = ("JPEG", "MPO", "WEBP", "AVIF", "HEIF")


class Mask(NamedTuple):
    ids: np.ndarray
    whole: bool = True
    """Whether what is 0 is known to be background; a mask may call all of it void."""
    objects: str | None = None
    """The JSON list of names and classes that this program's own masks carry."""


def read_mask(
    path: str | os.PathLike[str], size: tuple[int, int] | None = None, frame: int = 0
) -> np.ndarray:
    """An integer array: 0 on the background and an object's id elsewhere. It may be all 0.

    Palette indices and grey levels are ids, except that plain white is 1. Painted colours count
    from 1 in reading order, unless they are the DAVIS palette's. Soft edges are cut half-way. A
    cut-out's object is what is opaque. `size` is the width and height that the mask must have.
    `frame` is the page of a label stack; a single picture serves for any frame.
    """
    file = MaskFile(Path(path), size)
    return file.page(frame if len(file) > 1 else 0, Paints()).ids


class MaskFile:
    """One mask, or a stack with a page for each frame."""

    def __init__(self, path: Path, size: tuple[int, int] | None) -> None:
        if path.suffix.lower() in (".json", ".roi", ".xml", ".zip"):
            raise TrackerError(f"{path} is not a mask; give a file of labels with --keyframes")
        stacks = file_stacks(path)
        self.path, self._stack = path, joined(path, stacks)
        if size and self._stack.size != tuple(size):
            raise TrackerError(
                "the mask {} is {}x{} but the picture is {}x{}; give one of the same size".format(
                    path, *self._stack.size, *size
                )
            )
        planes = self._stack.planes
        if planes.size not in planes.shape or 1 < len(stacks) < planes.size:
            raise TrackerError(
                f"{path} has slices, channels or positions besides time; save the labels of one"
            )
        self._planes = planes.ravel()

    def __len__(self) -> int:
        return len(self._planes)

    def page(self, number: int, paints: Paints) -> Mask:
        if number >= len(self):
            raise TrackerError(
                f"{self.path} has {len(self)} pages, so none for frame {number};"
                " give a page for each frame, or a single mask"
            )
        if is_tiff(self.path) and not (len(self) == 1 and is_transparent(self.path)):
            mask = _of_values(self._stack.plane(self._planes[number]), paints)
        else:
            with open_image(self.path) as image:
                image.seek(number)
                mask = _of_image(image, paints)
        if mask is None:
            raise TrackerError(f"{self.path} looks like a photograph; give a mask, white on black")
        return mask


def _of_values(values: np.ndarray, paints: Paints) -> Mask | None:
    """A TIFF's stored values are the labels, whatever colour table shows them."""
    if values.ndim == 3:
        return _of_image(Image.fromarray(to_8_bit(values)), paints)
    ids = grey_ids(np.nan_to_num(values), False, paints)
    return None if ids is None else Mask(ids)


def _of_image(image: Image.Image, paints: Paints) -> Mask | None:
    lossy, objects = image.format in _LOSSY, image.info.get("objects")
    ImageOps.exif_transpose(image, in_place=True)
    if image.mode == "P" and (objects or _indices_are_ids(image)):
        ids = np.array(image)
        used = values_in(ids).tolist()
        if not objects and 0 not in used and VOID not in used:  # the background has another index
            return _of_values(ids, paints)
        if used != [0, VOID] or objects:
            ids[ids == VOID] = 0
        return Mask(ids, 0 in used or VOID not in used, objects)
    found = _ids(image, lossy, paints)
    return None if found is None else Mask(found)


def _ids(image: Image.Image, lossy: bool, paints: Paints) -> np.ndarray | None:
    # ImageJ shows a mask's 255 as black, through an inverting table.
    if image.mode[0] in "IF" or image.getpalette() == INVERTED.ravel().tolist():
        return grey_ids(np.nan_to_num(np.asarray(image)), lossy, paints)
    if image.mode in ("1", "L") and not image.has_transparency_data:
        return grey_ids(np.asarray(image.convert("L")), lossy, paints)
    rgba = np.asarray(image.convert("RGBA"))
    rgb, opaque = cv2.cvtColor(rgba, cv2.COLOR_RGBA2RGB), rgba[..., 3] > rgba[..., 3].max() // 2
    red, green, blue = cv2.split(rgb)
    tint = max(cv2.absdiff(red, green).max(), cv2.absdiff(blue, green).max())
    grey = tint <= (SAME_COLOUR if lossy else 0)
    if not opaque.all():
        # A few flat colours may be several objects; a cut-out photograph or black ink is one.
        colours = np.unique(packed(rgb[opaque]))
        if len(colours) > MOST_PAINTS or grey or 0 in colours:
            return opaque.astype(np.uint8)
        rgb = rgb * opaque[..., None]
    return grey_ids(green, lossy, paints) if grey else colour_ids(rgb, lossy, paints)


def _indices_are_ids(image: Image.Image) -> bool:
    """They are, unless the palette is only a way to store a grey or painted mask compactly."""
    indices = np.asarray(image)
    used = values_in(indices)
    swatches = image.crop((0, 0, len(used), 1))
    swatches.putdata(used.tolist())
    rgba = np.asarray(swatches.convert("RGBA"))[0]
    painted_zero = used[0] == 0 and rgba[0, :3].any() and rgba[0, 3] > 127
    return not painted_zero and bool(np.ptp(rgba[:, :3], axis=1).any()) and not is_soft(indices)
