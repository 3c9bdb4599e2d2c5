"""Pictures of parts that are given by their signed distance, so that their true poses are exact."""

import numpy as np
import pytest


def gear(z):
    """14 teeth, and one small hole off the centre."""
    rim = np.abs(z) - 44 - 4 * np.tanh(3 * np.cos(14 * np.angle(z)))
    return np.maximum(0.6 * rim, 4 - np.abs(z - 25))


def bar(z, length, width):
    return np.maximum(np.abs(z.real) - length, np.abs(z.imag) - width)


SHAPES = {
    "gear": gear,
    "plain gear": lambda z: 0.6 * (np.abs(z) - 44 - 4 * np.tanh(3 * np.cos(14 * np.angle(z)))),
    "washer": lambda z: np.abs(np.abs(z) - 30) - 10,
    "flange": lambda z: np.maximum(np.abs(z) - 40, 4 - np.minimum(np.abs(z - 12), np.abs(z + 12))),
    "small bar": lambda z: bar(z, 13, 9),
    "bar": lambda z: bar(z, 40, 15),
    "bracket": lambda z: np.minimum(bar(z + 20j, 40, 10), bar(z + 28 - 5j, 12, 35)),
}


@pytest.fixture
def shapes():
    return SHAPES


@pytest.fixture
def picture():
    def draw(shape, poses=None, size=(120, 120), noise=0.01, ground=0.8, ink=0.2):
        """Draw a shape at each (centre, factor), both complex; by default once, in the middle."""
        z = np.arange(size[1]) + 1j * np.arange(size[0])[:, None]
        cover = np.zeros(size)
        for centre, factor in [(z.mean(), 1)] if poses is None else poses:
            cover = np.maximum(cover, np.clip(0.5 - abs(factor) * SHAPES[shape]((z - centre) / factor) / 1.5, 0, 1))
        return (ground + (ink - ground) * cover + np.random.default_rng(0).normal(0, noise, size)).clip(0, 1)

    return draw
