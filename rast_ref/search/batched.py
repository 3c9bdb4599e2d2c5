"""The batched loop: the textbook's steps on thousands of boxes at once.

This module picks an opening. Each opening hands its boxes to descent.py, which searches them to the end.
"""

import math

import numpy as np

from rast_ref.points import Complexes
from rast_ref.search.descent import dive, steps
from rast_ref.search.leads import follow_leads
from rast_ref.search.problem import Problem
from rast_ref.search.record import Record
from rast_ref.search.space import Space
from rast_ref.search.sweep import sweep

WIDE = 32  # reaches: if no shape parameter moves a point this far, cutting boxes is quicker than voting
VOTE_BYTES = 1000  # for each pair, at most, while votes are turned into matchlists
PAIRS_PER_CELL = 25  # beyond this the sweep is quicker than leads
FEW = 2000  # pairs: with fewer, cutting boxes usually wins, so it is tried before the sweep
MANY = 8000  # pairs: with more, the sweep opens a search whose shape is all but fixed
STRONG = 0.03  # a score of this share of the pairs prunes coarse boxes, so cutting then beats the sweep
TRIAL = 100_000_000  # tests
UNEVEN = 10  # the sweep is slow if a point lies this many times the median distance from the anchor
SHORTER = 1.5  # the anchor moves if that shortens the levers by this factor
TESTS_TO_COME = 20  # for each entry that waits, roughly


def batched(problem: Problem, record: Record) -> None:
    # Once it has freed a large block, glibc reuses the memory of our temporary arrays instead of unmapping it.
    np.empty(int(min(30 << 20, record.limits.memory / 4)), np.uint8)
    space = Space(problem)
    if (space.shift_low > space.shift_high).any():
        return
    can_vote = space.is_linear and len(problem.i) * VOTE_BYTES < record.limits.memory
    if not can_vote or not space.sway:
        _cut_from_the_root(space, record)
    elif max(space.sway) <= space.reach and len(problem.i) > MANY:  # one vote then does the work of several cuts
        sweep(space, record)
    elif max(space.sway) <= WIDE * space.reach:
        _cut_from_the_root(space, record)
    else:
        _open_wide(space, record)


def _open_wide(space: Space, record: Record) -> None:
    problem = space.problem
    # Leads cost (pairs x pairs) votes, and the sweep (pairs x cells).
    cells = math.prod(max(sway / space.reach, 1) for sway in space.sway)
    shapes_taking = getattr(problem.family, "shapes_taking", None)
    if shapes_taking and space.is_anchored and len(problem.i) < PAIRS_PER_CELL * cells:
        if not follow_leads(space, shapes_taking, record):
            _cut_from_the_root(space, record)
        return
    lever = np.abs(space.source)
    if lever.max() > UNEVEN * np.median(lever):  # the furthest point sets the sweep's resolution for all
        _cut_from_the_root(space, record)
    elif len(lever) > FEW or not _cut_from_the_root(space, record, patience=TRIAL):
        until = np.inf if len(lever) <= FEW else STRONG * problem.weights.sum()
        if not sweep(space, record, until):
            _cut_from_the_root(space, record)


def _cut_from_the_root(space: Space, record: Record, patience: float = math.inf) -> bool:
    """Search from one box, and say if that ended. It gives up on coarse boxes after `patience` tests.

    If the work gathers far from the anchor, move it there and start again.
    """
    while root := space.root():
        for boxes, waiting in steps(space, dive(space, root, record), record):
            is_fine = boxes.half[0] <= space.reach
            if record.tests > patience and not is_fine:  # the sweep has nothing to add to fine boxes
                return False
            near = boxes.pair[:: len(boxes.pair) // 500 + 1]
            # Work only grows, so this ends: each new start needs more entries waiting than the last.
            is_worthwhile = is_fine and TESTS_TO_COME * waiting > record.tests
            if space.is_anchored and is_worthwhile and _is_far(space.source[near]):
                space = Space(space.problem, near)
                break
        else:
            break
    return True


def _is_far(lever: Complexes) -> bool:
    return bool(np.abs(lever).sum() > SHORTER * np.abs(lever - lever.mean()).sum())
