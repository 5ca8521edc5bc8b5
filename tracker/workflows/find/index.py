"""Index a folder of pictures once, then search it."""

import os
from dataclasses import dataclass
from pathlib import Path

from tracker.errors import TrackerError
from tracker.localisation import Pattern, Search
from tracker.media.outputs import PathLike, claimed, replacing
from tracker.retrieval.store import Store, open_store
from tracker.shapes import Box
from tracker.workflows import OnProgress
from tracker.workflows.find.hits import Hit, as_json, hits_of
from tracker.workflows.find.indexing import Changes, update_index
from tracker.workflows.find.queries import Query
from tracker.workflows.find.templates import FileOrArray

_SHEET_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp")
_MOST_TILES = 1000  # a sheet of more would pass 80 megapixels


@dataclass(frozen=True)
class Index:
    """An index file. It holds nothing open, and each search sees the file as it is then."""

    path: Path
    changes: Changes | None = None
    """What `build` did, if that is where this came from."""

    @classmethod
    def build(
        cls,
        folder: PathLike,
        path: PathLike,
        *,
        jobs: int | None = None,
        scheduler: str | None = None,
        overwrite: bool = False,
        progress: OnProgress = lambda done, total: None,
    ) -> "Index":
        """Make the index of `folder` at `path`, or bring the one that is there up to date.

        `jobs` processes do the work, by default one a core, or else the Dask cluster at
        `scheduler`. `overwrite` allows an index of some other folder to be turned to this one.
        """
        changes = update_index(Path(folder), Path(path), jobs, scheduler, overwrite, progress)
        return cls(Path(path).absolute(), changes)

    @classmethod
    def open(cls, path: PathLike) -> "Index":
        with open_store(Path(path)):
            return cls(Path(path).absolute())

    def __len__(self) -> int:
        with open_store(self.path) as store:
            return len(store)

    def search(
        self,
        *,
        sketch: FileOrArray | Pattern | None = None,
        like: FileOrArray | None = None,
        region: Box | None = None,
        by: str | None = None,
        top: int = 10,
        rerank: bool = True,
        angles: tuple[float, float] = (-20, 20),
        mirror: bool = False,
        json_file: PathLike | None = None,
        sheet: PathLike | None = None,
        overwrite: bool = False,
        progress: OnProgress = lambda done, total: None,
    ) -> list[Hit]:
        """The `top` pictures that hold `sketch`, or are `like` a picture or its `region`.

        `sketch` is anything that `open_template` takes or gives; `like` is a file or an RGB array.
        With both, the sketch is sought only where the example's colour and texture are found.
        `by` is "shape", "colour", "texture" or "structure"; by default "shape" for a sketch, logo
        or silhouette and "colour" for the rest. `rerank` lets the results' own neighbours vote.
        `angles` and `mirror` are for a sketch inside photos; logos are found any way round.
        """
        query = Query(sketch, like, region, by, top, rerank, Search(angles, mirror=mirror))
        sources = [each for each in (sketch, like) if isinstance(each, str | os.PathLike)]
        _check_sheet(sheet, top)
        with claimed([json_file, sheet], inputs=[self.path, *sources], overwrite=overwrite):
            with open_store(self.path) as store:
                for output in filter(None, (json_file, sheet)):
                    _check_not_indexed(store, Path(output))
                hits = hits_of(store, query.run(store, progress))
            if json_file is not None:
                with replacing(json_file) as draft:
                    draft.write_text(as_json(hits), encoding="utf-8")
            if sheet is not None:
                from tracker.workflows.find.sheet import write_sheet  # fonts are slow to load

                write_sheet(sheet, query, hits)
        return hits


def _check_sheet(sheet: PathLike | None, top: int) -> None:
    if sheet is not None and Path(sheet).suffix.lower() not in _SHEET_SUFFIXES:
        raise TrackerError(f"{sheet} is to be a picture; end its name in .png, .jpg or .webp")
    if sheet is not None and top > _MOST_TILES:
        raise TrackerError(f"a contact sheet holds {_MOST_TILES} pictures at most; lower --top")


def _check_not_indexed(store: Store, output: Path) -> None:
    folder = store.folder.resolve()
    for path in (output.resolve(), output.parent.resolve() / output.name):
        if (
            path.exists()
            and path.is_relative_to(folder)
            and store.holds(path.relative_to(folder).as_posix())
        ):
            raise TrackerError(f"{output} is one of the indexed pictures; choose another name")
