"""The exact search of a problem whose pairs are not listed.

The window bound discards nearly every box. A box that is left is small, so few scene points are near each of its
reference points. Those are its matchlist, and the usual loop decides it from there. So the optimum is the same.
"""

from collections.abc import Iterator

import numpy as np

from rast_ref.search.fast import strategy
from rast_ref.search.fast.beam import beam_search, refit
from rast_ref.search.fast.boxes import Boxes
from rast_ref.search.fast.lattice import Lattice, LatticeBoxes, Level
from rast_ref.search.fast.loop import descend
from rast_ref.search.fast.space import Space
from rast_ref.search.fast.unlisted import UnlistedProblem
from rast_ref.search.fast.windows import BYTES_PER_BOX, Waiting, aspirations, finest_boxes, sifted
from rast_ref.search.incumbent import Incumbent


def search_dense(problem: UnlistedProblem, incumbent: Incumbent) -> None:
    """Leave the best transformation in `incumbent`. Matchlists wait as long as they can, for a better incumbent."""
    memory = incumbent.limits.memory
    lattice = Lattice(problem, strategy.FINEST_STEP * float(np.median(problem.reach)), memory)
    for aim in aspirations(incumbent):
        waiting, level = Waiting(), None
        for level, small in finest_boxes(lattice, incumbent, aim):
            for space, boxes in _with_matchlists(level, level.best(small, strategy.BEAM_BOXES), incumbent):
                beam_search(space, boxes, incumbent)
            waiting.add(small)
            if len(waiting) * BYTES_PER_BOX > memory / 16:
                _decide(level, waiting, incumbent)
        if level is not None and (incumbent.threshold >= aim or incumbent.is_stopped):  # or the next pass has them
            _decide(level, waiting, incumbent)
    if incumbent.is_stopped and (lattice.space.shift_low <= lattice.space.shift_high).all():
        _offer_a_guess(lattice, incumbent)


def _offer_a_guess(lattice: Lattice, incumbent: Incumbent) -> None:
    """A limit may come before any pass has met its aim. So follow one beam down, with no threshold."""
    level = Level(lattice, lattice.depth)
    shape, x, y = np.indices((level.shapes, level.columns, level.rows)).reshape(3, -1)
    small = LatticeBoxes(shape, x, y, np.full(len(x), np.inf))
    while level.number and len(small.bound):
        best = small.select(small.bound.argsort(kind="stable")[-strategy.FIRST_BEAM :])
        level, small = level.below, LatticeBoxes.join(list(level.children(best, 0)))
    for parameters in level.parameters(level.best(small, strategy.BEAM_BOXES)):
        incumbent.offer(parameters)
    refit(incumbent)


def _decide(level: Level, waiting: Waiting, incumbent: Incumbent) -> None:
    """Decide the waiting boxes, the most promising first."""
    at_once = strategy.long_list(incumbent) // (3 * len(level.lattice.reference)) + 1
    while small := waiting.take(strategy.SIFTED_BATCHES * at_once, incumbent.threshold):
        finer, halves = sifted(level, small, incumbent, splits=2)
        batch = Waiting()
        batch.add(halves)
        while some := batch.take(at_once, incumbent.threshold):
            for space, boxes in _with_matchlists(finer, some, incumbent):
                if incumbent.must_stop():
                    return incumbent.abandon(max(small.bound.max(), waiting.bound))
                descend(space, [boxes], incumbent)


def _with_matchlists(level: Level, small: LatticeBoxes, incumbent: Incumbent) -> Iterator[tuple[Space, Boxes]]:
    """Give boxes with their matchlists, a batch at a time, each batch in a problem that has just its pairs."""
    if not len(small.bound):
        return
    lattice, centres, half = level.lattice, level.centres(small), level.half
    problem, whole = lattice.problem, lattice.space
    region, origin = whole.enclose(centres[2:], half[2:], lattice.reference), complex(*whole.origin)
    places = region.position + (centres[0] + 1j * centres[1] + origin + complex(*problem.family.pivot))[:, None]
    radius = region.radius() + np.hypot(*half[:2]) + lattice.reach
    arcs = problem.arcs(centres[2:], half[2:])
    for box, i, j in problem.pairs_near(places, radius, arcs, strategy.long_list(incumbent)):
        if len(box):
            incumbent.count(0, len(box))
            box, length = np.unique(box, return_counts=True)
            boxes = Boxes(centres[:, box], half, small.bound[box].astype(float), length, np.arange(len(i)))
            yield Space(problem.with_pairs(i, j), whole.centroid, origin), boxes
