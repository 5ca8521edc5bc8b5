import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from scripts.benchmarks.measures import region_overlap
from scripts.stills import KEY, ground, paint, photographed, put
from tracker.cli import main
from tracker.render.matches import draw_matches
from tracker.render.overlay import draw_curves
from tracker.shapes import Curves, fill
from tracker.workflows.find.locate import locate, locate_files

CLIPS = Path(__file__).parents[2] / "clips"
SIZE = (240, 160)
RING = put(KEY, 130, 70, 10)
POLYGON = " ".join(f"{x},{y}" for x, y in KEY)
SCENE = Image.fromarray(photographed(paint(ground(SIZE), RING)))


@pytest.fixture(autouse=True)
def pictures(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    SCENE.save("[key].png")
    Image.fromarray(photographed(ground(SIZE))).save("empty.jpg")


def run(*arguments):
    with pytest.raises(SystemExit) as end:
        main(["locate", POLYGON, "--angles", "-20,20", *arguments])
    return end.value.code


def test_table_json_pictures_and_masks(capsys):
    assert run("./[key].png", "empty.jpg", "-o", "out", "--json", "out/m.json", "--masks", "m") == 0
    _, found, absent = (line.split() for line in capsys.readouterr().out.splitlines())
    assert found[:2] == ["./[key].png", "1"] and absent == ["empty.jpg", "none"]
    (match,) = json.loads(Path("out/m.json").read_text())["matches"]
    assert match["image"] == "./[key].png" and match["closed"] == [True]
    assert match["box"] == pytest.approx(Curves.of([RING]).box, abs=0.7)
    assert (match["angle"], match["scale"]) == pytest.approx((10, 1), abs=0.1)
    truth = fill(Curves.of([RING]), SIZE)
    assert region_overlap(fill(Curves.of(match["outlines"]), SIZE), truth) > 0.98
    assert region_overlap(np.array(Image.open("m/[key].png")) == 1, truth) > 0.98
    assert not np.array(Image.open("m/empty.png")).any()
    changed = (np.array(Image.open("out/[key].png")) != np.array(SCENE)).any(axis=2)
    assert changed[tuple(RING.astype(int).T[::-1])].all() and changed.mean() < 0.15


def test_one_bad_picture_is_reported_and_the_rest_are_done(capsys):
    Path("bad.png").write_text("not a picture")
    assert run("bad.png", "[key].png", "--json", "-") == 1
    out, err = capsys.readouterr()
    document = json.loads(out)
    assert [m["image"] for m in document["matches"]] == ["[key].png"]
    assert document["errors"][0]["image"] == "bad.png" and "error: bad.png" in err


def test_several_processes_give_the_same_results_in_the_order_given():
    Path("more").mkdir()
    SCENE.save("more/[key].png")
    found = locate_files(POLYGON, ["empty.jpg", "more", "[key].png"], jobs=2, output="out")
    (expected,) = locate(POLYGON, "[key].png")
    assert [[m.centre for m in one.matches] for one in found] == [[], *[[expected.centre]] * 2]
    assert {p.name for p in Path("out").iterdir()} == {"empty.jpg", "[key].png", "[key]-2.png"}


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--json", "old.json"], "already exists"),
        (["--json", "[key].png", "--overwrite"], "also an input"),
        (["-o", ".", "--overwrite"], "holds input pictures"),
        (["-o", "found.png"], "would be a folder"),
        (["--scales", "2,1"], "backwards"),
        (["--min-score", "2"], "from 0 to 1"),
        (["--near", "500,0,20,20", "--json", "old.json", "--overwrite"], "outside"),
    ],
)
def test_refusals_lose_nothing(arguments, words):
    Path("old.json").write_text("mine")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert words in run("[key].png", *arguments)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def turned(path):
    exif = Image.Exif()
    exif[274] = 6
    SCENE.rotate(90, expand=True).save(path, exif=exif, quality=95)


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("turned.jpg", turned),
        ("cmyk.jpg", lambda p: SCENE.convert("CMYK").save(p, quality=95)),
        ("palette.png", lambda p: SCENE.quantize().save(p)),
        ("alpha.png", lambda p: SCENE.convert("RGBA").save(p)),
        ("deep.png", lambda p: Image.fromarray(np.array(SCENE.convert("L"), "u2") * 16).save(p)),
    ],
)
def test_other_encodings_give_the_clean_result(name, write):
    write(name)
    (match,) = locate(POLYGON, name, angles=(-20, 20))
    assert (*match.centre, match.angle) == pytest.approx((130, 70, 10), abs=0.3)


def test_the_example_finds_both_cups():
    matches = sorted(locate(CLIPS / "sketch.png", CLIPS / "scene.jpg"), key=lambda m: m.centre)
    assert [m.angle for m in matches] == pytest.approx([-12, 48], abs=8)
    assert np.array([m.centre for m in matches]) == pytest.approx(
        np.array([(225, 185), (627, 393)]), abs=15
    )


def test_inspection_shows_in_the_table_the_json_the_picture_and_the_exit_status(capsys):
    chip = put(np.array([(0, 0), (8, 0), (8, 8), (0, 8)]), *RING[3:5].mean(axis=0), 10)
    chipped = paint(paint(ground(SIZE), RING), chip, (205, 200, 185))
    Image.fromarray(photographed(chipped)).save("chipped.png")
    assert run("[key].png", "--tolerance", "2") == 0
    assert run("empty.jpg", "--tolerance", "2") == 3
    assert run("[key].png", "chipped.png", "--tolerance", "2", "--json", "m.json", "-o", "o") == 3
    good, bad = capsys.readouterr().out.splitlines()[-2:]
    assert good.endswith("pass") and "FAIL  missing" in bad
    document = json.loads(Path("m.json").read_text())
    assert [match["passed"] for match in document["matches"]] == [True, False]
    assert document["matches"][1]["deviation"] == pytest.approx(4, abs=0.5)
    assert document["failed"] == ["chipped.png"]
    for name, channel in (("[key]", 1), ("chipped", 0)):
        assert (
            np.array(Image.open(f"o/{name}.png"))[tuple(RING[0].astype(int)[::-1])].argmax()
            == channel
        )


def test_a_folder_is_searched_with_its_heic_photos():
    Path("phone").mkdir()
    Path("phone/a.heic").write_bytes(b"cut short")
    SCENE.save("phone/b.png")
    heic, _ = locate_files(POLYGON, ["phone"])
    assert "a.heic" in heic.error


def test_captions_hide_no_match():
    rings = [put(KEY, 22 + 38 * i, 40 + 24 * j, 0, 0.25) for i in range(6) for j in range(4)]
    image = ground(SIZE)
    for ring in rings:
        paint(image, ring)
    image = photographed(image)
    matches = locate(POLYGON, image, scales=(0.25, 0.25), angles=(0, 0))
    inside = np.any([match.mask() for match in matches], axis=0)
    drawn, bare = draw_matches(image, matches), draw_curves(image, [m.curves for m in matches])
    assert len(matches) == 24 and (drawn != bare).any()
    assert np.array_equal(drawn[inside], bare[inside])
