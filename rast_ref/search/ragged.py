"""Many lists of unequal length, laid end to end in one array, so that one NumPy call serves them all."""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rast_ref.points import Booleans, Integers


def starts_of(lengths: Integers) -> Integers:
    starts: Integers = lengths.cumsum() - lengths
    return starts


def spans(starts: Integers, lengths: Integers) -> Integers:
    """Concatenate `range(start, start + length)` for each start and length."""
    indices = (starts - starts_of(lengths)).repeat(lengths)
    indices += np.arange(len(indices))
    return indices


def opens_run(keys: Integers) -> Booleans:
    """Mark each element that differs from the one before it."""
    opens = np.empty(len(keys), bool)
    opens[:1] = True
    np.not_equal(keys[1:], keys[:-1], out=opens[1:])
    return opens


def run_lengths(keys: Integers) -> Integers:
    """Give the length of each run of equal elements."""
    edges = np.concatenate([opens_run(keys).nonzero()[0], [len(keys)]])
    lengths: Integers = edges[1:] - edges[:-1]
    return lengths


def split_by(keys: Integers, values: Integers) -> list[Integers]:
    """Cut the values into one piece for each run of equal keys."""
    return [values[start:end] for start, end in pairwise([*opens_run(keys).nonzero()[0].tolist(), len(keys)])]


class Runs:
    """Runs of adjacent elements. `continues` marks each element that is in the same run as the next."""

    def __init__(self, continues: Booleans) -> None:
        self.is_last = ~continues
        self._links = []  # for each power of two: is the element that far on in the same run?
        link, step = continues[:-1].view(np.uint8), 1
        while np.count_nonzero(link):
            self._links.append(link)
            link, step = link[step:] & link[:-step], 2 * step

    def maxima(self, values: NDArray[Any]) -> NDArray[Any]:
        """Put the maximum of each run of non-negative (rows, elements) values in its last element, and 0 elsewhere.

        This is a scan by doubling. `np.maximum.reduceat` would cost a call for each run, and most runs are short.
        """
        if not self._links:
            return values
        values = values.copy()
        for power, link in enumerate(self._links):
            step = 1 << power
            np.maximum(values[:, step:], values[:, :-step] * link, out=values[:, step:])
        values *= self.is_last.view(np.uint8)
        return values
