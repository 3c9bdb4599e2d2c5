"""One step of the search: steps 4 and 5 of the textbook, for a batch of boxes."""

import math

import numpy as np

from rast_ref.points import Booleans, Floats
from rast_ref.search.fast import strategy
from rast_ref.search.fast.boxes import Boxes
from rast_ref.search.fast.children import Children
from rast_ref.search.fast.residuals import Residuals
from rast_ref.search.fast.second_order import planes_above
from rast_ref.search.fast.space import Space
from rast_ref.search.fast.splitting import greatest_displacements, typical_displacements, ways_to_cut
from rast_ref.search.incumbent import Incumbent


def branch(space: Space, boxes: Boxes, incumbent: Incumbent) -> Children | None:
    """Try the centres of some boxes, set aside those that are tiny, and bound the children of those that may win."""
    problem, residuals = space.problem, Residuals(space, boxes)
    bound, in_range, centroid_moves = space.test_range(boxes)  # drops the boxes outside the caller's ranges

    # Try the centres, for a better incumbent. That of a wide box is a poor guess.
    is_narrow = min(boxes.half[0], boxes.half[1]) < strategy.NARROW * space.reach
    if is_narrow or incumbent.score <= 0:
        best, score = residuals.best_centre(in_range, incumbent.score)
        if score > max(incumbent.score, 0):
            incumbent.offer(space.parameters(boxes, best), score)

    # A box's bound came from its parent's enclosure. Its own is worth computing only where that was too rough: in a
    # tiny box, for a smooth quality, or for count="distinct", whose sum over the scene children.py leaves out.
    displacements, planes = typical_displacements(residuals, centroid_moves), None
    tiny_if_tied = max(incumbent.tiny_size(incumbent.tiny_bound, strategy.PATIENCE), space.rounding)
    may_be_tiny, is_long = 2 * max(displacements) <= tiny_if_tied, len(boxes.pair) > strategy.long_list(incumbent)
    if (may_be_tiny or not problem.is_flat or problem.count == "distinct") and not is_long:
        bound = np.minimum(bound, residuals.upper_bounds())
        if envelope := getattr(problem.quality, "envelope", None):
            planes = planes_above(residuals, envelope)
            bound = np.minimum(bound, planes.bounds((1,) * len(boxes.half))[0])
        incumbent.count(len(boxes), len(boxes.pair))

    # 4. Set aside the tiny boxes. One that only ties with a box set aside before may be larger: Incumbent.tiny_size.
    if may_be_tiny:
        displacements = greatest_displacements(residuals, centroid_moves)
        tiny = np.where(bound <= incumbent.tiny_bound, tiny_if_tied, max(incumbent.limits.accuracy, space.rounding))
        bound = _set_aside(space, boxes, bound, 2 * max(displacements) <= tiny, incumbent)

    # 5. Split the others, if they may still win.
    if not len(live := (bound > incumbent.threshold).nonzero()[0]):
        return None
    ways = ways_to_cut(displacements, most=strategy.cuts(len(boxes.pair), is_narrow, incumbent))
    if planes:
        bound = np.minimum(bound, planes.bounds(ways))
    if 2 * len(live) < len(boxes):  # enclosing the few again is cheaper than cutting them all
        residuals, bound = Residuals(space, boxes.select(live)), bound[..., live]
    incumbent.count(len(residuals.boxes) * math.prod(ways), len(residuals.slack) * math.prod(ways))
    return Children(residuals, bound, ways)


def _set_aside(space: Space, boxes: Boxes, bound: Floats, is_tiny: Booleans, incumbent: Incumbent) -> Floats:
    """Hand the tiny boxes that may still win to the incumbent, and give the bounds without them."""
    if len(tiny := (is_tiny & (bound > incumbent.threshold)).nonzero()[0]):
        best = tiny[bound[tiny].argmax()]
        incumbent.set_aside(space.parameters(boxes, best), boxes.half, float(bound[best]), len(tiny))
    return np.where(is_tiny, -np.inf, bound)
