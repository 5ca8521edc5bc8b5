import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.cartoons import distances, face_points, leaf, random_face
from tracker.fitting import Pass, project
from tracker.learning import learn_model
from tracker.learning.correspondence import correspond
from tracker.learning.shape import align, learn_shape
from tracker.shapes import Curves, Pose, Template


def random_pose(rng):
    return Pose.of(*rng.uniform(-500, 500, 2), rng.uniform(-180, 180), rng.uniform(0.3, 4))


def faces(count):
    rng = np.random.default_rng(1)
    return np.array([random_face(rng) for _ in range(count)])


def unjoined(examples):
    return [Curves.of(points, False) for points in examples]


@settings(max_examples=15)
@given(st.integers(0, 2**32))
def test_alignment_takes_out_any_pose(seed):
    rng = np.random.default_rng(seed)
    shape = rng.normal(0, 30, (rng.integers(3, 20), 2))
    mean, differences = align(np.array([random_pose(rng).apply(shape) for _ in range(5)]))
    assert abs(differences).max() < 1e-6
    assert Pose.between(mean, shape).apply(mean) == pytest.approx(shape)


def test_the_modes_are_the_ways_in_which_the_examples_vary():
    model = learn_shape(faces(40), Curves.of([face_points(0, 0)], False))
    assert len(model.explained) == 2
    assert model.explained.sum() > 0.99
    flat = model.modes.reshape(len(model.modes), -1)
    assert flat @ flat.T == pytest.approx(np.eye(len(flat)), abs=1e-6)
    unseen = face_points(0.9, -0.8)
    start = Template.of(model.mean, model.basis, Pose.between(model.mean.points, unseen))
    fitted = project(start, unseen, Pass(0, ridge=1e-3, grip=1))
    assert fitted.curves.points == pytest.approx(unseen, abs=0.1)


def test_a_mode_stops_at_three_standard_deviations():
    model = learn_shape(faces(40), Curves.of([face_points(0, 0)], False))
    wild = model.mean.points + 10 * model.deviations[0] * model.modes[0]
    fitted = project(Template.of(model.mean, model.basis), wild, Pass(0, ridge=1e-6, grip=1))
    assert fitted.coefficients[0] == pytest.approx(3 * model.deviations[0])


def test_identical_examples_give_a_rigid_model():
    training = learn_model([leaf(0)] * 7, True, None)
    assert not len(training.model.shape.basis)
    assert not training.outliers


@settings(max_examples=15)
@given(st.integers(0, 2**32))
def test_outlines_correspond_whatever_their_pose_start_and_spacing(seed):
    rng = np.random.default_rng(seed)
    poses = [random_pose(rng) for _ in range(5)]
    rings = [leaf(rng.uniform(-1, 1), pose, rng.integers(90, 400)).points for pose in poses]
    outlines = [Curves.of([np.roll(ring, rng.integers(90), axis=0)]) for ring in rings]
    points, _, mirrored = correspond(outlines)
    assert not mirrored.any()
    upright = np.array([pose.inverse().apply(own) for pose, own in zip(poses, points, strict=True)])
    bearings = upright @ (1, 1j)
    assert abs(np.angle(bearings / bearings[0], deg=True)).max() < 10
    for own, outline, pose in zip(points, outlines, poses, strict=True):
        assert distances(own, outline).max() < 0.5 * pose.scale


def test_mirror_images_are_flipped_to_face_as_most_do():
    outlines = [leaf(bulge) for bulge in np.linspace(-1, 1, 7)]
    for i in (3, 4):
        outlines[i] = Curves.of([outlines[i].points[::-1] * (-1, 1)])
    training = learn_model(outlines, True, None)
    assert training.mirrored == [3, 4]
    mean = training.model.shape.mean
    centred = mean.points - mean.centroid + leaf(0).centroid
    assert distances(centred, leaf(0)).max() < 2


def test_a_hole_is_kept_only_if_every_example_has_it():
    def holed(bulge):
        hole = leaf(0, Pose.of(120, 90, 0, 0.3)).points[::-1]
        return Curves.of([hole, leaf(bulge).points])

    outlines = [holed(bulge) for bulge in (-1, 0, 1)]
    assert np.sign(correspond(outlines)[1].areas).tolist() == [1, -1]
    assert len(correspond([*outlines, leaf(0.5)])[1]) == 1


def test_mislabelled_examples_are_named_and_left_out():
    examples = faces(20) + np.random.default_rng(0).normal(0, 0.4, (20, 13, 2))
    assert not learn_model(unjoined(examples), False, None).outliers
    examples[4, [7, 8]] = examples[4, [8, 7]]
    examples[11] = examples[11, ::-1].copy()
    training = learn_model(unjoined(examples), False, None)
    assert [outlier.example for outlier in training.outliers] == [4, 11]
    assert "landmarks 8, 9" in training.outliers[0].reason
    kept = learn_model(unjoined(examples), False, None, keep_all=True)
    assert kept.model.shape.deviations[0] > 2 * training.model.shape.deviations[0]


def test_landmarks_round_a_ring_stand_for_that_ring():
    examples = [leaf(bulge, points=60).points[::-1] for bulge in (-1, 0, 1)]
    region = learn_model(unjoined(examples), False, None).model.pattern().region
    assert region.areas.sum() == pytest.approx(leaf(0).areas.sum(), rel=0.03)
