"""How much of the overlap agrees with a pose, going by where its inliers lie."""

import numpy as np

from rast_ref.alignment import constants as c
from rast_ref.alignment.point_sets import grid_squares
from rast_ref.alignment.verification.refinement import Pose


def agreement(pose: Pose) -> float:
    """Give the share of the overlap in which points match about as often as they do where the inliers are.

    The overlap is cut into squares that hold a few inliers each. Points that are missing at random lower every
    square's rate alike, and cost nothing. A square with too few trials to tell is left out.
    """
    places = pose.trials.source
    is_inlier = np.pad(pose.is_inlier, (0, len(places) - len(pose.is_inlier)))
    if pose.is_along_curves:  # a curve is not missing at random, so each sample speaks for its own part
        return float(is_inlier.mean())
    count = np.clip(is_inlier.sum() / c.INLIERS_PER_SQUARE, 1, c.MOST_SQUARES)
    side = np.std(places) * np.sqrt(6 / count)  # points that fill a square have a variance of side^2 / 6
    square = np.unique(grid_squares(places - places.mean(), side), return_inverse=True)[1]
    trials, inliers = np.bincount(square), np.bincount(square, is_inlier)
    expected = trials * np.median((inliers / trials)[square[is_inlier]])
    agrees = inliers >= np.maximum(c.LOWEST_RATE * expected, 1)
    return float(agrees.sum() / (agrees | (expected >= c.FEWEST_EXPECTED)).sum())
