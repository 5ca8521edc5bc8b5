"""Fit the small models that outline a rough start, and print them for `segmentation/weights.py`.

python -m scripts.tuning.starts DATA [MODEL ...]

Each model builds on those before it. Beside its J on the examples stands its J on clips that it
was not fitted to, from fitting each half of the clips and scoring the other.
"""

import argparse
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, softmax

from scripts.benchmarks import marks
from scripts.benchmarks.marks import Example
from tracker.imaging.pixels import warp
from tracker.imaging.sampler import FrameSampler
from tracker.imaging.window import Window
from tracker.segmentation import ranking, weights
from tracker.segmentation.fast import detail, hints, segmenter
from tracker.segmentation.fast.field import PAIRWISE, Field
from tracker.segmentation.prompt import Prompt

Weights = dict[str, float]
Random = np.random.Generator
_NUDGE = 0.01  # of a weight, for finite differences


@dataclass(frozen=True)
class Model:
    cases: Callable[[Example, FrameSampler | None, Random], Iterator[Any]]
    fit: Callable[[list[Any], Weights], Weights]
    score: Callable[[Any, Weights], float]


def _truth(example: Example, window: Window) -> np.ndarray:
    return warp(example.mask.astype(np.float32), window.pose.matrix, window.size, 0)


def _labelled(example: Example, field: Field) -> tuple[Field, np.ndarray, np.ndarray]:
    """A field, the share of each region that is the object's, and its area over the object's."""
    window, regions = field.scene.window, field.scene.regions
    areas = regions.areas * window.pose.scale**2 / example.mask.sum()
    return field, regions.mean(_truth(example, window)), areas


def _boxed(example: Example, later: FrameSampler | None, random: Random) -> Field:
    slack = 0.25 if example.set == "drawn" else random.choice([0, 0, 0.1])
    box = marks.careless_box(example.mask, random, -slack / 5, slack)
    return hints.from_box(example.frame, later, box, Prompt())


def drawn_fields(example: Example, later: FrameSampler | None, random: Random) -> Iterator[Any]:
    yield _labelled(example, _boxed(example, later, random))
    if random.random() < 0.4 and (rings := marks.careless_polygon(example.mask, random)).area > 0:
        yield _labelled(example, hints.from_outline(example.frame, later, rings, Prompt()))


def corrected_fields(example: Example, later: FrameSampler | None, random: Random) -> Iterator[Any]:
    """The outline from a poor box, with a click on its worst error."""
    box = marks.careless_box(example.mask, random, -0.25, 0.2)
    field = hints.from_box(example.frame, None, box, Prompt())
    rings = detail.coarse_outline(field.scene, field.chances(weights.DRAWN))
    if rings.area > 0:
        click, on = marks.next_click(example.mask, rings)
        prompt = Prompt(point=(click,)) if on else Prompt(exclude=(click,))
        yield _labelled(example, hints.from_outline(example.frame, later, rings, prompt))


def _clicks(example: Example, random: Random) -> Iterator[Prompt]:
    yield Prompt(point=(marks.deepest(example.mask),))
    yield Prompt(point=(marks.careless_click(example.mask, random),))


def clicked_fields(example: Example, later: FrameSampler | None, random: Random) -> Iterator[Any]:
    for prompt in _clicks(example, random):
        reach = max(marks.tight_box(example.mask)[2:]) * random.uniform(0.55, 1)
        view = segmenter.view_round(prompt, reach)
        yield _labelled(example, hints.from_clicks(example.frame, later, view, prompt))


def fit_fields(cases: list[Any], start: Weights) -> Weights:
    """Gauss-Newton through all rounds of inference, on the area that is labelled wrongly."""
    names = list(dict.fromkeys(name for field, *_ in cases for name in field.terms))
    values = np.array([start.get(name, 0.1 * (name in PAIRWISE)) for name in names])
    for _ in range(4 if start else 9):
        curvature = np.eye(len(names)) * len(cases) * 4e-4
        slope = -curvature @ values
        for field, truth, areas in cases:
            used = [names.index(name) for name in field.terms]
            trials = values[used, None] + _NUDGE * np.eye(len(used), len(used) + 1, 1)
            chances = field.infer(trials.astype(np.float32))
            jacobian = (chances[:, 1:] - chances[:, :1]) / _NUDGE
            errors, shares = truth[field.free] - chances[:, 0], areas[field.free]
            shares = shares / (1 + 2 * shares @ errors**2) ** 2  # as in J, a disaster counts once
            curvature[np.ix_(used, used)] += (jacobian.T * shares) @ jacobian
            slope[used] += jacobian.T @ (shares * errors)
        values += np.linalg.solve(curvature + np.eye(len(names)) * len(cases) * 1e-3, slope)
    return dict(zip(names, values, strict=True))


def score_field(case: Any, fitted: Weights) -> float:
    field, truth, areas = case
    found = field.scene.regions.mean(field.chances(fitted)) > 0.5
    return (areas * truth) @ found / (1 + (areas * (1 - truth)) @ found)


def pixel_rows(example: Example, later: FrameSampler | None, random: Random) -> Iterator[Any]:
    """Every 17th pixel's terms and label, and the share of the object that each stands for."""
    field = _boxed(example, later, random)
    if ((chances := field.chances(weights.DRAWN)) > 0.5).any():
        window, allowed, terms = detail.pixel_terms(field.scene, chances)
        rows = {name: values[allowed][::17] for name, values in terms.items()}
        share = 17 * window.pose.scale**2 / example.mask.sum()
        yield rows, _truth(example, window)[allowed][::17], share


def fit_pixels(cases: list[Any], _: Weights) -> Weights:
    rows = np.vstack([np.column_stack([*terms.values()]) for terms, *_ in cases]).astype(float)
    truth = np.hstack([labels for _, labels, _ in cases])
    shares = np.hstack([np.full(len(labels), share) for _, labels, share in cases])

    def loss(values: np.ndarray) -> tuple[float, np.ndarray]:
        chances = expit(rows @ values)
        errors = chances - truth
        slope = rows.T @ (2 * shares * errors * chances * (1 - chances))
        return shares @ errors**2 + 0.005 * values @ values, slope + 0.01 * values

    return dict(zip(cases[0][0], minimize(loss, np.zeros(rows.shape[1]), jac=True).x, strict=True))


def score_pixels(case: Any, fitted: Weights) -> float:
    terms, truth, share = case
    found = sum(fitted[name] * values for name, values in terms.items()) > 0
    return share * truth[found].sum() / (1 + share * (1 - truth[found]).sum())


def _choices(propose: Callable[..., list[ranking.Candidate]]) -> Callable[..., Iterator[Any]]:
    def cases(example: Example, later: FrameSampler | None, random: Random) -> Iterator[Any]:
        for prompt in _clicks(example, random):
            if found := propose(example.frame, later, prompt):
                traits = [ranking.traits(example.frame, later, prompt, c, found) for c in found]
                yield traits, np.array([example.overlap(c.outline) for c in found])

    return cases


def _guided_candidates(*arguments: Any) -> list[ranking.Candidate]:
    from tracker.segmentation.guided import candidates

    return candidates(*arguments)


def fit_choice(cases: list[Any], start: Weights) -> Weights:
    """A softmax over each click's candidates, which learns to prefer those of a higher J.

    Only the traits that have a weight are fitted: more did worse on clips that were held out.
    """
    tables = [np.array([[row[name] for name in start] for row in traits]) for traits, _ in cases]
    spread = np.vstack(tables).std(axis=0) + 1e-6

    def loss(values: np.ndarray) -> tuple[float, np.ndarray]:
        total, slope = 0.002 * len(cases) * values @ values, 0.004 * len(cases) * values
        for table, (_, overlaps) in zip(tables, cases, strict=True):
            chances = softmax(table / spread @ values)
            total -= chances @ overlaps
            slope -= (chances * (overlaps - chances @ overlaps)) @ table / spread
        return total, slope

    values = minimize(loss, np.zeros(len(spread)), jac=True).x / spread
    return dict(zip(start, values, strict=True))


def score_choice(case: Any, fitted: Weights) -> float:
    traits, overlaps = case
    return overlaps[np.argmax([sum(w * row[name] for name, w in fitted.items()) for row in traits])]


MODELS = {
    "DRAWN": Model(drawn_fields, fit_fields, score_field),
    "CORRECTED": Model(corrected_fields, fit_fields, score_field),
    "CLICKED": Model(clicked_fields, fit_fields, score_field),
    "PIXELS": Model(pixel_rows, fit_pixels, score_pixels),
    "FAST_CHOICE": Model(_choices(segmenter.candidates), fit_choice, score_choice),
    "GUIDED_CHOICE": Model(_choices(_guided_candidates), fit_choice, score_choice),
}


def cases_of(name: str, examples: list[Example]) -> list[tuple[Example, Any]]:
    """A quarter have no later frame, as when a user has just clicked."""
    cases = []
    for seed, example in enumerate(examples):
        random = np.random.default_rng(seed)
        later = example.later if random.random() < 0.75 else None
        cases += [(example, case) for case in MODELS[name].cases(example, later, random)]
    return cases


def tune(name: str, cases: list[tuple[Example, Any]]) -> Weights:
    model, start = MODELS[name], getattr(weights, name)
    sets = np.array([example.set for example, _ in cases])
    halves = [zlib.crc32(example.clip.encode()) % 2 for example, _ in cases]
    fitted = model.fit([case for _, case in cases], start)
    others = [
        model.fit([case for (_, case), h in zip(cases, halves, strict=True) if h != half], start)
        for half in (0, 1)
    ]
    scores = np.array(
        [
            (model.score(case, fitted), model.score(case, others[half]))
            for (_, case), half in zip(cases, halves, strict=True)
        ]
    )
    for each in dict.fromkeys(sets):
        print("# {}: J {:.3f}, held out {:.3f}".format(each, *scores[sets == each].mean(axis=0)))
    return {term: round(float(value), 2) for term, value in (start | fitted).items()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("models", nargs="*", default=list(MODELS), metavar="MODEL")
    options = parser.parse_args()
    for name in options.models:
        count = 3 if name == "GUIDED_CHOICE" else 6  # each frame costs the guide a second or two
        found = [*marks.examples(options.data, count), *map(marks.drawn_example, range(3 * count))]
        if name.endswith("CHOICE"):  # faces and things in the hand are parts of what moves
            found += marks.box_examples(options.data, count // 2)
        setattr(weights, name, tune(name, cases_of(name, found)))
        print(name, "=", getattr(weights, name), flush=True)
