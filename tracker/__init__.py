"""Follow an object's outline through video, and find shapes in pictures.

import tracker

for results in tracker.track_video("clip.mp4", box=(40, 60, 120, 90)):
    for result in results:
        print(result.state, result.box, result.area)
"""

from importlib import import_module
from typing import Any

__version__ = "0.2.0"

# Names load on first use, so that `tracker --help` does not wait for numba, OpenCV or PyAV.
_HOMES = {
    "FrameResults": "results",
    "Keyframe": "results",
    "Style": "render.style",
    "Index": "workflows.index",
    "Match": "localisation",
    "MultiTracker": "tracking",
    "Result": "tracking",
    "Start": "tracking",
    "State": "tracking",
    "Tracker": "tracking",
    "TrackerError": "errors",
    "edit_result": "workflows.edit",
    "export_result": "workflows.export",
    "learn": "workflows.learn",
    "locate": "workflows.locate",
    "locate_files": "workflows.locate",
    "open_result": "results",
    "open_template": "workflows.templates",
    "plot_result": "workflows.plot",
    "render_result": "workflows.render",
    "run_batch": "workflows.batch",
    "save_template": "workflows.templates",
    "track_live": "workflows.live",
    "track_video": "workflows.track",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'tracker' has no attribute {name!r}")
    return getattr(import_module(f"tracker.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
