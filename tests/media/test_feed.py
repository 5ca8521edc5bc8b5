import os
import shutil
import ssl
import subprocess
import sys
import threading
import time
import traceback
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import quote

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scripts.make_clips import save_video
from scripts.streams import Camera, encode
from tests.media.making import make_video
from tests.webcam import number_of, numbered, plug_in, until
from tracker.errors import TrackerError
from tracker.media import devices
from tracker.media.addresses import public_name
from tracker.media.devices import PushedFrames
from tracker.media.feed import Feed
from tracker.media.streams import stated_rate


def drained(feed):
    feed.hold(False)
    return list(iter(feed.take, None))


@pytest.fixture
def clip(tmp_path):
    return save_video(map(numbered, range(12)), tmp_path / "clip.mp4")


def test_a_file_waits_then_plays_at_its_own_rate_to_its_last_frame(clip):
    feed = Feed(clip)
    assert feed.take().frame.index == 0
    assert feed.take(0.15) is None and not feed.ended
    began = time.monotonic()
    arrivals = drained(feed)
    assert time.monotonic() - began >= 11 / 25 - 0.01
    assert arrivals[-1].frame.index == 11 and feed.ended
    assert len(arrivals) + feed.skipped == 11
    for frame, _ in arrivals:
        assert number_of(frame.rgb()) == frame.index
        assert frame.time == pytest.approx(frame.index / 25)


@pytest.mark.parametrize("codec", ["libx264", "mjpeg"])
def test_a_slow_reader_gets_a_sample_of_the_start_and_then_the_newest_frame(codec):
    with Camera(map(numbered, range(240)), codec=codec) as camera:
        feed = Feed(camera.url)
        until(lambda: number_of_newest(feed) > 30)
        feed.hold(False)
        early = [feed.take().frame for _ in feed._early.frames]
        assert number_of(early[0].rgb()) == 0 and 8 < len(early) <= 16
        taken = [early[-1]]
        for _ in range(2):
            until(lambda: number_of_newest(feed) >= taken[-1].index + feed.skipped + 6)
            taken.append(feed.take().frame)
        feed.close()
    last, sent = taken[-1], taken[-1].index + feed.skipped
    assert last.index == len(early) + 1  # as in a recording
    assert number_of(last.rgb()) == sent % 240 and sent >= number_of(early[-1].rgb()) + 12
    assert codec == "mjpeg" or last.time == pytest.approx(sent / 30, abs=0.002)


def number_of_newest(feed):
    return feed._newest[0] if feed._newest else -1


def test_a_dropped_stream_reconnects_and_keeps_its_size():
    said = []
    with Camera(map(numbered, range(30)), codec="mjpeg") as camera:
        feed = Feed(camera.url, notify=said.append)
        before = feed.take().frame
        feed.hold(False)
        camera.plugged.clear()
        until(lambda: feed.reconnecting and len(camera.requests) > 1)
        while feed.take(0):
            pass
        camera.packets = encode([np.full((120, 400, 3), 200, np.uint8)], 30, "mjpeg")
        camera.plugged.set()
        after = feed.take().frame
        feed.close()
    assert after.picture.shape == before.picture.shape and after.rgb().min() > 190
    assert after.time - before.time > 0.5
    assert ["dropped" in said[0], "is back" in said[1], len(said)] == [True, True, 3]
    assert "changes size to 400x120" in said[2] and after.stored_size == (400, 120)


def test_a_video_at_a_url_is_played_once(clip):
    handler = partial(SimpleHTTPRequestHandler, directory=clip.parent)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        feed = Feed(f"http://127.0.0.1:{server.server_port}/clip.mp4")
        first, rest = feed.take(), drained(feed)
        server.shutdown()
    assert [number_of(arrival.frame.rgb()) for arrival in (first, rest[-1])] == [0, 11]
    assert rest[-1].at - first.at > 0.4


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_ends_when_its_writer_does(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    data = b"".join(encode(map(numbered, range(20)), 30, "libx264"))
    threading.Thread(target=pipe.write_bytes, args=(data,), daemon=True).start()
    assert number_of(drained(Feed(pipe))[-1].frame.rgb()) == 19


def test_a_refusal_names_the_host_but_not_the_password():
    with Camera([numbered(0)], codec="mjpeg") as camera:
        camera.plugged.clear()
        url = camera.url.replace("//", "//admin:hunter2@") + "?token=hunter2"
        with pytest.raises(TrackerError, match=r"cannot open http://127\.0\.0\.1:\d+: ") as caught:
            Feed(url)
    assert "hunter2" not in "".join(traceback.format_exception(caught.value))


@given(st.text("ab1:/@?#&=. %", max_size=8), st.text("ab1:/@?#&=. %", max_size=8))
def test_no_part_of_a_password_is_in_a_public_name(before, after):
    secret = f"zz{before}zz{after}zz"
    for url in ("rtsp://me:{}@cam/a", "http://cam/v?pwd={}", "rtsp://cam:554/user=me&password={}"):
        assert "zz" not in public_name(url.format(secret))
    assert public_name(f"rtsp://me:{quote(secret, safe='')}@cam:554/a") == "rtsp://cam:554"


def test_a_camera_is_asked_for_mjpg_and_ends_when_unplugged(monkeypatch):
    camera, said = plug_in(monkeypatch, [np.full((48, 64, 3), (200, 0, 0), np.uint8)] * 3), []
    feed = Feed("2", (1280, 720), 60, said.append)
    assert tuple(drained(feed)[-1].frame.picture[0, 0]) == (200, 0, 0)
    assert camera.device == 2 and camera.released and feed.ended
    assert [value for _, value in camera.settings] == [0x47504A4D, 1280, 720, 60]
    assert said == ["camera 2 has no 1280x720; it gives 64x48."]


def test_a_missing_or_busy_camera_is_one_line(monkeypatch):
    camera = plug_in(monkeypatch, [])
    with pytest.raises(TrackerError, match="camera 0 is missing or busy; plug it in"):
        Feed(0)
    assert camera.released


@pytest.mark.parametrize(
    ("source", "options", "cause"),
    [
        ("gone.mp4", {}, "does not exist"),
        ("admin:hunter2@camera/video", {}, "^that is no file or URL"),
        ("gone.mp4", {"size": (640, 480)}, "--size is for a camera"),
        ("gone.mp4", {"rate": 0}, "not a rate"),
        ("gone.mp4", {"rate": float("nan")}, "not a rate"),
    ],
)
def test_bad_sources(source, options, cause):
    with pytest.raises(TrackerError, match=cause):
        Feed(source, **options)


def test_a_camera_outlasts_empty_buffers_and_time_outs(monkeypatch):
    plug_in(monkeypatch, [None, numbered(1), cv2.error("empty"), None, numbered(2)])
    assert number_of(drained(Feed(0))[-1].frame.rgb()) == 2


@pytest.mark.skipif(sys.platform != "linux", reason="V4L2 is Linux's")
def test_a_device_is_opened_through_v4l2(monkeypatch):
    camera = plug_in(monkeypatch, [numbered(1)])
    drained(Feed(os.devnull))
    assert camera.backend == cv2.CAP_V4L2


def test_macos_is_given_time_to_ask_for_permission(monkeypatch):
    camera, said, answers = plug_in(monkeypatch, [numbered(7)]), [], iter([False, False, True])
    camera.isOpened = lambda: next(answers)
    monkeypatch.setattr(devices, "sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setattr(devices, "_PERMISSION_PAUSE", 0)
    assert number_of(drained(Feed(0, notify=said.append))[0].frame.rgb()) == 7
    assert next(answers, None) is None and "permission" in said[0]


def test_pushed_pictures_arrive_until_they_end():
    camera = PushedFrames("browser", numbered(1))
    feed = Feed(camera)
    assert number_of(feed.take().frame.rgb()) == 1
    camera.push(numbered(2))
    camera.end()
    assert [number_of(arrival.frame.rgb()) for arrival in drained(feed)] == [2]


def test_a_clock_of_a_thousand_ticks_is_not_a_rate(monkeypatch):
    ticks = SimpleNamespace(
        average_rate=1000, guessed_rate=1000, codec_context=SimpleNamespace(framerate=0)
    )
    monkeypatch.setattr(devices, "stated_rate", lambda _: stated_rate(ticks))
    with Camera(map(numbered, range(30)), rate=20) as camera:
        feed = Feed(camera.url)
        feed.close()
    assert feed.rate == pytest.approx(20)


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl to make a certificate")
@pytest.mark.parametrize("name", ["clip.mp4", "list.m3u8"])
def test_https_is_verified_against_the_store_or_a_given_certificate(clip, monkeypatch, name):
    monkeypatch.chdir(clip.parent)
    make_video("part.ts", 30)
    Path("list.m3u8").write_text(
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\npart.ts\n#EXT-X-ENDLIST\n"
    )
    command = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout key.pem"
        " -out own.pem -subj /CN=camera -addext subjectAltName=IP:127.0.0.1"
    )
    subprocess.run(command.split(), check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("own.pem", "key.pem")
    with ThreadingHTTPServer(("127.0.0.1", 0), SimpleHTTPRequestHandler) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        url = f"https://127.0.0.1:{server.server_port}/{name}"
        try:
            with pytest.raises(TrackerError, match="--ca-file"):
                Feed(url)
            assert drained(Feed(url, ca_file="own.pem"))
            if sys.platform == "linux":
                monkeypatch.setenv("SSL_CERT_FILE", "own.pem")
                assert drained(Feed(url))
        finally:
            server.shutdown()
