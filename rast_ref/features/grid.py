"""Histograms of gradient directions on a regular grid: the default detector's feature."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from rast_ref.features.resizing import extract_rescaled
from rast_ref.hookspecs import hookimpl
from rast_ref.interfaces import Feature, Features
from rast_ref.options import require_share, require_whole
from rast_ref.points import Floats

CELL = 4  # pixels: the side of a cell, and the step of the grid
BINS = 16  # directions around the whole circle
FLAT = 0.002  # a patch whose mean gradient is less is left out
FAINT = 0.005  # one whose mean gradient is less is not stretched to full contrast
MOST_PIXELS = 1_000_000  # a larger image is first shrunk to this


@dataclass(frozen=True)
class GradientGrid:
    """Contrast-normalised histograms of gradient directions, in patches every 4 pixels.

    A descriptor holds the square root of each (cell, direction)'s share of the patch's gradients.

    cells: a patch is cells x cells cells of 4 x 4 pixels.
    polarity: the weight of directions that tell dark-to-light from light-to-dark, beside those that do not.

    >>> GradientGrid().extract(np.indices((24, 32))[0] / 24).descriptors.shape
    (35, 256)
    """

    cells: int = 4
    polarity: float = 0.3

    def __post_init__(self) -> None:
        require_whole("cells", self.cells, 1, 8)
        require_share("polarity", self.polarity)

    def extract(self, image: Floats) -> Features:
        return extract_rescaled(self._extract, image, max(1.0, math.sqrt(image.size / MOST_PIXELS)))

    def _extract(self, image: Floats) -> Features:
        patch, length = (self.cells, self.cells), self.cells**2 * BINS
        if min(image.shape) < CELL * max(self.cells - 1, 1):
            return Features(np.empty((0, 2)), np.empty((0, length), np.float32), np.empty(0, np.intp))
        # The square root brings out detail in shadows.
        cells = self._folded(cell_histograms(np.sqrt(image.clip(0))))
        full = 2 * (CELL * self.cells) ** 2  # a patch's sum where the grey values rise by 1 a pixel
        total = sliding_window_view(cells.sum(axis=2), patch).sum(axis=(2, 3))
        row, column = np.nonzero(total > FLAT * full)
        descriptors = sliding_window_view(np.sqrt(cells), (*patch, BINS))[row, column, 0].reshape(len(row), length)
        descriptors /= np.sqrt(np.maximum(total[row, column], FAINT * full))[:, None]
        # The grid is centred on the cells, and so is the same on a mirrored image of whole cells.
        first = np.array(image.shape[::-1]) % CELL // 2 + CELL * (self.cells / 2 - 1) - 0.5
        return Features(first + CELL * np.column_stack([column, row]), descriptors, np.zeros(len(row), np.intp))

    def _folded(self, cells: Floats) -> Floats:
        """Give 8 directions over half the circle, opposite ones added, and then 8 over the whole circle."""
        between = cells[..., 1::2] + np.roll(cells[..., 1::2], 1, axis=2)
        signed = np.float32(self.polarity) * (cells[..., ::2] + between / 2)
        return np.concatenate([cells[..., : BINS // 2] + cells[..., BINS // 2 :], signed], axis=2)


def cell_histograms(image: Floats) -> Floats:
    """Sum the gradients' lengths by cell and direction, as (rows, columns, BINS), with one cell more on every side.

    Each gradient is shared between its two nearest directions, and between its four nearest cells.
    """
    (rows, top), (columns, left) = ((side // CELL, side % CELL // 2) for side in image.shape)
    around = np.pad(image, 1, "edge")[top : top + CELL * rows + 2, left : left + CELL * columns + 2]
    dx, dy = around[1:-1, 2:] - around[1:-1, :-2], around[2:, 1:-1] - around[:-2, 1:-1]
    length, direction = np.sqrt(dx * dx + dy * dy), np.arctan2(dy, dx) * np.float32(BINS / math.tau)
    lower = np.floor(direction)
    above = length * (direction - lower)
    # Sum by quarters of cells first, with three more on every side for the sharing between cells.
    shape = 2 * rows + 6, 2 * columns + 6, BINS
    y, x = np.ogrid[6 : CELL * rows + 6, 6 : CELL * columns + 6]
    slot = (y // 2 * (shape[1] * BINS) + x // 2 * BINS + (lower.astype(np.intp) & (BINS - 1))).ravel()
    low, high = (
        np.bincount(slot, vote.ravel(), math.prod(shape)).astype(np.float32).reshape(shape)
        for vote in (length - above, above)
    )
    return _halved(_halved(low + np.roll(high, 1, axis=2)).swapaxes(0, 1)).swapaxes(0, 1)


def _halved(sums: Floats) -> Floats:
    """Join pairs of rows, each row giving a quarter to the neighbouring pair."""
    joined: Floats = 0.75 * (sums[1:-2:2] + sums[2:-1:2]) + 0.25 * (sums[:-3:2] + sums[3::2])
    return joined


@hookimpl
def rast_feature() -> dict[str, type[Feature]]:
    return {"gradient-grid": GradientGrid}
