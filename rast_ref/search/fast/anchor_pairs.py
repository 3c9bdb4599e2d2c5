"""Anchor pairs: bound all the matches that hold one given pair, as pose clustering and guaranteed outlier removal do.

Every match has an *anchor*: a matching pair of its first matching reference point. If another pair matches too, the
translation cancels between the two, and leaves a condition on the shape alone:

    |warp(source - anchor's source) - (target - anchor's target)|  <=  2 reach.

The family's `shapes_taking` gives a small rectangle of shapes outside which that fails. So for one anchor, the number
of rectangles over a cell bounds the score of every match with that anchor and a shape in that cell. Only the few cells
above the threshold become boxes. The cost is at most half the square of the number of pairs, whatever the ranges.

With directions, two pairs match together only in a row of cells where the directions of both may agree, so most pairs
cast no vote. Chance then gives so few votes that the last reference points need not be asked at first:

    score  <=  the votes of the first points + the whole weight of the others.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rast_ref.points import Booleans, Complexes, Floats, Integers
from rast_ref.search.fast import strategy
from rast_ref.search.fast.beam import beam_search
from rast_ref.search.fast.boxes import Boxes
from rast_ref.search.fast.directions import may_agree_in_cells
from rast_ref.search.fast.loop import descend
from rast_ref.search.fast.space import Space
from rast_ref.search.incumbent import Incumbent
from rast_ref.search.ragged import opens_run, run_lengths, spans

SUM_ROUNDING = 1e-9  # a running sum of weights is raised by this share of the total
ROWS = 64  # at most, with directions: a pair's rows are the bits of one word
FIRST_BITS = np.array([2**k - 1 for k in range(ROWS + 1)], np.uint64)


def search_anchor_pairs(space: Space, incumbent: Incumbent) -> bool:
    """Bound every anchor, with a beam search wherever one stands out. Then search those that may still win.

    Give up, and say False, once the incumbent is so good that branching from the root is quicker.
    """
    grid = ShapeGrid(space)
    bound, highest = np.minimum(grid.remaining[:-1], space.problem.full_score), 0.0  # the bound of each anchor
    undecided: list[Boxes] = []
    for anchors in grid.groups(np.arange(len(bound)), bound, incumbent):
        if grid.is_slower_than_branching(anchors[0], incumbent.threshold):
            return False
        votes = Votes(grid, anchors, end := grid.pairs_to_ask(incumbent.threshold))
        incumbent.count(len(anchors), votes.tests)
        peaks = votes.bound.max(axis=1) + grid.remaining[end]
        bound[anchors] = np.minimum(bound[anchors], peaks)
        if peaks.max() > max(strategy.NEW_PEAK * highest, incumbent.threshold, 0):
            highest, votes = peaks.max(), Votes(grid, anchors[[peaks.argmax()]]) if end < len(bound) else votes
            undecided += _try_the_peak(votes, incumbent)
            bound[votes.anchors] = np.minimum(bound[votes.anchors], votes.bound.max(axis=1))

    def live_boxes() -> Iterator[Boxes]:
        for anchors in grid.groups((-bound).argsort(kind="stable"), bound, incumbent):
            votes = Votes(grid, anchors)
            incumbent.count(len(anchors), votes.tests)
            yield from votes.boxes(votes.above(incumbent.threshold))
            bound[anchors] = 0

    descend(space, live_boxes(), incumbent, undecided)
    incumbent.abandon(bound.max())  # above the threshold only if a limit cut a loop short
    return True


def _try_the_peak(votes: "Votes", incumbent: Incumbent) -> list[Boxes]:
    """Run a beam search from the best cells. If it leaves few boxes undecided, give those in place of the cells."""
    if not len(cells := votes.best(max(strategy.NEAR_PEAK * votes.bound.max(), incumbent.threshold))):
        return []
    undecided = beam_search(votes.grid.space, Boxes.join(list(votes.boxes(cells))), incumbent)
    if sum(len(boxes.pair) for boxes in undecided) > strategy.BATCH:
        return []
    votes.bound.put(cells, 0)
    return undecided


class ShapeGrid:
    """The cells of shapes, which all anchors share."""

    def __init__(self, space: Space) -> None:
        self.space, problem = space, space.problem
        is_single = space.single_rounding < space.reach / 50
        self.source, self.target = space.single if is_single else (space.source, space.target)
        self.slack = 2 * (space.reach + (space.single_rounding if is_single else space.rounding))
        self.first = problem.i.searchsorted(problem.i)  # (pairs,) the first pair of the same reference point
        # (pairs + 1,) the weight of each pair's reference point and of all later ones
        remaining = (space.weights * opens_run(problem.i))[::-1].cumsum()[::-1][self.first]
        self.remaining = np.append(remaining * (1 if problem.is_counting else 1 + SUM_ROUNDING), 0)

        self.is_oriented = problem.angle_tolerance is not None
        self._margin = strategy.ORIENTED_MARGIN * space.weights.mean()
        most = min(len(space.source), strategy.ORIENTED_CELLS if self.is_oriented else strategy.ANCHOR_CELLS)
        rows, columns = space.even_ways(most, finest=2 * space.reach)
        if self.is_oriented:
            rows = min(rows, ROWS)
            agrees = np.zeros((len(space.source), ROWS), bool)
            agrees[:, :rows] = may_agree_in_cells(space, *space.cells((rows, 1)))
            self.bits = np.packbits(agrees, bitorder="little").view("<u8")  # (pairs,) where its directions may agree
        self.ways, (self.centre, half) = np.array([rows, columns]), space.cells((rows, columns))
        self._cells_per_unit = np.divide(0.5, half, out=np.zeros(2), where=half > 0)[:, None]
        displacement = space.enclose(self.centre, half, space.outline).radius().max()
        self.half = np.append([space.reach + displacement + space.rounding] * 2, half)  # of the boxes

    def is_slower_than_branching(self, anchor: int, threshold: float) -> bool:
        """Compare the votes that this anchor and the later ones need with the work of branching from the root."""
        pairs = len(self.source)
        end = self._pairs_before(threshold)
        votes = (end - anchor) * (pairs - (end + anchor) / 2)
        return bool(votes * threshold > strategy.BRANCHING_COST * pairs * self.space.weights.sum())

    def pairs_to_ask(self, threshold: float) -> int:
        """Leave out the last points, as far as votes by chance and their weight together stay below the threshold."""
        return self._pairs_before(threshold - self._margin) if self.is_oriented else len(self.source)

    def _pairs_before(self, weight: float) -> int:
        """Count the pairs before the last reference points that together weigh no more than this."""
        return len(self.source) - int(self.remaining[-2::-1].searchsorted(weight, "right"))

    def groups(self, anchors: Integers, bound: Floats, incumbent: Incumbent) -> Iterator[Integers]:
        """Give the anchors that may still win, a step's worth at a time, until a limit is reached."""
        at = 0
        while at < len(anchors) and bound[anchors[at]] > max(incumbent.threshold, 0) and not incumbent.must_stop():
            step = strategy.ANCHOR_VOTES * (1 + self.is_oriented) // max(self.pairs_to_ask(incumbent.threshold), 1) + 1
            group, at = anchors[at : at + step], at + step
            yield group[bound[group] > max(incumbent.threshold, 0)]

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
    """The rectangles of the pairs before `end`, for some anchors. `count` and `bound` are (anchors, cells)."""

    def __init__(self, grid: ShapeGrid, anchors: Integers, end: int | None = None) -> None:
        self.grid, self.anchors, space = grid, anchors, grid.space
        asked = slice(grid.first[anchors].min(), end)
        # Each rectangle has an anchor, as an index into `anchors`, a pair, and rows and columns from low to high.
        votes = _oriented_rectangles(grid, anchors, asked) if grid.is_oriented else _rectangles(grid, anchors, asked)
        self._anchor, self._pair, self._low, self._high = votes
        self.tests = len(anchors) * len(grid.source[asked])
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
        return np.sort(live[: self.count.take(live).cumsum().searchsorted(strategy.ANCHOR_BEAM) + 1])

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
        bound = np.minimum(self.bound.take(cells), grid.remaining[anchor].clip(0, space.problem.full_score))
        return Boxes(np.vstack([shift.real, shift.imag, shape]), grid.half, bound, length, pair)

    def _cover(self, weights: Floats | None) -> NDArray[Any]:
        """Sum the rectangles over each cell. Each adds at two corners and takes away at two; running sums fill it."""
        (top, left), (bottom, right), (rows, columns) = self._low, self._high, (self.grid.ways + 1).tolist()
        start, size = self._anchor.astype(np.int32) * (rows * columns), len(self.anchors) * rows * columns
        top, bottom = top * columns + start, bottom * columns + start
        weights = None if weights is None else np.tile(weights, 2)
        corners = np.bincount(np.concatenate([top + left, bottom + right]), weights, size)
        corners -= np.bincount(np.concatenate([top + right, bottom + left]), weights, size)
        along_rows = corners.cumsum(out=corners).reshape(-1, rows, columns)  # each row adds up to 0, so one sum serves
        sums = along_rows[:, :-1, :-1].cumsum(axis=1)
        return sums.reshape(len(self.anchors), -1)


Rectangles = tuple[Integers, Integers, Integers, Integers]


def _rectangles(grid: ShapeGrid, anchors: Integers, asked: slice) -> Rectangles:
    z, w = (each[asked] - each[anchors, None] for each in (grid.source, grid.target))
    if (first := grid.first[anchors, None] - asked.start).any():
        w[np.arange(z.shape[1]) < first] = np.nan  # earlier reference points are not in an anchor's matches
    vote, low, high = grid.rectangles(z.ravel(), w.ravel())
    anchor = vote // z.shape[1]
    return anchor, vote - anchor * z.shape[1] + asked.start, low, high


def _oriented_rectangles(grid: ShapeGrid, anchors: Integers, asked: slice) -> Rectangles:
    shared = grid.bits[asked] & grid.bits[anchors, None]  # the rows in which both directions may agree
    voter = shared.astype(bool).ravel().nonzero()[0]
    anchor = voter // shared.shape[1]
    pair = voter - anchor * shared.shape[1]
    z, w = (each[asked].take(pair) - each[anchors].take(anchor) for each in (grid.source, grid.target))
    vote, low, high = grid.rectangles(z, w)
    rows = FIRST_BITS.take(high[0]) - FIRST_BITS.take(low[0])
    kept = (shared.take(voter.take(vote)) & rows).astype(bool).nonzero()[0]
    anchor, pair = anchor.take(vote[kept]), pair.take(vote[kept]) + asked.start
    is_later = pair >= grid.first[anchors].take(anchor)
    return anchor[is_later], pair[is_later], low.take(kept[is_later], axis=1), high.take(kept[is_later], axis=1)
