"""Find the best few of many scores exactly, without paying for the rest.

The decision uses only the best-fitting half of the references. A search that is told a `min_score` discards boxes
sooner, so the other half need only be proved to lie below the cut.
"""

import heapq
import math
from collections.abc import Callable

import numpy as np

from rast_ref.points import Floats
from rast_ref.search import Match

FIRST = 8  # searches run in full before the cut is estimated
CAUTION = 1.0  # standard errors by which the estimate is kept low, since one too high costs second searches


def best_scores(search: Callable[[int, float], Match], count: int, keep: int) -> Floats:
    """Run `search(index, min_score)` on `count` problems, and give a row (score, bound) for each.

    The `keep` highest scores are those that full searches give. A problem that cannot change them may get (0, 0).
    """
    rows, floors = np.zeros((count, 2)), np.zeros(count)
    for index in range(count):
        if index >= FIRST and keep < count:
            floors[index] = _estimate_cut(rows[:index, 0], floors[:index], 1 - keep / count)
        rows[index] = _row(search(index, floors[index]))
    best = sorted(rows[:, 0].tolist())[-keep:]  # a heap, so best[0] is the cut so far
    for index in np.flatnonzero(rows[:, 0] < floors).tolist():
        if floors[index] > best[0]:  # its score is below its floor, but may yet be above the cut
            rows[index] = _row(search(index, math.nextafter(best[0], math.inf)))
            heapq.heappushpop(best, rows[index, 0])
    return rows


def _estimate_cut(scores: Floats, floors: Floats, below: float) -> float:
    """Guess the score that the share `below` of all problems stays under, from those searched so far."""
    error = math.sqrt(below * (1 - below) / len(scores))
    guesses = np.where(scores < floors, 0.9 * floors, scores)
    return float(np.sort(guesses)[int(max(0, below - CAUTION * error) * len(scores))])


def _row(found: Match) -> tuple[float, float]:
    return found.score, found.score if found.status in ("optimal", "no_match") else found.upper_bound
