"""Raise the best score by least squares. A dive through many parameters often ends on a fit to part of the match."""

import numpy as np

from rast_ref.interfaces import Family, matrix_of
from rast_ref.points import Complexes, Floats, as_complex
from rast_ref.search.record import Record

ROUNDS = 12
NUDGE = 1e-6  # of each range: in so small a box, the family's moves are its derivatives


def refit(record: Record) -> None:
    """Fit the best transformation to its own pairs, for as long as that raises its score. It discards nothing."""
    problem, before = record.problem, -np.inf
    pivot = complex(*problem.family.pivot)
    for _ in range(ROUNDS):
        if record.parameters is None or record.score <= max(before, 0):
            return
        before = record.score
        i, j = problem.evaluate(matrix_of(problem.family, record.parameters))[1].T
        source, target = as_complex(problem.reference.xy[i]) - pivot, as_complex(problem.scene.xy[j]) - pivot
        record.offer(_step(problem.family, record.parameters[2:], source, target))


def _step(family: Family, shape: Floats, source: Complexes, target: Complexes) -> Floats:
    """Take one Gauss-Newton step in the shape, and then the mean error as the translation, both within their ranges."""
    low, high = np.array(list(family.ranges.values()), float).T
    half, box = NUDGE * (high[2:] - low[2:]), np.zeros(len(source), np.intp)
    position, moves, _ = family.enclose(shape[:, None], half, box, source)
    rows = np.vstack([target - position, moves])
    rows -= rows.mean(axis=1, keepdims=True)  # the translation takes up the means
    rows = np.hstack([rows.real, rows.imag])
    if np.isfinite(rows).all():
        shape = (shape + half * np.linalg.lstsq(rows[1:].T, rows[0])[0]).clip(low[2:], high[2:])
    shift = (target - family.enclose(shape[:, None], half, box, source).position).mean()
    return np.append((shift.real, shift.imag), shape).clip(low, high)
