import numpy as np
import pytest

from tests.footage import TWO, overlap
from tracker.media.video import open_video
from tracker.session.folder import Folder
from tracker.session.opening import open_camera


@pytest.fixture
def session(tmp_path):
    session = open_camera(TWO.frame(0), Folder(tmp_path), "fast")
    session.next_shown(-1, TWO.frame(0), 60)
    yield session
    session.close()


def show(session, *frames):
    return [session.next_shown(0, TWO.frame(frame), 60) for frame in frames][-1]


def test_a_mark_on_a_frozen_frame_catches_up_and_each_change_can_be_undone(session):
    frame = show(session, 1).frame.index
    show(session, 2, 3)
    session.do("freeze", {"frame": frame})
    ring = TWO.outline(1, 1)[::10].tolist()
    session.do("loop", {"frame": frame, "object": None, "points": ring})
    session.do("describe", {"object": 1, "name": "Ann"})
    assert not show(session, *range(4, 12)).results
    session.do("follow", {})
    (result,) = show(session, 12).results
    assert result.name == "Ann" and overlap(result.mask(), TWO.mask(12)) > 0.8
    session.do("delete_object", {"object": 1})
    assert not show(session, 13).results
    session.do("undo", {})
    assert overlap(show(session, 14).results[0].mask(), TWO.mask(14)) > 0.8

    session.do("effect", {"name": "cutout"})
    session.do("record", {"on": True})
    shown = show(session, 15, 16, 17)
    session.do("record", {"on": False})
    (recording,) = session.downloads.values()
    for picture in (shown.painted, open_video(recording).frame(1).rgb()):
        assert np.abs(picture[150, 10].astype(int) - (0, 177, 64)).max() < 8
