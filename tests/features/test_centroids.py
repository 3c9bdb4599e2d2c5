import numpy as np
import pytest
import pywt.data
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage
from scipy.spatial import KDTree

from rast_ref.features.centroids import Centroids, find_spots, spots_if_dominant
from rast_ref.testing import parametrize_with_checks

Y, X = np.indices((400, 480))
SKY, NOISE = 1500 + 0.8 * X - 0.3 * Y, 20


def star_field(width, peaks=600.0):
    """Give 30 well-separated positions, and their frame without noise."""
    xy = np.random.default_rng(0).uniform(-12, 12, (30, 2)) + 50 + 75 * np.argwhere(np.ones((6, 5)))
    across, down = (np.exp(-0.5 * ((at - xy[:, [k]]) / width) ** 2) for k, at in enumerate([X[0], Y[:, 0]]))
    return xy, SKY + down.T * peaks @ across


def noisy(image):
    return np.random.default_rng(1).normal(image, NOISE)


def errors(spots, xy):
    assert len(spots.xy) == len(xy)
    return KDTree(spots.xy).query(xy)[0]


@parametrize_with_checks([Centroids()])
def test_conforms(plugin, check):
    check(plugin)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("width", [1, 2.5, 6])
def test_spots_of_any_width_and_sign_are_placed_near_the_noise_limit(width, sign):
    xy, frame = star_field(width)
    spots = spots_if_dominant(sign * noisy(frame))
    assert (spots.light, spots.width) == (sign > 0, pytest.approx(width, rel=0.1))
    cramer_rao = NOISE / 600 * 2 / np.sqrt(np.pi)
    assert np.sqrt(np.mean(errors(spots, xy) ** 2)) < 1.4 * cramer_rao


def test_saturated_spots_are_found_once_and_come_first():
    xy, frame = star_field(1.5, peaks=np.r_[1e8, 1e6, 1e5, np.full(27, 600)])
    spots = find_spots(np.minimum(noisy(frame), 8000))
    assert errors(spots, xy).max() < 0.15
    np.testing.assert_allclose(spots.xy[:3], xy[:3], atol=0.15)


def test_hot_pixels_and_cosmic_rays_are_not_spots():
    (xy, frame), random = star_field(1.3), np.random.default_rng(2)
    frame[random.integers(0, 400, 200), random.integers(0, 480, 200)] += 10 ** random.uniform(2, 4.7, 200)
    frame[np.arange(80, 92), np.arange(80, 92)] = frame[160, 200:210] = frame[240:242, 85:87] = 30_000
    assert errors(spots_if_dominant(noisy(frame)), xy).max() < 0.2


def test_a_mask_hides_spots_and_the_ground():
    xy, frame = star_field(1.3)
    frame[310:] = 8.0 * pywt.data.aero()[:90, :480]
    assert errors(spots_if_dominant(noisy(frame), mask=Y < 310), xy[xy[:, 1] < 310]).max() < 0.2


def test_a_black_border_does_not_pass_for_dark_spots():
    xy, frame = star_field(1.3)
    spots = find_spots(noisy(frame) * (X > 10 + Y / 50))
    assert spots.light
    assert np.median(KDTree(spots.xy).query(xy)[0]) < 0.1


def test_trailed_stars_are_dominant():
    xy, frame = star_field(1.2, peaks=2000)
    assert errors(spots_if_dominant(noisy(ndimage.gaussian_filter1d(frame, 1.8))), xy).max() < 0.2


def test_photographs_text_and_noise_are_not_mainly_spots():
    page = Image.new("L", (480, 400), 250)
    text = "\n".join(["the quick brown fox jumps over the lazy dog, and then rests"] * 16)
    ImageDraw.Draw(page).text((10, 10), text, 20, ImageFont.load_default(16))
    for image in pywt.data.aero(), pywt.data.ascent(), np.asarray(page), noisy(SKY), 0 * SKY:
        assert spots_if_dominant(image / 255) is None
