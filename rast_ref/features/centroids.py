"""The centres of stars, beads and nuclei.

The steps are those of an astronomer's source extractor (Bertin and Arnouts 1996): subtract the background, repair hot
pixels, smooth with a Gaussian as wide as the spots, and take the peaks that stand out from the noise. Each peak is then
moved to its centroid under a Gaussian window, which for a Gaussian spot in white noise is the most likely position.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from rast_ref.features.background import Background
from rast_ref.features.edges import noise_level
from rast_ref.features.scale_space import blur
from rast_ref.hookspecs import hookimpl
from rast_ref.interfaces import Feature, Features
from rast_ref.options import require_whole
from rast_ref.points import Booleans, Complexes, Floats, Integers

MAX_POINTS = 2000
SIGNIFICANCE = 5.0  # standard deviations of the smoothed noise, which noise reaches about once in a megapixel
BORDER = 2  # pixels; a spot nearer the image's border is cut by it

# A width is a Gaussian's standard deviation, in pixels.
USUAL_WIDTH = 1.5  # of the smoothing that finds the spots whose width is then measured
NARROWEST, WIDEST = 0.8, 8.0  # a narrower window pulls centroids to pixel centres; wider spots pass for background
WIDTH_MISMATCH = 1.5  # smoothing this much too wide or too narrow loses only 8% of a spot's significance
WIDTH_SAMPLE = 80  # spots whose widths are measured
BRIGHTEST = 10  # spots, which may outshine the rest by any factor, and so set no threshold
WIDTH_QUANTILE = 0.4  # below the median, as saturation and neighbours only ever widen a spot

# A spot's spread is its variance under the window, over the window's own: 1/2 if their widths are equal, 1 if flat.
MATCHED_SPREAD = 0.5
FLAT_SPREAD = 0.7  # beyond this both ways a spot is saturated, and the window grows to take in its rim
LINE_SPREAD = 0.87  # beyond this one way a peak lies on a line or an edge, and can slide
SHARP_SPREAD = 0.2  # below this a peak is under half as wide as the spots, so it did not come through the lens
MAX_GROWTH = 5  # times the spots' width, for the window on a saturated spot
WINDOW_RADIUS = 3.5  # widths, beyond which the window's weight is negligible
STEPS = 5  # each cuts the error of a centroid about tenfold; a window that may grow takes three times as many

DOMINANT_SHARE = 0.4  # of the area that stands out from the background, which spots must account for
SHARE_SAMPLE = 300  # peaks, from which that share is estimated
ALIKE_ELONGATION = 0.08  # one lens gives its spots one shape, to within a third of their length; letters vary more
DOMINANT_COUNT = 4  # fewer spots than this cannot both fix a pose and confirm it


class Spots(NamedTuple):
    """The spots of one image, the brightest first."""

    xy: Floats  # (n, 2)
    flux: Floats  # (n,) the sum of a spot's grey values, less the background
    width: float  # the standard deviation of a typical spot, in pixels
    light: bool  # whether the spots are lighter than the background


class _Peaks(NamedTuple):
    """The significant peaks of an image without its background, the highest first."""

    foreground: Floats
    smooth: Floats  # the foreground, smoothed by about the spots' width
    smoothing: float
    width: float
    xy: Integers  # (n, 2)
    height: Floats  # (n,) in `smooth`


class _Moments(NamedTuple):
    """What Gaussian windows see of the spots on which they are centred."""

    xy: Floats  # (n, 2)
    window: Floats  # (n,) the window's width
    total: Floats  # (n,) the weighted sum of the grey values
    spread: Floats  # (n,) the mean over both axes
    elongation: Complexes  # (n,) half the difference between the axes' spreads, at twice the angle of the longer


def find_spots(image: Floats, max_points: int = MAX_POINTS, mask: Booleans | None = None) -> Spots:
    """Find the spots of a (height, width) image, light or dark, where the mask is True.

    >>> y, x = np.indices((40, 50))
    >>> spots = find_spots(100 - 30 * np.exp(-((x - 20.3) ** 2 + (y - 17.6) ** 2) / (2 * 2.0**2)))
    >>> spots.xy.round(2).tolist(), round(spots.width, 1), spots.light
    ([[20.3, 17.6]], 2.0, False)
    """
    background = Background(image, mask)
    return _spots(_detect(background), max_points, background)


def spots_if_dominant(image: Floats, max_points: int = MAX_POINTS, mask: Booleans | None = None) -> Spots | None:
    """Find the spots of an image that consists mainly of spots. Most photographs give None after a glance."""
    background = Background(image, mask)
    if not background.is_plain:
        return None
    peaks = _detect(background)
    if _share_of_area(peaks, background) < DOMINANT_SHARE:
        return None
    return _spots(peaks, max_points, background)


@dataclass(frozen=True)
class Centroids:
    """The centres of stars, beads or nuclei, light on dark or dark on light.

    max_points: how many to keep, the brightest first.

    Spots all look alike, so their descriptors are 0, and only their positions match them.
    """

    max_points: int = MAX_POINTS

    def __post_init__(self) -> None:
        require_whole("max_points", self.max_points, 1)

    def extract(self, image: Floats) -> Features:
        xy = find_spots(image, self.max_points).xy
        return Features(xy, np.zeros((len(xy), 1), np.float32), np.zeros(len(xy), np.intp))


@hookimpl
def rast_feature() -> dict[str, type[Feature]]:
    return {"centroids": Centroids}


def _detect(background: Background) -> _Peaks:
    """Find peaks with the usual smoothing, measure their width, and find them again if it is much different."""
    foreground = background.subtracted()
    smoothing, smooth = USUAL_WIDTH, blur(foreground, USUAL_WIDTH)
    xy, height = _significant_peaks(smooth, smoothing, background)
    width = _typical_width(foreground, xy, height)
    if not 1 / WIDTH_MISMATCH < width / smoothing < WIDTH_MISMATCH:
        smoothing, smooth = width, blur(foreground, width)
        xy, height = _significant_peaks(smooth, smoothing, background)
    return _Peaks(foreground, smooth, smoothing, width, xy, height)


def _spots(peaks: _Peaks, max_points: int, background: Background) -> Spots:
    _, found = _centroids(peaks, slice(2 * max_points))  # some peaks will prove not to be spots
    flux = found.total / (1 - np.minimum(found.spread, FLAT_SPREAD))
    order = np.argsort(-flux, kind="stable")[:max_points]
    return Spots(found.xy[order], flux[order], peaks.width, background.is_dark)


def _significant_peaks(smooth: Floats, smoothing: float, background: Background) -> tuple[Integers, Floats]:
    """Give the peaks that stand out from their tile's noise, as (n, 2) pixels (x, y), and their heights.

    Where spots are so crowded that they pass for noise, the measure is the noise from one pixel to the next.
    """
    noise = background.noise(smooth)
    xy, height = _local_maxima(smooth, SIGNIFICANCE * float(noise.min()))
    significant = height > SIGNIFICANCE * noise[background.tile_of(xy)]
    if significant.sum() >= DOMINANT_COUNT or min(smooth.shape) <= 2 * BORDER:
        return xy[significant], height[significant]
    white = noise_level(background.image) / (2 * math.sqrt(math.pi) * smoothing)
    return _local_maxima(smooth, SIGNIFICANCE * max(white, background.least_noise))


def _local_maxima(image: Floats, least: float) -> tuple[Integers, Floats]:
    """Give the pixels that exceed `least` and their eight neighbours, and their values, the highest first."""
    width, flat = image.shape[1], image.ravel()
    above = np.zeros(image.shape, bool)
    above[1:-1, 1:-1] = image[1:-1, 1:-1] > least
    index = np.flatnonzero(above)
    for step in (1, width, width - 1, width + 1):
        value = flat[index]
        index = index[(value > flat[index - step]) & (value >= flat[index + step])]
    index = index[np.argsort(-flat[index], kind="stable")]
    return np.column_stack([index % width, index // width]), flat[index]


def _typical_width(foreground: Floats, peaks: Integers, height: Floats) -> float:
    """Measure the peaks that are well above the lowest, with windows that grow to the width of their spots."""
    if not len(peaks):
        return USUAL_WIDTH
    brighter = peaks[height >= np.sqrt(height[-1]) * np.sqrt(height[:BRIGHTEST][-1]) / 2]
    sample = brighter[:: len(brighter) // WIDTH_SAMPLE + 1]
    widths = _converge(foreground, sample, NARROWEST, WIDEST, MATCHED_SPREAD).window
    widths = widths[widths > NARROWEST]  # the others may be clusters of hot pixels
    return float(np.quantile(widths, WIDTH_QUANTILE)) if len(widths) > len(sample) / 4 else NARROWEST


def _centroids(peaks: _Peaks, which: slice) -> tuple[Floats, _Moments]:
    """Centre windows on some peaks, wider on those that are flat. Gives the heights and moments of the true spots."""
    foreground, width = peaks.foreground, peaks.width
    found = _converge(foreground, peaks.xy[which], width, width, FLAT_SPREAD)
    flat = found.spread - np.abs(found.elongation) > FLAT_SPREAD
    regrown = _converge(foreground, np.rint(found.xy[flat]).astype(np.intp), width, MAX_GROWTH * width, FLAT_SPREAD)
    for values, better in zip(found, regrown, strict=True):
        values[flat] = better
    kept = np.flatnonzero(_is_spot(found, foreground.shape))
    kept = kept[_is_first_at_its_place(found.xy[kept], found.window[kept])]
    return peaks.height[which][kept], _Moments._make(values[kept] for values in found)


def _converge(foreground: Floats, start: Integers, narrowest: float, widest: float, goal: float) -> _Moments:
    """Move Gaussian windows to the centroids of what they see, and widen each until its spot has the spread `goal`.

    A window that is off a Gaussian spot by d sees a centroid at d (1 - spread), which gives the step.
    """
    radius = math.ceil(WINDOW_RADIUS * widest) + 1
    patches = _patches(foreground, start, radius)
    offsets = np.arange(-radius, radius + 1, dtype=np.float32)
    shift, window = np.zeros((len(start), 2), np.float32), np.full(len(start), narrowest, np.float32)
    for _ in range(STEPS if widest == narrowest else 3 * STEPS):
        u = (offsets - shift[:, :, None]) / window[:, None, None]  # (n, 2, side) x and y, in widths of the window
        weight = np.exp(-0.5 * u * u)
        across, down = np.stack([weight, weight * u, weight * u * u], axis=2).transpose(1, 0, 2, 3)
        sums = down @ patches @ across.transpose(0, 2, 1)  # [:, i, j] is the weighted sum of y^i x^j
        total = sums[:, 0, 0]
        means = sums / np.where(total > 0, total, np.inf)[:, None, None]
        x, y = means[:, 0, 1], means[:, 1, 0]
        xx, yy, xy = means[:, 0, 2] - x * x, means[:, 2, 0] - y * y, means[:, 1, 1] - x * y
        spread, elongation = (xx + yy) / 2, (xx - yy) / 2 + 1j * xy
        step = np.column_stack([x, y]) / (1 - spread.clip(0, FLAT_SPREAD))[:, None]
        shift = (shift + window[:, None] * step.clip(-1, 1)).clip(-radius / 2, radius / 2)
        window = (window * ((spread - np.abs(elongation)) / goal).clip(0.5, 2)).clip(narrowest, widest)
    return _Moments(start + shift.astype(float), window.astype(float), total.astype(float), spread, elongation)


def _patches(image: Floats, centres: Integers, radius: int) -> Floats:
    """Cut (n, side, side) squares about (n, 2) pixels, with 0 beyond the image."""
    side = 2 * radius + 1
    inside = ((centres >= radius) & (centres < np.array(image.shape[::-1]) - radius)).all(axis=1)
    patches = np.zeros((len(centres), side, side), np.float32)
    if inside.any():
        x, y = (centres[inside] - radius).T
        patches[inside] = sliding_window_view(image, (side, side))[y, x]
    for index in np.flatnonzero(~inside):
        left, top = centres[index] - radius
        part = image[max(top, 0) : max(top + side, 0), max(left, 0) : max(left + side, 0)]
        patches[index, max(-top, 0) :, max(-left, 0) :][: part.shape[0], : part.shape[1]] = part
    return patches


def _is_spot(found: _Moments, shape: tuple[int, ...]) -> Booleans:
    """Mark the peaks that are neither sharper than the lens allows, nor lines, nor cut by the image's border."""
    margin = np.maximum(BORDER, 2 * found.window)[:, None]
    inside = ((found.xy >= margin) & (found.xy <= np.array(shape[::-1]) - 1 - margin)).all(axis=1)
    shorter, longer = found.spread - np.abs(found.elongation), found.spread + np.abs(found.elongation)
    return np.asarray(inside & (shorter > SHARP_SPREAD) & (longer < LINE_SPREAD))


def _is_first_at_its_place(xy: Floats, window: Floats) -> Booleans:
    """Mark one of each group of windows that have met, as those from the several peaks of a saturated spot do."""
    from scipy.spatial import KDTree

    first, second = KDTree(xy).query_pairs(window.max(initial=0), output_type="ndarray").T
    met = np.linalg.norm(xy[first] - xy[second], axis=1) < np.maximum(window[first], window[second])
    return ~np.isin(np.arange(len(xy)), second[met])


def _share_of_area(peaks: _Peaks, background: Background) -> float:
    """Compare the area of the spots of one shape with that of all that stands out by half a typical spot's height.

    A Gaussian exceeds a level over an area of 2 pi variance log(height / level).
    """
    step = len(peaks.xy) // SHARE_SAMPLE + 1
    height, found = _centroids(peaks, slice(step // 2, None, step))
    if len(height) < DOMINANT_COUNT:
        return 0.0
    usual = complex(np.median(found.elongation.real), np.median(found.elongation.imag))  # stars may all be trailed
    alike = (np.abs(found.elongation - usual) < ALIKE_ELONGATION) & (found.window < WIDEST)
    spread = np.minimum(found.spread, FLAT_SPREAD)
    variance = found.window**2 * spread / (1 - spread) + peaks.smoothing**2
    level = max(float(np.median(height)) / 2, SIGNIFICANCE * float(background.noise(peaks.smooth).min()))
    area = np.count_nonzero(peaks.smooth > level) + np.count_nonzero(peaks.smooth < -level)
    return step * float(2 * np.pi * (alike * variance) @ np.log(height / level).clip(0)) / max(int(area), 1)
