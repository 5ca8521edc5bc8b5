import numpy as np
import pytest

from tracker.potentials.edges import EdgePotential
from tracker.shapes import Curves

OFFSETS = np.arange(-5.0, 6)


def costs(channel, step, x, normal):
    colours = np.full((30, 50, 3), 128, np.uint8)
    colours[:, 20:, channel] = 128 + step
    colours[:, 20, channel] = 128 + step // 2
    point = Curves.of([[(x, 15)]], closed=False)
    return EdgePotential.of(colours).costs(point, np.array([normal], float), OFFSETS)[0]


@pytest.mark.parametrize(("channel", "step"), [(0, 60), (0, -60), (2, 30)])
def test_least_on_an_edge_of_either_polarity_or_of_colour_alone(channel, step):
    table = costs(channel, step, 18.5, (1, 0))
    assert OFFSETS[table.argmin()] == 2 and table.min() < -0.5


def test_an_edge_that_runs_another_way_does_not_attract():
    assert costs(0, 60, 20.5, (0, 1)).min() > -1e-3
    diagonal = costs(0, 60, 20.5, (0.5**0.5, 0.5**0.5))[5]
    assert diagonal == pytest.approx(costs(0, 60, 20.5, (1, 0))[5] / 16, rel=0.01)


@pytest.mark.parametrize("x", [-40, 1e12, np.nan])
def test_nothing_lies_outside_the_picture(x):
    assert not costs(0, 60, x, (1, 0)).any()
