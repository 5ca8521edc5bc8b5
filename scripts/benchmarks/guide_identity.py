"""Does an object that leaves get its id back, and does a lookalike never take it?

python -m scripts.benchmarks.guide_identity DATA/davis [--quality fast] [--every 3]
"""

import argparse
from pathlib import Path

import cv2
import numpy as np

from scripts import scenes
from scripts.benchmarks.datasets import Clip, bounds, clips
from scripts.benchmarks.guide import follow, prepare
from scripts.benchmarks.measures import region_overlap
from tracker.guide import QUALITIES
from tracker.tracking import State

_LENGTH = 60
_COURSES = {
    "same side": lambda t: (np.interp(t, (24, 44), (400, 200)), 130),
    "other side": lambda t: (np.interp(t, (24, 44), (-80, 120)), 110),
    "standing by": scenes.sway((70, 120), (10, 10), 50),
}
_TEXTURES = "immunohistochemistry", "astronaut", "chelsea"


def lookalike_scene(kind: str, variant: int) -> scenes.Scene:
    """Object 1 leaves by the right for good. Object 2 has its size and colours, cut from the same
    photograph, but is turned about and has other lobes."""
    texture = _TEXTURES[variant]
    leaver = scenes.Blob(scenes.line((210, 120), (9, 0)), 40, texture=texture)
    other = _TurnedBlob(_COURSES[kind], 40, texture=texture, phase=0.7)
    return scenes.Scene((leaver, other), _LENGTH, (320, 240), noise=2)


class _TurnedBlob(scenes.Blob):
    def colours(self, distance: np.ndarray, angle: np.ndarray, t: float) -> np.ndarray:
        shrunk = distance * self.reach(angle + 2.5, t) / self.reach(angle, t)
        return super().colours(shrunk, angle + 2.5, t)


def is_taken(scene: scenes.Scene, quality: str) -> bool:
    rows, _ = follow(scene, quality, {"mask": scene.mask(0)})
    others = ((row[0], scene.mask(i, 2)) for i, row in enumerate(rows))
    return any(mask.any() and region_overlap(result.mask(), mask) > 0.3 for result, mask in others)


def pan_away(clip: Clip, quality: str) -> tuple[bool, float]:
    """With the picture slid aside until the object is out of it, and back: whether the object is
    tracked at the end, and the share of frames that are tracked on something else."""
    frames, masks = clip.frames(rgb=True)[:_LENGTH], clip.masks()
    count, (height, width) = len(frames), masks[0].shape
    far = max(x + w for x, _, w, _ in (bounds(masks[i]) for i in range(count) if masks[i].any()))
    shifts = far * np.interp(np.arange(count) / count, (0, 0.3, 0.45, 0.75), (0, 1, 1, 0))
    slides = [
        (np.float32([[1, 0, -min(round(x), width - 1)], [0, 1, 0]]), (width, height))
        for x in shifts
    ]
    slid = (
        cv2.warpAffine(frame, *slide, borderMode=cv2.BORDER_REPLICATE)
        for frame, slide in zip(frames, slides, strict=True)
    )
    rows, _ = follow(slid, quality, {"mask": masks[0]})
    overlaps = [
        region_overlap(result.mask(), cv2.warpAffine(masks[i].view(np.uint8), *slides[i]) > 0)
        if result.state is State.TRACKED
        else np.nan
        for i, (result,) in enumerate(rows)
    ]
    return overlaps[-1] > 0.3, float(np.mean(np.less(overlaps[1:], 0.3)))


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--quality", choices=QUALITIES, default="balanced")
    parser.add_argument("--every", type=int, default=1, help="take only every Nth clip")
    options = parser.parse_args()
    prepare()
    for kind in _COURSES:
        taken = [is_taken(lookalike_scene(kind, i), options.quality) for i in range(len(_TEXTURES))]
        print(f"lookalike, {kind}: takes the id in {sum(taken)} of {len(taken)} scenes", flush=True)
    outcomes = []
    for clip in clips(options.folder)[:: options.every]:
        outcomes.append(pan_away(clip, options.quality))
        print(
            "{:18} back: {}; on something else: {:.1%}".format(clip.name, *outcomes[-1]), flush=True
        )
    print("| {} | {:.0%} | {:.1%} |".format(options.quality, *np.mean(outcomes, axis=0)))


if __name__ == "__main__":
    main()
