"""Find a template in picture files, and write what was found."""

import json
import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from tracker import localisation
from tracker.errors import TrackerError
from tracker.localisation import EdgePyramid, Match, Pattern, Search
from tracker.media.images import IMAGE_SUFFIXES, list_images, read_image
from tracker.media.outputs import PathLike, claimed, replacing, replacing_folder
from tracker.workflows import OnProgress
from tracker.workflows.find.templates import open_template
from tracker.workflows.parallel.pool import map_jobs

_VERSION = 1
_FEW = 4  # up to this many pictures are done sooner than more processes can start


@dataclass(frozen=True, slots=True)
class Located:
    """What came of one picture."""

    image: str
    """Its name, as it was given."""
    matches: Sequence[Match] = ()
    error: str | None = None
    passed: bool | None = None
    """With a tolerance: whether a part was found, and every part that was found passed."""


@dataclass(frozen=True, slots=True)
class _Job:
    image: str
    annotated: Path | None
    mask: Path | None


def locate(
    template: Pattern | PathLike, image: np.ndarray | EdgePyramid | PathLike, **options: Any
) -> list[Match]:
    """Every instance of `template` in `image`, a file or an RGB or grey array, best first.

    The options are the fields of `localisation.Search`, such as `angles=(-20, 20)`. With
    `tolerance=`, in pixels, each match is inspected, and has `deviation`, `passed` and `defects`.
    """
    pattern = template if isinstance(template, Pattern) else open_template(template)
    pixels = read_image(image) if isinstance(image, str | os.PathLike) else image
    return localisation.locate(pattern, pixels, **options)


def locate_files(
    template: Pattern | PathLike,
    images: Iterable[PathLike],
    *,
    json_file: PathLike | None = None,
    output: PathLike | None = None,
    masks: PathLike | None = None,
    overwrite: bool = False,
    protect: Iterable[PathLike | None] = (),
    jobs: int | None = None,
    progress: OnProgress | None = None,
    **options: Any,
) -> list[Located]:
    """Search pictures, and folders of them, on all cores. One that fails does not stop the rest.

    `output` and `masks` are folders, for annotated pictures and for masks. `protect` names further
    files, such as the template's, that no output may replace.
    """
    Search(**options)
    names = _expanded(images)
    for folder in (Path(name) for name in (output, masks) if name is not None):
        if folder.suffix.lower() in IMAGE_SUFFIXES and not folder.is_dir():
            raise TrackerError(f"{folder} would be a folder of pictures; leave out {folder.suffix}")
    folders = [Path(folder).resolve() for folder in (output, masks) if folder is not None]
    inputs = [*names, *protect, None if isinstance(template, Pattern) else template]
    in_new_folder = json_file is not None and any(
        Path(json_file).resolve().parent == folder and not folder.exists() for folder in folders
    )
    files = [None if in_new_folder else json_file]
    with claimed(files, [output, masks], inputs=inputs, overwrite=overwrite):
        pattern = template if isinstance(template, Pattern) else open_template(template)
        found = _search_all(
            partial(_search, pattern, options), names, output, masks, jobs, progress
        )
        if json_file is not None:
            with replacing(json_file) as draft:
                draft.write_text(as_json(found), encoding="utf-8")
    return found


def _search_all(
    search: Callable[[_Job], Located],
    names: list[str],
    output: PathLike | None,
    masks: PathLike | None,
    jobs: int | None,
    progress: OnProgress | None,
) -> list[Located]:
    with ExitStack() as stack:
        drafts = [
            f if f is None else stack.enter_context(replacing_folder(f)) for f in (output, masks)
        ]
        work = _plan(names, *drafts)
        workers = 1 if jobs is None and len(work) <= _FEW else jobs
        done: dict[str, Located] = {}
        for job, outcome in map_jobs(search, work, workers=workers):
            if isinstance(outcome, TrackerError):
                outcome = Located(job.image, error=str(outcome))
            done[job.image] = outcome
            if progress is not None:
                progress(len(done), len(work))
        found = [done[name] for name in names]
        if all(one.error for one in found):
            others = f" (and none of the other {len(found) - 1} could be searched)"
            raise TrackerError(f"{found[0].error}{others if len(found) > 1 else ''}")
    return found


def as_json(found: Sequence[Located]) -> str:
    document = {
        "version": _VERSION,
        "matches": [_record(one.image, match) for one in found for match in one.matches],
        "errors": [{"image": one.image, "error": one.error} for one in found if one.error],
    }
    if any(one.passed is not None for one in found):
        document["failed"] = [one.image for one in found if not one.passed]
    return json.dumps(document) + "\n"


def _record(image: str, match: Match) -> dict[str, Any]:
    def rounded(values: Any, places: int = 2) -> Any:
        return np.round(values, places).tolist()

    record = {
        "image": image,
        "score": rounded(match.score, 4),
        "box": rounded(match.box),
        "centre": rounded(match.centre),
        "angle": rounded(match.angle),
        "scale": rounded(match.scale, 4),
        "mirrored": match.mirrored,
        "objective": rounded(match.objective, 4),
        "outlines": [rounded(piece) for piece in match.outlines],
        "closed": match.curves.closed.tolist(),
    }
    if match.deviation is not None:
        defects = [
            {
                "kind": defect.kind,
                "depth": rounded(defect.depth),
                "centre": rounded(defect.centre),
                "outline": rounded(defect.outline),
            }
            for defect in match.defects
        ]
        record |= {
            "deviation": rounded(match.deviation),
            "passed": match.passed,
            "defects": defects,
        }
    return record if match.landmarks is None else record | {"landmarks": rounded(match.landmarks)}


def _expanded(images: Iterable[PathLike]) -> list[str]:
    """Each picture once, with folders replaced by what they hold."""
    names = []
    for image in [images] if isinstance(images, str | os.PathLike) else images:
        inside: Sequence[PathLike] = list_images(image) if Path(image).is_dir() else []
        names += [os.fspath(path) for path in inside or [image]]
    if not names:
        raise TrackerError("there are no pictures to search; name at least one")
    return list(dict.fromkeys(names))


def _plan(names: list[str], output: Path | None, masks: Path | None) -> list[_Job]:
    """Outputs take their picture's name, with a number where two pictures share one."""
    taken: set[str] = set()
    work = []
    for name in names:
        stem, copies = Path(name).stem, 1
        while stem.casefold() in taken:
            copies += 1
            stem = f"{Path(name).stem}-{copies}"
        taken.add(stem.casefold())
        suffix = ".jpg" if Path(name).suffix.lower() in (".jpg", ".jpeg") else ".png"
        work.append(
            _Job(name, output and output / (stem + suffix), masks and masks / f"{stem}.png")
        )
    return work


def _search(pattern: Pattern, options: dict[str, Any], job: _Job) -> Located:
    image = read_image(job.image)
    try:
        matches = localisation.locate(pattern, image, **options)
    except TrackerError as error:
        raise TrackerError(f"{job.image}: {error}") from None
    if job.annotated is not None:
        from tracker.render.matches import draw_matches

        Image.fromarray(draw_matches(image, matches)).save(
            job.annotated, quality=92, compress_level=3
        )
    if job.mask is not None:
        _save_mask(job.mask, matches, image.shape[:2])
    if options.get("tolerance") is None:
        return Located(job.image, matches)
    return Located(job.image, matches, passed=bool(matches) and all(m.passed for m in matches))


def _save_mask(path: Path, matches: list[Match], shape: tuple[int, ...]) -> None:
    """Each pixel holds the number of the best match that covers it."""
    from tracker.results.masks import MAX_ID, save_labels

    labels = np.zeros(shape, np.uint8 if len(matches) <= MAX_ID else np.uint16)
    for number in range(len(matches), 0, -1):
        np.copyto(labels, number, where=matches[number - 1].mask())
    if labels.dtype == np.uint8:
        save_labels(labels, path)
    else:
        Image.fromarray(labels).save(path)
