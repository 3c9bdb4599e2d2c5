"""The fast search. It proves the same optimum as textbook.py, by less work and in large NumPy steps.

One rule keeps it exact: a heuristic may raise the incumbent, but only a sound bound may discard a box.

    strategy.py       chooses a method, and holds every tuning threshold
    loop.py           the branch-and-bound loop, on batches of boxes (boxes.py, frontier.py), one step.py at a time
    space.py          turns about the centroid of the reference
    residuals.py      the textbook's bound for a whole batch, in single precision where that is safe
    children.py       bounds 16 children of a box at once; splitting.py chooses the sides to cut
    directions.py     drops the pairs whose directions a box cannot reconcile
    settled.py        stops testing the points that match throughout a box
    second_order.py   a tighter bound for smooth qualities
    beam.py           finds a good incumbent early
    anchor_pairs.py   for wide ranges: bounds all the matches that hold one given pair, by anchor_votes.py
    hough.py          for many pairs: bounds all translations at once, by the histograms of hough_grid.py
    dense.py          for too many pairs to list (unlisted.py, neighbours.py): windows.py searches the boxes of
                      lattice.py, bounded by occupancy.py and sliding.py, until they are small enough for matchlists

Beside the words of problem.py, an *entry* is one pair on the matchlist of one box, and a *cell* is a box of shapes
alone, with no range of translations (but in occupancy.py and lattice.py, a square of the scene's grid). A pair's
*source* and *target* are its reference point and its scene point, in the coordinates of space.py.
"""

import math

import numpy as np

from rast_ref.search.fast import strategy
from rast_ref.search.fast.anchor_pairs import search_anchor_pairs
from rast_ref.search.fast.dense import search_dense
from rast_ref.search.fast.hough import search_hough
from rast_ref.search.fast.loop import search_from_root
from rast_ref.search.fast.space import Space
from rast_ref.search.fast.unlisted import UnlistedProblem
from rast_ref.search.incumbent import Incumbent
from rast_ref.search.problem import Problem


@np.errstate()  # restores the size of NumPy's buffers
def search(problem: Problem, incumbent: Incumbent) -> None:
    """Leave the best transformation in `incumbent`. A method that gives up passes only its incumbent to the next."""
    # Once it has freed a large block, glibc reuses the memory of our temporary arrays instead of unmapping it.
    np.empty(int(min(30 << 20, incumbent.limits.memory / 4)), np.uint8)
    np.setbufsize(strategy.BUFFER)
    if isinstance(problem, UnlistedProblem):
        return search_dense(problem, incumbent)
    space = Space(problem)
    if (space.shift_low > space.shift_high).any():  # the ranges keep every pair out of reach
        return
    match strategy.choose(space, incumbent):
        case "anchor pairs":
            is_done = search_anchor_pairs(space, incumbent)
        case "hough":
            is_done = search_hough(space, incumbent, give_up_at=strategy.strong_score(space))
        case "branching, then hough":
            is_done = search_from_root(space, incumbent, strategy.TRIAL_TESTS) or search_hough(space, incumbent)
        case "branching":
            is_done = False
    if not is_done:
        search_from_root(space, incumbent, math.inf)
