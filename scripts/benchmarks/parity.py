"""Do our graphs compute what `transformers` does? Three frames, from each kind of prompt.

python -m scripts.benchmarks.parity DATA/davis/horsejump-low.mp4 [--side 384]
"""

import argparse
from pathlib import Path

import cv2
import numpy as np
from scipy.special import expit

from scripts.benchmarks import sam2
from scripts.benchmarks.datasets import Clip, bounds
from tracker.guide.network import Network
from tracker.guide.view import View
from tracker.imaging.sampler import FrameSampler
from tracker.shapes.overlap import mask_overlap


def ours(network: Network, frames: list[np.ndarray], **prompt) -> list[np.ndarray]:
    """Each frame's logits, with memories made as the stock predictor makes them."""
    size = frames[0].shape[1::-1]
    memories, logits = [], []
    for frame in frames:
        encoding = network.encode(FrameSampler.of(frame), View((0, 0, *size), size))
        if memories:
            masks = network.recall(encoding, memories[:1], memories[:0:-1])
        else:
            masks = network.decode(encoding, **prompt)
        choice = masks.single if "box" in prompt and not memories else masks.best
        logits.append(masks.logits[choice])
        large = cv2.resize(logits[-1], size)
        mask = expit(large) if memories else np.float32(large > 0)
        memories.append(network.memorise(encoding, mask, masks.pointers[choice]))
    return logits


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("video", type=Path)
    parser.add_argument("--side", type=int, default=384)
    arguments = parser.parse_args()
    clip, size = Clip(arguments.video), (arguments.side,) * 2
    frames = [cv2.resize(frame, size) for frame in clip.frames(rgb=True)[:6:2]]
    mask = cv2.resize(clip.masks()[0].view(np.uint8), size)
    x, y, w, h = box = bounds(mask)
    click = cv2.minMaxLoc(cv2.distanceTransform(mask, cv2.DIST_L2, 3))[3]
    cases = {
        "click": ({"points": [click]}, [click], [1]),
        "box": ({"box": box}, [(x, y), (x + w, y + h)], [2, 3]),
    }
    networks = {"float32": Network(int8=False), "int8": Network(int8=True)}
    print("| prompt | arithmetic | largest difference in logits | least overlap of masks |")
    for name, (prompt, points, labels) in cases.items():
        # The reference counts from a pixel's centre, and we count from its corner.
        given = {"points": np.array(points) - 0.5, "labels": np.array(labels)}
        theirs = sam2.track(np.array(frames), **given)["logits"]
        for arithmetic, network in networks.items():
            logits = np.array(ours(network, frames, **prompt))
            overlap = min(map(mask_overlap, logits > 0, theirs > 0))
            print(f"| {name} | {arithmetic} | {abs(logits - theirs).max():.3f} | {overlap:.4f} |")


if __name__ == "__main__":
    main()
