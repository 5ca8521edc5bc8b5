"""The rule of hiding, on tracks whose truth is known."""

import numpy as np
import pytest

from tests.media.making import circle, lost, seen
from tracker.render.covers import Cover
from tracker.render.effects import Effect
from tracker.render.hiding import opacity
from tracker.render.tracks import tracks_of
from tracker.results import FrameResults, Header, Keyframe, Options, Source, Subject
from tracker.shapes import Curves
from tracker.tracking import Result, State

SIZE, RATE, RADIUS = (640, 360), 25, 20


def place(frame):
    return 50 + 4 * frame, 180


def disc(frame, shift=(0, 0), **fields):
    return seen(circle(*np.add(place(frame), shift), RADIUS), size=SIZE, **fields)


def unseen(frame):
    x, y = place(frame)
    return Result(1, State.OCCLUDED, 0.1, SIZE, predicted=(x - 20, y - 20, 40, 40))


def mark(frame):
    return Keyframe(frame, 1, point=(place(frame),))


def cover_of(results, keyframes=(0,), subject=Subject(1), **options):  # noqa: B008
    """`results` maps frames to a result, or to None where the object is absent."""
    keyframes = tuple(mark(key) if isinstance(key, int) else key for key in keyframes)
    header = Header(Source("", SIZE, RATE), Options(**options), (subject,), keyframes)
    frames = [FrameResults(i, None, [one] if one else []) for i, one in sorted(results.items())]
    return Cover(tracks_of(frames, header)[1], RATE, SIZE)


def hidden(cover, frame):
    """Each pixel's opacity."""
    alpha = np.zeros(SIZE[::-1], np.uint8)
    if patch := cover.at(frame):
        layer = opacity(patch, Effect("blur"), SIZE)
        alpha[layer.place] = layer.alpha
    return alpha


def covers(cover, frame, centre, radius=RADIUS):
    x, y = np.int64(centre)
    box = hidden(cover, frame)[max(y - radius, 0) : y + radius, max(x - radius, 0) : x + radius]
    return bool((box == 255).all())


def listed(cover, frames):
    return np.flatnonzero(cover.doubtful(range(frames))).tolist()


@pytest.mark.parametrize("radius", [10, 20, 45])
def test_a_sure_cover_holds_the_box_and_little_more(radius):
    frames = {i: seen(circle(200 + i, 180, radius), size=SIZE) for i in range(20)}
    cover = cover_of(frames)
    assert covers(cover, 10, (210, 180), radius)
    assert np.count_nonzero(hidden(cover, 10)) < 2.3 * (2 * radius) ** 2
    assert listed(cover, 20) == []


def test_the_cover_stays_tight_as_the_object_recedes():
    frames = {i: seen(circle(300, 180, 60 - i / 4), size=SIZE) for i in range(200)}
    cover = cover_of(frames, [Keyframe(0, 1, box=(240, 120, 120, 120))])
    assert np.count_nonzero(hidden(cover, 140)) < 2.3 * 50**2


def test_an_outline_that_collapses_for_good_is_made_up_for():
    part = seen(circle(290, 170, 18), size=SIZE)
    cover = cover_of(
        {i: part if i >= 20 else seen(circle(300, 180, 30), size=SIZE) for i in range(200)}
    )
    assert (hidden(cover, 199)[150:210, 270:330] == 255).mean() > 0.99


def test_a_lost_object_could_be_anywhere():
    cover = cover_of({i: disc(i) if i < 20 else lost(size=SIZE) for i in range(30)})
    assert hidden(cover, 20).min() == 255
    assert listed(cover, 30) == list(range(15, 30))


def test_an_object_that_darts_off_while_thought_hidden_is_covered():
    cover = cover_of({i: disc(i) if i < 20 else unseen(i) for i in range(30)})
    assert covers(cover, 21, (600, 40))


def test_a_gap_is_bridged_when_the_object_comes_out_where_it_should():
    cover = cover_of({i: unseen(i) if 30 <= i < 40 else disc(i) for i in range(80)})
    assert all(covers(cover, i, place(i)) for i in range(80))
    assert hidden(cover, 35).mean() < 0.3 * 255
    assert listed(cover, 80) == list(range(25, 45))


def test_passing_slowly_behind_a_wall_is_no_cause_for_lasting_doubt():
    frames = {}
    for i in range(80):
        ring, x = circle(*place(i), RADIUS), place(i)[0]
        ring[:, 0] = np.minimum(ring[:, 0], 150) if x < 190 else np.maximum(ring[:, 0], 230)
        frames[i] = unseen(i) if 166 < x < 214 else seen(ring, size=SIZE)
    cover = cover_of(frames)
    assert all(covers(cover, i, place(i)) for i in range(80))
    assert listed(cover, 80)[-1] < 50


def swapped(**first):
    """From frame 30, a neighbour is followed with full confidence."""
    return {i: disc(i, (0, 45 * (i >= 30)), **(first if i == 30 else {})) for i in range(90)}


@pytest.mark.parametrize("sign", ["refound", "gap", "jump", "hopeless"])
def test_doubt_lasts_after_a_refind_and_both_places_are_covered(sign):
    frames = swapped(refound=sign == "refound")
    if sign == "gap":
        frames[29] = unseen(29)
    elif sign == "jump":
        frames |= {i: disc(i, (0, 90)) for i in range(30, 90)}
    elif sign == "hopeless":
        frames |= {i: disc(i, (0, 9 * (i - 25)), confidence=0.02) for i in range(26, 30)}
    cover = cover_of(frames)
    assert set(range(30, 90)) <= set(listed(cover, 90))
    for i in (30, 31, 60, 89):
        assert covers(cover, i, place(i))
        assert covers(cover, i, frames[i].centroid)


def test_a_long_spell_of_low_confidence_ends_the_proof_and_a_short_one_does_not():
    for stop, lasting in ((40, False), (125, True)):
        frames = {i: disc(i, confidence=0.1 if 20 <= i < stop else 0.9) for i in range(140)}
        assert (139 in listed(cover_of(frames), 140)) == lasting


def test_an_outline_that_merges_with_a_neighbour_and_keeps_that_one_is_doubted():
    frames = {i: disc(i, (0, 60 * (i >= 70))) for i in range(100)}
    for i in range(20, 70):
        other = circle(*np.add(place(i), (0, min(3 * (i - 20), 60))), RADIUS)
        frames[i] = seen(circle(*place(i), RADIUS), other, size=SIZE)
    cover = cover_of(frames)
    assert set(range(70, 100)) <= set(listed(cover, 100))
    assert covers(cover, 99, place(99))


def test_doubt_lasts_backwards_from_a_later_start():
    frames = {i: disc(i, (0, 45 * (i <= 30)), refound=i == 30) for i in range(60)}
    cover = cover_of(frames, [59])
    assert set(range(31)) <= set(listed(cover, 60))
    assert covers(cover, 5, place(5))


def test_a_lookalike_is_not_proved_by_walking_into_the_expected_place():
    frames = swapped(refound=True) | {i: disc(i, refound=i == 45) for i in range(45, 90)}
    assert set(range(30, 90)) <= set(listed(cover_of(frames), 90))


@pytest.mark.parametrize(
    "proof", [{"keyframes": (0, 60)}, {"subject": Subject(1, approved=((60, 62),))}]
)
def test_the_user_can_prove_a_refind(proof):
    cover = cover_of(swapped(refound=True), **proof)
    assert listed(cover, 90)[-1] < 40
    assert np.count_nonzero(hidden(cover, 50)) < 2.5 * 40**2


def test_a_correction_does_not_vouch_for_what_it_corrected():
    frames = swapped(refound=True) | {i: disc(i) for i in range(60, 90)}
    cover = cover_of(frames, [0, 60])
    assert covers(cover, 45, place(45))
    assert 45 in listed(cover, 90)


def test_frames_that_were_not_examined_are_covered_and_listed():
    cover = cover_of({i: disc(i) for i in range(0, 41, 10)}, step=10)
    for i in range(41):  # it bounces, and is back on the ground at each frame that is examined
        assert covers(cover, i, np.add(place(i), (0, -150 * abs(np.sin(i * np.pi / 10)))))
    assert listed(cover, 41) == [i for i in range(41) if i % 10]


def test_outside_the_tracked_span_only_a_stated_absence_is_left_clear():
    frames = {i: disc(i) for i in range(20, 30)}
    cover = cover_of(frames, [20, Keyframe(40, 1, until=49)], first=20, last=29)
    assert [hidden(cover, i).min() for i in (0, 39, 50)] == [255] * 3
    assert cover.at(40) is cover.at(49) is None
    assert cover_of(frames, [20], Subject(1, begin=20, end=29)).at(30) is None


def test_a_live_result_hides_the_time_before_its_first_mark():
    cover = cover_of({i: disc(i) if i >= 20 else None for i in range(30)}, [20], step=None)
    assert hidden(cover, 0).min() == 255
    assert listed(cover, 30) == list(range(20))


@pytest.mark.parametrize("seed", range(25))
def test_whatever_the_track_every_outline_is_covered_and_all_doubt_is_listed(seed):
    rng = np.random.default_rng(seed)
    frames, centre = {0: disc(0)}, np.array(place(0), float)
    for i in np.cumsum(rng.choice([1, 1, 1, 3], rng.integers(0, 40))).tolist():
        centre = np.clip(centre + rng.normal(0, rng.choice([2, 60]), 2), 50, (590, 310))
        ring = Curves.of([circle(*centre, rng.uniform(1, 40))])
        shown = Result(1, State.TRACKED, rng.uniform(), SIZE, ring, refound=rng.uniform() < 0.1)
        frames[i] = [shown, shown, shown, lost(size=SIZE), unseen(i), None][rng.integers(6)]
    cover = cover_of(frames)
    doubtful = cover.doubtful(range(max(frames) + 1))
    for i, result in frames.items():
        assert (cover.at(i) is None) == (result is None)
        if result:
            assert (hidden(cover, i)[result.mask()] == 255).all()
            assert doubtful[i] or result.state is State.TRACKED
