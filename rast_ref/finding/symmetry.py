"""Find the turns that carry an outline onto itself, so that a symmetric part is searched for and reported once."""

import math

import numpy as np

from rast_ref.finding.constants import ANGLE_TOLERANCE, ASYMMETRY, HIGHEST_ORDER, TOLERANCE
from rast_ref.finding.edge_map import Curve, EdgeMap
from rast_ref.finding.refinement import Refiner, Similarities
from rast_ref.points import Floats

SAMPLE = 48  # points that are enough to rule out most turns
BRIDGE = 5  # thirds of a pixel each way, which close the gaps that a jagged line leaves in its outline
IRREGULAR_TURNS = (0.37, 1.0, 2.4)  # radians; no order has multiples near all three, so only a round part passes


def symmetry_of(outline: Curve, polarity: bool) -> float:
    """Give the number of turns that leave an outline the same: 1 if it has no symmetry, and infinity if it is round.

    The outline is in working pixels, about its centroid, which every such turn leaves in place.
    """
    edges, orders = EdgeMap(outline.denser(BRIDGE)), np.arange(HIGHEST_ORDER, 1, -1)
    whole = Refiner(outline, polarity, edges)

    def is_unchanged(angles: Floats) -> bool:
        turns = _turns(angles)
        turns = turns._replace(shift=whole.refine(turns, [2 * TOLERANCE]).shift)  # the centroid is only an estimate
        return bool((whole.partners(turns, 0.8 * TOLERANCE, 4 * ANGLE_TOLERANCE) == 0).mean(axis=1).max() <= ASYMMETRY)

    # A small turn changes any outline little, so every multiple of it must pass. Three of them rule out most orders.
    multiples = np.maximum(orders[:, None] // (7, 3, 2), 1)
    trials = np.vstack([IRREGULAR_TURNS, math.tau * multiples / orders[:, None]])
    sample = Refiner(outline.select(slice(None, None, len(outline.z) // SAMPLE + 1)), polarity, edges)
    is_seen = sample.partners(_turns(trials.ravel()), 2 * TOLERANCE, 2 * ANGLE_TOLERANCE) > 0
    for row in np.flatnonzero((is_seen.mean(axis=1) > 0.9).reshape(trials.shape).all(axis=1)):
        if is_unchanged(trials[row]):
            if row == 0:
                return math.inf
            order = int(orders[row - 1])
            if is_unchanged(math.tau / order * np.arange(1, order // 2 + 1)):
                return order
    return 1


def _turns(angles: Floats) -> Similarities:
    return Similarities(np.zeros(len(angles), complex), angles, np.ones(len(angles)))
