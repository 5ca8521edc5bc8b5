"""A studio and a Chromium to drive it with, for tests, benchmarks and the docs' pictures."""

import shutil
import subprocess
import sys
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

FLAGS = [
    "--disable-background-networking", "--disable-component-update", "--disable-sync",
    "--disable-quic", "--no-first-run", "--use-fake-ui-for-media-stream",
    "--use-fake-device-for-media-stream",
]  # fmt: skip
PATIENCE_MS = 180_000  # a first run compiles the kernels

# The picture is fitted to its canvas with a margin of 12 pixels.
_TO_PAGE = """([x, y, width, height]) => {
    const box = document.querySelector(".stage > canvas").getBoundingClientRect();
    const scale = Math.min((box.width - 24) / width, (box.height - 24) / height);
    return [box.x + box.width / 2 + (x - width / 2) * scale,
            box.y + box.height / 2 + (y - height / 2) * scale];
}"""


@contextmanager
def chromium(camera=None):
    """`camera` is a `.y4m` or `.mjpeg` file for the browser's camera to play."""
    expect.set_options(timeout=PATIENCE_MS)
    flags = FLAGS + [f"--use-file-for-fake-video-capture={camera}"] * bool(camera)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        try:
            yield browser
        finally:
            browser.close()


@contextmanager
def studio(folder, *arguments):
    """Yields the process of `tracker studio`, with its `address`."""
    command = [sys.executable, "-m", "tracker", "studio", "--no-browser", *map(str, arguments)]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        try:
            process.address = process.stdout.readline().strip()
            yield process
        finally:
            process.terminate()


class User:
    """One tab. Places are in the picture's pixels, and each gesture waits for its answer."""

    def __init__(self, browser, address, size=None, **options):
        self.page = browser.new_page(**{"viewport": {"width": 1280, "height": 720}, **options})
        self.page.set_default_timeout(PATIENCE_MS)
        self.size, self.errors = size, []
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        self.page.goto(address)

    def button(self, name):
        return self.page.get_by_role("button", name=name).first

    def press(self, name):
        self.button(name).click()

    def tab(self, name):
        self.page.get_by_role("tab", name=name).click()

    def sees_frame(self, frame):
        expect(self.page.locator(".stage > canvas")).to_have_attribute("data-frame", str(frame))

    def go(self, frame):
        self.type("Frame", str(frame))
        self.sees_frame(frame)

    def type(self, label, text, place=0):
        box = self.page.get_by_label(label, exact=True).nth(place)
        box.fill(text)
        box.press("Enter")

    def at(self, x, y):
        return self.page.evaluate(_TO_PAGE, [float(x), float(y), *self.size])

    def click(self, x, y, button="left"):
        self.page.mouse.click(*self.at(x, y), button=button)
        self.settle()

    def drag(self, *points):
        first, *others = (self.at(*point) for point in points)
        self.page.mouse.move(*first)
        self.page.mouse.down()
        for point in others:
            self.page.mouse.move(*point, steps=2)
        self.page.mouse.up()
        self.settle()

    def settle(self):
        expect(self.page.locator(".stage[aria-busy=true]")).to_have_count(0)

    def run(self, name, command):
        """Press a button that starts work in the background, and wait for the end of that."""
        with self.page.expect_response(f"**/do/{command}?*"):
            self.press(name)
        self.wait_for_task()

    def wait_for_task(self):
        while self.view()["task"]:
            self.page.wait_for_timeout(200)
        expect(self.page.locator(".task:visible")).to_have_count(0)

    def download(self, name="Download"):
        with self.page.expect_download() as caught:
            self.press(name)
        return caught.value

    def view(self):
        return self.page.evaluate("fetch('view').then((answer) => answer.json())")
