"""The window bound: boxes on a regular lattice, bounded by one look-up for each reference point.

Under all the transformations of a box, reference point i stays inside a small rectangle, and its direction inside a
small arc. Widen them by the tolerances. If the scene has no point in that rectangle with a direction in that arc,
then i scores nothing anywhere in the box. So

    score(T) <= sum of weight[i] over the points whose window has a bit in common with their arc.

No pair is listed, so the cost does not grow with the scene. All boxes of one shape differ by whole steps of
translation, so they share the warped points, and a test is an addition, a look-up and an AND.
"""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rast_ref.points import Complexes, Floats, Integers, as_complex
from rast_ref.search.fast import strategy
from rast_ref.search.fast.boxes import Boxes
from rast_ref.search.fast.occupancy import EXTRA_WIDTHS, PHASES, Bits, Occupancy, sector_bits
from rast_ref.search.fast.sliding import correlate
from rast_ref.search.fast.space import Space
from rast_ref.search.fast.unlisted import UnlistedProblem
from rast_ref.search.ragged import opens_run

Bounds = NDArray[Any]  # small integers when every weight is 1

COARSER = 0.7  # each level may take this share of the memory of the one below, as its boxes meet fewer cells
LAYERS = PHASES * len(EXTRA_WIDTHS)


class LatticeBoxes(NamedTuple):
    """Boxes of one level of the lattice. Each field is (boxes,)."""

    shape: Integers  # the number of the box of shapes
    x: Integers  # steps from the least translation
    y: Integers
    bound: Bounds

    def select(self, which: NDArray[Any] | slice) -> "LatticeBoxes":
        return LatticeBoxes(*(each[which] for each in self))

    @staticmethod
    def join(batches: list["LatticeBoxes"]) -> "LatticeBoxes":
        return batches[0] if len(batches) == 1 else LatticeBoxes(*map(np.concatenate, zip(*batches, strict=True)))


class Probes(NamedTuple):
    """What to look up for each reference point under each of some shapes, at the least translation."""

    layer: Integers  # (points, shapes) of the window
    place: Integers  # (points, shapes) in that layer
    bits: Bits  # (points, shapes) the sectors that may match
    sure: Bounds  # (shapes,) the weight of the points that no window can hold; they count in every box


class Lattice:
    """What all levels share. Level 0 has boxes of side `resolution`, and each level above has twice the step."""

    def __init__(self, problem: UnlistedProblem, resolution: float, memory: float) -> None:
        self.problem, self.memory, self._occupancies = problem, memory, dict[float, Occupancy]()
        x, y = problem.scene.xy.T
        # The ranges of the search depend only on how far the points reach, so four scene points stand for them all.
        outermost, points = [x.argmin(), x.argmax(), y.argmin(), y.argmax()], len(problem.reference)
        self.space = space = Space(problem.with_pairs(np.arange(points).repeat(4), np.tile(outermost, points)))
        self.reference = space.source[::4]  # (points,) in the space's coordinates, as is the scene's corner
        self.corner = complex(space.target[0].real, space.target[2].imag)
        self.least = complex(x[outermost[0]], y[outermost[2]])  # the same corner, in the caller's coordinates
        self.extent = np.array([x[outermost[1]] - self.least.real, y[outermost[3]] - self.least.imag])
        self.reach = problem.reach + space.rounding  # (points,)
        is_crowded = len(x) * problem.quality.reach**2 > strategy.CROWDED * self.extent.prod()
        self.sectors = 32 if is_crowded and problem.angle_tolerance is not None and not problem.undirected else 16
        self.resolution = max(resolution, space.rounding)

        moves = space.enclose(space.shape_centre[:, None], space.shape_half, self.reference).moves[:, 0]
        self.displacement = _upper_quantile(np.abs(moves))  # (m,) by each shape parameter, over half its range
        widest = max(*(space.shift_high - space.shift_low), *(2 * self.displacement), self.resolution)
        self.depth = math.ceil(math.log2(widest / self.resolution))  # the level at which one box holds everything

    def occupancy(self, step: float) -> Occupancy:
        """Give the scene's windows for one level. Those of all levels fit in a quarter of the memory."""
        if step not in self._occupancies:
            beyond = ((self.space.shift_high - self.space.shift_low) - self.extent).max() / step + 2
            margin = math.ceil(max(beyond, 8)) if beyond <= strategy.WIDEST_MARGIN else 8
            narrowest = int(4 * _upper_quantile(self.reach) / step + 3.5)  # cells that cover a step and two reaches
            share = (1 - COARSER) * COARSER ** abs(math.log2(step / self.resolution))
            room = share * self.memory / 4 / (LAYERS * self.sectors / 8)
            useful = max(strategy.CELLS_PER_POINT * len(self.problem.scene), strategy.FEWEST_CELLS)
            most = int(max(min(room, useful), 200))
            self._occupancies[step] = Occupancy(*self._scene, step, narrowest, margin, most)
        return self._occupancies[step]

    @cached_property
    def _scene(self) -> tuple[Complexes, Bits | None]:
        angles = self.problem.scene_angles
        bits = None if angles is None else sector_bits(angles, angles, self.problem.period, self.sectors)
        return as_complex(self.problem.scene.xy) - self.least, bits

    def total(self, hits: NDArray[np.bool_]) -> Bounds:
        """Add up the weights of the points that are marked in each column of (points, ...) marks."""
        weights = self.problem.reference.weights
        if weights is None:
            counts: Bounds = np.add.reduce(hits.view(np.uint8), axis=0, dtype=np.min_scalar_type(len(hits)))
            return counts
        return np.tensordot(weights, hits, 1)


class Level:
    """Boxes of one size: squares of translations of side `step`, and the shapes cut into `ways` along each side."""

    def __init__(self, lattice: Lattice, number: int, above: "Level | None" = None) -> None:
        self.lattice, self.space, self.number = lattice, lattice.space, number
        self.step = lattice.resolution * 2.0**number
        wanted = lattice.displacement / (strategy.SHAPE_DISPLACEMENT * self.step)
        if above is None:
            self.ways = np.maximum(np.ceil(wanted), 1).astype(np.intp)
        else:  # shapes are numbered in 64 bits
            can_cut = math.prod(above.ways.tolist()) << len(wanted) < 2**62
            self.ways = above.ways << (can_cut & (above.ways < 0.8 * wanted))
        self.shapes = math.prod(self.ways.tolist())
        self.shape_half = self.space.shape_half / self.ways
        self.columns, self.rows = (int(side / self.step) + 1 for side in self.space.shift_high - self.space.shift_low)

    @cached_property
    def occupancy(self) -> Occupancy:
        return self.lattice.occupancy(self.step)

    @cached_property
    def below(self) -> "Level":
        return Level(self.lattice, self.number - 1, self)

    @property
    def half(self) -> Floats:
        """(parameters,) Half of each side of a box."""
        return np.append(np.minimum(self.step, self.space.shift_high - self.space.shift_low) / 2, self.shape_half)

    def centres(self, boxes: LatticeBoxes) -> Floats:
        """(parameters, boxes) A box that would overhang the greatest translation is moved back inside."""
        low, high, half = self.space.shift_low[:, None], self.space.shift_high[:, None], self.half[:2, None]
        shift = np.minimum(low + self.step * np.array([boxes.x, boxes.y]) + half, high - half)
        return np.vstack([shift, self._shape_centres(boxes.shape)])

    def probes(self, shapes: Integers, size: float = 1) -> Probes:
        """Find each point's window and sectors under boxes of shapes, shrunk about their centres to `size`."""
        lattice, space, occupancy = self.lattice, self.space, self.occupancy
        centres, half, box = self._shape_centres(shapes), size * self.shape_half, np.arange(len(shapes))
        position, moves, slack = space.family.enclose(centres, half, box, lattice.reference[:, None])
        # In cells of the grid, which are half a step wide.
        middle = (position + (complex(*(space.shift_low + self.step / 2)) - lattice.corner)) * (2 / self.step)
        spare = slack + (lattice.reach[:, None] + size * self.step / 2)
        first, width = [], np.ones(position.shape)
        for part in (np.real, np.imag):
            radius = (np.abs(part(moves)).sum(axis=0) + spare) * (2 / self.step)
            first.append(np.floor(part(middle) - radius))
            np.maximum(width, np.floor(part(middle) + radius) - first[-1] + 1, out=width)
        fits = width <= occupancy.widths[-1]
        if not fits.all():
            first, width = [np.where(fits, each, 0) for each in first], np.where(fits, width, 1)
        layer, place = occupancy.locate(first[0].astype(np.intp), first[1].astype(np.intp), width.astype(np.intp))
        return Probes(layer, place, self._sectors(centres, half) * fits, lattice.total(~fits))

    def bounds(self, probes: Probes, column: Integers, x: Integers, y: Integers, side: int = 1) -> Bounds:
        """Bound side x side boxes from each translation (x, y) on, as (side * side, boxes), with x running fastest.

        column: (boxes,) which of the probes' shapes each box has.
        """
        table, pitch, points = self.occupancy.layers.ravel(), self.occupancy.pitch, len(probes.layer)
        origin = probes.layer * self.occupancy.size + probes.place
        shift, sure = self.occupancy.shift(x, y), probes.sure.take(column)
        bounds = np.empty((side * side, len(column)), sure.dtype)
        chunk = strategy.LOOKUPS_AT_ONCE // points + 1
        for start in range(0, len(column), chunk):
            some = slice(start, start + chunk)
            index = origin.take(column[some], axis=1)
            index += shift[some]
            found = np.empty((side * side, *index.shape), table.dtype)
            for k, windows in enumerate(found):
                table[k % side + k // side * pitch :].take(index, out=windows, mode="clip")
            found &= probes.bits.take(column[some], axis=1)
            bounds[:, some] = self.lattice.total((found != 0).swapaxes(0, 1))
        return bounds + sure

    def merit(self, boxes: LatticeBoxes) -> Floats:
        """Rank boxes. Near a maximum their bounds are all alike, so add to each the bound of its centre alone."""
        shapes, column = np.unique(boxes.shape, return_inverse=True)
        bounds, chunk = boxes.bound.astype(float), strategy.PROBES_AT_ONCE // len(self.lattice.reference) + 1
        for start in range(0, len(shapes), chunk):
            some = np.flatnonzero((column >= start) & (column < start + chunk))
            probes = self.probes(shapes[start : start + chunk], size=0)
            bounds[some] += self.bounds(probes, column[some] - start, boxes.x[some], boxes.y[some])[0]
        return bounds

    def best(self, boxes: LatticeBoxes, count: int) -> LatticeBoxes:
        """Choose a few boxes of high merit, among those with the highest bounds."""
        boxes = boxes.select(boxes.bound.argsort(kind="stable")[-50 * count :])
        return boxes.select(self.merit(boxes).argsort()[-count:])

    def blocks(self, boxes: LatticeBoxes, side: int) -> Integers:
        """Divide the lattice into blocks of `side` boxes along each side, and number from 0 those that hold boxes."""
        keys = np.array([boxes.x // side, boxes.y // side, self._strides @ (self._shape_indices(boxes.shape) // side)])
        order, numbers = np.lexsort(keys), np.empty(len(boxes.x), np.intp)
        numbers[order] = np.diff(keys[:, order], prepend=-1).any(axis=0).cumsum() - 1
        return numbers

    def best_of_each(self, boxes: LatticeBoxes, groups: Integers) -> LatticeBoxes:
        """Keep the box of the highest merit in each group."""
        order = np.lexsort((-self.merit(boxes), groups))
        return boxes.select(order[opens_run(groups[order])])

    def parameters(self, boxes: LatticeBoxes) -> Floats:
        """(boxes, parameters) The caller's parameters for the centre of each box, clipped to the ranges."""
        space, centres = self.space, self.centres(boxes)
        centres[:2] += space.origin[:, None]
        if space.centroid:
            moved = space.enclose(centres[2:], 0 * self.shape_half, np.array([space.centroid])).position[:, 0]
            centres[:2] -= (moved.real, moved.imag)
        return centres.T.clip(space.problem.low, space.problem.high)

    def within_limits(self, boxes: LatticeBoxes) -> LatticeBoxes:
        """Drop the boxes that lie wholly outside the caller's limits on the translation."""
        if np.isinf([self.lattice.problem.low[:2], self.lattice.problem.high[:2]]).all():
            return boxes
        one = np.ones(len(boxes.bound), np.intp)
        bound = self.space.test_range(Boxes(self.centres(boxes), self.half, boxes.bound, one, one))[0]
        return boxes.select(bound > -np.inf)

    def children(self, parents: LatticeBoxes, threshold: float) -> Iterator[LatticeBoxes]:
        """Halve the boxes along each side that needs it. Give the boxes of the level below that beat the threshold."""
        below, points = self.below, len(self.lattice.reference)
        parents = parents.select(np.lexsort((parents.y, parents.shape)))  # neighbours share cache lines
        shapes, starts, column = np.unique(parents.shape, return_index=True, return_inverse=True)
        cuts = below.ways // self.ways
        offsets = np.indices(cuts).reshape(len(cuts), math.prod(cuts)).T @ below._strides
        chunk = strategy.PROBES_AT_ONCE // (points * len(offsets)) + 1
        for start, first, end in zip(
            range(0, len(shapes), chunk), starts[::chunk], [*starts[chunk::chunk], None], strict=True
        ):
            halves = (below._strides @ (self._shape_indices(shapes[start : start + chunk]) * cuts[:, None]))[:, None]
            halves = (halves + offsets).ravel()
            own = ((column[first:end, None] - start) * len(offsets) + np.arange(len(offsets))).ravel()
            x, y, ceiling = (each[first:end].repeat(len(offsets)) for each in parents[1:])
            bounds = np.minimum(below.bounds(below.probes(halves), own, 2 * x, 2 * y, side=2), ceiling)
            corner, box = np.divmod(np.flatnonzero(bounds > threshold), len(own))
            boxes = LatticeBoxes(
                halves[own[box]], 2 * x[box] + (corner & 1), 2 * y[box] + (corner >> 1), bounds[corner, box]
            )
            yield boxes.select((boxes.x < below.columns) & (boxes.y < below.rows))

    @property
    def can_slide(self) -> bool:
        """Can `all_translations` be used, within the memory?"""
        occupancy = self.occupancy
        is_small = len(self.lattice.reference) * occupancy.size < self.lattice.memory / 2
        return is_small and not occupancy.is_folded and self.columns <= occupancy.pitch

    def all_translations(self, shapes: Integers) -> Bounds:
        """Bound every translation of some shapes, as (shapes, rows, columns)."""
        (layer, place, bits, sure), occupancy = self.probes(shapes), self.occupancy
        weights, count = self.lattice.problem.reference.weights, self.rows * occupancy.pitch
        # The images of bits take size / 8 bytes for each kind of probe, and have two copies at times.
        if len(shapes) > 1 and len(np.unique(layer << 32 | bits)) * occupancy.size > self.lattice.memory / 2:
            return np.concatenate([self.all_translations(some) for some in np.array_split(shapes, 2)])
        bounds = correlate(occupancy.layers, layer, place, bits, count, weights).reshape(len(shapes), self.rows, -1)
        total: Bounds = bounds[..., : self.columns] + sure[:, None, None]
        return total

    def _sectors(self, centres: Floats, half: Floats) -> Bits:
        if (arcs := self.lattice.problem.arcs(centres, half)) is None:
            return np.ones((1, 1), np.uint8)
        middle, turn = arcs
        return sector_bits(middle - turn, middle + turn, self.lattice.problem.period, self.lattice.sectors)

    @cached_property
    def _strides(self) -> Integers:
        strides: Integers = np.cumprod(self.ways) // self.ways
        return strides

    def _shape_indices(self, shapes: Integers) -> Integers:
        indices: Integers = shapes // self._strides[:, None] % self.ways[:, None]
        return indices

    def _shape_centres(self, shapes: Integers) -> Floats:
        low = self.space.shape_centre - self.space.shape_half
        centres: Floats = low[:, None] + (2 * self._shape_indices(shapes) + 1) * self.shape_half[:, None]
        return centres


def _upper_quantile(values: Floats) -> Floats:
    """Give the value along the last axis that only the outermost points exceed."""
    return np.sort(values)[..., int(strategy.INNER_SHARE * values.shape[-1])]
