"""Compare the pixels of two images under a pose, window by window.

Both images are resampled on one grid over their overlap, whose size is bounded, and cut into windows. Each pair of
windows is registered, which gives a correspondence and its precision. The pair agrees if its gradients then correlate
in every direction in which both windows have any, so lines of different text do not agree merely as lines.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from rast_ref.alignment import constants as c
from rast_ref.alignment.verification.correlation import MARGIN, TINY, Registered, register
from rast_ref.alignment.verification.resampling import Overlap, Pyramid
from rast_ref.points import Booleans, Floats, transform

__all__ = ["Pyramid", "Windows", "compare_windows"]

REACH = c.LARGEST_SHIFT + 0.5  # samples of the finest grid; a window that has to move further does not agree
BLUR_AREA = 4 * math.pi * (c.SAMPLE_BLUR**2 + c.KERNEL**2)  # samples, over which the smoothed noise is correlated


@dataclass(frozen=True, eq=False)
class Windows:
    """What n windows over the overlap show. Positions are (x, y), in each image's own pixels."""

    reference: Floats  # (n, 2) the centres
    scene: Floats  # (n, 2) where the same content lies in the scene
    information: Floats  # (n, 2, 2) the inverse covariance of `scene`; of rank 1 on a straight edge, 0 unless it agrees
    correlation: Floats  # (n,) of the gradients, below 0 where the contrast is inverted
    energy: Floats  # (n, 2) of the gradients, in the reference and in the scene
    informative: Booleans  # (n, 2) whether the reference, and the scene, show more than noise there
    agrees: Booleans  # (n,) such a window is informative in both
    pixel_size: float  # the scene's pixels between samples of the finest grid


def compare_windows(reference: Pyramid, scene: Pyramid, matrix: Floats) -> Windows:
    """Compare two images under a 3x3 matrix, from the reference to the scene, that is right to within REACH samples.

    >>> image = np.random.default_rng(0).random((90, 90))
    >>> windows = compare_windows(Pyramid(image), Pyramid(1 - image[:, 2:]), np.eye(3))
    >>> bool(windows.agrees.all()), np.median(windows.scene - windows.reference, axis=0).round(2).tolist()[0]
    (True, -2.0)
    """
    if (overlap := Overlap.of(reference, scene, matrix)) is None:
        return _no_windows()
    area = max(overlap.area / c.WINDOWS, float(np.prod(overlap.high - overlap.low)) / c.MOST_WINDOWS)
    spacing = max(1.0, 1 / overlap.scale, math.sqrt(area) / c.WINDOW_SIDE)
    best, may_improve = _compare(reference, scene, overlap, spacing, REACH)
    for factor in c.COARSER:
        if not may_improve or _share(best) > 1 - c.CLEAR_GAIN:
            break
        coarser, may_improve = _compare(reference, scene, overlap, spacing * factor, REACH / factor)
        best = coarser if _share(coarser) > _share(best) + c.CLEAR_GAIN else best
    return replace(best, pixel_size=spacing * overlap.scale)


def _compare(
    reference: Pyramid, scene: Pyramid, overlap: Overlap, spacing: float, reach: float
) -> tuple[Windows, bool]:
    """Compare on one grid. Also says whether noise or unequal blur may hide an agreement that a coarser would show."""
    stride = c.WINDOW_SIDE if overlap.area > c.FEW_WINDOWS * (c.WINDOW_SIDE * spacing) ** 2 else c.WINDOW_SIDE // 2
    x, y = (_grid(low, high, spacing, stride) for low, high in zip(overlap.low, overlap.high, strict=True))
    side = c.WINDOW_SIDE + 2 * MARGIN
    layers = np.array(overlap.resample(reference, scene, x, y, spacing), np.float32)
    first, second, usable = sliding_window_view(layers, (side, side), axis=(1, 2))[:, ::stride, ::stride]
    used = usable[:, :, MARGIN:-MARGIN, MARGIN:-MARGIN].sum(axis=(2, 3))
    row, column = kept = np.nonzero(used >= c.USABLE_WINDOW * c.WINDOW_SIDE**2)
    if not len(row):
        return _no_windows(), False
    first, second = first[kept], second[kept]
    fit = register(first, second, usable[kept], min(c.LARGEST_SHIFT, math.ceil(reach)))

    white = np.array([reference.noise, scene.noise / overlap.scale]) ** 2 / spacing**2
    rounding = (
        c.GREY_ROUNDING * np.array([np.abs(patches[:, ::MARGIN, ::MARGIN]).max() for patches in (first, second)])
    ) ** 2
    energy = np.linalg.trace(fit.structure).clip(TINY)
    correlation, informative, agrees, precision = _judge(fit, energy, white * 4 * math.pi / BLUR_AREA**2, rounding)
    agrees &= (np.abs(fit.shift) < reach).all(axis=1)
    informative |= agrees[:, None]

    centres = np.column_stack([x[column * stride], y[row * stride]]) + (side - 1) / 2 * spacing
    moved = centres + fit.shift * spacing
    per_pixel = np.linalg.inv(_jacobian(overlap.matrix, moved) * spacing)  # samples for each of the scene's pixels
    independent = agrees * used[kept] * (stride / c.WINDOW_SIDE) ** 2 / BLUR_AREA
    information = independent[:, None, None] * per_pixel.mT @ precision @ per_pixel
    landed = transform(overlap.matrix, moved)
    windows = Windows(centres, landed, information, correlation, energy, informative, agrees, 0.0)
    return windows, _is_noisy_or_unequally_sharp(fit, informative)


def _judge(
    fit: Registered, energy: Floats, white: Floats, rounding: Floats
) -> tuple[Floats, Booleans, Booleans, Floats]:
    """Give each window's correlation, where it is informative, whether it agrees, and the information in one sample.

    energy: (n, 2) of each window's gradients.
    white, rounding: (2,) the gradient energy that the pixels' own noise, and rounding, give in each image.
    """
    correlation = (np.linalg.trace(fit.shared) / np.sqrt(energy.prod(axis=1))).clip(-1, 1)
    correlates = (np.abs(correlation) >= c.LEAST_CORRELATION) & (energy > rounding).all(axis=1)
    least = np.maximum(_least_energy(energy, correlation, correlates, white), rounding)

    # The same along the weaker and the stronger direction of the gradients.
    axes = np.linalg.eigh((fit.structure / energy[:, :, None, None]).sum(axis=1)).eigenvectors
    own = np.einsum("nik,npij,njk->npk", axes, fit.structure, axes).clip(TINY)  # (n, image, direction)
    shared = np.einsum("nik,nij,njk->nk", axes, fit.shared, axes) * np.sign(correlation)[:, None]
    is_shared = shared > c.LEAST_DIRECTED_CORRELATION * np.sqrt(own.prod(axis=1))
    clear = np.minimum(least, c.COLOURED_NOISE * c.ABOVE_NOISE * white) / 2
    is_clear = ((own > clear[:, None]) & (own > c.STRAIGHT * energy[:, :, None])).all(axis=1)
    agrees = correlates & (is_shared | ~is_clear).all(axis=1)

    # Only gradients that both images share fix a position. At unit variance, the residual's is 2 (1 - correlation).
    residual = 2 * (1 - np.minimum(np.abs(fit.correlation), c.BEST_CORRELATION)) * np.sqrt(fit.variance.prod(axis=1))
    precision = (axes * (is_shared * shared / residual[:, None])[:, None, :]) @ axes.mT
    return correlation, energy > least, agrees, precision


def _least_energy(energy: Floats, correlation: Floats, correlates: Booleans, white: Floats) -> Floats:
    """Give the gradient energy that a window of each image needs to be informative.

    Noise is what the other image does not explain. The quietest windows show it, even if compression has smoothed it,
    unless they are blank. A fine texture passes for noise in one image, but not where the two images correlate.
    """
    unexplained = energy * (1 - correlation[:, None] ** 2)
    noise = np.maximum(np.quantile(unexplained, c.QUIET, axis=0), white)
    if correlates.any():
        noise = np.minimum(noise, np.median(unexplained[correlates], axis=0))
    return np.asarray(np.maximum(c.ABOVE_NOISE * noise, c.FAINT * np.quantile(energy, c.BUSY, axis=0)))


def _is_noisy_or_unequally_sharp(fit: Registered, informative: Booleans) -> bool:
    if informative.all(axis=1).sum() < c.FEW_INFORMATIVE:
        return True
    squared_frequency = (np.linalg.trace(fit.structure) / fit.variance)[informative.all(axis=1)]
    softer, sharper = np.sort(np.median(squared_frequency, axis=0))
    return bool(sharper > c.UNEQUAL_SHARPNESS * softer)


def _share(windows: Windows) -> float:
    """Give the share of the informative windows that agree. It is small if they are few."""
    return float(windows.agrees.sum() / max(windows.informative.any(axis=1).sum(), c.FEW_INFORMATIVE))


def _grid(low: float, high: float, spacing: float, stride: int) -> Floats:
    """Give the coordinates of the samples along one axis, for windows that cover a range, with their margins."""
    count = max(0, round(((high - low) / spacing - c.WINDOW_SIDE) / stride)) * stride + c.WINDOW_SIDE + 2 * MARGIN
    return (low + high) / 2 + (np.arange(count) - (count - 1) / 2) * spacing


def _jacobian(matrix: Floats, xy: Floats) -> Floats:
    """Give the (n, 2, 2) derivatives of a projective map."""
    depth = xy @ matrix[2, :2] + matrix[2, 2]
    return np.asarray((matrix[:2, :2] - transform(matrix, xy)[:, :, None] * matrix[2, :2]) / depth[:, None, None])


def _no_windows() -> Windows:
    xy = np.empty((0, 2))
    return Windows(xy, xy, np.empty((0, 2, 2)), np.empty(0), xy, np.empty((0, 2), bool), np.empty(0, bool), 1.0)
