"""Outlines with no landmarks, resampled so that point `i` is the same place on each."""

from collections.abc import Sequence

import numpy as np

from tracker.fitting.offsets import choose_offsets
from tracker.learning.shape import align
from tracker.localisation.chains import lengths
from tracker.localisation.pattern import SIZE, size_of
from tracker.shapes import Curves, Pose
from tracker.shapes.pose import as_complex

_SPACING = 2.0 / SIZE  # of the size, between points
_LEAST, _MOST = 64, 200  # points in all
_DENSE = 4  # places on an outline for each point; neighbours lie 1 to 7 places apart
_SLIDE = 0.1  # of the way round: how far a point may lie from its even place
_STRETCH = 0.02  # the cost of neighbours lying a place nearer or farther, squared
_NEAR = 0.12  # of the size: this distance costs as much as a right angle between tangents
_STARTS = 4  # ways of laying an outline on the reference that are tried, for each handedness
_TURNED, _MIRRORED = 1.3, 1.6  # a half turn, or a mirror image, must fit this many times better
_ALIKE = 0.02  # costs below this tell nothing apart
_JUDGES = 16  # examples among which the most central is the first reference
_SMALL = 0.02  # of the main ring's area: smaller pieces and holes are left out


def correspond(outlines: Sequence[Curves]) -> tuple[np.ndarray, Curves, np.ndarray]:
    """(examples, N, 2) points, the rings that they form, and which examples are mirror images.

    The points of a mirror image have `x` negated. A further piece or hole is kept if every
    example has one in about that place.
    """
    rings = [_by_area(outline) for outline in outlines]
    central = rings[_most_central([own[0] for own in rings])]
    shape = Curves.of(central)
    size, each = size_of(shape.points), lengths(shape)
    total = np.clip(each.sum() / (_SPACING * size), _LEAST, _MOST)
    counts = np.maximum(total * each / each.sum(), 12).astype(int).tolist()
    references = [_even(ring, count) for ring, count in zip(central, counts, strict=True)]
    mains, mirrored = zip(*(_lay(references[0], own[0], size) for own in rings), strict=True)
    rings = [
        [_flipped(r) for r in own] if flip else own
        for own, flip in zip(rings, mirrored, strict=True)
    ]
    matched = np.array(mains)
    for _ in range(2):
        mean = align(_as_points(matched))[0]
        mean = Pose.between(mean, _as_points(references[0])).apply(mean)
        references[0] = _even(mean, counts[0])
        matched = np.array(
            [
                _slide(references[0], _even(own[0], _DENSE * counts[0], points[0]), size)[0]
                for own, points in zip(rings, matched, strict=True)
            ]
        )
    poses = [Pose.between(_as_points(references[0]), _as_points(points)) for points in matched]
    pieces, spare = [matched], [own[1:] for own in rings]
    for reference in references[1:]:
        found = [
            _counterpart(reference, own, pose, size) for own, pose in zip(spare, poses, strict=True)
        ]
        if all(points is not None for points in found):
            pieces.append(np.array(found))
    points = _as_points(np.concatenate(pieces, axis=1))
    return points, Curves.of(_as_points(piece[0]) for piece in pieces), np.array(mirrored)


def _by_area(outline: Curves) -> list[np.ndarray]:
    areas, pieces = abs(outline.areas), outline.pieces
    return [pieces[i] for i in np.argsort(-areas) if areas[i] >= _SMALL * areas.max()]


def _most_central(rings: list[np.ndarray]) -> int:
    judges = np.unique(np.linspace(0, len(rings) - 1, _JUDGES).astype(int))
    even = [_even(rings[i], _LEAST) for i in judges]
    likeness = [[abs(_correlations(a, b)).max() for b in even] for a in even]
    return int(judges[np.sum(likeness, axis=1).argmax()])


def _lay(reference: np.ndarray, ring: np.ndarray, size: float) -> tuple[np.ndarray, bool]:
    """The ring's points for the reference's, trying it at several turns and as a mirror image."""
    hypotheses = []
    for mirrored in (False, True):
        dense = _even(_flipped(ring) if mirrored else ring, _DENSE * len(reference))
        turns = _correlations(reference, dense[::_DENSE])
        fits = abs(turns)
        peaks = np.flatnonzero((fits >= np.roll(fits, 1)) & (fits >= np.roll(fits, -1)))
        starts = {*peaks[np.argsort(-fits[peaks])][:_STARTS].tolist(), int(turns.real.argmax())}
        for start in sorted(starts):
            if 1 - fits[start] <= 4 * (1 - fits.max()) + _ALIKE:
                points, cost = _slide(reference, np.roll(dense, -_DENSE * start), size)
                turned = abs(np.angle(turns[start])) / np.pi
                handicap = _TURNED**turned * _MIRRORED**mirrored
                hypotheses.append(((cost + _ALIKE) * handicap, points, mirrored))
    return min(hypotheses, key=lambda hypothesis: hypothesis[0])[1:]


def _slide(reference: np.ndarray, dense: np.ndarray, size: float) -> tuple[np.ndarray, float]:
    """Slide evenly spaced points along `dense` to where it is most like the reference.

    Gives the points and their mean cost. Both rings start at about the same place.
    """
    count, reach = len(reference), round(_SLIDE * len(dense))
    offsets, even = np.arange(-reach, reach + 1), _DENSE * np.arange(count)
    places = (even[:, None] + offsets) % len(dense)
    ours, theirs = _tangents(reference, 1), _tangents(dense, _DENSE)[places]
    # Two laps of one open chain, so that the middle lap has no seam.
    laps = np.arange(-(count // 2), count + count // 2) % count
    chain, forward = Curves.of([np.zeros((len(laps), 2))], False), np.ones((len(laps), 2))
    points = dense[even]
    for _ in range(2):
        pose = Pose.between(_as_points(reference), _as_points(points))
        table = abs(dense[places] - (pose.turn * reference + pose.shift)[:, None])
        table = np.log1p((table / (_NEAR * size * pose.scale)) ** 2)
        table += 1 - (theirs * (ours * pose.turn / pose.scale).conj()[:, None]).real
        moves, costs, _ = choose_offsets(chain, forward, table[laps], 1.0 * offsets, _STRETCH, 0, 0)
        lap = slice(count // 2, count // 2 + count)
        points = np.interp(even + moves[lap, 0], np.arange(len(dense)), dense, period=len(dense))
    return points, float(costs[lap].mean() + _STRETCH * (np.diff(moves[lap, 0]) ** 2).mean())


def _counterpart(
    reference: np.ndarray, spare: list[np.ndarray], pose: Pose, size: float
) -> np.ndarray | None:
    """Points on the ring that lies where `pose` puts the reference; it is taken out of `spare`."""
    placed = pose.turn * reference + pose.shift
    area = Curves.of([_as_points(placed)]).areas[0]
    gaps = [
        abs(_even(ring, _LEAST).mean() - placed.mean()) if 0.2 < own / area < 5 else np.inf
        for ring, own in zip(spare, Curves.of(spare).areas, strict=True)
    ]
    if min(gaps, default=np.inf) > 0.3 * size * pose.scale:
        return None
    dense = _even(spare.pop(int(np.argmin(gaps))), _DENSE * len(reference))
    start = int(_correlations(placed, dense[::_DENSE]).real.argmax())
    return _slide(reference, np.roll(dense, -_DENSE * start), size)[0]


def _correlations(reference: np.ndarray, ring: np.ndarray) -> np.ndarray:
    """For each start on `ring`, the turn that takes the reference to it; 1 is a perfect fit."""
    a, b = reference - reference.mean(), ring - ring.mean()
    return np.fft.ifft(np.fft.fft(a).conj() * np.fft.fft(b)) / np.linalg.norm(a) / np.linalg.norm(b)


def _even(ring: np.ndarray, count: int, first: complex | None = None) -> np.ndarray:
    """`count` evenly spaced complex points round a ring, from the place nearest to `first`."""
    corners = as_complex(np.concatenate([ring, ring[:1]]))
    along = np.r_[0, abs(np.diff(corners)).cumsum()]
    points = np.interp(np.arange(count) * along[-1] / count, along, corners)
    return points if first is None else np.roll(points, -int(abs(points - first).argmin()))


def _tangents(ring: np.ndarray, span: int) -> np.ndarray:
    chords = np.roll(ring, -span) - np.roll(ring, span)
    return chords / (abs(chords) + 1e-12)


def _flipped(ring: np.ndarray) -> np.ndarray:
    return ring[::-1] * (-1, 1)


def _as_points(points: np.ndarray) -> np.ndarray:
    return np.stack([points.real, points.imag], axis=-1)
