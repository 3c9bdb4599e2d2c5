"""Bound every translation at once, for linear families.

Fix a small *cell* of shapes. A pair can then only match under translations near its *vote*: its scene point minus its
reference point as the cell's centre warps it. Lay a grid over the translations, with squares of side

    pitch >= reach + swing,    where the cell moves no reference point further than `swing`.

A translation in one square matches only pairs that vote in that square or its eight neighbours, so the votes in that
window bound the square's score. One histogram bounds all the squares of a cell.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rast_ref.points import Booleans, Floats, Integers
from rast_ref.search.boxes import Boxes, part_centres
from rast_ref.search.parts import Ways
from rast_ref.search.ragged import opens_run
from rast_ref.search.space import Space

SQUARES_PER_VOTE = 4  # a finer grid costs more to sum than it saves
MOST_SQUARES = 2**21
MARGIN = 2  # squares on each side: one for votes just outside the translations, one to catch all the others
SPARE = 1.002  # covers the rounding of votes, which is far less than this share of a square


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
        offsets = part_centres(ways) * self.half[:, None]
        centre = (self.centre[:, :, None] + offsets[:, None]).reshape(len(ways), len(self) * offsets.shape[1])
        return Cells(centre, self.half / ways, self.bound.repeat(offsets.shape[1]))


class Grid:
    """The squares of translations that suit some cells."""

    def __init__(self, space: Space, cells: Cells) -> None:
        self.space, self.cells, self.pairs = space, cells, len(space.source)
        region = space.enclose(cells.centre, cells.half, np.append([1, 1j], space.outline))
        self._axes = region.position[:, :2].copy()  # (cells, 2) the warps of 1 and i
        self.swing = float(region.radius()[:, 2:].max())
        self.sway: list[float] = np.abs(region.moves[..., 2:]).mean(axis=(1, 2)).tolist()

        # The squares tile the translations exactly, unless those are narrower than one square.
        side = (space.reach + self.swing + space.rounding) * SPARE
        width, most = space.shift_high - space.shift_low, min(SQUARES_PER_VOTE * self.pairs, MOST_SQUARES)
        squares = np.clip(width // side, 1, most)
        squares = np.maximum(squares // max(np.sqrt(squares.prod() / most), 1), 1)
        self._half, self.pitch = width / squares / 2, np.maximum(width / squares, side)
        self._corner = (space.shift_high + space.shift_low) / 2 - self.pitch * (squares / 2 + MARGIN)
        self._columns, self._rows = (squares.astype(int) + 2 * MARGIN).tolist()

        real = np.float32 if space.single_rounding < side * (SPARE - 1) / 2 else np.float64
        source, target = space.source, space.target
        self._coordinates = np.array([source.real, source.imag, target.real, target.imag, np.ones(self.pairs)], real)

    def bounds(self, which: Integers) -> tuple[Integers, NDArray[Any]]:
        """Give the votes in some cells, flat, and the bound of each of their squares, as (cells, squares)."""
        votes, problem = self._vote(*self._axes[which].T), self.space.problem
        size = len(which) * self._rows * self._columns
        if problem.reference.weights is None:
            histogram = np.bincount(votes, minlength=size).astype(np.min_scalar_type(self.pairs))
        else:
            histogram = np.bincount(votes, np.tile(problem.weights, len(which)), size)
        bound = self._window_sums(histogram).reshape(-1, self._rows, self._columns)
        bound[:, :MARGIN] = bound[:, -MARGIN:] = bound[..., :MARGIN] = bound[..., -MARGIN:] = 0
        return votes, bound.reshape(len(which), -1)

    def boxes(self, which: Integers, floor: float, most: int | None = None) -> Boxes:
        """Give the squares of some cells that are above `floor`, or the `most` best, with their votes as matchlists."""
        votes, bound = self.bounds(which)
        squares = above(bound, floor).ravel().nonzero()[0]
        if most is not None and len(squares) > most:
            squares = np.sort(squares[bound.take(squares).argsort(kind="stable")[-most:]])
        chosen = np.zeros(bound.size, bool)
        chosen[squares] = True
        vote = self._window_sums(chosen).take(votes).nonzero()[0]
        around = (np.arange(-1, 2)[:, None] * self._columns + np.arange(-1, 2)).reshape(9, 1)
        window = votes.take(vote) + around
        listed = np.sort((window * self.pairs + vote % self.pairs)[chosen.take(window, mode="clip")])
        square = listed // self.pairs
        length = np.diff(opens_run(square).nonzero()[0], append=len(listed))

        cell, row, column = np.unravel_index(squares, (len(which), self._rows, self._columns))
        shift = self._corner[:, None] + self.pitch[:, None] * (np.array([column, row]) + 0.5)
        centre, half = np.vstack([shift, self.cells.centre[:, which[cell]]]), np.append(self._half, self.cells.half)
        return Boxes(centre, half, bound.take(squares).astype(float), length, listed - square * self.pairs)

    def _vote(self, x_axis: NDArray[Any], y_axis: NDArray[Any]) -> Integers:
        """Give the square of each vote, target - x warp(1) - y warp(i), as flat (cells, pairs)."""
        terms = np.zeros((2, len(x_axis), 5))
        terms[:, :, 0], terms[:, :, 1] = (-x_axis.real, -x_axis.imag), (-y_axis.real, -y_axis.imag)
        terms[0, :, 2] = terms[1, :, 3] = 1
        terms[:, :, 4] = -self._corner[:, None]
        terms /= self.pitch[:, None, None]
        x, y = terms.astype(self._coordinates.dtype) @ self._coordinates
        square = y.clip(0, self._rows - 1, out=y).astype(np.int32)
        square += np.arange(0, len(square) * self._rows, self._rows, dtype=np.int32)[:, None]
        square *= self._columns
        square += x.clip(0, self._columns - 1, out=x).astype(np.int32)
        return np.asarray(square, np.intp).ravel()

    def _window_sums(self, grid: NDArray[Any]) -> NDArray[Any]:
        """Sum the flattened grid over 3x3 windows. The outermost squares also get some from the far side."""
        for step in (1, self._columns):
            sums = grid.copy()
            sums[step:] += grid[:-step]
            sums[:-step] += grid[step:]
            grid = sums
        return grid


def above(bound: NDArray[Any], floor: float) -> Booleans:
    """Mark the bounds above `floor` and above 0, without converting small integers to floats."""
    return bound > (max(floor, 0) if bound.dtype == float else max(int(floor), 0))
