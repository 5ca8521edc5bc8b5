from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from tests.media.making import card
from tests.media.test_stills import chosen, greys, refusal
from tracker.errors import TrackerError
from tracker.media.names import cells_of, in_order
from tracker.media.video import open_video


def fill(folder, pattern, others, count=3):
    """Picture `t` of the other axis' place `k` shows the number `10 * k + t`."""
    for k, other in enumerate(others):
        for t in range(count):
            Image.fromarray(card(10 * k + t)[..., 1]).save(folder / pattern.format(t=t, o=other))
    return folder


@pytest.mark.parametrize(
    ("pattern", "others"),
    [
        ("cell_t{t:02}_ch{o:02}.png", (0, 1)),
        ("c{o}t{t}.tif", (1, 2)),
        ("exp_w{o}_s1_t{t}.TIF", ("1GFP", "2Cy5")),
        ("img_channel{o:03}_position000_time{t:09}_z000.tif", (0, 1)),
        ("{t:03}_ch{o}.png", ("0_GFP", "1_RFP")),
    ],
)
def test_channels_in_names_are_not_time(tmp_path, pattern, others):
    merged = open_video(fill(tmp_path, pattern, others))
    assert merged.count() == 3
    assert np.array_equal(merged.frame(2).rgb()[..., :2], np.dstack(greys([2, 12])))
    assert chosen(tmp_path, channels=2) == [10, 11, 12]


@pytest.mark.parametrize(
    ("pattern", "others", "option"),
    [
        ("a_t{t}_z{o}.png", (1, 2), "slice"),
        ("a_s{o}_t{t}.png", (1, 2), "position"),
        ("t{t}xy{o}.tif", (1, 2), "position"),
        ("{o}_{t:03}.png", ("Cy5", "GFP"), "position"),
        ("{t:03}_cam{o}.png", (1, 2), "position"),
        ("{t:03}{o}.png", ("", "_mask"), "position"),
        ("{t:03}.{o}", ("jpg", "png"), "position"),
    ],
)
def test_a_number_that_comes_twice_needs_a_choice(tmp_path, pattern, others, option):
    assert refusal(fill(tmp_path, pattern, others))[0] == option
    assert chosen(tmp_path, **{option: 2}) == [10, 11, 12]
    assert sorted(chosen(tmp_path, **{option: "all"})) == [0, 1, 2, 10, 11, 12]


def test_a_file_for_each_moment_holds_slices_or_channels(tmp_path):
    for t in range(3):
        tifffile.imwrite(tmp_path / f"t{t}.tif", greys([t, 10 + t]))
    assert refusal(tmp_path)[0] == "slice" and chosen(tmp_path, slice=2) == [10, 11, 12]
    for t in range(3):
        tifffile.imwrite(tmp_path / f"t{t}.tif", greys([t, 10 + t]), imagej=True)
    assert chosen(tmp_path, channels=2) == [10, 11, 12]


def test_a_file_for_each_position_or_channel_holds_time(tmp_path):
    for name, options in (("pos", {"position": 2}), ("ch", {"channels": 2})):
        (folder := tmp_path / name).mkdir()
        for k in range(2):
            tifffile.imwrite(folder / f"a_{name}{k}.tif", greys([10 * k, 10 * k + 1]))
        assert chosen(folder, **options) == [10, 11]
    assert refusal(tmp_path / "pos")[0] == "position"
    assert open_video(tmp_path / "ch").count() == 2


@pytest.mark.parametrize("pattern", ["slice_{t}.png", "c{t:03}.png", "p{t}.tif"])
def test_a_lone_number_counts_frames_whatever_it_is_called(tmp_path, pattern):
    assert chosen(fill(tmp_path, pattern, [0])) == [0, 1, 2]
    assert open_video(tmp_path).names == [pattern.format(t=t) for t in range(3)]


def test_stacks_that_differ_in_words_are_not_parts_of_one(tmp_path):
    tifffile.imwrite(tmp_path / "control.tif", greys([1, 2]))
    tifffile.imwrite(tmp_path / "treated.tif", greys([3, 4]))
    assert refusal(tmp_path)[0] == "position" and chosen(tmp_path, position=2) == [3, 4]


@pytest.mark.parametrize("axes", ["TYX", "ZYX"])
def test_parts_that_imagej_saved_are_joined_or_asked_about(tmp_path, axes):
    for name, shown in (("run.tif", [1, 2]), ("run_1.tif", [3, 4])):
        tifffile.imwrite(tmp_path / name, greys(shown), imagej=True, metadata={"axes": axes})
    assert chosen(tmp_path, slice="all") == [1, 2, 3, 4]
    assert chosen(tmp_path) == [1, 2, 3, 4] if axes == "TYX" else refusal(tmp_path)[0] == "slice"


def test_a_stray_picture_does_not_hide_the_channels(tmp_path):
    fill(fill(tmp_path, "t{t}_c{o}.png", (1, 2)), "overview.png", [0])
    with pytest.raises(TrackerError, match=r"overview\.png is not named like"):
        open_video(tmp_path)


def test_a_missing_channel_does_not_shift_later_frames(tmp_path):
    fill(tmp_path, "t{t}_c{o}.png", (1, 2), 4)
    (tmp_path / "t1_c2.png").unlink()
    assert chosen(tmp_path, channels=2) == [10, 10, 12, 13]


@pytest.mark.parametrize(
    "names",
    [
        [f"{round(1700000000 + 0.05 * i, 2)}.png" for i in range(25)],
        [f"t={i / 4:g}s.png" for i in range(9)],
        [f"take1.{i}.png" for i in range(1, 13)],
        [f"2024-01-01_10-{i // 60:02}-{i % 60:02}.jpg" for i in range(180)],
        [f"2024y01m01d_{i // 4:02}h{i % 4 * 15:02}m.tif" for i in range(12)],
        [f"{100 + (i + 7) // 20}_{(i + 7) % 20 * 50:03}.png" for i in range(50)],
        [f"frame{i}_{i * 7 % 5}.png" for i in range(20)],
        ["a.png", "b.png", "c.png"],
    ],
)
def test_plain_sequences_keep_their_order(names):
    paths = [Path(name) for name in names]
    assert in_order(paths[::-1]) == paths
    cells = cells_of(paths)
    assert len({cell.time for cell in cells}) == len(paths)
    assert len({cell[1:] for cell in cells}) == 1


@given(st.sets(st.text("tczs_.012", min_size=1, max_size=7), min_size=1, max_size=8))
def test_no_two_files_share_a_place(stems):
    paths = in_order([Path(f"a{stem}.png") for stem in stems])
    with suppress(TrackerError):
        assert len(set(cells_of(paths))) == len(stems)


def test_a_part_that_is_cut_short_in_the_middle_is_refused(tmp_path):
    for name in ("run.tif", "run_1.tif"):
        tifffile.imwrite(tmp_path / name, greys([0, 1, 2, 3, 4]))
    (tmp_path / "run.tif").write_bytes((tmp_path / "run.tif").read_bytes()[:40000])
    with pytest.raises(TrackerError, match=r"run\.tif is cut short"):
        open_video(tmp_path)
