"""The branching rule: cut the sides of a box that move points furthest. Any choice is sound; a bad one is slow.

A side's *displacement* is how far going from the box's centre to the end of that side moves a point.
"""

from collections.abc import Callable

import numpy as np

from rast_ref.points import Floats, Integers
from rast_ref.search.fast import strategy
from rast_ref.search.fast.boxes import Ways
from rast_ref.search.fast.residuals import Residuals


def ways_to_cut(displacements: list[float], most: int) -> Ways:
    """Halve the sides that move points nearly as far as the widest does, again and again, up to `most` cuts."""
    ways, moved, cuts = [1] * len(displacements), list(displacements), 0
    while True:
        least = strategy.NEARLY_WIDEST * max(moved)
        widest = sorted((side for side, each in enumerate(moved) if each > least), key=moved.__getitem__)[-most:]
        cuts += len(widest)
        if not widest or cuts > most:
            return tuple(ways)
        for side in widest:
            ways[side], moved[side] = 2 * ways[side], moved[side] / 2


def typical_displacements(residuals: Residuals, centroid_moves: Floats | None) -> list[float]:
    """Give each side's mean displacement over a sample of the entries.

    One outlying point would have the shapes cut finely while the translation is still coarse. So it has no say until
    the boxes are small for all the others.
    """
    space, pair = residuals.space, residuals.boxes.pair
    limit = strategy.OUTLYING * space.spread
    if space.extent > limit and len(others := (np.abs(space.source.take(pair)) <= limit).nonzero()[0]):
        moved = _displacements(residuals, centroid_moves, others[:: len(others) // strategy.SAMPLE + 1], _mean)
        if max(moved) > space.reach / 4:
            return moved
    return _displacements(residuals, centroid_moves, slice(None, None, len(pair) // strategy.SAMPLE + 1), _mean)


def greatest_displacements(residuals: Residuals, centroid_moves: Floats | None) -> list[float]:
    return _displacements(residuals, centroid_moves, slice(None), lambda lengths: lengths.max(axis=-1))


def _displacements(
    residuals: Residuals, centroid_moves: Floats | None, some: slice | Integers, summary: Callable[[Floats], Floats]
) -> list[float]:
    space, half = residuals.space, residuals.boxes.half
    moves = summary(np.hypot(residuals.x[1:, some], residuals.y[1:, some]))
    slack = float(summary(residuals.slack[some])) - 1.01 * residuals.rounding  # no cut reduces the rounding
    if centroid_moves is not None:  # a box across the caller's limits on t is decided only once the centroid is still
        moves = np.maximum(moves, summary(centroid_moves))
    if residuals.directions:
        turns, turn_slack = (summary(each) * space.problem.arrow for each in residuals.directions.turns(some))
        moves, slack = np.maximum(moves, turns), max(slack, float(turn_slack))
    displacements: list[float] = half[:2].tolist() + moves.tolist()
    if slack > max(displacements):  # it belongs to no one parameter, so charge it to those that have been cut least
        uncut = half[2:] / np.maximum(space.shape_half, 1e-300)
        displacements[2:] = np.maximum(moves, slack * (uncut / uncut.max(initial=1e-300))).tolist()
    return displacements


def _mean(lengths: Floats) -> Floats:
    mean: Floats = np.add.reduce(lengths, axis=-1) / lengths.shape[-1]  # a third of the cost of lengths.mean()
    return mean
