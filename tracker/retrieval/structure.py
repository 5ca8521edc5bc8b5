"""Search by structure: graphs of lines, corners and ribbons vote, then the best are fitted."""

import cv2
import numpy as np

from tracker.errors import TrackerError
from tracker.fitting import Pass, energy, fit
from tracker.retrieval import primitives
from tracker.retrieval.graphs import Graph
from tracker.retrieval.marks import MarkPotential, marks_of
from tracker.retrieval.ranking import FRAME, Found, best_first, smallest, summary_distances
from tracker.retrieval.store import Row, Store
from tracker.shapes import Curves, Pose, Template
from tracker.shapes.trigonometric import trigonometric_basis

_SHORTLIST = 500
_FEWEST_FITS = 30
_EDGE_WIDTH = 2.0
_PASSES = tuple(
    Pass(reach, reach / 4, smoothness=0.01, inertia=0.002, ridge=0.03, grip=0.05, contrast=0.2)
    for reach in (8, 5, 3)
)


def describe_structure(image: np.ndarray) -> dict[str, Row]:
    segments = primitives.find_segments(image)
    summary = primitives.summary(segments, image.shape[1::-1])
    return {"structure_summaries": (summary,), "structures": (segments,)} if len(segments) else {}


def drawn(curves: Curves) -> np.ndarray:
    """Curves as a line drawing that they fill."""
    x, y, w, h = curves.box
    zoom = FRAME / np.sqrt(max(w * h, max(w, h) ** 2 / 16))
    page = np.full((int(h * zoom) + 16, int(w * zoom) + 16, 3), 255, np.uint8)
    for piece, closed in zip(curves.pieces, curves.closed, strict=True):
        points = (16 * ((piece - (x, y)) * zoom + 8)).astype(np.int32)
        cv2.polylines(page, [points], bool(closed), (0, 0, 0), 1, cv2.LINE_AA, 4)
    return page


def search_structures(store: Store, image: np.ndarray, top: int) -> list[Found]:
    """The pictures whose straight edges are laid out like those of an RGB photo or drawing."""
    segments = primitives.find_segments(image)
    if len(segments) < 3:
        raise TrackerError("the query has too few straight lines; search by shape or colour")
    ids, summaries = store.summaries("structure_summaries", primitives.SUMMARY)
    rough = summary_distances(summaries, primitives.summary(segments, image.shape[1::-1]))
    rows = store.rows("structures", ids[smallest(rough, max(_SHORTLIST, top))])
    graphs = [Graph.of(kind) for kind in primitives.vertices(segments)]
    voted = []
    for number, (stored,) in rows.items():
        theirs = stored.astype(np.float32).reshape(-1, 5)
        kinds = zip(graphs, primitives.vertices(theirs), strict=True)
        scores, winners = zip(*(own.match(Graph.of(other)) for own, other in kinds), strict=True)
        voted.append((sum(scores) / 3, number, theirs, np.concatenate(winners)))
    voted.sort(key=lambda each: -each[0])
    lines = _lines(segments, 10)
    rest = Template.of(lines, trigonometric_basis(lines, 2))
    found = []
    for votes, number, theirs, winners in voted[: max(_FEWEST_FITS, top)]:
        curves, share = _fit(rest, theirs, winners)
        found.append(Found(number, float(share * votes**0.25), curves))
    return best_first(found, top)


def _lines(segments: np.ndarray, spacing: float) -> Curves:
    return Curves.of(segments[:, :4].reshape(-1, 2, 2), closed=False).resampled(spacing, 2)


def _fit(rest: Template, segments: np.ndarray, winners: np.ndarray) -> tuple[Curves, float]:
    """The query's lines that lie on `segments` once fitted, and their share of all its lines."""
    potential = MarkPotential(marks_of(_lines(segments, 6)), _EDGE_WIDTH)
    start = Template.of(rest.prototype, rest.basis, _pose(winners))
    fitted = fit(start, potential, _PASSES)
    support = -energy(fitted, potential)
    starts = fitted.curves.starts
    matched = np.add.reduceat(support, starts[:-1]) > 0.5 * np.diff(starts)
    return fitted.curves.select(matched), float(support.mean())


def _pose(winners: np.ndarray) -> Pose:
    """The pose on which most of the best-voted pairs agree."""
    best = winners[np.argsort(-winners[:, 0].real, kind="stable")[:60]]
    source, target = (np.c_[best[:, k].real, best[:, k].imag] for k in (1, 2))
    if len(best) >= 2:
        matrix, _ = cv2.estimateAffinePartial2D(
            source, target, ransacReprojThreshold=9, maxIters=400
        )
        if matrix is not None and 0.3 < abs(turn := complex(*matrix[:, 0])) < 3:
            return Pose(turn, complex(*matrix[:, 2]))
    return Pose()
