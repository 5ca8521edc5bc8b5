"""From examples to a model: correspond, leave out mistakes, then learn shape and appearance."""

import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass

import cv2
import numpy as np

from tracker.learning.correspondence import correspond
from tracker.learning.detector import detector_samples, learn_detector
from tracker.learning.model import Model, PatchExperts
from tracker.learning.patches import learn_patches, surroundings
from tracker.learning.shape import ShapeModel, align, learn_shape, surprises
from tracker.shapes import Curves, Pose
from tracker.shapes.pose import as_complex

LEAST = 3
"""Examples that a model needs."""
_FEWEST_VOTERS = 6  # fewer examples cannot outvote one
_STRANGE, _STRAY = 3.5, 5.0  # times the usual misfit: of a whole example, and of its worst point
_SLIGHT = 0.03  # of the size: a smaller misfit is no mistake, however exact the others are
_NAMED = 8  # stray landmarks that are listed
_UNLIKE, _SCATTER = 0.6, 5.0  # a likeness under this, and this many median deviations low, is wrong
_VIEWS = 60  # fewer examples are each looked at several times, in slightly different poses
_MOST_PATCHES = 10_000  # pictures times landmarks, which bounds time and memory
_BACKGROUNDS = 8000  # places where the detector learns what is not the object
_JUMP = 2.2  # times the usual step: a longer one between two landmarks starts a new chain

Pictures = Callable[[list[int]], Iterable[np.ndarray]]
"""Gives the RGB pictures of the examples with these rising indices."""


@dataclass(frozen=True, slots=True)
class Outlier:
    """An example that looks mislabelled."""

    example: int
    reason: str


@dataclass(frozen=True, slots=True, eq=False)
class TrainingResult:
    model: Model
    aligned: np.ndarray
    """(examples, N, 2): every example, laid on the mean."""
    outliers: list[Outlier]
    mirrored: list[int]
    """The outlines that were flipped to face the way of the others."""


def learn_model(
    examples: Sequence[Curves], is_outline: bool, pictures: Pictures | None, keep_all: bool = False
) -> TrainingResult:
    """From at least `LEAST` regions' rings, or sets of as many landmarks each.

    Examples that look mislabelled are left out, unless `keep_all`.
    """
    if is_outline:
        points, chains, mirrored = correspond(examples)
        if mirrored.mean() > 0.5:  # the model faces the way that most examples do
            points, mirrored = _reflected(points, chains), ~mirrored
    else:
        points, mirrored = np.array([e.points for e in examples]), np.zeros(len(examples), bool)
        chains = _chains(examples[0], align(points)[0])
    outliers = _misshapen(points, is_outline)
    kept = np.setdiff1d(np.arange(len(points)), [] if keep_all else [d.example for d in outliers])
    shape, experts = learn_shape(points[kept], chains), None
    if pictures is not None:
        most = _MOST_PATCHES // len(chains.points)
        chosen = kept[np.unique(np.linspace(0, len(kept) - 1, most).astype(int))].tolist()
        shown = (
            _facing(picture, points[i], mirrored[i])
            for i, picture in zip(chosen, pictures(chosen), strict=True)
        )
        with _on_one_thread():
            experts, unlike = _learn_experts(shape, shown, len(chosen), is_outline, keep_all)
        reason = "the picture there is unlike the others; is it the right one?"
        outliers += [Outlier(chosen[i], reason) for i in unlike]
    mean = shape.mean.points
    aligned = np.array([Pose.between(own, mean).apply(own) for own in points])
    outliers.sort(key=lambda outlier: outlier.example)
    return TrainingResult(
        Model(shape, is_outline, experts), aligned, outliers, np.flatnonzero(mirrored).tolist()
    )


def _on_one_thread() -> AbstractContextManager[object]:
    """NumPy and SciPy each have BLAS threads, which on many small systems get in the way."""
    import scipy.linalg  # noqa: F401 (its threads can be limited only once it is loaded)
    from threadpoolctl import threadpool_limits

    return threadpool_limits(1, "blas")


def _learn_experts(
    shape: ShapeModel,
    shown: Iterable[tuple[np.ndarray, np.ndarray]],
    count: int,
    is_outline: bool,
    keep_all: bool,
) -> tuple[PatchExperts, list[int]]:
    """From `count` grey pictures with their points. Also gives those that are unlike the rest."""
    rng = np.random.default_rng(0)  # the same examples give the same model
    repeats = max(
        min(math.ceil(_VIEWS / count), _MOST_PATCHES // (count * len(shape.mean.points))), 1
    )
    around, seen = [], []
    for grey, points in shown:
        around.append(np.array([surroundings(shape, grey, points, rng) for _ in range(repeats)]))
        if not is_outline:
            seen.append(detector_samples(shape, grey, points, _BACKGROUNDS // count, rng))
    patches, likeness = learn_patches(shape, around, rng)
    least = min(_UNLIKE, 1 - _SCATTER * np.median(abs(likeness - 1)))
    unlike = np.flatnonzero(likeness < least).tolist() if count >= _FEWEST_VOTERS else []
    if unlike and not keep_all:
        around = [own for i, own in enumerate(around) if i not in unlike]
        seen = [own for i, own in enumerate(seen) if i not in unlike]
        patches, _ = learn_patches(shape, around, rng)
    return PatchExperts(patches, None if is_outline else learn_detector(shape, seen)), unlike


def _misshapen(points: np.ndarray, is_outline: bool) -> list[Outlier]:
    """The examples that a model of the others fits far worse than it usually does."""
    if len(points) < _FEWEST_VOTERS:
        return []
    mean, aligned = align(points)
    slight = _SLIGHT * 2 * np.sqrt(mean.var(axis=0).sum())
    misses = np.linalg.norm(surprises(aligned), axis=2)
    whole, worst = np.sqrt((misses**2).mean(axis=1)), misses.max(axis=1)
    strange = whole > max(_STRANGE * np.median(whole), slight)
    stray = (worst > max(_STRAY * np.median(worst), 3 * slight)) & (not is_outline)
    outliers = []
    for i in np.flatnonzero(strange | stray).tolist():
        far = np.flatnonzero(misses[i] > 0.5 * worst[i]) + 1
        reason = "its shape is unlike the others"
        if not is_outline and len(far) <= min(_NAMED, points.shape[1] / 3):
            reason = f"check landmark{'s' * (len(far) > 1)} {', '.join(map(str, far))} (from 1)"
        elif not is_outline:
            reason += "; are its landmarks in the same order?"
        outliers.append(Outlier(i, reason))
    return outliers


def _chains(given: Curves, mean: np.ndarray) -> Curves:
    """How landmarks join up. Where a file does not say, each joins the next unless it is far."""
    if len(given) < len(mean):
        return given
    steps = np.linalg.norm(np.diff(mean, axis=0), axis=1)
    pieces = np.split(mean, np.flatnonzero(steps > _JUMP * np.median(steps)) + 1)
    return Curves.of(pieces, [_is_ring(piece) for piece in pieces])


def _is_ring(points: np.ndarray) -> bool:
    """Whether a chain ends near its start, and would not cross itself if it were closed."""
    corners = as_complex(points)
    sides = np.roll(corners, -1) - corners
    if len(corners) < 3 or abs(sides[-1]) >= 1.5 * abs(sides[:-1]).max():
        return False
    left = np.sign(((corners - corners[:, None]) * sides[:, None].conj()).imag.round(6))
    straddles = left * np.roll(left, -1, axis=1) < 0
    return not (straddles & straddles.T).any()


def _reflected(points: np.ndarray, chains: Curves) -> np.ndarray:
    """Rings with `x` negated, still clockwise."""
    rings = np.split(points * (-1, 1), chains.starts[1:-1], axis=1)
    return np.concatenate([ring[:, ::-1] for ring in rings], axis=1)


def _facing(picture: np.ndarray, points: np.ndarray, flip: bool) -> tuple[np.ndarray, np.ndarray]:
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    return (cv2.flip(grey, 1), points + (grey.shape[1], 0)) if flip else (grey, points)
