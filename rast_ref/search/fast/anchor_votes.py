"""The votes of anchor_pairs.py: for one anchor, each other pair votes for a rectangle in a grid of shapes.

A pair that matches together with the anchor has the match's shape in its rectangle. So in each cell,

    the score of a match that holds the anchor  <=  the weight of the rectangles that cover the cell.

With directions, both pairs must also be able to agree in the cell's row. Most then cast no vote at all.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rast_ref.points import Booleans, Complexes, Floats, Integers
from rast_ref.search.fast import strategy
from rast_ref.search.fast.boxes import Boxes
from rast_ref.search.fast.directions import may_agree_in_cells
from rast_ref.search.fast.space import Space
from rast_ref.search.ragged import opens_run, run_lengths, spans, split_by

SUM_ROUNDING = 1e-9  # a running sum of weights is raised by this share of the total
ROWS = 64  # at most, with directions: a pair's rows are the bits of one word
FIRST_BITS = np.array([2**k - 1 for k in range(ROWS + 1)], np.uint64)


class ShapeGrid:
    """The cells of shapes, which all anchors share."""

    def __init__(self, space: Space) -> None:
        self.space, problem = space, space.problem
        is_single = space.single_rounding < space.reach / 50
        self.source, self.target = space.single if is_single else (space.source, space.target)
        self.slack = 2 * (space.reach + (space.single_rounding if is_single else space.rounding))
        self.first = problem.i.searchsorted(problem.i)  # (pairs,) the first pair of the same reference point
        self.remaining = self._weight_until(slice(0, None))  # (pairs,)

        self.is_oriented = problem.angle_tolerance is not None
        # (pairs,) the most that a match can score with this anchor, which with directions need not be its first pair
        self.potential = np.minimum(self.remaining + (np.inf if self.is_oriented else 0), problem.full_score)
        most = min(len(space.source), strategy.ORIENTED_CELLS if self.is_oriented else strategy.ANCHOR_CELLS)
        rows, columns = space.even_ways(most, finest=2 * space.reach)
        if self.is_oriented:
            rows, agrees = min(rows, ROWS), np.zeros((len(space.source), ROWS), bool)
            agrees[:, :rows] = may_agree_in_cells(space, *space.cells((rows, 1)))
            self.bits = np.packbits(agrees, bitorder="little").view("<u8")  # (pairs,) where its directions may agree
        self.ways, (self.centre, half) = np.array([rows, columns]), space.cells((rows, columns))
        self._cells_per_unit = np.divide(0.5, half, out=np.zeros(2), where=half > 0)[:, None]
        moved = (
            0 if strategy.turns_about_anchors(space) else space.enclose(self.centre, half, space.outline).radius().max()
        )
        self.half = np.array([space.reach + moved + space.rounding] * 2 + half.tolist())  # of the boxes

    def groups(self, count: int, share: float) -> Iterator[tuple[Integers, int]]:
        """Divide the reference points into so many runs of about equal weight.

        For each, give the pairs that could be the first of a match that beats `share` within it, and where it ends.
        """
        starts = (-self.remaining).searchsorted(self.remaining[0] * (np.arange(count) / count - 1)).tolist()
        for start, end in zip(starts, [*starts[1:], len(self.source)], strict=True):
            weight = self._weight_until(slice(start, end))
            if len(anchors := start + np.flatnonzero(weight > share)):
                yield anchors, end

    def _weight_until(self, run: slice) -> Floats:
        """For each pair of a run of reference points, weigh its own point and all the later ones in the run."""
        problem, first = self.space.problem, self.first[run] - run.start
        weight: Floats = (self.space.weights[run] * opens_run(problem.i[run]))[::-1].cumsum()[::-1][first]
        return weight * (1 if problem.is_counting else 1 + SUM_ROUNDING)

    def rectangles(self, z: Complexes, w: Complexes) -> tuple[Integers, Integers, Integers]:
        """Ask the family which shapes take z near w. Give indices into z, and (2, n) rows and columns: first, end."""
        family: Any = self.space.family
        index, *corners = family.shapes_taking(z, w, self.slack)
        cell = np.array(corners)
        cell -= self.space.problem.low[2:, None].astype(cell.dtype)
        cell *= self._cells_per_unit.astype(cell.dtype)
        for k, count in enumerate(self.ways.tolist()):
            cell[:, k].clip(0, count - 1, out=cell[:, k])
        low, high = cell.astype(np.int32)
        return index, low, high + 1


class Votes:
    """The rectangles of the pairs that are asked, for some anchors. `count` and `bound` are (anchors, cells)."""

    def __init__(self, grid: ShapeGrid, anchors: Integers, asked: slice) -> None:
        self.grid, self.anchors, space = grid, anchors, grid.space
        # Each rectangle has an anchor, as an index into `anchors`, a pair, and rows and columns from low to high.
        vote, self._low, self._high = (_oriented_rectangles if grid.is_oriented else _rectangles)(grid, anchors, asked)
        self._anchor = vote // (pairs := len(grid.source[asked]))
        self._pair, self.tests = vote - self._anchor * pairs + asked.start, len(anchors) * pairs
        self._weights = None if space.problem.reference.weights is None else space.weights[self._pair]
        self._rounding = 0.0 if self._weights is None else SUM_ROUNDING * float(space.weights.sum())

    @cached_property
    def count(self) -> Integers:
        return self._cover(self._anchor, len(self.anchors), slice(None), None)

    @cached_property
    def bound(self) -> NDArray[Any]:
        if self._weights is None:
            return self.count
        bound: Floats = self._cover(self._anchor, len(self.anchors), slice(None), self._weights) + self._rounding
        return bound

    def peaks(self, needed: Floats) -> Floats:
        """Bound each anchor's best cell. The weight of all its rectangles will do, if that is not above `needed`."""
        peaks = np.bincount(self._anchor, self._weights, len(self.anchors)) + self._rounding
        if len(kept := (peaks > needed).nonzero()[0]):
            some = (peaks > needed).take(self._anchor).nonzero()[0]
            cells = self._cover(kept.searchsorted(self._anchor[some]), len(kept), some, self._weights)
            peaks[kept] = cells.max(axis=1) + self._rounding
        return peaks

    def above(self, threshold: float) -> Integers:
        """Give the flat indices of the cells whose bounds are above the threshold."""
        return ((self.bound > threshold) & (self.count > 0)).ravel().nonzero()[0]

    def best(self, threshold: float) -> Integers:
        """Give about a beam's worth of the best cells above the threshold."""
        live = self.above(threshold)
        live = live[(-self.bound.take(live)).argsort(kind="stable")]
        return np.sort(live[: self.count.take(live).cumsum().searchsorted(strategy.ANCHOR_BEAM) + 1])

    def boxes(self, live: Integers) -> Iterator[Boxes]:
        """Give some ascending cells as boxes, in batches that fit the memory."""
        chosen = np.zeros(self.bound.shape, bool)
        chosen.ravel()[live] = True
        batch = (self.count * chosen.any(axis=1, keepdims=True)).cumsum().take(live) // strategy.LISTED
        for cells in split_by(batch, live):
            yield self._boxes(cells, *self._matchlists(chosen, cells[0], cells[-1] + 1))

    def _matchlists(self, chosen: Booleans, start: int, end: int) -> tuple[Integers, Integers]:
        """Give the lengths and pairs of the chosen cells from `start` to `end`: spell the rectangles out as cells."""
        (top, left), (bottom, right), (rows, columns) = self._low, self._high, self.grid.ways
        top = np.maximum(self._anchor * rows + top, start // columns)
        bottom = np.minimum(self._anchor * rows + bottom, (end - 1) // columns + 1)
        vote = (chosen.any(axis=1).take(self._anchor) & (top < bottom)).nonzero()[0]
        height = (bottom - top).take(vote)
        row, vote = spans(top.take(vote), height), vote.repeat(height)
        first = np.maximum(row * columns + left.take(vote), start)
        width = np.maximum(np.minimum(row * columns + right.take(vote), end) - first, 0)
        width *= chosen.reshape(-1, columns).any(axis=1).take(row)
        cell, pairs = spans(first, width), len(self.grid.source)
        cell, pair = np.divmod(np.sort((cell * pairs + self._pair.take(vote).repeat(width))[chosen.take(cell)]), pairs)
        return run_lengths(cell), pair

    def _boxes(self, cells: Integers, length: Integers, pair: Integers) -> Boxes:
        """Centre each box on the translation that makes its anchor match exactly.

        If the box turns about the anchor, that translation is the same for all its shapes. If it turns about the
        centroid, it must be wider by the furthest that its shapes move a point.
        """
        grid, space, (anchor, cell) = self.grid, self.grid.space, np.divmod(cells, self.bound.shape[1])
        anchor, shape = self.anchors[anchor], grid.centre.take(cell, axis=1)
        source, shift, is_anchored = space.source[anchor], space.target[anchor], strategy.turns_about_anchors(space)
        if not is_anchored:
            shift -= space.family.enclose(shape, grid.half[2:], np.arange(len(cells)), source).position
        centre, bound = (
            np.array([shift.real, shift.imag, *shape]),
            np.minimum(self.bound.take(cells), grid.potential[anchor]),
        )
        return Boxes(centre, grid.half, bound, length, pair, anchor=source if is_anchored else None)

    def _cover(self, anchor: Integers, anchors: int, some: Integers | slice, weights: Floats | None) -> NDArray[Any]:
        """Sum some rectangles over each cell. Each adds at two corners and takes away at two; running sums fill it."""
        (top, left), (bottom, right) = self._low[:, some], self._high[:, some]
        rows, columns = (self.grid.ways + 1).tolist()
        start, size = anchor.astype(np.int32) * (rows * columns), anchors * rows * columns
        top, bottom = top * columns + start, bottom * columns + start
        weights = None if weights is None else np.tile(weights[some], 2)
        corners = np.bincount(np.concatenate([top + left, bottom + right]), weights, size)
        corners -= np.bincount(np.concatenate([top + right, bottom + left]), weights, size)
        along_rows = corners.cumsum(out=corners).reshape(-1, rows, columns)  # each row adds up to 0, so one sum serves
        sums = along_rows[:, :-1, :-1].cumsum(axis=1)
        return sums.reshape(anchors, -1)


def _rectangles(grid: ShapeGrid, anchors: Integers, asked: slice) -> tuple[Integers, Integers, Integers]:
    """Give the rectangles as flat indices into (anchors, asked pairs), with their first and end cells."""
    z, w = (each[asked] - each[anchors, None] for each in (grid.source, grid.target))
    if (first := grid.first[anchors, None] - asked.start).any():
        w[np.arange(z.shape[1]) < first] = np.nan  # an anchor is the first of its match: earlier points do not vote
    return grid.rectangles(z.ravel(), w.ravel())


def _oriented_rectangles(grid: ShapeGrid, anchors: Integers, asked: slice) -> tuple[Integers, Integers, Integers]:
    """Give only the rectangles that have a row in which the directions of both pairs may agree."""
    shared_rows = grid.bits[asked] & grid.bits[anchors, None]
    voter = shared_rows.astype(bool).ravel().nonzero()[0]
    anchor = voter // shared_rows.shape[1]
    pair = voter - anchor * shared_rows.shape[1]
    z, w = (each[asked].take(pair) - each[anchors].take(anchor) for each in (grid.source, grid.target))
    index, low, high = grid.rectangles(z, w)
    vote, rows = voter.take(index), FIRST_BITS.take(high[0]) - FIRST_BITS.take(low[0])
    kept = (shared_rows.take(vote) & rows).astype(bool).nonzero()[0]
    return vote.take(kept), low.take(kept, axis=1), high.take(kept, axis=1)
