"""Fit the weights of the localiser's score: python -m scripts.tuning.score DATA CACHE.npz

The evidence for every hypothesis is kept in CACHE.npz; delete it after changing the search. The
figures are cross-validated, and suppress by boxes, so they differ a little from the benchmark's.
"""

import sys
from itertools import chain
from pathlib import Path

import cv2
import numpy as np

from scripts.benchmarks import still_cases
from scripts.benchmarks.ethz import CLASSES
from tracker.localisation import EdgePyramid, Search
from tracker.localisation.evidence import Evidence
from tracker.localisation.hypotheses import fit_best
from tracker.shapes.overlap import box_overlap, shared_box

SHARES = {"ethz": 1.0, "davis": 0.3, "painted": 0.5}  # the weight of each source's examples
TRUE, HIT, FALSE = 0.55, 0.5, 0.25  # box overlaps: to learn from, to count, and to learn against
QUIET = 0.96  # of ETHZ's searches for what is not there give no match at the default threshold
Table = dict[str, np.ndarray]


def gather(data: Path) -> Table:
    """A row for each hypothesis."""
    sources = {
        "ethz": still_cases.ethz(data),
        "davis": still_cases.davis(data),
        "painted": chain(*(still_cases.painted(data, "mixed", member) for member in (1, 2))),
    }
    rows, search, options = [], 0, Search(angles=(-20, 20), effort=0.7)
    for source, cases in sources.items():
        for picture, (image, questions) in enumerate(cases):
            pyramid = EdgePyramid(image)
            for question in questions:
                search += 1
                for each in fit_best(question.pattern, pyramid, options):
                    box = each.template.curves.box
                    overlaps = [0, *(box_overlap(box, truth) for truth in question.boxes)]
                    where = source, picture, question.name, search, len(question.boxes)
                    nearest = 100 * search + np.argmax(overlaps)
                    rows.append((*where, each.evidence, box, max(overlaps), nearest))
    names = "source", "picture", "name", "search", "objects", "evidence", "box", "overlap", "object"
    return dict(zip(names, map(np.array, zip(*rows, strict=True)), strict=True))


def best_of_each(groups: np.ndarray, odds: np.ndarray, rows: np.ndarray) -> np.ndarray:
    order = np.flatnonzero(rows)[np.argsort(-odds[rows])]
    return order[np.unique(groups[order], return_index=True)[1]]


def train(table: Table, rows: np.ndarray) -> np.ndarray:
    """Each object's best fit against the false ones, and against poorer fits to itself."""
    values, overlap, objects = table["evidence"], table["overlap"], table["object"]
    mean, spread = values.mean(axis=0), values.std(axis=0)
    design = np.c_[(values - mean) / spread, np.ones(len(values))]
    shares = np.array([SHARES[source] for source in table["source"]])
    odds, weights = design[:, 0], np.zeros(design.shape[1])
    ridge = np.diag([0.3] * len(mean) + [0])
    for _ in range(3):
        true = best_of_each(objects, odds, rows & (overlap >= TRUE))
        false = np.flatnonzero(rows & (overlap < FALSE))
        poor = np.flatnonzero(
            (overlap >= FALSE) & (overlap < HIT) & np.isin(objects, objects[true])
        )
        better = true[np.searchsorted(objects[true], objects[poor])]
        x = np.r_[design[true], -design[false], design[better] - design[poor]]
        counts = np.r_[3 * shares[true], shares[false], 1.5 * shares[poor]]
        for _ in range(8):
            wrong = 0.5 - 0.5 * np.tanh(x @ weights / 2)
            slope = x.T @ (counts * wrong) - ridge @ weights
            weights += np.linalg.solve((x.T * counts * wrong * (1 - wrong)) @ x + ridge, slope)
        odds = design @ weights
    return np.r_[weights[:-1] / spread, weights[-1] - weights[:-1] @ (mean / spread)]


def predict(table: Table, weights: np.ndarray) -> np.ndarray:
    return table["evidence"] @ weights[:-1] + weights[-1]


def report(title: str, table: Table, odds: np.ndarray) -> float:
    """Print the figures, and return the log odds at which ETHZ is as quiet as it should be."""
    ethz, objects = table["source"] == "ethz", table["object"]
    absent = best_of_each(table["search"], odds, table["objects"] == 0)
    threshold = float(np.quantile(odds[absent[ethz[absent]]], QUIET))
    rates, found, totals = [], 0, 0
    for name in CLASSES:
        rows = np.flatnonzero(ethz & (table["name"] == name))
        kept: dict[int, list] = {}
        seen, hits = set(), []
        for row in rows[np.argsort(-odds[rows])][:1000]:
            box, others = table["box"][row], kept.setdefault(table["search"][row], [])
            if all(
                np.prod(shared_box(box, b)[2:]) < 0.65 * min(box[2] * box[3], b[2] * b[3])
                for b in others
            ):
                others.append(box)
                hits.append(table["overlap"][row] >= HIT and objects[row] not in seen)
                seen |= {objects[row]} if hits[-1] else set()
                found += hits[-1] and odds[row] > threshold
        searches, firsts = np.unique(table["search"][rows], return_index=True)
        totals += (total := table["objects"][rows[firsts]].sum())
        rates.append(
            np.sum(hits, where=np.cumsum(np.logical_not(hits)) <= 0.4 * len(searches)) / total
        )
    print(
        f"{title}: rate {np.mean(rates):.3f} {np.round(rates, 2)}, found {found / totals:.3f}",
        end="",
    )
    for source in list(SHARES)[1:]:
        own = table["source"] == source
        hit = np.unique(objects[own & (table["overlap"] >= HIT) & (odds > threshold)])
        total = len(np.unique(table["search"][own & (table["objects"] > 0)]))
        quiet = np.mean(odds[absent[own[absent]]] < threshold)
        print(f"; {source} {len(hit) / total:.2f} found, {quiet:.2f} quiet", end="")
    print()
    return threshold


def main(table: Table) -> None:
    names = np.unique(table["name"], return_inverse=True)[1]
    classes = np.array([CLASSES.index(n) if n in CLASSES else -1 for n in table["name"]])
    by_class = np.where(classes < 0, names % 5, classes)
    for title, folds in (
        ("pictures held out", table["picture"] % 5),
        ("classes held out", by_class),
    ):
        odds = np.zeros(len(folds))
        for fold in range(5):
            odds[folds == fold] = predict(table, train(table, folds != fold))[folds == fold]
        report(title, table, odds)
    weights = train(table, names >= 0)
    threshold = report("nothing held out", table, predict(table, weights))
    pairs = ", ".join(f"{n}={w:.1f}" for n, w in zip(Evidence._fields, weights, strict=False))
    print(f"WEIGHTS = Evidence({pairs})\nBIAS = {weights[-1] - threshold:.2f}")


if __name__ == "__main__":
    cv2.setNumThreads(1)
    folder, cache = map(Path, sys.argv[1:])
    if not cache.exists():
        np.savez(cache, **gather(folder))
    main(dict(np.load(cache)))
