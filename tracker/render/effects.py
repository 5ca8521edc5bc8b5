"""The effects by name, and what can be set about each."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields

from tracker.errors import TrackerError
from tracker.picture import Picture
from tracker.render.covers import Cover
from tracker.render.crop import SteadyCrop
from tracker.render.hiding import hide
from tracker.render.mattes import blur_background, cut_out, matte
from tracker.render.paths import Course, spans_of
from tracker.shapes import Size
from tracker.tracking.result import Result

Painter = Callable[[Picture, int, Sequence[Result]], Picture]
"""Makes an output picture from a frame's picture, number and results."""
Spans = dict[int, list[tuple[int, int]]]

MAX_EDGE = 500  # pixels of growth or feathering

_SETTINGS = {
    "blur": ("strength", "grow", "feather"),
    "pixelate": ("strength", "grow", "feather"),
    "blur-background": ("strength", "grow", "feather"),
    "cutout": ("grow", "feather"),
    "matte": ("grow", "feather"),
    "crop": ("size",),
}


@dataclass(frozen=True, slots=True)
class Effect:
    """None leaves a setting to follow the size of the object or the picture."""

    name: str
    strength: float | None = None
    """Multiplies the blur's radius or the blocks' side."""
    grow: float | None = None
    """Pixels by which the edge moves out, or in if negative."""
    feather: float | None = None
    """Pixels over which the edge fades."""
    size: Size | None = None
    """Of the crop."""

    def __post_init__(self) -> None:
        if self.name not in _SETTINGS:
            raise TrackerError(
                f"there is no effect {self.name!r}; choose from {', '.join(_SETTINGS)}"
            )
        for field in fields(self)[1:]:
            if getattr(self, field.name) is not None and field.name not in _SETTINGS[self.name]:
                raise TrackerError(f"--{field.name} does nothing for {self.name}; leave it out")
        ranges = {"strength": (0.1, 10), "grow": (-MAX_EDGE, MAX_EDGE), "feather": (0, MAX_EDGE)}
        for name, (low, high) in ranges.items():
            if (value := getattr(self, name)) is not None and not low <= value <= high:
                raise TrackerError(f"--{name} {value:g} is out of range; give {low} to {high}")

    @property
    def hides(self) -> bool:
        return self.name in ("blur", "pixelate")

    def prepare(
        self, courses: dict[int, Course], frames: range, rate: float, size: Size
    ) -> tuple[Painter, Spans]:
        """The painter for these frames, and each object's spans that the user should look at."""
        strength, grow, feather = self.strength or 1, self.grow or 0, self.feather
        if self.hides:
            covers = {object: Cover(course, rate) for object, course in courses.items()}
            doubtful = {object: cover.doubtful for object, cover in covers.items()}
        else:
            doubtful = {object: spans_of(c.frames, ~c.tracked) for object, c in courses.items()}
        if self.name == "crop":
            crop = SteadyCrop(courses.values(), frames, rate, size, self.size)

        def paint(picture: Picture, frame: int, results: Sequence[Result]) -> Picture:
            if self.hides:
                return hide(
                    picture, frame, list(covers.values()), pixelate=self.name == "pixelate",
                    strength=strength, grow=grow, feather=feather,
                )  # fmt: skip
            if self.name == "crop":
                return crop.apply(picture, frame)
            alpha = matte(results, size, grow, feather)
            if self.name == "blur-background":
                return blur_background(picture, alpha, strength)
            return cut_out(picture, alpha) if self.name == "cutout" else alpha

        return paint, doubtful
