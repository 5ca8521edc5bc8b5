"""The real network, on scenes whose outlines are known."""

import numpy as np
import pytest

from scripts import scenes
from tracker.guide import load
from tracker.guide.view import View
from tracker.imaging.sampler import FrameSampler
from tracker.shapes import Curves, fill
from tracker.shapes.overlap import mask_overlap

LEFT, RIGHT = (110, 150), (330, 120)
SCENE = scenes.Scene(
    (
        scenes.Blob(scenes.line(LEFT, (2, 1)), 50),
        scenes.Blob(scenes.line(RIGHT), 45, texture="astronaut", tint=(1.1, 0.9, 0.5), phase=2),
    )
)
WHOLE = View((0, 0, *SCENE.size), (352, 224))


@pytest.fixture(scope="module")
def encoding():
    return load().encode(FrameSampler.of(SCENE.frame(0)), WHOLE)


def overlap(view, logits, frame, object):
    return mask_overlap(fill(view.outline(logits), SCENE.size), SCENE.mask(frame, object))


def test_a_click_offers_the_object_under_it(encoding):
    masks = load().decode(encoding, points=[LEFT])
    assert max(overlap(WHOLE, logits, 0, 1) for logits in masks.logits[1:]) > 0.9
    assert masks.presence > 0


def test_a_box_gives_the_object_in_it(encoding):
    masks = load().decode(encoding, box=Curves.of([SCENE.outline(0, 2)]).box)
    assert overlap(WHOLE, masks.logits[masks.single], 0, 2) > 0.85


def test_a_click_off_the_object_takes_that_part_from_an_outline(encoding):
    both = WHOLE.logits(Curves.of([SCENE.outline(0, 1), SCENE.outline(0, 2)]))
    masks = load().decode(encoding, points=[LEFT], exclude=[RIGHT], mask=both)
    assert overlap(WHOLE, masks.logits[0], 0, 1) > 0.85


def test_a_memory_finds_its_own_object_in_a_view_of_another_shape(encoding):
    network, marked = load(), Curves.of([SCENE.outline(0)])
    pointer = network.decode(encoding, mask=WHOLE.logits(marked)).pointers[0]
    memory = network.memorise(encoding, WHOLE.coverage(marked), pointer)
    view = View.of((30, 40, 400, 220), 256)
    masks = network.recall(
        network.encode(FrameSampler.of(SCENE.frame(20)), view, snug=True), [memory]
    )
    assert masks.presence > 0 and overlap(view, masks.logits[0], 20, 1) > 0.9


@pytest.mark.parametrize("seed", range(8))
def test_an_outline_survives_the_way_into_a_view_and_back(seed):
    random = np.random.default_rng(seed)
    x, y, w, h = (outline := Curves.of([SCENE.outline(0)])).box
    left, top, right, bottom = random.uniform(5, 40, 4)
    view = View.of(
        (x - left, y - top, w + left + right, h + top + bottom), random.uniform(200, 500)
    )
    assert view.size[0] % 32 == view.size[1] % 32 == 0
    assert overlap(view, view.logits(outline), 0, 1) > 0.98
