"""The commands in a real window, on a virtual screen of their own."""

import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack, contextmanager

import cv2
import numpy as np
import pytest
from PIL import ImageGrab

from scripts.make_clips import save_video
from scripts.streams import Camera
from tests.footage import SIZE, TWO, overlap
from tests.spoiled import spoiled_result
from tests.webcam import PATIENCE, until
from tracker import TrackerError, open_result, open_template
from tracker.media.video import open_video
from tracker.ui.window import Window

TOOLS = ("Xvfb", "xdotool", "openbox")
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="DISPLAY is X11's")


@contextmanager
def running(words, **options):
    with subprocess.Popen(words, text=True, **options) as process:
        try:
            yield process
        finally:
            process.terminate()
            try:
                process.wait(10)
            except subprocess.TimeoutExpired:
                process.kill()


@pytest.fixture(scope="module")
def display(tmp_path_factory):
    if missing := [tool for tool in TOOLS if not shutil.which(tool)]:
        pytest.skip(f"needs {', '.join(missing)}")
    if cv2.currentUIFramework() != "QT":
        pytest.skip("needs the opencv-python wheel, which has windows")
    home = tmp_path_factory.mktemp("home")
    words = [
        "Xvfb",
        "-displayfd",
        "1",
        "-screen",
        "0",
        "1280x900x24",
        "-nolisten",
        "tcp",
        "-noreset",
    ]
    with running(words, stdout=-1, stderr=subprocess.DEVNULL) as server:
        name = f":{server.stdout.readline().strip()}"
        env = {"DISPLAY": name, "HOME": str(home), "PATH": os.environ["PATH"]}
        manager = ["openbox", "--sm-disable", "--startup", f"touch {home / 'ready'}"]
        with running(manager, env=env, stderr=subprocess.DEVNULL):
            until((home / "ready").exists, "the window manager")
            yield name


class User:
    """Each step waits until the title shows that it has been taken."""

    def __init__(self, process):
        self.process, self.window, self.title = process, "", ""

    def do(self, *words):
        words = ["xdotool", *map(str, words)]
        return subprocess.run(
            words, capture_output=True, text=True, timeout=PATIENCE
        ).stdout.strip()

    def sees(self, pattern):
        def shown():
            assert self.process.poll() is None, self.process.stderr.read()
            self.window = self.do("getactivewindow")
            self.title = self.window and self.do("getwindowname", self.window)
            return re.search(pattern, self.title) and self.title.endswith(" - tracker")

        until(shown, pattern)

    def key(self, key, then):
        self.do("key", key)
        self.sees(then)

    def point(self, x, y):
        """Where `x, y` is in the window, in xdotool's words."""
        return "mousemove", "--window", self.window, round(x), round(y)

    def geometry(self):
        self.do(*self.point(0, 0))
        left, top = map(int, re.findall(r"[xy]:(\d+)", self.do("getmouselocation")))
        size = re.search(r"(\d+)x(\d+)", self.do("getwindowgeometry", self.window))
        return left, top, int(size[1]), int(size[2])

    def drag(self, path, then):
        """Through points of the picture, which here is as wide as the window."""
        first, *rest = np.array(path) * self.geometry()[2] / SIZE[0]
        moves = [word for spot in rest for word in (*self.point(*spot), "sleep", 0.03)]
        self.do(*self.point(*first), "mousedown", 1, *moves, "mouseup", 1)
        self.sees(then)

    def screenshot(self):
        left, top, width, height = self.geometry()
        return np.array(ImageGrab.grab((left, top, left + width, top + height), xdisplay=""))

    def close(self):
        """By the button in the title bar."""
        self.do(
            *self.point(self.geometry()[2] - 9, 0), "mousemove_relative", "--", 0, -10, "click", 1
        )

    def finish(self, status=0):
        said = self.process.communicate(timeout=PATIENCE)[1]
        assert self.process.returncode == status, said
        return said


@pytest.fixture
def launch(display, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DISPLAY", display)
    with ExitStack() as stack:
        yield lambda *words: User(stack.enter_context(running([sys.executable, *words], stderr=-1)))


def fit(results, object=1, frame=None):
    return overlap(
        results.find(object).mask(), TWO.mask(results.frame if frame is None else frame, object)
    )


def test_track_with_no_start_lets_the_user_draw(launch, tmp_path):
    save_video(TWO, tmp_path / "clip.mp4")
    user = launch("-m", "tracker", "track", "clip.mp4")
    user.sees("frame 0: 0 marked")
    user.drag([(22, 14), (50, 40), (80, 66)], "1 marked")
    user.do("key", "Return")
    assert "1 object through 24 frames" in user.finish()
    assert min(map(fit, open_result("clip.tracked.jsonl"))) > 0.6


def test_live_select_zoom_record_and_close(launch, tmp_path):
    with Camera([TWO.frame(0)] * 30, rate=10) as camera:
        user = launch("-m", "tracker", "live", camera.url, "--result", "r.jsonl")
        user.sees("following 0")
        user.key("space", "frozen")
        whole = user.screenshot()
        user.do(*user.point(200, 150), "click", 4)
        until(lambda: np.abs(user.screenshot()[:400] - whole[:400].astype(int)).mean() > 5, "zoom")
        assert np.array_equal(user.screenshot()[-120:-66], whole[-120:-66])  # not the bars
        user.do("key", "0")
        until(lambda: np.array_equal(user.screenshot(), whole), "the whole picture")

        user.drag([(50, 40)], "marked")
        user.key("a", "frozen")
        user.drag(TWO.outline(0, 2)[::60], "marked")
        user.key("Return", "following 2")
        user.key("r", "recording")
        user.do("key", "t")
        template = until(lambda: next(tmp_path.glob("template-*.npz"), None))
        until(lambda: len(list(open_result("r.jsonl"))[-1]) == 2)
        user.close()
        said = user.finish()
    result, (recording,) = open_result("r.jsonl"), tmp_path.glob("recording-*.mp4")
    assert result.complete and min(fit(list(result)[-1], id, 0) for id in (1, 2)) > 0.6
    assert open_video(recording).size == SIZE and recording.name in said
    assert open_template(template).appearance is not None


def test_edit_correct_save_and_be_asked_on_closing(launch, tmp_path):
    original = spoiled_result(tmp_path, range(9, 14)).read_bytes()
    user = launch("-m", "tracker", "edit", "r.jsonl")
    user.sees("frame 0")
    user.key("n", "frame 9")
    user.drag(TWO.outline(9)[::60], "marked")
    user.key("Return", r"^\*r.jsonl, frame 9 -")
    user.key("s", "^r.jsonl")
    assert min(map(fit, open_result("r.edited.jsonl"))) > 0.6
    user.key("End", "frame 23")
    user.key("x", r"^\*")
    user.close()
    user.sees(r"save\?")
    user.do("key", "s")
    assert user.finish().endswith("Wrote r.edited.jsonl.\n")
    assert open_result("r.edited.jsonl")[23].find(1) is None
    assert (tmp_path / "r.jsonl").read_bytes() == original


def test_unsaved_work_outlives_a_signal(launch, tmp_path):
    spoiled_result(tmp_path, ())
    user = launch("-m", "tracker", "edit", "r.jsonl")
    user.sees("frame 0")
    user.key("Delete", r"^\*")
    user.process.send_signal(signal.SIGTERM)
    assert "Wrote r.edited.jsonl" in user.finish(130)
    assert [subject.id for subject in open_result("r.edited.jsonl").objects] == [2]


def test_a_script_may_import_av_first_and_q_quits(launch, tmp_path):
    save_video(TWO, tmp_path / "clip.mp4")
    script = """import av, tracker
from tracker.ui.watching import watch
watch(tracker.track_live("clip.mp4", rate=0.01))"""
    user = launch("-c", script)
    user.sees("following 0")
    user.do("key", "q")
    user.finish()


@linux_only
@pytest.mark.parametrize(("name", "cause"), [("", "there is no screen"), ("nonsense", "window")])
def test_no_screen_is_one_line(name, cause):
    env = os.environ | {"DISPLAY": name, "WAYLAND_DISPLAY": "", "QT_QPA_PLATFORM": "xcb"}
    words = [sys.executable, "-m", "tracker", "live", "clip.mp4"]
    ended = subprocess.run(words, env=env, capture_output=True, text=True, timeout=PATIENCE)
    (line,) = ended.stderr.splitlines()
    assert ended.returncode == 1 and cause in line and "--no-window" in line


def test_the_headless_wheel_is_one_line(tmp_path, monkeypatch):
    headless = (
        "import cv2\ndef refuse(*_): raise cv2.error('not implemented')\ncv2.namedWindow = refuse"
    )
    (tmp_path / "sitecustomize.py").write_text(headless)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setenv("DISPLAY", "nonsense")
    with (
        Window("go on without") as window,
        pytest.raises(TrackerError, match="install opencv-python"),
    ):
        window.screen()
