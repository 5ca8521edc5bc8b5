"""What every way of outlining a rough start provides."""

from typing import Protocol

from tracker.imaging.sampler import FrameSampler
from tracker.segmentation.prompt import Prompt
from tracker.shapes import Curves


class Segmenter(Protocol):
    def prepare(self, frame: FrameSampler) -> None:
        """Do ahead of time whatever work on a frame does not depend on the prompt."""

    def segment(
        self, frame: FrameSampler, prompt: Prompt, later: FrameSampler | None
    ) -> list[Curves]:
        """The outlines that the prompt may mean, the likeliest first; none if nothing stands out.

        What moves together between `frame` and a `later` one is probably one object.
        """
