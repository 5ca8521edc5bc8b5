"""Templates from files: drawings, silhouettes, photos, SVGs, saved selections, learned models."""

import os
import re
import zipfile
import zlib
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import ArrayLike

from tracker.errors import TrackerError
from tracker.formats.masks import read_mask
from tracker.localisation import Pattern, from_curves, from_photo, from_picture
from tracker.localisation.sources import histograms_of
from tracker.media.images import read_image
from tracker.media.outputs import PathLike, claimed, replacing
from tracker.parsing import parse_points
from tracker.shapes import Box, Curves

_KIND, _VERSION = "selection", 1
_MARGIN = 0.1  # of a selection's extent is kept round it, so that its edges stay whole
_MOST_BYTES = 1 << 30  # unpacked; an 8K frame with its mask takes an eighth of this

FileOrArray = PathLike | np.ndarray


def open_template(
    source: PathLike | ArrayLike,
    *,
    crop: Box | None = None,
    mask: FileOrArray | None = None,
    like: FileOrArray | Iterable[FileOrArray] = (),
) -> Pattern:
    """What to search for: a picture, `.svg` or `.npz` file, a picture as an array, or a polygon.

    A polygon is (N, 2) points, or text such as `"0,0 40,0 20,30"`. In a picture, `crop` or `mask`
    picks out the object. `like` gives pictures of the object whose colours a match should share.
    """
    is_path = isinstance(source, str | os.PathLike)
    if isinstance(source, str) and _is_polygon(source):
        source, is_path = parse_points(source, "the polygon", least=3), False
    if is_path:
        pattern = _open_file(Path(str(source)), crop, mask)
    else:
        pattern = _from_array(np.asarray(source), crop, mask)
    examples = [like] if isinstance(like, str | os.PathLike | np.ndarray) else like
    known = [histograms_of(*_split_alpha(_pixels(example))) for example in examples]
    if pattern.histograms is not None:
        known.append(pattern.histograms)
    return replace(pattern, histograms=sum(known[1:], known[0])) if known else pattern


def save_template(
    path: PathLike, image: np.ndarray, mask: np.ndarray, *, overwrite: bool = False
) -> None:
    """Store the object that `mask` marks in the RGB `image` as an `.npz` for `open_template`."""
    if Path(path).suffix.lower() != ".npz":
        raise TrackerError(f"{path} must end in .npz, the format of saved templates")
    from_photo(image, mask)  # refuses now what could not be opened later
    inside = np.asarray(mask) != 0
    x, y, w, h = cv2.boundingRect(inside.astype(np.uint8))
    margin = round(_MARGIN * max(w, h)) + 2
    part = np.s_[max(y - margin, 0) : y + h + margin, max(x - margin, 0) : x + w + margin]
    with claimed([path], overwrite=overwrite), replacing(path) as draft, draft.open("wb") as file:
        np.savez_compressed(
            file, kind=_KIND, version=_VERSION, image=image[part], mask=inside[part]
        )


def _is_polygon(text: str) -> bool:
    return "," in text and bool(re.fullmatch(r"[-+\d\s.,;()\[\]]*", text))


def _open_file(path: Path, crop: Box | None, mask: FileOrArray | None) -> Pattern:
    suffix = path.suffix.lower()
    if suffix not in (".svg", ".npz"):
        pixels = read_image(path, alpha=True)
        try:
            return _from_array(pixels, crop, mask)
        except TrackerError as error:
            raise TrackerError(f"{path}: {error}") from None
    if crop is not None or mask is not None:
        raise TrackerError(f"{path} is not a picture, so it takes no crop or mask; leave them out")
    if not path.is_file():
        raise TrackerError(f"{path} does not exist; check the name")
    if suffix == ".svg":
        from tracker.formats.svg import read_svg

        return read_svg(path)
    return _open_archive(path)


def _open_archive(path: Path) -> Pattern:
    from tracker.formats import models  # a search with a sketch need not wait for these

    try:
        with zipfile.ZipFile(path) as members, np.load(path) as archive:
            if sum(member.file_size for member in members.infolist()) > _MOST_BYTES:
                raise TrackerError(f"{path} unpacks to over 1 GB, so it is no template")
            kind, newest = str(archive["kind"]), {_KIND: _VERSION, models.KIND: models.VERSION}
            if kind not in newest or int(archive["version"]) > newest[kind]:
                raise TrackerError(f"{path} was saved by a newer tracker; upgrade to open it")
            if kind == _KIND:
                return from_photo(archive["image"], archive["mask"])
            return models.read_model(archive).pattern()
    except (OSError, LookupError, ValueError, TypeError, EOFError, zipfile.BadZipFile, zlib.error):
        raise TrackerError(
            f"{path} is damaged, or is not a saved template or a learned model; make it again"
        ) from None


def _from_array(array: np.ndarray, crop: Box | None, mask: FileOrArray | None) -> Pattern:
    if array.ndim == 2 and array.shape[1] == 2 and array.dtype.kind in "iuf":
        if len(array) < 3 or crop is not None or mask is not None:
            raise TrackerError("a polygon needs 3 points or more, and takes no crop or mask")
        return from_curves(Curves.of([array]))
    if array.ndim not in (2, 3):
        raise TrackerError("a template must be a file, a picture as an array, or (N, 2) points")
    part = np.s_[:, :] if crop is None else _slices(crop, array.shape)
    if mask is not None:
        ids = mask if isinstance(mask, np.ndarray) else read_mask(mask, array.shape[1::-1])
        if ids.shape != array.shape[:2]:
            raise TrackerError("the mask is not the size of its picture; give one that is")
        return from_photo(_split_alpha(array[part])[0], ids[part])
    image, alpha = _split_alpha(array[part])
    if image.dtype.kind in "biu" and image.max(initial=0) <= 1:  # a mask of zeros and ones
        image = (image > 0).view(np.uint8) * np.uint8(255)
    return from_picture(image, alpha)


def _slices(crop: Box, shape: tuple[int, ...]) -> tuple[slice, slice]:
    x, y, w, h = crop
    if not (w > 0 and h > 0 and -w < x < shape[1] and -h < y < shape[0]):
        raise TrackerError(f"the crop misses the picture, which is {shape[1]}×{shape[0]}; move it")
    return np.s_[max(round(y), 0) : round(y + h), max(round(x), 0) : round(x + w)]


def _pixels(example: FileOrArray) -> np.ndarray:
    return example if isinstance(example, np.ndarray) else read_image(example, alpha=True)


def _split_alpha(pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
    if pixels.shape[2:] != (4,):
        return pixels, None
    return np.ascontiguousarray(pixels[..., :3]), np.ascontiguousarray(pixels[..., 3])
