"""The problem to solve, and the score that defines it.

Notation, kept throughout the search:

    i, j    a reference point and a scene point; (i, j) is a candidate *pair*
    box     a range for each parameter: tx, ty and then the family's *shape*
    entry   a pair on the *matchlist* of a box: some transformation in the box may bring it within reach

    score(T) = sum over i of weight[i] * max over pairs (i, j) of quality(|T(reference[i]) - scene[j]|)
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from rast_ref.interfaces import Family, Quality
from rast_ref.points import Floats, Integers, Points, as_complex, transform
from rast_ref.search.ragged import opens_run

Count = Literal["reference", "distinct"]
SUM_ROUNDING = 1e-12  # sums of weights that differ by less than this share are equal
ANGLE_ROUNDING = 1e-12  # radians: angles that differ by less are equal


def reaches(score: float, target: float) -> bool:
    """Is a score at least the target? Ten weights of 0.1 reach 1, although their sum in floating point is less."""
    return score >= target - SUM_ROUNDING * abs(target)


@dataclass(frozen=True, eq=False)
class Problem:
    reference: Points
    scene: Points
    i: Integers  # (pairs,) ascending
    j: Integers  # (pairs,)
    family: Family
    quality: Quality
    count: Count
    angle_tolerance: float | None = None
    undirected: bool = False

    @cached_property
    def is_flat(self) -> bool:
        """Is the quality 1 all the way to its reach? Then scores take few values, and no gap is needed."""
        return bool(self.quality(np.array([float(self.quality.reach)]))[0] == 1)

    @cached_property
    def is_counting(self) -> bool:
        """Is every score a whole number of points?"""
        return self.is_flat and self.reference.weights is None

    @cached_property
    def full_score(self) -> float:
        """What a transformation would score that brought every pair together."""
        return self._total(np.arange(len(self.i)), np.zeros(len(self.i)))

    def score(self, matrix: Floats) -> float:
        return self._total(*self._within_reach(matrix))

    def evaluate(self, matrix: Floats) -> tuple[float, Integers]:
        """Give the score, and each scoring reference point with its nearest partner, as (k, 2)."""
        pair, distance = self._within_reach(matrix)
        score = self._total(pair, distance)
        pair = pair[np.lexsort((distance, self.i[pair]))]
        pair = pair[opens_run(self.i[pair])]
        return score, np.column_stack([self.i[pair], self.j[pair]])

    @cached_property
    def weights(self) -> Floats:
        """(pairs,) The weight of each pair's reference point."""
        return np.ones(len(self.i)) if self.reference.weights is None else self.reference.weights.take(self.i)

    def weighted(self, values: NDArray[Any], pair: Integers) -> Floats:
        return values if self.reference.weights is None else values * self.weights.take(pair)

    def _total(self, pair: Integers, distance: Floats) -> float:
        """Score some pairs at the given distances. Each point counts by its best pair."""
        values, sums = self.weighted(self.quality(distance), pair), []
        for point in (self.i, self.j) if self.count == "distinct" else (self.i,):
            best = np.zeros(max(len(self.reference), len(self.scene)))
            np.maximum.at(best, point.take(pair), values)
            sums.append(float(best.sum()))
        return min(sums)

    def _within_reach(self, matrix: Floats) -> tuple[Integers, Floats]:
        error = as_complex(transform(matrix, self.reference.xy))[self.i]
        error -= as_complex(self.scene.xy)[self.j]
        if self.reference.tolerances is not None:
            error /= self.reference.tolerances[self.i]
        pair = (np.abs(error) <= self.quality.reach * (1 + 1e-9)).nonzero()[0]
        distance = np.hypot(error.real[pair], error.imag[pair])  # slower than abs, but rounds alike on all machines
        scoring = self.quality(distance) > 0
        if self.angle_tolerance is not None and self.reference.angles is not None and self.scene.angles is not None:
            angles = self.reference.angles[self.i[pair]]
            x, y = matrix[:2, :2] / matrix[2, 2] @ [np.cos(angles), np.sin(angles)]
            period = np.pi if self.undirected else 2 * np.pi
            turn = (np.arctan2(y, x) - self.scene.angles[self.j[pair]]) % period
            scoring &= np.minimum(turn, period - turn) <= self.angle_tolerance + ANGLE_ROUNDING
        return pair[scoring], distance[scoring]
