"""Labels as other programs write them, laid out by those programs' own descriptions."""

import base64
import io
import json
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from pycocotools import mask as rle
from roifile import ROI_TYPE, ImagejRoi, roiwrite

from tests.media.making import SIZE, card, make_video
from tracker.errors import TrackerError
from tracker.formats import keyframes
from tracker.formats.keyframes import read_keyframes
from tracker.media.video import open_video
from tracker.results import Subject
from tracker.shapes import fill


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    return open_video(make_video(tmp_path_factory.mktemp("clip") / "a.mp4", 12))


def pictures(folder, pattern, first):
    folder.mkdir()
    for number in range(first, first + 12):
        Image.fromarray(card(0)).save(folder / pattern.format(number))
    return open_video(folder)


def square(x, y=10, side=20):
    return [[x, y], [x + side, y], [x + side, y + side], [x, y + side]]


def block(x, y=10, side=20):
    mask = np.zeros(SIZE[::-1], np.uint8)
    mask[y : y + side, x : x + side] = 1
    return mask


def told(found):
    """By object and frame: an exact outline's box, another kind of shape, or an absence."""

    def one(k):
        if k.absent:
            return "absent", k.until
        if k.exact:
            return tuple(round(side) for side in k.outline.box)
        return ("box", k.box) if k.box else ("point", k.point) if k.point else "rough"

    return {(k.object, k.frame): one(k) for k in found.keyframes}


def written(path, document):
    path.parent.mkdir(exist_ok=True)
    path.write_text(document if isinstance(document, str) else json.dumps(document))
    return path


def labelme(picture, *shapes):
    keys = "label", "shape_type", "points", "group_id", "mask"
    listed = [dict(zip(keys, shape, strict=False)) for shape in shapes]
    return {"version": "5.4.1", "shapes": listed, "imagePath": picture, "imageData": None}


@pytest.mark.parametrize(
    ("pattern", "first", "masks", "frames"),
    [
        ("{:05}.png", 1, ["00001.png", "00007.png"], [0, 6]),
        ("{:05}.png", 1, ["mask_1.png", "mask_12.png"], [0, 11]),
        ("{:05}.png", 1, ["00000.png", "00006.png"], [0, 6]),
        ("IMG_{}.JPG", 2040, ["IMG_2041.JPG.png", "img_2045.png"], [1, 5]),
        ("IMG_{}.JPG", 2040, ["1.png", "5.png"], [1, 5]),
        (
            "cam2_t{:03}_ch1.tif",
            5,
            ["cam2_t006_ch1_cp_masks.png", "cam2_t009_ch1_cp_masks.png"],
            [1, 4],
        ),
        ("cam2_t{:03}_ch1.tif", 5, ["man_seg006.tif"], [1]),
        ("t{:02}_ch0.png", 1, ["t07_ch1.png"], [6]),
    ],
)
def test_a_mask_belongs_to_the_picture_of_its_name(tmp_path, pattern, first, masks, frames):
    video = pictures(tmp_path / "pictures", pattern, first)
    (tmp_path / "masks").mkdir()
    for name in masks:
        Image.fromarray(block(10) * 255).save(tmp_path / "masks" / name)
    assert [k.frame for k in read_keyframes(tmp_path / "masks", video).keyframes] == frames


def test_a_mask_without_its_picture_is_named(tmp_path):
    video = pictures(tmp_path / "pictures", "{}0.png", 0)
    for name in ("10.png", "7.png"):
        Image.fromarray(block(10)).save(tmp_path / name)
    with pytest.raises(TrackerError, match=r"no picture is named like 7\.png"):
        read_keyframes(tmp_path, video)


@pytest.mark.parametrize("paints", [(255, 128), ((255, 255, 0), (0, 90, 255))])
def test_a_paint_is_one_object_in_every_mask(tmp_path, video, paints):
    first, second = (np.broadcast_to(np.uint8(paint), 3) for paint in paints)
    scenes = {0: ((10, first), (60, second)), 4: ((90, first), (40, second)), 8: ((70, first),)}
    for frame, objects in scenes.items():
        painted = sum(block(x)[..., None] * paint for x, paint in objects)
        Image.fromarray(painted).save(tmp_path / f"{frame}.png")
    written(tmp_path / "settings.json", {"tool": "paint"})
    found = read_keyframes(tmp_path, video)
    lefts = [
        [k.outline.box[0] for k in found.keyframes if k.object == s.id and k.outline]
        for s in found.subjects
    ]
    assert sorted(lefts) == [[10, 90, 70], [60, 40]]


def test_a_label_stack_serves_as_keyframes_where_it_is_not_blank(tmp_path, video):
    stack = np.zeros((12, *SIZE[::-1]), np.int64)
    stack[2], stack[9] = block(10) + np.int64(700) * block(60), np.int64(700) * block(70)
    tifffile.imwrite(path := tmp_path / "labels.tif", stack)
    assert told(read_keyframes(path, video)) == {
        (1, 2): (10, 10, 20, 20), (1, 9): ("absent", None),
        (700, 2): (60, 10, 20, 20), (700, 9): (70, 10, 20, 20),
    }  # fmt: skip
    tifffile.imwrite(path, stack[:10])
    with pytest.raises(TrackerError, match="10 pages but the video has 12"):
        read_keyframes(path, video)


def test_every_kind_of_labelme_shape(tmp_path, video):
    Image.new("1", (20, 20), 1).save(png := io.BytesIO(), "PNG")
    document = labelme(
        "..\\frames\\frame_0004.jpg",
        ("cell", "polygon", square(10), 1),
        ("cell", "polygon", square(40), 1),
        ("car", "rectangle", [[90, 30], [70, 10]]),
        ("ball", "circle", [[30, 60], [30, 70]]),
        ("fly", "point", [[5, 6]]),
        ("leaf", "mask", [[100, 50], [119, 69]], None, base64.b64encode(png.getvalue()).decode()),
        ("ruler", "line", [[0, 0], [9, 9]]),
    )
    found = read_keyframes(written(tmp_path / "a.json", document), video)
    assert [s.label for s in found.subjects] == ["cell", "car", "ball", "fly", "leaf"]
    assert told(found) == {
        (1, 4): (10, 10, 50, 20), (2, 4): ("box", (70, 10, 20, 20)), (3, 4): (20, 50, 20, 20),
        (4, 4): ("point", ((5, 6),)), (5, 4): (100, 50, 20, 20),
    }  # fmt: skip
    assert "the line 'ruler'" in found.notes[0]


def test_the_labels_of_one_picture_go_where_at_says(tmp_path, video):
    path = written(tmp_path / "a.json", labelme("shot.png", ("cell", "polygon", square(10))))
    assert [read_keyframes(path, video, at).keyframes[0].frame for at in (None, 7)] == [0, 7]
    written(path, labelme("IMG_2041.png", ("cell", "polygon", square(10))))
    with pytest.raises(TrackerError, match="--at"):
        read_keyframes(path, video)


def test_shapes_without_ids_are_matched_only_beyond_doubt(tmp_path, video):
    def save(frame, *lefts):
        shapes = [("cell", "polygon", square(left)) for left in lefts]
        written(tmp_path / f"{frame}.json", labelme(f"{frame}.png", *shapes))

    save(0, 10, 60)
    save(5, 65, 15, 120)
    lefts = {key: shape[0] for key, shape in told(read_keyframes(tmp_path, video)).items()}
    assert lefts == {(1, 0): 10, (1, 5): 15, (2, 0): 60, (2, 5): 65, (3, 0): "absent", (3, 5): 120}
    save(5, 35, 90)
    with pytest.raises(TrackerError, match="'cell' in frame 5 cannot be matched"):
        read_keyframes(tmp_path, video)


def coco(*annotations):
    images = [
        {"id": 100 + n, "file_name": f"frame_{n:06}.PNG", "width": 160, "height": 96}
        for n in range(12)
    ]
    categories = [{"id": 1, "name": "dog"}, {"id": 2, "name": "cat"}]
    return {"images": images, "categories": categories, "annotations": list(annotations)}


def test_coco_polygons_runs_and_boxes(tmp_path, video):
    packed = rle.encode(np.asfortranarray(block(30)))
    plain = [10, 20] + [76, 20] * 19 + [96 * 160 - 30 - 96 * 19]
    dog = {"category_id": 1, "attributes": {"track_id": 0, "name": "Rex"}}
    document = coco(
        {"image_id": 100, "segmentation": [np.ravel(square(10)).tolist()], **dog},
        {"image_id": 104, "segmentation": packed | {"counts": packed["counts"].decode()}, **dog},
        {
            "image_id": 108,
            "segmentation": {"size": [96, 160], "counts": plain},
            "iscrowd": 1,
            **dog,
        },
        {"image_id": 108, "category_id": 2, "segmentation": [], "bbox": [70, 5, 9, 8]},
    )
    with ZipFile(path := tmp_path / "job.zip", "w") as archive:
        archive.writestr("annotations/instances_default.json", json.dumps(document))
    found = read_keyframes(path, video)
    assert found.subjects == [Subject(1, "Rex", "dog"), Subject(2, "", "cat")]
    assert told(found) == {
        (1, 0): (10, 10, 20, 20), (1, 4): (30, 10, 20, 20), (1, 8): (0, 10, 20, 20),
        (2, 0): ("absent", 4), (2, 8): ("box", (70, 5, 9, 8)),
    }  # fmt: skip


def polygon(frame, left, keyframe=1, outside=0):
    points = ";".join(f"{x},{y}" for x, y in square(left))
    return (
        f'<polygon frame="{frame}" keyframe="{keyframe}" outside="{outside}" points="{points}">'
        '<attribute name="name">Rex &amp; co</attribute></polygon>'
    )


def test_cvat_tracks_give_only_what_was_set(tmp_path, video):
    shapes = [
        polygon(2, 10),
        polygon(3, 12, keyframe=0),
        polygon(4, 14),
        polygon(5, 14, outside=1),
        polygon(9, 50),
    ]
    text = f"""<annotations><version>1.1</version>
      <track id="0" label="dog">{"".join(shapes)}</track>
      <track id="1" label="car">
        <box frame="0" keyframe="1" outside="0" xtl="70" ytl="5" xbr="79" ybr="13"/>
        <box frame="1" keyframe="1" outside="0" xtl="70" ytl="5" xbr="79" ybr="13" rotation="30"/>
        <box frame="6" keyframe="1" outside="1" xtl="70" ytl="5" xbr="79" ybr="13"/>
      </track></annotations>"""
    found = read_keyframes(written(tmp_path / "a.xml", text), video)
    assert found.subjects == [Subject(1, "Rex & co", "dog"), Subject(2, "", "car")]
    assert told(found) == {
        (1, 0): ("absent", 1), (1, 2): (10, 10, 20, 20), (1, 4): (14, 10, 20, 20),
        (1, 5): ("absent", 8), (1, 9): (50, 10, 20, 20),
        (2, 0): ("box", (70, 5, 9, 8)), (2, 1): "rough", (2, 6): ("absent", None),
    }  # fmt: skip


def test_cvat_images_with_masks_and_ellipses(tmp_path, video):
    text = """<annotations><image id="0" name="frame_000003" width="160" height="96">
      <mask label="leaf" rle="1, 5, 2" left="20" top="30" width="4" height="2"/>
      <ellipse label="egg" cx="80" cy="50" rx="20" ry="10" rotation="90"/>
      </image><image id="1" name="frame_000004" width="160" height="96"/></annotations>"""
    leaf, egg = read_keyframes(written(tmp_path / "a.xml", text), video).keyframes
    assert fill(leaf.outline, SIZE)[30:32, 20:24].tolist() == [[0, 1, 1, 1], [1, 1, 0, 0]]
    assert (egg.frame, egg.outline.box) == (3, pytest.approx((70, 30, 20, 40)))


def test_rois_are_joined_by_name_and_placed_by_position(tmp_path, video):
    def roi(kind, name, left, **where):
        made = ImagejRoi.frompoints(square(left), name=name, **where)
        made.roitype = kind
        if kind in (ROI_TYPE.OVAL, ROI_TYPE.RECT):
            made.integer_coordinates, made.n_coordinates = None, 0
            made.right, made.bottom = left + 20, 30
        return made

    rois = [
        roi(ROI_TYPE.POLYGON, "007", 10, position=0),
        roi(ROI_TYPE.OVAL, "007", 40, t=6, c=1, z=0),
        roi(ROI_TYPE.RECT, "0004-0020-0100", 90),
        roi(ROI_TYPE.POLYLINE, "ruler", 0, position=0),
    ]
    roiwrite(tmp_path / "RoiSet.zip", rois, name=list("abcd"))
    overlay = {"axes": "TYX", "Overlays": [one.tobytes() for one in rois]}
    tifffile.imwrite(
        stack := tmp_path / "a.tif", np.stack([block(0)] * 12), imagej=True, metadata=overlay
    )
    for found in (
        read_keyframes(tmp_path / "RoiSet.zip", video),
        read_keyframes(stack, open_video(stack)),
    ):
        assert found.subjects == [Subject(1, "007"), Subject(2)]
        assert told(found) == {
            (1, 0): (10, 10, 20, 20),
            (1, 6): (40, 10, 20, 20),
            (2, 3): ("box", (90, 10, 20, 20)),
        }
    rois[0].tofile(tmp_path / "one.roi")
    assert told(read_keyframes(tmp_path / "one.roi", video)) == {(1, 0): (10, 10, 20, 20)}


def test_our_file_takes_clicks_and_all_that_version_one_did(tmp_path, video):
    Image.fromarray(block(10)).save(tmp_path / "m.png")
    entries = [
        {"Frame": 3.0, "mask": ".\\m.png", "snap": 0, "box": None},
        {"frame": "0.2s", "outline": square(20), "snap": True},
        {"frame": "7", "box": "1,2,30,40", "point": [9, 9], "exclude": [[20, 20], [25, 25]]},
        {"frame": 9, "absent": 1},
    ]
    document = {
        "version": "1",
        "objects": [{"ID": 4.0, "name": 7, "label": None, "keyframes": entries}],
    }
    (path := tmp_path / "k.json").write_text(json.dumps(document), "utf-16")
    found = read_keyframes(path, video)
    assert found.subjects == [Subject(4, "7")] and tmp_path / "m.png" in found.files
    assert told(found) == {
        (4, 3): (10, 10, 20, 20),
        (4, 5): "rough",
        (4, 7): ("box", (1, 2, 30, 40)),
        (4, 9): ("absent", None),
    }
    assert (found.keyframes[2].point, found.keyframes[2].exclude) == (
        ((9, 9),),
        ((20, 20), (25, 25)),
    )


ENTITIES = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))


@pytest.mark.parametrize(
    ("name", "document", "cause"),
    [
        (
            "a.xml",
            f'<!DOCTYPE a [<!ENTITY e0 "ha">{ENTITIES}]><annotations>&e9;</annotations>',
            "entities",
        ),
        ("a.xml", "<annotation><object/></annotation>", "not CVAT's"),
        ("a.xml", "<annotations><track>", "no element found: line 1"),
        ("a.xml", f"<annotations><track>{polygon(99, 0)}</track></annotations>", "no frame 99"),
        (
            "a.json",
            coco({"image_id": 5, "bbox": [1, 1, 5, 5]}),
            r"annotations\[0\]: there is no image 5",
        ),
        ("a.json", coco({"image_id": 100, "bbox": "wide"}), r"annotations\[0\]\.bbox: expected"),
        (
            "a.json",
            coco({"image_id": 100, "segmentation": {"size": [9, 9], "counts": [81]}}),
            "9x9",
        ),
        (
            "a.json",
            coco({"image_id": 100, "segmentation": {"size": [96, 160], "counts": [1, 10**8]}}),
            "run-length",
        ),
        ("a.json", coco(), "no object is marked"),
        (
            "a.json",
            labelme("0.png") | {"imageWidth": 320, "imageHeight": 192},
            "320x192 but the video is 160x96",
        ),
        ("a.json", labelme("0.png", ("a", "polygon", square(900))), "covers nothing"),
        ("a.json", "[" * 100_000, "not JSON"),
        ("a.csv", "frame,x,y\n1,2,3\n", "no format that is known"),
        ("a.roi", "Iout", "as an ImageJ ROI"),
        ("a.zip", "PK", "as a zip"),
    ],
    ids=range(15),
)
def test_bad_labels_get_one_line(tmp_path, video, name, document, cause):
    with pytest.raises(TrackerError, match=rf"{name}.*{cause}"):
        read_keyframes(written(tmp_path / name, document), video)


def test_what_is_too_large_is_refused_unread(tmp_path, video, monkeypatch):
    monkeypatch.setattr(keyframes, "MAX_BYTES", 1 << 20)
    with ZipFile(tmp_path / "a.zip", "w", ZIP_DEFLATED) as archive:
        archive.writestr("a.roi", bytes(2 << 20))
    for path in (tmp_path / "a.zip", written(tmp_path / "a.json", " " * (2 << 20))):
        with pytest.raises(TrackerError, match="over 1 MB"):
            read_keyframes(path, video)


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-5, 200) | st.floats() | st.text("a1.s,", max_size=3),
    lambda inner: st.lists(inner, max_size=6),
    max_leaves=12,
)


@given(
    st.sampled_from(["frame", "box", "outline", "points", "bbox", "segmentation", "label"]), VALUES
)
def test_any_value_gives_keyframes_or_one_line(video, field, value):
    for document in (
        {"objects": [{"keyframes": [{"frame": 1, field: value}]}]},
        coco({"image_id": 100, "bbox": [1, 1, 5, 5], field: value}),
        {"shapes": [{"label": "a", "points": square(5), field: value}]},
    ):
        try:
            assert read_keyframes(
                written(video.path.with_name("k.json"), document), video
            ).keyframes
        except TrackerError as error:
            assert "k.json" in str(error) and "\n" not in str(error)


def test_a_label_named_by_its_date_is_refused_at_once(tmp_path, video):
    shape = {"label": "a", "points": [[2, 2], [20, 20]], "shape_type": "rectangle"}
    path = tmp_path / "a.json"
    path.write_text(json.dumps({"imagePath": "IMG_20240101123456.jpg", "shapes": [shape]}))
    with pytest.raises(TrackerError, match="--at"):
        read_keyframes(path, video)
