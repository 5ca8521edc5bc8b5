import shutil
import subprocess
import sys
import threading

import av
import numpy as np
import pytest

from tests.media.making import RED, card, make_video, number_on
from tracker.errors import TrackerError
from tracker.media.video import open_video
from tracker.media.writer import VideoWriter

SUFFIXES = [".mp4", ".mov", ".mkv", ".webm", ".gif"]


def copy(source, path, *span):
    video = open_video(source)
    with VideoWriter(path, video) as writer:
        for frame in video.frames(*span):
            writer.write(frame.picture, frame.time, frame.duration)
    return open_video(path)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_uneven_times_are_kept(tmp_path, suffix):
    times = np.array([0, 0.04, 0.06, 0.3, 0.35, 1.0])
    source = make_video(tmp_path / "in.mkv", 6, times=times + 3)
    frames = list(copy(source, tmp_path / f"out{suffix}").frames())
    assert [number_on(frame.rgb()) for frame in frames] == list(range(6))
    assert [frame.time for frame in frames] == pytest.approx(times, abs=1e-3)


def test_close_or_equal_times_lose_no_frame(tmp_path):
    with VideoWriter(tmp_path / "a.mp4", rate=30) as writer:
        for i, time in enumerate([100, 100.0001, 100.0001, 100.5]):
            writer.write(card(i), time)
    times = [frame.time for frame in open_video(writer.path).frames()]
    assert times == pytest.approx([0, 0, 0, 0.5], abs=1e-3)


def test_a_fast_gif_keeps_its_pace(tmp_path):
    with VideoWriter(tmp_path / "a.gif", rate=120) as writer:
        for i in range(60):
            writer.write(card(i))
    times = [frame.time for frame in open_video(writer.path).frames()]
    assert min(np.diff(times)) > 0.019
    assert times[-1] == pytest.approx(0.49, abs=0.02)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_odd_sizes_keep_every_pixel_in_place(tmp_path, suffix):
    picture = card(5, (161, 97))
    with VideoWriter(tmp_path / f"a{suffix}") as writer:
        writer.write(picture)
    shown = open_video(writer.path).frame(0).rgb()
    assert shown.shape[:2] in ((97, 161), (98, 162))
    assert shown[10, 10].tolist() == pytest.approx(RED, abs=3)
    assert abs(shown[:97, :161].astype(int) - picture).mean() < 3


@pytest.mark.parametrize("matrix", [None, "ITU601", "ITU709"])
@pytest.mark.parametrize("layout", ["yuv420p", "yuvj420p", "yuv444p"])
def test_colours_are_converted_and_tagged_together(tmp_path, layout, matrix):
    source = make_video(tmp_path / "in.mp4", 2, layout=layout, matrix=matrix)
    assert copy(source, tmp_path / "out.mp4").frame(0).rgb()[10, 10].tolist() == pytest.approx(
        RED, abs=4
    )
    with av.open(str(tmp_path / "out.mp4")) as file:
        frame = next(file.decode(video=0))
    assert (frame.format.name, frame.color_range) == ("yuv420p", 1)
    assert frame.colorspace in (1, 6)


def heard(path):
    """When the tone begins and the sound ends, counted from the first picture."""
    origin = open_video(path).origin
    with av.open(str(path)) as file:
        floats = av.AudioResampler("fltp", "mono")
        frames = [part for frame in file.decode(audio=0) for part in floats.resample(frame)]
    clock = np.concatenate([f.time + np.arange(f.samples) / f.sample_rate for f in frames]) - origin
    loud = abs(np.concatenate([frame.to_ndarray()[0] for frame in frames])) > 0.2
    return clock[loud.argmax()], clock[-1]


@pytest.mark.parametrize("suffix", SUFFIXES[:4])
@pytest.mark.parametrize(
    ("name", "sound"), [("a.mp4", "aac"), ("a.mov", "pcm_s16le"), ("a.mkv", "ac3"), ("a.ts", "mp2")]
)
def test_sound_is_trimmed_with_the_picture(tmp_path, name, sound, suffix):
    source = make_video(tmp_path / name, 50, sound=sound, times=np.arange(50) / 25 + 2)
    tone = heard(source)[0]
    for first, stop in ((0, 50), (15, 40)):
        path = tmp_path / f"from{first}{suffix}"
        copy(source, path, first, stop)
        begins, ends = heard(path)
        assert begins == pytest.approx(tone - first / 25, abs=0.01)
        assert ends == pytest.approx((stop - first) / 25, abs=0.04)


def test_mp3_that_is_too_slow_for_mp4_is_encoded_again(tmp_path):
    source = make_video(tmp_path / "a.mkv", 40, sound="mp3", sample_rate=11025)
    copy(source, tmp_path / "a.mp4")
    assert heard(tmp_path / "a.mp4")[0] == pytest.approx(heard(source)[0], abs=0.01)


@pytest.mark.parametrize("later", [{"speakers": "5.1"}, {"sample_rate": 32000}])
def test_sound_goes_on_after_it_changes_its_kind(tmp_path, later):
    source = make_video(tmp_path / "a.ts", 25, sound="ac3", beep=9)
    second = make_video(tmp_path / "b.ts", 25, sound="ac3", beep=0.5, **later)
    source.write_bytes(source.read_bytes() + second.read_bytes())
    copy(source, tmp_path / "a.mp4")
    assert heard(tmp_path / "a.mp4") == pytest.approx((1.5, 2), abs=0.04)


def test_ctrl_c_leaves_a_playable_file_with_its_index_first(tmp_path):
    with pytest.raises(KeyboardInterrupt), VideoWriter(tmp_path / "a.mp4") as writer:
        for i in range(7):
            writer.write(card(i))
        raise KeyboardInterrupt
    assert len(list(open_video(writer.path).frames())) == 7
    data = writer.path.read_bytes()
    assert data.index(b"moov") < data.index(b"mdat")


def test_an_error_on_the_thread_comes_back_and_keeps_the_earlier_file(tmp_path):
    (path := tmp_path / "a.mp4").write_text("earlier")
    with pytest.raises(ZeroDivisionError), VideoWriter(path) as writer:
        writer.write(card(0))
        writer.write(lambda: 1 / 0)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on file size")
def test_a_full_disk_is_one_line_and_keeps_the_earlier_file(tmp_path):
    import resource

    (path := tmp_path / "a.mp4").write_text("earlier")
    noise = np.random.default_rng(0).integers(0, 256, (60, 96, 160, 3), np.uint8)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, limits[1]))
    try:
        with pytest.raises(TrackerError, match="cannot write"), VideoWriter(path) as writer:
            for picture in noise:
                writer.write(picture)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


def test_bad_settings_are_refused_before_anything_is_made(tmp_path):
    for name, settings in (("a.avi", {}), ("a.mp4", {"crf": 99}), ("a.mp4", {"alpha": True})):
        with pytest.raises(TrackerError):
            VideoWriter(tmp_path / name, **settings)
    assert not list(tmp_path.iterdir())


PAGE = """<body><script>
for (const name of ["a.mp4", "a.mov", "a.mkv", "a.webm"]) {
  const video = Object.assign(document.createElement("video"), {src: name, muted: true});
  video.onerror = () => console.log("PLAYED", name, "error");
  video.onended = () => {
    const pen = new OffscreenCanvas(160, 96).getContext("2d");
    pen.drawImage(video, 0, 0);
    const heard = video.webkitAudioDecodedByteCount > 0;
    console.log("PLAYED", name, heard, ...pen.getImageData(10, 10, 1, 1).data);
  };
  document.body.append(video);
  video.play();
}
</script>"""


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_chromium_plays_to_the_end_in_the_right_colours(tmp_path):
    source = make_video(tmp_path / "in.mp4", 10, sound="aac", matrix="ITU709")
    for suffix in SUFFIXES[:4]:
        copy(source, tmp_path / f"a{suffix}")
    (page := tmp_path / "page.html").write_text(PAGE)
    command = [
        "chromium", "--headless", "--no-sandbox", "--disable-gpu", "--enable-logging=stderr",
        "--allow-file-access-from-files", "--disable-background-networking", "--no-first-run",
        "--host-resolver-rules=MAP * ~NOTFOUND", "--no-proxy-server",
        f"--user-data-dir={tmp_path / 'profile'}", page.as_uri(),
    ]  # fmt: skip
    played = []
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as browser:
        watchdog = threading.Timer(120, browser.terminate)
        watchdog.start()
        for line in browser.stderr:
            if "PLAYED" in line:
                played.append(line.split("PLAYED ")[1].split('"')[0].split())
            if len(played) == 4:
                break
        watchdog.cancel()
        browser.terminate()
    assert [words[1] for words in played] == ["true"] * 4
    for words in played:
        assert list(map(int, words[2:5])) == pytest.approx(RED, abs=5)


def test_colour_edges_stay_where_they_were(tmp_path):
    picture = np.full((32, 64, 3), (40, 110, 200), np.uint8)
    picture[:, 24:40] = 200, 60, 60
    with VideoWriter(tmp_path / "a.mp4", crf=1) as writer:
        writer.write(picture)
    with av.open(str(writer.path)) as container:
        frame = next(container.decode(video=0))
    redness = frame.to_ndarray(format="yuv444p")[2, 16].astype(float)
    redness -= redness[0]
    assert redness @ np.arange(64) / redness.sum() == pytest.approx(31.5, abs=0.15)
