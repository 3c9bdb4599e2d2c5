"""Bright and dark blobs with gradient histograms: a feature that turns and grows with the image.

The method is that of Lowe, "Distinctive image features from scale-invariant keypoints" (2004). A blob is a peak, over
position and scale, of the difference between neighbouring levels of the scale space.
"""

import itertools
import math
from dataclasses import dataclass, replace

import numpy as np

from rast_ref.errors import RastError
from rast_ref.features.background import despeckled
from rast_ref.features.gradients import CELLS, DIRECTIONS, SPACING, dominant_angles, gradient_histograms
from rast_ref.features.scale_space import FIRST_SCALE, ScaleSpace
from rast_ref.hookspecs import hookimpl
from rast_ref.interfaces import Feature, Features
from rast_ref.options import require_positive, require_whole
from rast_ref.points import Floats, Integers

MAX_ZOOM = 2.0  # enlarging a small image finds its finest blobs; enlarging it more finds no others
MARGIN = 4  # pixels of an octave, within which the mirrored edge would displace a blob
ELONGATION = 10.0  # the largest ratio of curvatures; beyond it a peak is an edge, and can slide
ROUNDING = 1e-5  # a contrast below this share of the image's range may be a rounding error
FAINT = 0.03  # the least contrast, as a share of that of the image's clear blobs
CLEAR = 50  # how many of the strongest blobs count as clear
HIGHLIGHTS = 0.01  # the share of pixels, at either end, that lie outside the image's usual range
HOT = 1.0  # a lone pixel that is outside the usual range by this many times its length is a defect
USUAL_CONTRAST = 0.1  # of a clear blob, as a share of the usual range
RANGE_SAMPLES = 10_000  # pixels, from which the usual range is taken


@dataclass(frozen=True)
class Blobs:
    """Blobs with gradient histograms, which match at any rotation and scale.

    max_points: how many features to keep, the strongest first.
    megapixels: the size at which the image is examined. It is shrunk to that, or enlarged by up to 2.
    first_scale: of the finest level, in pixels at that size. A larger one is slower for the same blobs.
    spacing: between a descriptor's samples, in scales. A smaller one is slower.
    robust: repair hot pixels, and let no highlights set the least contrast.

    Bright blobs are group 0 and dark blobs group 1. A blob with several dominant angles gives a feature for each.
    """

    max_points: int = 1500
    megapixels: float = 0.5
    first_scale: float = FIRST_SCALE
    spacing: float = SPACING
    robust: bool = True

    def __post_init__(self) -> None:
        require_whole("max_points", self.max_points, 1)
        require_positive("megapixels", self.megapixels)
        for name in ("first_scale", "spacing"):
            if not (isinstance(value := getattr(self, name), int | float) and 0.5 <= value <= 3):
                raise RastError(f"{name} is {value!r}: give a number from 0.5 to 3")

    def extract(self, image: Floats) -> Features:
        zoom = min(MAX_ZOOM, math.sqrt(self.megapixels * 1e6 / image.size))
        image = _stretched(_without_hot_pixels(image) if self.robust else image)
        space = ScaleSpace(image, zoom, self.first_scale)
        xy, scale, contrast = _blobs(space)
        usual_range = float(np.ptp(_usual_range(image))) if self.robust else math.inf
        chosen = _strongest(np.abs(contrast), scale, usual_range)[: self.max_points]
        owner, angle = dominant_angles(space, xy[chosen], scale[chosen], self.spacing)
        chosen, angle = chosen[owner[: self.max_points]], angle[: self.max_points]
        xy, scale, group = xy[chosen], scale[chosen], (contrast[chosen] < 0).astype(np.intp)
        descriptors = gradient_histograms(space, xy, angle, scale, self.spacing)
        return Features(xy, descriptors, group, angle, scale, pixel_size=max(1.0, 1 / zoom))


@hookimpl
def rast_feature() -> dict[str, type[Feature]]:
    return {"blobs": Blobs}


def mirrored(features: Features, width: int) -> Features:
    """Turn the blobs of an image into those of `image[:, ::-1]`, without looking at it again.

    In the frame of a mirrored blob the y axis is reversed, and with it the rows of cells and the directions.
    """
    order = np.arange(CELLS * CELLS * DIRECTIONS).reshape(CELLS, CELLS, DIRECTIONS)[::-1, :, -np.arange(DIRECTIONS)]
    angle = None if features.angle is None else np.angle(-np.exp(-1j * features.angle))
    xy = features.xy * (-1, 1) + (width - 1, 0)
    return replace(features, xy=xy, descriptors=features.descriptors[:, order.ravel()], angle=angle)


def _usual_range(image: Floats) -> tuple[float, float]:
    step = math.ceil(math.sqrt(image.size / RANGE_SAMPLES))
    low, high = np.quantile(image[::step, ::step], [HIGHLIGHTS, 1 - HIGHLIGHTS]).tolist()
    return low, high


def _without_hot_pixels(image: Floats) -> Floats:
    """Repair the lone pixels that lie far outside the usual range, as their blobs would outrank all others."""
    low, high = _usual_range(image)
    margin = HOT * (high - low)
    outside = (image < low - margin) | (image > high + margin)
    return np.where(outside, despeckled(image), image) if margin and outside.any() else image


def _stretched(image: Floats) -> Floats:
    """Stretch the values to a range of 1, so that a dim image gives the blobs of a bright one."""
    if (spread := np.ptp(image)) == 0:
        return np.zeros((1, 1), np.float32)
    stretched = np.empty(image.shape, np.float32)
    np.subtract(image, image.mean(), out=stretched)  # single precision is finest near 0
    stretched /= spread
    return stretched


def _blobs(space: ScaleSpace) -> tuple[Floats, Floats, Floats]:
    """Give the positions, scales and signed contrasts of all blobs."""
    found = []
    for octave, levels in enumerate(space.octaves):
        place, contrast = _peaks(levels[:-1] - levels[1:])
        found.append((*space.locate(octave, place[:, 0], place[:, :0:-1]), contrast))
    xy, scale, contrast = map(np.concatenate, zip(*found, strict=True))
    return xy, scale, contrast


def _peaks(response: Floats) -> tuple[Floats, Floats]:
    """Find the round peaks and pits of a (level, y, x) array. Gives (n, 3) fractional places, and the values there.

    About a sample, the response is near value + g.d + d.H.d / 2, which is stationary at d = -inverse(H) g.
    """
    place = _local_maxima(np.abs(response))
    strides = np.array(response.strides) // response.itemsize
    index = place @ strides

    def at(step: int) -> Floats:
        return np.asarray(response.take(index + step), float)

    value = at(0)
    gradient = np.stack([(at(i) - at(-i)) / 2 for i in strides], axis=1)
    hessian = np.empty((len(place), 3, 3))
    for row, i in enumerate(strides):
        hessian[:, row, row] = at(i) + at(-i) - 2 * value
        for column, j in enumerate(strides[:row]):
            hessian[:, row, column] = hessian[:, column, row] = (at(i + j) + at(-i - j) - at(i - j) - at(j - i)) / 4
    yy, xx, yx = hessian[:, 1, 1], hessian[:, 2, 2], hessian[:, 1, 2]
    rounded = ELONGATION * (xx + yy) ** 2 < (ELONGATION + 1) ** 2 * (xx * yy - yx**2)
    keep = np.flatnonzero(rounded & (np.linalg.det(hessian) != 0))
    shift = -np.linalg.solve(hessian[keep], gradient[keep, :, None])[..., 0]
    near = np.abs(shift).max(axis=1) < 1
    keep, shift = keep[near], shift[near]
    return place[keep] + shift, value[keep] + (gradient[keep] * shift).sum(axis=1) / 2


def _local_maxima(size: Floats) -> Integers:
    """List, as (n, 3) places, the samples that exceed their 26 neighbours. Of equal neighbours the first wins."""
    _, height, width = size.shape
    flat, plane = size.ravel(), height * width
    inner = (slice(1, -1), slice(MARGIN, -MARGIN), slice(MARGIN, -MARGIN))
    # The four neighbours in the level rule out most samples at once. The others are tried on those that are left.
    middle = flat[plane:-plane]
    beats = middle > ROUNDING
    for step in (1, width):
        beats &= (middle > flat[plane - step : -plane - step]) & (middle >= flat[plane + step :][: len(middle)])
    possible = np.zeros(size.shape, bool)
    possible[inner] = beats.reshape(-1, height, width)[:, inner[1], inner[2]]
    index = np.flatnonzero(possible)
    for level, y, x in itertools.product((0, 1), (0, 1, -1), (0, 1, -1)):
        if (step := level * plane + y * width + x) > 0:
            value = flat[index]
            index = index[(value > flat[index - step]) & (value >= flat[index + step])]
    return np.stack(np.unravel_index(index, size.shape), axis=1)


def _strongest(contrast: Floats, scale: Floats, usual_range: float) -> Integers:
    """Rank the blobs that are not faint. Large ones are favoured, as they are still seen from further away.

    The strongest blobs of a linear image may all be highlights, so the usual range also limits what counts as clear.
    """
    if not len(contrast):
        return np.empty(0, np.intp)
    clear = min(np.sort(contrast)[-CLEAR:][0], USUAL_CONTRAST * usual_range or np.inf)
    usable = np.flatnonzero(contrast >= FAINT * clear)
    return usable[np.argsort(-(contrast * np.sqrt(scale))[usable], kind="stable")]
