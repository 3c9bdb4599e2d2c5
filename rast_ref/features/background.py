"""The smooth background behind small spots, its noise, and the sensor's defects."""

from functools import reduce

import numpy as np

from rast_ref.points import Booleans, Floats, Integers

TILE = 64  # pixels, over which the background is taken to be a plane; ten times the width of a wide spot
SAMPLES = 16  # along each side of a tile, which gives its level to 7% of the noise
SURROUNDINGS = 3  # samples away, which is twice the width of a wide spot
ONE_SIGMA = 0.1587  # the share of normal noise that is over one standard deviation below its mean
ROUNDING = 1e-5  # noise below this share of the largest grey value may be a rounding error
ROUGH_TILE = 1.5  # a tile's noise counts as its own only beyond this multiple of the usual, as it is a rough estimate
DEFECT_SIGNIFICANCE = 5.0  # standard deviations of the noise; a fainter hot pixel vanishes in the smoothing
DEFECT_SHARPNESS = 0.25  # of a pixel's value; even a spot of width 0.6 gives the neighbours on both sides more
CHUNK = 50_000  # pixels at a time, which keeps the arrays in the processor's cache
PLAIN_QUANTILE = 0.02  # the share of an image that may stand out the other way than its spots do
PLAIN_CONTRAST = 3.0  # how much further the spots stand out than that; noise alone gives about 2


class Background:
    """A smooth surface through the typical grey values of an image's tiles.

    is_dark: whether the spots on it are mostly lighter.
    is_plain: whether little stands out the other way, as in a star field or a page, and not in most photographs.
    """

    def __init__(self, image: Floats, mask: Booleans | None = None) -> None:
        self.image, self.mask = image, mask
        self.tiles = tuple(max(1, round(size / TILE)) for size in image.shape)
        self.rows, self.columns = (
            np.linspace(0, size - 1, count * SAMPLES).round().astype(np.intp)
            for size, count in zip(image.shape, self.tiles, strict=True)
        )
        sample = self._sample(image)
        if mask is not None:
            sample = _filled(sample, self._sample(mask) > 0)
        ordered = np.sort(self._by_tile(sample))
        self.levels = ordered[..., SAMPLES**2 // 4 : -(SAMPLES**2) // 4].mean(
            axis=-1
        )  # finer than a median of integers
        self.least_noise = ROUNDING * float(np.abs(sample).max()) + float(np.finfo(np.float32).tiny)

        # The median of three pixels on a diagonal keeps a spot, and drops a hot pixel.
        before, after = self._sample(image, -1), self._sample(image, 1)
        median = np.clip(sample, np.minimum(before, after), np.maximum(before, after))
        excess = (median - self._surface(self.rows, self.columns)).astype(float)
        excess *= 1 if mask is None else self._sample(mask)
        self.is_dark = _spottiness(excess) >= _spottiness(-excess)
        excess *= 1 if self.is_dark else -1
        self.is_plain = bool(excess.max() > -PLAIN_CONTRAST * np.quantile(excess, PLAIN_QUANTILE))

    def subtracted(self) -> Floats:
        """Give the image less the background, with its spots positive and its hot pixels and cosmic rays repaired."""
        surface = self._surface(*map(np.arange, self.image.shape))
        terms = (self.image, surface) if self.is_dark else (surface, self.image)
        foreground: Floats = np.subtract(*terms, out=surface)
        if self.mask is not None:
            foreground[~self.mask] = 0
        _repair_defects(foreground, DEFECT_SIGNIFICANCE * float(self.noise(foreground).min()))
        return foreground

    def noise(self, foreground: Floats) -> Floats:
        """Give the standard deviation of each tile's noise, from the values below the median, which no spot adds to."""
        ordered = np.sort(self._by_tile(self._sample(foreground)))
        noise = ordered[..., SAMPLES**2 // 2] - ordered[..., round(ONE_SIGMA * SAMPLES**2)]
        unmasked = noise if self.mask is None else noise[self._by_tile(self._sample(self.mask)).all(axis=-1)]
        usual = float(np.median(unmasked if unmasked.size else noise))
        return np.asarray(np.maximum(noise / ROUGH_TILE, max(usual, self.least_noise)))

    def tile_of(self, xy: Integers) -> tuple[Integers, Integers]:
        return xy[:, 1] * self.tiles[0] // self.image.shape[0], xy[:, 0] * self.tiles[1] // self.image.shape[1]

    def _sample(self, image: Floats | Booleans, offset: int = 0) -> Floats:
        rows = image.take(self.rows + offset, axis=0, mode="clip")
        return np.asarray(rows.take(self.columns + offset, axis=1, mode="clip"), np.float32)

    def _by_tile(self, sample: Floats) -> Floats:
        """Arrange a sample as (tile row, tile column, SAMPLES**2)."""
        return sample.reshape(self.tiles[0], SAMPLES, self.tiles[1], SAMPLES).swapaxes(1, 2).reshape(*self.tiles, -1)

    def _surface(self, rows: Integers, columns: Integers) -> Floats:
        return np.asarray(_interpolation(rows, self.rows) @ self.levels @ _interpolation(columns, self.columns).T)


def despeckled(image: Floats) -> Floats:
    """Clip each inner pixel to the range of its eight neighbours, which removes hot and dead pixels and little else."""
    cleaned = np.array(image, np.float32, order="C")
    width, flat = cleaned.shape[1], cleaned.ravel()
    for start in range(0, len(flat) - 2 * width - 2, CHUNK):
        rows = flat[start : start + CHUNK + 2 * width + 2]
        lowest, highest = (_around(rows, width, extreme) for extreme in (np.minimum, np.maximum))
        inner = rows[width + 1 : -width - 1]
        np.minimum(np.maximum(inner, lowest, out=lowest), highest, out=inner)
    return cleaned


def _around(rows: Floats, width: int, extreme: np.ufunc) -> Floats:
    """Give the least or the greatest of each pixel's eight neighbours, in an image laid out flat."""
    beside = extreme(rows[:-2], rows[2:])
    three = extreme(beside, rows[1:-1])
    return np.asarray(extreme(extreme(three[: -2 * width], three[2 * width :]), beside[width:-width]))


def _spottiness(sample: Floats) -> float:
    """Sum the cubes of how far samples rise above all their surroundings, to which an edge or a border adds nothing."""
    height, width = sample.shape
    padded, starts = np.pad(sample, SURROUNDINGS, "reflect"), (0, SURROUNDINGS, 2 * SURROUNDINGS)
    ring = [padded[y : y + height, x : x + width] for y in starts for x in starts if not y == x == SURROUNDINGS]
    rise = (sample - reduce(np.maximum, ring)).clip(0).ravel()
    return float((rise * rise) @ rise)


def _filled(sample: Floats, known: Booleans) -> Floats:
    """Replace each unknown value with the nearest known one."""
    from scipy.ndimage import distance_transform_edt

    nearest = distance_transform_edt(~known, return_distances=False, return_indices=True)
    return np.asarray(sample[tuple(nearest)])


def _interpolation(at: Integers, sampled: Integers) -> Floats:
    """Give the matrix that interpolates linearly between the centres of the tiles, and carries on beyond the last."""
    centres = sampled.reshape(-1, SAMPLES).mean(axis=1)
    if len(centres) == 1:
        return np.ones((len(at), 1), np.float32)
    left = (np.searchsorted(centres, at) - 1).clip(0, len(centres) - 2)
    share = ((at - centres[left]) / np.diff(centres)[left])[:, None]
    one_hot = np.eye(len(centres))
    return np.asarray((1 - share) * one_hot[left] + share * one_hot[left + 1], np.float32)


def _repair_defects(foreground: Floats, least: float) -> None:
    """Give each pixel that is far above both its neighbours in a row or a column their mean, and likewise below."""
    width, flat = foreground.shape[1], foreground.ravel()
    index = np.flatnonzero((flat > least) | (flat < -least))
    value = flat[index]
    sign = np.sign(value)
    in_row, in_column = (
        sign * (flat.take(index - step, mode="clip") + flat.take(index + step, mode="clip")) / 2 for step in (1, width)
    )
    beside, size = np.minimum(in_row, in_column), np.abs(value)
    defect = (beside < DEFECT_SHARPNESS * size) & (size - beside > least)
    flat[index[defect]] = (sign * beside)[defect]
