"""Follow an object's outline through video, and find shapes in pictures.

import tracker

for results in tracker.track_video("clip.mp4", box=(40, 60, 120, 90)):
    for result in results:
        print(result.state, result.box, result.area)
"""

from importlib import import_module
from typing import Any

__version__ = "0.3.0"

# Names load on first use, so that `tracker --help` does not wait for numba, OpenCV or PyAV.
_HOMES = {
    "Defect": "localisation",
    "FrameResults": "results",
    "Keyframe": "results",
    "Style": "render.style",
    "Index": "workflows.find.index",
    "Match": "localisation",
    "MultiTracker": "tracking",
    "Result": "tracking",
    "Start": "tracking",
    "State": "tracking",
    "Tracker": "tracking",
    "TrackerError": "errors",
    "edit_result": "session.editing",
    "export_result": "workflows.report.export",
    "learn": "workflows.find.learn",
    "locate": "workflows.find.locate",
    "locate_files": "workflows.find.locate",
    "open_result": "results",
    "open_template": "workflows.find.templates",
    "plot_result": "workflows.report.plot",
    "render_result": "workflows.report.render",
    "run_batch": "workflows.parallel.batch",
    "save_template": "workflows.find.templates",
    "track_live": "workflows.track.live",
    "track_video": "workflows.track.video",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'tracker' has no attribute {name!r}")
    return getattr(import_module(f"tracker.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
