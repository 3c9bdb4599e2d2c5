"""Find the turns that carry an outline onto itself, so that a symmetric part is searched for and reported once."""

import math

import numpy as np

from rast_ref.finding.constants import ANGLE_TOLERANCE, ASYMMETRY, HIGHEST_ORDER, TOLERANCE
from rast_ref.finding.edge_map import Curve, EdgeMap
from rast_ref.finding.refinement import Refiner, Similarities

SAMPLE = 48  # points that are enough to rule out most turns
GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))  # far from every simple fraction of a turn


def symmetry_of(outline: Curve, polarity: bool) -> float:
    """Give the number of turns that leave an outline the same: 1 if it has no symmetry, and infinity if it is round.

    The outline is in working pixels, about its centroid, which every such turn leaves in place.
    """
    edges, orders = EdgeMap(outline.denser()), np.arange(2, HIGHEST_ORDER + 1)
    # A small turn changes any outline little, so each order is also tried at its multiple nearest to half a turn.
    angles = np.append([1, GOLDEN_ANGLE], math.tau / orders[:, None] * np.column_stack([orders**0, orders // 2]))
    turns = Similarities(np.zeros(len(angles), complex), angles, np.ones(len(angles)))
    sample = Refiner(outline.select(slice(None, None, len(outline.z) // SAMPLE + 1)), polarity, edges)
    is_likely = (sample.partners(turns, 2 * TOLERANCE, 2 * ANGLE_TOLERANCE) > 0).reshape(len(orders) + 1, -1)
    whole = Refiner(outline, polarity, edges)
    for row in sorted(np.flatnonzero(is_likely.mean(axis=1) > 0.9), key=lambda row: (row > 0, -row)):
        pair = turns.select(slice(2 * row, 2 * row + 2))
        pair = pair._replace(shift=whole.refine(pair, [2 * TOLERANCE]).shift)  # the centroid is only an estimate
        if (whole.partners(pair, TOLERANCE, 2 * ANGLE_TOLERANCE) == 0).mean(axis=1).max() <= ASYMMETRY:
            return int(orders[row - 1]) if row else math.inf
    return 1
