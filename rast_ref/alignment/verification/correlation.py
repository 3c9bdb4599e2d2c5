"""Register many small pairs of windows at once: a search over whole pixels, then the steps of Lucas and Kanade (1981).

Each window may have its own gain, of either sign, and its own plane of shading. Lengths are in the windows' pixels.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from rast_ref.alignment import constants as c
from rast_ref.points import Floats

MARGIN = c.LARGEST_SHIFT + 3  # about each window, for the shift and the kernel
TINY = 1e-30  # keeps a blank window from dividing by 0


class Registered(NamedTuple):
    """n pairs of windows at their best shifts. Products are means over the usable pixels, without the shading."""

    shift: Floats  # (n, 2) of the second window's content from the first's
    variance: Floats  # (n, 2) of the grey values in each
    structure: Floats  # (n, 2, 2, 2) the structure tensor of each, which is the product of its gradient with itself
    shared: Floats  # (n, 2, 2) the product of one's gradient with the other's, made symmetric
    correlation: Floats  # (n,) of the grey values


def register(first: Floats, second: Floats, usable: Floats, search: int) -> Registered:
    """Register (n, side, side) patches, which have MARGIN about their windows. `usable` is 1 or 0 for each pixel."""
    first, second = (_centred(patches) for patches in (first, second))
    inside = usable[:, MARGIN:-MARGIN, MARGIN:-MARGIN]
    # Rows 0 to 2 span the planes of shading. Then come the first window and its gradient, and then the second's.
    rows = np.empty((len(first), 9, c.WINDOW_SIDE, c.WINDOW_SIDE), np.float32)
    rows[:, 0], rows[:, 1:3] = 1, np.indices((c.WINDOW_SIDE, c.WINDOW_SIDE)) - (c.WINDOW_SIDE - 1) / 2
    rows[:, 3:6] = _read(first, np.zeros((1, 2)))
    rows[:, :6] *= inside[:, None]
    shift = _whole_shift(rows[:, 4:6], inside, second, search)
    for step in range(c.WINDOW_STEPS + 1):
        np.multiply(_read(second, shift), inside[:, None], out=rows[:, 6:])
        flat = rows.reshape(len(rows), 9, -1)
        products = (flat @ flat.mT).astype(float)
        products = _without_first(products / products[:, :1, :1], 3)
        if step < c.WINDOW_STEPS:
            shift = (shift + _step(products).clip(-1, 1)).clip(-c.LARGEST_SHIFT - 1, c.LARGEST_SHIFT + 1)
    variance, cross = products[:, [0, 3], [0, 3]].clip(TINY), products[:, 1:3, 4:6]
    structure = np.stack([products[:, 1:3, 1:3], products[:, 4:6, 4:6]], axis=1)
    correlation = (products[:, 0, 3] / np.sqrt(variance.prod(axis=1))).clip(-1, 1)
    return Registered(shift, variance, structure, (cross + cross.mT) / 2, correlation)


def _centred(patches: Floats) -> Floats:
    """Subtract each patch's middle value, as single precision is finest near 0."""
    middle = patches.shape[1] // 2
    return patches - patches[:, middle, middle, None, None]


def _read(patches: Floats, shift: Floats) -> Floats:
    """Read the window of each patch at a fractional shift. Gives (n, 3, side, side): values, d/dx and d/dy.

    A Gaussian kernel interpolates, and its derivative gives the exact gradient of what is read.
    """
    side = patches.shape[1]
    distance = np.arange(1 - c.WINDOW_SIDE, side, dtype=np.float32) - MARGIN - shift.astype(np.float32)[:, :, None]
    kernel = np.exp(-0.5 * (distance / c.KERNEL) ** 2) * (np.abs(distance) < 6 * c.KERNEL)
    kernel /= kernel.sum(axis=2, keepdims=True)
    slope = kernel * (distance - np.vecdot(kernel, distance)[:, :, None]) / c.KERNEL**2
    bands = sliding_window_view(np.stack([kernel, slope], axis=2), side, axis=3)[:, :, :, ::-1]
    across, down = np.ascontiguousarray(bands.swapaxes(0, 1)).reshape(2, len(shift), 2 * c.WINDOW_SIDE, side)
    both = down @ patches @ across.mT
    return np.stack(
        [
            both[:, : c.WINDOW_SIDE, : c.WINDOW_SIDE],
            both[:, : c.WINDOW_SIDE, c.WINDOW_SIDE :],
            both[:, c.WINDOW_SIDE :, : c.WINDOW_SIDE],
        ],
        axis=1,
    )


def _whole_shift(gradient: Floats, usable: Floats, second: Floats, search: int) -> Floats:
    """Find the whole shift at which the (n, 2, side, side) gradient correlates best with the second patch's."""
    dx, dy = second[:, 1:-1, 2:] - second[:, 1:-1, :-2], second[:, 2:, 1:-1] - second[:, :-2, 1:-1]
    near = np.s_[:, MARGIN - 1 - search : 1 + search - MARGIN, MARGIN - 1 - search : 1 + search - MARGIN]
    dx, dy = dx[near], dy[near]
    product = _correlate(gradient[:, 0], dx) + _correlate(gradient[:, 1], dy)
    energy = _correlate(usable, dx * dx + dy * dy).astype(float) * np.square(gradient).sum(axis=(1, 2, 3))[:, None]
    shifts = np.argwhere(np.ones((2 * search + 1,) * 2))[:, ::-1] - float(search)
    merit = np.abs(product) / np.sqrt(energy + TINY**2) - c.SHIFT_PENALTY * np.linalg.norm(shifts, axis=1)
    return np.asarray(shifts[merit.argmax(axis=1)])


def _correlate(windows: Floats, patches: Floats) -> Floats:
    """Give (n, shifts) sums of products, for each place of a window in its larger patch, row by row.

    Once a window's rows are as long as the patch's, each sum is the dot product of two contiguous vectors.
    """
    count, side, _ = patches.shape
    places = side - c.WINDOW_SIDE + 1
    widened = np.zeros((count, c.WINDOW_SIDE, side), np.float32)
    widened[:, :, : c.WINDOW_SIDE] = windows
    vector = widened.reshape(count, 1, -1)[:, :, : c.WINDOW_SIDE * side - places + 1]
    shifted = sliding_window_view(patches.reshape(count, -1), vector.shape[2], axis=1)
    return np.hstack([np.vecdot(vector, shifted[:, row * side : row * side + places]) for row in range(places)])


def _step(products: Floats) -> Floats:
    """Give the least-squares step, from the (n, 6, 6) products of both windows and their gradients.

    With each window scaled to unit variance and the same sign, difference = gain * mean + gradient . step. The
    gradient is that of the mean of the two, which makes the step right to second order.
    """
    first, second = (1 / np.sqrt(products[:, k, k].clip(TINY))[:, None, None] for k in (0, 3))
    second = np.copysign(second, products[:, :1, 3:4])
    mean = np.concatenate([first * np.eye(3), second * np.eye(3)], axis=2) / 2
    terms = np.concatenate([mean, 2 * mean[:, :1] * [1, 0, 0, -1, 0, 0]], axis=1)  # mean, its gradient, difference
    normal = _without_first(terms @ products @ terms.mT, 1)
    damping = c.WINDOW_DAMPING * np.abs(np.linalg.trace(normal[:, :2, :2]))[:, None, None] + TINY
    return np.asarray(np.linalg.solve(normal[:, :2, :2] + damping * np.eye(2), normal[:, :2, 2:])[:, :, 0])


def _without_first(products: Floats, count: int) -> Floats:
    """Give the products of the other vectors once the first `count` are projected out: the Schur complement."""
    for _ in range(count):
        products = products[:, 1:, 1:] - products[:, 1:, :1] * products[:, :1, 1:] / products[:, :1, :1].clip(TINY)
    return products
