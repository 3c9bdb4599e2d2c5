"""The problem to solve: the paper's total quality Q, which we call the score.

    r[i], s[j]   the points of the reference R and of the scene S
    (i, j)       a candidate pair: two points that may match, as when their labels are equal
    theta        the parameters of a transformation: tx, ty and then the family's *shape*, such as angle and scale
    d            the distance from the transformed r[i] to s[j], divided by the tolerance factor of r[i]

    q(theta, i) = the greatest quality(d) over the pairs (i, j) whose directions agree, or 0
    Q(theta)    = sum over i of weight[i] * q(theta, i)

In the paper, weights and factors are 1, points have no directions, and the quality is 1 up to d = 4 and 0 beyond.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from rast_ref.interfaces import Family, Quality
from rast_ref.points import Booleans, Floats, Integers, Points, transform

Count = Literal["reference", "distinct"]
SUM_ROUNDING = 1e-12  # sums of weights that differ by less than this share are equal
ANGLE_ROUNDING = 1e-12  # angles that differ by fewer radians are equal


def reaches(score: float, target: float) -> bool:
    """Is a score at least the target? Ten weights of 0.1 reach 1, although their sum in floating point is less."""
    return score >= target - SUM_ROUNDING * abs(target)


@dataclass(eq=False)
class Problem:
    """Find the theta within the family's ranges that has the highest score. The options are those of `match`."""

    reference: Points
    scene: Points
    i: Integers  # (pairs,) ascending
    j: Integers  # (pairs,)
    family: Family
    quality: Quality
    count: Count = "reference"
    angle_tolerance: float | None = None
    undirected: bool = False

    def __post_init__(self) -> None:
        self.low, self.high = np.array(list(self.family.ranges.values()), float).T  # (parameters,) each
        ones = np.ones(len(self.reference))
        self.weights = ones if self.reference.weights is None else self.reference.weights
        self.factors = ones if self.reference.tolerances is None else self.reference.tolerances
        # A flat quality, as in the paper, is 1 all the way to its reach. Any other is called smooth.
        self.is_flat = bool(self.quality(np.array([float(self.quality.reach)]))[0] == 1)
        self.is_counting = self.is_flat and self.reference.weights is None  # every score is a whole number

    def score(self, matrix: Floats) -> float:
        """Give Q for a 3x3 matrix."""
        return self.total(*self.matching(matrix, *self.candidates(matrix)))

    def candidates(self, matrix: Floats) -> tuple[Integers, Integers]:
        """Give the pairs (i, j) to try under a matrix."""
        return self.i, self.j

    def matching(self, matrix: Floats, i: Integers, j: Integers) -> tuple[Integers, Integers, Floats]:
        """Keep the pairs that a matrix brings within the quality's reach and into line. Give their i, j and d."""
        error = transform(matrix, self.reference.xy.take(i, axis=0)) - self.scene.xy.take(j, axis=0)
        d = np.hypot(*error.T) / self.factors[i]
        kept = np.flatnonzero(d <= self.quality.reach)
        if self.angle_tolerance is not None:
            x, y = matrix[:2, :2] / matrix[2, 2] @ self.reference.directions[i[kept]].T
            kept = kept[self.directions_agree(np.arctan2(y, x), j[kept])]
        return i[kept], j[kept], d[kept]

    def directions_agree(self, angle: Floats, j: Integers, margin: Floats | float = 0.0) -> Booleans:
        """Is each angle within the angle tolerance, widened by a margin, of the direction of its scene point?"""
        x, y = self.scene.directions[j].T
        period = np.pi if self.undirected else 2 * np.pi
        turn = (angle - np.arctan2(y, x)) % period
        agree: Booleans = np.minimum(turn, period - turn) <= (self.angle_tolerance or 0) + margin + ANGLE_ROUNDING
        return agree

    def total(self, i: Integers, j: Integers, d: Floats) -> float:
        """Add up the qualities of pairs at the distances d. Each point counts once, by its best pair."""
        values, sums = self.weights[i] * self.quality(d), []
        for point in (i, j) if self.count == "distinct" else (i,):
            best = np.zeros(point.max(initial=0) + 1)
            np.maximum.at(best, point, values)
            sums.append(float(best.sum()))
        return min(sums)

    @cached_property
    def full_score(self) -> float:
        """What a transformation would score that brought every pair together."""
        return self.total(self.i, self.j, np.zeros(len(self.i)))

    @cached_property
    def arrow(self) -> float:
        """Draw a direction this long, and turning it by the angle tolerance moves its tip by about the reach."""
        return float(self.quality.reach * self.factors.min() / np.clip(self.angle_tolerance or 0, 1e-3, 1))
