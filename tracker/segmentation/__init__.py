"""From a box, a polygon or clicks to a first outline."""

from tracker.segmentation.outlining import first_outlines, is_exact, prepare
from tracker.segmentation.prompt import Prompt, prompt_of
from tracker.segmentation.start import Start, resolve

__all__ = ["Prompt", "Start", "first_outlines", "is_exact", "prepare", "prompt_of", "resolve"]
