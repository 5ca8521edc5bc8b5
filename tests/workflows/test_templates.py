import numpy as np
import pytest
from PIL import Image

from scripts.benchmarks.measures import region_overlap
from scripts.stills import BLOB, KEY, ground, paint, photographed, put
from tracker.errors import TrackerError
from tracker.localisation import locate
from tracker.shapes import Curves, fill
from tracker.workflows.find.templates import open_template, save_template

SIZE = (300, 200)
RING = put(KEY, 150, 100, 0, 1.7)
MASK = fill(Curves.of([RING]), SIZE)
POINTS = " ".join(f"{x:.2f},{y:.2f}" for x, y in RING)


def drawn(paper=255, ink=0, pen=3):
    return paint(np.full((200, 300, 3), paper, np.float32), RING, ink, pen).astype(np.uint8)


def on_paper():
    y, x = np.mgrid[:200, :300]
    light = (0.55 + x / 700) * np.where(x + y < 170, 0.7, 1)
    return photographed(drawn((250, 240, 215), (70, 70, 110), 2) * light[..., None].astype("f4"))


def assert_is_the_key(pattern, overlap=0.95):
    assert region_overlap(fill(pattern.region, SIZE), MASK) > overlap
    truth = Curves.of([RING]).resampled(0.25).points
    gaps = np.linalg.norm(pattern.samples.points[:, None] - truth, axis=2)
    assert gaps.min(axis=1).mean() < 0.5 and gaps.min(axis=0).max() < 6


@pytest.mark.parametrize(
    ("name", "pixels"),
    [
        ("dark.png", drawn),
        ("light.png", lambda: drawn(0, 255)),
        ("thin.png", lambda: drawn(pen=1)),
        ("marker.png", lambda: drawn(ink=(255, 200, 0), pen=8)),
        ("lossy.jpg", drawn),
        ("paper.jpg", on_paper),
        ("black on clear.png", lambda: np.dstack([drawn(0, 0), drawn(0, 255)[..., 0]])),
        ("white on clear.png", lambda: np.dstack([drawn(255, 255), drawn(0, 255)[..., 0]])),
        ("silhouette.png", lambda: drawn(pen=0)),
        ("silhouette.jpg", lambda: drawn(0, 255, 0)),
        ("ones.png", lambda: MASK.astype(np.uint8)),
        ("bits.tif", lambda: MASK),
    ],
)
def test_pictures_of_one_shape_give_one_template(tmp_path, name, pixels):
    Image.fromarray(pixels()).save(tmp_path / name)
    pattern = open_template(tmp_path / name)
    assert_is_the_key(pattern)
    assert pattern.histograms is None


@pytest.mark.parametrize("source", [POINTS, RING, RING[::-1].tolist(), MASK, drawn()])
def test_polygons_and_arrays(source):
    assert_is_the_key(open_template(source))


def test_a_large_scan_keeps_its_own_units():
    pattern = open_template(np.kron(drawn()[..., 0], np.ones((8, 8), np.uint8)))
    assert pattern.curves.box == pytest.approx(np.multiply(Curves.of([RING]).box, 8), abs=12)


def test_a_silhouette_keeps_its_holes_and_may_touch_every_side():
    y, x = np.mgrid[-60:61, -60:61]
    washer = (np.hypot(x, y) < 64) & (np.hypot(x, y) > 25)
    pattern = open_template(np.where(washer, 0, 255).astype(np.uint8))
    assert region_overlap(fill(pattern.region, (121, 121)), washer) > 0.98


@pytest.mark.parametrize(
    "body",
    [
        f'<polygon points="{POINTS}"/>',
        f'<path d="M{POINTS}Z" fill="none" stroke="red"/>',
        f'<rect width="300" height="200" fill="white"/><polygon points="{POINTS}" fill="#48c"/>',
        f'<g transform="scale(2)"><polygon transform="scale(.5)" points="{POINTS}"/></g>'
        '<circle r="90" style="display:none"/>',
        f'<path d="M0 0H300V200H0Z" fill="#fff"/><path d="M{POINTS}Z" fill="none" stroke="red"/>',
        f'<symbol id="a"><polygon points="{POINTS}" transform="translate(40)"/></symbol>'
        '<use href="#a" x="-40"/><mask><circle r="90"/></mask><marker><circle r="9"/></marker>',
        f'<path d="M{POINTS}Z" fill="none" stroke="red"/><line x2="90"/>'
        '<circle r="90" opacity="0.0"/><circle r="9" fill="none" stroke="red" stroke-width="0"/>',
    ],
)
def test_svg(tmp_path, body):
    (tmp_path / "a.svg").write_text(f'<svg xmlns="http://www.w3.org/2000/svg">{body}</svg>')
    assert_is_the_key(open_template(tmp_path / "a.svg"))


def test_svg_curves_and_holes(tmp_path):
    rings = "M10 50a40 40 0 1 0 80 0a40 40 0 1 0-80 0zM30 50a20 20 0 1 0 40 0a20 20 0 1 0-40 0z"
    (tmp_path / "a.svg").write_text(f'<svg><path fill-rule="evenodd" d="{rings}"/></svg>')
    areas = sorted(open_template(tmp_path / "a.svg").region.areas)
    assert areas == pytest.approx([-np.pi * 400, np.pi * 1600], rel=0.02)


def test_a_crop_picks_one_shape_from_a_sheet():
    sheet = np.hstack([paint(ground(SIZE), BLOB).astype(np.uint8), drawn()])
    assert_is_the_key(open_template(sheet, crop=(300, 0, 300, 200)))


def test_a_saved_selection_is_found_again_with_its_colours(tmp_path):
    image = photographed(paint(ground(SIZE, 30), RING, (200, 30, 30)))
    save_template(tmp_path / "key.npz", image, MASK)
    twins = paint(
        paint(ground(SIZE), put(KEY, 80, 50), (30, 60, 200)), put(KEY, 210, 140), (200, 30, 30)
    )
    for pattern in (open_template(tmp_path / "key.npz"), open_template(image, mask=MASK)):
        (match,) = locate(pattern, photographed(twins), angles=(-20, 20))
        assert match.centre == pytest.approx((210, 140), abs=0.5)
    with pytest.raises(TrackerError, match="already exists"):
        save_template(tmp_path / "key.npz", image, MASK)


def test_one_example_of_a_look_needs_no_list(tmp_path):
    Image.fromarray(pixels := on_paper()).save(tmp_path / "a.png")
    listed = open_template(RING, like=[pixels]).histograms
    for like in (pixels, tmp_path / "a.png", str(tmp_path / "a.png")):
        assert np.array_equal(open_template(RING, like=like).histograms.colours, listed.colours)


def saved(path, **changes):
    np.savez(path, **{"kind": "selection", "version": 1, "image": drawn(), "mask": MASK} | changes)


@pytest.mark.parametrize(
    ("name", "write", "words"),
    [
        ("white.png", lambda p: Image.new("RGB", (50, 40), "white").save(p), "blank"),
        ("red.png", lambda p: Image.new("RGB", (50, 40), "red").save(p), "solid"),
        ("clear.png", lambda p: Image.new("RGBA", (50, 40)).save(p), "blank"),
        ("noise.png", lambda p: Image.fromarray(photographed(ground(SIZE))).save(p), "blank"),
        ("dot.png", lambda p: Image.new("L", (1, 1)).save(p), "too small"),
        ("text.png", lambda p: p.write_text("hello"), "not a picture"),
        ("missing.svg", lambda p: None, "does not exist"),
        ("broken.svg", lambda p: p.write_text("<svg><path"), "not a readable SVG"),
        ("empty.svg", lambda p: p.write_text("<svg><text>A</text></svg>"), "no paths"),
        ("text.npz", lambda p: p.write_text("hello"), "damaged"),
        ("other.npz", lambda p: np.savez(p, a=1), "not a saved template"),
        ("pickled.npz", lambda p: saved(p, image=np.array([{}])), "damaged"),
        ("newer.npz", lambda p: saved(p, version=2), "newer"),
    ],
)
def test_a_bad_file_is_named_with_the_cause(tmp_path, name, write, words):
    write(tmp_path / name)
    with pytest.raises(TrackerError, match=f"{name}.*{words}"):
        open_template(tmp_path / name)


@pytest.mark.parametrize(
    ("source", "options", "words"),
    [
        ("0,0 10,10", {}, "3 or more"),
        ("5,5 5,5 5,5", {}, "no outline"),
        (np.zeros((40, 50), bool), {}, "blank"),
        (np.ones((40, 50), bool), {}, "solid"),
        (drawn(), {"crop": (400, 0, 50, 50)}, "misses"),
        (drawn(), {"mask": MASK[1:]}, "size"),
    ],
)
def test_bad_values_are_refused(source, options, words):
    with pytest.raises(TrackerError, match=words):
        open_template(source, **options)


ELL = np.array([(0, 0), (80, 0), (80, 25), (30, 25), (30, 60), (60, 60), (60, 85), (0, 85)])
YOU = np.array([(0, 0), (20, 0), (20, 50), (50, 50), (50, 0), (80, 0), (80, 85), (0, 85)])


@pytest.mark.parametrize(
    ("shape", "ink", "paper"), [(ELL, 60, 200), (ELL, 220, 30), (ELL, 0, 255), (YOU, 60, 200)]
)
def test_a_part_cut_out_on_its_exact_box_is_not_taken_for_the_ground(shape, ink, paper):
    image = paint(np.full((200, 300, 3), paper, np.float32), shape + (150, 60), ink)
    image = image.round().astype(np.uint8)
    (match,) = locate(open_template(image[60:145, 150:230]), image)
    assert (*match.box, match.angle) == pytest.approx((150, 60, 80, 85, 0), abs=1)


def test_a_mask_whose_object_leaves_the_picture_keeps_its_figure():
    mask = fill(Curves.of([put(BLOB, 150, 180)]), SIZE)
    assert region_overlap(fill(open_template(mask).region, SIZE), mask) > 0.98
