"""The per-frame tracker: arrays in, frozen results out."""

from tracker.tracking.result import Panels, Result, State
from tracker.tracking.settings import CUES, Settings
from tracker.tracking.start import Start

__all__ = ["CUES", "Panels", "Result", "Settings", "Start", "State"]
