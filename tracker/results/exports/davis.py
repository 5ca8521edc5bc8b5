"""DAVIS: a palette PNG for each frame, whose index is the object."""

from pathlib import Path

from tracker.errors import TrackerError
from tracker.results.exports.labels import Labels
from tracker.results.masks import VOID, label_image, save_labels


def write(labels: Labels, path: Path) -> None:
    if any(subject.id >= VOID for subject in labels.header.objects):
        raise TrackerError(f"DAVIS masks hold objects up to {VOID - 1}; choose some with --objects")
    for results, seen, known in labels.outlined():
        image = label_image(seen, labels.size)
        if not known:  # every frame needs a file, but this one cannot say what is background
            image[image == 0] = VOID
        save_labels(image, path / f"{results.frame:05d}.png", labels.header.objects)
