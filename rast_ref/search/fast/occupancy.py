"""Occupancy windows: one look-up says whether any scene point lies in a square, and with which directions.

The scene is put on a grid. Each cell holds a set of bits, one for each sector of directions that occurs in the cell.
A *window* is the OR of width x width cells, and is precomputed for every position and a few widths. These are the
"precomputed grids" of branch-and-bound scan matching (Hess, Kohler, Rapp and Andor, 2016), with the spread
orientation bits of LINE-2D (Hinterstoisser and others, 2012).

A look-up may report a point that is not there, which only loosens a bound. It never misses one that is. So the rows
of the grid may be laid end to end with no checks at their ends, and a grid too large for the memory may be folded
onto itself, as a hash table.
"""

import math
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rast_ref.points import Complexes, Floats, Integers

EXTRA_WIDTHS = np.array([0, 1, 2, 4, 8])  # cells, beyond the narrowest window
PHASES = 4

Bits = NDArray[np.unsignedinteger[Any]]


def sector_bits(low: Floats, high: Floats, period: float, sectors: int) -> Bits:
    """Cut the period (2 pi, or pi if undirected) into 16 or 32 sectors, and give the bits of all that meet each arc."""
    first, last = (np.floor(end * (sectors / period)).astype(np.intp) for end in (low, high))
    count = np.minimum(last - first + 1, sectors)
    bits: Bits = _runs(sectors).take((first & (sectors - 1)) * (sectors + 1) + count)
    return bits


@cache
def _runs(sectors: int) -> Bits:
    """[first, count] That many bits from the first on, wrapped round the circle."""
    runs = (1 << np.arange(sectors + 1)) - 1 << np.arange(sectors)[:, None]
    wrapped: Bits = (runs | runs >> sectors).astype(f"uint{sectors}")
    return wrapped


class Occupancy:
    """The windows of a scene for boxes whose translations are `step` apart. A cell is half a step wide.

    There is a layer for each width and each phase: whether a window's first column and row are even or odd. So in a
    layer, one step along x is the next element, one step along y is `pitch` elements on, and a reference point's
    windows for all translations are one slice.

    scene: (m,) points, measured from a corner below and left of them all. bits: (m,) their sectors, or None.
    margin: empty steps between the end of a row and the start of the next. most: the most elements in a layer.
    """

    def __init__(
        self, scene: Complexes, bits: Bits | None, step: float, narrowest: int, margin: int, most: int
    ) -> None:
        self.widths = narrowest + EXTRA_WIDTHS
        x, y = ((part * (2 / step)).astype(np.intp) for part in (scene.real, scene.imag))
        overhang = int(self.widths[-1]) // 2 + 1  # steps: a window may start this far before the first point
        self.pitch, rows = (int(cells.max()) // 2 + 1 + max(margin, overhang) for cells in (x, y))
        self.is_folded = self.pitch * (rows + 2) > most
        if self.is_folded:
            self.period = most // 2 - 1 | 1
            self.pitch = math.isqrt(self.period) + 1
            self._lead, self.size = 0, 2 * self.period + (overhang + 2) * (self.pitch + 1)
        else:
            self._lead, self.size = overhang * (self.pitch + 1), self.pitch * (rows + 2)

        self._windows = np.empty((len(self.widths), 2, 2, self.size), np.uint8 if bits is None else bits.dtype)
        self._windows[0] = _widened(self._cells(x, y, bits), 1, narrowest, self.pitch)
        self.layers = self._windows[0].reshape(PHASES, self.size)

    def shift(self, x: Integers, y: Integers) -> Integers:
        """Give the distance in a layer that stands for a translation by (x, y) steps."""
        flat: Integers = y * self.pitch + x
        return flat % self.period if self.is_folded else flat

    def locate(self, x: Integers, y: Integers, width: Integers) -> tuple[Integers, Integers]:
        """Find the window that starts at cell (x, y) and is `width` or more wide: its layer, and its place in that."""
        rank = self.widths.searchsorted(np.arange(self.widths[-1] + 1)).take(width)
        for k in range(len(self.layers) // PHASES, int(rank.max()) + 1):  # wider windows are made on first use
            self._windows[k] = _widened(self._windows[k - 1], self.widths[k - 1], self.widths[k], self.pitch)
            self.layers = self._windows[: k + 1].reshape(-1, self.size)
        return rank * PHASES + _phase(x, y), self.shift(x >> 1, y >> 1) + self._lead

    def _cells(self, x: Integers, y: Integers, bits: Bits | None) -> Bits:
        """Give the windows of one cell, (2, 2, size)."""
        cells = np.zeros(PHASES * self.size, self._windows.dtype)
        index = _phase(x, y) * self.size + self.shift(x >> 1, y >> 1) + self._lead
        if bits is None:
            cells[index] = 1
        else:
            np.bitwise_or.at(cells, index, bits)
        phases = cells.reshape(2, 2, self.size)
        if self.is_folded:  # repeated, so that the sum of two folded distances needs no second fold
            for start in range(self.period, self.size, self.period):
                phases[..., start : start + self.period] = phases[..., : min(self.period, self.size - start)]
        return phases


def _phase(x: Integers, y: Integers) -> Integers:
    phase: Integers = (y & 1) * 2 + (x & 1)
    return phase


def _widened(windows: Bits, width: int, goal: int, pitch: int) -> Bits:
    """Make wider windows from (2, 2, size) narrower ones. A window is the OR of four that overlap to cover it."""
    while width < goal:
        cells = min(width, goal - width)
        along_x = _or_shifted(windows.swapaxes(0, 1), cells, 1).swapaxes(0, 1)
        windows, width = _or_shifted(along_x, cells, pitch), width + cells
    return windows


def _or_shifted(windows: Bits, cells: int, stride: int) -> Bits:
    """OR each window with the one `cells` further along the axis whose phase comes first."""
    result = np.empty_like(windows)
    for phase in (0, 1):
        steps, other = divmod(phase + cells, 2)
        end = max(windows.shape[-1] - steps * stride, 0)
        np.bitwise_or(windows[phase, :, :end], windows[other, :, steps * stride :], out=result[phase, :, :end])
        result[phase, :, end:] = windows[phase, :, end:]
    return result
