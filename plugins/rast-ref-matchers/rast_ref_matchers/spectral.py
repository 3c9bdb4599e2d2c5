"""Spectral matching (Leordeanu and Hebert): the right pairs agree with each other, and form the strongest cluster."""

from dataclasses import dataclass

import numpy as np
import scipy

from rast_ref.plugin import FeatureSet, Floats, Similarity, require_positive
from rast_ref_matchers.sets import either_empty, require_flag, spread, unmatched
from rast_ref_matchers.shortlist import Shortlist, require_size, total_cost


@dataclass(frozen=True)
class Spectral:
    """Pairs that keep each other's distances, from the leading eigenvector of their agreement.

    Two candidates agree by M = 1 / (1 + (change of distance / tolerance)^2), or by 0 if they share a point.
    An optimal assignment turns the eigenvector into pairs. The score is their mean agreement.

    tolerance: as a share of the spread of the reference's points. Less suits clutter, and more suits bending.
    points: a larger reference is thinned to this many.
    partners: how many scene features each may choose from.
    refine: go on reassigning for as long as the total agreement grows.
    """

    tolerance: float = 0.25
    points: int = 50
    partners: int = 15
    refine: bool = True

    def __post_init__(self) -> None:
        require_positive("tolerance", self.tolerance)
        require_flag("refine", self.refine)
        require_size(self.points, self.partners)

    def compare(self, reference: FeatureSet, scene: FeatureSet) -> Similarity:
        if either_empty(self, reference, scene):
            return unmatched()
        shortlist, agreement = self.agreement(reference, scene)
        if not agreement.any():
            return unmatched()
        n, k = shortlist.partners.shape
        choice = shortlist.cheapest(-leading_eigenvector(agreement.reshape(n * k, n * k)).reshape(n, k))
        c, h = np.zeros((n, k)), -agreement
        if self.refine:
            choice = shortlist.descend(c, h, choice)
        return Similarity(-total_cost(c, h, choice) / (n * (n - 1)), shortlist.pairs(c, h, choice))

    def agreement(self, reference: FeatureSet, scene: FeatureSet) -> tuple[Shortlist, Floats]:
        """Give the candidates, and M as (n, k, n, k)."""
        shortlist = Shortlist.of(reference, scene, self.points, self.partners, turning=True)
        unit = self.tolerance * spread(reference.xy)
        # A step of no length joins a point to itself. NaN marks it, and `fmax` turns that into no agreement.
        change = shortlist.differences(reference, scene, lambda step: np.where(step, np.abs(step) / unit, np.nan))
        return shortlist, np.fmax(1 / (1 + change * change), 0)


def leading_eigenvector(matrix: Floats) -> Floats:
    """A symmetric matrix with no negative entry has one with no negative entry."""
    start = np.ones(len(matrix), matrix.dtype)
    vector: Floats = scipy.sparse.linalg.eigsh(matrix, 1, which="LA", v0=start, ncv=8, tol=1e-5, rng=0)[1][:, 0]
    return np.abs(vector)
