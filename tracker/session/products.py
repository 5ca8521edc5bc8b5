"""What can be made from a result, and the command line that makes the same."""

import os
import shlex
import subprocess
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from tracker.errors import TrackerError
from tracker.render.effects import SETTINGS
from tracker.session.base import Json

LABELS = "Labels and masks"
"""The group of the products whose objects have classes."""

_FIELDS: dict[str, Json] = {
    "background": {"label": "Background", "type": "backdrop", "hint": "transparent"},
    "strength": {"label": "Strength", "type": "number", "hint": "1"},
    "grow": {"label": "Grow, pixels", "type": "number", "hint": "automatic"},
    "feather": {"label": "Feather, pixels", "type": "number", "hint": "automatic"},
    "size": {"label": "Size", "type": "text", "hint": "such as 640x480"},
    "overlay": {"label": "Draw", "type": "text", "hint": "outline,tint,name"},
    "full_length": {"label": "Keep frames that were not tracked", "type": "flag"},
    "frames": {"label": "As a folder of PNG pictures", "type": "flag"},
    "points": {"label": "Points a piece", "type": "text", "hint": "40"},
    "simplify": {"label": "Simplify, pixels", "type": "number", "hint": "0"},
    "lost_as_absent": {"label": "Take lost objects to be absent", "type": "flag"},
    "fps": {"label": "True frame rate", "type": "number", "hint": "the file's"},
    "anchor": {"label": "Place objects by", "type": "choice", "choices": ["", "centre", "foot"]},
    "moving_camera": {"label": "The camera moves", "type": "flag"},
}
"""The settings that the page offers, in order. Each but `frames` is an option of a command."""

_EFFECTS = {
    "overlay": ("Outlines", "The video with the outlines drawn on it."),
    "blur": (
        "Blur",
        "Hide the objects. Where one is lost, all is hidden until you mark it Absent.",
    ),
    "pixelate": ("Pixelate", "Hide the objects behind coarse blocks."),
    "cutout": ("Cut out", "The objects alone: transparent, or on a colour, picture or video."),
    "blur-background": ("Blur background", "The objects sharp, and all else soft."),
    "matte": ("Matte", "White objects on black, for compositing."),
    "crop": ("Follow", "A crop that keeps the objects in the middle."),
}
_TABLES = {"csv": "Each frame", "summary": "Summary", "points": "Points"}
_LABELS = {"imagej": "ImageJ", "blender": "Blender"}
_PLOTS = {"motion": "Motion plot", "occupancy": "Occupancy map", "edge": "Edge map"}
_OPTIONS = {"zones": "zone", "lines": "line", "first": "from", "last": "to"}


@dataclass(frozen=True, slots=True)
class Product:
    id: str
    command: str
    """`render`, `export` or `plot`."""
    group: str
    title: str
    about: str
    keywords: frozenset[str]
    """Those that its function takes, of the ones that the page can give."""
    suffix: str | None
    """None for a folder."""

    def view(self) -> Json:
        fields = [{"name": name, **one} for name, one in _FIELDS.items() if name in self.keywords]
        if "max_error" in self.keywords:  # simplifying would give up its steady points
            fields = [field for field in fields if field["name"] != "simplify"]
        words = {"id": self.id, "group": self.group, "title": self.title, "about": self.about}
        return words | {"fields": fields}

    def settings(self, values: Mapping[str, Any]) -> Json:
        """What was typed in its fields, as keywords. An empty field is left out."""
        given = {name: values.get(name) for name in _FIELDS if name in self.keywords}
        return typed(given, _FIELDS)


@cache
def products() -> dict[str, Product]:
    # Plotting takes a second to import, which opening a video should not wait for.
    from tracker.workflows.report.export import FORMATS
    from tracker.workflows.report.plot import KINDS

    found = []
    for name, (title, about) in _EFFECTS.items():
        keywords = frozenset({*SETTINGS.get(name, ["overlay"]), "full_length", "frames"})
        found.append(Product(name, "render", "Video", title, about, keywords, ".mp4"))
    for name, kind in sorted(FORMATS.items(), key=lambda pair: pair[0] in _TABLES):
        group = "Measurements" if name in _TABLES else LABELS
        title = _TABLES.get(name) or _LABELS.get(name, name.upper())
        found.append(
            Product(name, "export", group, title, f"{kind.title}.", kind.options, kind.suffix)
        )
    for name, plot in KINDS.items():
        title, about = _PLOTS.get(name, name), f"{plot.title}."
        found.append(Product(name, "plot", "Measurements", title, about, plot.options, ".png"))
    return {product.id: product for product in found}


def product_named(name: str) -> Product:
    if name not in products():
        raise TrackerError(f"cannot make {name!r}; choose from {', '.join(products())}")
    return products()[name]


def typed(values: Mapping[str, Any], fields: Mapping[str, Json]) -> Json:
    """The fields that are filled in, each as its type."""
    found: Json = {}
    for name, value in values.items():
        if name in fields and value and (text := str(value).strip()):
            kind = fields[name]["type"]
            try:
                found[name] = float(text) if kind == "number" else kind == "flag" or text
            except ValueError:
                raise TrackerError(
                    f"{text!r} is not a number for {fields[name]['label']!r}; write it as 1.5"
                ) from None
    return found


def command_line(words: Iterable[str], keywords: Mapping[str, Any]) -> str:
    """A command with keywords as its options, quoted for this system's shell."""
    # A file whose name begins with a dash would be taken for an option.
    line = ["tracker", *(f"./{word}" if word.startswith("-") else word for word in words)]
    for name, values in keywords.items():
        option = "-o" if name == "output" else f"--{_OPTIONS.get(name, name).replace('_', '-')}"
        for value in values if isinstance(values, list) else [values]:
            text = f"{value:g}" if isinstance(value, float) else str(value)
            line += [option] if value is True else [option, text]
    return subprocess.list2cmdline(line) if os.name == "nt" else shlex.join(line)
