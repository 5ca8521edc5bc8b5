import json
import shutil

import numpy as np
import pytest
from PIL import Image

import tracker
from scripts import scenes
from scripts.make_clips import save_video
from scripts.stills import KEY, bent, ground, paint, photographed, put
from tests import cartoons
from tests.cartoons import distances, draw_faces, leaf, random_face, save_points, silhouette
from tracker.cli import main
from tracker.errors import TrackerError
from tracker.shapes import Curves, Pose, fill


@pytest.fixture(scope="module")
def faces(tmp_path_factory):
    folder = tmp_path_factory.mktemp("faces")
    cartoons.save_faces(folder, 12)
    return folder


@pytest.fixture(scope="module")
def model_file(faces, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "face.npz"
    assert not tracker.learn(faces, path).suspects
    return path


@pytest.fixture
def copy(faces, tmp_path):
    return shutil.copytree(faces, tmp_path / "faces")


def save_leaves(folder, name="{}.png", count=6):
    folder.mkdir(parents=True, exist_ok=True)
    for i, bulge in enumerate(np.linspace(-1, 1, count)):
        Image.fromarray(silhouette(leaf(bulge))).save(folder / name.format(i))
    return folder


def miss(match, points):
    return np.linalg.norm(match.landmarks - points, axis=1).mean()


@pytest.mark.parametrize(("angle", "scale"), [(0, 1), (100, 0.7), (-140, 1.6)])
def test_landmarks_are_found_at_any_pose(model_file, angle, scale):
    points = random_face(np.random.default_rng(7), Pose.of(130, 85, angle, scale))
    (match,) = tracker.locate(tracker.open_template(model_file), draw_faces([points], 20))
    assert miss(match, points) < scale
    assert match.mask()[int(points[9, 1]), int(points[9, 0])]


def test_every_instance_is_found_and_nothing_else(model_file):
    model, rng = tracker.open_template(model_file), np.random.default_rng(8)
    pair = [random_face(rng, Pose.of(x, 90)) for x in (60, 180)]
    found = sorted(tracker.locate(model, draw_faces(pair, 21)), key=lambda match: match.centre)
    assert all(miss(match, points) < 1 for match, points in zip(found, pair, strict=True))
    (right,) = tracker.locate(model, draw_faces(pair, 21), region=(150, 50, 60, 80))
    assert miss(right, pair[1]) < 1
    for empty in (draw_faces([], 21), np.zeros((90, 120), np.uint8), np.zeros((3, 2), np.uint8)):
        assert not tracker.locate(model, empty)


def test_a_model_of_masks_infers_a_hidden_lobe_from_a_visible_one(tmp_path):
    model, truth = tracker.learn(save_leaves(tmp_path)).template, leaf(0.9)
    picture = silhouette(truth)
    picture[:, 150:] = 128
    hidden = truth.points[truth.points[:, 0] > 155]
    learned, generic = (
        distances(hidden, tracker.locate(model, picture, near=truth.box, basis=basis)[0].curves)
        for basis in (None, "trigonometric")
    )
    assert learned.mean() < min(1, generic.mean())


@pytest.mark.parametrize(
    ("masks", "pictures"),
    [("{}_mask.png", "{}.png"), ("{}.png", "{}.jpg"), ("masks/{}.png", "images/{}.png")],
)
def test_masks_find_their_pictures(tmp_path, masks, pictures):
    for name in (masks, pictures):
        (tmp_path / name).parent.mkdir(exist_ok=True)
    save_leaves(tmp_path, masks, 3)
    for i in range(3):
        Image.fromarray(draw_faces([], i)).save(tmp_path / pictures.format(i))
    (tmp_path / pictures.format(1)).unlink()
    with pytest.raises(TrackerError, match=r"1(_mask)?\.png has no picture"):
        tracker.learn(tmp_path)
    learned = tracker.learn(tmp_path, shape_only=True)
    assert (learned.examples, learned.template.appearance_model) == (3, None)


def test_outlines_come_from_labelme_svg_and_tables(tmp_path):
    for i, bulge in enumerate((-1, 0, 1)):
        ring = leaf(bulge, points=50 + i).points[::-1]
        shapes = [{"label": "leaf", "points": ring.tolist(), "shape_type": "polygon"}]
        (tmp_path / f"{i}.json").write_text(json.dumps({"shapes": shapes}))
        (tmp_path / f"{i}.svg").write_text(
            '<svg xmlns="http://www.w3.org/2000/svg"><polygon fill="none" stroke="black"'
            f' points="{" ".join(map(str, ring.ravel()))}"/></svg>'
        )
        save_points(tmp_path / f"{i}.csv", ring)
    for suffix in ("json", "svg", "csv"):
        learned = tracker.learn(tmp_path.glob(f"*.{suffix}"), outlines=suffix == "csv")
        assert learned.template.region.areas == pytest.approx(leaf(0).areas, rel=0.05)


def test_named_landmarks_may_come_in_any_order(tmp_path):
    points, rng = cartoons.face_points(0, 0), np.random.default_rng(0)
    for i in range(3):
        order = rng.permutation(13) if i else range(13)
        rows = "".join(f"p{20 - k},{points[k, 0]},{points[k, 1]}\n" for k in order)
        (tmp_path / f"{i}.csv").write_text(f"name,x,y\n{rows}")
    mean = tracker.learn(tmp_path).template.curves.points
    assert mean == pytest.approx(points - points.min(axis=0))
    (tmp_path / "2.csv").write_text(f"name,x,y\n{rows.replace('p9', 'nose')}")
    with pytest.raises(TrackerError, match=r"2\.csv has a landmark 'nose' where .* 'p9'"):
        tracker.learn(tmp_path)


def test_several_objects_must_be_chosen_among(tmp_path):
    for i in range(3):
        left, right = (silhouette(leaf(i - 1, Pose.of(x, 90, 0, 0.8))) > 127 for x in (60, 180))
        Image.fromarray(np.uint8(left + 2 * right)).save(tmp_path / f"{i}.png")
    with pytest.raises(TrackerError, match=r"0\.png has several objects.*--objects"):
        tracker.learn(tmp_path)
    assert tracker.learn(tmp_path, objects=[2]).examples == 3
    assert tracker.learn(tmp_path, objects=2).examples == 3
    assert tracker.learn(tmp_path, objects="all").examples == 6
    for i in range(3):
        shades = np.uint8(248 + 2 * (np.arange(240) > 120)) * (silhouette(leaf(i - 1)) > 127)
        Image.fromarray(shades).save(tmp_path / f"{i}.png")
    assert tracker.learn(tmp_path).examples == 3


def test_a_model_of_outlines_with_pictures_finds_a_whole_crowd(tmp_path):
    for i in range(4):
        ring = put(bent(KEY, i - 1.5), 90, 60)
        Image.fromarray(fill(Curves.of([ring]), (180, 120))).save(tmp_path / f"{i}_mask.png")
        Image.fromarray(photographed(paint(ground((180, 120)), ring))).save(tmp_path / f"{i}.png")
    places, image = (
        [(55 + 100 * i, 40 + 70 * j) for i in range(4) for j in range(5)],
        ground((420, 360)),
    )
    for x, y in places:
        paint(image, put(KEY, x, y, 0, 0.6))
    model = tracker.learn(tmp_path).template
    matches = tracker.locate(model, photographed(image), angles=(-20, 20), scales=(0.5, 0.7))
    assert model.appearance_model is not None
    assert sorted(tuple(5 * round(v / 5) for v in match.centre) for match in matches) == places


def test_a_tracked_clip_teaches_the_next(tmp_path):
    scene = scenes.still()
    save_video(map(scene.frame, range(8)), tmp_path / "clip.mp4")
    outputs = {"result": tmp_path / "r.jsonl", "csv": tmp_path / "r.csv"}
    list(tracker.track_video(tmp_path / "clip.mp4", mask=scene.mask(0), **outputs))
    with pytest.raises(TrackerError, match=r"r\.csv: it holds tracks"):
        tracker.learn(tmp_path / "r.csv")
    learned = tracker.learn(tmp_path)
    assert learned.examples == 8
    assert learned.template.appearance_model is not None
    (match,) = tracker.locate(learned.template, scene.frame(8), max_matches=1, angles=(-20, 20))
    assert distances(scene.outline(8), match.curves).mean() < 1.2


def test_landmarks_on_the_wrong_picture_are_reported(copy):
    Image.fromarray(draw_faces([], 3)).save(copy / "3.png")
    ((name, reason),) = tracker.learn(copy).suspects
    assert name.endswith("3.csv")
    assert "picture" in reason


def test_the_file_at_fault_is_named(copy):
    with pytest.raises(TrackerError, match=r"too few examples.*0\.csv.*at least 3"):
        tracker.learn([copy / "0.csv", copy / "1.csv"])
    save_points(copy / "0.csv", leaf(0, points=5).points)
    with pytest.raises(TrackerError, match=r"0\.csv has 5 landmarks but .* has 13"):
        tracker.learn(copy)
    (copy / "5.png").unlink()
    with pytest.raises(TrackerError, match=r"5\.csv has no picture"):
        tracker.learn(copy)
    save_points(copy / "2.csv", leaf(0, Pose.of(900, 900)).points)
    with pytest.raises(TrackerError, match=r"2\.csv has most of its points outside"):
        tracker.learn(copy)


def test_the_command_reports_and_keeps_earlier_files(tmp_path, capsys):
    words = ["learn", str(save_leaves(tmp_path / "leaves")), "-o", str(tmp_path / "m.npz")]
    with pytest.raises(SystemExit) as ended:
        main(words)
    assert not ended.value.code
    first_mode = capsys.readouterr().out.splitlines()[1].split()
    assert float(first_mode[1].rstrip("%")) > 80
    assert "mode 1" in (tmp_path / "m.modes.svg").read_text()
    with pytest.raises(SystemExit, match=r"m\.npz already exists"):
        main(words)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "newer"),
        ({"starts": np.array([0, 99]), "closed": np.array([True])}, "damaged"),
        ({"filters": np.zeros((3, 2, 7, 7, 7))}, "damaged"),
        ({"mean": np.full((13, 2), np.nan)}, "damaged"),
        ({"modes": np.array([{}])}, "damaged"),  # a pickle
    ],
)
def test_a_newer_or_damaged_model_is_refused(model_file, tmp_path, change, message):
    with np.load(model_file, allow_pickle=False) as archive:
        np.savez(tmp_path / "m.npz", **(dict(archive) | change))
    with pytest.raises(TrackerError, match=rf"m\.npz.*{message}"):
        tracker.open_template(tmp_path / "m.npz")


def test_version_1_stays_readable(tmp_path):
    mean, swell = leaf(0, points=80).points, leaf(1, points=80).points - leaf(0, points=80).points
    deviation = np.linalg.norm(swell)
    np.savez(
        tmp_path / "m.npz",
        kind="shape model",
        version=1,
        outline=True,
        mean=mean,
        starts=[0, 80],
        closed=[True],
        modes=[swell / deviation],
        deviations=[deviation],
        explained=[1.0],
    )
    model = tracker.open_template(tmp_path / "m.npz")
    (match,) = tracker.locate(model, silhouette(leaf(0.8)), max_matches=1)
    assert miss(match, leaf(0.8, points=80).points) < 0.5
