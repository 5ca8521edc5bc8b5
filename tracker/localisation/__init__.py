"""Find a sketch or an example object in a picture."""

from tracker.localisation.coarse import propose
from tracker.localisation.drawings import from_picture
from tracker.localisation.match import Defect, Match
from tracker.localisation.pattern import AppearanceFit, AppearanceModel, Candidate, Pattern
from tracker.localisation.pyramid import EdgePyramid
from tracker.localisation.search import locate, refine
from tracker.localisation.settings import Search
from tracker.localisation.sources import from_curves, from_mask, from_photo, from_rings

__all__ = [
    "AppearanceFit",
    "AppearanceModel",
    "Candidate",
    "Defect",
    "EdgePyramid",
    "Match",
    "Pattern",
    "Search",
    "from_curves",
    "from_mask",
    "from_photo",
    "from_picture",
    "from_rings",
    "locate",
    "propose",
    "refine",
]  # fmt: skip
