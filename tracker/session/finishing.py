"""An order for one product: its preview, its command line, and the file itself."""

import shutil
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tracker.errors import TrackerError
from tracker.media.pixels import to_rgb
from tracker.media.source import Video
from tracker.parsing import parse_size, parse_words
from tracker.render.effects import Effect
from tracker.render.overlay import Overlay
from tracker.render.style import Style, colour_named
from tracker.session.base import Json
from tracker.session.drawings import keywords_of
from tracker.session.folder import Folder
from tracker.session.products import LABELS, Product, command_line, product_named
from tracker.session.saving import save_version
from tracker.session.versions import ResultVersion
from tracker.workflows import OnProgress
from tracker.workflows.report.preview import EffectPreview

_CHOICE = {"render": "effect", "export": "format", "plot": "kind"}
_MOST_COLOURS = 1000
_LEFT_OUT = 5  # by how much a frame that will not be written is dimmed


@dataclass(frozen=True, slots=True)
class Order:
    product: Product
    keywords: Json
    """As the command line has them."""
    name: str
    """Of the file or folder."""
    folder: Folder

    @classmethod
    def of(
        cls,
        version: ResultVersion,
        folder: Folder,
        colour: Callable[[int], str],
        name: str,
        values: Json,
        objects: list[int] | None,
        span: list[int] | None,
    ) -> "Order":
        product = product_named(name)
        keywords: Json = {} if name == "overlay" else {_CHOICE[product.command]: name}
        keywords |= product.settings(values)
        drawn = {k: v for k, v in keywords_of(version.drawings).items() if k in product.keywords}
        if drawn and keywords.get("moving_camera"):
            drawn["at"] = _frame_drawn_on(version)
        elif drawn and product.command == "plot":
            drawn["at"] = version.drawings[-1].frame
        keywords |= drawn
        # Objects named horse and rider should not both come out with the class "object".
        unclassed = [s for s in version.subjects if s.name and not s.label]
        if product.group == LABELS and (
            own := [s for s in unclassed if s.id in (objects or [s.id])]
        ):
            keywords["label"] = [f"{subject.id}={subject.name}" for subject in own]
        if objects is not None:
            if not objects:
                raise TrackerError("every object is left out; tick at least one")
            keywords["objects"] = ",".join(str(version.subject(id).id) for id in objects)
        if span and product.command == "render":
            keywords["first"], keywords["last"] = span[0], span[-1]
        if name == "overlay" and version.colours:
            highest = max((subject.id for subject in version.subjects), default=1)
            keywords["colour"] = [colour(id + 1) for id in range(min(highest, _MOST_COLOURS))]
        transparent = name == "cutout" and "background" not in keywords
        suffix = (
            None if keywords.pop("frames", False) else ".mov" if transparent else product.suffix
        )
        stem = Path(version.source.path).stem
        return cls(
            product, keywords, f"{stem}.{name}{suffix}" if suffix else f"{stem}-{name}", folder
        )

    def command_line(self, result: Path) -> str:
        words = self.product.command, self.folder.name_of(result)
        return command_line(words, {**self.keywords, "output": self.name})

    def arguments(self) -> Json:
        """The keywords as Python's functions take them."""
        keywords = dict(self.keywords)
        if self.product.id == "overlay":
            parts = parse_words(keywords.pop("overlay", ",".join(Style().parts)))
            keywords["style"] = Style(parts, None, tuple(keywords.pop("colour", ())))
        if (background := keywords.get("background")) and not colour_named(background):
            keywords["background"] = self.folder.resolve_all(background)
        return keywords

    def make(
        self, version: ResultVersion, into: Path, progress: OnProgress
    ) -> tuple[Path, list[str]]:
        """The file, with a folder zipped, and the notes that the user should read."""
        import tracker

        # The saved file may be rewritten while this is read.
        result, output = into / "result.jsonl", into / self.name
        save_version(version, result)
        make = getattr(tracker, f"{self.product.command}_result")
        target = f"{output}/" if self.name.endswith(f"-{self.product.id}") else output
        notes = make(result, target, **self.arguments(), progress=progress).notes
        result.unlink()
        if output.is_dir():
            packed = shutil.make_archive(str(output), "zip", output)
            shutil.rmtree(output)
            output = Path(packed)
        return output, [note.replace(str(result), "The result") for note in notes]


class Previewer:
    """Frames as an order would write them. It keeps the last effect, which is slow to set up."""

    def __init__(self, reopen: Callable[[], Video]) -> None:
        self._reopen, self._lock = reopen, threading.Lock()
        self._video: Video | None = None
        self._kept: tuple[ResultVersion, Json, EffectPreview] | None = None

    def picture(self, version: ResultVersion, order: Order, frame: int) -> np.ndarray:
        keywords = order.arguments()
        first, last = version.frames[[0, -1]].tolist() if len(version.frames) else (0, -1)
        first, last = max(first, keywords.get("first", 0)), min(last, keywords.get("last", last))
        ids = [int(id) for id in keywords["objects"].split(",")] if "objects" in keywords else None
        with self._lock:
            video = self._video = self._video or self._reopen()
            if not first <= frame <= last:
                return video.frame(frame).rgb() // _LEFT_OUT
            if "style" in keywords:
                shown = [r for r in version.get(frame) or () if ids is None or r.object in ids]
                return to_rgb(Overlay(keywords["style"]).draw(video.frame(frame).picture, shown))
            if not self._kept or self._kept[:2] != (version, keywords):
                self._drop()
                preview = EffectPreview(version, video, _effect(keywords), ids)
                self._kept = version, keywords, preview
            return self._kept[2].picture(frame)

    def close(self) -> None:
        with self._lock:
            self._drop()
            if self._video:
                self._video.close()

    def _drop(self) -> None:
        kept, self._kept = self._kept, None
        if kept:
            kept[2].close()


def _effect(keywords: Json) -> Effect:
    settings = {name: keywords.get(name) for name in ("strength", "grow", "feather", "background")}
    size = parse_size(keywords["size"]) if "size" in keywords else None
    return Effect(keywords["effect"], size=size, **settings)


def _frame_drawn_on(version: ResultVersion) -> int:
    first, *others = sorted({drawing.frame for drawing in version.drawings})
    if others:
        raise TrackerError(
            f"zones and lines were drawn on frames {first} and {others[0]};"
            " with a moving camera, draw them all on one"
        )
    return first
