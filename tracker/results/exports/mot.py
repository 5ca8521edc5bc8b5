"""MOTChallenge: a box a line, with frames and pixels counted from 1."""

from pathlib import Path

from tracker.results.exports.labels import Labels


def write(labels: Labels, path: Path) -> None:
    with path.open("w", encoding="ascii", newline="\n") as stream:
        for results, seen, _ in labels.outlined():
            for result in seen:
                x, y, w, h = result.curves.box
                # Evaluators ignore ground truth whose seventh column is below 1.
                stream.write(
                    f"{results.frame + 1},{result.object},{x + 1:.2f},{y + 1:.2f},{w:.2f},{h:.2f},"
                    "1,-1,-1,-1\n"
                )
