"""A hierarchical Hough transform: branch on the shape alone, and bound all the translations of a cell by voting.

hough_grid.py gives a bound for each bin of translations in a cell, so

    the bound of a cell  =  the highest bound among its bins.

Cells are cut until few of their bins may still win, and those bins become boxes with matchlists. A match stands out
as soon as the cells are too fine for chance to rival it. The cost is the number of pairs times the number of cells.
"""

import math
from collections.abc import Iterator

import numpy as np

from rast_ref.points import Floats, Integers
from rast_ref.search.fast import strategy
from rast_ref.search.fast.beam import beam_search
from rast_ref.search.fast.boxes import Boxes
from rast_ref.search.fast.hough_grid import Cells, Grid, above
from rast_ref.search.fast.loop import descend
from rast_ref.search.fast.space import Space
from rast_ref.search.fast.splitting import ways_to_cut
from rast_ref.search.incumbent import Incumbent


def search_hough(space: Space, incumbent: Incumbent, give_up_at: float = math.inf) -> bool:
    """Decide every cell, the large ones first. Give up, and say False, once the threshold is `give_up_at`."""
    centre, half = space.cells(space.even_ways(most=0.7 * _cells_per_step(len(space.source)), finest=space.reach))
    stack = [Cells(centre, half, np.full(centre.shape[1], space.problem.full_score))]
    while stack and incumbent.threshold < space.problem.full_score:
        if incumbent.threshold >= give_up_at:
            return False
        cells = stack.pop()
        now, later = np.split(_best_first(cells.bound, incumbent.threshold), [strategy.HOUGH_CELLS])
        if len(later):
            stack.append(cells.select(later))
        if len(now) and (finer := _decide_or_cut(Grid(space, cells.select(now)), incumbent)):
            stack.append(finer)
        if stack and incumbent.must_stop(sum(cells.centre.nbytes + cells.bound.nbytes for cells in stack)):
            incumbent.abandon(max(cells.bound.max() for cells in stack))
            break
    return True


def _decide_or_cut(grid: Grid, incumbent: Incumbent) -> Cells:
    """Vote in some cells. Search those with few live bins as boxes with matchlists, and give the others' children."""
    cells, space = grid.cells, grid.space
    peak, live_bins = cells.bound.copy(), np.full(len(cells), np.inf)
    for batch in _batches(grid, np.arange(len(cells)), incumbent):
        bound = grid.bounds(batch)[1]
        peak[batch], live_bins[batch] = bound.max(axis=1), above(bound, incumbent.threshold).sum(axis=1, dtype=np.int32)
    _try_the_peaks(grid, peak, incumbent)

    is_finest = grid.displacement <= max(strategy.FINEST_CELL * space.reach, grid.pitch.min() / 2)
    is_ready = is_finest | (live_bins * peak <= strategy.SPARSE * grid.pairs)

    def live_boxes() -> Iterator[Boxes]:
        for batch in _batches(grid, _best_first(peak * is_ready, incumbent.threshold), incumbent):
            if len(live := batch[peak[batch] > incumbent.threshold]):
                yield grid.boxes(live, incumbent.threshold)
            peak[batch] = 0  # their boxes now stand for them

    descend(space, live_boxes(), incumbent)
    undecided = Cells(cells.centre, cells.half, peak).select(peak > max(incumbent.threshold, 0))
    return undecided.cut(ways_to_cut(grid.displacements, most=len(grid.displacements)))


def _try_the_peaks(grid: Grid, peak: Floats, incumbent: Incumbent) -> None:
    """Run a beam search from the highest few bins of the best cells."""
    best = _best_first(peak, incumbent.threshold)[: max(1, int(strategy.BEAM_CELLS * len(peak)))]
    beam: list[Boxes] = []
    for batch in _batches(grid, best, incumbent):
        beam.append(grid.boxes(batch, max(incumbent.threshold, 0.95 * peak[best[-1]]), most=2 * len(batch) + 20))
        if sum(len(boxes.pair) for boxes in beam) > strategy.LISTED:
            break
    if beam:
        beam_search(grid.space, Boxes.join(beam), incumbent)


def _batches(grid: Grid, cells: Integers, incumbent: Incumbent) -> Iterator[Integers]:
    """Give cells in batches that fit the cache, until a limit is reached."""
    step = _cells_per_step(grid.pairs)
    for at in range(0, len(cells), step):
        if incumbent.must_stop():
            return
        batch = cells[at : at + step]
        incumbent.count(len(batch), len(batch) * grid.pairs)
        yield batch


def _cells_per_step(pairs: int) -> int:
    return max(1, strategy.HOUGH_VOTES // (pairs + 100))


def _best_first(bound: Floats, threshold: float) -> Integers:
    live = (bound > max(threshold, 0)).nonzero()[0]
    return live[(-bound[live]).argsort(kind="stable")]
