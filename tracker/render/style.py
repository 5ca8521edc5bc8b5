"""What an overlay shows. Only the standard library loads with it, so `--help` stays quick."""

from dataclasses import dataclass

from tracker.errors import TrackerError

PARTS = ("outline", "tint", "name", "confidence", "trail", "box", "points")
DEFAULT_PARTS = ("outline", "tint", "name")

Colour = tuple[int, int, int]
"""Red, green and blue, 0 to 255."""

# Bright, and far apart for the first few objects even with red-green colour blindness.
_COLOURS = (
    (0, 229, 255), (255, 196, 0), (255, 64, 160), (118, 255, 3), (255, 109, 0),
    (149, 117, 255), (255, 255, 255), (29, 233, 182), (255, 82, 82), (68, 138, 255),
)  # fmt: skip


@dataclass(frozen=True, slots=True)
class Style:
    parts: tuple[str, ...] = DEFAULT_PARTS
    """Any of `PARTS`."""
    line_width: float | None = None
    """In pixels; by default it follows the picture's size."""
    colours: tuple[str, ...] = ()
    """CSS names or `#rrggbb`, for objects 1, 2, ... and then round again."""

    def __post_init__(self) -> None:
        for part in self.parts:
            if part not in PARTS:
                raise TrackerError(f"cannot draw {part!r}; choose from {','.join(PARTS)}, or none")
        if self.line_width is not None and not 0 < self.line_width <= 100:
            raise TrackerError(f"line width {self.line_width:g} is out of range; give up to 100")
        for name in self.colours:
            if not colour_named(name):
                raise TrackerError(f"{name!r} is not a colour; give a name or #rrggbb")

    def colour(self, object: int) -> Colour:
        chosen = self.colours and colour_named(self.colours[(object - 1) % len(self.colours)])
        return chosen or _COLOURS[(object - 1) % len(_COLOURS)]


def colour_named(name: str) -> Colour | None:
    """From a CSS name or `#rrggbb`; None if it is neither."""
    from PIL import ImageColor

    try:
        red, green, blue = ImageColor.getrgb(name)[:3]
    except ValueError:
        return None
    return red, green, blue
