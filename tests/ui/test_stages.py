"""The windows' behaviour, driven by events with no screen."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from scripts.make_clips import save_video
from tests.footage import TWO, ellipse, overlap, tracked
from tests.spoiled import spoiled_result
from tests.webcam import Puppet
from tracker import Style, TrackerError, edit_result, open_result, track_live
from tracker.media.images import read_image
from tracker.media.video import open_video
from tracker.ui import bars
from tracker.ui.choosing import Choosing
from tracker.ui.reviewing import Reviewing
from tracker.ui.selection import Selection
from tracker.ui.watching import Watching
from tracker.ui.window import Event

SCREEN = (1366, 728)
BOX = [(22, 14), (50, 40), (80, 66)]


def send(stage, *events):
    for event in events:
        stage.handle(event)
        assert np.vstack(stage.draw()).shape == (*stage.size[::-1], 3)


def keys(stage, words):
    send(stage, *(Event("key", word) for word in words.split()))


def drag(stage, path):
    """Through points of the picture; a single one is a click."""
    spots = np.floor(stage.view.to_screen(path)).tolist()
    moves = (Event("move", "", *spot) for spot in spots[1:])
    send(stage, Event("press", "", *spots[0]), *moves, Event("release", "", *spots[-1]))


def fit(result, frame, object=1):
    return overlap(result.mask(), TWO.mask(frame, object))


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def choosing(tmp_path):
    return Choosing(open_video(save_video(TWO, tmp_path / "clip.mp4")), SCREEN, 0, None, None)


@pytest.mark.parametrize(
    ("path", "kind"),
    [([(50, 40)], "point"), (BOX, "box"), (BOX[::-1], "box"), (TWO.outline(0)[:660:60], "outline")],
)
def test_a_click_a_drag_and_a_loop_each_snap_before_they_are_accepted(choosing, path, kind):
    drag(choosing, path)
    assert fit(choosing.selection.result, 0) > 0.6 and not choosing.done
    keys(choosing, "enter")
    assert choosing.done and getattr(choosing.starts[0], kind) is not None


def test_a_box_whose_corner_is_adjusted_to_and_fro_stays_a_box(choosing):
    drag(choosing, [(22, 14), (120, 100), (60, 60), (110, 70), (80, 66)])
    assert choosing.selection.start.box == pytest.approx((22, 14, 58, 52), abs=0.4)


def test_objects_are_added_picked_removed_and_brought_back(choosing):
    keys(choosing, "enter right right")
    drag(choosing, [(58, 40)])
    keys(choosing, "a right")
    drag(choosing, [(182, 115)])
    keys(choosing, "a")
    drag(choosing, [(58, 40)])
    keys(choosing, "del")
    assert [result.object for result in choosing.results] == [2]
    keys(choosing, "u enter")
    assert [start.object for start in choosing.starts] == [1, 2] and choosing.index == 2


def test_marks_are_kept_until_there_is_one_for_each_name(tmp_path):
    stage = Choosing(open_video(save_video(TWO, tmp_path / "clip.mp4")), SCREEN, 0, None, None, 2)
    drag(stage, BOX)
    keys(stage, "enter")
    assert not stage.done and not stage.starts and len(stage.results) == 1
    drag(stage, [(190, 115)])
    keys(stage, "enter")
    assert stage.done and [start.object for start in stage.starts] == [1, 2]


def test_a_mark_on_nothing_is_explained_and_ends_nothing(choosing):
    hint = choosing.draw()[-2]
    drag(choosing, [(20, 40), (90, 40)])
    assert not choosing.marked and not np.array_equal(choosing.draw()[-2], hint)


def test_a_large_video_fits_the_screen(tmp_path):
    clip = save_video([np.zeros((2160, 1216, 3), np.uint8)], tmp_path / "tall.mp4")
    stage = Choosing(open_video(clip), SCREEN, 0, None, None)
    assert stage.size[0] <= SCREEN[0] and stage.size[1] <= SCREEN[1] - 40
    send(stage, Event("size", "", 501, 403), Event("size", "", 1, 1))


def test_a_control_point_follows_the_pointer_and_moves_only_what_is_near():
    selection = Selection(TWO.frame(0), tracked(ellipse(120, 80, 60, 50)))
    before = selection.handles(3).copy()
    selection.press(before[4] + 1, 3)
    selection.move(before[4] + (1, 11))
    selection.release()
    moves = selection.handles(3) - before
    assert moves[4] == pytest.approx((0, 10)) and not np.delete(moves, [3, 4, 5], 0).any()
    assert selection.start.exact and len(selection.handles(6)) > 1.8 * len(before)
    selection.undo()
    assert selection.start is None


@pytest.fixture
def watching(monkeypatch):
    camera = Puppet(monkeypatch, TWO.frame(0))
    with track_live(0, mask=TWO.mask(0, 1), result="r.jsonl") as live:
        stage = Watching(live, SCREEN, mirror=True)

        def play(indices):
            for index in indices:
                camera.show(TWO.frame(index))
                stage.advance(None)

        stage.advance(None)
        yield stage, live, play
        camera.show(None)


def test_only_the_display_freezes_or_is_mirrored(watching):
    stage, live, play = watching
    assert stage.view.to_screen((190, 115))[0] < stage.size[0] / 2
    drag(stage, TWO.outline(0, 2)[::60])
    play(range(1, 10))
    assert np.array_equal(stage.picture, TWO.frame(0)) and fit(live.results[0], 9) > 0.8
    keys(stage, "enter")
    play([10])
    assert np.array_equal(stage.picture, TWO.frame(10))
    assert fit(open_result("r.jsonl")[10].find(2), 10, 2) > 0.7


def test_a_file_pauses_while_an_object_is_marked(tmp_path):
    with track_live(save_video(TWO, tmp_path / "clip.mp4"), rate=100) as live:
        stage = Watching(live, SCREEN)
        stage.advance(None)
        drag(stage, BOX)
        stage.advance(0.3)
        assert live.frame.index == 0
        keys(stage, "enter")
        stage.advance(None)
        assert live.frame.index > 0 and stage.picture is live.frame.picture


def test_a_live_removal_and_addition_can_be_undone(watching):
    stage, live, play = watching
    drag(stage, [(50, 40)])
    keys(stage, "del")
    play([1])
    assert not live.results
    drag(stage, [(186, 115)])
    keys(stage, "enter u u")
    play([2])
    assert [result.object for result in live.results] == [1] and fit(live.results[0], 2) > 0.8


def test_panels_recording_snapshots_and_templates(watching):
    stage, live, play = watching
    keys(stage, "r")
    play([1, 2])
    keys(stage, "r p s s t p")
    stage._saver.finish()
    recording, snapshot, another, template = live.written
    assert open_video(recording).count() == 3 and template.exists() and another != snapshot
    assert np.array_equal(read_image(snapshot)[100:], TWO.frame(2)[100:])  # not mirrored


@pytest.fixture
def reviewing(tmp_path):
    with edit_result(spoiled_result(tmp_path, [9, 10, 11, 18])) as editing:
        yield Reviewing(editing, SCREEN, Style()), editing


def test_playing_scrubbing_and_jumping_to_doubts(reviewing):
    stage, _ = reviewing
    visited = [
        keys(stage, key) or stage.index for key in ("n", "right", "n", "n", "b", "end", "home")
    ]
    assert visited == [9, 10, 18, 18, 9, 23, 0]
    line = stage.draw()[1]
    for frame, colour in ((5, bars.GOOD), (10, bars.BAD)):
        x = stage.lettering + (frame + 0.5) / 24 * (stage.size[0] - 2 * stage.lettering)
        assert tuple(line[-6, int(x)]) == colour
        send(stage, *(Event(kind, "", x, stage.view.area[1] + 9) for kind in ("press", "release")))
        assert stage.index == frame
    keys(stage, "space")
    stage.advance(stage._playing[0] + 0.21)
    assert stage.index == 15


def test_a_refused_click_on_the_timeline_does_not_stick_to_the_pointer(reviewing):
    stage, _ = reviewing
    drag(stage, BOX)
    send(stage, *(Event(kind, "", 400, stage.view.area[1] + 9) for kind in ("press", "release")))
    keys(stage, "esc")
    send(stage, Event("move", "", 700, 100))
    assert stage.index == 0


def test_while_an_object_is_added_no_key_or_mark_goes_to_another(reviewing):
    stage, editing = reviewing
    keys(stage, "a x a del")
    assert not editing.changes
    keys(stage, "right")
    drag(stage, BOX)
    assert (stage.index, stage.selection.object) == (1, 3)


def test_the_timeline_never_hides_one_bad_frame():
    confidence = np.ones(100_000)
    confidence[54_321] = 0
    assert (bars.timeline(confidence, 900, 14)[-6] == bars.BAD).all(axis=1).sum() == 1


def test_it_asks_before_dropping_work(reviewing):
    stage, editing = reviewing
    keys(stage, "n")
    drag(stage, TWO.outline(9)[::60])
    keys(stage, "q")
    assert stage.asking and not stage.done
    keys(stage, "esc enter")
    assert fit(editing[11][0], 11) > 0.7
    send(stage, Event("close"))
    assert stage.asking and stage.closed and not stage.done
    keys(stage, "d")
    assert stage.done and editing.saved is None


def test_closing_the_question_keeps_the_work(reviewing):
    stage, editing = reviewing
    keys(stage, "del q")
    send(stage, Event("close"))
    assert stage.done and len(open_result(editing.saved).objects) == 1


def test_the_question_comes_back_if_the_work_cannot_be_kept(reviewing, monkeypatch):
    def full():
        raise TrackerError("no space left")

    stage, editing = reviewing
    monkeypatch.setattr(editing, "rescue", full)
    keys(stage, "del q")
    send(stage, Event("close"))
    assert stage.asking and stage.closed and not stage.done


@pytest.mark.parametrize("event", [Event("key", "esc"), Event("close")])
def test_re_tracking_can_be_stopped_and_the_outline_is_kept(reviewing, event):
    stage, editing = reviewing
    drag(stage, BOX)
    stage.between = lambda: send(stage, event)
    keys(stage, "enter")
    assert stage.marked and not editing.unsaved and not stage.done
    assert stage.asking == (event.kind == "close")


def test_keys_are_buttons_too(reviewing):
    stage, _ = reviewing
    rows, places = stage._key_rows()
    left, top, *_ = places[3]
    send(stage, Event("press", "", left + 5, stage.size[1] - len(rows) + top + 9))
    assert stage.index == 9


REHEARSED = """
import gc, sys
from numba.core.dispatcher import Dispatcher
from tests.ui.test_stages import *

def loaded():
    found = (o for o in gc.get_objects() if isinstance(o, Dispatcher))
    return {(o.__name__, str(signature)) for o in found for signature in o.signatures}

live = track_live(sys.argv[1])
stage = Watching(live, SCREEN)
stage.rehearse()
stage.draw()
ready = loaded()
for path in (BOX, [(190, 115)], [(40, 20), (100, 20), (100, 70), (40, 70), (40, 30)]):
    drag(stage, path)
    drag(stage, stage.selection.handles(stage.view.scale)[0] + [(0, 0), (3, 3)])
    keys(stage, "u a")
keys(stage, "enter p r t")
while not live.ended:
    stage.advance(1), stage.draw()
live.close()
print(sorted(loaded() - ready))
"""


def test_every_kernel_is_loaded_before_the_first_mark(tmp_path):
    clip = save_video(TWO, tmp_path / "clip.mp4")
    script = f"import sys; sys.path.insert(0, {str(Path(__file__).parents[2])!r})\n{REHEARSED}"
    late = subprocess.run([sys.executable, "-c", script, clip], capture_output=True, text=True)
    assert late.stdout == "[]\n", late.stdout + late.stderr
