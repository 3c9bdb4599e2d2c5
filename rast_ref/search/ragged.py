"""Many lists of unequal length, laid end to end in one array. No list is empty."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rast_ref.points import Booleans, Floats, Integers

BYTE = 255
BITS = (1 << np.arange(8, dtype=np.uint8))[:, None]
BYTE_PER_BIT = np.unpackbits(np.arange(256, dtype=np.uint8), bitorder="little").view(np.uint64)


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


def pack(marks: Booleans) -> Integers:
    """Put each eight rows of marks into the bits of one row of bytes. np.packbits is slow along this axis."""
    rows = marks.view(np.uint8).reshape(-1, min(len(marks), 8), marks.shape[1])
    packed: Integers = np.add.reduce(rows * BITS[: rows.shape[1]], axis=1, dtype=np.uint8)
    return packed


def unpack(packed: Integers, rows: int) -> Integers:
    marks: Integers = ((packed[:, None] & BITS[:rows]) != 0).view(np.uint8).reshape(rows, -1)
    return marks


def count_bits(packed: Integers, rows: int, starts: Integers, most: int) -> Integers:
    """Count the packed marks of each row in each list, as (rows, lists). No count is above `most`.

    While counts cannot overflow a byte, eight rows share one 64-bit addition.
    """
    if most > BYTE:
        return np.add.reduceat(unpack(packed, rows), starts, axis=1, dtype=np.min_scalar_type(most))
    counts = np.add.reduceat(BYTE_PER_BIT.take(packed), starts, axis=1).view(np.uint8)
    return counts.reshape(len(packed), -1, 8).transpose(0, 2, 1).reshape(-1, len(starts))[:rows]


def weigh_bits(packed: Integers, rows: int, weights: Floats, owner: Integers, starts: Integers) -> Floats:
    """Add up the weights of each row's packed marks in each list, as (rows, lists). `owner` is each element's list.

    In long lists it is quicker to add up the weights of each of the 256 bytes first.
    """
    if len(owner) < 128 * len(starts):
        return np.add.reduceat(unpack(packed, rows) * weights, starts, axis=1)
    bits, bins = BYTE_PER_BIT.view(np.uint8).reshape(256, 8).T.astype(float), 256 * owner
    sums = [bits @ np.bincount(bins + row, weights, 256 * len(starts)).reshape(-1, 256).T for row in packed]
    return np.vstack(sums)[:rows]


class Runs:
    """Runs of adjacent elements. `continues` marks each element that is in the same run as the next."""

    def __init__(self, continues: Booleans) -> None:
        self.is_last = ~continues
        self._links = []  # for each power of two: is the element that far on in the same run?
        link, step = continues[:-1].view(np.uint8), 1
        while np.count_nonzero(link):
            self._links.append(link)
            link, step = link[step:] & link[:-step], 2 * step

    def combined(self, values: NDArray[Any], combine: np.ufunc) -> NDArray[Any]:
        """Combine each run of non-negative (rows, elements) values into its last element, and zero the others."""
        values = values.copy()
        for power, link in enumerate(self._links):
            step = 1 << power
            combine(values[:, step:], values[:, :-step] * link, out=values[:, step:])
        values *= self.is_last.view(np.uint8)
        return values
