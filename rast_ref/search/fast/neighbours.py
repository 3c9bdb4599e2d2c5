"""Find the scene points near given places, without comparing all with all.

The scene is cut into horizontal strips, and each strip is sorted by x. The points in a square are then one run in
each strip that it meets. Unlike a k-d tree, this takes a different radius for each query and answers in arrays.
"""

from collections.abc import Iterator

import numpy as np

from rast_ref.points import Complexes, Floats, Integers
from rast_ref.search.candidates import TooManyPairs
from rast_ref.search.ragged import spans

MOST_STRIPS = 2**20  # leaves 32 bits of a sorting key for x


class Neighbours:
    """An index of (m,) points for queries whose radius is about `height`."""

    def __init__(self, points: Complexes, height: float) -> None:
        self.points = points
        self.corner = complex(points.real.min(), points.imag.min())
        local = points - self.corner
        self.width, self.height = local.real.max(), max(height, local.imag.max() / MOST_STRIPS)
        strip = np.floor(local.imag / self.height)
        self.last_strip = strip.max()
        keys = self._keys(strip, local.real)
        self.order = keys.argsort()
        self.keys = keys[self.order]

    def within(
        self, places: Complexes, radius: Floats, batch: float, most: float
    ) -> Iterator[tuple[Integers, Integers]]:
        """Give each (k, j) with |places.flat[k] - points[j]| <= radius.flat[k], by ascending k.

        places, radius: (rows, n). Whole rows come together, about `batch` pairs at a time.
        most: refuse a row that has more pairs than this to compare.
        """
        rows, n = places.shape
        places, radius = places.ravel(), np.broadcast_to(radius, places.shape).ravel()
        low, high = (places + way * (1 + 1j) * radius - self.corner for way in (-1, 1))
        first = np.fmin(np.fmax(np.floor(low.imag / self.height), 0), self.last_strip + 1).astype(np.intp)
        strips = np.fmax(np.fmin(np.floor(high.imag / self.height), self.last_strip), -1).astype(np.intp) + 1 - first
        query, strip = np.arange(rows * n).repeat(strips), spans(first, strips)
        start = self.keys.searchsorted(self._keys(strip, low.real.take(query)), "left")
        length = self.keys.searchsorted(self._keys(strip, high.real.take(query)), "right") - start

        per_row = np.bincount(query // n, length, rows)
        if per_row.max() > most:
            raise TooManyPairs(
                f"one transformation brings about {per_row.max():,.0f} pairs within the tolerance, and the memory cap "
                f"allows {most:,.0f}: use a smaller tolerance or fewer points, or raise max_memory"
            )
        ends = query.searchsorted(n * (1 + np.flatnonzero(np.diff(per_row.cumsum() // batch))))
        for some in map(slice, [0, *ends], [*ends, None]):
            k, j = query[some].repeat(length[some]), self.order.take(spans(start[some], length[some]))
            is_near = np.abs(places.take(k) - self.points.take(j)) <= radius.take(k)
            yield k[is_near], j[is_near]

    def _keys(self, strip: Floats | Integers, x: Floats) -> Floats:
        keys: Floats = strip * (2 * self.width + self.height) + x.clip(0, self.width)
        return keys
