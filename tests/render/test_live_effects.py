import numpy as np
import pytest

from tests.media.making import circle, lost, seen
from tracker import TrackerError
from tracker.render.effects import Effect
from tracker.render.live import LiveEffect
from tracker.results import FrameResults

SIZE = (240, 120)
NOISE = np.random.default_rng(0).integers(0, 256, (*SIZE[::-1], 3), dtype=np.uint8)


def disc(x, **fields):
    return seen(circle(x, 60, 15), size=SIZE, **fields)


def changed(live, frame, *results):
    picture = live.step(NOISE, FrameResults(frame, frame / 25, results))()
    return (picture != NOISE).any(axis=2)


def test_live_hiding_is_total_until_a_mark_and_after_a_loss():
    live = LiveEffect(Effect("blur"), SIZE, 25)
    assert changed(live, 0).all()
    for frame in range(1, 20):
        tight = changed(live, frame, disc(40))
        assert tight[45:75, 25:55].all()
        assert tight.sum() < 2.5 * 30**2
    assert changed(live, 20, lost(size=SIZE)).all()
    for frame in range(21, 160):  # for longer than the history that is kept
        assert changed(live, frame, disc(180, refound=frame == 21)).all()
    live.confirm(1)
    assert changed(live, 160, disc(40)).sum() < 2.5 * 30**2
    assert not changed(live, 161).any()  # the user has removed it
    assert all("20-159" in note for note in live.notes())
    assert len(live.notes()) == 2


def test_live_hiding_tightens_again_when_the_object_is_back_in_its_place():
    live = LiveEffect(Effect("pixelate"), SIZE, 25)
    shares = [
        changed(live, i, lost(size=SIZE) if 20 <= i < 25 else disc(40, refound=i == 25)).mean()
        for i in range(200)
    ]
    assert min(shares[20:25]) > 0.99
    assert max(shares[35:]) < 0.1


def test_live_hiding_keeps_to_the_drawn_box_through_a_pause_and_long_after():
    live = LiveEffect(Effect("blur"), SIZE, 5)
    live.confirm(1, (25, 20, 30, 55))
    for frame in (0, 0, *range(1, 40)):
        hidden = changed(live, frame, disc(40))
        assert hidden[20:75, 25:55].all()
        assert hidden.mean() < 0.25


def test_a_live_background_is_replaced():
    live = LiveEffect(Effect("cutout", background="#00ff00"), SIZE, None)
    picture = live.step(NOISE, FrameResults(0, None, [disc(40)]))()
    assert (picture[:, 80:] == (0, 255, 0)).all()
    assert np.abs(picture[56:64, 36:44].astype(int) - NOISE[56:64, 36:44]).mean() < 2


def test_a_crop_cannot_be_live():
    with pytest.raises(TrackerError, match="look ahead"):
        LiveEffect(Effect("crop"), SIZE, 25)
