"""Make the clips in clips/ and their exact masks: python -m scripts.make_clips [FOLDER]"""

import argparse
from collections.abc import Iterable
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import ColorRange, Colorspace

from scripts import scenes
from tracker.results.masks import save_labels


def save_video(
    frames: Iterable[np.ndarray], path: Path, crf: int = 20, preset: str = "veryfast"
) -> Path:
    """RGB pictures as H.264, with a keyframe every second."""
    with av.open(str(path), "w", options={"movflags": "faststart"}) as container:
        options = {"crf": str(crf), "preset": preset, "g": str(scenes.RATE)}
        stream = container.add_stream("libx264", scenes.RATE, options)
        stream.codec_context.colorspace = stream.codec_context.color_range = 1  # BT.709, limited
        for index, picture in enumerate(frames):
            if not index:
                stream.codec_context.height, stream.codec_context.width = picture.shape[:2]
            frame = av.VideoFrame.from_ndarray(picture, "rgb24").reformat(
                format="yuv420p", dst_colorspace=Colorspace.ITU709, dst_color_range=ColorRange.MPEG
            )
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", default=Path(__file__).parents[1] / "clips")
    folder = parser.parse_args().folder
    for name, make in scenes.CLIPS.items():
        scene = make()
        (folder / name).mkdir(parents=True, exist_ok=True)
        save_video(scene, folder / f"{name}.mp4", preset="slow")
        for index in range(len(scene)):
            save_labels(scene.labels(index), folder / name / f"{index:05d}.png")


if __name__ == "__main__":
    main()
