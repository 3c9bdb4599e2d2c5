"""Anchor pairs: bound all the matches that hold one given pair, as pose clustering and guaranteed outlier removal do.

Every match has an *anchor*: a matching pair of its first matching reference point. If another pair matches too, the
translation cancels between the two, and leaves a condition on the shape alone:

    |warp(source - anchor's source) - (target - anchor's target)|  <=  2 reach.

The family's `shapes_taking` gives a small rectangle of shapes outside which that fails. So for one anchor, the number
of rectangles over a cell bounds the score of every match with that anchor and a shape in that cell. Only the few cells
above the threshold become boxes. The cost is at most half the square of the number of pairs, whatever the ranges.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rast_ref.points import Booleans, Floats, Integers
from rast_ref.search.fast import strategy
from rast_ref.search.fast.beam import beam_search
from rast_ref.search.fast.boxes import Boxes
from rast_ref.search.fast.loop import descend
from rast_ref.search.fast.space import Space
from rast_ref.search.incumbent import Incumbent
from rast_ref.search.ragged import opens_run, run_lengths, spans

SUM_ROUNDING = 1e-9  # a running sum of weights is raised by this share of the total


def search_anchor_pairs(space: Space, incumbent: Incumbent) -> bool:
    """Bound every anchor, with a beam search wherever one stands out. Then search those that may still win.

    Give up, and say False, once the incumbent is so good that branching from the root is quicker.
    """
    grid = ShapeGrid(space)
    bound, highest = grid.potential.copy(), 0.0  # (pairs,) the bound of each anchor
    for anchors in grid.groups(np.arange(len(bound)), bound, incumbent):
        if grid.is_slower_than_branching(anchors[0], incumbent.threshold):
            return False
        votes = Votes(grid, anchors)
        bound[anchors] = np.minimum(bound[anchors], votes.bound.max(axis=1))
        if (peak := votes.bound.max()) > max(strategy.NEW_PEAK * highest, incumbent.threshold, 0):
            highest, cells = peak, votes.best(max(strategy.NEAR_PEAK * peak, incumbent.threshold))
            beam_search(space, Boxes.join(list(votes.boxes(cells))), incumbent)

    def live_boxes() -> Iterator[Boxes]:
        for anchors in grid.groups((-bound).argsort(kind="stable"), bound, incumbent):
            votes = Votes(grid, anchors)
            yield from votes.boxes(votes.above(incumbent.threshold))
            bound[anchors] = 0

    descend(space, live_boxes(), incumbent)
    incumbent.abandon(bound.max())  # above the threshold only if a limit cut a loop short
    return True


class ShapeGrid:
    """The cells of shapes, which all anchors share."""

    def __init__(self, space: Space) -> None:
        self.space, problem = space, space.problem
        is_single = space.single_rounding < space.reach / 50
        self.source, self.target = space.single if is_single else (space.source, space.target)
        self.slack = 2 * (space.reach + (space.single_rounding if is_single else space.rounding))
        self.first = problem.i.searchsorted(problem.i)  # (pairs,) the first pair of the same reference point
        # (pairs,) the most that a match with this anchor can score: its own point and all later ones
        remaining = (space.weights * opens_run(problem.i))[::-1].cumsum()[::-1][self.first]
        self.potential = np.minimum(remaining * (1 if problem.is_counting else 1 + SUM_ROUNDING), problem.full_score)

        ways = space.even_ways(most=min(len(space.source), strategy.ANCHOR_CELLS), finest=2 * space.reach)
        self.ways, (self.centre, half) = np.array(ways), space.cells(ways)
        displacement = space.enclose(self.centre, half, space.outline).radius().max()
        self.half = np.append([space.reach + displacement + space.rounding] * 2, half)  # of the boxes

    def is_slower_than_branching(self, anchor: int, threshold: float) -> bool:
        """Compare the votes that this anchor and the later ones need with the work of branching from the root."""
        pairs = len(self.source)
        end = pairs - int(self.potential[::-1].searchsorted(threshold, "right"))
        votes = (end - anchor) * (pairs - (end + anchor) / 2)
        return bool(votes * threshold > strategy.BRANCHING_COST * pairs * self.space.weights.sum())

    def groups(self, anchors: Integers, bound: Floats, incumbent: Incumbent) -> Iterator[Integers]:
        """Give the anchors that may still win, a step's worth at a time, until a limit is reached."""
        at = 0
        while at < len(anchors) and bound[anchors[at]] > max(incumbent.threshold, 0) and not incumbent.must_stop():
            group = anchors[at : at + max(1, strategy.ANCHOR_VOTES // len(self.source))]
            at += len(group)
            group = group[bound[group] > max(incumbent.threshold, 0)]
            incumbent.count(len(group), len(group) * int(len(self.source) - self.first[group].min()))
            yield group

    def cell_of(self, shape: Floats) -> Integers:
        """Give the row and the column of each of some (2, n) shapes."""
        space = self.space
        per_unit = np.divide(self.ways, 2 * space.shape_half, out=np.zeros(2), where=space.shape_half > 0)
        index = (shape - space.problem.low[2:, None].astype(shape.dtype)) * per_unit[:, None].astype(shape.dtype)
        for row, count in zip(index, self.ways.tolist(), strict=True):
            row.clip(0, count - 1, out=row)
        return np.asarray(index, np.int32)


class Votes:
    """The rectangles that the pairs vote for, given each of some anchors. `count` and `bound` are (anchors, cells)."""

    def __init__(self, grid: ShapeGrid, anchors: Integers) -> None:
        self.grid, self.anchors = grid, anchors
        space, first = grid.space, grid.first[anchors].min()
        z = grid.source[first:] - grid.source[anchors, None]
        w = grid.target[first:] - grid.target[anchors, None]
        if (grid.first[anchors] > first).any():  # earlier reference points are not in an anchor's matches
            w[np.arange(first, len(grid.source)) < grid.first[anchors, None]] = np.nan
        family: Any = space.family
        vote, low, high = family.shapes_taking(z.ravel(), w.ravel(), grid.slack)
        self._anchor = vote // z.shape[1]
        self._pair = vote - self._anchor * z.shape[1] + first

        self._low, self._high = grid.cell_of(low), grid.cell_of(high) + 1  # (2, rectangles) rows and columns
        self.count = self.bound = self._cover(None)
        if space.problem.reference.weights is not None:
            self.bound = self._cover(space.weights[self._pair]) + SUM_ROUNDING * space.weights.sum()

    def above(self, threshold: float) -> Integers:
        """Give the flat indices of the cells whose bounds are above the threshold."""
        return ((self.bound > threshold) & (self.count > 0)).ravel().nonzero()[0]

    def best(self, threshold: float) -> Integers:
        """Give about a beam's worth of the best cells above the threshold."""
        live = self.above(threshold)
        live = live[(-self.bound.take(live)).argsort(kind="stable")]
        return np.sort(live[: self.count.take(live).cumsum().searchsorted(strategy.BEAM / 2) + 1])

    def boxes(self, live: Integers) -> Iterator[Boxes]:
        """Give some ascending cells as boxes, in batches that fit the memory."""
        chosen = np.zeros(self.bound.shape, bool)
        chosen.ravel()[live] = True
        batch = (self.count * chosen.any(axis=1, keepdims=True)).cumsum().take(live) // strategy.LISTED
        for cells in np.split(live, np.diff(batch).nonzero()[0] + 1) if len(live) else []:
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
        """Centre each box on the translation that makes its anchor match exactly."""
        grid, space = self.grid, self.grid.space
        anchor, cell = np.divmod(cells, self.bound.shape[1])
        anchor, shape = self.anchors[anchor], grid.centre[:, cell]
        warped = space.family.enclose(shape, grid.half[2:], np.arange(len(cells)), space.source[anchor]).position
        shift = space.target[anchor] - warped
        bound = np.minimum(self.bound.take(cells), grid.potential[anchor])
        return Boxes(np.vstack([shift.real, shift.imag, shape]), grid.half, bound, length, pair)

    def _cover(self, weights: Floats | None) -> NDArray[Any]:
        """Sum the rectangles over each cell. Each adds at two corners and takes away at two; running sums fill it."""
        (top, left), (bottom, right), (rows, columns) = self._low, self._high, (self.grid.ways + 1).tolist()
        start, size = self._anchor.astype(np.int32) * (rows * columns), len(self.anchors) * rows * columns
        top, bottom = top * columns + start, bottom * columns + start
        weights = None if weights is None else np.tile(weights, 2)
        corners = np.bincount(np.concatenate([top + left, bottom + right]), weights, size)
        corners -= np.bincount(np.concatenate([top + right, bottom + left]), weights, size)
        sums = corners.reshape(-1, rows, columns).cumsum(axis=2)[:, :-1, :-1].cumsum(axis=1)
        return sums.reshape(len(self.anchors), -1)
