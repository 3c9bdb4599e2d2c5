"""Find the shift by which a picture repeats, from its autocorrelation.

In a brick wall, each feature is most like one in an arbitrary other brick. A few agree on a pose by luck, and the
pixels confirm it, but no features propose its rivals one brick further on.
"""

import numpy as np

from rast_ref.alignment import constants as c
from rast_ref.alignment.verification.resampling import Pyramid
from rast_ref.points import Floats


def period(picture: Pyramid, places: Floats) -> Floats | None:
    """Give the (x, y) shift under which the part of a picture about (n, 2) places is most like itself, if it repeats.

    >>> tiles = np.tile(np.random.default_rng(0).random((20, 300)), (10, 1))
    >>> np.abs(period(Pyramid(tiles), np.array([(0, 0), (199, 199)]))).tolist()
    [0.0, 20.0]
    """
    from scipy import fft

    low, high = places.min(axis=0), places.max(axis=0)
    spacing = max(1.0, float((high - low).max()) / c.PERIOD_GRID)
    x, y = np.meshgrid(*(np.arange(a, b + 2 * spacing, spacing) for a, b in zip(low, high, strict=True)))
    values, usable = picture.sample(x, y, spacing)
    gradients = np.array(np.gradient(values), np.float32) * usable
    shape = [fft.next_fast_len(3 * side // 2, real=True) for side in values.shape]  # room for shifts of half a side
    correlation = fft.irfft2((np.abs(fft.rfft2(gradients, shape)) ** 2).sum(axis=0), shape)

    peaks = np.argwhere(correlation > c.PERIODIC * correlation[0, 0])
    around = (peaks[:, None] + np.indices((3, 3)).reshape(2, -1).T - 1) % shape
    heights = correlation[around[..., 0], around[..., 1]]
    shifts = (peaks + np.divide(shape, 2)) % shape - np.divide(shape, 2)
    is_repeat = (heights[:, 4] == heights.max(axis=1)) & (np.abs(shifts).max(axis=1) > c.LARGEST_SHIFT)
    return spacing * shifts[np.argmax(heights[:, 4] * is_repeat), ::-1] if is_repeat.any() else None
