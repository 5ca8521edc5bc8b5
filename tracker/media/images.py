"""Still pictures, as a viewer shows them."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
import pi_heif
from natsort import natsorted, ns
from PIL import ExifTags, Image, ImageOps

from tracker.errors import TrackerError

IMAGE_SUFFIXES = frozenset(
    {".avif", ".bmp", ".gif", ".jfif", ".jp2", ".jpeg", ".jpg", ".pbm", ".pgm", ".png", ".pnm"}
    | {".heic", ".heif", ".hif", ".ppm", ".tga", ".tif", ".tiff", ".webp"}
)
MAX_PIXELS = 256_000_000
"""Above the 200 megapixels of the largest phone cameras."""

if Image.MAX_IMAGE_PIXELS:  # Pillow's own limit is below what those cameras write
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)

pi_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)

Levels = tuple[float, float]
"""The values of deep (16-bit or float) data that are shown as black and as white."""


def list_images(folder: str | os.PathLike[str], recursive: bool = False) -> list[Path]:
    """A folder's pictures in natural order (2 before 10), without hidden or other files."""
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if recursive and not name.startswith(".")]
        paths = (Path(parent, name) for name in names if not name.startswith("."))
        found += [path for path in paths if path.suffix.lower() in IMAGE_SUFFIXES]
    return natsorted(sorted(found), alg=ns.PATH | ns.IGNORECASE)


@contextmanager
def open_image(path: str | os.PathLike[str]) -> Iterator[Image.Image]:
    """The file, not yet decoded. Failing to read it, here or in the block, is a TrackerError."""
    too_large = f"{path} has over {MAX_PIXELS // 10**6} megapixels; scale it down"
    try:
        with Image.open(path) as image:
            if image.width * image.height > MAX_PIXELS:
                raise TrackerError(too_large)
            yield image
    except Image.DecompressionBombError:
        raise TrackerError(too_large) from None
    except FileNotFoundError:
        raise TrackerError(f"{path} does not exist; check the name") from None
    except Image.UnidentifiedImageError:
        raise TrackerError(f"{path} is not a picture; give a PNG, JPEG, TIFF or WebP") from None
    except (OSError, SyntaxError, ValueError, EOFError) as error:
        cause = getattr(error, "strerror", None) or error
        raise TrackerError(f"cannot read {path}: {cause}; check the file") from None


def image_size(path: str | os.PathLike[str]) -> tuple[int, int]:
    """Width and height once upright."""
    with open_image(path) as image:
        # Pillow turns a TIFF by itself, and would decode a whole PNG in search of EXIF data.
        turned = "exif" in image.info and image.getexif().get(ExifTags.Base.Orientation, 1) > 4
        return image.size[::-1] if turned else image.size


def read_image(
    path: str | os.PathLike[str], longest: int | None = None, *, alpha: bool = False
) -> np.ndarray:
    """An upright RGB `uint8` array. Deep data is stretched over its own range.

    With `longest`, a larger picture shrinks to that many pixels on its long side; a JPEG is then
    never decoded in full. Transparency is laid on white, or with `alpha` kept as a fourth channel.
    """
    with open_image(path) as image:
        if is_deep(image):
            image = Image.fromarray(to_8_bit(deep_pixels(path, image)))
        elif longest:
            shrink = min(longest / max(image.size), 1)
            image.draft(None, (int(image.width * shrink) + 1, int(image.height * shrink) + 1))
        ImageOps.exif_transpose(image, in_place=True)
        mode = "RGBA" if alpha or image.has_transparency_data else "RGB"
        if image.mode != mode:
            image = image.convert(mode)
        if longest:
            image.thumbnail((longest, longest), Image.Resampling.BILINEAR)
        if mode == "RGBA" and not alpha:
            image = Image.alpha_composite(Image.new(mode, image.size, "white"), image)
            image = image.convert("RGB")
        return np.array(image)


def is_deep(image: Image.Image) -> bool:
    """Whether a picture that is not yet decoded has more than 8 bits to a channel."""
    stored = str(getattr(image, "tile", [])[:1])
    return image.mode[0] in "IF" or any(f"RGB;16{order}" in stored for order in "BLN")


def deep_pixels(path: str | os.PathLike[str], image: Image.Image) -> np.ndarray:
    """The upright grey or RGB values of a picture that `is_deep`."""
    if image.mode != "RGB":
        return np.asarray(ImageOps.exif_transpose(image))
    # Pillow keeps only the high byte of deep colour, which would leave 12-bit data 16 levels.
    pixels = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH)
    if pixels is None:
        raise ValueError("it is damaged")
    return pixels[..., ::-1]


def levels_of(pixels: np.ndarray) -> Levels:
    """The range of the values, apart from single hot or dead pixels."""
    if pixels.dtype != np.uint16:
        pixels = pixels.astype(np.float32)
        known = np.isfinite(pixels)
        pixels[~known] = pixels[known].min() if known.any() else 0
    smooth = cv2.medianBlur(np.ascontiguousarray(pixels), 3)
    values = smooth if smooth.min() < smooth.max() else pixels
    return float(values.min()), float(values.max())


def to_8_bit(pixels: np.ndarray, levels: Levels | None = None) -> np.ndarray:
    """Stretch deep values over `levels`, by default their own."""
    low, high = levels or levels_of(pixels)
    scaled = np.subtract(pixels, low, dtype=np.float32)
    scaled *= 255 / ((high - low) or 1)
    return cv2.convertScaleAbs(np.minimum(np.fmax(scaled, 0, out=scaled), 255, out=scaled))
