"""Still pictures, as a viewer shows them."""

import os
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps

from tracker.errors import TrackerError
from tracker.media.levels import to_8_bit
from tracker.media.names import in_order
from tracker.media.reading import reading
from tracker.media.selection import Selection
from tracker.media.source import MAX_PIXELS
from tracker.media.stack import Stack
from tracker.media.stills import StackVideo

if sys.version_info >= (3, 15):  # pi-heif, its smaller edition, has no wheels for these
    from pillow_heif import register_heif_opener
else:
    from pi_heif import register_heif_opener

IMAGE_SUFFIXES = frozenset(
    {".avif", ".bmp", ".gif", ".heic", ".heif", ".hif", ".jfif", ".jp2", ".jpeg", ".jpg", ".pbm"}
    | {".pgm", ".png", ".pnm", ".ppm", ".tga", ".tif", ".tiff", ".webp"}
)

_TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_ANIMATIONS = ("GIF", "PNG", "WEBP", "AVIF")  # a JPEG's or HEIC's other pictures are previews
_ONE_PLANE = np.zeros((1, 1, 1), int)

if Image.MAX_IMAGE_PIXELS:  # Pillow's own limit is below what phone cameras write
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)
register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)


def list_files(
    folder: str | os.PathLike[str], suffixes: Collection[str] | None, recursive: bool = False
) -> list[Path]:
    """A folder's files with these suffixes, or with any, in natural order. None is hidden."""
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if recursive and not name.startswith(".")]
        paths = (Path(parent, name) for name in names if not name.startswith("."))
        found += [path for path in paths if not suffixes or path.suffix.lower() in suffixes]
    return in_order(found)


def list_images(folder: str | os.PathLike[str], recursive: bool = False) -> list[Path]:
    """A folder's pictures in natural order (2 before 10), without hidden or other files."""
    return list_files(folder, IMAGE_SUFFIXES, recursive)


def is_tiff(path: str | os.PathLike[str]) -> bool:
    return _signature(path, 0) in _TIFF_SIGNATURES


def is_dicom(path: Path) -> bool:
    return _signature(path, 128) == b"DICM"


def _signature(path: str | os.PathLike[str], offset: int) -> bytes:
    with reading(path, "a picture"), Path(path).open("rb") as file:
        return file.read(offset + 4)[offset:]


@contextmanager
def open_image(path: str | os.PathLike[str]) -> Iterator[Image.Image]:
    """The file, not yet decoded. Failing to read it, here or in the block, is a TrackerError."""
    too_large = f"{path} has over {MAX_PIXELS // 10**6} megapixels; scale it down"
    with reading(path, "a picture"):
        try:
            with Image.open(path) as image:
                if image.width * image.height > MAX_PIXELS:
                    raise TrackerError(too_large)
                yield image
        except Image.DecompressionBombError:
            raise TrackerError(too_large) from None
        except Image.UnidentifiedImageError:
            raise TrackerError(f"{path} is not a picture; give a PNG, JPEG, TIFF or WebP") from None


def image_size(path: str | os.PathLike[str]) -> tuple[int, int]:
    """Width and height once upright."""
    if is_tiff(path):
        return file_stacks(Path(path))[0].size
    with open_image(path) as image:
        return _upright_size(image)


def file_stacks(path: Path) -> list[Stack]:
    """The positions of a TIFF, or the one plane of another picture."""
    if is_tiff(path):
        from tracker.media.tiff import tiff_stacks  # tifffile is slow to import

        return tiff_stacks(path)
    with open_image(path) as image:
        size, animated = _upright_size(image), image.format in _ANIMATIONS and image.is_animated  # type: ignore[attr-defined]
        count = image.n_frames if animated else 1  # type: ignore[attr-defined]
    planes = np.arange(count).reshape(-1, 1, 1) if animated else _ONE_PLANE
    return [Stack(path, size, planes, lambda page: _stored(path, page))]


def read_image(
    path: str | os.PathLike[str], longest: int | None = None, *, alpha: bool = False
) -> np.ndarray:
    """An upright RGB `uint8` array. Deep data is stretched over its own range.

    With `longest`, a larger picture shrinks to that many pixels on its long side; a JPEG is then
    never decoded in full. Transparency is laid on white, or with `alpha` kept as a fourth channel.
    Of a stack it gives the first picture, with its channels merged.
    """
    if is_tiff(path) and not (alpha and is_transparent(path)):
        return _shown(Image.fromarray(_first_of_stack(Path(path))), longest, alpha)
    with open_image(path) as image:
        if _is_deep(image):
            image = Image.fromarray(to_8_bit(_values(path, image)))
        return _shown(image, longest, alpha)


def _shown(image: Image.Image, longest: int | None = None, alpha: bool = False) -> np.ndarray:
    if longest:
        shrink = min(longest / max(image.size), 1)
        image.draft(None, (int(image.width * shrink) + 1, int(image.height * shrink) + 1))
    ImageOps.exif_transpose(image, in_place=True)
    mode = "RGBA" if alpha or image.has_transparency_data else "RGB"
    if image.mode != mode:
        image = image.convert(mode)
    if longest:
        image.thumbnail((longest, longest), Image.Resampling.BILINEAR)
    if mode == "RGBA" and not alpha:
        image = Image.alpha_composite(Image.new(mode, image.size, "white"), image).convert("RGB")
    return np.array(image)


def _first_of_stack(path: Path) -> np.ndarray:
    stack = file_stacks(path)[0]
    named = any(channel.name or channel.table is not None for channel in stack.channels[1:])
    count = stack.planes.shape[2] if named or len(stack.planes) > 1 else 1
    first = replace(stack, planes=stack.planes[:1, :1, :count], channels=stack.channels[:count])
    return StackVideo(path, first, Selection()).frame(0).rgb()


def is_transparent(path: str | os.PathLike[str]) -> bool:
    try:
        with open_image(path) as image:
            return image.has_transparency_data
    except TrackerError:  # Pillow does not know every kind of TIFF
        return False


def _upright_size(image: Image.Image) -> tuple[int, int]:
    # Pillow would decode a whole PNG in search of EXIF data.
    turned = "exif" in image.info and image.getexif().get(ExifTags.Base.Orientation, 1) > 4
    return image.size[::-1] if turned else image.size


def _stored(path: Path, page: int) -> np.ndarray:
    with open_image(path) as image:
        if page:
            image.seek(page)
        if _is_deep(image) or (image.mode == "L" and not image.has_transparency_data):
            return _values(path, image)
        return _shown(image)


def _is_deep(image: Image.Image) -> bool:
    """Whether a picture that is not yet decoded has more than 8 bits to a channel."""
    return image.mode[0] in "IF" or (image.format == "PNG" and "'RGB;16B'" in str(image.tile[:1]))  # type: ignore[attr-defined]


def _values(path: str | os.PathLike[str], image: Image.Image) -> np.ndarray:
    if image.mode != "RGB":
        return np.asarray(ImageOps.exif_transpose(image))
    import imagecodecs

    # Pillow keeps only the high byte of deep colour, which would leave 12-bit data 16 levels.
    return imagecodecs.png_decode(Path(path).read_bytes())[..., :3]
