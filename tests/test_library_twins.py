"""The hot path has its own kernels, for speed. Each must agree with a library that does its job."""

import cv2
import numba
import numpy as np
import pytest
import shapely
from scipy import ndimage
from scipy.spatial import cKDTree
from skimage import measure

from scripts import scenes
from tracker.imaging import sad
from tracker.imaging.motion import Motion, MotionSettings, difference, measure_motion
from tracker.imaging.pixels import packed, recoloured, with_gradient
from tracker.imaging.sampler import FrameSampler
from tracker.imaging.sampling import probe, shrink
from tracker.imaging.smoothing import smooth
from tracker.imaging.window import crop
from tracker.shapes import Curves, Pose, coverage, trace
from tracker.tracking import correlation

PHOTO = scenes.photograph("astronaut")[:120, 150:310]


def channels(words):
    return words.view(np.uint8).reshape(*words.shape, 4)[..., :3].astype(float)


def words(picture):
    return packed(np.dstack([picture, 0 * picture[..., 0]]))


def field(seed, shape=(60, 90)):
    noise = np.random.default_rng(seed).normal(size=shape)
    return cv2.GaussianBlur(noise, (0, 0), 5).astype(np.float32)


@pytest.mark.parametrize("make", [sad.vector_sad, sad.looped_sad])
@pytest.mark.parametrize("kind", [np.uint8, np.uint32])
def test_the_sum_of_differences_and_its_fallback(make, kind):
    function = make(32)
    a, b = np.random.default_rng(0).integers(0, 256, (2, 10, 40), np.uint8)
    i, j = 3 * np.dtype(kind).itemsize, 61 * np.dtype(kind).itemsize
    total = numba.njit(lambda a, b: function(a, 3, b, 61))(a.view(kind), b.view(kind))
    assert total == cv2.norm(a.ravel()[i : i + 32], b.ravel()[j : j + 32], cv2.NORM_L1)


def test_probing_is_bilinear_and_holds_at_the_edge():
    places = np.random.default_rng(0).uniform(-20, 100, (2, 30, 9)).astype(np.float32)
    x, y = 2 * places + np.reshape((3, 5), (2, 1, 1)) - 0.5
    planes = PHOTO.transpose(2, 0, 1).astype(float)
    twin = np.dstack([ndimage.map_coordinates(p, (y, x), order=1, mode="nearest") for p in planes])
    assert abs(channels(probe(PHOTO, places, Pose(2, 3 + 5j))) - twin).max() < 0.51


def test_shrinking_is_close_to_an_area_mean():
    twin = cv2.resize(PHOTO, (80, 60), interpolation=cv2.INTER_AREA)
    assert abs(channels(shrink(PHOTO, (0, 0, 160, 120), (80, 60))) - twin).max() <= 1


def test_recolouring_is_an_affine_map():
    matrix = np.random.default_rng(0).uniform(-0.3, 0.9, (3, 4)).astype(np.float32)
    assert abs(channels(recoloured(words(PHOTO), matrix)) - cv2.transform(PHOTO, matrix)).max() <= 1


def test_the_gradient_is_that_of_all_colours():
    twin = 2 * np.sqrt(np.square(np.gradient(PHOTO.astype(float), axis=(0, 1))).sum(axis=(0, 3)))
    found = with_gradient(words(PHOTO))[..., 3]
    assert abs(found - twin.clip(0, 255))[1:-1, 1:-1].max() <= 1


def test_the_frame_difference_is_a_box_mean():
    a, b = (with_gradient(words(picture)) for picture in (PHOTO, PHOTO[::-1]))
    twin = ndimage.uniform_filter(cv2.absdiff(a, b)[..., :3].sum(2, float), 3, mode="nearest")
    assert np.allclose(difference(a, b), twin, atol=1e-3)


def test_carrying_is_a_remap():
    x, y, values = 40 * field(0), 40 * field(1), field(2)
    rows, columns = np.indices(values.shape)
    twin = ndimage.map_coordinates(values, (rows + y, columns + x), order=1, mode="nearest")
    assert np.allclose(Motion(x, y, x, Pose(), Pose(), 1).carry(values), twin, atol=1e-4)


def test_smoothing_on_even_colour_is_an_exponential_mean():
    values, taps = field(0), 0.8 ** np.abs(np.arange(-90, 91))

    def spread(image):
        across = ndimage.convolve1d(image, taps, 1, mode="constant")
        return ndimage.convolve1d(across, taps, 0, mode="constant")

    found = smooth(values, np.zeros(values.shape, np.uint32), 4, 14)
    assert np.allclose(found, spread(values) / spread(np.ones_like(values)), atol=1e-5)


def test_the_flow_is_that_of_dense_inverse_search():
    photo = scenes.photograph("gravel")[:160, :200]
    moved = cv2.warpAffine(photo, cv2.getRotationMatrix2D((80, 100), 2, 1.02), (200, 160))
    before, now = (crop(FrameSampler.of(p), (32, 32, 128, 96), 1, 0) for p in (photo, moved))
    inside = np.ones((96, 128), np.float32)
    motion = measure_motion(now.levels, before.levels, inside, [Pose()] * 2, MotionSettings())
    grey = (window.pixels[..., 0].copy() for window in (now, before))
    twin = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM).calc(*grey, None)
    assert np.median(np.hypot(motion.x - twin[..., 0], motion.y - twin[..., 1])) < 0.3


def test_the_filters_matrix_products_are_a_fourier_transform():
    image = field(0, (32, 32))
    assert np.allclose(correlation._spectrum(image), np.fft.rfft2(image), atol=1e-4)
    assert np.allclose(correlation._image(correlation._spectrum(image)), image, atol=1e-5)


@pytest.mark.parametrize("seed", range(3))
def test_tracing_is_marching_squares(seed):
    values = np.pad(field(seed), 1, constant_values=-1)
    twin = np.vstack(measure.find_contours(values, 0.01, fully_connected="high"))[:, ::-1] + 0.5
    found = trace(values, 0.01).points
    assert cKDTree(twin).query(found)[0].max() < 1e-3
    assert cKDTree(found).query(twin)[0].max() < 1e-3


def test_moments_and_coverage_are_those_of_a_polygon():
    ring = scenes.Blob(scenes.line((20.3, 15.6)), 11).outline(9, 40)
    curves, twin = Curves.of([ring]), shapely.Polygon(ring)
    assert curves.area == pytest.approx(twin.area)
    assert curves.centroid == pytest.approx(twin.centroid.coords[0])
    y, x = np.indices((32, 40))
    shares = shapely.area(shapely.intersection(shapely.box(x, y, x + 1, y + 1), twin))
    assert abs(coverage(curves, (40, 32)) - shares).max() < 0.13
