"""The page in Chromium, used as a person would use it."""

import shutil
from xml.etree import ElementTree

import cv2
import pytest
from playwright.sync_api import expect

from scripts.browser import User, chromium, studio
from scripts.make_clips import save_video
from tests.footage import SIZE, TWO, overlap
from tracker import open_result

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium on PATH")
NAME = '<b>&"'


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    """Its camera shows `TWO`, forwards and back."""
    camera = tmp_path_factory.mktemp("camera") / "camera.mjpeg"
    frames = [cv2.imencode(".jpg", TWO.frame(index)[..., ::-1])[1] for index in range(3)]
    camera.write_bytes(b"".join(frame.tobytes() for frame in frames + frames[::-1]))
    with chromium(camera) as browser:
        yield browser


def centre(frame, object):
    return TWO.outline(frame, object).mean(axis=0)


def test_from_a_video_to_labels_through_a_reload_and_a_killed_server(browser, tmp_path):
    save_video(TWO, tmp_path / "clip.mp4")
    (tmp_path / f"{NAME}.mp4").write_text("not a video")
    with studio(tmp_path, "--quality", "fast") as server:
        user = User(browser, server.address, SIZE)
        page, hosts = user.page, set()
        page.on("request", lambda request: hosts.add(request.url.split("/")[2]))
        user.press(f"{NAME}.mp4")
        expect(page.get_by_role("alert")).to_contain_text(f"{NAME}.mp4 as video")
        user.press("clip.mp4")
        user.go(4)
        user.drag(centre(4, 1) - 30, centre(4, 1) + 30)
        user.type("Name", NAME)
        user.press("Add object")
        expect(page.get_by_label("Name", exact=True).nth(1)).to_be_focused()
        user.press("Loop")
        user.drag(*TWO.outline(4, 2)[:: len(TWO.outline(4, 2)) // 10])
        user.press("Brush")
        user.click(200, 20)
        user.press("Tidy")
        user.click(200, 20)
        page.reload()
        user.sees_frame(4)
        user.run("Track 2 objects", "track")
        expect(page.locator(".objects .state")).to_contain_text(["% sure"] * 2)
        page.keyboard.press("Control+z")
        expect(page.locator(".objects .state")).to_have_text(["marked"] * 2)
        page.keyboard.press("Control+Shift+z")
        page.keyboard.press("Space")
        user.sees_frame(23)
        with page.expect_response("**/do/approve?*"):
            user.press("Approve")
        server.kill()
        expect(page.get_by_role("alert")).to_contain_text("has stopped")
        assert len(hosts) == 1 and not user.errors and not page.locator("b").count()
        page.close()

    saved = open_result(tmp_path / "clip.studio.jsonl")
    assert all(overlap(r.mask(), TWO.mask(f.frame, r.object)) > 0.75 for f in saved for r in f)
    assert saved.objects[0].approved == ((23, 23),)
    with studio(tmp_path, "clip.mp4", "--quality", "fast") as server:
        user = User(browser, server.address, SIZE)
        page = user.page
        expect(page.get_by_label("Name", exact=True).first).to_have_value(NAME)
        user.sees_frame(0)
        with page.expect_response("**/ask/handles?*") as handles:
            user.press("Points")
        x, y = handles.value.json()[0]["at"]
        user.drag((x, y), (x + 4, y), (x + 8, y))
        expect(user.button("Track 1 object")).to_be_enabled()
        user.tab("Measure")
        user.press("Zone")
        user.drag((90, 5), (130, 80))
        user.tab("Export")
        user.press("CVAT")
        tracks = ElementTree.parse(user.download("Track, then download").path()).findall("track")
        assert {track.get("label") for track in tracks} == {NAME, "object"}
        user.press("Summary")
        expect(page.locator("code")).to_contain_text("--zone 'zone 1:90")
        assert not user.errors
        page.close()


def test_an_object_is_followed_and_recorded_from_the_browsers_camera(browser, tmp_path):
    with studio(tmp_path, "--quality", "fast") as server:
        user = User(browser, server.address, SIZE)
        page = user.page
        user.press("Use the camera")
        user.press("Mirror")
        expect(page.locator(".figures")).to_contain_text("ms delay")
        user.drag(centre(1, 1) - 33, centre(1, 1) + 33)
        user.press("Follow 1 object")
        expect(page.locator(".objects .state")).to_contain_text("% sure")
        page.get_by_label("Effect").select_option("blur")
        user.press("Record")
        user.press("Stop recording")
        expect(page.get_by_role("link")).to_contain_text("recording-")
        assert len(list(tmp_path.glob("recording-*.mp4"))) == 1 and not user.errors
        page.close()
