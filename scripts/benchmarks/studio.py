"""How quickly the studio answers, timed in Chromium. It prints the rows of its page in docs/.

python -m scripts.benchmarks.studio [start] [jump] [live] [hour]
"""

import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import av
import cv2
import numpy as np
import psutil
from playwright.sync_api import expect
from skimage import data

from scripts.browser import User, chromium, studio
from tracker.media.video import open_video
from tracker.results import FrameResults, Header, Source, Subject, codec, save_result
from tracker.shapes import Curves, Spline
from tracker.tracking import Result, State

RATE, HOUR, LOOP = 30, 108_000, 60
HD, FULL_HD, SMALL = (1280, 720), (1920, 1080), (640, 360)

# Each time runs from the user's event to the drawing of what was asked for.
_TIMER = """() => {
    window.times = [];
    let began = null;
    for (const kind of ["pointerup", "keydown"]) {
        addEventListener(kind, (event) => (began = event.timeStamp), true);
    }
    const canvas = document.querySelector(".stage > canvas");
    let shown = JSON.stringify(canvas.dataset);
    window.drawn = 0;
    new MutationObserver(() => {
        if (shown === JSON.stringify(canvas.dataset)) return;
        shown = JSON.stringify(canvas.dataset);
        window.drawn += 1;
        window.latest = performance.now();
        if (began !== null) window.times.push(performance.now() - began);
        began = null;
    }).observe(canvas, { attributes: true });
}"""


def row(what, target, measured):
    print(f"| {what} | {target} | {measured} |", flush=True)


def pictures(size, count):
    """A photo with a little noise, which sways."""
    width, height = size
    photo = cv2.resize(data.coffee(), (width + 80, height + 40))
    noise = np.random.default_rng(0).integers(0, 6, (height + 64, width, 3), np.uint8)
    for frame in range(count):
        x, y = (round(half + half * np.sin(2 * np.pi * frame / LOOP)) for half in (40, 20))
        yield cv2.add(photo[y : y + height, x : x + width], noise[frame % 64 :][:height])


def write_video(path, size, group, length):
    """One group of pictures is encoded, and repeated."""
    once = path.with_name("once.mp4")
    with av.open(once, "w") as container:
        options = {"preset": "veryfast", "x264-params": f"keyint={group}:scenecut=0"}
        stream = container.add_stream("libx264", RATE, options, width=size[0], height=size[1])
        for picture in pictures(size, group):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture)))
        container.mux(stream.encode())
    with av.open(once) as source, av.open(path, "w") as container:
        model = source.streams.video[0]
        stream = container.add_stream_from_template(model)
        packets = [(bytes(p), p.pts, p.dts, p.is_keyframe) for p in source.demux(model) if p.size]
        for shift in range(0, length // group * model.duration, model.duration):
            for content, pts, dts, is_keyframe in packets:
                packet = av.Packet(content)
                packet.pts, packet.dts, packet.is_keyframe = pts + shift, dts + shift, is_keyframe
                packet.stream, packet.time_base = stream, model.time_base
                container.mux(packet)
    once.unlink()


def write_result(path, video, objects):
    """Wavy outlines of 100 control points each, in every frame."""
    source, turns = Source.of(video), np.linspace(0, 2 * np.pi, 100, endpoint=False)
    width, height = video.size

    def result(frame, id):
        ring = width / 14 * (1 + 0.2 * np.sin(5 * turns + frame / 5)) * np.exp(1j * turns)
        ring += complex(width * (0.1 + (id - 1) % 5 / 5), height * (0.3 + 0.4 * (id > 5)))
        spline = Spline(Curves.of([np.column_stack([ring.real, ring.imag])]), np.arange(100))
        found = Result(id, State.TRACKED, 0.9, video.size, spline.curves())
        return replace(found, spline=spline)

    ids = range(1, objects + 1)
    loop = [FrameResults(0, 0, [result(frame, id) for id in ids]) for frame in range(LOOP)]
    tails = [codec.line(codec.dump_frame(one, False)).partition(b'"objects"')[2] for one in loop]
    head = b'{"type":"frame","frame":%d,"time":%.6f,"objects"'
    lines = (head % (i, i / RATE) + tails[i % LOOP] for i in range(video.count()))
    save_result(path, Header(source, objects=tuple(map(Subject, ids))), lines, complete=True)


def timed(user, act, values):
    """The milliseconds that each act takes to show."""
    user.page.evaluate("window.times = []")
    for done, value in enumerate(values, 1):
        act(value)
        deadline = time.monotonic() + 120
        while user.page.evaluate("window.times.length") < done:
            assert time.monotonic() < deadline, user.page.locator("#notices").inner_text()
            user.page.wait_for_timeout(50)
    return np.array(user.page.evaluate("window.times"))


def spread(times):
    return f"median {np.median(times):.0f} ms, worst {times.max():.0f} ms"


def launched(browser, server, size, began):
    user = User(browser, server.address, size)
    user.page.locator(".stage > canvas[data-frame], .home .tile").first.wait_for()
    return user, f"{time.perf_counter() - began:.1f} s"


def start(browser, folder):
    write_video(folder / "hd.mp4", HD, LOOP, LOOP)
    began = time.perf_counter()
    with studio(folder) as server:
        user, seconds = launched(browser, server, HD, began)
        row("from the command to the first screen", "2 s", seconds)
        user.page.close()
    began = time.perf_counter()
    with studio(folder, "hd.mp4") as server:
        user, seconds = launched(browser, server, HD, began)
        row("from the command to a video's first frame", "2 s", seconds)
        user.page.evaluate(_TIMER)

        def click(place):
            user.page.mouse.click(*user.at(*place[:2]), button=place[2])

        first = timed(user, click, [(600, 250, "left")])
        row("the first click, made at once, with the guide still to load", "", f"{first[0]:.0f} ms")
        user.page.wait_for_timeout(1500)
        further = [(790, 520), (330, 450), (500, 470), (900, 300), (640, 640), (620, 90)]
        clicks = [(*place, ("left", "right")[i % 2]) for i, place in enumerate(further)]
        row("a further click, 720p", "150 ms", spread(timed(user, click, clicks)))
        user.page.close()


def jump(browser, folder):
    for group in (LOOP, 250):
        write_video(folder / f"{group}.mp4", FULL_HD, group, 1500)
        write_result(folder / f"{group}.jsonl", open_video(folder / f"{group}.mp4"), 3)
        with studio(folder, f"{group}.jsonl") as server:
            user = User(browser, server.address, FULL_HD)
            user.sees_frame(0)
            user.page.evaluate(_TIMER)
            if group == LOOP:
                steps = timed(user, user.page.keyboard.press, ["ArrowRight"] * 20)
                row("a step to the next frame, 1080p", "50 ms", spread(steps))
                play(user)
            frames = np.random.default_rng(1).integers(200, 1500, 10)
            jumps = timed(user, lambda frame, user=user: user.type("Frame", str(frame)), frames)
            row(f"a jump, 1080p, a keyframe every {group} frames", "300 ms", spread(jumps))
            user.page.close()


def play(user):
    timed(user, user.page.keyboard.press, ["Space"])
    count = "[window.drawn, window.latest]"
    before = user.page.evaluate(count)
    user.page.wait_for_timeout(4000)
    frames, elapsed = np.subtract(user.page.evaluate(count), before)
    user.page.keyboard.press("Space")
    user.page.wait_for_timeout(300)
    shown = f"{1000 * frames / elapsed:.1f} frames/s"
    row("playing 1080p with three outlines", f"{RATE} frames/s", shown)


def live(browser, folder):
    with studio(folder) as server:
        user = User(browser, server.address, HD)
        user.press("Use the camera")
        user.press("Mirror")
        user.page.locator(".figures:not(:empty)").wait_for()
        user.drag((330, 10), (900, 580))
        user.press("Follow 1 object")
        expect(user.page.locator(".objects .state")).to_contain_text("% sure")
        readings = []
        for _ in range(12):
            user.page.wait_for_timeout(550)
            words = user.page.locator(".figures").inner_text().split()
            readings.append((float(words[0]), float(words[2])))
        rate, delay = np.median(readings[2:], axis=0)
        measured = f"{delay:.0f} ms, at {rate:.0f} frames/s"
        row("live delay from the browser's camera, 720p, one object", "60 ms", measured)
        user.page.close()


def hour(browser, folder):
    write_video(folder / "hour.mp4", SMALL, LOOP, HOUR)
    write_result(folder / "hour.jsonl", open_video(folder / "hour.mp4"), 10)
    megabytes = (folder / "hour.jsonl").stat().st_size / 1e6
    with studio(folder) as server:
        user = User(browser, server.address, SMALL)
        user.button("hour.jsonl").wait_for()
        user.page.wait_for_timeout(2500)  # the time that it takes to find a file in the list
        began = time.perf_counter()
        with user.page.expect_response("**/ask/timeline?*"):
            user.press("hour.jsonl")
            user.sees_frame(0)
            opened = time.perf_counter() - began
        what = f"opening an hour's result with ten objects ({megabytes:.0f} MB)"
        row(what, "2 s", f"{opened:.1f} s; its timeline at {time.perf_counter() - began:.1f} s")
        user.page.evaluate(_TIMER)
        processes, used = [psutil.Process(server.pid), *renderers()], []
        for frames in np.random.default_rng(2).integers(0, HOUR, (3, 30)):
            timed(user, lambda frame: user.type("Frame", str(frame)), frames)
            user.page.request_gc()
            user.page.wait_for_timeout(300)
            server_memory, *others = (process.memory_info().rss / 1e6 for process in processes)
            used.append(f"{server_memory:.0f} + {max(others):.0f}")
        row(
            "memory of server + tab, after 30, 60 and 90 jumps in it",
            "flat",
            f"{', '.join(used)} MB",
        )
        user.page.close()


def renderers():
    children = psutil.Process().children(recursive=True)
    return [child for child in children if "--type=renderer" in " ".join(child.cmdline())]


def main():
    parts = {part.__name__: part for part in (start, jump, live, hour)}
    with tempfile.TemporaryDirectory() as scratch:
        camera = Path(scratch, "camera.y4m")  # raw, so that the browser need not decode it
        with camera.open("wb") as stream:
            stream.write(b"YUV4MPEG2 W%d H%d F%d:1 Ip C420jpeg\n" % (*HD, RATE))
            for picture in pictures(HD, LOOP):
                stream.write(b"FRAME\n" + cv2.cvtColor(picture, cv2.COLOR_RGB2YUV_I420).tobytes())
        with chromium(camera) as browser:
            for name in sys.argv[1:] or parts:
                (folder := Path(scratch, name)).mkdir()
                parts[name](browser, folder)


if __name__ == "__main__":
    main()
