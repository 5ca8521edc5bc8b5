"""Inspection against known truth: python -m scripts.benchmarks.inspection [SCENES]

Every scene is searched twice: with a good part, and with a 3 px chip or burr on it.
"""

import sys

import cv2
import numpy as np

from scripts.stills import PARTS, inspection_scene, part_picture
from tracker import locate, open_template

TOLERANCE = 1.5


def main() -> None:
    cv2.setNumThreads(1)
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 200
    kinds = [(name, photo) for photo in (False, True) for name in PARTS]
    templates = [open_template(part_picture(PARTS[name], photo)) for name, photo in kinds]
    good, faulty, passed, found = [], [], 0, 0
    for seed in range(count):
        name, template = kinds[seed % len(kinds)][0], templates[seed % len(kinds)]
        for kind in (None, ("missing", "extra")[seed // len(kinds) % 2]):
            image, place = inspection_scene(PARTS[name], kind, seed)
            matches = locate(template, image, tolerance=TOLERANCE, max_matches=1)
            defects = [defect for match in matches for defect in match.defects]
            if kind is None:
                right = bool(matches) and not defects
                passed += right
            else:
                right = [d.kind for d in defects] == [kind] and np.hypot(
                    *defects[0].centre - place
                ) < 6
                found += right
            (faulty if kind else good).extend(match.deviation for match in matches)
            if not right:
                seen = [(d.kind, round(d.depth, 1)) for d in defects] if matches else "no match"
                print(f"scene {seed}, {kinds[seed % len(kinds)]}, {kind}: {seen}", flush=True)
    for name, right, each in (("good", passed, good), ("with a chip or burr", found, faulty)):
        low, middle, high = np.percentile(each, [0, 50, 100])
        print(f"| {name} | {right} of {count} | {low:.2f} | {middle:.2f} | {high:.2f} |")


if __name__ == "__main__":
    main()
