"""Stop testing the points that match throughout a box. Other branch-and-bound searches call this variable fixing.

Near a strong match, most of each matchlist is such points. If

    distance at the centre + radius of the shapes' disc + half the diagonal of the translations  <=  reach,

the pair matches under every transformation of the box, and so of all its descendants. Its point's weight joins a
constant of the box, `Boxes.settled`, and its entries leave the matchlist. This needs a flat quality that counts
reference points, so that a point's share of the score is then fixed.
"""

import math

import numpy as np

from rast_ref.points import Booleans, Floats
from rast_ref.search.fast import strategy
from rast_ref.search.fast.residuals import Residuals
from rast_ref.search.ragged import opens_run


def is_worth_settling(residuals: Residuals) -> bool:
    boxes, space = residuals.boxes, residuals.space
    is_allowed = space.problem.is_flat and space.problem.count == "reference"
    is_small = max(boxes.half[0], boxes.half[1]) < strategy.SETTLING_SIZE * space.reach
    return bool(is_allowed and is_small and len(boxes.pair) > strategy.SETTLING_ENTRIES)


def settle(residuals: Residuals) -> tuple[Floats, Booleans]:
    """Give each box's settled score, and mark the entries to keep."""
    boxes, is_last = residuals.boxes, residuals.points.is_last
    is_sure = residuals.distance + residuals.radius <= residuals.reach - math.hypot(*boxes.half[:2])
    sure = (is_sure & residuals.directions.agree_throughout() if residuals.directions else is_sure).nonzero()[0]
    point = is_last.cumsum() - is_last  # (entries,) numbers the reference points of each box in turn
    is_settled = np.zeros(point[-1] + 1, bool)
    is_settled[point.take(sure)] = True
    # One sure point of each box stays, so that no matchlist becomes empty.
    is_settled[point.take(sure.compress(opens_run(residuals.owner.take(sure))))] = False
    leaves = is_settled.take(point)
    gains = residuals.space.weights.take(boxes.pair) * (leaves & is_last)
    return boxes.settled + np.add.reduceat(gains, boxes.start), ~leaves
