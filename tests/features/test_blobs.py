import numpy as np
import pytest
import pywt.data
from PIL import Image
from scipy import ndimage

from rast_ref.errors import RastError
from rast_ref.features.blobs import Blobs, mirrored
from rast_ref.features.gradients import gradient_histograms
from rast_ref.features.scale_space import ScaleSpace, blur
from rast_ref.files.images import read_grey
from rast_ref.files.pictures import warp
from rast_ref.points import as_complex, transform
from rast_ref.registry import Registry

PHOTO = pywt.data.aero()[100:356, 100:356] / 255


def agreeing(reference, scene, factor, shift, tolerance=1.5):
    """Pair nearest descriptors, and keep the pairs that obey z' = factor z + shift."""
    nearest = (reference.descriptors @ scene.descriptors.T).argmax(axis=1)
    right = np.abs(factor * as_complex(reference.xy) + shift - as_complex(scene.xy[nearest])) < tolerance
    return np.flatnonzero(right), nearest[right]


@pytest.mark.parametrize("shape", [(1, 1), (3, 40), (33, 16), (50, 70)])
def test_blur_is_a_gaussian_filter(shape):
    image = np.random.default_rng(0).random(shape, np.float32)
    np.testing.assert_allclose(blur(image, 2.0), ndimage.gaussian_filter(image, 2.0), atol=1e-5)
    np.testing.assert_allclose(blur(image, 2.0, step=2), blur(image, 2.0)[::2, ::2], atol=1e-5)


@pytest.mark.parametrize("megapixels", [0.5, 0.02])
@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("sigma", [4, 9])
def test_a_spot_is_found_at_its_centre_and_size(sigma, sign, megapixels):
    y, x = np.indices((151, 203))
    spot = np.exp(-((x - 90.3) ** 2 + (y - 70.8) ** 2) / (2 * sigma**2))
    found = Blobs(megapixels=megapixels).extract(0.5 + sign * spot / 2)
    np.testing.assert_allclose(found.xy[0], [90.3, 70.8], atol=0.04 * sigma)
    assert found.scale[0] == pytest.approx(sigma, rel=0.15)
    assert found.group[0] == (sign < 0)


@pytest.mark.parametrize(("scale", "angle"), [(1, np.pi / 2), (0.45, 2.5), (1.7, -0.7)])
def test_features_turn_and_grow_with_the_image(scale, angle):
    a = scale * np.exp(1j * angle)
    b = (1 - a) * (128 + 128j)
    matrix = np.array([[a.real, -a.imag, b.real], [a.imag, a.real, b.imag], [0, 0, 1]])
    reference, scene = Blobs().extract(PHOTO), Blobs().extract(warp(PHOTO, matrix, PHOTO.shape))
    i, j = agreeing(reference, scene, a, b)
    assert len(i) > 80
    assert np.median(np.abs(np.angle(np.exp(1j * (scene.angle[j] - reference.angle[i] - angle))))) < 0.06
    assert np.median(scene.scale[j] / reference.scale[i]) == pytest.approx(scale, rel=0.05)


@pytest.mark.parametrize("side", [100, 256])
def test_a_shift_by_a_fraction_of_a_pixel_is_measured(side):
    image = PHOTO[:side, :side]
    reference, scene = Blobs().extract(image), Blobs().extract(ndimage.shift(image, (0.37, -0.61), mode="nearest"))
    i, j = agreeing(reference, scene, 1, 0, tolerance=3)
    np.testing.assert_allclose((scene.xy[j] - reference.xy[i]).mean(axis=0), [-0.61, 0.37], atol=0.05)


def test_a_large_image_gives_its_own_coordinates():
    large = np.asarray(Image.fromarray(PHOTO).resize((2560, 2560), Image.Resampling.BICUBIC))
    reference, scene = Blobs().extract(PHOTO), Blobs().extract(large)
    i, j = agreeing(reference, scene, 10, 4.5 + 4.5j, tolerance=10)
    np.testing.assert_allclose((scene.xy[j] - 10 * reference.xy[i]).mean(axis=0), 4.5, atol=0.3)
    assert scene.pixel_size == pytest.approx(3.620, abs=0.001)


def test_neither_dimness_nor_a_hot_pixel_hides_the_blobs():
    dim = 0.2 + PHOTO / 100
    dim[5, 5] = 1
    reference = Blobs().extract(PHOTO)
    assert len(agreeing(reference, Blobs().extract(dim), 1, 0, tolerance=0.05)[0]) > 0.9 * len(reference.xy)


def test_many_very_bright_pixels_do_not_hide_the_blobs_of_a_linear_image():
    linear = 0.01 + PHOTO / 200
    linear[np.random.default_rng(0).random(PHOTO.shape) < 0.002] = 1
    linear[:10] += np.tile(np.outer([0, 0, 0, 0, 1, 1, 0, 0, 0, 0], [0, 0, 0, 1, 1, 0, 0, 0]), 32)  # a row of lamps
    assert len(agreeing(Blobs(300).extract(PHOTO), Blobs(600).extract(linear), 1, 0)[0]) > 200


def test_mirrored_blobs_are_those_of_the_mirror_image():
    image = PHOTO[:, :200]
    predicted, found = mirrored(Blobs().extract(image), 200), Blobs().extract(image[:, ::-1])
    i, j = agreeing(predicted, found, 1, 0)
    assert len(i) > 0.8 * len(predicted.xy)
    assert np.median(np.abs(np.exp(1j * predicted.angle[i]) - np.exp(1j * found.angle[j]))) < 0.02
    assert np.median(np.linalg.norm(predicted.descriptors[i] - found.descriptors[j], axis=1)) < 0.1


@pytest.mark.parametrize("image", [np.full((90, 90), 0.3), np.ones((1, 1)), PHOTO[:3], np.tile(PHOTO[0], (90, 1))])
def test_a_blank_tiny_or_striped_image_has_no_features(image):
    found = Blobs().extract(image)
    assert (found.xy.shape, found.descriptors.shape) == ((0, 2), (0, 128))


def test_fewer_points_are_the_strongest_of_more():
    few, many = Registry().create("feature", "blobs", {"max_points": 50}).extract(PHOTO), Blobs().extract(PHOTO)
    np.testing.assert_array_equal(few.xy, many.xy[:50])
    np.testing.assert_allclose(np.linalg.norm(few.descriptors, axis=1), 1, rtol=1e-5)


def test_histograms_at_given_places_hold_the_direction_in_the_patch_frame():
    brighter_downwards = np.indices((100, 100))[0] / 100
    xy, angle, scale = np.full((2, 2), 50.0), np.array([0, np.pi / 2]), np.full(2, 2.0)
    histograms = gradient_histograms(ScaleSpace(brighter_downwards), xy, angle, scale).reshape(2, 16, 8)
    np.testing.assert_allclose((histograms**2).sum(axis=1), np.eye(8)[[2, 0]], atol=1e-3)


@pytest.mark.parametrize("options", [{"max_points": 0}, {"max_points": 2.5}, {"megapixels": 0}, {"megapixels": "a"}])
def test_bad_options_are_named(options):
    with pytest.raises(RastError, match=next(iter(options))):
        Blobs(**options)


def fitted(reference, scene, affine):
    """Fit a matrix to clearly nearest descriptors, from the pose of the pair that most others agree with."""
    square = 2 - 2 * reference.descriptors @ scene.descriptors.T
    best, second = np.partition(square, 1, axis=1)[:, :2].T
    i = np.flatnonzero(best < 0.8**2 * second)
    j = square[i].argmin(axis=1)
    z, w = as_complex(reference.xy[i]), as_complex(scene.xy[j])
    factor = scene.scale[j] / reference.scale[i] * np.exp(1j * (scene.angle[j] - reference.angle[i]))
    agree = np.abs(factor[:, None] * (z - z[:, None]) - (w - w[:, None])) < 20
    keep = agree[agree.sum(axis=1).argmax()]
    terms = np.stack([np.ones_like(z), z, z.conj() * affine], axis=1)
    for radius in (20, 10, 10, 10) if affine else (10, 5, 3, 3):
        shift, a, b = solution = np.linalg.lstsq(terms[keep], w[keep])[0]
        keep = np.abs(terms @ solution - w) < radius
    top = np.array([a + b, 1j * (a - b), shift])
    return np.array([top.real, top.imag, [0, 0, 1]])


@pytest.mark.parametrize(
    ("name", "number", "limit"),
    [*(("boat", n, 2) for n in (2, 3, 4, 5)), ("bark", 2, 2), ("bark", 4, 2), ("leuven", 6, 3), ("graf", 2, 15)],
)
def test_the_oxford_photographs(shared, name, number, limit):
    folder = shared / "data/oxford" / name
    first, other = (read_grey(next(folder.glob(f"img{n}.*"))) for n in (1, number))
    matrix = fitted(Blobs().extract(first), Blobs().extract(other), affine=name == "graf")
    grid = np.argwhere(np.ones(first.shape)[::10, ::10])[:, ::-1] * 10.0
    truth = transform(np.loadtxt(folder / f"H1to{number}p"), grid)
    overlap = ((truth >= 0) & (truth < other.shape[::-1])).all(axis=1)
    rms = np.sqrt(((transform(matrix, grid) - truth)[overlap] ** 2).sum(axis=1).mean())
    print(f"{name} {number}: {rms:.2f} px rms")
    assert rms < limit


def test_the_options_that_a_first_model_implies_give_its_blobs():
    found = Blobs(50, 0.05, first_scale=1.6, spacing=0.75, robust=False).extract(pywt.data.camera() / 255)
    sums = found.xy.sum(), found.scale.sum(), found.descriptors[:, ::3].sum()
    assert sums == pytest.approx((23657.895, 752.592, 134.656), rel=1e-4)
