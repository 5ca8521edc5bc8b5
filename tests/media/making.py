"""Small videos and results with known contents."""

from fractions import Fraction
from pathlib import Path

import av
import numpy as np

from tracker.media.video import open_video
from tracker.results import FrameResults, Header, Options, ResultWriter, Source, Subject
from tracker.results.source import fingerprint
from tracker.shapes import Curves
from tracker.tracking import Result, State

SIZE = (160, 96)
RED = (200, 40, 60)


def card(number, size=SIZE):
    """Grey, red in the top-left corner, with `number` in black and white bars along the bottom."""
    width, height = size
    picture = np.full((height, width, 3), 128, np.uint8)
    picture[: height // 2, : width // 2] = RED
    bits = (number >> (np.arange(width) * 8 // width)) & 1
    picture[height * 3 // 4 :] = 255 * bits[:, None]
    return picture


def number_on(rgb):
    height, width = rgb.shape[:2]
    bars = rgb[height * 7 // 8, (2 * np.arange(8) + 1) * width // 16, 1]
    return int((bars > 128) @ (1 << np.arange(8)))


def make_video(
    path, pictures=30, *, codec="libx264", layout="yuv420p", times=None, options=None, muxing=None,
    matrix=None, sound=None, beep=1.0, setup=None, sample_rate=44100, speakers="stereo",
):  # fmt: skip
    """`pictures` may be a count of cards. `sound` names a codec: silence, with a tone at `beep`."""
    pictures = [card(i) for i in range(pictures)] if isinstance(pictures, int) else pictures
    with av.open(str(path), "w", container_options=muxing or {}) as file:
        stream = file.add_stream(
            codec, 25, {"g": "12", "bf": "2", "b": "2M"} if options is None else options
        )
        encoder = stream.codec_context
        encoder.height, encoder.width = pictures[0].shape[:2]
        encoder.pix_fmt, encoder.thread_count = layout, 1
        tick = encoder.time_base = Fraction(1, 25 if times is None else 1000)
        if matrix:
            encoder.colorspace = {"ITU709": 1, "ITU601": 6, "BT2020": 9}[matrix]
        if setup:
            setup(stream)
        audio = sound and file.add_stream(sound, sample_rate, layout=speakers)
        times = np.arange(len(pictures)) / 25 if times is None else times
        for picture, time in zip(pictures, times, strict=True):
            frame = av.VideoFrame.from_ndarray(picture, "rgb24")
            full = layout.startswith("yuvj")
            frame = frame.reformat(
                format=layout, dst_colorspace=matrix, dst_color_range=1 + full, threads=1
            )
            frame.pts, frame.time_base = round(time / tick), tick
            file.mux(stream.encode(frame))
        file.mux(stream.encode())
        if audio:
            clock = np.arange(int(times[0] * sample_rate), int((times[-1] + 0.04) * sample_rate))
            since = clock / sample_rate - times[0] - beep
            tone = 0.5 * np.sin(2000 * np.pi * since) * ((since >= 0) & (since < 0.1))
            frame = av.AudioFrame.from_ndarray(np.float32([tone, tone]), "fltp", "stereo")
            frame.sample_rate, frame.pts = sample_rate, int(clock[0])
            frame.time_base = Fraction(1, sample_rate)
            file.mux(audio.encode(frame) + audio.encode())
    return Path(path)


def circle(x, y, radius):
    """Clockwise on screen; a negative radius gives a hole."""
    angles = np.linspace(0, 2 * np.pi, 100, endpoint=False) * np.sign(radius)
    return np.column_stack([x + abs(radius) * np.cos(angles), y + abs(radius) * np.sin(angles)])


def seen(*rings, object=1, size=SIZE, state=State.TRACKED, confidence=0.9, **fields):
    return Result(object, state, confidence, size, Curves.of(rings), **fields)


def lost(object=1, size=SIZE):
    return Result(object, State.LOST, 0, size)


def make_result(video, frames, objects=(Subject(1),), keyframes=(), **options):  # noqa: B008
    """`frames` maps frame numbers to lists of results. The file lies beside the video."""
    opened = open_video(video)
    source = Source(str(video), opened.size, opened.rate, fingerprint(video))
    path = video.with_suffix(".jsonl")
    with ResultWriter(
        path, Header(source, Options(**options), tuple(objects), tuple(keyframes))
    ) as writer:
        for frame, results in frames.items():
            writer.write(FrameResults(frame, opened.rate and frame / opened.rate, results))
        writer.finish()
    return path
