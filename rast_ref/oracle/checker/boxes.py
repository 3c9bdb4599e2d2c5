"""A plain branch and bound over boxes of parameters, in interval arithmetic."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from rast_ref.oracle.checker.intervals import Interval, exactly, least_angle, least_length, outward
from rast_ref.oracle.checker.scoring import ANGLE_ROUNDING, Bracket, Scorer, Slack, linear_part
from rast_ref.points import Booleans, Floats, Integers

MAX_TESTS = 300_000_000
FEW, MANY = 256, 8192  # pairs in a batch: enough to pay for NumPy's calls, and few enough to stay in the cache
CALL_COST = 1000  # a batch costs about as much as this many more tests
TINY = 1e-7  # of the least reach: a box that moves no point further is set aside


class Boxes(NamedTuple):
    """Boxes of one size. Entry e says that pair[e] may still match in box[e]."""

    sides: Interval  # (parameters, boxes)
    upper: Floats  # (boxes,)
    box: Integers  # (entries,)
    pair: Integers  # (entries,)

    def only(self, keep: Booleans) -> "Boxes":
        entry = keep[self.box]
        return Boxes(self.sides[:, keep], self.upper[keep], (np.cumsum(keep) - 1)[self.box[entry]], self.pair[entry])

    def halved(self, axis: int) -> "Boxes":
        low, high, count = np.tile(self.sides.low, 2), np.tile(self.sides.high, 2), len(self.upper)
        high[axis, :count] = low[axis, count:] = self.sides[axis].middle
        box = np.concatenate([self.box, self.box + count])
        return Boxes(Interval(low, high), np.tile(self.upper, 2), box, np.tile(self.pair, 2))


class Space:
    """The parameters to search, and the pairs as (x, y) and (u, v), measured from two origins.

    Both origins are the pivot. If the translation is unlimited they cannot change the best score, and then the middles
    of the two sets give far smaller numbers.
    """

    def __init__(self, scorer: Scorer) -> None:
        problem = self.problem = scorer.problem
        reference, scene = problem.reference.xy[scorer.i], problem.scene.xy[scorer.j]
        self.unlimited = bool(np.isinf(problem.ranges["tx"] + problem.ranges["ty"]).all())
        self.origins = [xy.mean(axis=0) if self.unlimited else np.array(problem.pivot) for xy in (reference, scene)]
        self.x, self.y = (exactly(reference[:, axis]) - exactly(self.origins[0][axis]) for axis in (0, 1))
        self.u, self.v = (exactly(scene[:, axis]) - exactly(self.origins[1][axis]) for axis in (0, 1))
        self.reach = problem.reach * scorer.factors
        if problem.angle_tolerance is not None:
            self.angles = exactly(np.asarray(problem.reference.angles)[scorer.i])
            self.partner_angles = exactly(np.asarray(problem.scene.angles)[scorer.j])
        # Roughly how far a unit of each parameter moves a point. This only guides the splitting.
        radius = np.hypot(self.x.middle, self.y.middle).max()
        scales = [end for name, ends in problem.ranges.items() if name.startswith("scale") for end in ends]
        if problem.angle_tolerance is not None:  # the direction of a point at the origin still turns
            radius = max(radius, problem.reach / min(scales))
        scale = max(scales)
        speeds = {"tx": 1, "ty": 1, "angle": radius * scale, "shear": radius * scale}
        self.speeds = np.array([speeds.get(name, radius) for name in problem.ranges])

    def root(self, reach: float) -> Boxes:
        """Give the ranges, without the translations that bring no pair within reach."""
        low, high = np.array(list(self.problem.ranges.values()), float).T[..., None]
        pair = np.arange(len(self.x.low))
        unshifted = Interval(*(np.vstack([np.zeros((2, 1)), ends[2:]]) for ends in (low, high)))
        for axis, residual in enumerate(self.residuals(Boxes(unshifted, np.zeros(1), np.zeros_like(pair), pair))):
            useful = Interval(-reach, reach) - residual
            low[axis], high[axis] = np.clip([useful.low.min(), useful.high.max()], low[axis], high[axis])
        return Boxes(Interval(low, high), np.array([np.inf]), np.zeros_like(pair), pair)

    def residuals(self, boxes: Boxes) -> tuple[Interval, Interval]:
        """Enclose A (x, y) + t - (u, v) for each entry."""
        a, b, c, d, tx, ty = self._matrices(boxes)
        x, y, u, v = (interval[boxes.pair] for interval in (self.x, self.y, self.u, self.v))
        return a * x + b * y + tx - u, c * x + d * y + ty - v

    def least_angles(self, boxes: Boxes) -> Floats:
        """Bound from below the angle between each entry's mapped direction and its partner's."""
        a, b, c, d, _, _ = self._matrices(boxes)
        own, partner = self.angles[boxes.pair], self.partner_angles[boxes.pair]
        cos, sin, u, v = own.cos(), own.sin(), partner.cos(), partner.sin()
        x, y = a * cos + b * sin, c * cos + d * sin
        return np.asarray(least_angle(x * u + y * v, y * u - x * v, self.problem.undirected))

    def _matrices(self, boxes: Boxes) -> list[Interval]:
        """Enclose a, b, c, d, tx and ty for each entry."""
        side = {name: boxes.sides[axis] for axis, name in enumerate(self.problem.ranges)}
        linear = linear_part(side, side["angle"].cos(), side["angle"].sin())
        return [interval[boxes.box] for interval in (*linear, side["tx"], side["ty"])]

    def movements(self, boxes: Boxes) -> Floats:
        """How far each side moves a point; 0 for a side that floats cannot halve."""
        side = boxes.sides[:, 0]
        return np.where((side.low < side.middle) & (side.middle < side.high), (side.high - side.low) * self.speeds, 0)

    def parameters(self, values: Iterable[float]) -> dict[str, float]:
        """Give a point of this space as the problem's parameters."""
        found = dict(zip(self.problem.ranges, map(float, values), strict=True))
        a, b, c, d = linear_part(found, np.cos(found["angle"]), np.sin(found["angle"]))
        (x, y), (u, v) = self.origins - np.array(self.problem.pivot)
        return found | {"tx": float(found["tx"] + u - a * x - b * y), "ty": float(found["ty"] + v - c * x - d * y)}


def search_boxes(scorer: Scorer, claim: float | None, slack: Slack, max_tests: int) -> Bracket:
    """Search depth first, the boxes with the higher bounds before the others."""
    if len(scorer.i) == 0:
        return Bracket(0.0, 0.0, None)
    problem, space = scorer.problem, Space(scorer)
    reached, witness, bound, tests = 0.0, None, 0.0, 0  # `bound` covers every box that has been dropped
    stack = [space.root(space.reach.max() * (1 + 1e-15) + 2 * abs(slack.distance))]
    while stack and tests < max_tests and (claim is None or reached <= claim):
        boxes = stack.pop()
        tests += len(boxes.pair) + CALL_COST
        boxes, likely = _bounded(boxes, space, scorer, slack)
        if likely.max() > max(reached, claim or 0):
            parameters = space.parameters(boxes.sides[:, likely.argmax()].middle)
            if (score := scorer.score(parameters, slack)) > reached:
                reached, witness = score, parameters
        enough = reached * (1 + problem.allowed_gap + 1e-10) if claim is None else claim
        keep = (boxes.upper > max(enough, bound)) & (space.movements(boxes).max() > TINY * space.reach.min())
        bound = max(bound, boxes.upper[~keep].max(initial=0))
        if keep.any():
            stack += _split(boxes.only(keep), likely[keep], space)
    return Bracket(reached, float(max([bound, reached, *(boxes.upper.max() for boxes in stack)])), witness)


def _bounded(boxes: Boxes, space: Space, scorer: Scorer, slack: Slack) -> tuple[Boxes, Floats]:
    """Bound each box by the least distance of each pair. Also estimate the score at its centre."""
    dx, dy = space.residuals(boxes)
    least = (least_length(dx, dy) + slack.distance) / scorer.factors[boxes.pair]
    least = outward(least, least).low
    near = least <= scorer.problem.reach
    central = (np.hypot(dx.middle, dy.middle) + slack.distance) / scorer.factors[boxes.pair]
    if (tolerance := scorer.problem.angle_tolerance) is not None:
        near &= space.least_angles(boxes) + slack.angle <= tolerance + ANGLE_ROUNDING
    box, pair, count = boxes.box[near], boxes.pair[near], len(boxes.upper)
    rounding = 1 + 2.0**-52 * (len(scorer.problem.reference) + len(scorer.problem.scene) + 4096)  # of exp and the sum
    upper = scorer.totals(least[near], pair, box, count) * rounding
    likely = scorer.totals(central[near], pair, box, count)
    return Boxes(boxes.sides, upper, box, pair), likely


def _split(boxes: Boxes, likely: Floats, space: Space) -> list[Boxes]:
    """Halve the boxes, and give them in batches with the most promising last."""
    batches = [boxes]
    if len(boxes.pair) > MANY and len(boxes.upper) > 1:
        better = np.lexsort((likely, boxes.upper)).argsort() >= len(boxes.upper) // 2
        batches = [boxes.only(~better), boxes.only(better)]
    for index, batch in enumerate(batches):
        while batch is batches[index] or len(batch.pair) < FEW:
            batch = batch.halved(int(space.movements(batch).argmax()))
        batches[index] = batch
    return batches
