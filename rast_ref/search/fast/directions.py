"""Prune by direction: a box drops a pair whose two directions it cannot bring within the angle tolerance.

A linear family maps a direction as it maps a vector, so `enclose` bounds it. Turn the plane so that the partner's
direction lies along +x. The mapped direction w then agrees if it lies in the cone of half angle a, the tolerance:

    n . w >= 0    for each of the normals    n = (sin a, cos a), (sin a, -cos a), (1, 0).

Each condition is linear in w, so over a box it is bounded by

    n . w  <=  n . position + sum over k of |n . moves[k]| + slack.

A cone wider than a half plane is the union of the first two half planes. For undirected points, -w may agree instead.
"""

import math

import numpy as np

from rast_ref.interfaces import Region
from rast_ref.points import Booleans, Complexes, Floats, Integers
from rast_ref.search.fast.boxes import Boxes, Ways, child_centres
from rast_ref.search.fast.space import Space
from rast_ref.search.problem import ANGLE_ROUNDING, Problem

WIDER = 1e-9  # radians that a bound adds to the tolerance, to cover its own rounding


class Directions:
    """The enclosures of some mapped directions, each turned so that its partner lies along +x."""

    def __init__(self, problem: Problem, mapped: Region, partner: Complexes) -> None:
        self.tolerance, self.undirected = problem.angle_tolerance or 0.0, problem.undirected
        self.w = np.concatenate([mapped.position[None], mapped.moves]) * partner.conj()  # (1 + m, ...)
        self.slack = mapped.slack

    @classmethod
    def of_entries(cls, space: Space, boxes: Boxes, owner: Integers) -> "Directions":
        source, target = (each.take(boxes.pair) for each in space.directions)
        return cls(space.problem, space.family.enclose(boxes.centre[2:], boxes.half[2:], owner, source), target)

    def may_agree(self, ways: Ways | None = None) -> Booleans:
        """(children, ...) May some shape of each child agree, when the sides of the shape are cut so many ways?"""
        ways = (1,) * (len(self.w) - 1) if ways is None else ways
        tolerance = self.tolerance + WIDER
        along = self._along_normals(tolerance, self.w)  # (3, 1 + m, ...)
        middle = along[:, :1] + np.einsum("kc,nk...->nc...", child_centres(ways), along[:, 1:])
        spread = np.einsum("k,nk...->n...", 1 / np.array(ways), np.abs(along[:, 1:])) + self.slack
        return self._in_cone(tolerance, middle, spread[:, None])

    def agree_at_centre(self) -> Booleans:
        tolerance = self.tolerance + ANGLE_ROUNDING / 2
        return self._in_cone(tolerance, self._along_normals(tolerance, self.w[0]), 0.0)

    def agree_throughout(self) -> Booleans:
        along = self._along_normals(self.tolerance, self.w)
        return self._in_cone(self.tolerance, along[:, 0], -np.abs(along[:, 1:]).sum(axis=1) - self.slack)

    def turns(self, some: slice | Integers) -> tuple[Floats, Floats]:
        """Estimate the angle by which each shape parameter, (m, ...), and the slack can turn some directions."""
        w = self.w[:, some]
        length = np.maximum(np.abs(w[0]), 1e-100)
        return np.abs((w[1:] * (w[0].conj() / length)).imag) / length, self.slack[some] / length

    @staticmethod
    def _along_normals(tolerance: float, w: Complexes) -> Floats:
        forward, sideways = math.sin(tolerance) * w.real, math.cos(tolerance) * w.imag
        return np.array([forward + sideways, forward - sideways, w.real])

    def _in_cone(self, tolerance: float, middle: Floats, spread: Floats | float) -> Booleans:
        """Test n . w = middle + spread against the cone, for the three normals along the first axis."""
        if tolerance >= (math.pi / 2 if self.undirected else math.pi):
            return np.ones(middle.shape[1:], bool)
        inside = middle + spread > 0
        agrees: Booleans = inside.all(axis=0) if tolerance <= math.pi / 2 else inside[0] | inside[1]
        return agrees | (spread - middle > 0).all(axis=0) if self.undirected else agrees
