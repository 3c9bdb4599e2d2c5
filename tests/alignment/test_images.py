"""`align` on images."""

import numpy as np
import pytest
import pywt.data
from PIL import Image
from scipy import ndimage

from rast_ref import RST, align
from rast_ref.alignment import align_instances, constants
from rast_ref.families import matrix_of
from rast_ref.features.blobs import Blobs
from rast_ref.files.pictures import warp
from rast_ref.points import transform

CORNERS = np.array([(0, 0), (255, 0), (0, 255), (255, 255)])
TURNED = matrix_of(RST(), (140, -30, 0.6, 1.1))
QUICK = {"effort": 0.05}


@pytest.fixture(scope="module")
def photo():
    return pywt.data.aero()[128:384, :256] / 255


@pytest.fixture(scope="module")
def turned(photo):
    return warp(photo, TURNED, (320, 360))


@pytest.mark.parametrize("shift", [(0.3, -0.4), (5.5, 2.25)])
def test_a_shift_by_a_fraction_of_a_pixel(photo, error, shift):
    shifted = ndimage.shift(photo, shift[::-1], mode="nearest").clip(0, 1)
    assert error(align(photo, shifted, **QUICK), matrix_of(RST(), (*shift, 0, 1)), CORNERS) < 0.1


def test_a_small_crop_is_found(photo, error):
    crop = Image.fromarray(np.uint8(photo[100:164, 50:114] * 255))
    assert error(align(crop, photo, **QUICK), matrix_of(RST(), (50, 100, 0, 1)), CORNERS / 4) < 0.5


@pytest.mark.parametrize("swap", [False, True])
def test_a_piece_too_fine_for_the_whole_image_is_found_in_a_tile(error, monkeypatch, swap):
    monkeypatch.setattr(constants, "LEAST_TILE", 0)
    whole = ndimage.gaussian_filter(np.random.default_rng(0).random((700, 1000)), 2)
    images, matrix = (whole[300:390, 620:710], whole), matrix_of(RST(), (620, 300, 0, 1))
    result = align(*images[:: 1 - 2 * swap], feature=Blobs(max_points=500, megapixels=0.1), **QUICK)
    corners = CORNERS / 3 + swap * np.array([620, 300])
    assert error(result, np.linalg.inv(matrix) if swap else matrix, corners) < 1
    assert max(len(result.reference_xy), len(result.scene_xy)) > 500


def test_a_mirrored_image(photo, turned, error):
    flip = np.array([[-1, 0, 359], [0, 1, 0], [0, 0, 1]])
    result = align(photo, turned[:, ::-1], mirror=True, **QUICK)
    assert error(result, flip @ TURNED, CORNERS) < 0.5
    assert result.rms < 1


def test_fields_of_like_spots_are_matched_by_position(rng, error):
    places = rng.uniform(10, 590, (25, 2))
    y, x = np.indices((600, 600))
    reference, scene = (
        sum(np.exp(-((x - u) ** 2 + (y - v) ** 2) / 3) for u, v in xy) + rng.normal(0.1, 0.02, x.shape)
        for xy in (places, transform(TURNED, places))
    )
    result = align(reference, scene, **QUICK)
    assert error(result, TURNED, CORNERS) < 0.5
    assert result.problem.covers == "all pairs of spots"


def test_masks_and_instances_choose_between_copies(photo):
    twice = np.hstack([photo, photo])
    right = np.tile(np.arange(512) >= 256, (256, 1))
    assert round(align(photo, twice, scene_mask=right, **QUICK).matrix[0, 2]) == 256
    results = align_instances(photo, twice, 3, **QUICK)
    assert sorted(round(result.matrix[0, 2]) for result in results if result.found) == [0, 256]


@pytest.mark.parametrize(
    "options", [{"preset": "paper"}, {"feature": "patches", **QUICK}, {"quantizer": "lbg", **QUICK}], ids=str
)
def test_labelled_features_answer_in_the_images_own_pixels(error, options):
    whole = pywt.data.ascent()
    result = align(whole[:450, :400], whole[20:470, 30:480], **options)
    assert error(result, matrix_of(RST(), (-30, -20, 0, 1)), CORNERS) < 2
    assert result.rms < result.tolerance


@pytest.mark.parametrize("other", [pywt.data.ascent()[:256, :256], np.zeros((99, 99)), np.eye(3)], ids=np.shape)
def test_unrelated_blank_and_tiny_images_are_not_found(photo, other):
    assert not align(photo, other, **QUICK).found
    assert not align(other, photo, preset="paper").found


def test_the_matrix_suits_scikit_image_and_opencv(photo, turned):
    skimage, cv2 = pytest.importorskip("skimage.transform"), pytest.importorskip("cv2")
    result = align(photo, turned, **QUICK)
    by_skimage = skimage.warp(
        photo, skimage.SimilarityTransform(matrix=result.matrix).inverse, output_shape=turned.shape
    )
    by_opencv = cv2.warpAffine(photo, result.matrix[:2], turned.shape[::-1])
    assert np.abs(by_skimage - turned).mean() < 0.005
    assert np.abs(by_opencv - turned).mean() < 0.005
