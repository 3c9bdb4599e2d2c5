"""The bound of a box. The family gives each entry's least possible distance, and the quality turns that into

max over the box of sum over i of quality  <=  sum over i of max over the box of quality.
"""

import math
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rast_ref.interfaces import longest_sum
from rast_ref.points import Booleans, Floats
from rast_ref.search.boxes import Boxes
from rast_ref.search.ragged import BYTE, Runs, count_bits, opens_run, pack, weigh_bits
from rast_ref.search.space import Space


class Errors:
    """For each entry of some boxes, the region that holds its error: mapped reference point minus scene point.

    x, y: (1 + m, entries) the error at the box's centre, and then the move that each shape parameter can add.
    slack: (entries,) how far off that can be, rounding included. The box's translations add a rectangle.
    """

    def __init__(self, space: Space, boxes: Boxes) -> None:
        self.space, self.boxes = space, boxes
        is_coarse = max(boxes.half[0], boxes.half[1]) > 20 * space.single_rounding
        source, target = space.single if is_coarse else (space.source, space.target)
        self.rounding = space.single_rounding if is_coarse else space.rounding

        centre, pair = boxes.centre, boxes.pair
        self.owner = owner = np.arange(len(boxes)).repeat(boxes.length)  # (entries,) the box of each
        position, moves, slack = space.family.enclose(centre[2:], boxes.half[2:], owner, source.take(pair))
        shift = np.empty(len(boxes), target.dtype)
        shift.real, shift.imag = centre[:2]
        error = shift.take(owner)
        error += position
        error -= target.take(pair)
        self.x, self.y = self.xy = np.empty((2, 1 + len(moves), len(pair)), error.real.dtype)
        self.x[0], self.y[0], self.x[1:], self.y[1:] = error.real, error.imag, moves.real, moves.imag
        self.slack = (slack + self.rounding).astype(self.x.dtype, copy=False)
        self.distance = np.abs(error)  # (entries,) at the box's centre
        i = space.problem.i.take(pair)
        same_point = np.empty(len(i), bool)
        np.equal(i[1:], i[:-1], out=same_point[:-1])
        same_point[boxes.start - 1] = False
        self.points = Runs(same_point)  # the entries of one reference point in one box

    @cached_property
    def radius(self) -> Floats:
        """(entries,) How far the shapes can move the error from where the centre puts it."""
        return longest_sum(self.x[1:], self.y[1:]) + self.slack

    @cached_property
    def least_distance(self) -> Floats:
        """(entries,) The translations sweep a rectangle, and the shapes widen it by the radius."""
        x, y = np.maximum(np.abs(self.xy[:, 0]) - self.boxes.half[:2, None], 0)
        least: Floats = np.maximum(np.sqrt(x * x + y * y) - self.radius, 0)
        return least

    def upper_bounds(self) -> Floats:
        """(boxes,) No transformation in the box scores more."""
        distance = self.least_distance
        bounds = self._by_reference(distance)
        return np.minimum(bounds, self._by_scene(distance)) if self.space.problem.count == "distinct" else bounds

    def settle(self) -> tuple[Floats, Booleans]:
        """Find the points that match throughout their box: give each box's settled score, and the entries to keep.

        For a flat quality that counts reference points. One sure entry stays, so that no list is empty.
        """
        boxes, is_last = self.boxes, self.points.is_last
        sure = (self.distance + self.radius <= self.space.reach - math.hypot(*boxes.half[:2])).nonzero()[0]
        point = is_last.cumsum() - is_last
        is_settled = np.zeros(point[-1] + 1, bool)
        is_settled[point.take(sure)] = True
        is_settled[point.take(sure.compress(opens_run(self.owner.take(sure))))] = False
        leaves = is_settled.take(point)
        gains = self.space.problem.weighted(leaves & is_last, boxes.pair)
        return boxes.settled + np.add.reduceat(gains, boxes.start, dtype=float), ~leaves

    def best_centre(self, allowed: Booleans | bool, above: float = 0) -> tuple[int, float]:
        """Give the best allowed box by the score that its centre surely attains, and that score, if it is `above`."""
        problem = self.space.problem
        distance = (self.distance if problem.is_flat else self.distance.astype(float)) + self.rounding
        scores = self._by_reference(distance) * allowed
        if problem.count == "distinct" and scores.max() > above:
            scores = np.minimum(scores, self._by_scene(distance))
        best = int(scores.argmax())
        return best, float(scores[best])

    def sums(self, values: NDArray[Any]) -> NDArray[Any]:
        """Add up each reference point's best quality, for many rows at once: (rows, entries) gives (rows, boxes).

        Flat qualities come as marks. Sums in single precision are raised to cover their rounding.
        """
        boxes, problem = self.boxes, self.space.problem
        if values.dtype != bool:
            best = problem.weighted(self.points.combined(values, np.maximum), boxes.pair)
            rounding = 1e-5 if values.dtype == np.float32 else 0
            sums: Floats = np.add.reduceat(best, boxes.start, axis=1).astype(float) * (1 + rounding)
            return sums
        packed = self.points.combined(pack(values), np.bitwise_or)
        if problem.is_counting:
            most = boxes.length.max()
            if most > BYTE:
                most = np.add.reduceat(self.points.is_last, boxes.start).max()
            return count_bits(packed, len(values), boxes.start, most)
        return weigh_bits(packed, len(values), problem.weights.take(boxes.pair), self.owner, boxes.start)

    def _by_reference(self, distance: Floats) -> Floats:
        """(boxes,) Score the entries at the given distances."""
        problem = self.space.problem
        values = distance <= self.space.reach if problem.is_flat else problem.quality(distance.astype(float))
        scores: Floats = self.sums(values[None])[0] + self.boxes.settled
        return scores

    def _by_scene(self, distance: Floats) -> Floats:
        """(boxes,) The same over scene points, whose entries are not adjacent until they are sorted."""
        problem, near = self.space.problem, (distance <= self.space.reach).nonzero()[0]
        pair, points = self.boxes.pair.take(near), len(problem.scene)
        keys = self.owner.take(near) * points + problem.j.take(pair)
        if problem.is_counting or not len(keys):
            keys.sort()  # several times quicker than argsort
            return np.bincount(keys[opens_run(keys)] // points, minlength=len(self.boxes)).astype(float)
        order = keys.argsort()
        values = problem.weighted(problem.quality(distance.take(near).astype(float)), pair).take(order)
        runs = opens_run(keys := keys.take(order)).nonzero()[0]
        return np.asarray(np.bincount(keys[runs] // points, np.maximum.reduceat(values, runs), len(self.boxes)), float)
