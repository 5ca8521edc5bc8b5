import struct
import threading
import wave
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest

from tests.media.making import RED, SIZE, card, make_video, number_on
from tracker.errors import TrackerError
from tracker.media import container, source
from tracker.media.threads import ahead
from tracker.media.video import Selection, open_video
from tracker.picture import Planes

OPEN_GOP = {"x264-params": "open-gop=1:keyint=12:bframes=3:b-adapt=0:scenecut=0"}
KINDS = {
    "a.mp4": {},
    "open-gop.mp4": {"options": OPEN_GOP},
    "a.mkv": {},
    "a.ts": {},
    "a.h264": {},
    "a.avi": {"codec": "mpeg4"},
    "h264.avi": {"options": {"x264-params": "keyint=12:bframes=2:b-adapt=0:scenecut=0"}},
    "a.mpg": {"codec": "mpeg2video"},
    "a.webm": {"codec": "libvpx", "options": {"g": "12", "deadline": "realtime"}},
    "a.gif": {"codec": "gif", "layout": "rgb8", "options": {}},
}


def numbers(frames):
    return [(frame.index, number_on(frame.rgb())) for frame in frames]


def pairs(*arguments):
    return [(i, i) for i in range(*arguments)]


@pytest.mark.parametrize("name", KINDS)
def test_every_way_of_reading_gives_the_same_frames(tmp_path, monkeypatch, name):
    monkeypatch.setattr(source, "_BLOCK_BYTES", 7 * 160 * 96 * 3)
    path = make_video(tmp_path / name, 50, **KINDS[name])
    video = open_video(path)
    assert numbers(video.frames()) == pairs(50)
    assert (video.count(), video.damage) == (50, None)
    assert numbers(next(video.frames(i)) for i in range(50)) == pairs(50)
    assert numbers(open_video(path).frames(23, 40, 5)) == pairs(23, 40, 5)
    assert numbers(open_video(path).backwards(47)) == pairs(47, -1, -1)
    assert numbers(open_video(path).backwards(49, 10, 3)) == pairs(49, 10, -3)
    video, order = open_video(path), [30, 31, 35, 29, 28, 3, 49, 0]
    assert [number_on(video.frame(i).rgb()) for i in order] == order
    assert video.damage is None
    assert list(video.frames(50)) == []


def test_times_are_the_files_own_from_its_first_frame(tmp_path):
    times = np.array([0, 0.04, 0.05, 0.3, 0.301, 1.0])
    video = open_video(make_video(tmp_path / "a.mkv", 6, times=times + 10))
    assert [video.index_at(time) for time in (0.0, 0.045, 0.29, 0.3, 1.0)] == [0, 1, 2, 3, 5]
    assert [frame.time for frame in video.frames()] == pytest.approx(times)
    for when, remedy in ((6, "0 to 5"), (-1, "0 to 5"), (9.0, "give 0s to")):
        with pytest.raises(TrackerError, match=remedy):
            video.index_at(when)


@pytest.mark.parametrize("name", ["a.avi", "a.mp4"])
def test_reordered_frames_without_times_of_showing_are_found_again(tmp_path, name):
    """AVI stores only the order of decoding, and so does an MP4 that was copied from one."""
    options = {"x264-params": "keyint=12:bframes=2:b-adapt=1"}
    avi = make_video(tmp_path / "in.avi", 50, options=options)
    with av.open(str(avi)) as given, av.open(str(tmp_path / name), "w") as file:
        stream = file.add_stream_from_template(given.streams.video[0])
        for packet in given.demux():
            if packet.size:
                packet.stream, packet.pts = stream, packet.dts
                file.mux(packet)
    video = open_video(tmp_path / name)
    frames = list(video.frames())
    assert numbers(frames) == numbers(next(video.frames(i)) for i in range(50)) == pairs(50)
    if name == "a.avi":
        assert [frame.time for frame in frames] == pytest.approx(np.arange(50) / 25)


def test_a_bare_stream_has_no_timing(tmp_path):
    video = open_video(make_video(tmp_path / "a.h264", 3))
    assert (video.rate, video.frame(1).time) == (None, None)
    with pytest.raises(TrackerError, match="no timing"):
        video.index_at(0.1)


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("turns", range(4))
def test_the_display_matrix_is_obeyed(tmp_path, turns, mirrored):
    def setup(stream):
        stream.set_display_rotation(90 * turns, hflip=mirrored)

    video = open_video(make_video(tmp_path / "a.mp4", [card(5)], setup=setup))
    shown = np.rot90(card(5), turns)[:, :: -1 if mirrored else 1]
    assert video.size == shown.shape[1::-1]
    assert abs(video.frame(0).rgb().astype(int) - shown).mean() < 3


def test_pixels_become_square(tmp_path):
    def setup(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(3, 2)

    video = open_video(make_video(tmp_path / "a.mp4", [card(5)], setup=setup))
    assert abs(video.frame(0).rgb().astype(int) - card(5, (240, 96))).mean() < 4


@pytest.mark.parametrize("matrix", ["ITU601", "ITU709", "BT2020"])
@pytest.mark.parametrize("layout", ["yuv420p", "yuvj420p", "yuv420p10le", "yuv422p"])
def test_colours_follow_the_tags(tmp_path, layout, matrix):
    frame = open_video(make_video(tmp_path / "a.mp4", 1, layout=layout, matrix=matrix)).frame(0)
    assert isinstance(frame.picture, Planes) == ("420" in layout)
    assert frame.rgb()[10, 10].tolist() == pytest.approx(RED, abs=6)


@pytest.mark.parametrize("layout", ["yuv420p", "yuv422p"])
def test_rare_matrices_keep_grey_or_are_refused(tmp_path, layout):
    def tagged(matrix):
        options = {"x264-params": f"colormatrix={matrix}"}
        return make_video(tmp_path / f"{matrix}.mp4", 1, layout=layout, options=options)

    for matrix in ("smpte240m", "bt2020nc", "bt2020c"):
        grey = open_video(tagged(matrix)).frame(0).rgb()[10, -10]
        assert grey.tolist() == pytest.approx([128] * 3, abs=1)
    with pytest.raises(TrackerError, match="cannot convert"):
        open_video(tagged("YCgCo"))


def test_planes_that_are_stored_bottom_up(tmp_path):
    path = make_video(tmp_path / "a.avi", [card(5)], codec="amv", layout="yuvj420p", options={})
    assert abs(open_video(path).frame(0).rgb().astype(int) - card(5)).mean() < 5


def test_hdr_is_tone_mapped(tmp_path):
    def setup(stream):
        stream.codec_context.color_primaries, stream.codec_context.color_trc = 9, 16

    picture = np.full((96, 160, 3), (130, 100, 100), np.uint8)  # in PQ, a strong red
    path = make_video(
        tmp_path / "a.mp4", [picture], layout="yuv420p10le", matrix="BT2020", setup=setup
    )
    video = open_video(path)
    red, green, _ = video.frame(0).rgb()[10, 10].astype(int)
    assert video.hdr
    assert red - green > 60  # taken as it is, it would be a washed-out 30


def test_joined_recordings_keep_one_size_and_rising_times(tmp_path):
    small = make_video(tmp_path / "b.ts", [card(i, (80, 48)) for i in range(20, 40)])
    joined = make_video(tmp_path / "a.ts", 20)
    joined.write_bytes(joined.read_bytes() + small.read_bytes())
    video = open_video(joined)
    frames = list(video.frames())
    assert numbers(frames) == pairs(40)
    assert {frame.picture.shape[1::-1] for frame in frames} == {SIZE}
    assert [frame.time for frame in frames] == pytest.approx(np.arange(40) / 25)
    assert [frame.stored_size for frame in frames] == [None] * 20 + [(80, 48)] * 20
    assert ["80x48 from frame 20" in note for note in video.notes] == [True]
    assert numbers(video.frames(33)) == pairs(33, 40)
    assert numbers(open_video(joined).frame(i) for i in (14, 18, 39)) == [
        (14, 14),
        (18, 18),
        (39, 39),
    ]
    assert numbers(open_video(joined).backwards(15)) == pairs(15, -1, -1)


def test_times_run_on_across_the_join_of_short_recordings(tmp_path):
    path = make_video(tmp_path / "a.ts", 6)
    path.write_bytes(path.read_bytes() * 2)
    video = open_video(path)
    assert [frame.time for frame in video.frames()] == pytest.approx(np.arange(12) / 25)
    assert video.damage is None


def test_packets_lost_from_a_transport_stream_are_reported(tmp_path):
    data = (path := make_video(tmp_path / "a.ts", noisy_cards(20))).read_bytes()
    cut = len(data) // 376 * 188
    path.write_bytes(data[:cut] + data[cut + 3 * 188 :])
    video = open_video(path)
    assert video.count() and "is damaged near" in video.damage


def test_the_largest_stream_is_read(tmp_path):
    with av.open(str(path := tmp_path / "a.nut"), "w") as file:
        streams = [file.add_stream("ffv1", 25, width=w, height=48) for w in (32, 96, 64)]
        for stream in streams:
            frame = av.VideoFrame.from_ndarray(card(0, (stream.codec_context.width, 48)))
            file.mux(stream.encode(frame) + stream.encode())
    assert open_video(path).size == (96, 48)


def test_a_colon_is_not_a_protocol(tmp_path, monkeypatch):
    make_video(tmp_path / "take:1 é.mp4", 2)
    monkeypatch.chdir(tmp_path)
    assert open_video("take:1 é.mp4").count() == 2


def test_tags_need_not_be_utf_8(tmp_path):
    path = make_video(tmp_path / "a.mkv", 2, setup=lambda s: s.metadata.update(title="a cafe"))
    path.write_bytes(path.read_bytes().replace(b"a cafe", "a café".encode("latin-1")))
    assert open_video(path).count() == 2


def noisy_cards(count):
    noise = np.random.default_rng(0).integers(0, 40, (count, 96, 160, 1), np.uint8)
    return [card(i) // 6 * 5 + noise[i] for i in range(count)]


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi"])
def test_a_truncated_file_gives_its_frames_and_says_where_it_broke(tmp_path, name):
    muxing = {"movflags": "faststart"} if name == "a.mp4" else None
    codec = "mpeg4" if name == "a.avi" else "libx264"
    path = make_video(
        tmp_path / name, noisy_cards(60), codec=codec, muxing=muxing, options={"bf": "0", "b": "2M"}
    )
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with av.open(str(path)) as file:
        whole = sum(bool(packet.size) and not packet.is_corrupt for packet in file.demux())
    video = open_video(path)
    found = numbers(video.frames())
    assert 10 < whole <= len(found) < 60
    assert found[:whole] == pairs(whole)
    assert f"breaks off after frame {len(found) - 1} " in video.damage


def test_frame_numbers_survive_damage_in_the_middle(tmp_path):
    path = make_video(tmp_path / "a.mp4", noisy_cards(60))
    with av.open(str(path)) as file:
        hit = list(file.demux())[20:23]
    data = bytearray(path.read_bytes())
    for packet in hit:
        data[packet.pos : packet.pos + packet.size] = b"\xff" * packet.size
    path.write_bytes(data)
    video = open_video(path)
    found = numbers(video.frames())
    assert found[:18] + found[36:] == pairs(18) + pairs(36, 60)
    assert numbers(open_video(path).frames(40)) == pairs(40, 60)
    assert 16 <= int(video.damage.split("near frame ")[1].split()[0]) <= 24


@pytest.mark.parametrize("threads", [1, 2, 4])
@pytest.mark.parametrize("place", [-2, -3])
def test_frames_behind_damage_near_the_end_are_kept(tmp_path, monkeypatch, place, threads):
    monkeypatch.setattr(container, "threads_beside_work", lambda size: threads)
    path = make_video(tmp_path / "a.mp4", noisy_cards(20), options={"g": "1", "b": "2M"})
    with av.open(str(path)) as file:
        hit = [packet for packet in file.demux() if packet.size][place]
    data = bytearray(path.read_bytes())
    data[hit.pos : hit.pos + hit.size] = b"\xff" * hit.size
    path.write_bytes(data)
    video, truth = open_video(path), pairs(20)
    truth[place] = 20 + place, 19 + place
    assert numbers(video.frames()) == truth
    assert video.damage


def test_what_is_no_video_gets_one_line(tmp_path):
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "text.mp4").write_text("not a video")
    (tmp_path / "text.tif").write_text("II*\0not a stack")
    (tmp_path / "folder").mkdir()
    (tmp_path / "huge.y4m").write_bytes(b"YUV4MPEG2 W16000 H16000 F25:1 C420\nFRAME\n")
    with wave.open(str(tmp_path / "sound.wav"), "w") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes(bytes(8000))
    causes = {
        "missing.mp4": "does not exist", "empty.mp4": "is empty", "text.mp4": "cannot read",
        "text.tif": "cannot read|no readable", "folder": "no pictures", "sound.wav": "no video",
        "huge.y4m": "over the limit",
    }  # fmt: skip
    for name, cause in causes.items():
        with pytest.raises(TrackerError, match=cause):
            open_video(tmp_path / name)


def test_the_decoding_thread_is_bounded_and_hands_errors_back():
    made = []

    def items():
        for i in range(100):
            made.append(i)
            yield i
        raise ValueError("broken")

    threads = threading.active_count()
    early = ahead(items(), 3)
    next(early)
    early.close()
    assert len(made) <= 6
    assert threading.active_count() <= threads
    with pytest.raises(ValueError, match="broken"):
        list(ahead(items(), 3))


def lossless(path, pictures, layout, codec="ffv1", stored=None):
    with av.open(str(path), "w") as file:
        height, width = pictures[0].shape[:2]
        stream = file.add_stream(codec, 25, width=width, height=height, pix_fmt=stored or layout)
        for picture in pictures:
            file.mux(stream.encode(av.VideoFrame.from_ndarray(picture, layout)))
        file.mux(stream.encode())
    return path


@pytest.mark.parametrize("survey", [10**8, 1])
def test_twelve_bits_in_a_sixteen_bit_video_get_one_range(tmp_path, monkeypatch, survey):
    monkeypatch.setattr(container, "SURVEY_PIXELS", survey)
    greys = np.stack([card(i + 1)[..., 1] * np.uint16(4 if i < 20 else 16) for i in range(40)])
    video = open_video(lossless(tmp_path / "a.avi", greys, "gray16le"))
    shown = np.stack([frame.rgb()[..., 0] for frame in video.frames()])
    assert abs(shown - greys / 16).max() <= 1


def test_deep_grey_that_fills_its_range_is_not_stretched(tmp_path):
    grey = card(1)[..., 1] * np.uint16(128)
    shown = open_video(lossless(tmp_path / "a.avi", [grey], "gray16le")).frame(0).rgb()
    assert abs(shown[..., 0] - grey / 257).max() <= 1


@pytest.mark.parametrize(
    ("name", "codec", "stored", "behind"),
    [
        ("a.mov", "prores_ks", "yuva444p10le", 0),
        ("a.mov", "qtrle", "argb", 0),
        ("a.webm", "libvpx-vp9", "yuva420p", 0),
        ("a.apng", "apng", "rgba", 255),
    ],
)
def test_colours_under_transparency_stay_hidden(tmp_path, name, codec, stored, behind):
    rgba = np.dstack([card(0), np.full((96, 160), 255, np.uint8)])
    rgba[:, :40, 3] = 0
    shown = open_video(lossless(tmp_path / name, [rgba] * 3, "rgba", codec, stored)).frame(2).rgb()
    assert shown[10, 10].tolist() == pytest.approx([behind] * 3, abs=3)
    assert shown[10, 60].tolist() == pytest.approx(RED, abs=6)


@pytest.mark.parametrize("turns", [0, 1])
def test_a_clean_aperture_crops_before_turning(tmp_path, turns):
    path = make_video(
        tmp_path / "a.mov", [card(5)], setup=lambda s: s.set_display_rotation(90 * turns)
    )
    data = bytearray(path.read_bytes())
    place = data.rindex(b"moov")
    for box in (b"moov", b"trak", b"mdia", b"minf", b"stbl", b"stsd", b"avc1"):
        place = data.index(box, place)
        data[place - 4 : place] = (int.from_bytes(data[place - 4 : place]) + 40).to_bytes(4)
    # 100x60, with its centre 10 left of the picture's and 4 below it.
    data[place + 82 : place + 82] = struct.pack(">I4s8i", 40, b"clap", 100, 1, 60, 1, -10, 1, 4, 1)
    path.write_bytes(data)
    shown = np.rot90(card(5)[22:82, 20:120], turns)
    assert abs(open_video(path).frame(0).rgb().astype(int) - shown).mean() < 3


def test_planes_say_where_their_chroma_lies(tmp_path):
    jpeg = make_video(tmp_path / "a.avi", 1, codec="mjpeg", layout="yuvj420p", options={})
    assert open_video(jpeg).frame(0).picture.centred
    assert not open_video(make_video(tmp_path / "a.mp4", 1)).frame(0).picture.centred


def test_a_video_has_nothing_to_choose(tmp_path):
    with pytest.raises(TrackerError, match="are for stacks and folders"):
        open_video(make_video(tmp_path / "a.mp4", 1), Selection(slice=2))


@pytest.mark.parametrize(
    "name", ["rtsp://me:hunter2@cam/a", "http://cam/a?key=hunter2", "me:hunter2@cam"]
)
def test_an_address_is_refused_without_its_password(name, tmp_path):
    for given in (name, Path(name), tmp_path / name):
        with pytest.raises(TrackerError, match="use tracker live") as caught:
            open_video(given)
        assert "hunter2" not in str(caught.value)
