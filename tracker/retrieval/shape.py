"""Search among logos and silhouettes (after Zhong 1997, 7.1): shortlist, match, then fit."""

import numpy as np

from tracker.fitting import Pass, energy, fit
from tracker.localisation.chains import lengths
from tracker.retrieval import invariants, neighbours
from tracker.retrieval.figures import OUTLINE_POINTS, Figure
from tracker.retrieval.hough import hough_poses
from tracker.retrieval.marks import MarkPotential, marks_of
from tracker.retrieval.outlines import Outlines
from tracker.retrieval.ranking import Found, best_first, score_of, smallest, summary_distances
from tracker.retrieval.store import Row, Store
from tracker.shapes import Curves, Pose, Template
from tracker.shapes.trigonometric import trigonometric_basis

_SHORTLIST = 1500
_FEWEST_FITS = 20
_FIT_POINTS = 120
_EDGE_WIDTH = 1.5  # figure units
_PASSES = tuple(
    Pass(reach, reach / 3, smoothness=0.01, inertia=0.003, ridge=ridge, grip=0.05,
         contrast=0.05, pose_damping=(0, 0.1, 0))
    for reach, ridge in ((6, 0.1), (3, 0.03))
)  # fmt: skip
_HALF_SCORE = 0.04  # the product of the distances that scores 0.5
_OBJECTIVE = 0.4  # the power of the fit's objective in that product
_BENDING = 3e-5  # the weight of the deformation cost in the objective
_CLOSE_FITS = 8  # this many leaders are fitted from a second pose too: symmetry misleads the votes
_ALIKE, _LEADERS = 40, 20  # a shape's neighbours are sought among those alike and those in the lead


def describe_shape(curves: Curves) -> dict[str, Row]:
    """The rows that stand for a figure, given in its picture's frame."""
    figure = Figure.of(curves)
    series = invariants.harmonics(figure)
    pose = np.array([figure.pose.scale, figure.pose.shift.real, figure.pose.shift.imag])
    parts = figure.outlines.view(np.float32), series.view(np.float32), figure.marks, pose
    return {"shape_summaries": (invariants.summary(figure, series),), "shapes": parts}


def search_shapes(
    store: Store, curves: Curves, top: int, rerank: bool, among: list[int] | None = None
) -> list[Found]:
    """The figures most like `curves`, with the curves as fitted to each."""
    query = Figure.of(curves)
    shortlist = _Shortlist(store, query, max(_SHORTLIST, top), among)
    if not shortlist.ids:
        return []
    distances = shortlist.distances()
    if rerank and len(distances) >= neighbours.FEWEST:
        distances /= neighbours.relevance(distances, shortlist.neighbours) ** 0.5
    templates = _templates(query)
    found = []
    for rank, i in enumerate(smallest(distances, max(top, _FEWEST_FITS))):
        _, _, marks, (scale, x, y) = shortlist.rows[i]
        marks = marks.astype(np.float32).reshape(-1, 4)
        fitted, objective = _fit(query, templates, marks, 2 if rank < _CLOSE_FITS else 1)
        score = score_of(distances[i] * objective**_OBJECTIVE / _HALF_SCORE)
        found.append(Found(shortlist.ids[i], score, fitted.moved(Pose.of(x, y, 0, scale))))
    return best_first(found, top)


class _Shortlist:
    """The figures whose summaries are nearest the query's, nearest first."""

    def __init__(self, store: Store, query: Figure, count: int, among: list[int] | None) -> None:
        # Through the gaps of an open sketch, the small ball would roll inside it.
        watertight = np.average(query.strokes.closed, weights=np.diff(query.strokes.starts)) > 0.5
        self._series = invariants.harmonics(query)
        own = invariants.summary(query, self._series)
        own = own if watertight else own[: invariants.LOOSE_SUMMARY]
        ids, summaries = store.summaries("shape_summaries", invariants.SUMMARY)
        if among is not None:
            allowed = np.isin(ids, among)
            ids, summaries = ids[allowed], summaries[allowed]
        rough = summary_distances(summaries, own)
        rows = store.rows("shapes", ids[smallest(rough, count)])
        self.ids, self.rows = list(rows), list(rows.values())
        kept = np.searchsorted(ids, self.ids)
        self._rough, self._summaries = rough[kept], summaries[kept]
        self._harmonics = _stacked(self.rows, 1, invariants.HARMONICS)
        outlines = np.vstack([_stacked(self.rows, 0, (2, OUTLINE_POINTS)), query.outlines[None]])
        self._outlines = Outlines(outlines if watertight else outlines[:, 1:])

    def distances(self) -> np.ndarray:
        """From the query: those by outline, by inner strokes and by summary, multiplied."""
        count = len(self.ids)
        outline = self._outlines.distances(count, np.arange(count))
        strokes = invariants.harmonic_distances(self._series, self._harmonics)
        return (outline + 0.005) * (strokes + 0.01) ** 0.5 * (self._rough + 0.01) ** 0.25

    def neighbours(self, one: int, leaders: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        rough = summary_distances(self._summaries, self._summaries[one])
        near = smallest(rough, 4 * _ALIKE)
        strokes = invariants.harmonic_distances(self._harmonics[one], self._harmonics[near])
        others = np.union1d(near[smallest(rough[near] * strokes, _ALIKE)], leaders[:_LEADERS])
        return others, self._outlines.distances(one, others) * rough[others] ** 0.5


def _stacked(rows: list[Row], column: int, shape: tuple[int, int]) -> np.ndarray:
    values = np.array([row[column] for row in rows], np.float16).astype(np.float32)
    return values.view(np.complex64).reshape(len(rows), *shape)


def _templates(query: Figure) -> list[Template]:
    """The query and its mirror image, free to bend."""
    each = lengths(query.strokes)
    spacing = max(2.0, each.sum() / _FIT_POINTS)
    curves = query.strokes.select(each >= min(1.5 * spacing, each.max())).resampled(spacing, 3)
    sides = curves, curves.at(curves.points * (1, -1))
    return [Template.of(side, trigonometric_basis(side, 3)) for side in sides]


def _fit(
    query: Figure, templates: list[Template], marks: np.ndarray, poses: int
) -> tuple[Curves, float]:
    """The fitted query and its objective, which also counts the marks that it leaves bare."""
    potential, probes = MarkPotential(marks, _EDGE_WIDTH), marks[::2].astype(np.float64)
    fits = []
    for mirrored, pose in hough_poses(query.marks, marks, poses):
        rest = templates[mirrored]
        fitted = fit(Template.of(rest.prototype, rest.basis, pose), potential, _PASSES)
        cover = MarkPotential(marks_of(fitted.curves), _EDGE_WIDTH).costs(
            Curves.of([probes[:, :2]]), np.ascontiguousarray(probes[:, 2:]), np.zeros(1)
        )
        misfit = 1 + (energy(fitted, potential).mean() + cover.mean()) / 2
        fits.append((fitted.curves, float(misfit) + _BENDING * fitted.deformation_cost))
    return min(fits, key=lambda each: each[1])
