"""What the network can be asked: to outline what prompts point at, or what it remembers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from tracker.guide import positions
from tracker.guide.runtime import Runtime
from tracker.guide.view import View
from tracker.imaging.sampler import FrameSampler
from tracker.shapes import Box

_OFF, _ON, _TOP_LEFT, _BOTTOM_RIGHT, _PADDING = range(5)
_WINDOW = 14  # tokens to a side of the attention windows that the encoder was trained with
_WIDEST_WINDOW = 16
_FIRST_SLOT = 6  # the temporal embedding of a memory that the user marked
_TIE, _STABLE = 0.05, 0.98  # the makers' test of a mask's stability
_LARGE = 640 * 640  # pixels, above which the encoder's working memory is worth handing back


@dataclass(frozen=True, slots=True, eq=False)
class Encoding:
    """A view's features. They serve any number of objects and prompts."""

    view: View
    fine: np.ndarray
    middle: np.ndarray
    features: np.ndarray


@dataclass(frozen=True, slots=True, eq=False)
class Masks:
    """Four answers. The first is for prompts that leave no doubt: a box, or several clicks.
    The others are the readings of an ambiguous one, roughly a part, a larger part and the whole."""

    logits: np.ndarray
    """(4, H / 4, W / 4) log odds over the view."""
    overlaps: np.ndarray
    """The intersection over union that the network expects of each, from 0 to 1."""
    presence: float
    """The log odds that the object is in view at all."""
    pointers: np.ndarray
    """(4, 256): a summary of each answer, for the memory."""

    @property
    def best(self) -> int:
        """Which of the three readings the network prefers."""
        return 1 + int(self.overlaps[1:].argmax())

    @property
    def single(self) -> int:
        """The first answer, unless much of it is a toss-up: then the preferred reading."""
        sure, possible = (np.count_nonzero(self.logits[0] > level) for level in (_TIE, -_TIE))
        return 0 if sure >= _STABLE * possible else self.best


@dataclass(frozen=True, slots=True, eq=False)
class Memory:
    """What one view showed of the object and its surroundings."""

    tokens: np.ndarray
    """(N, 64)."""
    cells: np.ndarray
    """(N,): where in the grid, row by row, each token is; a memory need not keep them all."""
    grid: tuple[int, int]
    """Rows and columns."""
    pointer: np.ndarray


class Network:
    """It keeps nothing between calls. `int8` is by default on for a CPU and off for a GPU."""

    def __init__(self, int8: bool | None = None) -> None:
        self._runtime = Runtime(int8)

    def encode(self, frame: FrameSampler, view: View, snug: bool = False) -> Encoding:
        """The costly step, in proportion to the view's pixels.

        `snug` fits the attention windows to the view, where the trained ones would be padded.
        That makes a small view quicker, and its outlines a little better.
        """
        tokens = np.array(view.size[::-1], np.int64) // 16
        count = np.ceil(tokens / _WIDEST_WINDOW)
        window = 2 * np.ceil(tokens / count / 2) if snug else np.full(2, _WINDOW)
        maps = self._runtime.run(
            "image_encoder",
            release=view.size[0] * view.size[1] > _LARGE,
            pixels=view.pixels(frame)[None],
            window=window.astype(np.int64),
        )
        return Encoding(view, *maps)

    def decode(
        self,
        encoding: Encoding,
        points: ArrayLike = (),
        exclude: ArrayLike = (),
        box: Box | None = None,
        mask: np.ndarray | None = None,
    ) -> Masks:
        """Outline what is at `points`, not at `exclude`, and fills `box`, in the frame's pixels.

        `mask` is an earlier answer's logits, or `View.logits` of an outline, to be refined.
        """
        corners = [] if box is None else [box[:2], np.add(box[:2], box[2:])]
        groups = [np.asarray(group).reshape(-1, 2) for group in (corners, points, exclude)]
        labels = [_TOP_LEFT, _BOTTOM_RIGHT][: len(corners)]
        labels += [_ON] * len(groups[1]) + [_OFF] * len(groups[2])
        features = encoding.features
        if mask is not None:
            logits = np.asarray(mask, np.float32)[None, ..., None]
            features = features + self._runtime.run("mask_prompt", logits=logits)[0]
        places = encoding.view.fractions(np.vstack(groups))
        return self._decode(encoding, features, False, places, labels)

    def memorise(self, encoding: Encoding, mask: np.ndarray, pointer: np.ndarray) -> Memory:
        """`mask` is the chance that each of the view's pixels is the object's."""
        (tokens,) = self._runtime.run("memory_encoder", features=encoding.features, mask=mask)
        return Memory(tokens, np.arange(len(tokens)), encoding.features.shape[1:3], pointer)

    def recall(
        self, encoding: Encoding, marked: Sequence[Memory], recent: Sequence[Memory] = ()
    ) -> Masks:
        """Outline the object of the `marked` memories and up to six `recent` ones, latest first."""
        grid = encoding.features.shape[1:3]
        memories = [*marked, *recent]
        slots = [_FIRST_SLOT] * len(marked) + list(range(len(recent)))
        ages = [len(recent) + 1] * len(marked) + list(range(1, len(recent) + 1))
        turns = [positions.rotary(*m.grid, grid)[:, m.cells] for m in memories]
        unturned = np.zeros((2, 4 * len(memories), 128), np.float32)
        unturned[0] = 1
        cos, sin = positions.rotary(*grid, grid)[:, None]
        key_cos, key_sin = np.concatenate([*turns, unturned], axis=1)[:, None]
        (features,) = self._runtime.run(
            "memory_attention",
            features=encoding.features,
            places=positions.sine(*grid, 256)[None],
            cos=cos,
            sin=sin,
            key_cos=key_cos,
            key_sin=key_sin,
            tokens=np.vstack([m.tokens for m in memories]),
            token_places=np.vstack([positions.sine(*m.grid, 64)[m.cells] for m in memories]),
            slots=np.repeat(np.array(slots, np.int64), [len(m.cells) for m in memories]),
            pointers=np.stack([m.pointer.reshape(4, 64) for m in memories]),
            pointer_ages=positions.ages(ages)[:, None],
        )
        return self._decode(encoding, features, True, np.empty((0, 2)), [])

    def _decode(
        self,
        encoding: Encoding,
        features: np.ndarray,
        conditioned: bool,
        places: np.ndarray,
        labels: list[int],
    ) -> Masks:
        padding = 1 if labels else 2  # as in training
        logits, overlaps, presence, pointers = self._runtime.run(
            "mask_decoder",
            fine=encoding.fine,
            middle=encoding.middle,
            features=features,
            unconditioned=np.array([not conditioned], np.float32),
            grid=positions.centres(*features.shape[1:3])[None],
            points=np.pad(places, ((0, padding), (0, 0))).astype(np.float32)[None],
            labels=np.array([labels + [_PADDING] * padding], np.int64),
        )
        return Masks(logits, overlaps, float(presence[0]), pointers)
