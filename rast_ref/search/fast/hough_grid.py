"""The Hough bound: one histogram bounds every translation of a cell of shapes, for a linear family.

A pair's *vote* is the translation that matches it exactly under the cell's centre: target - warp(source). Under any
shape of the cell, it matches only at translations within reach + displacement of its vote, where the cell moves no
point further than `displacement`. Cut the translations into square bins of side

    pitch  >=  reach + displacement.

A translation in one bin then matches only pairs that vote in that bin or its eight neighbours, so the votes in those
3 x 3 bins bound its score.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rast_ref.points import Booleans, Floats, Integers
from rast_ref.search.fast import strategy
from rast_ref.search.fast.boxes import Boxes, Ways, child_centres
from rast_ref.search.fast.space import Space
from rast_ref.search.ragged import run_lengths

MARGIN = 2  # bins on each side: one for votes just outside the translations, one to catch all the others
SPARE = 1.002  # covers the rounding of votes, which is far less than this share of a bin


@dataclass(frozen=True, eq=False)
class Cells:
    """Boxes of shapes, of one size, each with every translation and every pair."""

    centre: Floats  # (m, cells)
    half: Floats  # (m,)
    bound: Floats  # (cells,)

    def __len__(self) -> int:
        return len(self.bound)

    def select(self, which: Integers | Booleans | slice) -> "Cells":
        return Cells(self.centre[:, which], self.half, self.bound[which])

    def cut(self, ways: Ways) -> "Cells":
        offsets = child_centres(ways) * self.half[:, None]
        centre = (self.centre[:, :, None] + offsets[:, None]).reshape(len(ways), len(self) * offsets.shape[1])
        return Cells(centre, self.half / ways, self.bound.repeat(offsets.shape[1]))


class Grid:
    """The bins of translations that suit some cells."""

    def __init__(self, space: Space, cells: Cells) -> None:
        self.space, self.cells, self.pairs = space, cells, len(space.source)
        region = space.enclose(cells.centre, cells.half, np.append([1, 1j], space.outline))
        self._axes = region.position[:, :2].copy()  # (cells, 2) the warps of 1 and i
        self.displacement = float(region.radius()[:, 2:].max())
        self.displacements: list[float] = np.abs(region.moves[..., 2:]).mean(axis=(1, 2)).tolist()

        # The bins tile the translations exactly, unless those are narrower than one bin.
        side = (space.reach + self.displacement + space.rounding) * SPARE
        width, most = space.shift_high - space.shift_low, min(strategy.BINS_PER_VOTE * self.pairs, strategy.MOST_BINS)
        bins = np.clip(width // side, 1, most)
        bins = np.maximum(bins // max(np.sqrt(bins.prod() / most), 1), 1)
        self._half, self.pitch = width / bins / 2, np.maximum(width / bins, side)
        self._corner = (space.shift_high + space.shift_low) / 2 - self.pitch * (bins / 2 + MARGIN)
        self._columns, self._rows = (bins.astype(int) + 2 * MARGIN).tolist()

        real = np.float32 if space.single_rounding < side * (SPARE - 1) / 2 else np.float64
        source, target = space.source, space.target
        self._coordinates = np.array([source.real, source.imag, target.real, target.imag, np.ones(self.pairs)], real)

    def bounds(self, which: Integers) -> tuple[Integers, NDArray[Any]]:
        """Give the votes in some cells, flat, and the bound of each of their bins, as (cells, bins)."""
        votes, problem = self._vote(*self._axes[which].T), self.space.problem
        size = len(which) * self._rows * self._columns
        if problem.reference.weights is None:
            histogram = np.bincount(votes, minlength=size).astype(np.min_scalar_type(self.pairs))
        else:
            rounding = 1 + self.pairs * np.finfo(float).eps  # bincount adds in sequence, so its error grows
            histogram = np.bincount(votes, np.tile(self.space.weights * rounding, len(which)), size)
        bound = self._window_sums(histogram).reshape(-1, self._rows, self._columns)
        bound[:, :MARGIN] = bound[:, -MARGIN:] = bound[..., :MARGIN] = bound[..., -MARGIN:] = 0
        return votes, bound.reshape(len(which), -1)

    def boxes(self, which: Integers, threshold: float, most: int | None = None) -> Boxes:
        """Give the bins of some cells that may win, or the `most` best, with their votes as matchlists."""
        votes, bound = self.bounds(which)
        bins = above(bound, threshold).ravel().nonzero()[0]
        if most is not None and len(bins) > most:
            bins = np.sort(bins[bound.take(bins).argsort(kind="stable")[-most:]])
        chosen = np.zeros(bound.size, bool)
        chosen[bins] = True
        vote = self._window_sums(chosen).take(votes).nonzero()[0]
        around = (np.arange(-1, 2)[:, None] * self._columns + np.arange(-1, 2)).reshape(9, 1)
        window = votes.take(vote) + around
        listed = np.sort((window * self.pairs + vote % self.pairs)[chosen.take(window, mode="clip")])
        owner = listed // self.pairs
        length = run_lengths(owner)

        cell, row, column = np.unravel_index(bins, (len(which), self._rows, self._columns))
        shift = self._corner[:, None] + self.pitch[:, None] * (np.array([column, row]) + 0.5)
        centre, half = np.vstack([shift, self.cells.centre[:, which[cell]]]), np.append(self._half, self.cells.half)
        return Boxes(centre, half, bound.take(bins).astype(float), length, listed - owner * self.pairs)

    def _vote(self, x_axis: NDArray[Any], y_axis: NDArray[Any]) -> Integers:
        """Give the bin of each vote, target - x warp(1) - y warp(i), as flat (cells, pairs)."""
        terms = np.zeros((2, len(x_axis), 5))
        terms[:, :, 0], terms[:, :, 1] = (-x_axis.real, -x_axis.imag), (-y_axis.real, -y_axis.imag)
        terms[0, :, 2] = terms[1, :, 3] = 1
        terms[:, :, 4] = -self._corner[:, None]
        terms /= self.pitch[:, None, None]
        x, y = terms.astype(self._coordinates.dtype) @ self._coordinates
        vote = y.clip(0, self._rows - 1, out=y).astype(np.int32)
        vote += np.arange(0, len(vote) * self._rows, self._rows, dtype=np.int32)[:, None]
        vote *= self._columns
        vote += x.clip(0, self._columns - 1, out=x).astype(np.int32)
        return np.asarray(vote, np.intp).ravel()

    def _window_sums(self, grid: NDArray[Any]) -> NDArray[Any]:
        """Sum the flattened grid over 3x3 windows. The outermost bins also get some from the far side."""
        for step in (1, self._columns):
            sums = grid.copy()
            sums[step:] += grid[:-step]
            sums[:-step] += grid[step:]
            grid = sums
        return grid


def above(bound: NDArray[Any], threshold: float) -> Booleans:
    """Mark the bounds above the threshold and above 0, without converting small integers to floats."""
    return bound > (max(threshold, 0) if bound.dtype == float else max(int(threshold), 0))
