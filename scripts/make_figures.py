"""Make the pictures of docs/measure.md and docs/export.md: python -m scripts.make_figures"""

import tempfile
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

import tracker
from scripts import cvat_model, scenes
from scripts.steady_scenes import on_the_ground

ROOT = Path(__file__).parents[1]
ZONE, LINE = "feeder:380,90 540,90 540,280 380,280", "gate:290,330 290,30"


def _tracked(name: str, work: Path) -> Path:
    clip, result = ROOT / "clips" / name, work / f"{name}.jsonl"
    video, mask = clip.with_suffix(".mp4"), clip / "00000.png"
    tracker.track_video(video, mask=mask, names=[name], result=result, quality="fast").finish()
    return result


def _keep(figure: Path, name: str) -> None:
    with Image.open(figure) as image:
        image.thumbnail((1100, 1100), Image.Resampling.LANCZOS)
        image.convert("RGB").save(ROOT / "docs" / name, quality=82, optimize=True)


def _spline_figure(result: Path, work: Path) -> Figure:
    """Two keyframes of a CVAT export, and what CVAT draws halfway between them."""
    export = tracker.export_result(result, work / "tracks.xml", points=20).path
    _, first, last, *_ = (
        int(one.get("frame")) for one in ElementTree.parse(export).iter("polygon")
    )
    shown, scene = cvat_model.shown(export), scenes.blob()
    figure = Figure(figsize=(9, 3.3), dpi=120, layout="constrained")
    for axes, frame in zip(figure.subplots(1, 3), (first, (first + last) // 2, last), strict=True):
        (corners,), keyed = shown[frame, 1], frame in (first, last)
        axes.imshow(scene.frame(frame), extent=(0, *scene.size, 0))
        axes.plot(
            *np.vstack([corners, corners[0]]).T, "o-", color="gold", markersize=5 if keyed else 2
        )
        x, y = scene.blobs[0].course(frame)
        axes.set(xlim=(x - 110, x + 110), ylim=(y + 110, y - 110), xticks=[], yticks=[])
        axes.set_title(f"frame {frame}: {'keyframe' if keyed else 'interpolated'}")
    return figure


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        work, scene = Path(folder), on_the_ground(upright=True)
        blob, ground = _tracked("blob", work), scene.tracked(work, quality="fast")
        plots = {
            "zones": (blob, {"zones": [ZONE], "lines": [LINE]}),
            "plane": (ground, scene.options),
            "occupancy": (blob, {"kind": "occupancy", "moving_camera": True}),
            "edge": (_tracked("ring", work), {"kind": "edge", "window": 5}),
        }
        for name, (result, options) in plots.items():
            _keep(
                tracker.plot_result(result, work / f"{name}.png", **options).path,
                f"measure-{name}.jpg",
            )
        _spline_figure(blob, work).savefig(work / "spline.png")
        _keep(work / "spline.png", "export-spline.jpg")


if __name__ == "__main__":
    main()
