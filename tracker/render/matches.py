"""A picture with the matches that were found in it."""

from collections.abc import Sequence

import numpy as np

from tracker.localisation import Match
from tracker.render.overlay import draw_curves


def draw_matches(image: np.ndarray, matches: Sequence[Match]) -> np.ndarray:
    """An RGB copy with each outline drawn and captioned with its number and score."""
    captions = [f"{number}: {match.score:.2f}" for number, match in enumerate(matches, 1)]
    return draw_curves(image, [match.curves for match in matches], captions)
