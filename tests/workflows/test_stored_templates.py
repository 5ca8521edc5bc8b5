"""The files beside this one were written by release 0.2.0. They are never remade."""

from pathlib import Path

import numpy as np
import pytest

from scripts.stills import KEY, ground, paint, photographed, put
from tracker import locate, open_template

HERE = Path(__file__).parent
RING = put(KEY, 130, 100, 25, 1.1)
SCENE = photographed(paint(ground((260, 200)), RING))


def test_a_saved_template_keeps_its_outline_and_colours():
    template = open_template(HERE / "template-1.npz")
    (match,) = locate(template, SCENE)
    assert (*match.centre, match.angle) == pytest.approx((130, 100, 25), abs=1.5)
    assert not locate(template, photographed(paint(ground((260, 200)), RING, (250, 30, 30))))


def test_a_shape_model_keeps_its_modes_and_patch_experts():
    template = open_template(HERE / "model-1.npz")
    assert len(template.basis) and template.appearance_model.detector is not None
    match = locate(template, SCENE)[0]
    assert np.abs(match.landmarks - RING[[0, 2, 4, 5, 9, 13]]).max() < 3
