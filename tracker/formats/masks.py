"""Masks as people save them, read as one id a pixel."""

import os

import cv2
import numpy as np
from PIL import Image, ImageOps

from tracker.errors import TrackerError
from tracker.media.images import open_image
from tracker.results.masks import VOID, label_colours

_WHITE = 240  # levels from here to 255 are shades of one silhouette, if it is alone
_STRAY = 0.001  # of its pixels
_MOST_PAINTS = 32
_SAME_COLOUR = 48  # how far apart two shades of one painted colour may lie after JPEG


def read_mask(
    path: str | os.PathLike[str], size: tuple[int, int] | None = None, frame: int = 0
) -> np.ndarray:
    """An integer array: 0 on the background and an object's id elsewhere. It may be all 0.

    Palette indices and grey levels are ids, except that plain white is 1. Painted colours count
    from 1 in reading order, unless they are the DAVIS palette's. Soft edges are cut half-way. A
    cut-out's object is what is opaque. `size` is the width and height that the mask must have.
    """
    with open_image(path) as image:
        if getattr(image, "n_frames", 1) > 1:
            image.seek(frame)
        lossy = image.format in ("JPEG", "MPO", "WEBP", "AVIF")
        ImageOps.exif_transpose(image, in_place=True)
        if size and image.size != tuple(size):
            raise TrackerError(
                f"the mask {path} is {image.width}x{image.height} but the picture is "
                f"{size[0]}x{size[1]}; give a mask of the same size"
            )
        labels = _labels(image, lossy)
    if labels is None:
        raise TrackerError(f"{path} looks like a photograph; give a mask, white on black")
    return labels


def _labels(image: Image.Image, lossy: bool) -> np.ndarray | None:
    if image.mode[0] in "IF":
        return _grey_labels(np.nan_to_num(np.asarray(image)), lossy)
    if image.mode in ("1", "L") and not image.has_transparency_data:
        return _grey_labels(np.asarray(image.convert("L")), lossy)
    if image.mode == "P" and (ids := _palette_ids(image)) is not None:
        return ids
    rgba = np.asarray(image.convert("RGBA"))
    rgb, opaque = cv2.cvtColor(rgba, cv2.COLOR_RGBA2RGB), rgba[..., 3] > rgba[..., 3].max() // 2
    red, green, blue = cv2.split(rgb)
    tint = max(cv2.absdiff(red, green).max(), cv2.absdiff(blue, green).max())
    grey = tint <= (_SAME_COLOUR if lossy else 0)
    if not opaque.all():
        # A few flat colours may be several objects; a cut-out photograph or black ink is one.
        colours = np.unique(_packed(rgb[opaque]))
        if len(colours) > _MOST_PAINTS or grey or 0 in colours:
            return opaque.astype(np.uint8)
        rgb = rgb * opaque[..., None]
    return _grey_labels(green, lossy) if grey else _colour_labels(rgb, lossy)


def _palette_ids(image: Image.Image) -> np.ndarray | None:
    """The indices, unless the palette is only a way to store a grey or painted mask compactly."""
    indices = np.array(image)
    used = _values(indices)
    swatches = image.crop((0, 0, len(used), 1))
    swatches.putdata(used.tolist())
    rgba = np.asarray(swatches.convert("RGBA"))[0]
    painted_zero = used[0] == 0 and rgba[0, :3].any() and rgba[0, 3] > 127
    if painted_zero or not np.ptp(rgba[:, :3], axis=1).any() or _is_soft(indices):
        return None
    if used.tolist() != [0, VOID]:
        indices[indices == VOID] = 0
    return indices


def _values(array: np.ndarray) -> np.ndarray:
    """The values that occur, in order."""
    if array.dtype == np.uint8:
        return np.flatnonzero(cv2.calcHist([array], [0], None, [256], [0, 256]))
    return np.unique(array)


def _packed(rgb: np.ndarray) -> np.ndarray:
    red, green, blue = (rgb[..., channel].astype(np.int32) for channel in range(3))
    return red << 16 | green << 8 | blue


def _flat(values: np.ndarray) -> np.ndarray:
    """Where a pixel equals all its neighbours."""
    spread = cv2.morphologyEx(values.astype(np.float32), cv2.MORPH_GRADIENT, np.ones((3, 3)))
    return spread == 0


def _is_soft(values: np.ndarray) -> bool:
    """Whether most of the values occur only along edges."""
    count = len(_values(values))
    return count > 4 and count > 2 * len(np.unique(values[_flat(values)]))


def _rim(values: np.ndarray) -> np.ndarray:
    return np.concatenate([values[0], values[-1], values[:, 0], values[:, -1]])


def _grey_labels(grey: np.ndarray, lossy: bool) -> np.ndarray | None:
    values = _values(grey)
    if len(values) == 1:
        return (grey > 0).astype(np.uint8)
    low, high = float(values[0]), float(values[-1])
    whole = (values == values.round()).all() and low == 0
    # Small values, or most of those up to the largest, are ids even if some have no flat pixel.
    counted = high < 128 or 255 < high < 2 * len(values)
    if whole and not lossy and (counted or not _is_soft(grey)):
        if _WHITE <= high <= 255 and _is_only_white(grey):
            grey = np.where(grey >= _WHITE, high, 0)
        elif len(values) > 2 or high not in (1, 65535):
            return grey.astype(np.min_scalar_type(int(high)))
    elif (abs(grey - (low + high) / 2) < (high - low) / 4).mean() > 0.25:
        return None
    light = grey > (low + high) / 2
    return (~light if _rim(light).mean() > 0.95 else light).astype(np.uint8)  # or ink on paper


def _is_only_white(grey: np.ndarray) -> bool:
    """Whether all that is neither black nor nearly white is a few stray pixels."""
    between = (grey > 0) & (grey < _WHITE)
    few = np.count_nonzero(between) <= _STRAY * np.count_nonzero(grey)
    return bool(few and not (between.any() and _flat(grey)[between].any()))


def _colour_labels(rgb: np.ndarray, lossy: bool) -> np.ndarray | None:
    packed = _packed(rgb)
    if lossy or _is_soft(packed):
        spread = cv2.morphologyEx(rgb, cv2.MORPH_GRADIENT, np.ones((5, 5))).max(axis=2)
        snapped = _snapped(rgb, spread < _SAME_COLOUR / 2)
        if snapped is None:
            return None
        packed = snapped
    colours, first, inverse = np.unique(packed, return_index=True, return_inverse=True)
    inverse = inverse.reshape(packed.shape)
    known = _packed(label_colours()[:64]).tolist()
    if colours[0] == 0 and set(colours.tolist()) <= set(known) and not lossy:
        return np.array([known.index(colour) for colour in colours], np.uint8)[inverse]
    on_rim = np.bincount(_rim(inverse))
    first[0 if colours[0] == 0 and on_rim[0] else on_rim.argmax()] = -1  # the background
    return first.argsort().argsort().astype(np.min_scalar_type(len(colours)))[inverse]


def _snapped(rgb: np.ndarray, flat: np.ndarray) -> np.ndarray | None:
    """Each pixel's packed colour of paint, or None if the picture is not made of a few."""
    paints: list[np.ndarray] = []
    left = rgb[flat].astype(np.int16)
    while len(left) >= 16 and len(paints) <= _MOST_PAINTS:
        _, first, counts = np.unique(_packed(left), return_index=True, return_counts=True)
        paints.append(left[first[counts.argmax()]])
        left = left[abs(left - paints[-1]).max(axis=1) > _SAME_COLOUR]
    nearest, least = np.zeros(flat.shape, np.float32), np.full(flat.shape, 255)
    for paint in paints:
        distance = abs(rgb - paint).max(axis=2)
        nearest[distance < least] = _packed(paint) if paint.max() > _SAME_COLOUR / 2 else 0
        least = np.minimum(least, distance)
    if len(paints) > _MOST_PAINTS or (least > _SAME_COLOUR / 4).mean() > 0.25:
        return None
    # A blend of two paints can lie nearest to a third, which then has no flat pixel close by.
    settled = nearest.astype(np.int32)
    stray = np.zeros(flat.shape, np.uint8)
    for colour in np.unique(settled):
        own = settled == colour
        _, pieces = cv2.connectedComponents(own.astype(np.uint8), connectivity=4)
        stray |= own & ~np.isin(pieces, pieces[own & flat])
    _, source = cv2.distanceTransformWithLabels(
        stray, cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
    )
    return settled[stray == 0][source - 1]
