import numpy as np
import pytest
import tifffile
from PIL import Image

from tests.media.making import card, number_on
from tracker.errors import ChoiceError, TrackerError
from tracker.media.video import Selection, open_video
from tracker.parsing import Scale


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


def split(path, stack):
    path.mkdir()
    tifffile.imwrite(path / "run.tif", stack[:3], photometric="minisblack")
    tifffile.imwrite(path / "run_1.tif", stack[3:], photometric="minisblack")


def page_by_page_ome(path, stack):
    with tifffile.TiffWriter(path, ome=True) as file:
        for page in stack:
            file.write(page)


def save_stk(path, stack):
    """One described page with the rest behind it, and a time for each: every half second."""
    moments = [(0, 1, 2460000, 500 * i, 2460000, 500 * i) for i in range(len(stack))]
    tags = [(33628, 4, 2, (0, 0), True), (33629, 5, 3 * len(stack), sum(moments, ()), True)]
    tifffile.imwrite(path, stack[0], metadata=None, extratags=tags)
    with tifffile.TiffFile(path) as file:
        offsets = [file.pages.first.tags[code].offset + 4 for code in (33628, 33629)]
    data = bytearray(path.read_bytes() + stack[1:].tobytes())
    for offset, count in zip(offsets, (1, len(stack)), strict=True):
        data[offset : offset + 4] = count.to_bytes(4, "little")
    path.write_bytes(data)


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
    "zstd": lambda p, s: tifffile.imwrite(p, s, compression="zstd"),
    "12 bits, packed": lambda p, s: tifffile.imwrite(p, s, bitspersample=12),
    "signed": lambda p, s: tifffile.imwrite(p, s.astype(np.int16) - 1000),
    "tiled": lambda p, s: tifffile.imwrite(p, s, tile=(32, 32), bigtiff=True),
    "ome, page by page": page_by_page_ome,
    "metamorph": save_stk,
    "split": split,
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


@pytest.mark.parametrize("kind", ["plain", "imagej", "page by page", "tiled", "metamorph"])
def test_a_truncated_stack_gives_its_frames(tmp_path, kind):
    WRITERS[kind](path := tmp_path / "a.tif", fading())
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 7 // 10])
    video = open_video(path)
    assert numbers(video.frames()) == [0, 1, 2]
    assert "after frame 2" in video.damage


def greys(*numbers):
    return np.stack([card(number)[..., 1] for number in np.ravel(numbers)]).reshape(
        *np.shape(numbers)[1:], 96, 160
    )


def chosen(path, **selection):
    return numbers(open_video(path, Selection(**selection)).frames())


def refusal(path, **selection):
    with pytest.raises(ChoiceError) as caught:
        open_video(path, Selection(**selection))
    assert f"--{caught.value.option}" in str(caught.value)
    return caught.value.option, caught.value.choices


@pytest.mark.parametrize("flavour", [{}, {"imagej": True}, {"ome": True}])
def test_depth_is_chosen_not_taken_for_time(tmp_path, flavour):
    stack, path = greys([[1, 2], [4, 8], [16, 32]]), tmp_path / "a.tif"
    tifffile.imwrite(path, stack, photometric="minisblack", metadata={"axes": "TZYX"}, **flavour)
    assert refusal(path) == refusal(path, slice=3) == ("slice", ["1", "2", "max", "all"])
    assert chosen(path, slice=2) == [2, 8, 32]
    assert chosen(path, slice="max") == [3, 12, 48]
    assert chosen(path, slice="all") == [1, 2, 4, 8, 16, 32]


def test_axes_without_names_are_asked_about(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", greys([[1, 2], [3, 4]]), photometric="minisblack")
    assert refusal(tmp_path / "a.tif")[0] == "slice"


@pytest.mark.parametrize("ome", [False, True])
def test_a_position_is_chosen_by_number_or_name(tmp_path, ome):
    with tifffile.TiffWriter(path := tmp_path / "a.tif", ome=ome) as file:
        for name, shown in (("left", [1, 2]), ("right", [3, 4])):
            file.write(greys(shown), metadata={"axes": "TYX", "Name": name, "name": name})
    assert refusal(path) == ("position", ["1", "2", "all"])
    assert chosen(path, position=2) == chosen(path, position="Right") == [3, 4]
    assert chosen(path, position="all") == [1, 2, 3, 4]


def test_an_ome_file_that_has_lost_its_header_is_refused(tmp_path):
    options = {"compression": "zlib", "metadata": {"axes": "TCYX"}}
    tifffile.imwrite(path := tmp_path / "a.ome.tif", greys([[1, 2], [3, 4]]), **options)
    path.write_bytes(path.read_bytes().partition(b"<?xml")[0])
    with pytest.raises(TrackerError, match="lacks the OME header"):
        open_video(path)


def test_a_thumbnail_is_no_position(tmp_path):
    with tifffile.TiffWriter(path := tmp_path / "a.tif") as file:
        file.write(greys([1, 2]), metadata=None)
        file.write(greys([1])[0, ::4, ::4], subfiletype=1, metadata=None)
    assert chosen(path) == [1, 2]


def test_a_recording_in_files_that_name_each_other_is_read_once(tmp_path):
    link = '<TiffData FirstT="{}" PlaneCount="2"><UUID FileName="{}.ome.tif">u{}</UUID></TiffData>'
    planes = link.format(0, 0, 0) + link.format(2, 1, 1)
    for i in range(2):
        header = (
            f'<?xml version="1.0"?><OME UUID="u{i}"><Image><Pixels DimensionOrder="XYCZT"'
            f' SizeX="160" SizeY="96" SizeC="1" SizeZ="1" SizeT="4" Type="uint8">{planes}'
            "</Pixels></Image></OME>"
        )
        stack = greys([2 * i, 2 * i + 1])
        tifffile.imwrite(tmp_path / f"{i}.ome.tif", stack, description=header, metadata=None)
    assert chosen(tmp_path) == chosen(tmp_path / "1.ome.tif") == [0, 1, 2, 3]


@pytest.mark.parametrize("deep", [False, True])
def test_a_colour_table_colours_every_frame(tmp_path, deep):
    stack, green = greys([1, 2, 3]), np.outer([0, 257, 0], np.arange(256)).astype(np.uint16)
    values = stack * np.uint16(16) if deep else stack
    options = {"imagej": True, "colormap": green, "metadata": {"axes": "TYX"}}
    tifffile.imwrite(path := tmp_path / "a.tif", values, **options)
    shown = np.stack([frame.rgb() for frame in open_video(path).frames()])
    assert np.array_equal(shown, stack[..., None] * np.uint8((0, 1, 0)))


def test_white_may_be_zero(tmp_path):
    tifffile.imwrite(path := tmp_path / "a.tif", 255 - greys([1, 2]), photometric="miniswhite")
    assert chosen(path) == [1, 2]


def test_each_channel_has_its_range_and_noise_is_not_blown_up(tmp_path):
    noise = np.random.default_rng(0).normal(30000, 300, (3, 96, 160))
    stack = np.uint16(np.stack([noise, 100 + greys([1, 2, 3]) // 2], 1))
    metadata = {"axes": "TCYX", "Channel": {"Name": ["phase", "GFP"]}}
    tifffile.imwrite(path := tmp_path / "a.tif", stack, ome=True, metadata=metadata)
    merged = open_video(path)
    assert numbers(merged.frames()) == chosen(path, channels="gfp") == [1, 2, 3]
    assert merged.frame(0).rgb()[..., 0].std() < 12 and "2 GFP" in merged.notes[0]
    assert refusal(path, channels=[2, 3]) == ("channels", ["1", "2"])


def test_channels_keep_their_declared_colours_and_none_is_dropped(tmp_path):
    stack = np.zeros((2, 4, 8, 8), np.uint8)
    stack[:, 3] = 200
    colours = [(1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 0, 1)]
    tables = [np.outer(colour, np.arange(256)).astype(np.uint8) for colour in colours]
    for declared, shown in (({"LUTs": tables}, [200, 0, 200]), ({}, [200] * 3)):
        metadata = {"axes": "TCYX", **declared}
        tifffile.imwrite(tmp_path / "a.tif", stack, imagej=True, metadata=metadata)
        assert open_video(tmp_path / "a.tif").frame(1).rgb()[0, 0].tolist() == shown


def test_a_colour_of_rgb_pictures_can_be_chosen(folder):
    assert open_video(folder, Selection(channels="red")).frame(0).rgb()[0, 0].tolist() == [200] * 3


CALIBRATED = {
    "imagej": {
        "imagej": True,
        "resolution": (1 / 0.65, 1 / 0.65),
        "metadata": {"axes": "TYX", "unit": "\\u00B5m", "finterval": 5, "tunit": "min"},
    },
    "ome": {
        "ome": True,
        "metadata": {
            "axes": "TYX",
            "PhysicalSizeX": 0.65,
            "PhysicalSizeY": 0.65,
            "TimeIncrement": 300,
        },
    },
}


@pytest.mark.parametrize("kind", CALIBRATED)
def test_pixel_size_and_interval_are_used_but_a_time_lapse_plays_quickly(tmp_path, kind):
    tifffile.imwrite(path := tmp_path / "a.tif", greys([0, 1, 2, 3, 4]), **CALIBRATED[kind])
    video = open_video(path)
    assert (video.scale, video.frame(2).time) == (Scale(0.65, "um"), 600)
    assert (video.index_at(900.0), video.real_time, video.playback_rate) == (3, False, 25)


def test_each_plane_may_have_its_own_time(tmp_path):
    planes = {"DeltaT": [100, 150, 400], "DeltaTUnit": ["ms"] * 3}
    metadata = {"axes": "TYX", "TimeIncrement": 1, "Plane": planes}
    tifffile.imwrite(
        tmp_path / "a.tif", greys([0, 1, 2]), ome=True, photometric="minisblack", metadata=metadata
    )
    save_stk(tmp_path / "a.stk", greys([0, 1, 2]))
    for name, times in (("a.tif", [0, 0.05, 0.3]), ("a.stk", [0, 0.5, 1])):
        assert [f.time for f in open_video(tmp_path / name).frames()] == pytest.approx(times)


def test_a_size_for_printing_or_an_oblong_pixel_is_no_scale(tmp_path):
    tifffile.imwrite(path := tmp_path / "a.tif", greys([0, 1]), resolution=(300, 300))
    assert open_video(path).scale is None
    tifffile.imwrite(path, greys([0, 1]), imagej=True, resolution=(2, 4), metadata={"unit": "um"})
    assert (video := open_video(path)).scale is None and "0.5 um by 0.25 um" in video.notes[0]


@pytest.mark.parametrize("kind", ["plain", "imagej", "ome", "lzw", "metamorph"])
def test_a_damaged_stack_gives_frames_or_one_line(tmp_path, kind):
    WRITERS[kind](path := tmp_path / "a.tif", fading()[:, :16, :16].copy())
    whole, random, outcomes = path.read_bytes(), np.random.default_rng(0), set()
    for _ in range(40):
        data = np.frombuffer(whole, np.uint8).copy()
        data[random.integers(4, 300, 3)] = random.integers(0, 256, 3)
        path.write_bytes(data[: len(data) - random.integers(2) * random.integers(1000)])
        try:
            video = open_video(path)
            outcomes |= {
                frame.rgb().shape == (*video.size[::-1], 3) for frame in video.frames(0, 5)
            }
        except TrackerError as error:
            outcomes.add("a.tif" in str(error) and "\n" not in str(error))
    assert outcomes == {True}
