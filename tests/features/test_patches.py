import numpy as np
import pytest
import pywt
from PIL import Image

from rast_ref import RastError
from rast_ref.features.patches import Patches, patches


def test_the_defaults_give_four_patches_at_each_of_500_points():
    found = Patches().extract(pywt.data.ascent() / 255)
    assert found.descriptors.shape == (2000, 225)
    assert np.bincount(found.group).tolist() == [500] * 4
    assert len(np.unique(found.xy, axis=0)) == 500
    assert found.pixel_size == 512 / 225


@pytest.mark.parametrize("size", [7, 15, 31])
def test_a_patch_is_a_zero_padded_crop_rescaled(size):
    image = np.random.default_rng(1).random((40, 50), np.float32)
    xy = np.array([(0, 0), (25, 20), (49, 3)])
    for (x, y), patch in zip((xy - size // 2).tolist(), patches(image, xy, size, 15), strict=True):
        expected = Image.fromarray(image).crop((x, y, x + size, y + size)).resize((15, 15), Image.Resampling.BILINEAR)
        np.testing.assert_allclose(patch, np.ravel(expected), atol=1e-6)


@pytest.mark.parametrize("shape", [(900, 1303), (110, 171), (225, 300)])
def test_positions_are_in_the_pixels_of_the_image_given(shape):
    spot = np.array([0.71 * shape[1], 0.33 * shape[0]])
    y, x = np.indices(shape)
    image = np.exp(-((x - spot[0]) ** 2 + (y - spot[1]) ** 2) / (shape[0] / 100) ** 2)
    found = Patches(points=4, sizes=15).extract(image)
    for xy, patch in zip(found.xy, found.descriptors.reshape(-1, 15, 15), strict=True):
        centroid = (np.indices(patch.shape)[::-1] * patch).sum(axis=(1, 2)) / patch.sum() - 7
        assert np.abs(xy + centroid * found.pixel_size - spot).max() < 0.1 * found.pixel_size
    assert len(found.xy) == 4


@pytest.mark.parametrize("image", [np.ones((300, 200)), np.eye(3), np.empty((0, 0)), np.eye(5000, 9)])
def test_a_blank_or_tiny_image_has_no_features(image):
    found = Patches().extract(image)
    assert (found.xy.shape, found.descriptors.shape, found.group.shape) == ((0, 2), (0, 225), (0,))


@pytest.mark.parametrize("options", [{"height": 0}, {"points": 2.5}, {"sizes": (7, 8)}, {"sizes": ()}, {"side": "a"}])
def test_bad_options_are_named(options):
    with pytest.raises(RastError, match=next(iter(options))):
        Patches(**options)


def test_an_image_that_would_grow_huge_is_refused():
    with pytest.raises(RastError, match="crop it"):
        Patches().extract(np.zeros((8, 100_000)))
