import numpy as np
import pytest
from scipy.spatial import cKDTree

from tracker.fitting import Pass, energy, fit, project
from tracker.shapes import Basis, Curves, Pose, Template
from tracker.shapes.spline import spline_basis


def flower(count=120, petals=0.25):
    angles = np.linspace(0, 2 * np.pi, count, endpoint=False)
    radii = 30 * (1 + petals * np.cos(3 * angles))
    return Curves.of([np.column_stack([radii * np.cos(angles), radii * np.sin(angles)])])


class DistanceTo:
    def __init__(self, curves):
        self.tree = cKDTree(curves.resampled(0.02).points)

    def costs(self, curves, normals, offsets):
        places = curves.points[:, None] + offsets[:, None] * normals[:, None]
        return self.tree.query(places)[0] ** 2


def test_a_rigid_template_finds_the_true_pose():
    truth = Pose.of(103, 58, 38, 1.6)
    start = Template.of(flower(), Basis.rigid(120), Pose.of(100, 60, 30, 1.5))
    passes = [Pass(reach=8, grip=0.01)] * 6
    pose = fit(start, DistanceTo(flower().moved(truth)), passes).pose
    assert np.allclose(pose.matrix, truth.matrix, atol=0.02)


def test_stiffness_decides_how_far_a_spline_bends():
    potential = DistanceTo(flower(petals=0.35))
    start = Template.of(flower(), spline_basis(flower(), 4))
    limp, stiff = (fit(start, potential, [Pass(reach=5, ridge=ridge)] * 3) for ridge in (0.01, 1e4))
    assert np.sqrt(energy(limp, potential)).max() < 0.1
    assert np.abs(stiff.coefficients).max() < 0.01


@pytest.mark.parametrize("seed", range(5))
def test_projection_recovers_pose_and_coefficients(seed):
    random = np.random.default_rng(seed)
    basis = Basis.dense(random.normal(size=(5, 120, 2)), np.ones(5))
    truth = Template.of(flower(), basis, Pose.of(4, -9, 20, 1.3), random.normal(size=5))
    found = Template.of(flower(), basis)
    for _ in range(5):
        found = project(found, truth.curves.points, Pass(0, ridge=1e-9, grip=1))
    assert np.allclose(found.coefficients, truth.coefficients, atol=1e-4)
    assert np.allclose(found.pose.matrix, truth.pose.matrix, atol=1e-4)


def test_limits_and_damping_hold():
    modes = np.random.default_rng(0).normal(size=(1, 120, 2))
    start = Template.of(flower(), Basis.dense(modes, np.ones(1), limits=np.array([0.5])))
    targets = Pose.of(5, 0, 10).apply(flower().points + 3 * modes[0])
    found = project(start, targets, Pass(0, grip=1, pose_damping=(0, 0, 1e6)))
    assert found.coefficients[0] == 0.5
    assert found.pose.angle == pytest.approx(0, abs=1e-3)


def test_a_flat_potential_moves_nothing():
    class Flat:
        def costs(self, curves, normals, offsets):
            return np.zeros((len(normals), len(offsets)))

    start = Template.of(flower(), spline_basis(flower(), 4))
    for settings in (Pass(4), Pass(4, smoothness=0, contrast=0.1)):
        assert np.allclose(fit(start, Flat(), [settings]).curves.points, flower().points)
