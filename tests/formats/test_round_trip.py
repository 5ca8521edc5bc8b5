"""What `export` writes comes back through `--keyframes`."""

import re

import pytest
from PIL import Image

from tests.media.making import SIZE, card, circle, lost, make_result, make_video, seen
from tracker import export_result, track_video
from tracker.formats.keyframes import read_keyframes
from tracker.media.video import open_video
from tracker.results import Subject
from tracker.shapes import fill
from tracker.shapes.overlap import mask_overlap

OBJECTS = Subject(1, "Rex <1>", "dog"), Subject(3, "007")
FILES = {"davis": "masks", "coco": "a.json", "cvat": "a.xml", "imagej": "a.zip"}


def scene(frame):
    """A ring with a second piece, and a small disc that comes late and is lost for a frame."""
    ring = seen(circle(40 + 2 * frame, 45, 28), circle(42 + 2 * frame, 45, -9), circle(130, 15, 8))
    disc = seen(circle(120.3 + frame, 70.2, 6), object=3)
    return [ring, *([] if frame < 2 else [lost(3)] if frame == 5 else [disc])]


def as_folder(path):
    """Numbered from 1, where frames count from 0."""
    path.mkdir()
    for frame in range(8):
        Image.fromarray(card(frame)).save(path / f"{frame + 1:05}.png")
    return path


@pytest.mark.parametrize("format", FILES)
@pytest.mark.parametrize("source", ["video", "folder"])
def test_outlines_names_and_classes_come_back(tmp_path, format, source):
    video = make_video(tmp_path / "a.mp4", 8) if source == "video" else as_folder(tmp_path / "a")
    truth = {frame: scene(frame) for frame in range(8)}
    export_result(make_result(video, truth, OBJECTS), tmp_path / FILES[format], format=format)
    if format == "davis":
        (tmp_path / "masks/00000.png").unlink()  # every other is also a picture's name
    run = track_video(video, keyframes=tmp_path / FILES[format], quality="fast")
    assert run.header.objects == OBJECTS
    # COCO leaves out a frame in which an object is lost, since that would teach it as background.
    unlabelled = {"davis": 0, "coco": 5}.get(format)
    for results in run:
        for true in truth[results.frame]:
            if len(true.curves) and results.frame != unlabelled:
                assert mask_overlap(results.find(true.object).mask(), true.mask()) >= 0.99
        assert format == "imagej" or results.frame > 1 or not results.find(3)


def test_cvat_polygons_of_a_mirrored_video_come_back_once_cvat_has_saved_them(tmp_path):
    video = make_video(tmp_path / "a.mp4", 8, setup=lambda s: s.set_display_rotation(0, hflip=True))
    truth = {frame: scene(frame)[:1] for frame in range(8)}
    export_result(make_result(video, truth), path := tmp_path / "a.xml", format="cvat")
    path.write_text(re.sub(r"(?s)<outlines.*</outlines>", "", path.read_text()))
    first, *others = read_keyframes(path, open_video(video)).keyframes
    assert len(others) < 4 and len(first.outline) == 3
    assert mask_overlap(fill(first.outline, SIZE), truth[0][0].mask()) > 0.95
