"""Open a wide search by voting: refine cells of shapes until few of their translations can still win."""

from collections.abc import Iterator

import numpy as np

from rast_ref.points import Floats, Integers
from rast_ref.search.boxes import Boxes
from rast_ref.search.descent import LISTED, descend_all, dive
from rast_ref.search.parts import ways_to_cut
from rast_ref.search.record import Record
from rast_ref.search.space import Space
from rast_ref.search.voting import Cells, Grid, above

VOTES = 150_000  # in one ballot
FINEST = 1.5  # reaches: cells that swing less gain little from being cut again
SPARSE = 0.5  # a cell is listed once its live squares hold fewer votes than this share of the pairs
DIVE_SHARE = 0.1  # of the cells of a level
LEVEL = 2**14  # cells taken together before any is cut, which bounds the memory


def sweep(space: Space, record: Record, until: float = np.inf) -> bool:
    """Decide every cell, coarse ones first: a match stands out once cells are too fine for chance to rival it.

    Say if that was done. It gives up once the floor reaches `until`.
    """
    stack = [_first_cells(space)]
    while stack and record.floor < space.problem.full_score:
        if record.floor >= until:
            return False
        cells = stack.pop()
        live = _best_first(cells.bound, record.floor)
        if len(live) > LEVEL:
            stack.append(cells.select(live[LEVEL:]))
        if len(live) and (finer := _level(Grid(space, cells.select(live[:LEVEL])), record)):
            stack.append(finer)
        if stack and record.must_stop(sum(cells.centre.nbytes + cells.bound.nbytes for cells in stack)):
            record.abandon(max(cells.bound.max() for cells in stack))
            break
    return True


def _level(grid: Grid, record: Record) -> Cells:
    """Vote in some cells, and search those that are cheaper to list than to cut. Give the parts of the others."""
    cells, space = grid.cells, grid.space
    peak, squares = cells.bound.copy(), np.full(len(cells), np.inf)
    for ballot in _ballots(grid, np.arange(len(cells)), record):
        bound = grid.bounds(ballot)[1]
        peak[ballot], squares[ballot] = bound.max(axis=1), above(bound, record.floor).sum(axis=1, dtype=np.int32)

    if len(best := _best_first(peak, record.floor)[: max(1, int(DIVE_SHARE * len(cells)))]):
        floor, tips = max(record.floor, 0.95 * peak[best[-1]]), list[Boxes]()
        for ballot in _ballots(grid, best, record):
            tips.append(grid.boxes(ballot, floor, most=2 * len(ballot) + 20))
            if sum(len(boxes.pair) for boxes in tips) > LISTED:
                break
        if tips:
            dive(space, Boxes.join(tips), record)

    is_finest = grid.swing <= max(FINEST * space.reach, grid.pitch.min() / 2)
    ready = is_finest | (squares * peak <= SPARSE * grid.pairs)

    def listed() -> Iterator[Boxes]:
        for ballot in _ballots(grid, _best_first(peak * ready, record.floor), record):
            if len(live := ballot[peak[ballot] > record.floor]):
                yield grid.boxes(live, record.floor)
            peak[ballot] = 0

    descend_all(space, listed(), record)
    return (
        Cells(cells.centre, cells.half, peak)
        .select(peak > max(record.floor, 0))
        .cut(ways_to_cut(grid.sway, most=len(grid.sway)))
    )


def _ballots(grid: Grid, cells: Integers, record: Record) -> Iterator[Integers]:
    """Give cells in groups that fit the cache, until a limit is reached."""
    step = _cells_per_ballot(grid.pairs)
    for at in range(0, len(cells), step):
        if record.must_stop():
            return
        ballot = cells[at : at + step]
        record.count(len(ballot), len(ballot) * grid.pairs)
        yield ballot


def _cells_per_ballot(pairs: int) -> int:
    return max(1, VOTES // (pairs + 100))


def _best_first(bound: Floats, floor: float) -> Integers:
    live = (bound > max(floor, 0)).nonzero()[0]
    return live[(-bound[live]).argsort(kind="stable")]


def _first_cells(space: Space) -> Cells:
    whole = Cells(space.shape_centre[:, None], space.shape_half, np.array([space.problem.full_score]))
    return whole.cut(space.even_ways(most=0.7 * _cells_per_ballot(len(space.source)), finest=space.reach))
