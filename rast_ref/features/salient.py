"""Wavelet-based salient points (Loupias, Sebe, Bres and Jolion, 2000).

With the four-tap Daubechies wavelet, coefficient k is made from samples 2k to 2k + 3 of the next finer level, so in an
image it has 4 x 4 children. From every detail coefficient, follow the child of largest magnitude down the levels, and
end at the pixel that stands out most above its neighbours. That pixel's saliency is the sum along the path

    |c_1| + w |c_2| + w^2 |c_3| + ...,

where c_1 is the finest coefficient. An edge's coefficients double with each level, so w = 1/2 weighs all levels alike.
"""

from collections.abc import Iterator

import numpy as np
import pywt

from rast_ref.points import Floats, Integers

WAVELET = "db2"
TAPS = 4
NOISE = 1e-4  # below the step of an 8-bit image; rounding alone gives a flat image less than this


def salient_points(image: Floats, count: int, border: int = 0, level_weight: float = 0.5, floor: float = 0) -> Integers:
    """Give up to `count` pixels as (n, 2) rows (x, y), the most salient first and none within `border` of the edge.

    >>> spot = np.zeros((64, 64))
    >>> spot[20, 40] = 1
    >>> salient_points(spot, 1).tolist()
    [[40, 20]]
    """
    height, width = image.shape
    inner = saliency(image, level_weight)[border : height - border, border : width - border]
    y, x = np.nonzero(inner > max(floor, NOISE))
    best = np.argsort(-inner[y, x], kind="stable")[:count]
    return np.column_stack([x[best], y[best]]) + border


def saliency(image: Floats, level_weight: float) -> Floats:
    """Give each pixel the largest sum of the paths that end there, or 0. The result has the image's shape."""
    found = np.zeros(image.size, image.dtype)
    levels = list(_details(image, level_weight))
    if not levels:
        return found.reshape(image.shape)
    prominence = _prominence(image)
    path_end = _largest_child(prominence)
    for orientation in zip(*levels, strict=True):
        finer = orientation[0]
        path_sum, pixel = finer, path_end
        np.maximum.at(found, pixel.ravel(), path_sum.ravel())
        for magnitude in orientation[1:]:
            child = _largest_child(finer)
            finer, path_sum, pixel = magnitude, magnitude + path_sum.take(child), pixel.take(child)
            np.maximum.at(found, pixel.ravel(), path_sum.ravel())
    found[prominence.ravel() <= NOISE] = 0  # a coarse coefficient's children may all be flat
    return found.reshape(image.shape)


def _details(image: Floats, level_weight: float) -> Iterator[list[Floats]]:
    """Give the weighted magnitudes of each level's three orientations, from fine to coarse."""
    while min(image.shape) >= TAPS:
        # Coefficients that reach beyond the image would invent detail.
        inside = slice(1, image.shape[0] // 2), slice(1, image.shape[1] // 2)
        smooth, details = pywt.dwt2(image, WAVELET)
        yield [np.abs(detail[inside]) for detail in details]
        image = smooth[inside] * level_weight


def _prominence(image: Floats) -> Floats:
    """Give how far each pixel lies above its four neighbours. So a point on an edge is always on its bright side."""
    around = np.pad(image, 1, "edge")
    above: Floats = 4 * image - around[:-2, 1:-1] - around[2:, 1:-1] - around[1:-1, :-2] - around[1:-1, 2:]
    return above


def _largest_child(finer: Floats) -> Integers:
    """Give each coefficient of the next coarser level the flat index of its largest child in `finer`."""
    index = np.arange(finer.size).reshape(finer.shape)
    # The largest of a block is the largest of its rows' largest, so go along the rows and then down.
    row_best, row_index = _largest_tap(finer.T, index.T)
    return _largest_tap(row_best.T, row_index.T)[1]


def _largest_tap(values: Floats, index: Integers) -> tuple[Floats, Integers]:
    """For each k, give the maximum of rows 2k to 2k + 3, and the index that goes with the first to reach it."""
    first, *rest = (slice(tap, tap + 2 * (len(values) // 2 - 1), 2) for tap in range(TAPS))
    best, where = values[first], index[first]
    for tap in rest:
        best, where = np.maximum(best, values[tap]), np.where(values[tap] > best, index[tap], where)
    return best, where
