"""Templates: curves, poses, deformation bases and rasterising."""

from tracker.shapes.basis import Basis
from tracker.shapes.curves import Box, Curves
from tracker.shapes.outline import Spline
from tracker.shapes.pose import Pose
from tracker.shapes.raster import Size, coverage, fill, oriented, trace
from tracker.shapes.template import Template

__all__ = [
    "Basis",
    "Box",
    "Curves",
    "Pose",
    "Size",
    "Spline",
    "Template",
    "coverage",
    "fill",
    "oriented",
    "trace",
]
