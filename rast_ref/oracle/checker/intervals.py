"""Arrays of intervals. Every result is rounded outwards, so it holds the true value."""

from dataclasses import dataclass
from typing import Any

import numpy as np

LIBRARY_ERROR = 1e-15  # several times the error of a library's sine or cosine


@dataclass(frozen=True)
class Interval:
    low: Any
    high: Any

    def __getitem__(self, index: Any) -> "Interval":
        return Interval(self.low[index], self.high[index])

    def __neg__(self) -> "Interval":
        return Interval(-self.high, -self.low)

    def __add__(self, other: "Interval") -> "Interval":
        return outward(self.low + other.low, self.high + other.high)

    def __sub__(self, other: "Interval") -> "Interval":
        return outward(self.low - other.high, self.high - other.low)

    def __mul__(self, other: "Interval") -> "Interval":
        a, b, c, d = self.low * other.low, self.low * other.high, self.high * other.low, self.high * other.high
        return outward(np.minimum(np.minimum(a, b), np.minimum(c, d)), np.maximum(np.maximum(a, b), np.maximum(c, d)))

    @property
    def middle(self) -> Any:
        return (self.low + self.high) / 2

    @property
    def least_size(self) -> Any:
        return np.maximum(np.maximum(self.low, -self.high), 0)

    @property
    def greatest_size(self) -> Any:
        return np.maximum(self.high, -self.low)

    def cos(self) -> "Interval":
        return self._wave(np.cos(self.low), np.cos(self.high), crest=0)

    def sin(self) -> "Interval":
        return self._wave(np.sin(self.low), np.sin(self.high), crest=0.25)

    def _wave(self, at_low: Any, at_high: Any, crest: float) -> "Interval":
        """A wave's extremes lie at the ends, unless a crest (given in turns) or a trough may lie between."""
        first, last = self.low / (2 * np.pi) - crest, self.high / (2 * np.pi) - crest
        doubt = 1e-14 * (1 + np.abs(first) + np.abs(last))
        has_crest, has_trough = (np.ceil(first - doubt + half) <= last + doubt + half for half in (0, 0.5))
        return Interval(
            np.where(has_trough, -1, np.minimum(at_low, at_high) - LIBRARY_ERROR),
            np.where(has_crest, 1, np.maximum(at_low, at_high) + LIBRARY_ERROR),
        )


def exactly(value: Any) -> Interval:
    return Interval(value, value)


def outward(low: Any, high: Any) -> Interval:
    """Move each end out by at least one float. This is several times faster than `nextafter`."""
    return Interval(low - (np.abs(low) * 2.0**-52 + 1e-150), high + (np.abs(high) * 2.0**-52 + 1e-150))


def least_length(x: Interval, y: Interval) -> Any:
    """Give a length that no vector in the rectangle falls below. The factor covers the four roundings."""
    return np.sqrt(x.least_size**2 + y.least_size**2) * (1 - 2.0**-50)


def least_angle(x: Interval, y: Interval, undirected: bool) -> Any:
    """Give an angle to the +x axis, or if undirected to either half of it, that no vector in the rectangle is below."""
    forward = x.greatest_size if undirected else x.high
    return np.minimum(np.arctan2(y.least_size, forward), np.arctan2(y.greatest_size, forward)) - 4 * LIBRARY_ERROR
