"""Branch and bound on the window bound, from coarse boxes down to the finest level of the lattice.

It is a beam search that is repeated with ever wider beams. Each round takes the most promising boxes that wait at
each level, and splits them. The first rounds are cheap, and find a good score to prune with. The last ones decide all
that is left, so no box that beats the threshold is lost.
"""

from collections.abc import Iterator

import numpy as np

from rast_ref.search.fast import strategy
from rast_ref.search.fast.lattice import Cells, Lattice, Level
from rast_ref.search.incumbent import Incumbent

BYTES_PER_BOX = 100  # a waiting box, with its copies while the best are chosen


def finest_boxes(lattice: Lattice, incumbent: Incumbent, may_rise: bool) -> Iterator[tuple[Level, Cells]]:
    """Give the boxes of level 0 whose bounds beat the incumbent's threshold, in batches, the best roughly first.

    may_rise: whether the caller may raise the threshold between batches.
    """
    if (lattice.space.shift_low > lattice.space.shift_high).any():
        return
    guess = strategy.EXPECTED_SHARE * lattice.problem.full_score if may_rise else 0
    levels = [top := _first_level(lattice, max(incumbent.threshold, guess))]
    while levels[-1].number:
        levels.append(levels[-1].below)
    room, fan_out = int(lattice.memory / 8 / BYTES_PER_BOX), 4 << np.count_nonzero(lattice.displacement)
    widest, narrow = (min(room // fan_out // parts + 1, strategy.WIDEST_BEAM) for parts in (2, len(levels)))
    beam = min(strategy.FIRST_BEAM, widest) if may_rise else widest
    roots, waiting = Roots(top, incumbent), [Waiting() for _ in levels]

    while roots.bound > incumbent.threshold or any(waiting):
        if len(waiting[0]) < beam:
            waiting[0].add(roots.take(beam, room // 4 + 1))
        for level, here, below in zip(levels, waiting, waiting[1:], strict=False):
            # With no room left the search goes depth first, which adds at most one narrow beam's children a level.
            width = beam if sum(map(len, waiting)) < room else min(beam, narrow) * (len(below) < narrow)
            if width and (parents := here.take(width, incumbent.threshold)):
                for children in level.children(parents, incumbent.threshold):
                    below.add(children)
                    if incumbent.must_stop():
                        return incumbent.abandon(max(parents.bound.max(), *(each.bound for each in [roots, *waiting])))
                count = len(parents.bound) * 4 * level.below.shapes // level.shapes
                incumbent.count(count, count * len(lattice.reference))
        if finest := waiting[-1].take(4 * widest, incumbent.threshold):
            finest = levels[-1].within_limits(finest)
        if finest and len(finest.bound):
            yield levels[-1], finest
        if incumbent.must_stop():
            return incumbent.abandon(max(each.bound for each in [roots, *waiting]))
        beam = min(beam * strategy.BEAM_GROWTH, widest)


def _first_level(lattice: Lattice, threshold: float) -> Level:
    """Choose the level at which to bound every box: the coarsest at which most of a sample of boxes are pruned."""
    level, rng = Level(lattice, lattice.depth), np.random.default_rng(0)
    while level.number:
        finer = Level(lattice, level.number - 1)
        tests = finer.shapes * finer.columns * finer.rows * len(lattice.reference)
        if tests > strategy.FEW_WINDOW_TESTS:
            if tests > strategy.MOST_SLIDING_TESTS:
                break
            shapes = rng.integers(level.shapes, size=strategy.SAMPLED_SHAPES)
            sample = rng.integers([[len(shapes)], [level.columns], [level.rows]], size=(3, strategy.SAMPLED_BOXES))
            if (level.bounds(level.probes(shapes), *sample) > threshold).mean() < strategy.SURVIVING_SHARE:
                break
            if not finer.can_slide:
                break
        level = finer
    while not level.can_slide and level.number < lattice.depth:
        level = Level(lattice, level.number + 1)
    return level


class Waiting:
    """The undecided boxes of one level."""

    def __init__(self) -> None:
        self.batches: list[Cells] = []

    def __len__(self) -> int:
        return sum(len(batch.bound) for batch in self.batches)

    @property
    def bound(self) -> float:
        return max((float(batch.bound.max()) for batch in self.batches), default=-np.inf)

    def add(self, cells: Cells | None) -> None:
        if cells and len(cells.bound):
            self.batches.append(cells)

    def take(self, count: int, threshold: float) -> Cells | None:
        """Drop the boxes that do not beat the threshold, and remove the best `count` of the others."""
        if not self.batches:
            return None
        cells, self.batches = Cells.join(self.batches), []
        live = np.flatnonzero(cells.bound > threshold)
        if len(live) > count:
            live = live[cells.bound[live].argsort(kind="stable")]
            self.add(cells.select(live[:-count]))
        return cells.select(live[-count:]) if len(live) else None


class Roots:
    """All boxes of the first level. They are bounded a slab of shapes at a time, and stored as bounds alone."""

    def __init__(self, level: Level, incumbent: Incumbent) -> None:
        self.level, self.incumbent = level, incumbent
        self.first = self.end = 0  # the shapes of the slab
        self.bounds = np.zeros((1, 1, 1))  # (shapes, rows, pitch); 0 once a box has been taken
        self.best = 0.0

    @property
    def bound(self) -> float:
        """No box that is left scores more."""
        return self.level.lattice.problem.full_score if self.end < self.level.shapes else self.best or -np.inf

    def take(self, about: int, most: int) -> Cells | None:
        """Remove about as many of the slab's best boxes as are asked for, and at most `most`."""
        threshold = max(self.incumbent.threshold, 0)
        if self.best <= threshold:
            self._next_slab()
        flat = self.bounds.ravel()
        stride = (about // 16 + len(flat) // 100_000) | 1
        sample = flat[::stride]
        sample = np.sort(sample[sample > threshold], kind="stable")
        rank = about // stride + 1
        chosen = np.flatnonzero(flat >= sample[-rank] if rank < len(sample) else flat > threshold)[:most]
        shape, y, x = np.unravel_index(chosen, self.bounds.shape)
        cells = Cells(shape + self.first, x, y, flat[chosen])
        flat[chosen] = 0
        self.best = float(flat.max())
        return cells

    def _next_slab(self) -> None:
        level, lattice = self.level, self.level.lattice
        if self.end == level.shapes:
            return
        boxes, points = level.rows * level.occupancy.pitch, len(lattice.reference)
        room = lattice.memory / (40 if lattice.problem.reference.weights is None else 160)
        at_once = min(room / boxes, strategy.SLAB_TESTS / boxes / points, strategy.PROBES_AT_ONCE / points)
        self.first, self.end = self.end, min(self.end + int(at_once) + 1, level.shapes)
        self.bounds = level.all_translations(np.arange(self.first, self.end))
        count = (self.end - self.first) * level.rows * level.columns
        self.incumbent.count(count, count * points)
