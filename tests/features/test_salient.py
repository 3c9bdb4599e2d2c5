import numpy as np
import pytest
import pywt
from scipy.ndimage import laplace

from rast_ref.features.salient import saliency, salient_points


def saliency_by_loops(image, weight):
    low, high = np.array(pywt.Wavelet("db2").filter_bank[2:])
    smooth, levels = image, []
    while min(smooth.shape) >= 4:
        blocks = np.lib.stride_tricks.sliding_window_view(smooth, (4, 4))[::2, ::2]
        levels.append([np.abs(blocks @ across @ down) for across, down in [(low, high), (high, low), (high, high)]])
        smooth = blocks @ low @ low
    found = np.zeros(image.shape)
    for orientation in range(3):
        pyramid = [-laplace(image, mode="nearest")] + [level[orientation] for level in levels]
        for top in range(1, len(pyramid)):
            for y, x in np.ndindex(pyramid[top].shape):
                total = 0
                for level in range(top, 0, -1):
                    total += weight ** (level - 1) * pyramid[level][y, x]
                    down, across = divmod(pyramid[level - 1][2 * y : 2 * y + 4, 2 * x : 2 * x + 4].argmax(), 4)
                    y, x = 2 * y + down, 2 * x + across
                found[y, x] = max(found[y, x], total)
    return found * (laplace(image, mode="nearest") < -1e-4)


@pytest.mark.parametrize("weight", [0.5, 1])
@pytest.mark.parametrize("shape", [(48, 48), (27, 41), (5, 30), (3, 9)])
def test_saliency_follows_the_definition(shape, weight):
    image = np.random.default_rng(0).random(shape)
    np.testing.assert_allclose(saliency(image, weight), saliency_by_loops(image, weight))


def test_points_lie_on_the_only_edge():
    y, x = np.indices((100, 140))
    image = (np.hypot(x - 80, y - 45) < 25).astype(float)
    x, y = salient_points(image, 40).T
    assert len(x) == 40
    assert (np.abs(np.hypot(x - 80, y - 45) - 24.5) <= 0.5).all()


def test_points_are_distinct_ordered_and_inside_the_border():
    image = pywt.data.camera()[::4, ::3] / 255
    xy = salient_points(image, 200, border=15)
    assert len(np.unique(xy, axis=0)) == 200
    assert (xy >= 15).all() and (xy < np.array(image.shape[::-1]) - 15).all()
    assert (np.diff(saliency(image, 0.5)[xy[:, 1], xy[:, 0]]) <= 0).all()


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_flat_image_has_no_points(dtype):
    assert salient_points(np.full((600, 800), 0.97, dtype), 500).shape == (0, 2)


def test_a_floor_leaves_out_faint_points():
    image = np.zeros((64, 64))
    image[20, 40], image[44, 12] = 1, 0.05
    assert [12, 44] in salient_points(image, 50).tolist()
    assert salient_points(image, 50, floor=0.2).tolist() == [[40, 20]]
