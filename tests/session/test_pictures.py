import json

import cv2
import numpy as np
import pytest
from PIL import Image

from tracker.media.selection import Selection
from tracker.session.folder import Folder
from tracker.session.opening import open_path

PART = np.array([(0, 0), (90, 0), (90, 30), (40, 30), (40, 70), (0, 70)])


@pytest.fixture
def session(tmp_path):
    """`a.png` has a whole part, and `b.png` one with a chip."""
    for name, corner in (("a.png", (40, 50)), ("b.png", (150, 90))):
        picture = np.full((220, 300, 3), 40, np.uint8)
        cv2.fillPoly(picture, [PART + corner], (220, 220, 220))
        if name == "b.png":
            cv2.circle(picture, (200, 90), 7, (40, 40, 40), -1)
        Image.fromarray(cv2.GaussianBlur(picture, (0, 0), 0.8)).save(tmp_path / name)
    session = open_path("a.png", Folder(tmp_path), "fast", Selection())
    yield session
    session.close()


def found(session, **values):
    session.do("find", {"frame": None, "values": {"count": "1", "angle": "10", **values}})
    session.wait()
    assert not session.view()["notices"]
    return json.loads(session.downloads[session.do("save_matches", {})].read_text())["matches"]


def test_a_sketch_is_found_in_each_picture_of_the_folder(session):
    session.do("sketch", {"frame": 0, "points": (np.vstack([PART, PART[0]]) + 120).tolist()})
    matches = found(session)
    assert [match["image"] for match in matches] == ["a.png", "b.png"]
    assert np.allclose([match["centre"] for match in matches], [(85, 85), (195, 125)], atol=3)


def test_a_marked_example_passes_itself_and_fails_a_chipped_part(session):
    session.do("click", {"frame": 0, "object": None, "point": [60, 70]})
    assert [match["passed"] for match in found(session, tolerance="2")] == [True, False]
    (shown,) = session.ask("outlines", {"first": 1, "last": 1})[1]
    assert np.allclose(np.mean(shown["flaws"][0], axis=0), (200, 95), atol=5)
    assert "--tolerance 2" in session.view()["command"]
