"""Telling the objects in a mask from its levels or colours."""

import cv2
import numpy as np

from tracker.media.levels import to_8_bit
from tracker.results.masks import label_colours

MOST_PAINTS = 32
"""A picture of more colours than this is a photograph."""
SAME_COLOUR = 48
"""How far apart two shades of one painted colour may lie after JPEG."""

_WHITE = 240  # levels from here to 255 are shades of one silhouette, if it is alone
_STRAY = 0.001  # of its pixels
_PAPER = 0.95  # of the border: a level that fills so much of it is what the objects are drawn on
_MOST_BLENDED = 0.25  # of a mask's pixels may lie between its levels; a photograph has more
_LEAST_PAINTED = 16  # flat pixels, for a colour to count as a paint and not a blend
_FRINGE = 9  # pixels across a soft edge
_JPEG_RIPPLE = 4  # levels, within a flat grey
_DAVIS_COLOURS = 64  # of the palette; later ones are so many that any colour might be among them


class Paints:
    """Numbers colours as they are met, so that a colour is one object in every mask of a series."""

    def __init__(self) -> None:
        self._ids: dict[int, int] = {}

    def __len__(self) -> int:
        return len(self._ids)

    def id_of(self, colour: int, shaded: bool) -> int:
        """`colour` is packed. One that may be `shaded` takes the id of any that is close."""
        if shaded:
            for known, id in self._ids.items():
                if np.abs(_unpacked(known) - _unpacked(colour)).max() <= SAME_COLOUR / 2:
                    return id
        return self._ids.setdefault(colour, len(self._ids) + 1)


def grey_ids(grey: np.ndarray, lossy: bool, paints: Paints) -> np.ndarray | None:
    """One id a pixel, or None if this is a photograph."""
    values = values_in(grey)
    if len(values) == 1:
        return (grey > 0).astype(np.uint8)
    low, high = float(values[0]), float(values[-1])
    whole = bool((values == values.round()).all())
    if whole and not lossy and (not is_soft(grey) or _are_thin_objects(grey, values)):
        return _levels_as_ids(grey, values)
    if grey.dtype in (np.uint8, np.uint16):
        levels = to_8_bit(grey, (0, high))
        if (ids := _soft_levels(levels, lossy, paints)) is not None:
            return ids
    middle = (low + high) / 2
    if (abs(grey - middle) < (high - low) / 4).mean() > _MOST_BLENDED:
        return None
    return _silhouette(grey > middle)


def _are_thin_objects(grey: np.ndarray, values: np.ndarray) -> bool:
    """Whether values that have no flat pixel are ids all the same, and not a soft edge's blends."""
    low, high = values[0], values[-1]
    if not (low <= 1 and (high < 128 or 255 < high < 2 * len(values) or high > 65535)):
        return False  # ids count up from 1, or are larger than any camera's values
    solid = np.isin(grey, grey[_spread(grey, 3) == 0])
    fringe = cv2.dilate((solid & (grey > low)).view(np.uint8), np.ones((_FRINGE, _FRINGE)))
    return bool(not fringe[~solid].all())


def _levels_as_ids(grey: np.ndarray, values: np.ndarray) -> np.ndarray:
    low, high = int(values[0]), int(values[-1])
    on_rim, counts = np.unique(_rim(grey), return_counts=True)
    ground, share = int(on_rim[counts.argmax()]), counts.max() / counts.sum()
    if _WHITE <= high <= 255 and _is_only_white(grey):
        return _silhouette(grey >= _WHITE)
    if len(values) == 2 and (high - low == 1 or high == 65535 or low > 0):
        return _silhouette(grey == high)
    ids = grey.astype(np.int64)
    if ground == 255 and share > _PAPER:
        ids = 255 - ids
    elif share > (0.5 if low else _PAPER):
        # ilastik and MATLAB count the background as 1, and others as -1.
        ids = ids - low if ground == low and abs(low) == 1 else np.where(ids == ground, 0, ids)
    return np.maximum(ids, 0).astype(np.min_scalar_type(max(int(ids.max()), 0)))


def _soft_levels(grey: np.ndarray, lossy: bool, paints: Paints) -> np.ndarray | None:
    """Objects in several greys whose edges blend; None if there is only one such grey."""
    flat = _spread(grey, 5) <= _JPEG_RIPPLE if lossy else _spread(grey, 3) == 0
    snapped = _snapped(np.dstack([grey] * 3), flat)
    if snapped is None or (len(np.unique(snapped)) < 3 and len(paints) < 2):
        return None
    return _numbered(snapped, True, paints)


def _silhouette(light: np.ndarray) -> np.ndarray:
    return (~light if _rim(light).mean() > _PAPER else light).astype(np.uint8)


def _is_only_white(grey: np.ndarray) -> bool:
    """Whether all that is neither black nor nearly white is a few stray pixels."""
    between = (grey > 0) & (grey < _WHITE)
    few = np.count_nonzero(between) <= _STRAY * np.count_nonzero(grey)
    return bool(few and not (between.any() and (_spread(grey, 3) == 0)[between].any()))


def colour_ids(rgb: np.ndarray, lossy: bool, paints: Paints) -> np.ndarray | None:
    """One id a pixel, or None if this is a photograph."""
    colours: np.ndarray | None = packed(rgb)
    if shaded := lossy or is_soft(packed(rgb)):
        colours = _snapped(rgb, _spread(rgb, 5).max(axis=2) < SAME_COLOUR / 2)
    if colours is None:
        return None
    used, inverse = np.unique(colours, return_inverse=True)
    known = packed(label_colours()[:_DAVIS_COLOURS]).tolist()
    if used[0] == 0 and set(used.tolist()) <= set(known) and not lossy and not len(paints):
        return np.array([known.index(colour) for colour in used], np.uint8)[
            inverse.reshape(colours.shape)
        ]
    return _numbered(colours, shaded, paints)


def _numbered(colours: np.ndarray, shaded: bool, paints: Paints) -> np.ndarray:
    """New colours are numbered in reading order."""
    used, first, inverse = np.unique(colours, return_index=True, return_inverse=True)
    ground, ids = _ground(colours), np.zeros(len(used), int)
    for place in first.argsort():
        if used[place] != ground:
            ids[place] = paints.id_of(int(used[place]), shaded)
    return ids.astype(np.min_scalar_type(ids.max()))[inverse.reshape(colours.shape)]


def _ground(colours: np.ndarray) -> int:
    """Black if that touches the border, and else the colour that fills most of it."""
    on_rim, counts = np.unique(_rim(colours), return_counts=True)
    return int(on_rim[counts.argmax()] if on_rim[0] else 0)


def _snapped(rgb: np.ndarray, flat: np.ndarray) -> np.ndarray | None:
    """Each pixel's packed colour of paint, or None if the picture is not made of a few."""
    paints: list[np.ndarray] = []
    left = rgb[flat].astype(np.int16)
    while len(left) >= _LEAST_PAINTED and len(paints) <= MOST_PAINTS:
        _, first, counts = np.unique(packed(left), return_index=True, return_counts=True)
        paints.append(left[first[counts.argmax()]])
        left = left[abs(left - paints[-1]).max(axis=1) > SAME_COLOUR]
    nearest, least = np.zeros(flat.shape, np.int32), np.full(flat.shape, 255)
    for paint in paints:
        distance = abs(rgb - paint).max(axis=2)
        nearest[distance < least] = packed(paint) if paint.max() > SAME_COLOUR / 2 else 0
        least = np.minimum(least, distance)
    if len(paints) > MOST_PAINTS or (least > SAME_COLOUR / 4).mean() > _MOST_BLENDED:
        return None
    # A blend of two paints can lie nearest to a third, which then has no flat pixel close by.
    stray = np.zeros(flat.shape, bool)
    for colour in np.unique(nearest):
        own = nearest == colour
        _, pieces = cv2.connectedComponents(own.astype(np.uint8), connectivity=4)
        stray |= own & ~np.isin(pieces, pieces[own & flat])
    ground = _ground(nearest)
    if not (settled := ~stray & (nearest != ground)).any():
        return nearest
    # Such a pixel is the object's beside it or the ground's, whichever it is more like.
    _, source = cv2.distanceTransformWithLabels(
        (~settled).astype(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
    )
    beside = nearest[settled][source[stray] - 1]
    to_object, to_ground = (abs(rgb[stray] - _unpacked(c)).sum(axis=-1) for c in (beside, ground))
    nearest[stray] = np.where(to_object < to_ground, beside, ground)
    return nearest


def values_in(array: np.ndarray) -> np.ndarray:
    """The values that occur, in order."""
    if array.dtype == np.uint8:
        return np.flatnonzero(
            cv2.calcHist([np.ascontiguousarray(array)], [0], None, [256], [0, 256])
        )
    return np.unique(array)


def packed(rgb: np.ndarray) -> np.ndarray:
    red, green, blue = (rgb[..., channel].astype(np.int32) for channel in range(3))
    return red << 16 | green << 8 | blue


def is_soft(values: np.ndarray) -> bool:
    """Whether most of the values occur only along edges."""
    count = len(values_in(values))
    return count > 4 and count > 2 * len(np.unique(values[_spread(values, 3) == 0]))


def _unpacked(colours: np.ndarray | int) -> np.ndarray:
    return np.asarray(colours)[..., None] >> np.array([16, 8, 0]) & 255


def _spread(values: np.ndarray, width: int) -> np.ndarray:
    """How far the values differ within a square round each pixel."""
    return cv2.morphologyEx(values.astype(np.float32), cv2.MORPH_GRADIENT, np.ones((width, width)))


def _rim(values: np.ndarray) -> np.ndarray:
    return np.concatenate([values[0], values[-1], values[:, 0], values[:, -1]])
