import io
import json
import queue
import shutil
from concurrent.futures import ThreadPoolExecutor

import av
import numpy as np
import pytest
from PIL import Image

from tests.footage import TWO
from tests.spoiled import spoiled_result
from tracker import TrackerError, open_result
from tracker.session.folder import Folder
from tracker.studio import workspace
from tracker.studio.server import Server


@pytest.fixture
def server(tmp_path):
    (root := tmp_path / "root").mkdir()
    spoiled_result(tmp_path, ())
    shutil.copy(tmp_path / "clip.mp4", root / "own.mp4")
    with Server(workspace.Workspace(Folder(root), "fast")) as server:
        yield server


def test_only_this_machines_page_with_the_token_is_answered(server, connect):
    client, site = connect(server.address), f"http://127.0.0.1:{server.port}"
    assert "<title>Tracker studio" in client.get("").text
    for path in ("/", "/view", "/?token=wrong", "/static/main.js", "/x/view", "/%C3%A9/"):
        assert client.get(site + path).status_code == 403
    foreign = [("Host", "example.test"), ("Host", "["), ("Origin", "http://127.0.0.1:1")]
    for header in [*foreign, ("Origin", "null")]:
        assert client.get("view", headers=[header]).status_code == 403
    tunnelled = {"Host": "localhost:1234", "Origin": "http://localhost:1234"}
    assert client.get("view", headers=tunnelled).status_code == 200
    assert server._socket.getsockname()[0] == "127.0.0.1"


def test_the_browser_gets_an_address_that_works_once(server, connect, monkeypatch):
    client, given = connect(server.address), queue.Queue()
    monkeypatch.setattr("tracker.studio.server.has_browser", lambda: True)
    monkeypatch.setattr("webbrowser.open", given.put)
    server.invite()
    address = given.get(timeout=30)
    assert [client.get(address).status_code for _ in range(2)] == [307, 403]


def test_nothing_outside_the_folder_is_read_or_listed(server, connect, tmp_path):
    client, root = connect(server.address), tmp_path / "root"
    (root / "link.mp4").symlink_to(tmp_path / "clip.mp4")
    (root / "frames").mkdir()
    Image.fromarray(TWO.frame(0)).save(tmp_path / "secret.png")
    (root / "frames/0.png").symlink_to(tmp_path / "secret.png")
    shutil.copy(tmp_path / "r.jsonl", root)
    for path in ("../clip.mp4", str(tmp_path / "clip.mp4"), "link.mp4", "frames", "r.jsonl", "a\0"):
        assert "outside the studio's folder" in client.do("open", path=path).text
    assert client.get("thumbnail", params={"path": "link.mp4"}).status_code == 400
    assert client.post("ask/files", json={"path": ".."}).status_code == 400
    assert "no stream" in client.do("watch", source=f"file://{tmp_path}/clip.mp4").text
    entries = client.post("ask/files", json={"path": ""}).json()["entries"]
    assert [entry["name"] for entry in entries] == ["frames", "own.mp4", "r.jsonl"]


def test_an_upload_stays_in_the_folder_and_replaces_nothing(server, connect, tmp_path, monkeypatch):
    client = connect(server.address)
    for name, kept in (("own.mp4", "own-2.mp4"), ("../up.mp4", "_up.mp4")):
        assert client.put("upload", params={"name": name}, content=b"data").json() == kept
        assert (tmp_path / "root" / kept).read_bytes() == b"data"
    monkeypatch.setattr(workspace, "MAX_UPLOAD", 3)
    assert "is over" in client.put("upload", params={"name": "big"}, content=b"data").text
    assert "cannot read" in client.do("open", path="own-2.mp4").text.lower()


def test_two_tabs_take_turns_and_a_stale_one_is_refused(server, connect, tmp_path):
    connect(server.address).do("open", path="own.mp4")
    tabs = [connect(server.address) for _ in range(2)]

    def paint(tab):
        stroke = {"frame": 0, "object": None, "points": [[50, 50]], "radius": 9}
        return [tab.do("brush", **stroke).json()["value"] for _ in range(8)]

    with ThreadPoolExecutor(2) as pool:
        assert sorted(id for ids in pool.map(paint, tabs) for id in ids) == list(range(1, 17))
    tabs[0].do("close")
    assert "another tab" in tabs[1].do("delete_object", object=1).text
    assert len(open_result(tmp_path / "root/own.studio.jsonl").objects) == 16


def test_any_frame_is_the_one_that_is_tracked_whatever_the_order(server, connect, tmp_path):
    """The clip's frames are unevenly spaced, and it is shown turned."""
    path = tmp_path / "root/odd.mp4"
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", 25, width=240, height=160, options={"g": "8"})
        stream.set_display_rotation(90)
        for index in range(24):
            frame = av.VideoFrame.from_ndarray(TWO.frame(index))
            frame.pts = index + index * index // 6
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    client = connect(server.address)
    client.do("open", path="odd.mp4")
    truths = np.array([np.rot90(TWO.frame(index)) for index in range(24)], float)
    for index in (17, 3, 4, 2, 23, 0):
        answer = client.get("picture", params={"session": client.session, "frame": index})
        errors = np.abs(truths - Image.open(io.BytesIO(answer.content))).mean(axis=(1, 2, 3))
        facts = json.loads(answer.headers["X-Frame"])
        assert errors.argmin() == index and facts["size"] == [160, 240]
        assert facts["time"] == pytest.approx((index + index * index // 6) / 25)


def test_a_port_in_use_is_one_clear_line(server):
    with pytest.raises(TrackerError, match=r"in use; give another --port"):
        Server(server.workspace, server.port)
