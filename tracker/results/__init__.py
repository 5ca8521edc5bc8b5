"""What tracking leaves behind: the result file, measurements and masks."""

from tracker.results.masks import MaskWriter, label_image
from tracker.results.measures import Measurer, Measures
from tracker.results.reader import ResultFile, open_result
from tracker.results.records import FrameResults, Header, Keyframe, Options, Subject
from tracker.results.source import Source
from tracker.results.table import CsvWriter
from tracker.results.writer import ResultWriter, save_result

__all__ = [
    "CsvWriter", "FrameResults", "Header", "Keyframe", "MaskWriter", "Measurer", "Measures",
    "Options", "ResultFile", "ResultWriter", "Source", "Subject", "label_image", "open_result",
    "save_result",
]  # fmt: skip
