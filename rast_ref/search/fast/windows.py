"""Branch and bound on the window bound, from coarse boxes down to the finest level of the lattice.

It is a beam search that is repeated with ever wider beams. Each round takes the most promising boxes that wait at
each level, and splits them. The first rounds are cheap, and find a good score to prune with. The last ones decide all
that is left, so no box that beats the threshold is lost.

In a crowded scene large boxes all look perfect, so a beam is no guide, and a low threshold prunes nothing. Hence an
aspiration search: the first pass looks only for an excellent score, which is quick, and each further pass aims lower.
The proof rests on the last pass alone, which pruned with no more than the incumbent's own threshold.
"""

import math
from collections.abc import Iterator

import numpy as np

from rast_ref.search.fast import strategy
from rast_ref.search.fast.lattice import Lattice, LatticeBoxes, Level
from rast_ref.search.incumbent import Incumbent

BYTES_PER_BOX = 100  # a waiting box, with its copies while the best are chosen


def aspirations(incumbent: Incumbent) -> Iterator[float]:
    """Give a threshold for each pass, from high to low, until the incumbent's own has caught up with the last one."""
    full = aim = incumbent.problem.full_score
    while True:
        aim *= strategy.ASPIRATION
        aim = math.floor(aim) if incumbent.problem.is_counting else aim
        if aim <= strategy.FEWEST_ASPIRED * full or aim * strategy.ASPIRATION <= incumbent.threshold:
            aim = -np.inf
        yield aim
        if incumbent.threshold >= aim or incumbent.is_stopped:
            return


def finest_boxes(
    lattice: Lattice, incumbent: Incumbent, aim: float | None = None, expected: float = 0
) -> Iterator[tuple[Level, LatticeBoxes]]:
    """Make one pass. Give the boxes of level 0 whose bounds beat the threshold, in batches, the best roughly first.

    aim: a threshold to use until the incumbent's is higher. None says that the incumbent's will not rise.
    expected: a guess at the final threshold, which only helps to choose the first level.
    """
    if (lattice.space.shift_low > lattice.space.shift_high).any():
        return

    def threshold() -> float:
        return incumbent.threshold if aim is None else max(incumbent.threshold, aim)

    def bound_of_the_rest() -> float:
        return max(threshold(), roots.bound, *(each.bound for each in waiting))

    levels = [_first_level(lattice, max(threshold(), expected))]
    while levels[-1].number:
        levels.append(levels[-1].below)
    room, fan_out = int(lattice.memory / 8 / BYTES_PER_BOX), 4 << int(np.count_nonzero(lattice.displacement))
    widest, narrow = (min(room // fan_out // parts + 1, strategy.WIDEST_BEAM) for parts in (2, len(levels)))
    beam = widest if aim is None else min(strategy.FIRST_BEAM, widest)
    roots, waiting = Roots(levels[0], incumbent), [Waiting() for _ in levels]

    while roots.bound > threshold() or any(waiting):
        if len(waiting[0]) < beam:
            waiting[0].add(roots.take(beam, room // 4 + 1, threshold()))
        for level, here, below in zip(levels, waiting, waiting[1:], strict=False):
            # With no room left the search goes depth first, which adds at most one narrow beam's children a level.
            width = beam if sum(map(len, waiting)) < room else min(beam, narrow) * (len(below) < narrow)
            if width and (parents := here.take(width, threshold())):
                for children in _counted(level, parents, threshold(), incumbent):
                    below.add(children)
                    if incumbent.must_stop():
                        return incumbent.abandon(max(parents.bound.max(), bound_of_the_rest()))
        if finest := waiting[-1].take(4 * widest, threshold()):
            finest = levels[-1].within_limits(finest)
        if finest and len(finest.bound):
            yield levels[-1], finest
        if incumbent.must_stop():
            return incumbent.abandon(bound_of_the_rest())
        beam = min(beam * strategy.BEAM_GROWTH, widest)


def sifted(level: Level, boxes: LatticeBoxes, incumbent: Incumbent, splits: int) -> tuple[Level, LatticeBoxes]:
    """Split boxes up to `splits` times more while they are many and scattered, as in a crowded scene.

    The boxes about a true match cluster, and only multiply when they are split. Scattered ones mostly vanish.
    """
    for _ in range(splits):
        count = len(boxes.bound)
        if count < strategy.FEW_BOXES or count > strategy.SCATTERED * (level.blocks(boxes, strategy.BLOCK).max() + 1):
            break
        level, boxes = level.below, LatticeBoxes.join(list(_counted(level, boxes, incumbent.threshold, incumbent)))
    return level, boxes


def _counted(level: Level, parents: LatticeBoxes, threshold: float, incumbent: Incumbent) -> Iterator[LatticeBoxes]:
    children = len(parents.bound) * 4 * level.below.shapes // level.shapes
    incumbent.count(children, children * len(level.lattice.reference))
    return level.children(parents, threshold)


def _first_level(lattice: Lattice, threshold: float) -> Level:
    """Choose the level at which to bound every box: the coarsest at which most of a sample of boxes are pruned."""
    level, rng = Level(lattice, lattice.depth), np.random.default_rng(0)
    while level.number:
        finer = Level(lattice, level.number - 1)
        tests = finer.shapes * finer.columns * finer.rows * len(lattice.reference)
        if tests > strategy.FEW_WINDOW_TESTS:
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
        self.batches: list[LatticeBoxes] = []

    def __len__(self) -> int:
        return sum(len(batch.bound) for batch in self.batches)

    @property
    def bound(self) -> float:
        return max((float(batch.bound.max()) for batch in self.batches), default=-np.inf)

    def add(self, boxes: LatticeBoxes | None) -> None:
        if boxes and len(boxes.bound):
            self.batches.append(boxes)

    def take(self, count: int, threshold: float) -> LatticeBoxes | None:
        """Drop the boxes that do not beat the threshold, and remove the best `count` of the others."""
        if not self.batches:
            return None
        boxes, self.batches = LatticeBoxes.join(self.batches), []
        live = np.flatnonzero(boxes.bound > threshold)
        if len(live) > count:
            live = live[boxes.bound[live].argsort(kind="stable")]
            self.add(boxes.select(live[:-count]))
        return boxes.select(live[-count:]) if len(live) else None


class Roots:
    """All boxes of the first level. They are bounded a slab of shapes at a time, and stored as bounds alone."""

    def __init__(self, level: Level, incumbent: Incumbent) -> None:
        self.level, self.incumbent = level, incumbent
        self.first = self.end = 0  # the shapes of the slab
        self.bounds = np.zeros((1, 1, 1))  # (shapes, rows, columns); 0 once a box has been taken
        self.best = 0.0

    @property
    def bound(self) -> float:
        """No box that is left scores more."""
        return self.level.lattice.problem.full_score if self.end < self.level.shapes else self.best or -np.inf

    def take(self, about: int, most: int, threshold: float) -> LatticeBoxes | None:
        """Remove about as many of the slab's best boxes as are asked for, and at most `most`."""
        threshold = max(threshold, 0)
        if self.best <= threshold:
            self._next_slab()
        flat = self.bounds.ravel()
        stride = (about // 16 + len(flat) // 100_000) | 1
        sample = flat[::stride]
        sample = np.sort(sample[sample > threshold], kind="stable")
        rank = about // stride + 1
        chosen = np.flatnonzero(flat >= sample[-rank] if rank < len(sample) else flat > threshold)[:most]
        shape, y, x = np.unravel_index(chosen, self.bounds.shape)
        boxes = LatticeBoxes(shape + self.first, x, y, flat[chosen])
        flat[chosen] = 0
        self.best = float(flat.max())
        return boxes

    def _next_slab(self) -> None:
        level, lattice = self.level, self.level.lattice
        if self.end == level.shapes:
            return
        shifts, points = level.rows * level.occupancy.pitch, len(lattice.reference)
        room = lattice.memory / (40 if lattice.problem.reference.weights is None else 160)
        at_once = min(room / shifts, strategy.SLAB_TESTS / shifts / points, strategy.PROBES_AT_ONCE / points)
        self.first, self.end = self.end, min(self.end + int(at_once) + 1, level.shapes)
        self.bounds = level.all_translations(np.arange(self.first, self.end))
        count = (self.end - self.first) * level.rows * level.columns
        self.incumbent.count(count, count * points)
