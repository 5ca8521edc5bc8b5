import struct
import zlib
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

from tests.media.making import RED, card
from tracker.errors import TrackerError
from tracker.formats.masks import label_colours, read_mask
from tracker.media.images import image_size, list_images, read_image


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp"])
def test_exif_rotation_is_applied(tmp_path, suffix):
    exif = Image.Exif()
    exif[0x0112] = 6
    path = tmp_path / f"фото{suffix}"
    Image.fromarray(np.rot90(card(5))).save(path, exif=exif, quality=95)
    assert image_size(path) == (160, 96)
    assert abs(read_image(path).astype(int) - card(5)).mean() < 2


@pytest.mark.parametrize(("mode", "suffix"), [("P", ".png"), ("CMYK", ".jpg"), ("RGBA", ".png")])
def test_colour_modes_become_rgb(tmp_path, mode, suffix):
    image = Image.fromarray(card(0)).convert(mode, palette=Image.Palette.ADAPTIVE)
    image.save(path := tmp_path / f"a{suffix}")
    assert read_image(path)[10, 10].tolist() == pytest.approx(RED, abs=3)


def test_transparency_is_white_or_kept(tmp_path):
    Image.new("LA", (4, 3), (0, 0)).save(path := tmp_path / "a.png")
    assert read_image(path).min() == 255
    assert read_image(path, alpha=True)[0, 0].tolist() == [0, 0, 0, 0]


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize("channels", [1, 3])
def test_twelve_bits_in_sixteen_are_not_crushed(tmp_path, suffix, channels):
    ramp = np.tile(np.arange(0, 4096, 8, dtype=np.uint16), (8, 1))
    cv2.imwrite(str(path := tmp_path / f"a{suffix}"), np.dstack([ramp] * channels))
    assert len(np.unique(read_image(path))) == 256


def test_a_reduced_read_keeps_the_proportions(tmp_path):
    Image.fromarray(card(0, (3200, 1920))).save(path := tmp_path / "a.jpg")
    small = read_image(path, 160)
    assert abs(small.astype(int) - card(0)).mean() < 2


def test_a_picture_past_the_limit_is_refused_from_its_header(tmp_path):
    Image.new("L", (1, 1)).save(path := tmp_path / "a.png")
    data = bytearray(path.read_bytes())
    data[16:24] = struct.pack(">II", 50_000, 50_000)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    path.write_bytes(data)
    with pytest.raises(TrackerError, match="megapixels"):
        read_image(path)


def test_unreadable_pictures_are_named(tmp_path):
    Image.fromarray(card(0)).save(cut := tmp_path / "cut.png")
    cut.write_bytes(cut.read_bytes()[:150])
    (tmp_path / "text.png").write_text("hello")
    for name in ("cut.png", "text.png", "missing.png"):
        with pytest.raises(TrackerError, match=name):
            read_image(tmp_path / name)


def test_listing_is_natural_and_skips_strays(tmp_path):
    (tmp_path / "sub").mkdir()
    for name in ("f10.PNG", "F2.jpg", "f1.png", "._f1.png", "Thumbs.db", "sub/f0.png"):
        (tmp_path / name).touch()
    assert [path.name for path in list_images(tmp_path)] == ["f1.png", "F2.jpg", "f10.PNG"]
    assert len(list_images(tmp_path, recursive=True)) == 4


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


def test_avif_is_read(tmp_path):
    Image.fromarray(card(5)).save(path := tmp_path / "a.avif", quality=95)
    assert abs(read_image(path).astype(int) - card(5)).mean() < 3


def test_heic_is_listed_and_read():
    (path,) = list_images(Path(__file__).parent)
    assert image_size(path) == (160, 96)
    assert abs(read_image(path).astype(int) - card(5)).mean() < 4
