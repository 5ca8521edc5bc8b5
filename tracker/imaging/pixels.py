"""The tracker's pixel format, and the arithmetic that its kernels share.

A pixel is four bytes: luma, two chromas and the colour gradient's strength. Eight of them fill one
vector register, so two 8x8 patches compare in a few nanoseconds.
"""

import cv2
import numpy as np

from tracker.imaging.sad import sad
from tracker.jit import inline, kernel
from tracker.shapes import Size

PATCH = 8
F32 = np.float32
_row_gap = sad(4 * PATCH)
_LINE, _GAP = (cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (size, size)) for size in (9, 13))
_BACKWARDS = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP


def packed(pixels: np.ndarray) -> np.ndarray:
    """(H, W, 4) bytes as (H, W) words."""
    return pixels.view(np.uint32)[..., 0]


def recoloured(words: np.ndarray, colours: np.ndarray) -> np.ndarray:
    """Packed pixels with a 3x4 affine map applied to their first three bytes, and no fourth."""
    return _recolour(words, colours)


def with_gradient(words: np.ndarray) -> np.ndarray:
    """(H, W, 4) pixels whose fourth byte is the slope of the others, in levels over two pixels."""
    pixels = np.empty((*words.shape, 4), np.uint8)
    _gradient(words, packed(pixels))
    return pixels


def add_texture(pixels: np.ndarray) -> None:
    """Replace the second chroma by the depth of the fine dark lines round each pixel.

    In grey video this tells a textured object from a smooth background of the same brightness.
    Closing the gaps between the lines, unlike blurring them, keeps the texture's own edge sharp.
    """
    lines = cv2.morphologyEx(cv2.extractChannel(pixels, 0), cv2.MORPH_BLACKHAT, _LINE)
    pixels[..., 2] = cv2.convertScaleAbs(cv2.morphologyEx(lines, cv2.MORPH_CLOSE, _GAP), alpha=4)


def warp(
    image: np.ndarray, matrix: np.ndarray, size: Size, outside: float | None = None
) -> np.ndarray:
    """Read `image` where `matrix` puts each new pixel; past its edge, repeat it or `outside`."""
    (a, b, x), (c, d, y) = matrix.tolist()
    centred = np.array([[a, b, x + (a + b - 1) / 2], [c, d, y + (c + d - 1) / 2]])
    border = cv2.BORDER_REPLICATE if outside is None else cv2.BORDER_CONSTANT
    return cv2.warpAffine(image, centred, size, None, _BACKWARDS, border, outside or 0)


@inline
def byte(word: int, index: int) -> np.float32:
    return F32(np.int32(np.uint32(word) >> np.uint32(8 * index)) & np.int32(255))


@inline
def colour_gap(a: int, b: int) -> np.float32:
    """The city-block distance between two pixels' colours."""
    luma = abs(byte(a, 0) - byte(b, 0))
    return luma + abs(byte(a, 1) - byte(b, 1)) + abs(byte(a, 2) - byte(b, 2))


@inline
def colour_bin(word: int, lumas: int, chromas: int) -> np.int32:
    scale, top = F32(chromas / 256), F32(chromas - 1)
    # The half bin keeps grey in the middle of a bin, not on an edge.
    b = np.int32(min(byte(word, 1) * scale + F32(0.5), top))
    c = np.int32(min(byte(word, 2) * scale + F32(0.5), top))
    return np.int32((c * chromas + b) * lumas + np.int32(byte(word, 0) * F32(lumas / 256)))


@inline
def log_ratio(a: np.float32, b: np.float32) -> np.float32:
    """Close to `log(a / b)`, levelling off at 3.2; unlike a logarithm, it vectorises."""
    r = (a - b) / (a + b)
    return r * (F32(2) + F32(1.2) * r * r)


@inline
def squash(x: np.float32) -> np.float32:
    """An S-curve from -1 to 1, with slope 1 at 0."""
    return x / np.sqrt(F32(1) + x * x)


@inline
def bilinear(
    image: np.ndarray, i: np.uint32, j: np.uint32, across: np.float32, down: np.float32
) -> np.float32:
    """The value between `image[j, i]` and its neighbours right and below, which must exist."""
    one = np.uint32(1)
    a, b = F32(image[j, i]), F32(image[j + one, i])
    top = a + across * (F32(image[j, i + one]) - a)
    return top + down * (b + across * (F32(image[j + one, i + one]) - b) - top)


@inline
def sample(image: np.ndarray, x: float, y: float) -> np.float32:
    """Bilinear interpolation at a point, held at the edge of an image of at least 2x2 pixels."""
    u, v = F32(x) - F32(0.5), F32(y) - F32(0.5)
    u, v = u if u > 0 else F32(0), v if v > 0 else F32(0)
    i = np.uint32(np.int32(min(u, F32(image.shape[1] - 2))))
    j = np.uint32(np.int32(min(v, F32(image.shape[0] - 2))))
    return bilinear(image, i, j, min(u - F32(i), F32(1)), min(v - F32(j), F32(1)))


@inline
def patch_gap(a: np.ndarray, ax: int, ay: int, b: np.ndarray, bx: int, by: int) -> int:
    """The sum of absolute byte differences between two 8x8 patches, which must lie inside."""
    total = 0
    for line in range(PATCH):
        total += _row_gap(a, (ay + line) * a.shape[1] + ax, b, (by + line) * b.shape[1] + bx)
    return total


@kernel
def _recolour(words: np.ndarray, colours: np.ndarray) -> np.ndarray:
    out = np.zeros(words.shape, np.uint32)
    given, made = words.ravel(), out.ravel()
    for c in range(3):
        p, q, r, zero = colours[c, 0], colours[c, 1], colours[c, 2], colours[c, 3] + F32(0.5)
        for i in range(len(given)):
            level = p * byte(given[i], 0) + q * byte(given[i], 1) + r * byte(given[i], 2) + zero
            rounded = np.uint32(np.int32(min(max(F32(0), level), F32(255))))
            made[i] |= np.uint32(rounded << np.uint32(8 * c))
    return out


@kernel
def _gradient(source: np.ndarray, out: np.ndarray) -> None:
    height, width = source.shape
    for y in range(height):
        up, row, down = source[max(y - 1, 0)], source[y], source[min(y + 1, height - 1)]
        for x in range(width - 2):
            total = F32(0)
            for c in range(3):
                dx = byte(row[x + 2], c) - byte(row[x], c)
                dy = byte(down[x + 1], c) - byte(up[x + 1], c)
                total += dx * dx + dy * dy
            slope = np.uint32(np.int32(min(np.sqrt(total), F32(255))))
            out[y, x + 1] = row[x + 1] | (slope << np.uint32(24))
        for x in (0, width - 1):
            out[y, x] = row[x]
