"""The graphs, built from the weights once and kept in one archive beside the hub's cache."""

import hashlib
import zipfile
from contextlib import suppress
from pathlib import Path

from filelock import FileLock
from huggingface_hub import cached_assets_path

from tracker.guide.weights import REVISION, fetch_weights


def cached_graphs(int8: bool) -> dict[str, bytes]:
    """Each serialised graph by name. Where nothing can be written, they are built every time."""
    graphs = None
    with suppress(OSError):
        path = cached_assets_path("deformable-tracker", "guide") / _name(int8)
        if graphs := _read(path):
            return graphs
        with FileLock(path.with_suffix(".lock")):  # a batch's workers all start at once
            if graphs := _read(path):
                return graphs
            graphs = _build(int8)
            _write(path, graphs)
    return graphs or _build(int8)


def _name(int8: bool) -> str:
    """It changes with the code that writes the graphs, so an upgrade never runs stale ones."""
    recipe = hashlib.sha256(REVISION.encode())
    for source in sorted(Path(__file__).with_name("graphs").glob("*.py")):
        recipe.update(source.read_bytes())
    return f"{'int8' if int8 else 'float32'}-{recipe.hexdigest()[:12]}.zip"


def _build(int8: bool) -> dict[str, bytes]:
    from tracker.guide.graphs import build

    return build(fetch_weights(), int8)


def _read(path: Path) -> dict[str, bytes] | None:
    """None for an archive that is missing or damaged; every member has a checksum."""
    try:
        with zipfile.ZipFile(path) as archive:
            return {name: archive.read(name) for name in archive.namelist()}
    except (OSError, EOFError, zipfile.BadZipFile):
        return None


def _write(path: Path, graphs: dict[str, bytes]) -> None:
    draft = path.with_suffix(".part")
    try:
        with zipfile.ZipFile(draft, "w") as archive:
            for name, graph in graphs.items():
                archive.writestr(name, graph)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
