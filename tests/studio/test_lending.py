"""`review`, `watch` and `choose_starts`, with a stand-in for the user."""

from concurrent.futures import ThreadPoolExecutor

import pytest

import tracker
from scripts.make_clips import save_video
from tests.footage import TWO, overlap
from tests.spoiled import spoiled_result
from tracker import ui
from tracker.cli import main
from tracker.studio.server import Server


@pytest.fixture
def user(monkeypatch, connect, tmp_path):
    """`user(act)` has `act(client)` run once the studio opens, and closes the studio after it."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("tracker.studio.viewer.has_browser", lambda: True)
    visits = []

    def visit(server, act):
        try:
            act(connect(server.address))
        finally:
            server.workspace.session.finished.set()

    with ThreadPoolExecutor(1) as pool:

        def expect(act):
            monkeypatch.setattr(
                Server, "invite", lambda server: visits.append(pool.submit(visit, server, act))
            )

        yield expect
    (done,) = visits
    done.result()


def loop(client, frame, truth):
    return client.do("loop", frame=frame, object=None, points=TWO.outline(frame, truth).tolist())


def test_choosing_waits_for_each_name_and_gives_the_starts_and_their_frame(user, tmp_path):
    def act(client):
        loop(client, 6, 1)
        assert "mark 1 more" in client.do("accept").text
        assert "go back to frame 6" in loop(client, 7, 2).text
        assert "one job" in client.do("open", path="clip.mp4").text
        loop(client, 6, 2)
        assert client.do("accept").is_success

    user(act)
    clip = save_video(TWO, tmp_path / "clip.mp4")
    run = tracker.track_video(clip, names=["a", "b"], choose=ui.choose_starts, quality="fast")
    last = list(run)[-1]
    assert {keyframe.frame for keyframe in run.header.keyframes} == {6}
    assert last[1].name == "b" and overlap(last[1].mask(), TWO.mask(23, 2)) > 0.8


def test_reviewing_saves_each_change_beside_the_result(user, tmp_path):
    user(lambda client: client.do("describe", object=1, name="Ann"))
    path = spoiled_result(tmp_path, ())
    before = path.read_bytes()
    with tracker.edit_result(path) as editing:
        ui.review(editing)
    assert path.read_bytes() == before and editing.saved.name == "r.edited.jsonl"
    assert tracker.open_result(editing.saved).objects[0].name == "Ann"


def test_watching_a_file_waits_for_the_page_and_leaves_whole_outputs(user, tmp_path):
    def act(client):
        query = {"session": client.session, "after": 2}
        while client.post("live", params=query).status_code == 204:
            pass

    user(act)
    clip, result = save_video(TWO, tmp_path / "clip.mp4"), tmp_path / "r.jsonl"
    ui.watch(tracker.track_live(clip, mask=TWO.mask(0), result=result, quality="fast"))
    file = tracker.open_result(result)
    assert file.complete and file.frames[0] == 0 and file.frames[-1] > 2


@pytest.mark.parametrize(
    ("words", "remedy"),
    [
        ("track clip.mp4", "--box"),
        ("live clip.mp4", "--no-window"),
        ("edit r.jsonl", "edit_result"),
    ],
)
def test_with_no_screen_and_no_terminal_it_fails_at_once(tmp_path, monkeypatch, words, remedy):
    monkeypatch.setattr("tracker.studio.viewer.has_browser", lambda: False)
    monkeypatch.chdir(tmp_path)
    spoiled_result(tmp_path, ())
    with pytest.raises(SystemExit, match=f"no screen or terminal.*{remedy}"):
        main([*words.split(), "--quality", "fast"])
