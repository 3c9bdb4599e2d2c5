"""Open a wide search pair by pair, for linear families that can say which shapes take one vector to another.

Every match has a *lead*: a matching pair of its first matching reference point. For any pair that matches too, the
translation cancels between them,

    |warp(source - lead's source) - (target - lead's target)| <= 2 reach,

which holds in one small rectangle of shapes. So for each lead, count the rectangles over each cell of a grid of shapes.
That count bounds every match that has this lead and a shape in this cell.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rast_ref.points import Booleans, Complexes, Floats, Integers
from rast_ref.search.boxes import Boxes, part_centres
from rast_ref.search.descent import BEAM, LISTED, descend_all, dive
from rast_ref.search.ragged import opens_run, spans
from rast_ref.search.record import Record
from rast_ref.search.space import Space

VOTES = 100_000  # (lead, pair) in one step
CUTTING = 12  # cutting boxes takes about as long as this many times pairs^2 / floor votes
MOST_CELLS = 2**15
ShapesTaking = Callable[[Complexes, Complexes, float], tuple[Integers, Floats, Floats]]


def follow_leads(space: Space, shapes_taking: ShapesTaking, record: Record) -> bool:
    """Bound every lead, diving wherever one stands out. Then search those that may still win, the best first.

    Say if that was done. A score that is a good share of the pairs prunes coarse boxes, so then it gives up.
    """
    grid = LeadGrid(space, shapes_taking)
    bound, highest = grid.potential.copy(), 0.0
    for leads in grid.groups(np.arange(len(bound)), bound, record):
        if grid.is_slower_than_cutting(leads[0], record.floor):
            return False
        tally = Tally(grid, leads)
        bound[leads] = np.minimum(bound[leads], tally.bound.max(axis=1))
        if (peak := tally.bound.max()) > max(1.2 * highest, record.floor, 0):
            highest = peak
            dive(space, Boxes.join(list(tally.boxes(tally.best(max(0.7 * peak, record.floor))))), record)

    def listed() -> Iterator[Boxes]:
        for leads in grid.groups((-bound).argsort(kind="stable"), bound, record):
            tally = Tally(grid, leads)
            yield from tally.boxes(tally.above(record.floor))
            bound[leads] = 0

    descend_all(space, listed(), record)
    record.abandon(bound.max())  # above the floor only if a limit cut a loop short
    return True


class LeadGrid:
    """The cells of shapes, which all leads share."""

    def __init__(self, space: Space, shapes_taking: ShapesTaking) -> None:
        self.space, self.shapes_taking = space, shapes_taking
        problem, pairs = space.problem, len(space.source)
        is_coarse = space.single_rounding < space.reach / 50
        self.source, self.target = space.single if is_coarse else (space.source, space.target)
        self.slack = 2 * (space.reach + (space.single_rounding if is_coarse else space.rounding))
        self.weight = problem.weights
        self.first = problem.i.searchsorted(problem.i)  # (pairs,) the first pair of the same reference point
        # (pairs,) the most that a match with this lead can score: its own point and all later ones
        remaining = (self.weight * opens_run(problem.i))[::-1].cumsum()[::-1]
        self.potential = np.minimum(
            remaining[self.first] * (1 if problem.is_counting else 1 + 1e-9), problem.full_score
        )

        self.ways = np.array(space.even_ways(most=min(pairs, MOST_CELLS), finest=2 * space.reach))
        self.centre = space.shape_centre[:, None] + part_centres(tuple(self.ways)) * space.shape_half[:, None]
        half = space.shape_half / self.ways
        swing = space.enclose(self.centre, half, space.outline).radius().max()
        self.half = np.append([space.reach + swing + space.rounding] * 2, half)

    def is_slower_than_cutting(self, lead: int, floor: float) -> bool:
        """Compare the votes that this lead and the later ones need with the work of cutting boxes from the root."""
        pairs = len(self.source)
        end = pairs - int(self.potential[::-1].searchsorted(floor, "right"))
        votes = (end - lead) * (pairs - (end + lead) / 2)
        return bool(votes * floor > CUTTING * pairs * self.weight.sum())

    def groups(self, leads: Integers, bound: Floats, record: Record) -> Iterator[Integers]:
        """Give the leads that may still win, a step's worth at a time, until a limit is reached."""
        at = 0
        while at < len(leads) and bound[leads[at]] > max(record.floor, 0) and not record.must_stop():
            group = leads[at : at + max(1, VOTES // len(self.source))]
            at += len(group)
            group = group[bound[group] > max(record.floor, 0)]
            record.count(len(group), len(group) * int(len(self.source) - self.first[group].min()))
            yield group


class Tally:
    """The rectangles of some leads. `count` and `bound` are (leads, cells)."""

    def __init__(self, grid: LeadGrid, leads: Integers) -> None:
        self.grid, self.leads = grid, leads
        space, first = grid.space, grid.first[leads].min()
        z = grid.source[first:] - grid.source[leads, None]
        w = grid.target[first:] - grid.target[leads, None]
        if (grid.first[leads] > first).any():
            is_earlier = np.arange(first, len(grid.source)) < grid.first[leads, None]
            w[is_earlier] = np.nan  # such points are not in this lead's matches
        vote, low, high = grid.shapes_taking(z.ravel(), w.ravel(), grid.slack)
        self._lead = vote // z.shape[1]
        self._pair = vote - self._lead * z.shape[1] + first

        self._low, self._high = self._cells(low), self._cells(high) + 1  # (2, rectangles) rows and columns
        self.count = self._cover(None)
        self.bound = self.count
        if space.problem.reference.weights is not None:
            self.bound = self._cover(grid.weight[self._pair]) + 1e-9 * grid.weight.sum()  # the sums cancel inexactly

    def above(self, floor: float) -> Integers:
        """Give the flat indices of the cells whose bounds are above `floor`."""
        return ((self.bound > floor) & (self.count > 0)).ravel().nonzero()[0]

    def best(self, floor: float) -> Integers:
        """Give about a beam's worth of the best cells above `floor`."""
        live = self.above(floor)
        live = live[(-self.bound.take(live)).argsort(kind="stable")]
        return np.sort(live[: self.count.take(live).cumsum().searchsorted(BEAM / 2) + 1])

    def boxes(self, live: Integers) -> Iterator[Boxes]:
        """Give some ascending cells as boxes, in batches that fit the memory."""
        chosen = np.zeros(self.bound.shape, bool)
        chosen.ravel()[live] = True
        batch = (self.count * chosen.any(axis=1, keepdims=True)).cumsum().take(live) // LISTED
        for cells in np.split(live, np.diff(batch).nonzero()[0] + 1) if len(live) else []:
            yield self._boxes(cells, *self._matchlists(chosen, cells[0], cells[-1] + 1))

    def _matchlists(self, chosen: Booleans, start: int, end: int) -> tuple[Integers, Integers]:
        """Give the lengths and pairs of the chosen cells from `start` to `end`: spell the rectangles out as cells."""
        (top, left), (bottom, right), (rows, columns) = self._low, self._high, self.grid.ways
        top = np.maximum(self._lead * rows + top, start // columns)
        bottom = np.minimum(self._lead * rows + bottom, (end - 1) // columns + 1)
        vote = (chosen.any(axis=1).take(self._lead) & (top < bottom)).nonzero()[0]
        height = (bottom - top).take(vote)
        row, vote = spans(top.take(vote), height), vote.repeat(height)
        first = np.maximum(row * columns + left.take(vote), start)
        width = np.maximum(np.minimum(row * columns + right.take(vote), end) - first, 0)
        width *= chosen.reshape(-1, columns).any(axis=1).take(row)
        cell, pairs = spans(first, width), len(self.grid.source)
        cell, pair = np.divmod(np.sort((cell * pairs + self._pair.take(vote).repeat(width))[chosen.take(cell)]), pairs)
        return np.diff(opens_run(cell).nonzero()[0], append=len(cell)), pair

    def _boxes(self, cells: Integers, length: Integers, pair: Integers) -> Boxes:
        """Centre each box on the translation that makes its lead match exactly."""
        grid, space = self.grid, self.grid.space
        lead, cell = np.divmod(cells, self.bound.shape[1])
        lead, shape = self.leads[lead], grid.centre[:, cell]
        warped = space.family.enclose(shape, grid.half[2:], np.arange(len(cells)), space.source[lead]).position
        shift = space.target[lead] - warped
        bound = np.minimum(self.bound.take(cells), grid.potential[lead])
        return Boxes(np.vstack([shift.real, shift.imag, shape]), grid.half, bound, length, pair)

    def _cover(self, weights: Floats | None) -> NDArray[Any]:
        """Sum the rectangles over each cell. Each adds at two corners and takes away at two; running sums fill it."""
        (top, left), (bottom, right), (rows, columns) = self._low, self._high, (self.grid.ways + 1).tolist()
        start, size = self._lead.astype(np.int32) * (rows * columns), len(self.leads) * rows * columns
        top, bottom = top * columns + start, bottom * columns + start
        weights = None if weights is None else np.tile(weights, 2)
        corners = np.bincount(np.concatenate([top + left, bottom + right]), weights, size)
        corners -= np.bincount(np.concatenate([top + right, bottom + left]), weights, size)
        sums = corners.reshape(-1, rows, columns).cumsum(axis=2)[:, :-1, :-1].cumsum(axis=1)
        return sums.reshape(len(self.leads), -1)

    def _cells(self, shape: Floats) -> Integers:
        space, ways = self.grid.space, self.grid.ways
        per_unit = np.divide(ways, 2 * space.shape_half, out=np.zeros(2), where=space.shape_half > 0)
        index = (shape - space.low[2:, None].astype(shape.dtype)) * per_unit[:, None].astype(shape.dtype)
        for row, count in zip(index, ways.tolist(), strict=True):
            row.clip(0, count - 1, out=row)
        return np.asarray(index, np.int32)
