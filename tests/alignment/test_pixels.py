import numpy as np
import pytest
import pywt.data
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage

from rast_ref.alignment.verification.pixels import Pyramid, compare_windows
from rast_ref.points import transform

PHOTO = pywt.data.aero() / 255
SAME = np.eye(3)


def shift(x, y):
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1.0]])


def warped(image, matrix, shape):
    xy = transform(np.linalg.inv(matrix), np.indices(shape)[::-1].transpose(1, 2, 0))
    return ndimage.map_coordinates(image, [xy[..., 1], xy[..., 0]], mode="nearest")


def noisy(image, seed, sigma=0.01):
    return np.random.default_rng(seed).normal(image, sigma)


def compare(reference, scene, matrix=SAME, mask=None):
    return compare_windows(Pyramid(reference, mask), Pyramid(scene), matrix)


def share(windows):
    return windows.agrees.sum() / windows.informative.any(axis=1).sum()


def bias(windows, truth):
    """The length of the weighted mean error."""
    errors = (windows.scene - transform(truth, windows.reference))[:, :, None]
    return np.linalg.norm(np.linalg.solve(windows.information.sum(axis=0), (windows.information @ errors).sum(axis=0)))


def page(seed):
    letters = np.random.default_rng(seed).choice(list("abcdefghiklmnoprstuw   "), (90, 220))
    sheet = Image.new("L", (1000, 1000), 250)
    ImageDraw.Draw(sheet).text((0, 0), "\n".join(map("".join, letters)), 20, ImageFont.load_default(11))
    return noisy(np.asarray(sheet) / 255, seed)


@pytest.mark.parametrize(
    "truth",
    [
        shift(3.3, -1.6),
        np.array([[-1, 0, 505.2], [0, 1, 0.4], [0, 0, 1]]),
        np.array([[0, -3.5, 1100], [3.5, 0, -500], [0, 0, 1]]),
        -np.array([[0.9, 0.2, 10], [-0.1, 1.1, 30], [4e-4, 2e-4, 1]]),
    ],
    ids=["shift", "mirror", "zoom", "perspective"],
)
def test_windows_correct_a_pose_whatever_the_light(truth):
    scene = 1 - warped(PHOTO, truth, PHOTO.shape) * np.linspace(0.3, 1, 512)
    windows = compare(noisy(PHOTO, 0), noisy(scene, 1), shift(1.7, -2.2) @ truth)
    assert share(windows) > 0.95
    assert (windows.correlation[windows.agrees] < 0).all()
    assert bias(windows, truth) < 0.02 * windows.pixel_size


def test_the_information_predicts_the_errors_in_noise():
    soft, truth = ndimage.gaussian_filter(PHOTO, 2), shift(0.4, 0.25)
    windows = compare(noisy(soft, 0, 0.03), noisy(warped(soft, truth, soft.shape), 1, 0.03))
    errors = windows.scene - transform(truth, windows.reference)
    chi_square = np.einsum("ni,nij,nj->n", errors, windows.information, errors)[windows.agrees]
    assert 0.5 < chi_square.mean() < 4
    assert bias(windows, truth) < 0.04


def test_a_straight_edge_fixes_one_direction_and_blank_windows_none():
    edge = np.tanh(np.arange(200.0) - 97.3) * np.ones((200, 1))
    windows = compare(noisy(edge, 0), noisy(edge, 1))
    on_edge = np.abs(windows.reference[:, 0] - 97.3) < 10
    assert windows.agrees[on_edge].all()
    assert (windows.information[on_edge, 1, 1] < 1e-3 * windows.information[on_edge, 0, 0]).all()
    assert not windows.informative[np.abs(windows.reference[:, 0] - 97.3) > 15].any()


def test_a_saturated_part_is_informative_in_one_image_and_a_masked_part_is_left_out():
    y, x = np.indices(PHOTO.shape)
    windows = compare(PHOTO, np.where(x < 256, PHOTO, 1), mask=y < 300)
    right = windows.reference[:, 0] > 280
    assert windows.reference[:, 1].max() < 300
    assert windows.informative[right].mean(axis=0).round().tolist() == [1, 0]
    assert windows.agrees[windows.reference[:, 0] < 230].all()


def test_a_blurred_copy_agrees():
    assert share(compare(PHOTO, noisy(ndimage.gaussian_filter(PHOTO, 5), 0, 0.003))) > 0.9


def test_only_the_shared_strip_of_unrelated_pictures_agrees():
    windows = compare(PHOTO, np.vstack([pywt.data.ascent()[:450] / 255, PHOTO[450:]]))
    assert windows.agrees[windows.reference[:, 1] > 465].all()
    assert windows.agrees[windows.reference[:, 1] < 435].mean() < 0.02
    assert share(windows) < 0.2


def test_lines_of_different_text_do_not_agree():
    assert share(compare(page(0), page(1))) < 0.2
    assert share(compare(page(0), noisy(page(0), 2))) == 1


def test_hot_pixels_have_no_say():
    hot = 1000.0 * (np.random.default_rng(0).random(PHOTO.shape) < 0.002)
    assert share(compare(PHOTO + hot, np.roll(PHOTO, 20, axis=1) + hot, shift(20, 0))) > 0.9


@pytest.mark.parametrize("matrix", [shift(900, 0), np.zeros((3, 3)), np.full((3, 3), np.nan), np.diag([1e-9, 1e-9, 1])])
def test_no_overlap_gives_no_windows(matrix):
    assert compare(PHOTO, PHOTO, matrix).information.shape == (0, 2, 2)


@pytest.mark.parametrize("image", [np.ones((1, 1)), PHOTO[:2], PHOTO[:, :7], np.full((90, 90), 0.3), 0 * PHOTO])
def test_blank_and_tiny_images_agree_nowhere(image):
    assert not compare(image, image).informative.any()
