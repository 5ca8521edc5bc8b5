import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.vq import kmeans2

from tests.gallery import grain, ring, silhouette
from tracker.retrieval import blocks, primitives
from tracker.retrieval.features import Still
from tracker.retrieval.ranking import frame_scale


def still(image):
    return Still.of(cv2.cvtColor(image, cv2.COLOR_RGB2RGBA), image.shape[1::-1])


@given(st.integers(1, 60), st.integers(1, 700), st.sampled_from([1, 2, 256]), st.booleans())
def test_any_picture_has_a_finite_description(short, long, levels, upright):
    rng = np.random.default_rng(short * long)
    pixels = np.uint8(
        rng.integers(0, levels, (short, long, 1)).repeat(4, 2) * (255 // max(levels - 1, 1))
    )
    pixels = np.ascontiguousarray(pixels.transpose(1, 0, 2)) if upright else pixels
    for picture in (Still.of(pixels, pixels.shape[1::-1]), still(pixels[..., :3].copy())):
        rows = picture.describe().rows
        assert "colours" in rows
        assert all(np.isfinite(array).all() for row in rows.values() for array in row)


@pytest.mark.parametrize("ink", [(0, 0, 0), (255, 255, 255), (200, 30, 30)])
def test_a_figure_is_found_in_either_polarity_even_where_it_fills_most_of_the_border(ink):
    page = np.full((100, 140, 3), 255 * (ink[0] < 255), np.uint8)
    cv2.fillPoly(page, [np.int32([(12, 0), (139, 0), (139, 88), (127, 99), (0, 99), (0, 12)])], ink)
    cv2.fillPoly(page, [np.int32([(127, 0), (139, 0), (139, 12)])], page[0, 0].tolist())
    area = still(page).figure.areas.sum() / frame_scale((140, 100)) ** 2
    assert area == pytest.approx(140 * 100 - 3 * 72, rel=0.02)


def test_logos_are_figures_photos_are_photos_and_a_cut_out_is_both():
    logo, photo = silhouette(ring(1), (200, 150)), grain((90, 120, 60), 0, stripes=1)
    saved = cv2.imdecode(cv2.imencode(".jpg", logo, [cv2.IMWRITE_JPEG_QUALITY, 70])[1], 1)
    for image, kinds in (
        (logo, {"shapes"}),
        (saved, {"shapes"}),
        (silhouette(ring(1), (32, 32)), {"shapes"}),
        (photo, {"previews"}),
        (np.maximum(logo, photo), {"shapes", "previews"}),
    ):
        assert still(image).describe().rows.keys() & {"shapes", "previews"} == kinds


def test_block_terms_tell_upright_stripes_from_level_ones():
    upright, level = (blocks.block_terms(grain(128, 0, stripes=s)).mean((0, 1)) for s in (1, 1j))
    assert upright[1] > level[1] + 1 and level[4] > upright[4] + 1
    assert upright[-3] == pytest.approx(128 / 36, abs=0.2)


@pytest.mark.parametrize("pen", [-1, 1, 2])
def test_a_bar_filled_or_drawn_is_four_lines_four_corners_and_a_ribbon(pen):
    page = cv2.rectangle(np.full((256, 400, 3), 230, np.uint8), (100, 80), (260, 104), 0, pen)
    lines, corners, ribbons = primitives.vertices(primitives.find_segments(page))
    assert sorted(lines[:, 3].real) == pytest.approx([24, 24, 160, 160], abs=6)
    truth = np.array([100 + 80j, 261 + 80j, 100 + 105j, 261 + 105j])
    assert len(corners) == 4 and np.abs(corners[:, :1] - truth).min(axis=0).max() < 2
    [(middle, _, _, width)] = ribbons
    assert abs(middle - (180.5 + 92.5j)) < 2 and width.real == pytest.approx(24.5, abs=1.5)


def test_k_means_agrees_with_scipy_on_clear_clusters():
    random = np.random.default_rng(0)
    seeds = random.uniform(-3, 3, (5, 6))
    terms = seeds[random.integers(0, 5, 300)] + random.normal(0, 0.1, (300, 6))
    ours, (centres, labels) = blocks.cluster(terms, 5), kmeans2(terms, seeds, minit="matrix")
    assert np.abs((ours.centres[ours.labels] - 110.0) / blocks.UNIT - centres[labels]).max() < 0.03
