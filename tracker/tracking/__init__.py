"""The per-frame tracker: arrays in, frozen results out."""

from tracker.segmentation.start import Start
from tracker.tracking.group import MultiTracker
from tracker.tracking.readiness import is_compiled, warm_up
from tracker.tracking.result import Panels, Result, State
from tracker.tracking.settings import CUES, QUALITIES, Settings
from tracker.tracking.tracker import Tracker

__all__ = [
    "CUES",
    "QUALITIES",
    "MultiTracker",
    "Panels",
    "Result",
    "Settings",
    "Start",
    "State",
    "Tracker",
    "is_compiled",
    "warm_up",
]
