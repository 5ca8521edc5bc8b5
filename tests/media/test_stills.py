import numpy as np
import pytest
import tifffile
from PIL import Image

from tests.media.making import card, number_on
from tracker.errors import TrackerError
from tracker.media.video import open_video


def numbers(frames):
    return [number_on(frame.rgb()) for frame in frames]


@pytest.fixture
def folder(tmp_path):
    for i in range(12):
        Image.fromarray(card(i)).save(tmp_path / f"f{i}.{('png', 'JPG', 'Tif')[i % 3]}")
    for stray in ("notes.txt", ".DS_Store", "._f1.png"):
        (tmp_path / stray).write_text("stray")
    return tmp_path


def test_a_folder_is_read_in_natural_order_without_timing(folder):
    video = open_video(folder)
    assert numbers(video.frames()) == list(range(12))
    assert numbers(video.backwards(10, step=4)) == [10, 6, 2]
    assert (video.rate, video.frame(3).time, video.damage) == (None, None, None)


def test_a_picture_of_another_size_is_named(folder):
    Image.new("RGB", (8, 8)).save(folder / "cover.png")
    with pytest.raises(TrackerError, match=r"cover\.png is 8x8"):
        open_video(folder)


def test_unreadable_pictures_keep_later_numbers_true(folder):
    (folder / "f3.png").write_text("broken")
    (folder / "f12.png").touch()
    video = open_video(folder)
    assert numbers(video.frames()) == [0, 1, 2, 2, *range(4, 12)]
    assert "f3.png" in video.damage


def fading():
    """12-bit frames that get dimmer."""
    return np.stack([card(i)[..., 1] * np.uint16(16 - 2 * i) for i in range(5)])


def by_pillow(path, stack):
    first, *rest = map(Image.fromarray, stack)
    first.save(path, save_all=True, append_images=rest, compression="tiff_lzw")


def as_folder(path, stack):
    path.mkdir()
    for i, page in enumerate(stack):
        Image.fromarray(page).save(path / f"{i}.png")


WRITERS = {
    "plain": tifffile.imwrite,
    "deflate, big-endian": lambda p, s: tifffile.imwrite(p, s, compression="zlib", byteorder=">"),
    "float": lambda p, s: tifffile.imwrite(p, s / 4095),
    "colour": lambda p, s: tifffile.imwrite(p, np.stack([s] * 3, -1), photometric="rgb"),
    "imagej": lambda p, s: tifffile.imwrite(p, s, imagej=True),
    "imagej, large": lambda p, s: tifffile.imwrite(
        p, s, imagej=True, truncate=True, byteorder=">", metadata={"axes": "TYX"}
    ),
    "ome": lambda p, s: tifffile.imwrite(p, s, ome=True, metadata={"axes": "TYX"}),
    "page by page": lambda p, s: [tifffile.imwrite(p, page, append=True) for page in s],
    "lzw": by_pillow,
    "folder": as_folder,
}


@pytest.mark.parametrize("kind", WRITERS)
def test_a_deep_stack_has_one_range(tmp_path, kind):
    stack = fading()
    WRITERS[kind](path := tmp_path / "a.tif", stack)
    video = open_video(path)
    shown = np.stack([frame.rgb()[..., 0] for frame in video.frames()])
    assert abs(shown - stack / stack.max() * 255).max() <= 1
    assert video.damage is None


@pytest.mark.parametrize(
    ("flavour", "axes"), [("imagej", "TCYX"), ("ome", "TCYX"), ("ome", "CTYX")]
)
def test_channels_are_merged_not_taken_for_frames(tmp_path, flavour, axes):
    red = np.stack([card(i)[..., 1] for i in range(5)])
    stack = np.stack([red, 255 - red], axes.index("C"))
    tifffile.imwrite(tmp_path / "a.tif", stack, metadata={"axes": axes}, **{flavour: True})
    shown = np.stack([frame.rgb() for frame in open_video(tmp_path / "a.tif").frames()])
    assert np.array_equal(shown, np.stack([red, 255 - red, 0 * red], -1))


def test_depth_and_time_together_are_refused(tmp_path):
    stack = np.zeros((2, 5, 8, 8), np.uint8)
    tifffile.imwrite(tmp_path / "a.tif", stack, imagej=True, metadata={"axes": "TZYX"})
    with pytest.raises(TrackerError, match="depth and time"):
        open_video(tmp_path / "a.tif")


@pytest.mark.parametrize("kind", ["plain", "imagej", "page by page"])
def test_a_truncated_stack_gives_its_frames(tmp_path, kind):
    WRITERS[kind](path := tmp_path / "a.tif", fading())
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 7 // 10])
    video = open_video(path)
    assert numbers(video.frames()) == [0, 1, 2]
    assert "after frame 2" in video.damage
