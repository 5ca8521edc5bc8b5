"""Shape and motion, for people who study them. docs/measure.md defines every measure."""

from tracker.results.measures.motion import MeasuredFrame, Measurer, Measures, Setup

__all__ = ["MeasuredFrame", "Measurer", "Measures", "Setup"]
