import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image

from tests.media.making import RED
from tracker.errors import TrackerError
from tracker.formats.masks import read_mask
from tracker.results.masks import label_colours


def _discs():
    y, x = np.mgrid[:90, :140]
    return np.uint8(np.hypot(x - 35, y - 30) < 22), np.uint8(np.hypot(x - 100, y - 55) < 25)


def _palette(indices, colours):
    image = Image.fromarray(indices)
    image.putpalette(np.uint8(colours).tobytes())
    return image


def _one_object(disc):
    noise = np.random.default_rng(0).integers(0, 256, (*disc.shape, 3), np.uint8)
    soft = cv2.GaussianBlur(disc * 255, (0, 0), 1.5)
    arrays = {
        "ones.png": disc,
        "white.png": disc * 255,
        "off-white.png": disc * np.where(noise[..., 0] > 99, 248, 250).astype(np.uint8),
        "stray.png": np.where(np.arange(disc.size).reshape(disc.shape) == 5, 11, disc * 255),
        "bits.png": disc > 0,
        "deep.png": disc * np.uint16(65535),
        "float.tif": np.float32(soft / 255),
        "soft.png": soft,
        "soft.jpg": disc * 255,
        "ink.png": 255 - disc * 255,
        "white.gif": disc * 255,
        "colour.png": disc[..., None] * np.uint8(RED),
        "colour.jpg": disc[..., None] * np.uint8(RED),
        "soft-colour.png": np.uint8(soft[..., None] / 255 * RED),
        "on-white.png": 255 - disc[..., None] * np.uint8((0, 255, 255)),
        "cutout.png": np.dstack([noise, soft]),
        "black-paint.png": np.dstack([0 * noise, disc * 255]),
        "opaque.png": np.dstack([disc * 255] * 3 + [0 * disc + 255]),
    }
    images = {name: Image.fromarray(array) for name, array in arrays.items()}
    return images | {"swapped.png": _palette(1 - disc, [RED, (0, 0, 0)])}


@pytest.mark.parametrize("name", _one_object(_discs()[0]))
def test_every_form_of_one_mask_reads_alike(tmp_path, name):
    disc = _discs()[0]
    _one_object(disc)[name].save(tmp_path / name)
    assert (read_mask(tmp_path / name) != disc).sum() <= 0.02 * disc.sum()


def test_ids_are_kept(tmp_path):
    one, two = _discs()
    ids = 2 * one + 7 * two
    with_void = ids.copy()
    with_void[0] = 255
    images = [Image.fromarray(ids), _palette(ids, label_colours())]
    images += [_palette(with_void, label_colours()), Image.fromarray(label_colours()[ids])]
    for image in images:
        image.save(tmp_path / "a.png")
        assert np.array_equal(read_mask(tmp_path / "a.png"), ids)


@pytest.mark.parametrize("suffix", [".png", ".jpg"])
def test_painted_colours_count_in_reading_order(tmp_path, suffix):
    one, two = _discs()
    painted = one[..., None] * np.uint8((255, 255, 0)) + two[..., None] * np.uint8((200, 0, 0))
    Image.fromarray(painted).save(path := tmp_path / f"a{suffix}")
    assert (read_mask(path) != one + 2 * two).sum() <= 0.03 * (one + two).sum()


def test_a_photograph_or_a_wrong_size_is_refused(tmp_path):
    from skimage import data

    for photo in (data.astronaut(), data.coins()):
        Image.fromarray(photo).save(path := tmp_path / "a.png")
        with pytest.raises(TrackerError, match="photograph"):
            read_mask(path)
    with pytest.raises(TrackerError, match="384x303 but the picture is 10x20"):
        read_mask(path, (10, 20))


def test_an_inverting_table_does_not_turn_a_mask_at_the_edge_inside_out(tmp_path):
    cell = _discs()[0][:, 30:].copy()
    inverting = np.tile(np.arange(256)[::-1], (3, 1))
    tifffile.imwrite(tmp_path / "a.tif", cell * 255, photometric="miniswhite")
    tifffile.imwrite(tmp_path / "b.tif", cell * 255, colormap=np.uint16(inverting * 257))
    _palette(cell * 255, inverting.T).save(tmp_path / "c.png")
    for path in tmp_path.iterdir():
        assert np.array_equal(read_mask(path), cell)


@pytest.mark.parametrize(
    ("ground", "values", "ids"),
    [
        (1, (2, 3), (1, 2)),
        (-1, (0, 1), (1, 2)),
        (30, (90, 200), (90, 200)),
        (255, (0, 100), (255, 155)),
    ],
)
def test_the_background_need_not_be_zero(tmp_path, ground, values, ids):
    discs = [disc > 0 for disc in _discs()]
    tifffile.imwrite(tmp_path / "a.tif", np.int16(np.select(discs, values, ground)))
    assert np.array_equal(read_mask(tmp_path / "a.tif"), np.select(discs, ids))


@pytest.mark.parametrize("suffix", [".png", ".jpg"])
@pytest.mark.parametrize("greys", [(255, 128), (85, 170), (120, 60)])
def test_greys_with_soft_edges_stay_apart(tmp_path, suffix, greys):
    one, two = _discs()
    soft = cv2.GaussianBlur(one * greys[0] + two * greys[1], (0, 0), 0.8)
    Image.fromarray(soft).save(path := tmp_path / f"a{suffix}")
    assert (read_mask(path) != one + 2 * two).sum() <= 0.01 * (one + two).sum()


@pytest.mark.parametrize("kind", [np.uint8, np.uint16, np.int32, np.int64, np.uint64, np.float32])
def test_a_label_stack_gives_the_page_of_the_frame(tmp_path, kind):
    one, two = _discs()
    stack = np.stack([np.roll(one + 5 * two, page, axis=1) for page in range(6)]).astype(kind)
    tifffile.imwrite(path := tmp_path / "a.tif", stack)
    assert np.array_equal(read_mask(path, (140, 90), 5), stack[5])
    with pytest.raises(TrackerError, match="6 pages, so none for frame 6"):
        read_mask(path, frame=6)


def test_a_palette_may_count_from_one(tmp_path):
    one, two = _discs()
    _palette(1 + one + 2 * two, label_colours()).save(tmp_path / "a.png")
    assert np.array_equal(read_mask(tmp_path / "a.png"), one + 2 * two)


def test_thin_objects_keep_their_ids(tmp_path):
    ids = _discs()[0]
    ids[60:90:2, 20:120] = np.arange(2, 17)[:, None]
    Image.fromarray(ids).save(tmp_path / "a.png")
    assert np.array_equal(read_mask(tmp_path / "a.png"), ids)
