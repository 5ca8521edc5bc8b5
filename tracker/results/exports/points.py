"""A table of points that keep their places on the object: `frame,object,point,x,y`."""

from pathlib import Path

import numpy as np

from tracker.errors import TrackerError
from tracker.results.exports.labels import Labels
from tracker.results.exports.splines.pieces import PieceFollower
from tracker.results.rings import as_points
from tracker.tracking import Result


def write(labels: Labels, path: Path) -> None:
    followers = {s.id: PieceFollower(labels.points) for s in labels.header.objects if labels.points}
    with path.open("w", encoding="ascii", newline="\n") as stream:
        stream.write("frame,object,point,x,y\n")
        for results, seen, _ in labels.outlined():
            for result in seen:
                points = _few(result, followers[result.object]) if followers else _all(result)
                stream.writelines(
                    f"{results.frame},{result.object},{id},{x:.2f},{y:.2f}\n"
                    for id, (x, y) in points
                )


def _few(result: Result, follower: PieceFollower) -> list[tuple[int, np.ndarray]]:
    pieces = follower.follow(result)
    return [pair for one in pieces for pair in enumerate(as_points(one.points), one.first_id)]


def _all(result: Result) -> list[tuple[int, np.ndarray]]:
    if result.spline is None:
        raise TrackerError(
            "this result keeps no control points; give --points a number, or track the video again"
        )
    return list(zip(result.control_ids.tolist(), result.control_points, strict=True))
