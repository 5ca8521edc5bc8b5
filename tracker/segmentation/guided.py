"""Outlining a rough start with the guide, which proposes; what the user marked decides."""

from tracker import guide
from tracker.guide.view import View
from tracker.imaging.frame import Frame
from tracker.segmentation.encodings import encoded
from tracker.segmentation.prompt import Prompt
from tracker.segmentation.regions import patched, without_specks
from tracker.shapes import Curves

_SIDE = 1024


class GuidedSegmenter:
    def prepare(self, frame: Frame) -> None:
        encoded(frame, View((0, 0, *frame.size), (_SIDE, _SIDE)))

    def segment(self, frame: Frame, prompt: Prompt, later: Frame | None) -> list[Curves]:
        encoding = encoded(frame, View((0, 0, *frame.size), (_SIDE, _SIDE)))
        view, given = encoding.view, prompt.outline
        box = prompt.box or (given.box if given and not prompt.exact else None)
        mask = view.logits(given) if given else None
        masks = guide.load().decode(encoding, prompt.point, prompt.exclude, box, mask)
        found = [
            without_specks(view.outline(logits), 0.01, prompt.point) for logits in masks.logits
        ]
        if given and prompt.exact:
            for click in prompt.point + prompt.exclude:
                given = patched(given, found[0], click, click in prompt.point)
            return [given]
        if box or len(prompt.point + prompt.exclude) > 1:
            return found[:1]
        return sorted(found[1:], key=lambda rings: -rings.area)
