"""Learning a model from example files, and reporting on it."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tracker.errors import TrackerError
from tracker.formats.models import save_model
from tracker.learning import learn_model
from tracker.learning.training import LEAST
from tracker.localisation import Pattern
from tracker.media.outputs import PathLike, check_outputs, claimed, replacing
from tracker.parsing import Objects, parse_objects
from tracker.shapes import Curves
from tracker.workflows import OnProgress
from tracker.workflows.find.examples import Example, Gatherer

MAX_LANDMARKS = 500
_FIGURES = (".png", ".svg", ".pdf", ".jpg", ".jpeg")


@dataclass(frozen=True, slots=True, eq=False)
class Learned:
    template: Pattern
    """The model, as `open_template` would give it."""
    examples: int
    """How many were read."""
    explained: tuple[float, ...]
    """Each mode's share of their variance."""
    suspects: tuple[tuple[str, str], ...]
    """The name of each example that looks mislabelled, and why."""
    notes: tuple[str, ...]


def learn(
    examples: PathLike | Iterable[PathLike],
    output: PathLike | None = None,
    *,
    figure: PathLike | None = None,
    images: PathLike | None = None,
    objects: Objects | None = None,
    outlines: bool = False,
    shape_only: bool = False,
    keep_all: bool = False,
    overwrite: bool = False,
    progress: OnProgress | None = None,
) -> Learned:
    """Learn a template from folders or files of landmarks, masks or tracking results.

    The keywords are the options of `tracker learn`. Only the files that are named are written.
    """
    sources = [
        Path(p) for p in ([examples] if isinstance(examples, str | os.PathLike) else examples)
    ]
    if output is not None and Path(output).suffix.lower() != ".npz":
        raise TrackerError(f"{output} must end in .npz, the format of models")
    if figure is not None and Path(figure).suffix.lower() not in _FIGURES:
        raise TrackerError(f"cannot tell how to write {figure}; end it .png, .svg, .pdf or .jpg")
    check_outputs([output, figure], inputs=sources, overwrite=overwrite)
    chosen = None if objects is None else parse_objects(objects)
    gatherer = Gatherer(None if images is None else Path(images), chosen, outlines, shape_only)
    gatherer.gather(sources)
    check_outputs([output, figure], inputs=set(gatherer.inputs), overwrite=overwrite)
    found, notes = gatherer.examples, gatherer.notes
    _check_enough(found, sources)

    def pictures(indices: list[int]) -> Iterator[np.ndarray]:
        for done, index in enumerate(indices):
            if progress is not None:
                progress(done, len(indices))
            if (read := found[index].picture) is not None:
                yield read()

    is_outline, shown = found[0].is_outline, found[0].picture is not None
    curves = _in_one_order(found)
    training = learn_model(curves, is_outline, pictures if shown else None, keep_all)
    if training.mirrored:
        notes.append(
            f"Flipped to face as the others do: {len(training.mirrored)}, such as"
            f" {found[training.mirrored[0]].name}. Search with --mirror to find both ways."
        )
    if not (shown or is_outline or shape_only):
        notes.append("No pictures were found, so the model takes its landmarks to lie on edges.")
    with claimed([output, figure], overwrite=overwrite), ExitStack() as outputs:
        if output is not None:
            save_model(outputs.enter_context(replacing(output)), training.model)
        if figure is not None:
            from tracker.render.modes import modes_figure

            drawn = modes_figure(training, [Path(example.name).name for example in found])
            drawn.savefig(outputs.enter_context(replacing(figure)))
    suspects = tuple((found[outlier.example].name, outlier.reason) for outlier in training.outliers)
    explained = tuple(training.model.shape.explained.tolist())
    return Learned(training.model.pattern(), len(found), explained, suspects, tuple(notes))


def _check_enough(found: list[Example], sources: list[Path]) -> None:
    if len(found) < LEAST:
        names = f" ({', '.join(example.name for example in found)})" if found else ""
        raise TrackerError(
            f"too few examples in {', '.join(map(str, sources[:3]))}: {len(found)}{names};"
            f" give at least {LEAST} that show the whole object"
        )
    if found[0].is_outline:
        return
    counts = [len(example.curves.points) for example in found]
    usual = Counter(counts).most_common(1)[0][0]
    for example, count in zip(found, counts, strict=True):
        if count != usual:
            raise TrackerError(
                f"{example.name} has {count} landmarks but {found[counts.index(usual)].name} has"
                f" {usual}; mark the same ones in each, or pass --outlines if they are outlines"
            )
    if usual > MAX_LANDMARKS:
        raise TrackerError(
            f"{found[0].name} has {usual:,} landmarks; give at most {MAX_LANDMARKS}, or pass"
            " --outlines"
        )


def _in_one_order(found: list[Example]) -> list[Curves]:
    """Where most files give their landmarks the same names, those say which is which."""
    sets = [frozenset(example.names or ()) for example in found]
    usual, count = Counter(sets).most_common(1)[0]
    if not usual or 2 * count <= len(found):
        return [example.curves for example in found]
    first, ordered = found[sets.index(usual)], []
    for example, own in zip(found, sets, strict=True):
        if own and own != usual:
            raise TrackerError(
                f"{example.name} has a landmark {min(own - usual)!r} where {first.name} has"
                f" {min(usual - own)!r}; give them the same names"
            )
        places = {name: i for i, name in enumerate(example.names or first.names or ())}
        order = [places[name] for name in first.names or ()]
        ordered.append(first.curves.at(example.curves.points[order]))
    return ordered
