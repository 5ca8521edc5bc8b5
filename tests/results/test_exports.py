"""Each format is read back by its own reader, where one installs."""

import csv
import json
import tracemalloc
from fractions import Fraction
from xml.etree import ElementTree

import av
import numpy as np
import pytest
import roifile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from pycocotools import mask as rle
from pycocotools.coco import COCO

from tests.media.making import card, circle, lost, make_result, make_video, number_on, seen
from tracker import TrackerError, export_result, open_result
from tracker.formats.masks import read_mask
from tracker.media.images import read_image
from tracker.media.video import open_video
from tracker.results import Subject
from tracker.results.exports.polygons import bridged
from tracker.shapes import Curves, fill
from tracker.tracking import Result, State

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")  # the readers' own
SIZE = (400, 240)
LABELS = {1: "no", 2: 'кот & "<dog>"'}
WHOLE = [2, 3, 6, 7]  # in 4 the second object is lost, and in 5 only predicted


def iou(a, b):
    return (a & b).sum() / (a | b).sum()


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    """Frames 2 to 7 of ten: a ring with a second piece, and a disc at the picture's edge."""
    video = make_video(tmp_path_factory.mktemp("in") / "a.mp4", [card(i, SIZE) for i in range(10)])
    frames = {}
    for i in range(2, 8):
        ring = circle(90.3 + i, 100, 70), circle(90 + i, 100, -25), circle(190 + i, 170, 28)
        disc = np.clip(circle(345.6, 50 + i, 66), 0, SIZE)
        state = State.OCCLUDED if i == 3 else State.TRACKED
        frames[i] = [seen(*ring, size=SIZE), seen(disc, object=2, size=SIZE, state=state)]
    frames[4][1] = lost(2, SIZE)
    frames[5][1] = Result(2, State.OCCLUDED, 0.3, SIZE, predicted=(300, 20, 50, 50))
    objects = [Subject(1, "a/ring", LABELS[1]), Subject(2, "", LABELS[2])]
    return open_result(make_result(video, frames, objects, first=2, last=7))


def outlined(result):
    return {(r.frame, one.object): one for r in result for one in r if len(one.curves)}


@pytest.mark.parametrize(("simplify", "least"), [(0, 1), (0.05, 0.99), (1, 0.97)])
def test_coco(result, tmp_path, simplify, least):
    report = export_result(result, tmp_path / "a.json", simplify=simplify)
    coco = COCO(report.path)
    assert [image["file_name"] for image in coco.imgs.values()] == [
        f"frame_{i:06d}.jpg" for i in WHOLE
    ]
    assert (report.frames, len(coco.anns), min(coco.anns)) == (4, 8, 1)
    for label in coco.anns.values():
        truth = result[label["image_id"] - 1].find(label["attributes"]["track_id"])
        assert iou(coco.annToMask(label) > 0, truth.mask()) >= least
        assert coco.cats[label["category_id"]]["name"] == LABELS[truth.object]
        assert label["bbox"] == pytest.approx(truth.box, abs=1.1)
        assert label["attributes"]["occluded"] == (truth.state is State.OCCLUDED)
        if simplify == 1:
            assert sum(map(len, label["segmentation"])) // 2 < 70


def test_coco_with_its_pictures(result, tmp_path):
    export_result(result, tmp_path / "set", "coco", objects="1")
    images = COCO(tmp_path / "set/annotations.json").imgs.values()
    shown = [number_on(read_image(tmp_path / "set/images" / i["file_name"])) for i in images]
    assert shown == list(range(2, 8))


@given(*[st.floats(-5, 30)] * 2, st.floats(2, 40))
def test_runs_match_the_mask_at_every_edge(x, y, radius):
    from tracker.results.exports.coco import _encoded

    curves = Curves.of([circle(x, y, radius)])
    assert np.array_equal(rle.decode(_encoded(curves, (24, 17))), fill(curves, (24, 17)))


@given(st.lists(st.tuples(*[st.floats(0, 200)] * 2, st.floats(-30, 30)), min_size=1, max_size=5))
def test_bridges_add_no_area(discs):
    rings = [circle(*disc) for disc in discs]
    assert Curves.of([bridged(rings)]).areas[0] == pytest.approx(
        Curves.of(rings).areas.sum(), abs=1e-6
    )


def test_yolo(result, tmp_path):
    supervision = pytest.importorskip("supervision")
    (tmp_path / "labels.cache").touch()
    export_result(result, tmp_path, "yolo", overwrite=True)
    assert not (tmp_path / "labels.cache").exists()
    paths = (str(tmp_path / name) for name in ("images", "labels", "data.yaml"))
    dataset = supervision.DetectionDataset.from_yolo(*paths, force_masks=True)
    assert dataset.classes == list(LABELS.values())
    assert len(dataset) == len(WHOLE)
    for frame, path in zip(WHOLE, sorted(dataset.image_paths), strict=True):
        assert number_on(read_image(path)) == frame
        found = dataset.annotations[path]
        assert found.class_id.tolist() == [0, 1]
        for mask, truth in zip(found.mask, result[frame], strict=True):
            assert iou(mask, truth.mask()) >= 0.99
    for file in tmp_path.glob("labels/*"):
        assert all(0 <= float(word) <= 1 for word in file.read_text().split())


def test_mot(result, tmp_path):
    motmetrics = pytest.importorskip("motmetrics")
    path = export_result(result, tmp_path / "a.txt").path
    table, truth = motmetrics.io.loadtxt(str(path), min_confidence=1), outlined(result)
    assert [(frame - 1, id) for frame, id in table.index] == list(truth)
    boxes = table[["X", "Y", "Width", "Height"]].to_numpy()
    assert boxes == pytest.approx(np.array([one.box for one in truth.values()]), abs=0.01)
    assert all(line.endswith(",1,-1,-1,-1") for line in path.read_text().splitlines())


def test_davis(result, tmp_path):
    export_result(result, tmp_path, "davis")
    assert sorted(file.name for file in tmp_path.iterdir()) == [f"{i:05d}.png" for i in range(2, 8)]
    for results in result:
        with Image.open(tmp_path / f"{results.frame:05d}.png") as image:
            assert image.mode == "P"
            ids = np.array(image)
        assert all(np.array_equal(ids == one.object, one.mask()) for one in results)
        assert ids[-1, 0] == (0 if results.frame in WHOLE else 255)
        assert np.array_equal(read_mask(image.filename), np.where(ids == 255, 0, ids))


def test_lost_may_be_taken_as_absent(result, tmp_path):
    export_result(result, tmp_path / "a.json", lost_as_absent=True)
    data = json.loads((tmp_path / "a.json").read_text())
    assert (len(data["images"]), len(data["annotations"])) == (6, 10)


def test_cvat_tracks_end_at_gaps(result, tmp_path):
    root = ElementTree.parse(export_result(result, tmp_path / "a.xml", points="all").path).getroot()
    assert root.findtext("meta/task/size") == "10"
    assert [track.get("label") for track in root.iter("track")] == list(LABELS.values())
    shapes = [(int(s.get("frame")), s.get("outside")) for s in root.findall("track")[1]]
    assert shapes == [(2, "0"), (3, "0"), (4, "1"), (6, "0"), (7, "0"), (8, "1")]
    assert {shape.get("keyframe") for shape in root.iter("polygon")} == {"1"}


def test_cvat_names_no_frame_past_the_video(tmp_path):
    frames = {i: [seen(circle(50, 50, 20))] for i in (0, 2, 4)}
    path = make_result(make_video(tmp_path / "a.mp4", 5), frames, step=2)
    root = ElementTree.parse(export_result(path, tmp_path / "a.xml").path).getroot()
    assert [shape.get("frame") for shape in root.iter("polygon")] == ["0", "4"]


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("turns", range(4))
def test_cvat_gets_the_pixels_that_it_shows(tmp_path, turns, mirrored):
    """It turns the stored frame by PyAV's `rotation`, and does nothing else to it."""

    def setup(stream):
        stream.set_display_rotation(90 * turns, hflip=mirrored)
        stream.codec_context.sample_aspect_ratio = Fraction(3, 2)

    def red_corners(rgb):
        rows, columns = np.nonzero((rgb[..., 0] > 160) & (rgb[..., 1] < 90))
        return np.array([(columns.min(), rows.min()), (columns.max() + 1, rows.max() + 1)])

    video = make_video(tmp_path / "a.mp4", 1, setup=setup)
    (left, top), (right, bottom) = red_corners(open_video(video).frame(0).rgb())
    ring = np.array([(left, top), (right, top), (right, bottom), (left, bottom)], float)
    path = export_result(make_result(video, {0: [seen(ring)]}), tmp_path / "a.xml").path
    with av.open(str(video)) as file:
        frame = next(file.decode(video=0))
    shown = np.rot90(frame.to_ndarray(format="rgb24"), round(frame.rotation / 90))
    root = ElementTree.parse(path).getroot()
    points = [point.split(",") for point in root.find("track/polygon").get("points").split(";")]
    corners = np.sort(np.array(points, float), axis=0)[[0, -1]]
    assert corners == pytest.approx(red_corners(shown), abs=1.5)
    assert [int(side.text) for side in root.find(".//original_size")] == [*shown.shape[1::-1]]


def test_cvat_in_datumaro(result, tmp_path):
    datumaro = pytest.importorskip("datumaro")
    path = export_result(result, tmp_path / "a.xml", points="all").path
    truth, found = outlined(result), set()
    for item in datumaro.Dataset.import_from(str(path), "cvat"):
        for shape in item.annotations:
            if not shape.attributes["outside"]:
                key = item.attributes["frame"], shape.attributes["track_id"]
                mask = rle.decode(rle.frPyObjects([shape.points], *SIZE[::-1]))[..., 0]
                assert iou(mask > 0, truth[key].mask()) >= 0.99
                found.add(key)
    assert found == set(truth)


def test_imagej(result, tmp_path):
    rois = roifile.roiread(export_result(result, tmp_path / "a.zip").path)
    for roi, ((frame, _), truth) in zip(rois, outlined(result).items(), strict=True):
        assert roi.position == frame + 1
        assert roi.composite == (len(truth.curves) > 1)
        assert iou(fill(Curves.of(roi.coordinates(multi=True)), SIZE), truth.mask()) >= 0.999
    assert rois[0].name == "00003-1-a_ring"


def test_names_and_classes_can_be_set_afterwards(result, tmp_path):
    given = {"label": ["a/ring=hoop", "disc"], "name": {2: '<b>&"'}}
    coco = json.loads(export_result(result, tmp_path / "a.json", **given).path.read_text())
    assert [category["name"] for category in coco["categories"]] == ["hoop", "disc"]
    assert [(one["category_id"], one["attributes"]["name"]) for one in coco["annotations"][:2]] == [
        (1, "a/ring"),
        (2, '<b>&"'),
    ]
    root = ElementTree.parse(export_result(result, tmp_path / "a.xml", **given).path).getroot()
    assert root.findtext("track[@label='disc']/polygon/attribute") == '<b>&"'
    roi = roifile.roiread(export_result(result, tmp_path / "a.zip", **given).path)[1]
    assert 'name: <b>&"\nlabel: disc' in roi.props
    export_result(result, tmp_path / "masks", "davis", **given)
    with Image.open(tmp_path / "masks/00002.png") as image:
        assert json.loads(image.text["objects"])[0] == {"id": 1, "name": "a/ring", "label": "hoop"}


def test_a_line_break_in_a_name_stays_in_its_csv_cell(tmp_path):
    frames = {0: [seen(circle(50, 50, 20))]}
    path = make_result(make_video(tmp_path / "a.mp4", 1), frames, [Subject(1, "Rex\r", "dog")])
    with export_result(path, tmp_path / "a.csv").path.open(newline="") as file:
        rows = [(row["name"], row["label"]) for row in csv.DictReader(file)]
    assert rows == [("Rex\n", "dog")]


def test_csv_takes_new_units(result, tmp_path):
    export_result(result, tmp_path / "a.csv", objects=["a/ring"], scale="0.5um/px", fps=10)
    rows = list(csv.DictReader((tmp_path / "a.csv").read_text("utf-8").splitlines()))
    assert [float(row["speed_um_per_s"]) for row in rows[1:]] == pytest.approx([5] * 5, abs=0.1)


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("a.dat", {}, "--format"),
        ("a.json", {"format": "voc"}, "no format"),
        ("a.json", {"simplify": float("nan")}, "not a distance"),
        ("a.txt", {"simplify": 1}, "--simplify is for cvat, coco"),
        ("a.json", {"fps": 3}, "for csv"),
        ("a.xml", {"points": 2}, "from 3 to 500"),
        ("a.xml", {"points": 20, "simplify": 1}, "only one"),
        ("a.xml", {"max_error": -1}, "percentage"),
        ("a.py", {"points": "all"}, "from 3 to 500"),
        ("a.csv", {"format": "points", "points": "all"}, "no control points"),
        ("a.csv", {"format": "csv", "zones": "a:0,0 9,0 9,9"}, "--zone is for summary"),
        ("a.csv", {"window": 4}, "odd number"),
        ("a.csv", {"window": 0}, "odd number"),
        ("a.json", {"label": "9=cat"}, "no object '9'"),
        ("a.json", {"objects": "9"}, "no object '9'"),
    ],
)
def test_bad_requests_write_nothing(result, tmp_path, name, options, cause):
    with pytest.raises(TrackerError, match=cause):
        export_result(result, tmp_path / name, **options)
    assert not list(tmp_path.iterdir())


def test_neither_result_nor_video_is_written_over(result):
    for path in (result.path, result.video()):
        with pytest.raises(TrackerError, match="also an input"):
            export_result(result, path, "csv", overwrite=True)


@pytest.mark.parametrize("format", ["yolo", "coco"])
def test_a_dataset_does_not_replace_the_pictures_that_were_tracked(tmp_path, format):
    (images := tmp_path / "data/images").mkdir(parents=True)
    for frame in range(2):
        Image.new("RGB", SIZE, "teal").save(images / f"frame_{frame:06d}.jpg")
    path = make_result(images, {0: [seen(circle(50, 50, 40))]})
    with pytest.raises(TrackerError, match="also an input"):
        export_result(path, tmp_path / "data", format, overwrite=True)
    assert len(list(images.iterdir())) == 2


@pytest.mark.parametrize(
    ("name", "options"), [("a.json", {}), ("a.csv", {}), ("a.xml", {"points": "all"})]
)
def test_labels_are_not_gathered_in_memory(tmp_path, name, options):
    video, peaks = make_video(tmp_path / "a.mp4", 2), []
    for count in (3, 400, 900):  # the first loads the modules
        path = make_result(video, {i: [seen(circle(50, 50, 40))] for i in range(count)})
        tracemalloc.start()
        export_result(path, tmp_path / name, overwrite=True, **options)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] - peaks[1] < 100_000
