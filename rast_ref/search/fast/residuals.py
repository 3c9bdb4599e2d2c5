"""The textbook's bound for a whole batch of boxes, in mixed precision.

An entry's *residual* is its transformed reference point minus its scene point. The family encloses it to first order:
for the transformation `centre + u * half`, with each u[k] from -1 to 1, it is within `slack` of

    residual at the centre  +  sum over shape parameters of u[k] * moves[k]  +  the change in translation.

The moves and the slack fit in a disc, and the translations sweep a rectangle, so as in the textbook

    |residual|  >=  distance from the rectangle - radius of the disc.

Large boxes are bounded in float32, which is quicker. The slack then grows by more than float32 can round.
"""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rast_ref.interfaces import longest_sum
from rast_ref.points import Booleans, Floats
from rast_ref.search.fast import strategy
from rast_ref.search.fast.boxes import Boxes
from rast_ref.search.fast.directions import Directions
from rast_ref.search.fast.space import Space
from rast_ref.search.ragged import Runs, opens_run

SINGLE_SUM_ROUNDING = 1e-5  # a sum of float32 qualities is raised by this share


class Residuals:
    """The enclosure of the residual of each entry of some boxes."""

    def __init__(self, space: Space, boxes: Boxes) -> None:
        self.space, self.boxes, problem, centre, pair = space, boxes, space.problem, boxes.centre, boxes.pair
        is_large = max(boxes.half[0], boxes.half[1]) > strategy.SINGLE_PRECISION * space.single_rounding
        source, target = space.single if is_large else (space.source, space.target)
        self.rounding = space.single_rounding if is_large else space.rounding

        self.owner = owner = np.arange(len(boxes)).repeat(boxes.length)  # (entries,) the box of each
        z = source.take(pair)
        if boxes.anchor is not None:
            z -= boxes.anchor.astype(z.dtype).take(owner)
            self.rounding *= 2  # two points may be twice as far from each other as from the centroid
        position, moves, slack = space.family.enclose(centre[2:], boxes.half[2:], owner, z)
        shift = np.empty(len(boxes), target.dtype)
        shift.real, shift.imag = centre[:2]
        residual = shift.take(owner)
        residual += position
        residual -= target.take(pair)
        # (1 + m, entries) each: the residual at the centre, and then the moves
        self.x, self.y = self.xy = np.empty((2, 1 + len(moves), len(pair)), residual.real.dtype)
        self.x[0], self.y[0], self.x[1:], self.y[1:] = residual.real, residual.imag, moves.real, moves.imag
        self.slack = (slack + self.rounding).astype(self.x.dtype, copy=False)
        self._at_centre = residual

        self.factor: Floats | float = 1.0 if space.factors is None else space.factors.take(pair).astype(self.x.dtype)
        self.reach = float(problem.quality.reach) * self.factor
        self.directions = None if problem.angle_tolerance is None else Directions(space, boxes, owner)
        i = problem.i.take(pair)
        same_point = np.empty(len(i), bool)
        np.equal(i[1:], i[:-1], out=same_point[:-1])
        same_point[boxes.start - 1] = False
        self.points = Runs(same_point)  # the entries of one reference point in one box
        self.counter = np.min_scalar_type(np.maximum.reduce(boxes.length))  # narrow integers are added fastest

    @cached_property
    def distance(self) -> Floats:
        """(entries,) The length of the residual at the centre."""
        return np.abs(self._at_centre)

    @cached_property
    def radius(self) -> Floats:
        """(entries,) How far the shapes can move the residual from where the centre puts it."""
        return longest_sum(*self.xy[:, 1:]) + self.slack

    @cached_property
    def least_distance(self) -> Floats:
        x, y = np.maximum(np.abs(self.xy[:, 0]) - self.boxes.half[:2, None], 0)
        least: Floats = np.maximum(np.sqrt(x * x + y * y) - self.radius, 0)
        return least

    @cached_property
    def may_match(self) -> Booleans:
        is_near: Booleans = self.least_distance <= self.reach
        return is_near & self.directions.may_agree()[0] if self.directions else is_near

    def upper_bounds(self) -> Floats:
        """(boxes,) No transformation in the box scores more."""
        qualities = self.qualities(self.least_distance.astype(float), self.may_match)
        bounds: Floats = self.sums(qualities[None])[0] + self.boxes.settled
        return np.minimum(bounds, self._sums_by_scene(qualities)) if self.space.problem.count == "distinct" else bounds

    def best_centre(self, allowed: Booleans | bool, above: float = 0) -> tuple[int, float]:
        """Give the best allowed box by the score that its centre surely attains, and that score.

        A score that is not `above` the given one may be too high.
        """
        problem = self.space.problem
        distance = (self.distance if problem.is_flat else self.distance.astype(float)) + self.rounding
        matches = distance <= self.reach
        if self.directions:
            matches &= self.directions.agree_at_centre()
        qualities = self.qualities(distance, matches)
        scores = (self.sums(qualities[None])[0] + self.boxes.settled) * allowed
        if problem.count == "distinct" and scores.max() > above:
            scores = np.minimum(scores, self._sums_by_scene(qualities))
        best = int(scores.argmax())
        return best, float(scores[best])

    def qualities(self, distance: Floats, matches: Booleans) -> NDArray[Any]:
        """Score the entries that match at the given distances. For a flat quality the marks are the scores."""
        problem = self.space.problem
        return matches if problem.is_flat else problem.quality(distance / self.factor) * matches

    def sums(self, qualities: NDArray[Any]) -> NDArray[Any]:
        """Add up each reference point's best quality, for many rows at once: (rows, entries) gives (rows, boxes)."""
        boxes, problem = self.boxes, self.space.problem
        best = self.points.maxima(qualities.view(np.uint8) if problem.is_flat else qualities)
        if problem.is_counting:
            return np.add.reduceat(best, boxes.start, axis=1, dtype=self.counter)
        if problem.reference.weights is not None:
            best = best * self.space.weights.take(boxes.pair)
        sums: Floats = np.add.reduceat(best, boxes.start, axis=1).astype(float, copy=False)
        return sums * (1 + SINGLE_SUM_ROUNDING) if qualities.dtype == np.float32 else sums

    def _sums_by_scene(self, qualities: NDArray[Any]) -> Floats:
        """(boxes,) The same over scene points, whose entries are not adjacent until they are sorted."""
        problem, near = self.space.problem, qualities.nonzero()[0]
        pair, points = self.boxes.pair.take(near), len(problem.scene)
        keys = self.owner.take(near) * points + problem.j.take(pair)
        if problem.is_counting or not len(keys):
            keys.sort()  # several times quicker than argsort
            return np.bincount(keys[opens_run(keys)] // points, minlength=len(self.boxes)).astype(float)
        order = keys.argsort()
        values = (qualities.take(near) * self.space.weights.take(pair)).take(order)
        runs = opens_run(keys := keys.take(order)).nonzero()[0]
        return np.asarray(np.bincount(keys[runs] // points, np.maximum.reduceat(values, runs), len(self.boxes)), float)
