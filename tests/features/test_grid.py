import numpy as np

from rast_ref.features.grid import BINS, GradientGrid, cell_histograms


def test_cells_hold_what_a_loop_over_pixels_gives():
    image = np.random.default_rng(0).random((8, 12))
    around, expected = np.pad(image, 1, "edge"), np.zeros((4, 5, BINS))
    for y, x in np.ndindex(image.shape):
        gradient = complex(around[y + 1, x + 2] - around[y + 1, x], around[y + 2, x + 1] - around[y, x + 1])
        apart = np.abs(np.angle(gradient * np.exp(-2j * np.pi * np.arange(BINS) / BINS))) * BINS / (2 * np.pi)
        # A pixel stands at the middle of its 2 x 2 block, and cell k has its middle at 4k - 2.5.
        down, across = (1 - np.abs(at // 2 * 2 + 3 - 4 * np.arange(count)) / 4 for at, count in ((y, 4), (x, 5)))
        expected += abs(gradient) * np.einsum("i,j,k", down.clip(0), across.clip(0), (1 - apart).clip(0))
    assert np.allclose(cell_histograms(image), expected, atol=1e-5)


def test_patches_are_centred_on_what_they_describe():
    image = np.zeros((42, 63))
    image[19:23, 31:35] = 1
    assert np.abs(GradientGrid().extract(image).xy.mean(axis=0) - (32.5, 20.5)).max() < 1e-9


def test_descriptors_have_unit_length_whatever_the_contrast():
    image = 0.2 + 0.8 * np.random.default_rng(0).random((40, 40))
    bright, dark = (GradientGrid().extract(image * gain).descriptors for gain in (1, 0.2))
    assert np.allclose(bright, dark, atol=1e-3) and np.allclose(np.linalg.norm(bright, axis=1), 1, atol=1e-5)


def test_polarity_tells_an_edge_from_its_negative():
    def change(polarity):
        edge = (np.indices((16, 16))[1] > 7).astype(float)
        light, dark = (GradientGrid(polarity=polarity).extract(image).descriptors for image in (edge, 1 - edge))
        return np.abs(light - dark).max()

    assert change(0) < 1e-3 and change(0.3) > 0.1
