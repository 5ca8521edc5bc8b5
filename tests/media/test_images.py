import struct
import zlib
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

from tests.media.making import RED, card
from tracker.errors import TrackerError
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


def test_avif_is_read(tmp_path):
    Image.fromarray(card(5)).save(path := tmp_path / "a.avif", quality=95)
    assert abs(read_image(path).astype(int) - card(5)).mean() < 3


def test_heic_is_listed_and_read():
    (path,) = list_images(Path(__file__).parent)
    assert image_size(path) == (160, 96)
    assert abs(read_image(path).astype(int) - card(5)).mean() < 4
