import json

import cv2
import numpy as np
import pytest
from PIL import Image

from tests.gallery import KITE, facade, grain, names, paint, ring, save, silhouette
from tracker import Index, TrackerError
from tracker.cli import main

RED, GREEN, BLUE = (200, 50, 50), (60, 150, 60), (50, 70, 200)
KITE_POLYGON = np.c_[KITE.real, KITE.imag]


def indexed(factory, pictures):
    folder = save(factory.mktemp("pictures"), pictures)
    return Index.build(folder, folder / "index.db", jobs=1)


@pytest.fixture(scope="module")
def shapes(tmp_path_factory):
    pictures = {f"{seed}.png": silhouette(ring(seed)) for seed in range(60)}
    for name, inner in (("kite", KITE / 2.2), ("lump", ring(99) * 28)):
        disc = silhouette(np.exp(1j * np.arange(63) / 10), (120, 120))
        pictures[f"disc-{name}.png"] = paint(disc, inner + 60 + 60j, (255, 255, 255))
    white = np.full((90, 110, 4), 255, np.uint8)
    white[..., 3] = 255 - silhouette(ring(100))[..., 0]
    return indexed(tmp_path_factory, pictures | {"transparent.png": white})


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    pictures = {}
    for name, colour in (("red", RED), ("green", GREEN), ("blue", BLUE)):
        for way, stripes in (("plain", 0), ("upright", 1), ("level", 1j)):
            pictures[f"{name}-{way}.png"] = grain(colour, len(pictures), stripes=stripes)
    for name, colour in (("yellow", (235, 215, 40)), ("black", (20, 20, 25))):
        scene = grain((130, 130, 150), len(pictures), (900, 600))
        paint(scene, ring(3) * 150 + 200 + 250j, (90, 160, 160))
        pictures[f"kite-{name}.jpg"] = paint(scene, KITE * 3 + 620 + 300j, colour)
    walls = {f"wall-{seed}.png": facade(seed)[0] for seed in range(8)}
    return indexed(tmp_path_factory, pictures | walls)


@pytest.mark.parametrize("rerank", [False, True])
@pytest.mark.parametrize("given", ["sketch", "like"])
def test_a_turned_mirrored_inverted_silhouette_finds_its_source(shapes, given, rerank):
    query = silhouette(ring(7).conj() * np.exp(2j), (260, 300), (255, 255, 255), (0, 0, 0))
    hits = shapes.search(**{given: query}, top=4, rerank=rerank)
    assert names(hits)[0] == "7" and len(hits) == 4
    assert 1 >= hits[0].score > 0.9 > hits[1].score >= hits[2].score >= hits[3].score >= 0
    truth, fitted = ring(7) * 0.42 * 90 + 55 + 45j, hits[0].curves.points @ [1, 1j]
    assert np.abs(fitted[:, None] - truth).min(axis=1).mean() < 1.2


def test_a_broken_warped_tracing_is_matched_by_its_inner_strokes_too(shapes):
    page = np.full((300, 300, 3), 255, np.uint8)
    circle = 50.4 * np.exp(1j * np.arange(60) / 10)
    for stroke in (circle[:28], circle[29:], np.r_[KITE, KITE[0]] / 2.2):
        paint(page, (stroke + 0.05 * stroke.conj()) * 2.4j + 150 + 150j, (0, 0, 0), pen=2)
    assert names(shapes.search(sketch=page, top=2))[0] == "disc-kite"


def test_a_white_logo_on_transparency_is_found(shapes):
    assert names(shapes.search(like=silhouette(ring(100)), top=1)) == ["transparent"]


def test_svg_files_are_indexed_and_serve_as_queries(tmp_path):
    save(tmp_path, {"lump.png": silhouette(ring(1))})
    points = " ".join(f"{x},{y}" for x, y in KITE_POLYGON + 60)
    svg = f'<svg xmlns="http://www.w3.org/2000/svg"><polygon points="{points}"/></svg>'
    (tmp_path / "kite.svg").write_text(svg)
    index = Index.build(tmp_path, tmp_path / "index.db")
    assert names(index.search(sketch=KITE_POLYGON, sheet=tmp_path / "s.png")) == ["kite", "lump"]
    assert names(index.search(like=tmp_path / "kite.svg")) == ["kite", "lump"]


def test_colour_uses_both_cues_and_texture_ignores_colour(photos):
    query = grain(RED, 50, stripes=1)
    assert names(photos.search(like=query))[0] == "red-upright"
    assert all(
        name.endswith("upright") for name in names(photos.search(like=query, by="texture", top=3))
    )


def test_a_region_is_found_where_it_lies(photos):
    example = grain(GREEN, 51, (1200, 900))
    example[100:220, 900:1020] = (235, 215, 40)
    [hit] = photos.search(like=example, region=(900, 100, 120, 120), top=1)
    x, y, w, h = hit.box
    assert hit.path.stem == "kite-yellow"
    assert (
        cv2.pointPolygonTest(
            np.float32(KITE_POLYGON * 3 + (620, 300)), (x + w / 2, y + h / 2), False
        )
        > 0
    )


def test_a_tiny_picture_in_the_index_does_not_stop_a_search(tmp_path_factory):
    index = indexed(
        tmp_path_factory, {"spacer.png": np.zeros((1, 1, 3), np.uint8), "a.png": facade(0)[0]}
    )
    assert len(index) == 2 and names(index.search(sketch=KITE_POLYGON)) == ["a"]


def test_photos_that_are_only_screened_follow_with_their_places(photos, monkeypatch):
    monkeypatch.setattr("tracker.retrieval.photos._FITTED", 1)
    monkeypatch.setattr("tracker.retrieval.photos._FITTED_SHARE", 0)
    hits = photos.search(sketch=KITE_POLYGON * (-1, 1), mirror=True, top=5)
    assert len(hits) == 5 and sorted(names(hits)[:2]) == ["kite-black", "kite-yellow"]
    for hit in hits[:2]:
        gaps = np.abs(hit.curves.points @ (1, 1j) - (KITE[:, None] * 3 + 620 + 300j))
        assert gaps.min(axis=1).max() < 25


def test_a_sketch_is_found_inside_photos(photos):
    hits = photos.search(sketch=KITE_POLYGON, top=3)
    assert sorted(names(hits[:2])) == ["kite-black", "kite-yellow"]
    assert hits[0].box == pytest.approx((500, 150, 255, 300), abs=25)
    mirrored = KITE_POLYGON * (-1, 1)
    assert photos.search(sketch=mirrored, mirror=True)[0].box == pytest.approx(hits[0].box, abs=15)


@pytest.mark.parametrize(("name", "colour"), [("yellow", (235, 215, 40)), ("black", (20, 20, 25))])
def test_an_example_confines_a_sketch_to_its_colour(photos, name, colour):
    hits = photos.search(sketch=KITE_POLYGON, like=np.full((40, 40, 3), colour, np.uint8))
    assert [each for each in names(hits) if each.startswith("kite")] == [f"kite-{name}"]
    assert names(hits)[0] == f"kite-{name}"


@pytest.mark.parametrize("kind", ["photo", "drawing", "sketch", "part"])
def test_structure_survives_size_tilt_and_occlusion(photos, kind):
    source = facade(5)[kind in ("drawing", "sketch")]
    view = cv2.getRotationMatrix2D((0, 0), -4, 1.7)
    query = cv2.warpAffine(source, view, (510, 400), borderMode=cv2.BORDER_REPLICATE)
    query[:130, :170] = 255
    options = {"sketch": query} if kind == "sketch" else {"like": query}
    region = (140, 90, 330, 270) if kind == "part" else None
    hits = photos.search(**options, region=region, by="structure", top=2)
    assert names(hits)[0] == "wall-5" and hits[0].score > 1.3 * hits[1].score


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "--sketch FILE or --like"),
        ({"like": "absent.png"}, "does not exist"),
        ({"sketch": KITE_POLYGON, "by": "smell"}, "choose shape"),
        ({"sketch": KITE_POLYGON, "by": "colour"}, "no colour"),
        ({"sketch": KITE_POLYGON, "top": 0}, "--top"),
        ({"sketch": KITE_POLYGON, "region": (0, 0, 5, 5)}, "--like"),
        ({"sketch": KITE_POLYGON, "sheet": "sheet.txt"}, r"\.png"),
        ({"sketch": np.zeros((50, 50, 3), np.uint8)}, "blank"),
        ({"like": np.zeros((50, 50, 3))}, "uint8"),
        ({"like": grain(RED, 0), "region": (300, 0, 5, 5)}, "200×150"),
        ({"like": grain(RED, 0), "region": (1, 2, 3)}, "X,Y,W,H"),
        ({"like": grain(RED, 0), "by": "structure"}, "straight lines"),
    ],
)
def test_bad_queries_are_explained(photos, options, message):
    with pytest.raises(TrackerError, match=message):
        photos.search(**options)


def run(*arguments):
    with pytest.raises(SystemExit) as stop:
        main([str(each) for each in arguments])
    return stop.value.code


def test_the_commands_give_a_table_json_and_a_sheet(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    save(tmp_path, {f"my [b]logos/é{seed}.png": silhouette(ring(seed)) for seed in range(3)})
    (tmp_path / "my [b]logos/broken.jpg").write_text("not a picture")
    assert run("index", "my [b]logos", "-o", "logos.db") == 0
    assert "broken.jpg" in capsys.readouterr().err
    search = "search", "logos.db", "--like", "my [b]logos/é1.png", "--top", 2
    assert run(*search, "--json", "hits.json", "-o", "sheet.png") == 0
    table = capsys.readouterr().out.splitlines()
    assert len(table) == 3 and table[1].endswith("  my [b]logos/é1.png")
    hits = json.loads((tmp_path / "hits.json").read_text())["hits"]
    assert hits[0]["path"].endswith("é1.png") and len(hits[0]["outlines"][0]) > 20
    sheet = np.asarray(Image.open("sheet.png")).astype(int)
    outlined = [(np.abs(tile - (0, 225, 255)).max(2) < 60).any() for tile in np.hsplit(sheet, 3)]
    assert outlined == [False, True, True]

    before = (tmp_path / "my [b]logos/é2.png").read_bytes()
    assert "--overwrite" in run(*search, "-o", "sheet.png")
    assert "indexed pictures" in run(*search, "-o", "my [b]logos/é2.png", "--overwrite")
    assert "input" in run(*search, "--json", "logos.db", "--overwrite")
    assert (tmp_path / "my [b]logos/é2.png").read_bytes() == before
